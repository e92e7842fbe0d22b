"""The five masks, on every type of column, and where a masked value may be used."""
import pytest

from harness import Gateway, agent, role
from harness.raw import raw_connect
from stores import ON_ALL_FLAVOURS, as_text, ask
from twins.worlds import KEY, hashed

pytestmark = ON_ALL_FLAVOURS

KINDS = ["redact", "null", "last4", "email", "hash"]
# A type, a value of it, and what `last4` shows of that.
SERVER_TYPES = [
    ("BIGINT UNSIGNED", "18446744073709551615", "1615"), ("INT(8) ZEROFILL", "12345", "2345"),
    ("TINYINT", "7", ""), ("DECIMAL(9, 2)", "-1234.5", "4.50"), ("DOUBLE", "1234.5", "34.5"),
    ("BIT(48)", "0x414243444546", ""), ("DATE", "'2024-02-29'", "2-29"),
    ("DATETIME(2)", "'2024-01-01 10:11:12.5'", "2.50"), ("TIME", "'10:11:12'", "1:12"),
    ("TIMESTAMP NULL", "FROM_UNIXTIME(1700001234)", "1234"), ("YEAR", "2024", ""),
    ("CHAR(20)", "'abcdef'", "cdef"), ("VARCHAR(20) CHARACTER SET latin1", "'crème'", "rème"),
    ("VARCHAR(20) CHARACTER SET utf16", "'ab😀def'", "😀def"), ("TEXT", "'abcd'", ""),
    ("VARCHAR(20) COLLATE utf8mb4_bin", "'abcdef'", "cdef"), ("VARBINARY(9)", "x'ff00ff00ff'", ""),
    ("BLOB", "'abc@example.com'", ""), ("ENUM('first', 'second')", "'second'", "cond"),
    ("SET('red', 'blue')", "'red,blue'", "blue"), ("POINT", "POINT(1, 2)", ""),
    ("JSON", "'[12345]'", None),
]
SQLITE_TYPES = [
    ("INTEGER", "9223372036854775807", "5807"), ("INTEGER", "7", ""), ("REAL", "1234.5", "34.5"),
    ("TEXT", "'ab😀def'", "😀def"), ("TEXT", "'abcd'", ""), ("BLOB", "x'ff00ff00ff'", ""),
    ("", "'abcdef'", "cdef"), ("NUMERIC", "'2024-02-29'", "2-29"),
]
ADDRESSES = {
    "alice@example.com": "a***@example.com", "élan+x@a-b.example": "é***@a-b.example",
    "no address": "***", "": "***", "two@at@example.com": "***", "nothing@": "***",
    "call me @ 555 0100": "***", "a@example.com, pin 1234": "***", "x@" + "d" * 256: "***",
}
PEOPLE = """
CREATE TABLE people (id INTEGER PRIMARY KEY, name VARCHAR(20), email VARCHAR(40), card BIGINT,
                     nickname VARCHAR(9) UNIQUE, token VARCHAR(9), memo VARCHAR(9),
                     pin VARCHAR(9), local VARCHAR(40) AS (SUBSTR(email, 1, 5)));
INSERT INTO people (id, name, email, card, token, memo, pin) VALUES
    (1, 'alice', 'alice@example.com', 4111111111111111, 'a', 'CANARY', 'CANARY'),
    (2, 'bob', 'bob@example.org', 5500005555555559, 'b', 'CANARY', 'CANARY'),
    (3, 'zoe', NULL, NULL, 'a', NULL, NULL);
CREATE TABLE visits (id INT PRIMARY KEY, token VARCHAR(20));
INSERT INTO visits VALUES (1, 'b'), (2, 'b'), (3, 'c'), (4, NULL);
CREATE TABLE addresses (id INT PRIMARY KEY, email TEXT);
"""


def types_of(flavour):
    return SQLITE_TYPES if flavour == "sqlite" else SERVER_TYPES


@pytest.fixture(scope="module")
def store(stores, flavour):
    types = types_of(flavour)
    columns = ", ".join(f"c{place} {name}" for place, (name, _, _) in enumerate(types))
    script = PEOPLE + ";".join([
        f"CREATE TABLE every (id INT PRIMARY KEY, {columns})",
        f"INSERT INTO every VALUES (1, {', '.join(value for _, value, _ in types)})",
        "INSERT INTO every (id) VALUES (2)",
        *(f"INSERT INTO addresses VALUES ({place}, '{address}')"
          for place, address in enumerate(ADDRESSES))])
    return stores.new(script)


@pytest.fixture(scope="module")
def gateway(store, flavour):
    def table(name, plain, **masks):
        return {"schema": store.schema, "table": name, "columns": [*plain, *masks],
                "masks": [{"column": column, "kind": kind} for column, kind in masks.items()]}

    columns = [f"c{place}" for place in range(len(types_of(flavour)))]
    tables = {kind: [table("every", ["id"], **dict.fromkeys(columns, kind))] for kind in KINDS}
    tables["agent"] = [
        table("people", ["id", "name", "nickname", "local"], email="email", card="last4",
              token="hash", memo="null", pin="redact"),
        table("visits", ["id"], token="hash"), table("addresses", ["id"], email="email")]
    with Gateway({
        "datasources": [store.source],
        "roles": [role(*granted, name=name, datasource=store.name, mask_key_env="MASK_KEY")
                  for name, granted in tables.items()],
        "agents": [agent(name, roles=[name]) for name in tables],
    }, env={"MASK_KEY": KEY}) as running:
        yield running


@pytest.fixture(scope="module")
def client(gateway, store):
    with raw_connect(gateway, store.schema) as connected:
        yield connected


@pytest.mark.parametrize("kind", KINDS)
def test_a_mask_fits_every_type_and_keeps_null(gateway, store, flavour, kind):
    with raw_connect(gateway, store.schema, kind) as client:
        values, nulls = as_text(client.query("SELECT * FROM every ORDER BY id").rows)
        client.query("SET time_zone = '+05:45'", check=flavour != "sqlite")
        assert as_text(client.query_prepared("SELECT * FROM every WHERE id = ?", [1]).rows) == [
            values]
    assert set(nulls[1:]) == {None}
    for (name, _, end), value in zip(types_of(flavour), values[1:], strict=True):
        if kind == "hash":
            assert len(bytes.fromhex(value)) == 16, name
        elif kind == "last4" and end is None:
            assert value in ("***", "***345]"), "JSON is text on MariaDB alone"
        else:
            assert value == {"null": None, "last4": f"***{end}"}.get(kind, "***"), name


def test_equal_values_of_different_types_have_one_hash(gateway, store, flavour):
    with raw_connect(gateway, store.schema, "hash") as client:
        hashes, = as_text(client.query("SELECT * FROM every WHERE id = 1").rows)
    values = [7, "abcdef", "ab😀def", b"\xff\0\xff\0\xff"]
    values += [] if flavour == "sqlite" else [12345, "crème", "second"]
    assert set(map(hashed, values)) <= set(hashes)


def test_only_an_address_shows_its_domain(client):
    assert as_text(client.query("SELECT email FROM addresses ORDER BY id").rows) == [
        (masked,) for masked in ADDRESSES.values()]


@pytest.mark.parametrize("sql, expected", [
    ("SELECT EMAIL, Card, memo, pin FROM people WHERE id = 1",
     [("a***@example.com", "***1111", None, "***")]),
    ("SELECT UPPER(email), CAST(card AS CHAR), HEX(pin) FROM people WHERE id = 2",
     [("B***@EXAMPLE.ORG", "***5559", "2A2A2A")]),
    ("SELECT name FROM people WHERE id = 1 UNION ALL SELECT pin FROM people WHERE id = 1",
     [("alice",), ("***",)]),
    ("SELECT (SELECT p.pin FROM people p WHERE p.id = 1) FROM visits p WHERE p.id = 1", [("***",)]),
    ("WITH p (a) AS (SELECT card FROM people WHERE id = 1) SELECT a FROM p", [("***1111",)]),
    ("SELECT local FROM people WHERE id = 1", [("***",)]),
    ("SELECT id AS gift_card, name AS email FROM people WHERE id = 1", [("1", "alice")]),
    ("SELECT id FROM people WHERE email IS NULL AND NOT card IS NOT NULL", [("3",)]),
    ("SELECT COUNT(email), COUNT(pin), COUNT(DISTINCT token) FROM people", [("2", "2", "2")]),
    ("SELECT COALESCE(pin, 'none') FROM people ORDER BY id", [("***",), ("***",), ("none",)]),
    ("SELECT CASE WHEN pin IS NULL THEN 0 ELSE 1 END AS k, COUNT(*) FROM people GROUP BY k"
     " ORDER BY k", [("0", "1"), ("1", "2")]),
    ("SELECT p.pin, p.memo FROM visits v LEFT JOIN people p ON p.id = v.id WHERE v.id = 4",
     [(None, None)]),
    ("SELECT v.id FROM visits v LEFT JOIN people p ON p.id = v.id WHERE p.pin IS NULL ORDER BY 1",
     [("3",), ("4",)]),
    ("SELECT name FROM people WHERE EXISTS (SELECT * FROM people WHERE id = 2) AND id = 1",
     [("alice",)]),
    ("SELECT p.name, COUNT(*) FROM people p JOIN visits v USING (token) GROUP BY p.name",
     [("bob", "2")]),
    ("SELECT token, COUNT(*) FROM people GROUP BY token ORDER BY 2",
     [(hashed("b"), "1"), (hashed("a"), "2")]),
    (f"SELECT id FROM people WHERE token IN ('{hashed('b')}')", [("2",)]),
    ("SELECT id FROM visits WHERE token NOT IN (SELECT token FROM people)", [("3",)]),
    ("SELECT token FROM people INTERSECT SELECT token FROM visits", [(hashed("b"),)]),
    ("SELECT p.id, p.email, COUNT(*) FROM people p JOIN visits v ON v.id > p.id WHERE p.id = 1"
     " GROUP BY p.id, p.email", [("1", "a***@example.com", "3")]),
    ("SELECT p.email, COUNT(*) FROM people p JOIN visits v ON v.id > p.id WHERE p.id < 2"
     " GROUP BY p.id", [("a***@example.com", "3")]),
    ("SELECT DISTINCT p.id, p.card FROM people p, visits v WHERE p.id = 1", [("1", "***1111")]),
])
def test_use_that_gives_a_true_answer(client, sql, expected):
    assert as_text(client.query(sql).rows) == expected


@pytest.mark.parametrize("sql, column", [
    ("SELECT id FROM people WHERE email = 'alice@example.com'", "email"),
    ("SELECT id FROM people WHERE email LIKE 'a%'", "email"),
    ("SELECT id FROM people WHERE card", "card"),
    ("SELECT id FROM people WHERE LENGTH(pin) IS NULL", "pin"),
    ("SELECT id FROM people WHERE memo IS NULL", "memo"),
    ("SELECT id FROM people WHERE local = 'alice'", "local"),
    ("SELECT MIN(id) FROM people GROUP BY SUBSTR(email, 1, 1)", "email"),
    ("SELECT email, COUNT(*) FROM people GROUP BY 1", "email"),
    ("SELECT v.id, p.email FROM people p, visits v GROUP BY v.id, p.email", "email"),
    ("SELECT email AS e FROM people ORDER BY e", "email"),
    ("SELECT DISTINCT email FROM people", "email"),
    ("SELECT nickname, email FROM people GROUP BY nickname, email", "email"),
    ("SELECT 1 FROM (SELECT token FROM people UNION ALL SELECT name FROM people) d"
     " GROUP BY token", "token"),
    ("SELECT DISTINCT name, email FROM people", "email"),
    ("SELECT SUM(card) FROM people", "card"),
    ("SELECT COUNT(DISTINCT email) FROM people", "email"),
    ("SELECT id, pin AS x FROM people GROUP BY id HAVING x", "pin"),
    ("SELECT CASE email WHEN 'a' THEN 1 END FROM people", "email"),
    ("SELECT email = 'a' FROM people", "email"),
    ("SELECT RANK() OVER (ORDER BY card) FROM people", "card"),
    ("SELECT COUNT(*) OVER w FROM people WINDOW w AS (PARTITION BY card)", "card"),
    ("SELECT a.id FROM people a JOIN people b ON a.card > b.id", "card"),
    ("SELECT a.id FROM people a JOIN visits b ON a.card", "card"),
    ("SELECT people.id FROM people NATURAL JOIN addresses", "email"),
    ("SELECT x FROM (SELECT UPPER(email) AS x FROM people) d WHERE x = 'A'", "email"),
    ("WITH a (x) AS (SELECT card FROM people), b AS (SELECT * FROM a) SELECT 1 FROM b"
     " WHERE x > 0", "card"),
    ("SELECT 1 FROM (SELECT name FROM people UNION ALL SELECT pin FROM people) d"
     " WHERE name = 'x'", "pin"),
    ("SELECT name FROM people UNION SELECT email FROM people", "email"),
    ("SELECT name FROM people UNION ALL SELECT email FROM people ORDER BY 1", "email"),
    ("SELECT id FROM people WHERE name IN (SELECT email FROM addresses)", "email"),
    ("WITH RECURSIVE r (x) AS (SELECT name FROM people UNION ALL SELECT pin FROM people, r"
     " WHERE x = 'bob') SELECT x FROM r", "pin"),
    ("SELECT id FROM people WHERE token = 'a'", "token"),
    ("SELECT id FROM people WHERE token = name", "token"),
    (f"SELECT id FROM people WHERE token > '{hashed('a')}'", "token"),
    ("SELECT id FROM people ORDER BY token", "token"),
    ("SELECT token FROM people UNION SELECT name FROM people", "token"),
])
def test_use_that_would_be_about_the_mask_is_refused(client, sql, column):
    error = ask(client, sql).error
    assert error is not None and f"column '{column}' has the " in error.message


def test_so_is_use_in_what_only_some_databases_have(client, flavour):
    statements = {
        "mariadb": ["SELECT 1 FROM people GROUP BY id, pin WITH ROLLUP",
                    "SELECT 1 FROM people, JSON_TABLE(pin, '$' COLUMNS (a INT PATH '$')) j"],
        "mysql": ["SELECT 1 FROM people, LATERAL (VALUES ROW(pin)) v (a) WHERE a = 'x'"],
        "sqlite": ["SELECT 1 FROM people, json_each(pin)",
                   "SELECT 1 FROM people WHERE 'x' IN (VALUES (pin))",
                   "SELECT COUNT(*) FILTER (WHERE pin) FROM people"],
    }
    for sql in statements[flavour]:
        assert "column 'pin' has the " in ask(client, sql).error.message


def test_the_key_is_in_none_of_our_output(gateway, client, flavour):
    failing = "json_extract('[]', token)" if flavour == "sqlite" else "EXP(LENGTH(token) * 99)"
    sql = f"SELECT {failing} FROM people"
    error = ask(client, sql).error
    shown = gateway.cli("check", "--agent", "agent", sql)
    assert error is not None and "token" in shown.stdout
    stored = [path.read_bytes() for path in gateway.folder.rglob("*") if path.is_file()]
    for output in error.message, shown.stdout, shown.stderr, gateway.log, *map(str, stored):
        assert KEY[:12] not in output and KEY.encode().hex() not in output.lower()
