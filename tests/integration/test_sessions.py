"""Statements that the gateway answers by itself, and settings over one shared connection."""
import contextlib
import sqlite3

import pytest

from harness import Database, Gateway, agent, datasource, role, table
from harness.raw import AUTOCOMMIT, IN_TRANSACTION, MORE_RESULTS, Command, raw_connect

NO_BACKSLASH_ESCAPES = 0x200
SESSION_BITS = IN_TRANSACTION | AUTOCOMMIT | NO_BACKSLASH_ESCAPES

SCRIPT = """CREATE TABLE t (id INT PRIMARY KEY, word VARCHAR(20), at TIMESTAMP NULL);
SET time_zone = '+00:00';
INSERT INTO t VALUES (1, 'café', '2024-06-01 12:00:00'), (2, '€ 😀', NULL), (3, 'a\\\\b', NULL)"""

# Each setting changes some part of this query's result.
PROBE = ("SELECT word, at, MONTHNAME(at), WEEK('2021-01-01'), 1 / 3, 'a' = 'A',"
         " CAST(id AS UNSIGNED) - 1 FROM t ORDER BY id")


@pytest.fixture(scope="module")
def data(server):
    with Database(server, SCRIPT) as database, Database(server, "CREATE TABLE t (n INT)") as hidden:
        database.hidden = hidden.name
        yield database


@pytest.fixture(scope="module")
def gateway(data, tmp_path_factory):
    file = tmp_path_factory.mktemp("sessions") / "notes.db"
    with contextlib.closing(sqlite3.connect(file)) as notes:
        notes.executescript("CREATE TABLE t (id INTEGER PRIMARY KEY, word TEXT);"
                            "INSERT INTO t VALUES (1, 'café'), (2, '€ 😀'), (3, 'a\\b')")
    with Gateway({
        "datasources": [datasource(data.server, pool_size=1), {"id": "notes", "sqlite": file}],
        "roles": [role(table(data, "t")), role(table(data, "t"), name="strict", profile="strict"),
                  role({"schema": "main", "table": "t", "columns": ["id", "word"]},
                       name="notes", datasource="notes")],
        "agents": [agent(roles=["reader", "notes"], limits={"timeout_ms": 30000}),
                   agent("strict", roles=["strict"])],
    }) as running:
        yield running


@pytest.fixture
def client(gateway, data):
    with raw_connect(gateway, data.name, multi_statements=True) as connected:
        yield connected


@pytest.fixture
def direct(data):
    with raw_connect(data.server, data.name, multi_statements=True) as connected:
        yield connected


def outcome(client, sql):
    reply = client.query(sql, check=False)
    if reply.error:
        return reply.error.number
    return [column.name for column in reply.columns], reply.rows, reply.status & SESSION_BITS


def value(client, expression):
    (cell,), = client.query(f"SELECT {expression}").rows
    return cell if cell is None else cell.decode()


SCRIPTS = {
    "transactions": [
        "BEGIN", "SELECT id FROM t", "COMMIT", "START TRANSACTION READ ONLY", "ROLLBACK WORK",
        "BEGIN WORK", "COMMIT AND CHAIN", "ROLLBACK AND CHAIN", "COMMIT AND NO CHAIN NO RELEASE",
        "START TRANSACTION READ WRITE", "BEGIN", "SET autocommit = 1", "COMMIT"],
    "autocommit": [
        "SET AUTOCOMMIT = 0", "SELECT @@autocommit", "SELECT 1", "SELECT id FROM t", "COMMIT",
        "SELECT id FROM t", "SET @@session.autocommit = ON", "SET autocommit := FALSE",
        "SET LOCAL autocommit = 'on'", "SET autocommit = OFF", "SET autocommit = DEFAULT",
        "SET autocommit = 2", "SET autocommit = NULL"],
    "savepoints": [
        "SAVEPOINT gone", "ROLLBACK TO gone", "BEGIN", "SELECT id FROM t", "SAVEPOINT a",
        "SAVEPOINT `b c`", "SAVEPOINT d", "ROLLBACK WORK TO SAVEPOINT `B C`", "RELEASE SAVEPOINT d",
        "RELEASE SAVEPOINT `b c`", "ROLLBACK TO `b c`", "SAVEPOINT a", "ROLLBACK TO a", "COMMIT",
        "ROLLBACK TO a"],
    "time zone": [
        "SET time_zone = '+5:30'", "SELECT @@time_zone", PROBE, "SET @@time_zone = '-08:00'", PROBE,
        "SET time_zone = 'No/Where'", "SET time_zone = '+25:00'", "SELECT @@session.time_zone",
        PROBE, "SET time_zone = SYSTEM", PROBE, "SET time_zone = @@global.time_zone", PROBE],
    "several at once": [
        "SET lc_time_names = de_DE, SESSION div_precision_increment = 2 * 3 + 1,"
        " @@default_week_format = 3, sql_select_limit = 2", PROBE,
        "SELECT @@lc_time_names, @@div_precision_increment AS d, @@SQL_SELECT_LIMIT",
        "SELECT id FROM t ORDER BY id LIMIT 3", "SET lc_time_names = xx_XX", PROBE,
        "SET lc_time_names = DEFAULT, sql_select_limit = DEFAULT", PROBE],
    "select limit": [
        "SET sql_select_limit = 0", "SELECT id FROM t", "SELECT @@autocommit",
        "SELECT @@autocommit LIMIT 1", "SET sql_select_limit = 1",
        "SELECT id FROM t UNION ALL SELECT id FROM t",
        "SELECT COUNT(*) FROM (SELECT id FROM t) d", "SHOW COLUMNS FROM t", "DESCRIBE t",
        "SHOW VARIABLES LIKE 'auto\\_increment%'",
        "SELECT column_name AS c FROM information_schema.columns WHERE table_schema = DATABASE()"
        " ORDER BY ordinal_position"],
    "sql_mode expressions": [
        "SET sql_mode = CONCAT(@@sql_mode, ',NO_UNSIGNED_SUBTRACTION')", "SELECT @@sql_mode",
        "SELECT CAST(id AS UNSIGNED) - 2 FROM t",
        "SET sql_mode = (SELECT REPLACE(@@sql_mode, 'NO_UNSIGNED_SUBTRACTION', ''))",
        "SELECT @@sql_mode", "SELECT CAST(id AS UNSIGNED) - 2 FROM t", "SET sql_mode = ''",
        "SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'only_full_group_by')",
        "SELECT @@sql_mode", "SELECT word, COUNT(*) FROM t", "SET sql_mode = TRADITIONAL",
        "SELECT @@sql_mode", "SET sql_mode = 'NO_SUCH_MODE'", "SET sql_mode = DEFAULT",
        "SELECT @@sql_mode, @@global.sql_mode"],
    "lexical modes": [
        "SET sql_mode = 'ANSI_QUOTES'", 'SELECT "word" FROM t', "SET sql_mode = 'PIPES_AS_CONCAT'",
        "SELECT \"word\" || 'x' AS w FROM t", "SET sql_mode = 'NO_BACKSLASH_ESCAPES'",
        "SELECT id FROM t WHERE word = 'a\\b'", "SELECT '\\' AS w",
        "SET sql_mode = 'HIGH_NOT_PRECEDENCE'", "SELECT NOT 1 BETWEEN -5 AND 5 AS w",
        "SET sql_mode = 'ANSI'", "SELECT @@sql_mode", 'SELECT "word" || id AS w FROM t',
        "SET sql_mode = ''", "SELECT \"word\" || 1, '\\'' AS w"],
    "collations": [
        "SET NAMES utf8mb4 COLLATE utf8mb4_bin", PROBE, "SELECT @@collation_connection",
        "SET collation_connection = 'utf8mb4_unicode_ci'", PROBE, "SET NAMES 'utf8mb4'",
        "SELECT @@collation_connection", "SET NAMES utf8mb4 COLLATE latin1_bin",
        "SET collation_connection = nothing", "SET NAMES nothing", "SET CHARACTER SET latin1",
        "SELECT @@character_set_client, @@character_set_results, @@collation_connection",
        "SET character_set_results = NULL", "SELECT @@character_set_results", PROBE],
    "values": [
        "SELECT DATABASE(), SCHEMA() AS s, VERSION(), @@version_comment LIMIT 1",
        "SELECT @@lower_case_table_names, @@system_time_zone, @@auto_increment_increment",
        "SELECT CONCAT(DATABASE(), '.', @@autocommit + 1) AS c, id FROM t WHERE id = @@autocommit",
        "SELECT @@no_such_variable", "SET no_such_variable = 1", "SELECT DATABASE() LIMIT 1, 1",
        "SHOW VARIABLES LIKE 'time\\_zone'", "SHOW SESSION VARIABLES LIKE 'AUTOCOMMIT'",
        "SHOW VARIABLES WHERE Variable_name IN ('sql_mode', 'nothing') OR variable_name ="
        " 'lower_case_table_names'", "SHOW STATUS LIKE 'Ssl_cipher'",
        "USE information_schema", "SELECT DATABASE()", "USE no_such_schema", "SELECT DATABASE()"],
    "warnings": [
        "SELECT word + 0 FROM t WHERE id = 1", "SHOW WARNINGS", "SHOW COUNT(*) WARNINGS",
        "SHOW WARNINGS LIMIT 1, 1", "SHOW ERRORS", "SELECT id FROM t", "SHOW WARNINGS"],
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_script_goes_as_on_the_server(client, direct, name):
    for sql in SCRIPTS[name]:
        assert outcome(client, sql) == outcome(direct, sql), sql


@pytest.mark.parametrize("charset, codec", [
    ("utf8mb4", "utf-8"), ("utf8", "utf-8"), ("latin1", "cp1252"), ("ascii", "ascii"),
    ("binary", "utf-8")])
def test_character_set_applies_in_both_directions(client, direct, charset, codec):
    word = "cafe" if charset == "ascii" else "café"
    for sql in [f"SET NAMES {charset}", "SELECT word FROM t ORDER BY id",
                f"SELECT id, LENGTH('{word}') AS n FROM t WHERE word = '{word}'",
                f"SELECT '{word}' AS w", "SELECT @@character_set_client, @@collation_connection"]:
        assert outcome(client, sql.encode(codec)) == outcome(direct, sql.encode(codec)), sql


@pytest.mark.parametrize("login_collation", [8, 45, 224])
def test_text_columns_are_marked_with_the_clients_collation(gateway, data, login_collation):
    def marks(client):
        return [column.collation for sql in ["SELECT id, word, 'a' FROM t", "SELECT @@time_zone"]
                for column in client.query(sql).columns]

    with (raw_connect(gateway, data.name, collation=login_collation) as client,
          raw_connect(data.server, data.name, collation=login_collation) as direct):
        for sql in ["SET autocommit = 1", "SET NAMES utf8mb4 COLLATE utf8mb4_bin",
                    "SET collation_connection = utf8mb4_unicode_ci", "SET NAMES utf8mb4",
                    "SET NAMES latin1 COLLATE latin1_bin", "SET character_set_results = utf8"]:
            client.query(sql)
            direct.query(sql)
            assert marks(client) == marks(direct), sql


def test_settings_never_reach_another_client(gateway, data):
    settings = ["SET autocommit = 1", "SET time_zone = '+09:00'", "SET NAMES latin1",
                "SET lc_time_names = fr_FR", "SET default_week_format = 3",
                "SET div_precision_increment = 1", "SET collation_connection = utf8mb4_bin",
                "SET sql_select_limit = 1"]
    with contextlib.ExitStack() as stack:
        clients = {}
        for setting in settings:
            with raw_connect(data.server, data.name) as direct:
                direct.query(setting)
                expected = direct.query(PROBE).rows
            client = stack.enter_context(raw_connect(gateway, data.name))
            client.query(setting)
            clients[client] = expected
        assert len({str(rows) for rows in clients.values()}) == len(settings)
        for first in clients:
            for second in clients:
                assert first.query(PROBE).rows == clients[first]
                assert second.query(PROBE).rows == clients[second]


def test_prepared_statement_follows_later_settings(client, direct):
    statements = {each: each.prepare("SELECT at, @@time_zone FROM t ORDER BY id")
                  for each in (client, direct)}
    for setting in ["SET time_zone = '+01:00'", "SET time_zone = '+02:00', sql_select_limit = 1"]:
        rows = []
        for each, statement in statements.items():
            each.query(setting)
            rows.append(each.execute(statement).rows)
        assert rows[0] == rows[1]


def test_session_statements_can_be_prepared(client):
    assert client.query_prepared("BEGIN").status & IN_TRANSACTION
    client.query_prepared("SET time_zone = '+03:00'")
    assert client.query_prepared("SELECT @@time_zone, @@autocommit").rows == [(b"+03:00", 1)]
    assert not client.query_prepared("COMMIT").status & IN_TRANSACTION


def test_reset_forgets_every_setting_but_keeps_the_schema(client):
    before = client.query(PROBE)
    client.query("SET time_zone = '+09:00', NAMES latin1, sql_select_limit = 1, autocommit = 0,"
                 " @readgate_run_id = 'r'")
    client.run(Command.RESET_CONNECTION)
    assert client.query(PROBE) == before
    assert value(client, "@readgate_run_id") is None


def test_set_statement_lasts_for_one_statement(client):
    before = client.query(PROBE)
    reply = client.query("SET STATEMENT time_zone = '+09:00', sql_select_limit = 1 FOR"
                         " SELECT at, @@time_zone FROM t ORDER BY id")
    assert reply.rows == [(b"2024-06-01 21:00:00", b"+09:00")]
    assert client.query(PROBE) == before


@pytest.mark.parametrize("sql, number, named", [
    ("SET GLOBAL max_connections = 1", 1227, "GLOBAL"),
    ("SET @@global.sql_mode = ''", 1227, "GLOBAL"),
    ("SET PERSIST sql_mode = ''", 1227, "PERSIST"),
    ("SET GLOBAL TRANSACTION READ WRITE", 1227, "GLOBAL"),
    ("SET PASSWORD = 'x'", 1227, "accounts"),
    ("SET ROLE ALL", 1227, "roles"),
    ("SET optimizer_switch = 'derived_merge=on'", 1193, "optimizer_switch"),
    ("SET timestamp = 1", 1193, "timestamp"),
    ("SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH'", 1231, "PAD_CHAR_TO_FULL_LENGTH"),
    ("SET sql_mode = 'ORACLE'", 1231, "ORACLE"),
    ("SET sql_auto_is_null = 1", 1231, "sql_auto_is_null"),
    ("SET NAMES gbk", 1115, "gbk"),
    ("SET character_set_results = utf16", 1115, "utf16"),
    ("SET time_zone = 'UTC'', sql_mode = '''", 1231, "time_zone"),
    ("SET group_concat_max_len = 1023", 1231, "LEFT()"),
    pytest.param(f"SET @readgate_run_id = '{'r' * 201}'", 1231, "200 bytes", id="long run id"),
    ("SET sql_select_limit = -1", 1231, "sql_select_limit"),
    ("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", 1231, "REPEATABLE-READ"),
    ("SET SESSION tx_isolation = 'SERIALIZABLE'", 1231, "SERIALIZABLE"),
    ("START TRANSACTION WITH CONSISTENT SNAPSHOT", 1235, "CONSISTENT SNAPSHOT"),
    ("COMMIT RELEASE", 1235, "RELEASE"),
    ("SET @x = 1", 1235, "@x"),
    ("SET sql_mode = (SELECT word FROM t LIMIT 1)", 1235, "expression"),
    ("SET STATEMENT autocommit = 0 FOR SELECT 1", 1231, "autocommit"),
    ("SET STATEMENT max_statement_time = 1 FOR DELETE FROM t", 1227, "only SELECT"),
    ("SELECT @@datadir", 1193, "datadir"),
    ("SELECT @@global.hostname", 1193, "hostname"),
    ("SET time_zone = '+09:00', sql_mode = 'ORACLE'", 1231, "ORACLE"),
    ("SET sql_select_limit = 1, time_zone = 'No/Where'", 1298, "No/Where"),
])
def test_what_cannot_be_honoured_is_refused_by_name_and_changes_nothing(client, sql, number, named):
    before = client.query(PROBE)
    error = client.query(sql, check=False).error
    assert error.number == number and named in error.message
    (level, code, message), = client.warnings()
    assert (level, code) == ("Error", number) and error.message.startswith(message)
    assert client.query(PROBE) == before


def test_time_limit_can_only_be_lowered(client):
    client.query("SET max_statement_time = 0.25")
    assert value(client, "@@max_execution_time") == "250"
    assert client.query("SET max_execution_time = 99999999").warning_count == 1
    assert value(client, "@@max_statement_time") == "30.000000"
    client.query("SET max_statement_time = 0")
    assert value(client, "@@max_execution_time") == "30000"


def test_group_concat_max_len_has_a_ceiling(client):
    assert client.query("SET group_concat_max_len = 1000000000").warning_count == 1
    assert value(client, "@@group_concat_max_len") == str(2**24)


def test_read_write_is_acknowledged_and_not_applied(client):
    client.query("SET SESSION TRANSACTION READ WRITE, ISOLATION LEVEL READ UNCOMMITTED")
    assert client.query("SELECT @@tx_read_only, @@transaction_read_only, @@tx_isolation,"
                        " @@transaction_isolation").rows == [
        (b"1", b"1", b"READ-COMMITTED", b"READ-COMMITTED")]


def test_identity_is_the_agents_and_not_the_gateways(client, data):
    assert value(client, "USER()") == value(client, "CURRENT_USER") == "agent@%"
    assert value(client, "CONNECTION_ID()") == str(client.id)
    assert value(client, "CURRENT_ROLE()") == data.server.run("SELECT CURRENT_ROLE()")[0][0]
    shown = str(client.query("SHOW GLOBAL VARIABLES").rows + client.query("SHOW STATUS").rows)
    (folder,), = data.server.run("SELECT @@datadir")
    assert "sql_mode" in shown
    assert folder not in shown and f"'{data.server.port}'" not in shown


def test_every_listed_variable_can_be_read(client):
    for name, shown in client.query("SHOW VARIABLES").rows:
        read = value(client, f"@@{name.decode()}")
        assert shown.decode() in (read, {"1": "ON", "0": "OFF"}.get(read)), name


def test_hidden_schema_is_like_a_missing_one(client, data):
    hidden = client.query(f"USE {data.hidden}", check=False).error
    missing = client.query("USE db_missing", check=False).error
    assert hidden._replace(message=hidden.message.replace(data.hidden, "db_missing")) == missing
    assert missing.number == 1049 and value(client, "DATABASE()") == data.name


def test_statements_of_a_packet_see_the_settings_before_them(client):
    assert client.query("SET sql_mode = 'ANSI_QUOTES'; BEGIN; SELECT \"id\" FROM t WHERE id = 2;"
                        " COMMIT").status & MORE_RESULTS
    replies = [client.read_reply() for _ in range(3)]
    assert replies[1].rows == [(b"2",)]
    assert [reply.status & (MORE_RESULTS | IN_TRANSACTION) for reply in replies] == [
        MORE_RESULTS | IN_TRANSACTION, MORE_RESULTS | IN_TRANSACTION, 0]


def test_no_statement_of_a_refused_packet_takes_effect(client):
    before = client.query(PROBE)
    reply = client.query("SET time_zone = '+09:00'; BEGIN; DELETE FROM t", check=False)
    assert reply.error.number == 1227
    assert client.query(PROBE) == before


def test_strict_role_has_a_session(gateway, data):
    with raw_connect(gateway, data.name, "strict") as client:
        for sql in ["SET NAMES utf8mb4", "SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES')",
                    "BEGIN", "SHOW WARNINGS", "SHOW VARIABLES LIKE 'x'", "ROLLBACK"]:
            client.query(sql)
        assert value(client, "DATABASE()") == data.name
        assert "ANSI_QUOTES" in value(client, "@@sql_mode")


def test_sqlite_datasource_has_a_session(gateway):
    with raw_connect(gateway, user="agent+notes") as client:
        client.query("SET autocommit = 0, sql_mode = CONCAT(@@sql_mode, ',STRICT_TRANS_TABLES'),"
                     ' time_zone = "+00:00"')
        assert client.query("SELECT DATABASE(), @@sql_mode").rows == [
            (b"main", b"STRICT_TRANS_TABLES")]
        reply = client.query("SELECT id FROM t WHERE word = 'a\\\\b'")
        assert reply.rows == [(b"3",)] and reply.status & IN_TRANSACTION
        client.query("SET NAMES latin1, sql_select_limit = 2")
        assert client.query("SELECT word FROM t").rows == [(b"caf\xe9",), (b"\x80 ?",)]
        assert client.query(b"SELECT id FROM t WHERE word = 'caf\xe9'").rows == [(b"1",)]
        assert client.query("SET STATEMENT sql_select_limit = 1 FOR SELECT word || id FROM t"
                            ).rows == [(b"caf\xe91",)]
        error = client.query("SET time_zone = '+09:00'", check=False).error
        assert error.number == 1231 and "time_zone" in error.message
