"""The promises where a session's settings, a policy and the database's own objects meet."""
import pytest
from pymysql.constants import FLAG

from harness import Gateway, agent, cli, role
from harness.raw import raw_connect
from stores import ON_ALL_FLAVOURS, as_text, ask

pytestmark = ON_ALL_FLAVOURS

SCRIPT = """
SET sql_mode = '';
CREATE TABLE m (id INT PRIMARY KEY, tag VARCHAR(20), code VARCHAR(9) CHARACTER SET ascii,
                n INT UNSIGNED, day DATE, made TIMESTAMP NULL, data VARBINARY(9), KEY (tag, code));
INSERT INTO m VALUES (1, 'open', 'a', 5, '2024-01-01', '2024-01-01 20:00:00', x'e9'),
    (2, 'Secret', 'b', 1, '2024-01-07', '2024-01-01 23:30:00', 'x'),
    (3, 'x', 'c', 7, '0000-00-00', NULL, '');
CREATE TABLE marks (id INT, mark VARCHAR(9) COLLATE utf8mb4_bin);
INSERT INTO marks VALUES (1, '?'), (2, '😀');
CREATE VIEW joined AS SELECT GROUP_CONCAT(REPEAT(tag, 500000)) AS value FROM m;
CREATE VIEW huge AS SELECT REPEAT(tag, 90000000) AS value FROM m;
CREATE VIEW warning AS SELECT tag + 0 AS value FROM m;
"""
EXACT = ["collation_connection = utf8mb4_bin", "NAMES binary"]
# The view, and settings that would change what it shows.
DEPENDENT = [
    ("SELECT id FROM m WHERE DAYNAME(day) <> 'sunday'", EXACT),
    ("SELECT id FROM m WHERE IF(n = 1, 'S', 'o') <> 's'", EXACT),
    ("SELECT id FROM m WHERE CONCAT('t', n) <> 'T1'", EXACT),
    ("SELECT id FROM m WHERE CAST(day AS DATETIME) IS NULL",
     ["sql_mode = CONCAT(@@sql_mode, ',ALLOW_INVALID_DATES')"]),
    ("SELECT id FROM m WHERE n - 1 < 5", ["sql_mode = 'NO_UNSIGNED_SUBTRACTION'"]),
    ("SELECT id, DATE(made) AS day FROM m", ["time_zone = '+00:31'"]),
    ("SELECT id, WEEK(day) AS week FROM m", ["default_week_format = 1"]),
    ("SELECT id, n / 1000000 AS millions FROM m", ["div_precision_increment = 20"]),
]
INDEPENDENT = {
    "cast_text": "SELECT id FROM m WHERE CAST(tag AS CHAR) NOT IN ('secret', '秘')",
    "shown": "SELECT made, DATE(made) AS day FROM m",
    "own": "SELECT id FROM m WHERE LOWER(tag) = 'open' AND day < UTC_DATE() - INTERVAL 1 DAY",
}
KEYS = """
CREATE TABLE teams (id INT PRIMARY KEY);
CREATE TABLE payroll (id INT PRIMARY KEY);
CREATE TABLE staff (id INT, team_id INT, pay_id INT, name VARCHAR(9), secret INT, {}
                    UNIQUE (name), PRIMARY KEY (id), FOREIGN KEY (team_id) REFERENCES teams (id));
CREATE TABLE badges (name VARCHAR(9), FOREIGN KEY (name) REFERENCES staff (name));
"""
HIDDEN_KEYS = ("UNIQUE (name, secret), FOREIGN KEY (secret) REFERENCES payroll (id),"
               " CONSTRAINT to_payroll FOREIGN KEY (pay_id) REFERENCES payroll (id),")

on_servers = pytest.mark.only("mariadb", "mysql")


def serve(store, columns, views=None, **filters):
    tables = [{"schema": store.schema, "table": name, "columns": names, "filter": filters.get(name)}
              for name, names in columns.items()]
    curated = [{"schema": store.schema, "view": name, "sql": sql}
               for name, sql in (views or {}).items()]
    return Gateway({"datasources": [store.source], "agents": [agent()],
                    "roles": [role(*tables, views=curated or None, datasource=store.name)]})


@pytest.fixture(scope="module")
def connect(stores):
    store = stores.new(SCRIPT)
    columns = {"m": ["id", "tag", "code", "data"], "joined": ["value"], "huge": ["value"],
               "warning": ["value"], "marks": ["id", "mark"]}
    views = {**INDEPENDENT, **{f"v{place}": sql for place, (sql, _) in enumerate(DEPENDENT)}}
    with serve(store, columns, views, m="n = 5") as gateway:
        yield lambda **options: raw_connect(gateway, store.schema, **options)


@on_servers
@pytest.mark.parametrize("place", range(len(DEPENDENT)))
def test_no_setting_changes_what_a_view_shows(connect, place):
    sql = f"SELECT * FROM v{place}"
    for setting in DEPENDENT[place][1]:
        with connect() as client:
            before, prepared = client.query(sql).rows, client.prepare(sql)
            client.query("SET NAMES utf8mb4 COLLATE utf8mb4_unicode_ci,"
                         " sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')")
            assert client.query(sql).rows == before
            client.query(f"SET {setting}")
            assert ask(client, sql).error.number == 1227
            assert client.execute(prepared, check=False).error.number == 1227


@pytest.mark.only("mariadb")
def test_nor_does_a_mode_for_one_statement_in_any_spelling(connect):
    with connect() as client:
        for mode in "'no_unsigned_subtraction'", "'TRADITIONAL'":
            error = ask(client, f"SET STATEMENT sql_mode = {mode} FOR SELECT * FROM v4").error
            assert "default sql_mode" in error.message


@on_servers
def test_views_that_a_setting_cannot_change_stay_readable(connect):
    with connect(collation=8) as client:
        assert client.query("SELECT id FROM cast_text").rows == [(b"1",), (b"3",)]
        client.query("SET time_zone = '+09:00', collation_connection = utf8mb4_bin, sql_mode = ''")
        assert len(client.query("SELECT * FROM shown").rows) == 3
        assert client.query("SELECT id FROM own").rows == [(b"1",)]


@pytest.mark.only("mysql")
def test_a_string_of_a_binary_connection_fails_on_no_hidden_row(connect):
    with connect(collation=63) as client:
        hit, miss = (ask(client, f"SELECT id FROM m FORCE INDEX (tag) WHERE tag > '{low}'"
                                 f" AND tag < '{low}z' AND code > 'é'") for low in "SQ")
        assert (hit.error, hit.rows) == (miss.error, miss.rows)


@on_servers
def test_a_cut_inside_a_view_of_the_servers_is_reported(connect):
    with connect() as client:
        for view in "joined", "huge":
            assert ask(client, f"SELECT LENGTH(value) FROM {view}").error.number == 1104
        assert client.query("SELECT value FROM warning").warning_count == 0


@on_servers
def test_an_introducer_takes_the_bytes_that_a_latin1_client_sent(connect):
    sql = b"SELECT HEX(_binary'\xe9\x80'), HEX(_latin1'\xe9'), HEX(_utf8mb4'\xc3\xa9'), HEX('\xe9')"
    with connect(collation=8) as client:
        prepared = client.prepare(sql.rpartition(b",")[0])
        assert client.query(sql).rows == [(b"E980", b"E9", b"C3A9", b"E9")]
        assert client.query(b"SELECT id FROM m WHERE data = _binary'\xe9'").rows == [(b"1",)]
        client.query("SET NAMES utf8mb4")
        assert client.execute(prepared).rows == [(b"E980", b"E9", b"C3A9")]
        assert client.query("SELECT HEX(_binary'é')").rows == [(b"C3A9",)]
        client.query("SET NAMES latin1")
        assert client.query(sql).rows[0][0] == b"E980"


@on_servers
@pytest.mark.parametrize("collation", [11, 33], ids=["ascii", "utf8mb3"])
def test_a_character_that_the_client_lacks_is_no_question_mark(connect, collation):
    with connect(collation=collation) as client:
        assert client.query("SELECT id FROM marks WHERE mark LIKE '%😀%'").rows == [(b"2",)]
        assert client.query_prepared("SELECT id FROM marks WHERE mark = ?", ["😀"]).rows == [(2,)]


@pytest.mark.only("sqlite")
def test_a_full_text_table_cannot_be_searched_for_a_masked_value(stores):
    store = stores.new("CREATE VIRTUAL TABLE docs USING fts5(title, email);"
                       " INSERT INTO docs VALUES ('t', 'alice@example.com')")
    env = {"READGATE_URL": f"sqlite:{store.source['sqlite']}"}
    assert "a***@example.com" in cli("query", "SELECT * FROM docs", env=env).stdout
    done = cli("query", "SELECT title FROM docs WHERE docs = 'alice'", env=env)
    assert "no such column: docs" in done.stderr


@on_servers
def test_column_flags_tell_of_no_hidden_key(stores):
    store = stores.new("CREATE TABLE k (a INT, secret INT, b INT UNIQUE, PRIMARY KEY (a, secret))")
    with serve(store, {"k": ["a", "b"]}) as gateway, raw_connect(gateway) as client:
        for sql in "SELECT * FROM k", "SELECT * FROM (SELECT * FROM k) d":
            a, b = client.query(sql).columns
            assert (a.flags & FLAG.PRI_KEY, b.flags & FLAG.UNIQUE_KEY) == (0, FLAG.UNIQUE_KEY)


def test_made_up_key_names_do_not_count_hidden_keys(stores, flavour):
    columns = {"teams": ["id"], "staff": ["id", "team_id", "pay_id", "name"], "badges": ["name"]}
    hint = "INDEXED BY sqlite_autoindex_staff_1" if flavour == "sqlite" else "FORCE INDEX (name)"
    seen = []
    for keys in HIDDEN_KEYS, "" if flavour == "sqlite" else "KEY (pay_id),":
        store = stores.new(KEYS.format(keys))
        with serve(store, columns) as gateway, raw_connect(gateway, store.schema) as client:
            client.query(f"SELECT id FROM staff {hint} WHERE name = 'a'")
            seen.append([sorted(as_text(client.query(sql).rows)) for sql in (
                "SELECT index_name, column_name FROM information_schema.statistics",
                "SELECT constraint_name, column_name FROM information_schema.key_column_usage",
                "SELECT constraint_name, unique_constraint_name"
                " FROM information_schema.referential_constraints")])
    assert seen[0] == seen[1]
    assert all(seen[0])


@pytest.mark.only("sqlite")
def test_sqlite_refuses_a_collation_or_mode_that_it_would_not_follow(stores):
    store = stores.new("CREATE TABLE t (id INT)")
    with serve(store, {"t": ["id"]}) as gateway, raw_connect(gateway) as client:
        for setting in ("collation_connection = utf8mb4_general_ci", "sql_mode = ANSI",
                        "NAMES utf8mb4 COLLATE utf8mb4_turkish_ci", "sql_mode = ONLY_FULL_GROUP_BY",
                        "sql_mode = HIGH_NOT_PRECEDENCE", "sql_mode = TIME_ROUND_FRACTIONAL"):
            assert ask(client, f"SET {setting}").error.number == 1231
        for setting in ("collation_connection = utf8mb4_bin", "collation_connection = DEFAULT",
                        "CHARACTER SET utf8mb4", "sql_mode = 'TRADITIONAL,ANSI_QUOTES'"):
            client.query(f"SET {setting}")
        assert client.query("SET NAMES 'utf8mb4' COLLATE 'utf8mb4_0900_ai_ci'").warning_count == 1
        assert "NOCASE" in client.warnings()[0][2]
        assert client.query("SELECT @@collation_connection, 'a' = 'A'").rows == [
            (b"utf8mb4_bin", b"0")]
