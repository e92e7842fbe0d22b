"""What is recorded of each call, on every front, and the commands that read it."""
import base64
import contextlib
import json
import re
import sqlite3
import stat
from datetime import datetime, timedelta, timezone
from html.parser import HTMLParser

import pymysql
import pytest

from harness import Gateway, agent, cli, fetch, role, simple_settings, table
from harness.audit import records
from harness.mcp import HttpClient, StdioClient
from harness.raw import raw_connect

HOSTILE = "<script>alert('x')</script>\"'><img src=x>&amp;\x1b[2J\x9b\u202e\u2028\nstate  forged"
ENDLESS = "SELECT COUNT(*) FROM orders a, orders b, orders c, orders d WHERE a.id + d.id > b.id"


@pytest.fixture(scope="module")
def gateway(shop):
    settings = simple_settings(shop, table(shop, "orders"), table(shop, "people"))
    agents = [agent(), agent("cutter", limits={"max_rows": 3, "on_overflow": "truncate"})]
    with Gateway({**settings, "agents": agents}, http=True) as running:
        yield running


def connect_to_run(gateway, shop, run_id, user="agent"):
    connection = gateway.connect(user, shop.name)
    fetch(connection, "SET @readgate_run_id = %s", [run_id])
    return connection


def attempt(connection, sql, parameters=None):
    with contextlib.suppress(pymysql.MySQLError):
        fetch(connection, sql, parameters)


def fields(found, *names):
    return [tuple(record[name] for name in names) for record in found]


def test_record_has_every_field(gateway, shop):
    connection = connect_to_run(gateway, shop, "whole")
    fetch(connection, "SET @readgate_tool_call_id = 'call-1'")
    sql = "select amount from orders where id in (1, 2)"
    before = datetime.now(timezone.utc)
    fetch(connection, sql)
    after = datetime.now(timezone.utc)

    record, = records(gateway, "--run", "whole")
    started, finished = (datetime.fromisoformat(record.pop(name))
                         for name in ("started_at", "finished_at"))
    assert before <= started <= after
    assert finished - started == timedelta(microseconds=record.pop("duration_us"))
    assert re.fullmatch(r"[0-9a-f]{16}-\d+", record.pop("invocation_id"))
    assert re.search(rf"`{shop.name}`\.`orders`.*LIMIT 101", record.pop("sql_run"))
    assert {name: sorted(columns) for name, columns in record.pop("tables").items()} == {
        f"{shop.name}.orders": ["amount", "id"]}
    assert record.pop("bytes") > 0
    assert record.pop("client_address").startswith("127.0.0.1")
    assert record == {
        "run_id": "whole", "tool_call_id": "call-1", "agent": "agent", "datasource": "db",
        "front": "mysql", "sql": sql, "parameters": [], "state": "succeeded", "error_code": None,
        "error_message": None, "evidence_status": "EVIDENCE", "rows": 2, "truncated": False,
        "record_cut": False, "results": None, "results_cut": False}


def test_each_outcome_is_recorded_and_session_statements_are_not(gateway, shop):
    connection = connect_to_run(gateway, shop, "outcomes", "cutter")
    for sql in ["BEGIN", "SELECT @@version", "SELECT id FROM orders WHERE id = 0",
                "SELECT id FROM orders", "SHOW TABLES", "DELETE FROM orders",
                "SELECT salary FROM payroll", "SELECT (SELECT id FROM orders)",
                "SET max_execution_time = 50", ENDLESS, "COMMIT"]:
        attempt(connection, sql)
    assert fields(records(gateway, "--run", "outcomes"),
                  "state", "error_code", "evidence_status", "rows", "truncated") == [
        ("succeeded", None, "NO_EVIDENCE", 0, False),
        ("succeeded", None, "PARTIAL_EVIDENCE", 3, True),
        ("succeeded", None, "EVIDENCE", 2, False),
        ("rejected", "REFUSED", "ERROR", 0, False),
        ("rejected", "NO_SUCH_TABLE", "ERROR", 0, False),
        ("failed", "SERVER_ERROR", "ERROR", 0, False),
        ("timed_out", "TIMEOUT", "ERROR", 0, False)]


def test_unnamed_run_is_the_connection(gateway, shop):
    first, second = (gateway.connect(database=shop.name) for _ in range(2))
    for connection in (first, second, first):
        fetch(connection, "SELECT 1 FROM people")
    one, other, same = (record["run_id"] for record in records(gateway, "--limit", 3))
    assert one == same != other


def test_each_execution_and_each_statement_of_a_packet_is_a_call(gateway, shop):
    sql = "SELECT id FROM people WHERE id = ? OR name = ?"
    with raw_connect(gateway, shop.name, multi_statements=True) as connection:
        connection.query("SET @readgate_run_id = 'prepared'")
        statement = connection.prepare(sql)
        connection.execute(statement, [1, "zoë"])
        connection.execute(statement, [2**63 - 1, None])
        connection.query("SELECT 1 FROM people; SELECT 2 FROM people")
        connection.read_reply()
    found = records(gateway, "--run", "prepared")
    assert [(record["sql"].strip("; "), record["parameters"], record["rows"])
            for record in found] == [
        (sql, [1, "zoë"], 2), (sql, [str(2**63 - 1), None], 0),
        ("SELECT 1 FROM people", [], 3), ("SELECT 2 FROM people", [], 3)]


def test_every_front_records_under_the_id_that_it_returns(gateway, shop):
    sql = f"SELECT name FROM {shop.name}.people"
    with HttpClient(gateway, "agent") as http, StdioClient.beside(gateway, "agent") as stdio:
        results = [http.query(sql, run_id="fronts", tool_call_id="h"),
                   stdio.query(sql, meta={"run_id": "fronts", "tool_call_id": "s"}),
                   stdio.query("DROP TABLE people", run_id="fronts"),
                   json.loads(gateway.cli("query", "--agent", "agent", "--json",
                                          "--run-id", "fronts", sql).stdout)]
        found = {record["invocation_id"]: record for record in records(gateway, "--run", "fronts")}
    assert len(found) == 4
    assert fields([found[result["invocation_id"]] for result in results],
                  "front", "tool_call_id", "state") == [
        ("mcp-http", "h", "succeeded"), ("mcp-stdio", "s", "succeeded"),
        ("mcp-stdio", None, "rejected"), ("cli", None, "succeeded")]


def test_failed_logins_are_recorded_without_the_secret(gateway):
    with pytest.raises(pymysql.MySQLError, match="1045"):
        gateway.connect("intruder", password="a-wrong-guess")
    with HttpClient(gateway, "intruder", "a-wrong-guess") as http:
        assert http.post(b"{}").status == 401
    found = records(gateway, "--agent", "intruder")
    assert fields(found, "front", "state", "error_code", "sql") == [
        (front, "rejected", "ACCESS_DENIED", None) for front in ("mysql", "mcp-http")]
    assert found[0]["client_address"].startswith("127.0.0.1")
    assert "a-wrong-guess" not in str(found)


def test_results_are_kept_as_the_source_sent_them_up_to_a_bound(shop, start_gateway):
    limits = {"max_rows": 2, "max_cell_bytes": 4, "on_overflow": "truncate"}
    gateway = start_gateway({**simple_settings(shop, limits=limits),
                             "audit": {"results": True, "max_result_bytes": 200}})
    connection = gateway.connect(database=shop.name)
    assert fetch(connection, "SELECT id, name FROM people ORDER BY id") == [(1, "alic"), (2, "bob")]
    fetch(connection, "SELECT REPEAT('x', 150) AS x FROM people")
    assert fields(records(gateway), "results", "results_cut") == [
        ({"columns": ["id", "name"], "rows": [[1, "alice"], [2, "bob"], [3, "zoë"]]}, False),
        ({"columns": ["x"], "rows": [["x" * 150]]}, True)]


def test_mask_key_is_not_recorded(shop, start_gateway):
    key = "a-mask-key-that-is-long-enough-0123456789"
    people = table(shop, "people", masks=[{"column": "email", "kind": "hash"}])
    gateway = start_gateway({**simple_settings(shop), "roles": [role(people, mask_key_env="KEY")]},
                            env={"KEY": key})
    gateway.query("SELECT email FROM people", database=shop.name)
    record, = records(gateway)
    assert "SHA2" in record["sql_run"]
    assert key not in str(record) and key.encode().hex() not in str(record).lower()


def test_filters_and_show(gateway, shop):
    start = datetime.now(timezone.utc).isoformat()
    connection = connect_to_run(gateway, shop, "filters")
    attempt(connection, "SELECT 1 FROM orders LIMIT 1")
    attempt(connection, "SELECT 2 FROM payroll")
    attempt(connect_to_run(gateway, shop, "filters", "cutter"), "SELECT 3 FROM people")

    def numbers(*filters):
        return "".join(record["sql"][7] for record in records(gateway, "--since", start, *filters))

    first, second, _ = records(gateway, "--run", "filters", "--since", "1h")
    assert [numbers(), numbers("--agent", "cutter"), numbers("--state", "rejected"),
            numbers("--table", "orders"), numbers("--table", f"{shop.name}.people"),
            numbers("--until", second["started_at"]), numbers("--limit", 2),
            numbers("--run", "none")] == ["123", "3", "2", "1", "3", "1", "23", ""]

    listed = gateway.cli("audit", "list", "--run", "filters", "--limit", 2)
    assert re.search(r"\| rejected +\| NO_SUCH_TABLE \|.*\| SELECT 2 FROM payroll\n.*people\n$",
                     listed.stdout)
    assert "newest 2" in listed.stderr
    shown = gateway.cli("audit", "show", first["invocation_id"]).stdout
    assert re.search(r"^sql +SELECT 1 FROM orders LIMIT 1$", shown, re.MULTILINE)
    as_json = gateway.cli("audit", "show", "--json", first["invocation_id"]).stdout
    assert json.loads(as_json) == first


@pytest.mark.parametrize("arguments, status, complaint", [
    (["list", "--state", "refused"], 2, "rejected, running"),
    (["export", "--since", "yesterday"], 2, "not a time"),
    (["export", "--since", "1h", "--until", "2h"], 2, "later than"),
    (["show", "0123456789abcdef-1"], 1, "no call has"),
    (["show", "my-run"], 1, "--run"),
    (["lst"], 2, "list, show"),
])
def test_mistakes_are_named(gateway, arguments, status, complaint):
    done = gateway.cli("audit", *arguments)
    assert (done.returncode, done.stdout) == (status, "") and complaint in done.stderr


def test_list_is_aligned_in_any_locale(gateway, shop):
    attempt(connect_to_run(gateway, shop, "日本日本"), "SELECT id FROM people")
    done = cli("audit", "list", "--run", "日本日本", "-c", gateway.config,
               env={**gateway.env, "LC_ALL": "C"})
    assert "| run_id   |" in done.stdout and "| 日本日本 |" in done.stdout


def test_output_never_replaces_the_store(gateway):
    done = gateway.cli("audit", "export", "-o", gateway.folder / "audit.db")
    assert done.returncode == 1 and "the audit store itself" in done.stderr
    assert gateway.cli("audit", "list").returncode == 0


def test_without_a_configuration_the_store_is_that_of_query(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "notes.db")) as notes:
        notes.execute("CREATE TABLE notes (id INTEGER)")
    env = {"XDG_STATE_HOME": str(tmp_path), "READGATE_URL": f"sqlite:{tmp_path}/notes.db"}
    missing = cli("audit", "list", env=env)
    assert missing.returncode == 1 and "-c FILE" in missing.stderr
    cli("query", "SELECT id FROM notes", env=env)
    assert "SELECT id FROM notes" in cli("audit", "list", env=env).stdout


def test_any_sqlite_client_can_read_the_calls(gateway, shop):
    connection = connect_to_run(gateway, shop, "plain")
    for number in range(5):
        fetch(connection, "SELECT id FROM orders WHERE id = %s", [number])
    exported = fields(records(gateway, "--run", "plain"), "invocation_id", "sql", "rows")
    with contextlib.closing(sqlite3.connect(gateway.folder / "audit.db")) as store:
        assert store.execute("SELECT invocation_id, sql, rows FROM calls WHERE run_id = 'plain'"
                             ).fetchall() == exported
    assert {stat.S_IMODE(path.stat().st_mode) for path in gateway.folder.glob("audit.db*")} == {
        0o600, 0o700}


class Page(HTMLParser):
    """Its elements and attributes, and the cells of each section's rows."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.rows, self.cell = set(), set(), {}, None
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        if tag == "section":
            self.section = self.rows.setdefault(dict(attributes)["id"], [])
        elif tag == "td":
            self.cell = []
        elif tag == "tr":
            self.row = []

    def handle_data(self, data):
        if self.cell is not None:
            self.cell.append(data)

    def handle_endtag(self, tag):
        if tag == "td":
            self.row.append("|".join(self.cell))
            self.cell = None
        elif tag == "tr" and self.row:
            self.section.append(self.row)


def test_report_answers_who_read_what_and_what_was_refused(gateway, shop, tmp_path):
    start = datetime.now(timezone.utc).isoformat()
    connection = connect_to_run(gateway, shop, "reported")
    for sql in ["SELECT id FROM people", "SELECT name FROM people", "SELECT 1 FROM payroll",
                "SELECT 2 FROM payroll", "SET max_execution_time = 300", ENDLESS]:
        attempt(connection, sql)
    attempt(connect_to_run(gateway, shop, "second", "cutter"), "DROP TABLE people")
    done = gateway.cli("audit", "report", "--since", start, "-o", tmp_path / "report.html")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert stat.S_IMODE((tmp_path / "report.html").stat().st_mode) == 0o600

    source = (tmp_path / "report.html").read_text("utf-8")
    rows = Page(source).rows
    assert re.findall(r"(\w+) <b>(\d+)</b></span>", source) == [
        ("succeeded", "2"), ("rejected", "3"), ("timed_out", "1")]
    assert [row[:4] for row in rows["tables"]] == [
        ["agent", f"{shop.name}.people|name, id", "6", "2"],
        ["", f"{shop.name}.orders|id", "0", "1"]]
    assert [(calls, text.split("|")[1], who) for calls, text, who in rows["refusals"]] == [
        ("2", "SELECT 2 FROM payroll", "agent"), ("1", "DROP TABLE people", "cutter")]
    assert rows["slowest"][0][1] == "timed_out" and ENDLESS in rows["slowest"][0][3]
    assert [row[2] for row in rows["runs"]] == [
        "rejected", "succeeded", "succeeded", "rejected", "rejected", "timed_out"]
    assert "No call matches" in gateway.cli("audit", "report", "--run", "none").stdout


def test_an_agents_text_stays_text(gateway, shop):
    start = datetime.now(timezone.utc).isoformat()
    connection = connect_to_run(gateway, shop, HOSTILE)
    statements = [f"SELECT 1 FROM people /* {HOSTILE} */", f"SELECT 1 FROM `{HOSTILE[:60]}`"]
    for sql in statements:
        attempt(connection, sql)
    attempt(connection, b"SELECT \xff\x00 FROM people")
    with pytest.raises(pymysql.MySQLError):
        gateway.connect(HOSTILE)

    found = records(gateway, "--run", HOSTILE)
    assert [record["sql"] for record in found[:2]] == statements
    assert base64.b64decode(found[2]["sql_base64"]) == b"SELECT \xff\x00 FROM people"
    outputs = {command: gateway.cli("audit", command, "--since", start).stdout
               for command in ("list", "export", "report")}
    outputs["show"] = gateway.cli("audit", "show", found[0]["invocation_id"]).stdout
    outputs["cancel"] = gateway.cli("cancel", HOSTILE).stdout
    for output in [*outputs.values(), gateway.log]:
        assert not re.search("[\x00\x1b\x9b\u202e\u2028]", output)
    assert outputs["list"].count("\n") == 2 + 4
    assert not re.search("^state +forged", outputs["show"] + gateway.log, re.MULTILINE)

    page = Page(outputs["report"])
    assert not page.tags & {"script", "img", "link", "a"}
    assert not page.attributes & {"src", "href"}
    assert "<script>alert('x')</script>\"'><img src=x>&amp;\\x1b" in page.rows["runs"][0][4]
