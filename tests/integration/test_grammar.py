"""The parser reads text as the database does: its operators, joins, words and special forms.

READGATE_GENERATED sets how many random statements there are of each kind.
"""
import itertools
import os
import random
import re
from pathlib import Path

import pytest

from differential.worlds import difference, worlds_of
from harness.server import flavours

COUNT = int(os.environ.get("READGATE_GENERATED", 300))
FORMS = Path(__file__).with_name("grammar.txt")
LETTERS = {"mariadb": "a", "mysql": "y", "sqlite": "s"}

INFIXES = ["OR", "AND", "=", "<>", "<", ">=", "+", "-", "*", "/", "%", "|", "&", "<<", ">>", "||",
           "LIKE", "NOT LIKE", "BETWEEN {} AND", "NOT BETWEEN {} AND", "LIKE {} ESCAPE"]
POSTFIXES = ["IS NULL", "IS NOT NULL", "IS TRUE", "IS NOT FALSE", "IN (0, 2)", "NOT IN (1)",
             "IN (SELECT 1)"]
PREFIXES = ["NOT", "-", "+", "~"]
SERVER_OPERATORS = (
    INFIXES + ["XOR", "&&", "<=>", "^", "DIV", "MOD", "REGEXP", "NOT RLIKE", "SOUNDS LIKE"],
    POSTFIXES + ["IS UNKNOWN", "> ANY (SELECT 1)", "COLLATE utf8mb4_bin"],
    PREFIXES + ["!", "BINARY"])
SQLITE_OPERATORS = (
    INFIXES + ["==", "IS", "IS NOT", "IS DISTINCT FROM", "GLOB", "NOT GLOB", "->>"],
    POSTFIXES + ["ISNULL", "NOTNULL", "NOT NULL", "IN ()", "COLLATE nocase"],
    PREFIXES)
GRID = ("WITH n (x) AS (SELECT 0 UNION SELECT 1 UNION SELECT 2),"
        " grid (a, b, c) AS (SELECT n.x, o.x, p.x FROM n, n o, n p UNION SELECT 7, 3, NULL)")
MODES = ["PIPES_AS_CONCAT", "HIGH_NOT_PRECEDENCE", "ANSI_QUOTES", "NO_BACKSLASH_ESCAPES",
         "REAL_AS_FLOAT"]


@pytest.fixture(scope="module", params=[*flavours(), "sqlite"])
def worlds(request, server_of):
    with worlds_of(request.param, server_of) as made:
        yield made


def is_syntax_error(answer):
    return answer.error is not None and (answer.error.startswith("1064") or
                                         "syntax error" in answer.error)


def assert_same_answers(worlds, statements):
    """Returns how many were valid. Other errors than of syntax depend on the plan."""
    faults, valid = [], 0
    for sql in statements:
        expected = worlds.expected(sql)
        valid += expected.error is None
        if expected.error is None or is_syntax_error(expected):
            if fault := difference(expected, worlds.got(sql), False):
                faults.append((len(sql), f"{sql}\n    {fault[:200]}"))
    assert not faults, f"{len(faults)} differ:\n" + "\n".join(f for _, f in sorted(faults)[:25])
    return valid


def operator_steps(flavour):
    """Prefixes, and what may follow an operand. In those, {} stands for a further operand."""
    infixes, postfixes, prefixes = SQLITE_OPERATORS if flavour == "sqlite" else SERVER_OPERATORS
    return prefixes, [infix + " {}" for infix in infixes] + postfixes


def over_grid(*parts):
    """Every operand is a column, so that a wrong grouping shows in some row."""
    operands = itertools.cycle("abc")
    chain = re.sub("{}", lambda _: next(operands), " ".join(parts))
    return f"{GRID} SELECT a, b, c, {chain} FROM grid"


def operator_pairs(flavour):
    prefixes, steps = operator_steps(flavour)
    for first, second in itertools.product(steps, steps):
        yield over_grid("{}", first, second)
    for prefix, step in itertools.product(prefixes, steps):
        yield over_grid(prefix, "{}", step)


def operator_chains(flavour, count):
    prefixes, steps = operator_steps(flavour)
    for seed in range(count):
        rng = random.Random(seed)
        chain = " ".join(["{}", *rng.choices(steps, k=rng.randint(2, 4))])
        yield over_grid(re.sub("{}", lambda _: rng.choice([rng.choice(prefixes) + " {}",
                                                           "{} " + rng.choice(steps),
                                                           *["{}"] * 6]), chain))


def test_each_pair_of_operators_binds_as_on_the_database(worlds):
    assert assert_same_answers(worlds, operator_pairs(worlds.flavour)) > 1000


def test_chains_of_operators_bind_as_on_the_database(worlds):
    assert assert_same_answers(worlds, operator_chains(worlds.flavour, COUNT)) > COUNT // 10


def test_symbols_that_touch_are_cut_as_on_the_database(worlds):
    """A few that MySQL refuses, such as 5=!0, have one meaning and are taken."""
    runs = map("".join, itertools.product("!=<>&|+-*/%^~.#", repeat=2))
    statements = [f"SELECT {left}{run}3 AS x" for run in runs for left in ("", "5")]
    valid = [sql for sql in statements if worlds.expected(sql).error is None]
    assert assert_same_answers(worlds, valid) > 50


def join_chain(rng):
    """Joins without parentheses, whose conditions may come late."""
    parts, owed = ["u k0"], 0
    for number in range(1, rng.randint(3, 4)):
        join = rng.choice([",", "JOIN", "JOIN", "CROSS JOIN", "LEFT JOIN", "RIGHT JOIN",
                           "NATURAL LEFT JOIN"])
        parts += [join, f"{rng.choice('tv')} k{number}"]
        owed += join not in (",", "NATURAL LEFT JOIN")
        while owed and rng.random() < 0.6:
            owed -= 1
            parts.append(f"ON k{rng.randrange(number)}.a = k{number}.a")
    return " ".join(parts)


def test_joins_nest_as_on_the_database(worlds):
    statements = (f"SELECT * FROM {join_chain(random.Random(seed))}" for seed in range(COUNT // 4))
    assert assert_same_answers(worlds, statements) > COUNT // 40


def forms():
    """Yields each statement, and the letters of the databases that take it."""
    for line in FORMS.read_text("utf-8").splitlines():
        if line.startswith("=="):
            valid_on = line[3:].split(" ")[0].strip()
        elif line and not line.startswith("#"):
            yield line.replace("⏎", "\n").replace("␍", "\r"), valid_on


def test_each_form_is_read_as_on_the_database(worlds):
    letter = LETTERS[worlds.flavour]
    valid = [sql for sql, valid_on in forms() if letter in valid_on and worlds.is_as_listed]
    assert [(sql, worlds.expected(sql).error) for sql in valid if worlds.expected(sql).error] == []
    assert_same_answers(worlds, (sql for sql, _ in forms()))


@pytest.mark.parametrize("flavour", flavours())
def test_modes_are_followed(flavour, server_of):
    statements = [r"SELECT 'a\\b', '\', 'x' AS k -- '", 'SELECT "a", \'a\' "b""c" FROM t',
                  "SELECT CAST(1.1 AS REAL), 1 || 2 * 3, -1 || 2, NOT 1 BETWEEN -5 AND 5",
                  "SELECT 1 || 2 * 3, -1 || 2, 'a' || 'b' LIKE 'a' || '%', 1 ^ 1 || 1"]
    with worlds_of(flavour, server_of) as worlds:
        for mode in MODES:
            for connection in worlds.direct, worlds.gated:
                connection.query(f"SET sql_mode = '{mode}'")
            chains = operator_chains(flavour, COUNT // 2 if mode in MODES[:2] else 0)
            assert assert_same_answers(worlds, [*statements, *chains]) >= 2


@pytest.mark.parametrize("flavour", flavours())
def test_a_keyword_that_the_server_takes_as_a_name_is_one(flavour, server_of):
    with worlds_of(flavour, server_of) as worlds:
        words = [word.decode() for word, in worlds.direct.query(
            "SELECT word FROM information_schema.keywords WHERE word RLIKE '^[A-Z]'").rows]
        statements = [f"SELECT 0, {word}, {word}.{word} {word} FROM (SELECT 1 AS {word}) {word}"
                      for word in words]
        valid = [sql for sql in statements if worlds.expected(sql).error is None]
        assert assert_same_answers(worlds, valid) > 400


@pytest.mark.parametrize("flavour", flavours())
def test_bytes_in_a_string_reach_the_server_unchanged(flavour, server_of):
    with worlds_of(flavour, server_of) as worlds:
        sql = b"SELECT HEX(_binary'\xff\\0\\'\x80') AS h, '\xfe' = X'FE' AS e"
        assert worlds.gated.query(sql).rows == worlds.direct.query(sql).rows
