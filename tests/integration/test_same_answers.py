"""Each construct of the language gets the database's own labels, types and values."""
import re
from pathlib import Path

import pytest

from differential.worlds import difference, worlds_of
from harness.server import flavours

CONSTRUCTS = Path(__file__).with_name("differential") / "constructs.txt"
LETTERS = {"mariadb": "a", "mysql": "y", "sqlite": "s"}
ENDS_IN_ORDER_BY = re.compile(r"ORDER BY ([^()]|\([^()]*\))*$")


def constructs():
    """Yields each query, and the databases on which it is valid."""
    for line in CONSTRUCTS.read_text("utf-8").splitlines():
        if line.startswith("=="):
            valid_on = line[3:].split(" ")[0].strip()
        elif line.strip() and not line.startswith("#"):
            yield line.strip(), valid_on


@pytest.fixture(scope="module", params=[*flavours(), "sqlite"])
def worlds(request, server_of):
    with worlds_of(request.param, server_of) as made:
        yield made


def test_each_construct_gets_the_same_answer(worlds):
    faults = []
    for sql, valid_on in constructs():
        expected, got = worlds.expected(sql), worlds.got(sql)
        if valid_on and expected.error is not None and not worlds.is_as_listed:
            continue
        if LETTERS[worlds.flavour] in valid_on and expected.error is not None:
            faults.append(f"{sql}\n    is not valid: {expected.error}")
        elif not valid_on and expected.error is None:
            faults.append(f"{sql}\n    is valid")
        elif valid_on and LETTERS[worlds.flavour] not in valid_on and (expected.error or got.error):
            continue
        elif fault := difference(expected, got, ENDS_IN_ORDER_BY.search(sql)):
            faults.append(f"{sql}\n    {fault}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("letter", ["a", "é", "€"])
def test_long_labels_are_cut_as_the_database_cuts_them(worlds, letter):
    long = letter * 300
    sql = f"SELECT 1 AS `{long}`, '{long}', length('{long}')"
    assert difference(worlds.expected(sql), worlds.got(sql), True) is None
    assert worlds.got(sql).error is None


@pytest.mark.parametrize("operator", ["+", "*", "|", "AND", "OR"])
def test_a_long_chain_does_not_nest_on_its_way(worlds, operator):
    sql = "SELECT " + f" {operator} ".join(["1"] * 300) + " AS x"
    assert worlds.expected(sql).error is None
    assert difference(worlds.expected(sql), worlds.got(sql), True) is None


def test_a_wide_select_list_resolves_as_a_short_one_does(worlds):
    items = ", ".join(f"a + {number} AS c{number}" for number in range(500))
    sql = (f"SELECT {', '.join(f'C{number}' for number in range(499, 0, -1))}"
           f" FROM (SELECT {items} FROM t GROUP BY a HAVING c77 > 78) k ORDER BY c3 DESC, 400")
    assert len(worlds.expected(sql).rows) == 3
    assert difference(worlds.expected(sql), worlds.got(sql), True) is None


@pytest.mark.parametrize("mode", ["ANSI", "NO_BACKSLASH_ESCAPES", "HIGH_NOT_PRECEDENCE"])
@pytest.mark.parametrize("worlds", flavours(), indirect=True)
def test_the_lexical_modes_change_answers_as_on_the_server(worlds, mode):
    queries = ['SELECT "a", "c" "x" FROM t', "SELECT c || 'x' || 1 + 1, -1 || 2 FROM t",
               r"SELECT '\\', 'a\nb', length('\0'), '_' LIKE '\_', '\\x' LIKE '\\_'",
               "SELECT NOT 1 + 1, NOT a BETWEEN 0 AND 2 FROM t", "SELECT count (*) FROM t"]
    before = [worlds.expected(sql) for sql in queries]
    try:
        assert worlds.expected(f"SET sql_mode = '{mode}'") == worlds.got(f"SET sql_mode = '{mode}'")
        after = [worlds.expected(sql) for sql in queries]
        assert after != before
        for sql, expected in zip(queries, after):
            if expected.error is None:
                assert difference(expected, worlds.got(sql), False) is None, sql
    finally:
        worlds.expected("SET sql_mode = DEFAULT")
        worlds.got("SET sql_mode = DEFAULT")
