"""SQLite datasources on all three fronts: values, what is out of reach, writers and deadlines."""
import contextlib
import json
import os
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from harness import (ROOT, SECRET, Gateway, agent, cli, cpu_seconds, fetch, wait_until,
                     write_settings)
from harness.mcp import HttpClient, StdioClient
from harness.raw import raw_connect
from harness.sqlite import ENDLESS, file_settings, write_file

SCRIPT = """
PRAGMA journal_mode = WAL;
CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT, secret TEXT);
INSERT INTO notes VALUES (1, 'it''s a \\ note', 'CANARY');
CREATE TABLE vault (secret TEXT DEFAULT 'CANARY');
CREATE TABLE mixed (id INTEGER PRIMARY KEY, value, whole INTEGER, real REAL, bytes BLOB);
INSERT INTO mixed VALUES (1, 9223372036854775807, 1, 0.1 + 0.2, x'ff00'), (2, 1.5, 2, 1e999, x''),
    (3, 'a' || char(0) || 'é', NULL, 3, NULL), (4, x'ff', 4, NULL, NULL),
    (5, CAST(x'fe' AS TEXT), 5, NULL, NULL), (6, '7', 6, NULL, NULL);
ANALYZE;
"""
TABLES = {"notes": ["id", "body"], "mixed": ["id", "value", "whole", "real", "bytes"]}
PATIENT = {"timeout_ms": 120_000}
BOARD_AGENTS = ["planner", "builder", "reviewer", "scout"]


@pytest.fixture
def path(tmp_path):
    return write_file(tmp_path / "notes.db", SCRIPT)


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    shared = write_file(tmp_path_factory.mktemp("sqlite") / "notes.db", SCRIPT)
    agents = [agent(), agent("hasty", limits={"timeout_ms": 200, "max_concurrent": 1})]
    with Gateway({**file_settings(shared, TABLES), "agents": agents}, http=True) as running:
        yield running


@pytest.fixture
def client(gateway):
    with HttpClient(gateway) as connected:
        yield connected


def test_each_cell_keeps_its_own_type_in_json(client):
    expected = [["9223372036854775807", 1, 0.1 + 0.2, "/wA="], [1.5, 2, "inf", ""],
                ["a\0é", None, 3, None], [{"base64": "/w=="}, 4, None, None],
                [{"base64": "/g=="}, 5, None, None], ["7", 6, None, None]]
    sql = "SELECT value, whole, real, bytes FROM mixed WHERE id > %s ORDER BY id"
    assert client.rows(sql % "0") == client.rows(sql % "?", params=[0]) == expected


def test_parameters_keep_their_types(client):
    values = [1, 2**63 - 1, 1.5, 1e300, "1", "", {"base64": ""}, None, True]
    assert client.rows("SELECT " + ", ".join(["typeof(?)"] * len(values)), params=values) == [
        "integer integer real real text text blob null integer".split()]
    assert client.rows("SELECT id FROM mixed WHERE value = ?", params=[2**63 - 1]) == [[1]]


def test_a_mysql_driver_gets_typed_columns_and_escapes_its_own_way(gateway):
    with gateway.connect() as connection:
        assert fetch(connection, "SELECT whole, real, bytes FROM mixed WHERE id = 1") == [
            (1, 0.1 + 0.2, b"\xff\0")]
        assert fetch(connection, "SELECT id FROM notes WHERE body = %s", ["it's a \\ note"]) == [
            (1,)]
        assert fetch(connection, "SELECT 7 / 2, 'a' || 'b'") == [(3, "ab")]
    with raw_connect(gateway, "main") as raw:
        reply = raw.query_prepared("SELECT whole, real FROM mixed WHERE id = ?", [1])
        assert [list(row) for row in reply.rows] == [[1, 0.1 + 0.2]]


def test_a_backslash_is_itself_on_the_other_fronts(client):
    assert client.rows("SELECT id FROM notes WHERE body = 'it''s a \\ note'") == [[1]]


@pytest.mark.parametrize("sql", [
    "PRAGMA table_info(vault)", "PRAGMA query_only = OFF", "ATTACH 'audit.db' AS audit", "VACUUM",
    "VACUUM INTO 'copy.db'", "INSERT INTO notes (body) VALUES ('x') RETURNING id",
    "WITH k AS (SELECT 1) DELETE FROM notes", "EXPLAIN SELECT id FROM notes",
    "SELECT sql FROM sqlite_master", "SELECT sql FROM main.[sqlite_schema]",
    "SELECT sql FROM temp.sqlite_temp_master", "SELECT * FROM sqlite_sequence",
    "SELECT * FROM sqlite_stat1", "SELECT * FROM dbstat", "SELECT * FROM sqlite_stmt",
    "SELECT * FROM pragma_table_info('vault')", "SELECT * FROM pragma_database_list",
    "SELECT id FROM notes WHERE 'CANARY' IN vault", "SELECT secret FROM notes",
    "SELECT load_extension('nothing')", "SELECT fts3_tokenizer('simple')",
    "SELECT readgate_hash('k', 'v')", "SELECT sqlite_offset(id) FROM notes"])
def test_out_of_reach_on_every_front(gateway, client, sql):
    error = client.query(sql)["error"]
    assert error["code"] in {"REFUSED", "NO_SUCH_TABLE", "NO_SUCH_COLUMN", "NOT_SUPPORTED",
                             "SYNTAX_ERROR"}
    done = gateway.cli("query", "--agent", "agent", "--json", sql)
    assert (done.returncode, json.loads(done.stdout)["error"]) == (3, error)
    with pytest.raises(pymysql.MySQLError) as refusal:
        gateway.query(sql)
    assert refusal.value.args[0] in {1227, 1146, 1054, 1235, 1064}


def test_sqlites_own_tables_cannot_be_granted(path, tmp_path):
    for name in ["sqlite_master", "sqlite_sequence", "pragma_database_list"]:
        config = write_settings(tmp_path / "readgate.conf", file_settings(path, {name: ["name"]}))
        done = cli("query", "-c", config, "--agent", "agent", f"SELECT name FROM {name}")
        assert done.returncode in {2, 3} and name in done.stderr and done.stdout == ""


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_the_audit_store_is_no_datasource_through_a_link(gateway, tmp_path, link):
    # Under another name the store has no write-ahead log, and might only look empty.
    write_file(gateway.folder / "audit.db", "PRAGMA wal_checkpoint(FULL)")
    alias = tmp_path / "alias.db"
    link(gateway.folder / "audit.db", alias)
    done = cli("query", "SELECT agent FROM origins", env={"READGATE_URL": f"sqlite:{alias}"})
    assert done.returncode != 0 and done.stdout == "" and "audit store" in done.stderr


def test_a_link_that_later_points_to_the_audit_store(tmp_path, start_gateway):
    decoy = write_file(tmp_path / "decoy.db", "CREATE TABLE origins (agent TEXT)")
    (tmp_path / "data.db").symlink_to(decoy)
    gateway = start_gateway(file_settings(tmp_path / "data.db", {"origins": ["agent"]}), http=True)
    with HttpClient(gateway) as client:
        assert client.rows("SELECT agent FROM origins") == []
        (tmp_path / "data.db").unlink()
        (tmp_path / "data.db").symlink_to(gateway.folder / "audit.db")
        assert client.query("SELECT agent FROM origins")["error"]["code"] == "UNAVAILABLE"


@pytest.mark.parametrize("by_link", [False, True])
def test_a_replaced_file_is_read_anew(tmp_path, start_gateway, by_link):
    current = tmp_path / "current.db"

    def publish(number):
        version = write_file(tmp_path / f"{number}.db", f"CREATE TABLE t AS SELECT {number} n")
        if by_link:
            (tmp_path / "next").symlink_to(version)
        (tmp_path / "next" if by_link else version).replace(current)

    publish(1)
    gateway = start_gateway(file_settings(current, {"t": ["n"]}))
    assert gateway.query("SELECT n FROM t") == [(1,)]
    publish(2)
    assert gateway.query("SELECT n FROM t") == [(2,)]


def test_a_dropped_column_is_an_error_and_not_its_own_name(path, start_gateway):
    with HttpClient(start_gateway(file_settings(path, TABLES), http=True)) as client:
        assert client.query("SELECT body FROM notes")["row_count"] == 1
        write_file(path, "ALTER TABLE notes DROP COLUMN body")
        assert client.query("SELECT body FROM notes")["evidence_status"] == "ERROR"


def test_a_missing_file_is_not_created_and_is_found_later(path, tmp_path, start_gateway):
    late = tmp_path / "late.db"
    with HttpClient(start_gateway(file_settings(late, TABLES), http=True)) as client:
        error = client.query("SELECT id FROM notes")["error"]
        assert error["code"] == "UNAVAILABLE" and str(tmp_path) not in str(error)
        assert not late.exists()
        path.replace(late)
        wait_until(lambda: client.query("SELECT id FROM notes").get("rows") == [[1]])


@pytest.mark.threads
def test_the_deadline_interrupts_the_query(gateway):
    with HttpClient(gateway, "hasty") as client:
        assert client.query(ENDLESS)["error"]["code"] == "TIMEOUT"
        wait_until(lambda: client.query("SELECT id FROM notes").get("rows") == [[1]])


def test_an_endless_stream_of_rows_is_capped(client):
    result = client.query(ENDLESS.replace("MAX(i)", "i"))
    assert (result["row_count"], result["truncated"]) == (100, True)


def test_cells_and_bytes_are_capped(client):
    euros = "replace(hex(zeroblob(20000)), '0', '€')"
    result = client.query(ENDLESS.replace("MAX(i)", euros))
    assert result["rows"] == [["€" * (65536 // 3)]] * 7 and result["truncated"]


def test_a_huge_value_is_refused(client):
    assert client.query("SELECT length(hex(zeroblob(60000000)))")["evidence_status"] == "ERROR"


@pytest.mark.threads
def test_one_agent_cannot_take_every_reader(path, start_gateway):
    agents = [agent(limits={**PATIENT, "max_concurrent": 20}), agent("other", limits=PATIENT)]
    gateway = start_gateway({**file_settings(path, TABLES), "agents": agents}, http=True)
    with contextlib.ExitStack() as stack:
        for _ in range(10):
            stack.enter_context(HttpClient(gateway)).start_query(ENDLESS)
        assert gateway.query("SELECT id FROM notes", "other") == [(1,)]


def test_a_function_that_cannot_be_interrupted_does_not_keep_the_program_alive(path):
    text = "replace(hex(zeroblob(%d)), '0', 'a')"
    sql = f"SELECT instr({text % 4_000_000}, {text % 2_000_000} || 'b')"
    with StdioClient(env={"READGATE_URL": f"sqlite:{path}"}) as client:
        client.start_query(sql)
        wait_until(lambda: cpu_seconds(client.child.pid) > 0.5)


@pytest.mark.threads
def test_four_agents_read_beside_a_writer(path, start_gateway):
    """Rows come in pairs, so an odd count would be half of a transaction."""
    names = [f"agent{number}" for number in range(4)]
    gateway = start_gateway({**file_settings(path, TABLES), "agents": list(map(agent, names)),
                             "workers": 2})
    done = threading.Event()

    def write():
        with contextlib.closing(sqlite3.connect(path, timeout=60)) as writer:
            writer.executescript("PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 50")
            while not done.is_set():
                with writer:
                    writer.execute("INSERT INTO notes (body) VALUES ('first')")
                    writer.execute("INSERT INTO notes (body) VALUES ('second')")

    def read(name):
        counts = []
        with gateway.connect(name) as connection:
            while len(set(counts)) < 50:
                counts.append(fetch(connection, "SELECT MAX(id) - 1 FROM notes")[0][0])
        return counts

    with ThreadPoolExecutor(5) as threads:
        writing = threads.submit(write)
        try:
            results = list(threads.map(read, names))
        finally:
            done.set()
        writing.result()
    for counts in results:
        assert counts == sorted(counts) and not any(count % 2 for count in counts)


def test_reads_do_not_wait_for_an_open_write(path, start_gateway):
    gateway = start_gateway(file_settings(path, TABLES))
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.executescript("BEGIN EXCLUSIVE; INSERT INTO notes (body) VALUES ('new')")
        assert gateway.query("SELECT COUNT(*) FROM notes") == [(1,)]
        writer.execute("COMMIT")
    assert gateway.query("SELECT COUNT(*) FROM notes") == [(2,)]


def test_without_wal_a_read_waits_for_the_writer_until_its_deadline(tmp_path, start_gateway):
    path = write_file(tmp_path / "journal.db", "CREATE TABLE t AS SELECT 1 n")
    gateway = start_gateway(file_settings(path, {"t": ["n"]}, limits={"timeout_ms": 300}),
                            http=True)
    with HttpClient(gateway) as client:
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as writer:
            writer.execute("BEGIN EXCLUSIVE")
            assert client.query("SELECT n FROM t")["error"]["code"] == "TIMEOUT"
        wait_until(lambda: client.query("SELECT n FROM t").get("rows") == [[1]])


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16le"])
def test_a_url_is_enough_whatever_the_file_is_called(tmp_path, encoding):
    path = write_file(tmp_path / "my nötes.db", f"""PRAGMA encoding = '{encoding}';
        CREATE TABLE "odd ""table" ("a b" TEXT); INSERT INTO "odd ""table" VALUES ('é');
        CREATE VIRTUAL TABLE texts USING fts5(body); INSERT INTO texts VALUES ('x');
        CREATE VIEW shown AS SELECT "a b" || body AS both FROM "odd ""table", texts""")
    before = path.read_bytes()
    for sql, output in [('SELECT * FROM "odd ""table"', "a b\né\n"),
                        ("SELECT * FROM texts", "body\nx\n"),
                        ("SELECT * FROM shown", "both\néx\n")]:
        assert cli("query", "--csv", sql, env={"READGATE_URL": f"sqlite:{path}"}).stdout == output
    assert path.read_bytes() == before


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    write_file(folder / "board.db", (ROOT / "config/board.sql").read_text())
    return shutil.copy(ROOT / "config/board.conf", folder)


@pytest.mark.parametrize("name, channels, in_channels, in_all, recent_news", [
    ("planner", ["incidents", "news"], [1, 2, 4, 7], [1, 2, 4, 5, 6, 7], [2, 7]),
    ("builder", ["builds", "news"], [1, 2, 3, 7], [1, 2, 3, 5, 7], [2, 7]),
    ("scout", ["builds"], [3], [3], [])])
def test_the_example_board(board, name, channels, in_channels, in_all, recent_news):
    with StdioClient("-c", board, "--agent", name) as client:
        def firsts(sql):
            return sorted(row[0] for row in client.rows(sql))

        assert firsts("SELECT name FROM my_channels") == channels
        assert firsts("SELECT id FROM channel_messages") == in_channels
        assert firsts("SELECT id FROM my_messages") == in_all
        assert firsts("SELECT * FROM channel_messages WHERE channel_name = 'news'"
                      " AND created_at > datetime('now','-3 days')") == recent_news
        assert sorted(each["name"] for each in client.schema()["tables"]) == [
            "channel_messages", "my_channels", "my_messages"]
        for raw in ["messages", "channels", "memberships"]:
            assert client.query(f"SELECT 1 FROM {raw}")["error"]["code"] == "NO_SUCH_TABLE"


def test_the_example_board_is_a_valid_configuration(board):
    secrets = {f"{name.upper()}_PASSWORD": SECRET for name in BOARD_AGENTS}
    done = cli("check", "-c", board, env=secrets)
    assert done.returncode == 0, done.stderr
