"""The table of functions, against what each database really has."""
import re

import pytest

from differential.worlds import worlds_of
from harness import ROOT
from harness.server import flavours

ROW = re.compile(r'(?:F\(|\{ ")(\w+)"?, ([A-Z_ |]+)[,)]')
ROWS = [(name, traits.split(" | "))
        for name, traits in ROW.findall((ROOT / "plugin/vocabulary/functions.c").read_text())]
ARGUMENTS = ["", "a", "a, a", "a, a, a"]
# The server looked for a stored function, or SQLite for one of its application's.
UNKNOWN = re.compile(r"^(1046|1305|1630) |no such function")
IN_A_COMPONENT = {"MD5", "SHA", "SHA1"}  # since MySQL 9.6
NAMES = {
    "mariadb": "SELECT function FROM information_schema.sql_functions"
               " UNION SELECT word FROM information_schema.keywords"
               " UNION SELECT REPLACE(name, '\\\\', '') FROM mysql.help_topic",
    "mysql": "SELECT REPLACE(name, ' FUNCTION', '') FROM mysql.help_topic",
    "sqlite": "SELECT DISTINCT upper(name) FROM pragma_function_list",
}
# Parts of MySQL's data dictionary and of SQLite's extensions, and syntax that looks like a call.
NOT_FOR_USERS = re.compile(r"CAN_ACCESS_|GET_DD_|INTERNAL_|IS_VISIBLE_DD_|SQL_TSI_|FTS5|RTREE|"
                           r"(MATCH|SUBTYPE|BINARY|NOT|ROW)$")


@pytest.fixture(scope="module", params=[*flavours(), "sqlite"])
def worlds(request, server_of):
    with worlds_of(request.param, server_of) as made:
        yield made


def rows_for(flavour):
    wanted = {"ALL", flavour.upper()} | (set() if flavour == "sqlite" else {"SERVERS"})
    return [(name, traits) for name, traits in ROWS if wanted.intersection(traits)]


def calls(name):
    """No row reaches the call, and it has no argument that the server could fold."""
    return [f"SELECT 0, {name}({arguments}) FROM t WHERE a < 0" for arguments in ARGUMENTS]


def test_each_function_is_built_in_and_an_aggregate_only_if_marked(worlds):
    rows = rows_for(worlds.flavour)
    assert len(rows) > 100
    for name, traits in rows:
        if name in IN_A_COMPONENT and not worlds.is_as_listed:
            continue
        answers = [worlds.got(sql) for sql in calls(name)]
        assert not any(UNKNOWN.search(answer.error or "") for answer in answers), name
        counts = [len(answer.rows) for answer in answers if answer.error is None]
        assert not counts or max(counts) == ("AGGREGATE" in traits), name


def test_each_built_in_is_in_the_table_or_refused_for_a_reason(worlds):
    listed = worlds.expected(NAMES[worlds.flavour]).rows
    names = [name if isinstance(name, str) else name.decode() for name, in listed]
    unexplained = []
    for name in filter(re.compile(r"\w+").fullmatch, names):
        refusal = worlds.got(calls(name)[1]).error or ""
        if NOT_FOR_USERS.match(name) or "no built-in" not in refusal:
            continue
        errors = [worlds.expected(sql).error or "" for sql in calls(name)[1:]]
        if not all(UNKNOWN.search(error) or error.startswith("1064") for error in errors):
            unexplained.append(name)
    assert len(names) > 100
    assert unexplained == []


def test_a_function_that_changes_its_value_is_marked(worlds):
    for name, traits in rows_for(worlds.flavour):
        if {"AGGREGATE", "SESSION", "VOLATILE"}.isdisjoint(traits):
            for arguments in "", "8 + a * 0":
                answer = worlds.expected(f"SELECT {name}({arguments}) FROM t")
                assert len(set(answer.rows)) <= 1, name


@pytest.mark.parametrize("flavour", flavours())
def test_a_stored_function_never_runs(flavour, server_of):
    with worlds_of(flavour, server_of) as worlds:
        for name in "mine", "sum", "abs", "point", "sformat", "any_value":
            worlds.full.run(f"CREATE FUNCTION `{name}` (n INT) RETURNS INT NO SQL RETURN 777")
            for call in f"{name}(1)", f"{name} (1)", f"`{name}`(1)", f"{{db}}.{name}(1)":
                assert (b"777",) not in worlds.got(f"SELECT {call}").rows
            assert worlds.full.run(f"SELECT {worlds.full.name}.{name}(1)") == [(777,)]


def test_the_manual_lists_each_function_and_marks_the_strict_ones():
    manual = (ROOT / "docs/functions.md").read_text("utf-8")
    listed = re.findall(r"(\*\*)?\b([A-Z][A-Z0-9_]*)\b", manual[manual.index("## Aggregates"):])
    marked = {("**" if "STRICT" in traits else "", name) for name, traits in ROWS}
    assert set(listed) == marked
