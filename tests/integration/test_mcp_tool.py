"""The `execute` tool on a server: exact values, parameters, caps, errors and the schema action."""
import base64
import json

import pytest

from harness import Gateway, agent, datasource, role, table
from harness.audit import records
from harness.mcp import HttpClient, RpcError, StdioClient, document_of

TABLES = """
SET sql_mode = '';
CREATE TABLE exact (
    id INT PRIMARY KEY, huge BIGINT UNSIGNED, low BIGINT, padded INT(5) ZEROFILL,
    money DECIMAL(21, 2), ratio DOUBLE, single FLOAT, day DATE, moment DATETIME(6), span TIME(3),
    flags BIT(12), place POINT, raw VARBINARY(10), note TEXT, latin VARCHAR(9) CHARACTER SET latin1,
    size ENUM('s', 'm'), born YEAR);
INSERT INTO exact VALUES
    (1, 18446744073709551615, -9223372036854775808, 42, 1234567890123456789.10,
     0.1e0 + 0.2e0, 1.1, '0000-00-00', '2024-02-29 23:59:59.000001', '-838:59:58.500',
     b'101000000001', POINT(1, 2), x'ff00fe', CONCAT('a', CHAR(0), '"\\\\\\n😀'), 'é', 'm', 1999),
    (2, 9007199254740992, -9007199254740993, 0, 0, 1e300, 0, '2024-01-01', NULL, NULL,
     NULL, NULL, '', '', NULL, NULL, NULL);
CREATE TABLE tickets (
    id INT PRIMARY KEY, person_id INT NOT NULL, payroll_id INT, code CHAR(4) NOT NULL,
    state ENUM('open', 'it''s done') NOT NULL COMMENT 'Where the ticket stands',
    UNIQUE KEY (code), KEY (state, code),
    FOREIGN KEY (person_id) REFERENCES people (id), FOREIGN KEY (payroll_id) REFERENCES payroll (id)
) COMMENT 'Support requests';
""" + f"CREATE TABLE wide ({', '.join(f'c{n} INT' for n in range(301))})"

POINT = base64.b64encode(bytes.fromhex("00000000 01 01000000 000000000000f03f 0000000000000040"))
EXACT_ROWS = [
    [1, "18446744073709551615", "-9223372036854775808", 42, "1234567890123456789.10",
     0.1 + 0.2, 1.1, "0000-00-00", "2024-02-29 23:59:59.000001", "-838:59:58.500",
     "CgE=", POINT.decode(), "/wD+", 'a\0"\\\n😀', "é", "m", 1999],
    [2, 9007199254740992, "-9007199254740993", 0, "0.00", 1e300, 0, "2024-01-01", None, None,
     None, None, "", "", None, None, None],
]
SMALL_RESULT = 4000


@pytest.fixture(scope="module")
def gateway(shop):
    shop.run(TABLES)
    people = table(shop, "people", columns=["id", "name", "email"],
                   masks=[{"column": "email", "kind": "email"}])
    tables = [people, *(table(shop, name) for name in ["orders", "exact", "tickets"])]
    settings = {
        "datasources": [datasource(shop.server), datasource(shop.server, id="other")],
        "roles": [role(*tables), role(*tables, name="strict", profile="strict"),
                  role(table(shop, "payroll"), table(shop, "wide"), name="more",
                       datasource="other")],
        "agents": [agent(), agent("both", roles=["reader", "more"]),
                   agent("strict", roles=["strict"]),
                   agent("terse", run_budget={"bytes": 500}),
                   agent("frugal", run_budget={"calls": 2}),
                   agent("small", limits={"max_result_bytes": SMALL_RESULT, "max_cell_bytes": 1000,
                                          "max_rows": 500})]}
    with Gateway(settings, http=True, env={"TZ": "Asia/Tokyo"}) as running:
        yield running


@pytest.fixture
def client(gateway):
    with HttpClient(gateway) as connected:
        yield connected


def test_result_follows_the_contract(client):
    result = client.query("SELECT id, email FROM people WHERE id = 1")
    assert result.pop("invocation_id")
    assert result == {"columns": ["id", "email"], "rows": [[1, "a***@example.com"]], "row_count": 1,
                      "truncated": False, "column_types": ["int", "varchar"], "masked": ["email"],
                      "evidence_status": "EVIDENCE"}


def test_no_rows_are_no_evidence(client):
    result = client.query("SELECT id FROM orders WHERE id < 0")
    assert (result["evidence_status"], result["rows"], result["columns"]) == (
        "NO_EVIDENCE", [], ["id"])


@pytest.mark.parametrize("condition, params", [("0", []), ("?", [0])], ids=["text", "binary"])
def test_values_are_exact(client, condition, params):
    result = client.query(f"SELECT * FROM exact WHERE id > {condition} ORDER BY id", params=params)
    assert result["rows"] == EXACT_ROWS
    assert result["column_types"] == (
        "int bigint bigint int decimal double float date datetime time bit geometry varbinary text"
        " varchar enum year").split()


def test_no_value_can_break_a_line_or_steer_a_terminal(client):
    value = "\x1b\x7f\x85\x9b\u2028\u202e"
    body = client.post(client.call_message(action="query", sql="SELECT ?", params=[value])).body
    assert body.decode().isprintable()
    assert document_of(json.loads(body)["result"])["rows"] == [[value]]


def test_two_columns_of_one_name_are_both_kept(client):
    result = client.query("SELECT o.id, p.id FROM orders o, people p WHERE o.id = 9 AND p.id = 2")
    assert (result["columns"], result["rows"]) == (["id", "id"], [[9, 2]])


@pytest.mark.parametrize("column, value", [
    ("huge", 18446744073709551615), ("huge", "18446744073709551615"), ("low", -2**63),
    ("money", "1234567890123456789.10"), ("ratio", 0.1 + 0.2), ("id", True),
    ("note", 'a\0"\\\n😀'), ("raw", {"base64": "/wD+"}), ("moment", "2024-02-29 23:59:59.000001")])
def test_a_parameter_finds_its_row(client, column, value):
    assert client.rows(f"SELECT id FROM exact WHERE {column} = ?", params=[value]) == [[1]]


@pytest.mark.parametrize("column, number, rows", [
    ("low", "-9007199254740993", [[2]]), ("low", "-9007199254740992", []),
    ("huge", "18446744073709551614", []), ("money", "1234567890123456789.10", [[1]]),
    ("money", "1234567890123456789.11", []), ("ratio", "1E+300", [[2]])])
def test_numbers_in_a_request_are_not_rounded(client, column, number, rows):
    message = client.call_message(action="query", sql=f"SELECT id FROM exact WHERE {column} = ?",
                                  params=["NUMBER"])
    client.send(json.dumps(message).replace('"NUMBER"', number).encode(),
                {"Mcp-Method": "tools/call", "Mcp-Name": "execute"})
    assert document_of(client.receive()["result"])["rows"] == rows


def test_parameters_are_bound_and_never_spliced(client):
    assert client.rows("SELECT id FROM orders WHERE note = ?", params=["x' OR '1'='1"]) == []
    assert client.rows("SELECT id FROM people WHERE name <=> ?", params=[None]) == []
    assert client.rows("SELECT id FROM orders ORDER BY id LIMIT ? OFFSET ?", params=[2, 4]) == [
        [5], [6]]
    assert client.query("SELECT id FROM orders LIMIT ?", params=[10**6])["row_count"] == 100


def test_a_wrong_parameter_count_runs_nothing(client, shop):
    with shop.server.general_log() as seen:
        for placeholders, params in [("?", []), ("?", [1, 2]), ("1", [1])]:
            result = client.query(f"SELECT 424242 FROM orders WHERE id = {placeholders}",
                                  params=params)
            assert result["error"]["code"] == "PARAMETER_MISMATCH"
        assert "424242" not in str(seen())


def test_row_cap_is_told(client):
    whole = client.query("SELECT id FROM orders WHERE id <= 100")
    assert (whole["row_count"], whole["truncated"], "warning" in whole) == (100, False, False)
    cut = client.query("SELECT id FROM orders WHERE id <= 101")
    assert (len(cut["rows"]), cut["truncated"]) == (100, True)
    assert cut["evidence_status"] == "PARTIAL_EVIDENCE" and "max_rows" in cut["warning"]


@pytest.mark.parametrize("limit, count", [(3, 3), (3.0, 3), (5000, 100), (10**30, 100)])
def test_limit_only_lowers_the_cap(client, limit, count):
    result = client.query("SELECT id FROM orders", limit=limit)
    assert (result["row_count"], result["truncated"]) == (count, True)


@pytest.mark.parametrize("value", ["note", "REPEAT('\"', 60)", "REPEAT(CHAR(1 USING utf8mb4), 20)",
                                   "UNHEX(REPEAT('ff', 50))"])
def test_max_result_bytes_bounds_the_whole_message(gateway, value):
    with StdioClient.beside(gateway, "small") as client:
        client.start_query(f"SELECT id, {value} AS v FROM orders ORDER BY id")
        line = client.receive_bytes()
    assert SMALL_RESULT * 0.7 < len(line) < SMALL_RESULT
    result = document_of(json.loads(line)["result"])
    assert result["truncated"] and "max_result_bytes" in result["warning"]
    assert [row[0] for row in result["rows"]] == list(range(1, result["row_count"] + 1))


def test_cells_are_cut_between_characters_and_a_row_must_fit(gateway):
    with HttpClient(gateway, "small") as client:
        result = client.query("SELECT REPEAT('€', 400) AS euros")
        assert result["rows"] == [["€" * 333]] and "max_cell_bytes" in result["warning"]
        result = client.query("SELECT REPEAT('a', 999), REPEAT('b', 999), REPEAT('c', 999)")
        assert (result["evidence_status"], result["error"]["code"]) == ("ERROR", "OVER_CAP")


@pytest.mark.parametrize("sql, code", [
    ("DELETE FROM orders", "REFUSED"), ("SET time_zone = '+01:00'", "REFUSED"),
    ("BEGIN", "REFUSED"), ("SELECT salary FROM payroll", "NO_SUCH_TABLE"),
    ("SELECT card FROM people", "NO_SUCH_COLUMN"), ("SELECT FROM", "SYNTAX_ERROR"),
    ("SELECT id FROM people WHERE email LIKE 'a%'", "MASKED_COLUMN"),
    ("SELECT (SELECT id FROM orders)", "SERVER_ERROR"),
    ("SELECT id, (SELECT id FROM people WHERE o.id > 50) FROM orders o", "SERVER_ERROR")])
def test_a_failure_is_a_tool_error_without_rows(client, sql, code):
    result = client.query(sql)
    assert result.keys() == {"error", "evidence_status", "invocation_id"}
    assert (result["evidence_status"], result["error"]["code"]) == ("ERROR", code)


@pytest.mark.parametrize("sql", ["", "SELECT 1; SELECT 2", "SELECT 1\0; DELETE FROM orders"])
def test_anything_but_one_statement_is_refused(client, sql):
    assert client.query(sql)["evidence_status"] == "ERROR"


def test_an_error_says_where_and_what_to_do(client):
    error = client.query("SELECT 'é', amuont FROM orders")["error"]
    assert error["position"] == 13 and "amount" in error["hint"]


def test_show_tables_needs_no_schema_name(client):
    assert client.rows("SHOW TABLES") == [["exact"], ["orders"], ["people"], ["tickets"]]


def test_datasources_are_the_agents_own(gateway, client):
    with HttpClient(gateway, "both") as both:
        assert both.rows("SELECT COUNT(*) FROM payroll", datasource="other") == [[2]]
        assert both.query("SELECT id FROM payroll")["error"]["code"] == "NO_SUCH_TABLE"
    with pytest.raises(RpcError, match="-32602: unknown datasource 'other'; this agent has: db$"):
        client.query("SELECT 1", datasource="other")


def test_the_harness_names_the_run_over_the_model(gateway):
    with HttpClient(gateway, "frugal") as client:
        def status(**arguments):
            return client.query("SELECT id FROM people", **arguments)["evidence_status"]

        assert [status(run_id="a") for _ in range(3)] == ["EVIDENCE", "EVIDENCE", "ERROR"]
        assert status(run_id="b") == "EVIDENCE"
        assert status(run_id="c", meta={"run_id": "a"}) == "ERROR"
        assert client.schema(run_id="a")["error"]["code"] == "OVER_BUDGET"


def test_a_session_is_one_run_over_several_connections(gateway):
    with HttpClient(gateway, "frugal", modern=False) as client:
        statuses = []
        for _ in range(3):
            client.connection.close()
            statuses.append(client.query("SELECT id FROM people")["evidence_status"])
    assert statuses == ["EVIDENCE", "EVIDENCE", "ERROR"]


def test_a_session_id_of_another_form_names_no_run(gateway):
    with HttpClient(gateway, modern=False) as client:
        client.headers["Mcp-Session-Id"] = "z" * 32
        client.rows("SELECT id FROM people")
    assert records(gateway, "--run", "mcp-http-" + "z" * 32) == []


def test_the_schema_action_is_charged_to_the_budget_of_bytes(gateway):
    with HttpClient(gateway, "terse") as client:
        assert client.schema()["error"]["code"] == "OVER_BUDGET"


def test_a_search_is_bounded(client):
    assert client.schema(search="x" * 256)["tables"] == []
    assert "256 bytes" in client.schema(search="x" * 257)["error"]["message"]


def test_labels_alone_may_be_over_max_result_bytes(gateway):
    labels = ", ".join(f"id AS {'x' * 50}{number}" for number in range(50))
    with HttpClient(gateway, "small") as client:
        assert client.query(f"SELECT {labels} FROM people")["error"]["code"] == "OVER_CAP"


def test_tool_states_the_agents_datasources_and_caps(gateway, flavour):
    with HttpClient(gateway, "small") as client:
        tool, = client.request("tools/list")["tools"]
    assert tool["name"] == "execute" and tool["annotations"]["readOnlyHint"]
    assert f"db ({flavour} " in tool["description"].lower()
    assert f"500 rows, 1000 bytes a value, {SMALL_RESULT} bytes" in tool["description"]
    assert tool["inputSchema"]["properties"]["datasource"]["enum"] == ["db"]


def test_schema_describes_a_table(client, shop):
    for name in ["tickets", f"{shop.name}.tickets", "TICKETS"]:
        tickets, = client.schema(table=name)["tables"]
        assert (tickets["schema"], tickets["name"]) == (shop.name, "tickets")
    assert tickets["comment"] == "Support requests"
    assert tickets["columns"][2]["nullable"]
    assert tickets["columns"][4] == {"name": "state", "type": "enum('open','it''s done')",
                                     "comment": "Where the ticket stands"}
    assert (tickets["primary_key"], tickets["unique_keys"]) == (["id"], [["code"]])
    assert ["state", "code"] in tickets["indexes"]
    assert tickets["foreign_keys"] == [
        {"columns": ["person_id"], "table": "people", "references": ["id"]}]


def test_schema_shows_masks_and_nothing_hidden(client):
    result = client.schema()
    tables = {each["name"]: each for each in result["tables"]}
    assert tables.keys() == {"people", "orders", "exact", "tickets"}
    assert {column["name"]: column.get("masked") for column in tables["people"]["columns"]} == {
        "id": None, "name": None, "email": "email"}
    assert (result["evidence_status"], result["row_count"]) == ("EVIDENCE", 4)

    hidden, missing = (client.schema(table=name)["error"] for name in ["payroll", "payrolx"])
    assert str(hidden) == str(missing).replace("payrolx", "payroll")
    assert "orders" in client.schema(table="order")["error"]["hint"]


@pytest.mark.parametrize("search, names", [
    ("EMAIL", ["people"]), ("support", ["tickets"]), ("stands", ["tickets"]), ("card", []),
    ("salary", []), ("%", []), ("\0", [])])
def test_schema_searches_names_and_comments(client, search, names):
    result = client.schema(search=search)
    assert [each["name"] for each in result["tables"]] == names
    assert result["evidence_status"] == ("EVIDENCE" if names else "NO_EVIDENCE")


def test_a_large_schema_is_only_listed(gateway):
    with HttpClient(gateway, "both") as client:
        result = client.schema(datasource="other")
        assert [each.keys() for each in result["tables"]] == [{"schema", "name"}] * 2
        assert "table" in result["note"]
        wide, = client.schema(datasource="other", table="wide")["tables"]
        assert len(wide["columns"]) == 301


def test_schema_is_capped_and_says_so(gateway, client):
    assert client.schema(limit=1)["evidence_status"] == "PARTIAL_EVIDENCE"
    with HttpClient(gateway, "small") as small:
        body = small.post(small.call_message(action="schema")).body
    assert len(body) < SMALL_RESULT
    assert "max_result_bytes" in document_of(json.loads(body)["result"])["warning"]


def test_schema_is_recorded_as_it_was_answered(gateway, client):
    results = [client.schema(run_id="lookups", **arguments)
               for arguments in [{}, {"limit": 1}, {"search": "nothing"}, {"table": "payroll"}]]
    recorded = [each for each in records(gateway) if each["run_id"] == "lookups"]
    for key in ["invocation_id", "evidence_status"]:
        assert [each[key] for each in recorded] == [each[key] for each in results]
    assert recorded[-1]["sql"] == 'schema table="payroll"'


def test_strict_profile_has_no_schema_action(gateway):
    with HttpClient(gateway, "strict") as client:
        for arguments in [{}, {"table": "orders"}, {"table": "order"}]:
            result = client.schema(**arguments)
            assert result["error"]["code"] == "REFUSED" and "orders" not in str(result)
