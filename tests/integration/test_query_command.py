"""`readgate query`: its formats, its exit codes, and working from nothing but READGATE_URL."""
import csv
import io
import json
import signal
import subprocess

import pytest

from harness import READGATE, cli, free_port, simple_settings, table, wait_until, write_settings
from harness.gateway import environment
from harness.mcp import StdioClient

FAILED, USAGE, REFUSED, UNAVAILABLE = 1, 2, 3, 4


@pytest.fixture(scope="module")
def config(shop, tmp_path_factory):
    people = table(shop, "people", masks=[{"column": "email", "kind": "email"}],
                   columns=["id", "name", "email"])
    settings = simple_settings(shop, table(shop, "orders"), people, limits={"timeout_ms": 120_000})
    return write_settings(tmp_path_factory.mktemp("query") / "readgate.conf", settings)


@pytest.fixture
def query(config):
    return lambda *arguments, **options: cli("query", "-c", config, "--agent", "agent", *arguments,
                                             **options)


def test_table_is_aligned_and_cannot_move_the_cursor(query):
    done = query("SELECT id * 5 AS n, name, email FROM people WHERE id > 1"
                 " UNION ALL SELECT 7, '日本\\n', CHAR(27 USING utf8mb4)", env={"LC_ALL": "C"})
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == ("n  | name   | email\n"
                           "---+--------+-----------------\n"
                           "10 | bob    | b***@example.org\n"
                           "15 | zoë    | NULL\n"
                           " 7 | 日本\\n | \\x1b\n"
                           "(3 rows)\n")


def test_json_is_the_tools_result(query, config):
    sql = "SELECT id, email FROM people ORDER BY id"
    with StdioClient("-c", config, "--agent", "agent") as client:
        expected = client.query(sql)
    result = json.loads(query("--json", sql).stdout)
    assert result.pop("invocation_id") != expected.pop("invocation_id")
    assert result == expected and result["row_count"] == 3


def test_csv_is_safe_in_a_spreadsheet(query):
    done = query("--csv", "SELECT '=1+1' AS `@a`, ' +x' b, '-1' c, -1.50 d, 'a,\"b\"\\nc' e, '' f,"
                          " NULL g, x'ff00' h, 'x;=1' i")
    assert list(csv.reader(io.StringIO(done.stdout))) == [
        ["'@a", *"bcdefghi"],
        ["'=1+1", "' +x", "'-1", "-1.50", 'a,"b"\nc', "", "", "0xff00", "x;=1"]]
    assert done.stdout.endswith(',"",,0xff00,"x;=1"\n')


def test_truncation_is_told_in_every_format(query):
    sql = "SELECT id FROM orders"
    assert query(sql).stdout.endswith(
        "(100 rows; truncated: the result has more than 100 rows (max_rows))\n")
    assert json.loads(query("--json", "--limit", 2, sql).stdout)["truncated"]
    done = query("--csv", sql)
    assert len(done.stdout.splitlines()) == 101 and "truncated" in done.stderr
    assert query("--csv", sql + " LIMIT 100").stderr == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_sql_from_standard_input(query, encoding):
    sql = "-- saved by an editor\r\nSELECT name\r\nFROM people WHERE name = 'zoë';\r\n"
    assert query("--csv", input=sql.encode(encoding), text=False).stdout.decode() == "name\nzoë\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_ends_change_neither_a_string_nor_the_place_of_an_error(query, config, end):
    def saved(sql):
        return {"input": sql.replace("\n", end).encode(), "text": False}

    assert query("--csv", **saved("SELECT HEX('a\nb') n -- c\n")).stdout == b"n\n610A62\n"
    wrong = saved("-- é\nSELECT id,\n  'é', nam\nFROM people")
    for done in query(**wrong), cli("check", "-c", config, "--agent", "agent", "-", **wrong):
        assert b"no such column: nam (at line 3, character 8)\n" in done.stderr


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_sql_in_another_encoding_is_not_misread(query, encoding):
    done = query(input="SELECT id FROM people WHERE name = 'zoë'".encode(encoding), text=False)
    assert (done.returncode, done.stdout) == (USAGE, b"") and b"UTF-8" in done.stderr


def test_show_and_describe_are_filtered(query):
    assert query("--csv", "SHOW TABLES").stdout.split()[1:] == ["orders", "people"]
    described = csv.DictReader(io.StringIO(query("--csv", "DESCRIBE people").stdout))
    assert [row["Field"] for row in described] == ["id", "name", "email"]


@pytest.mark.parametrize("sql, status", [
    ("DELETE FROM orders", REFUSED), ("SET @readgate_run_id = 'x'", REFUSED),
    ("SELECT salary FROM payroll", REFUSED), ("SELECT 1; SELECT 2", REFUSED), ("SELECT ?", REFUSED),
    ("SELECT id, (SELECT id FROM people WHERE o.id > 50) FROM orders o", FAILED)])
def test_a_failure_prints_no_rows(query, sql, status):
    done = query("--csv", sql)
    assert (done.returncode, done.stdout) == (status, "") and done.stderr.startswith("readgate: ")


def test_a_failure_is_json_too(query):
    done = query("--json", "DELETE FROM orders")
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (REFUSED, "REFUSED")


@pytest.mark.parametrize("arguments", [["--json", "--csv"], ["--datasource", "x"], ["extra"]])
def test_wrong_options(query, arguments):
    assert query("SELECT 1", *arguments).returncode == USAGE


def test_an_unreachable_database_has_its_own_exit_code(shop, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    settings = simple_settings(shop)
    settings["datasources"][0]["hosts"] = [address]
    config = write_settings(tmp_path / "readgate.conf", settings)
    done = cli("query", "-c", config, "--agent", "agent", "SELECT id FROM orders")
    assert done.returncode == UNAVAILABLE

    done = cli("query", "--json", "SELECT 1", env={"READGATE_URL": f"mysql://u:hush@{address}/x"})
    assert (done.returncode, json.loads(done.stdout)["evidence_status"]) == (UNAVAILABLE, "ERROR")
    assert "hush" not in done.stdout + done.stderr


def test_ctrl_c_stops_the_query_on_the_server(config, shop):
    sql = ("SELECT COUNT(*) FROM orders a, orders b, orders c, orders d"
           " WHERE a.id + b.id + c.id + d.id <> 720001")
    with subprocess.Popen([READGATE, "query", "-c", config, "--agent", "agent", sql],
                          env=environment(), stderr=subprocess.PIPE, text=True) as child:
        try:
            wait_until(lambda: shop.server.running_queries("720001"))
        finally:
            child.send_signal(signal.SIGINT)
        assert "cancelled" in child.communicate(timeout=60)[1] and child.returncode == FAILED
    wait_until(lambda: not shop.server.running_queries("720001"))


def test_a_url_is_enough(shop, tmp_path):
    env = {"READGATE_URL": shop.url, "XDG_STATE_HOME": str(tmp_path)}
    assert cli("query", "--csv", "SELECT COUNT(*) n FROM orders", env=env).stdout == "n\n500\n"
    assert (tmp_path / "readgate/audit.db").exists()
    with StdioClient(env=env) as client:
        assert client.rows("SELECT COUNT(*) FROM orders") == [[500]]
        assert client.query("SELECT user FROM mysql.user")["evidence_status"] == "ERROR"


@pytest.mark.parametrize("command", [["query", "SELECT 1"], ["mcp"]])
def test_there_is_no_default_database(command):
    done = cli(*command)
    assert (done.returncode, done.stdout) == (USAGE, "") and "READGATE_URL" in done.stderr
