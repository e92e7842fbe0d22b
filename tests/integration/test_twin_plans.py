"""What a server learns of hidden rows while it plans decides no error.

It reads the rows that a key names, and counts those in a range, before it runs a query. These
queries have a value that always fails, in a place where the plan decides whether it is computed.
TWIN_SEEDS, with any value, tries every place.
"""
import contextlib
import itertools
import os

import pytest

from harness import Gateway, agent, role
from harness.raw import raw_connect
from harness.server import flavours
from stores import ask

pytestmark = pytest.mark.parametrize("flavour", flavours(), scope="module")

HUGE = 2**63 - 1
# To the server, all but the last two are constants. So are those, if it has read the row already.
VALUES = ["EXP(1000)", "EXP(1000 + (o.id IS NULL))", "EXP(1000 + LENGTH(CHARSET(o.n)))",
          f"({HUGE} + 1)", f"({HUGE} + o.id)", "EXP(1000 + o.big)"]
PLANNED_PLACES = ["COUNT(DISTINCT {v}) {rest}", "GROUP_CONCAT({v}) {rest}",
                  "o.n {rest} AND {v} > 0"]
OTHER_PLACES = [
    "o.n, SUM(DISTINCT {v}) {rest} GROUP BY 1", "JSON_ARRAYAGG({v}) {rest}", "MIN({v}) {rest}",
    "{v} {rest}", "DISTINCT {v} {rest}", "{v} {rest} LIMIT 1 OFFSET 1", "o.n {rest} ORDER BY {v}",
    "o.n {rest} AND o.big > {v}", "o.n {rest} AND EXP(o.big) < 0 AND {v} > 0",
    "o.n {rest} AND o.big + 0 IN ({v}, 1)", "o.n {rest} AND o.big + 0 LIKE {v}",
    "COUNT(*) {rest} GROUP BY {v}", "COUNT(*) {rest} HAVING COUNT(*) < 0 AND MAX({v}) > 0",
    "o.n, COUNT({v}) {rest} GROUP BY 1 WITH ROLLUP", "RANK() OVER (ORDER BY {v}) {rest}",
    "SUM(o.n) OVER (PARTITION BY {v}) {rest}", "o.n IN (1, {v}) {rest}", "o.n REGEXP {v} {rest}",
    "ROUND(o.n, {v}) {rest}", "(SELECT {v}) {rest}",
]
CONDITIONS = ["o.id = 4", "o.n = 9", "o.id = o.id"]
OTHER_CONDITIONS = ["o.id = 1", "o.id IN (1, 4)", "o.n = 1", "o.n BETWEEN 8 AND 10"]
FILTERS = {
    "plain": "tenant = 'acme'",
    "by_key": "id IN (SELECT id FROM plain WHERE tenant = 'acme')",
    "by_list": "id IN (SELECT row_id FROM grants WHERE tenant = 'acme')",
    "exact": "tenant = 'acme'",
    "exact_range": "n = 8 AND tenant = 'acme'",
}
VIEWS = {"one_row": f"SELECT id, n, big FROM plain WHERE id = 4 AND {FILTERS['by_list']}"}
SOURCES = [form.format(name) for name in [*FILTERS, *VIEWS]
           for form in ("{} o", "{} o JOIN items i ON i.id = o.n",
                        "items i LEFT JOIN {} o ON o.id = i.row_id")]


def script(world):
    """In world 1, hidden rows have the ids and values that the conditions name."""
    rows = [(row_id, "acme", 1 if row_id == 1 else 20 + row_id % 7) for row_id in range(1, 200, 2)]
    rows += [(row_id, "other", [1, 9][row_id // 2 % 2]) if world else (1000 + row_id, "other", 70)
             for row_id in range(2, 300, 2)]
    rows.append((2000, "other", 8 if world else 70))
    statements = [
        f"CREATE TABLE {name} (id INT PRIMARY KEY, tenant VARCHAR(9), n INT,"
        f" big BIGINT NOT NULL DEFAULT 1, KEY (n))"
        f" ENGINE = {'MyISAM' if name.startswith('exact') else 'InnoDB'};"
        f" INSERT INTO {name} (id, tenant, n) VALUES {', '.join(map(str, rows))}"
        for name in FILTERS]
    pairs = [(1, "7", "acme"), *((n, str(n % 9 + 10), "acme") for n in range(2, 40)),
             *((n + 100, "7" if world else str(n), "other") for n in range(100, 600)),
             *((1 if world else n + 900, f"x{n}", "other") for n in range(500))]
    return "; ".join([
        "CREATE TABLE pairs (a INT, b VARCHAR(9), tenant VARCHAR(9), PRIMARY KEY (a, b), KEY (b))",
        f"INSERT INTO pairs VALUES {', '.join(map(str, pairs))}",
        *statements, "CREATE TABLE grants (KEY (row_id)) SELECT id AS row_id, tenant FROM plain",
        "CREATE TABLE items (id INT PRIMARY KEY, row_id INT, KEY (row_id))",
        f"INSERT INTO items VALUES {', '.join(f'({n}, {n})' for n in range(1, 41))}",
        f"ANALYZE TABLE grants, items, pairs, {', '.join(FILTERS)}"])


def role_on(store):
    tables = [{"schema": store.schema, "table": name, "columns": ["id", "n", "big"], "filter": rule}
              for name, rule in FILTERS.items()]
    tables.append({"schema": store.schema, "table": "items", "columns": ["id", "row_id"]})
    tables.append({"schema": store.schema, "table": "pairs", "columns": ["a", "b"],
                   "filter": FILTERS["plain"]})
    views = [{"schema": store.schema, "view": name, "sql": sql} for name, sql in VIEWS.items()]
    return role(*tables, views=views, name=store.name, datasource=store.name)


@pytest.fixture(scope="module")
def clients(stores):
    twins = [stores.new(script(world)) for world in range(2)]
    settings = {"datasources": [store.source for store in twins],
                "roles": [role_on(store) for store in twins],
                "agents": [agent(roles=[store.name for store in twins], limits={"max_rows": 999})]}
    with contextlib.ExitStack() as stack:
        gateway = stack.enter_context(Gateway(settings))
        yield [stack.enter_context(raw_connect(gateway, store.schema, f"agent+{store.name}"))
               for store in twins]


@pytest.mark.timeout(0 if "TWIN_SEEDS" in os.environ else 300)
def test_a_failing_value_is_computed_in_both_worlds_or_in_neither(clients):
    is_long = "TWIN_SEEDS" in os.environ
    leaks, errors = [], set()
    for place, value, source, condition in itertools.product(
            PLANNED_PLACES + OTHER_PLACES * is_long, VALUES, SOURCES,
            CONDITIONS + OTHER_CONDITIONS * is_long):
        sql = "SELECT " + place.format(v=value, rest=f"FROM {source} WHERE {condition}")
        first, second = ((reply.error and reply.error.number, reply.rows)
                         for reply in (ask(client, sql) for client in clients))
        errors.add(first[0])
        if first != second:
            leaks.append(sql)
    assert not leaks, "\n".join([f"{len(leaks)} leaks", *leaks[:20]])
    assert errors == {None, 1690}


@pytest.mark.parametrize("hint, lookup", [
    ("", "p.a = 1 AND p.b = 7"), ("", f"p.a IN {tuple(range(300))} AND p.b = '7'"),
    ("FORCE INDEX (b)", "p.a = 1 AND p.b = '7'")], ids=["converted", "listed", "hinted"])
def test_no_lookup_lets_the_server_count_by_a_part_of_its_key(clients, hint, lookup):
    """The count would decide which table is read first, and so whether item 2 is reached."""
    for link in "i.row_id = p.a", "i.row_id = p.a + 0", "i.row_id + 0 = p.a", "i.row_id <= p.a":
        sql = (f"SELECT i.id FROM pairs p {hint} JOIN items i ON {link}"
               f" WHERE {lookup} AND EXP(IF(i.id = 2, 1000, 0)) > 0")
        first, second = (ask(client, sql) for client in clients)
        assert (first.rows, first.error) == (second.rows, second.error), sql


def test_a_veil_keeps_the_order_of_the_rows(clients):
    for source in "by_list o", "plain o JOIN items i ON i.id = o.id":
        rows = clients[0].query(f"SELECT o.id FROM {source} WHERE o.id < 9 AND EXP(o.big) > 0").rows
        assert rows == [(b"1",), (b"3",), (b"5",), (b"7",)]
