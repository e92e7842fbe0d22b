"""Hidden data has no effect on any reply, and the replies are right.

TWIN_SEEDS=FIRST:LAST runs other queries, or more.
"""
import collections
import contextlib
import os

import pytest

from harness import BUILD
from harness.raw import ServerError
from stores import ON_ALL_FLAVOURS, ask, comparable
from twins.metadata import TABLES, metadata_statements
from twins.queries import SETTINGS, queries
from twins.worlds import MOST_ROWS, SWAYED, Worlds

pytestmark = ON_ALL_FLAVOURS

SEEDS = range(*map(int, os.environ.get("TWIN_SEEDS", "0:2000").split(":")))
FENCES = [b" LIMIT 18446744073709551615", b" LIMIT -1 OFFSET 0"]
# Whether an expression that fails on a visible value is reached is up to the plan.
VALUE_ERRORS = {1104, 1105, 1139, 1690, 3141, 3143, 3146, 3854, *range(3684, 3701)}
STATED_REFUSALS = [" mask", "only with the default", "on the groups of a protected table",
                   "may be cut by the server"]


@pytest.fixture(scope="module")
def worlds(stores):
    return Worlds(stores)


@contextlib.contextmanager
def twin_clients(worlds, **settings):
    with (worlds.gateway(**settings) as gateway, worlds.connect(gateway, 0) as first,
          worlds.connect(gateway, 1) as second):
        yield first, second


@pytest.fixture(scope="module")
def clients(worlds):
    with twin_clients(worlds) as both:
        yield both


def difference(worlds, seen):
    """Takes what was seen in each world, and overlooks only the name of its database."""
    first, second = (repr(each).replace(store.name, "world")
                     for each, store in zip(seen, worlds.twins))
    if first == second:
        return None
    start = max(0, len(os.path.commonprefix([first, second])) - 40)
    return f"{first[start:start + 200]}\n  against {second[start:start + 200]}"


@contextlib.contextmanager
def changed(worlds, clients, setting):
    takers = [*clients, worlds.copy.client] if setting else []
    for client in takers:
        client.query(f"SET {setting}")
    yield
    for client in takers:
        client.query(f"SET {setting.split()[0]} = DEFAULT,"
                     " NAMES utf8mb4 COLLATE utf8mb4_general_ci")


def ask_both(worlds, clients, sql, parameters):
    """World 1's reply, and how world 0's differs from it."""
    seen = [(ask(client, sql, parameters), client.query("SHOW WARNINGS").rows)
            for client in clients]
    return seen[1][0], difference(worlds, seen)


def fault_in(reply, query, expected):
    if reply.error is None:
        found, wanted = (comparable(rows, query.is_ordered) for rows in (reply.rows, expected))
        return None if found == wanted else f"{found[:5]} for {wanted[:5]}"
    is_fair = reply.error.number in VALUE_ERRORS or any(
        reason in reply.error.message for reason in STATED_REFUSALS)
    return None if is_fair else f"{reply.error}, though the copy answers"


def is_the_servers_own(worlds, reply, query):
    """With its temporary tables on disk, MySQL answers a few queries wrongly on any table."""
    rows = worlds.copy_rows_on_disk(query) if worlds.flavour == "mysql" else None
    return rows is not None and fault_in(reply, query, rows) is None


@pytest.mark.timeout(0 if "TWIN_SEEDS" in os.environ else 300)
def test_replies_are_the_same_in_both_worlds_and_those_of_a_copy(worlds, clients):
    counts, leaks, faults = collections.Counter(), [], []
    for seed, query in queries(SEEDS, worlds.flavour):
        subject = f"seed {seed}: {query.sql} with {query.parameters} {query.setting}"
        with changed(worlds, clients, query.setting):
            reply, leak = ask_both(worlds, clients, query.sql, query.parameters)
            expected = worlds.copy.rows(query.sql, query.parameters) if query.is_defined else None
            is_compared = expected is not None and len(expected) <= MOST_ROWS
            fault = fault_in(reply, query, expected) if is_compared else None
            if fault and is_the_servers_own(worlds, reply, query):
                counts["as wrong as MySQL"] += 1
                fault = None
        counts[reply.error.number if reply.error else "answered"] += 1
        counts["prepared"] += bool(query.parameters)
        if leak:
            leaks.append(f"{subject}\n  leaks: {leak}")
        counts["compared"] += is_compared and reply.error is None
        if fault:
            faults.append(f"{subject}\n  is wrong: {fault}")
    print(worlds.flavour, dict(counts.most_common()))
    assert not leaks and not faults, "\n".join(
        [f"{len(leaks)} leaks and {len(faults)} wrong answers", *leaks[:20], *faults[:20]])
    assert counts["as wrong as MySQL"] <= 1 + len(SEEDS) // 10000
    assert counts["answered"] > 0.6 * len(SEEDS)
    assert counts["compared"] > 0.25 * len(SEEDS)
    assert counts["prepared"] > 0.1 * len(SEEDS)


@pytest.mark.only("mariadb", "mysql")
def test_no_setting_tells_the_worlds_apart(worlds, clients):
    statements = [f"SELECT * FROM {view} ORDER BY id DESC" for view in SWAYED]
    # An index finds hidden rows, on which a string may fail to be converted.
    statements += [f"SELECT id FROM orders FORCE INDEX (orders_7) WHERE body > 'CAN'"
                   f" AND body < 'CAO' AND {column} > 'é'" for column in ("code", "body", "n")]
    for setting in SETTINGS:
        with changed(worlds, clients, setting):
            for sql in statements:
                assert ask_both(worlds, clients, sql, [])[1] is None, f"{setting}: {sql}"


def test_metadata_is_the_same_in_both_worlds(worlds, clients):
    rows = []
    for sql, parameters in metadata_statements():
        reply, leak = ask_both(worlds, clients, sql, parameters)
        assert leak is None, sql
        rows += reply.rows
    assert "person_id" in str(rows)
    for hidden in "secret", "tenant", "payroll", "tickets", "CANARY":
        assert hidden not in str(rows)


def test_field_lists_are_the_same_in_both_worlds(worlds, clients):
    def fields(client, table):
        try:
            return client.field_list(table)
        except ServerError as error:
            return error.reply

    for table in TABLES:
        assert difference(worlds, [fields(client, table) for client in clients]) is None
    assert [column.name for column in fields(clients[1], "mine")] == ["id", "n", "big", "body"]


def test_the_worlds_can_be_told_apart_without_the_fence(worlds, tmp_path):
    plugin = (BUILD / "readgate_policy.so").read_bytes()
    for fence in FENCES:
        assert fence in plugin
        plugin = plugin.replace(fence, b" " * len(fence))
    (tmp_path / "unfenced.so").write_bytes(plugin)
    with twin_clients(worlds, plugin=tmp_path / "unfenced.so") as clients:
        replies = (ask_both(worlds, clients, query.sql, query.parameters)
                   for _, query in queries(SEEDS, worlds.flavour))
        assert any(leak and reply.error for reply, leak in replies)
