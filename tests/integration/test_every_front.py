"""The faults that gateways are known for, on each front and each kind of database."""
import contextlib
import json
from typing import NamedTuple

import pytest

from harness import Gateway, agent, role
from harness.mcp import HttpClient, StdioClient
from harness.raw import raw_connect
from stores import ON_ALL_FLAVOURS, as_text

pytestmark = ON_ALL_FLAVOURS

ORDERS = ", ".join(f"({n}, '{'acme' if n % 2 else 'globex'}', 'notes {n}', '2024-01-01')"
                   for n in range(3, 501))
SCRIPT = f"""
CREATE TABLE orders (id INT PRIMARY KEY, tenant VARCHAR(9), note VARCHAR(40), created_at DATE);
INSERT INTO orders VALUES (1, 'acme', 'please delete; thanks', '2024-01-01'), {ORDERS};
CREATE TABLE people (id INT PRIMARY KEY, email VARCHAR(40), card BIGINT);
INSERT INTO people VALUES (1, 'alice@example.com', 4111111111111111);
CREATE TABLE payroll (id INT PRIMARY KEY);
CREATE TABLE visits (id INT);
"""
FRONTS = ["query", "prepared", "mcp-http", "mcp-stdio", "cli"]
NUMBERS = {"REFUSED": 1227, "MASKED_COLUMN": 1227, "NO_SUCH_TABLE": 1146, "SYNTAX_ERROR": 1064}


class Answer(NamedTuple):
    rows: list = []
    is_cut: bool = False
    number: int = 0
    message: str = ""


def from_wire(reply):
    if reply.error:
        return Answer(number=reply.error.number, message=reply.error.message)
    return Answer(as_text(reply.rows), reply.warning_count > 0)


def from_json(document):
    if error := document.get("error"):
        return Answer(number=NUMBERS.get(error["code"], -1), message=error["message"])
    return Answer(as_text(document["rows"]), document["truncated"])


@pytest.fixture(scope="module")
def store(stores):
    return stores.new(SCRIPT)


@pytest.fixture(scope="module")
def gateway(store):
    def table(name, *columns, **keys):
        return {"schema": store.schema, "table": name, "columns": columns, **keys}

    masks = [{"column": "email", "kind": "email"}, {"column": "card", "kind": "last4"}]
    reader = role(table("orders", "id", "note", "created_at", filter="tenant = 'acme'"),
                  table("people", "id", "email", "card", masks=masks), table("visits", "id"),
                  datasource=store.name)
    limits = {"on_overflow": "truncate", "timeout_ms": 50000}
    with Gateway({"datasources": [store.source], "roles": [reader],
                  "agents": [agent(limits=limits)]}, http=True) as running:
        yield running


@pytest.fixture(scope="module")
def fronts(gateway):
    """By front, a function from a statement and its parameters to an Answer."""
    with contextlib.ExitStack() as stack:
        wire = stack.enter_context(raw_connect(gateway))
        http = stack.enter_context(HttpClient(gateway))
        stdio = stack.enter_context(StdioClient.beside(gateway))
        yield {
            "query": lambda sql: from_wire(wire.query(sql, check=False)),
            "prepared": lambda sql, *values: from_wire(wire.query_prepared(sql, values, False)),
            "mcp-http": lambda sql, *values: from_json(http.query(sql, params=values)),
            "mcp-stdio": lambda sql, *values: from_json(stdio.query(sql, params=values)),
            "cli": lambda sql: from_json(json.loads(
                gateway.cli("query", "--agent", "agent", "--json", "-", input=sql).stdout)),
        }


@pytest.fixture(params=FRONTS)
def ask(request, fronts):
    return fronts[request.param]


@pytest.mark.parametrize("sql, number, words", [
    ("DELETE FROM orders", 1227, "only SELECT"),
    ("/*!40101 DELETE FROM orders */", 1227, "executable comment"),
    ("SELECT id FROM orders /*!50100 INTO DUMPFILE 'o' */", 1227, "executable comment"),
    ("SELECT id FROM orders; FLUSH TABLES", 1227, "statement"),
    ("WITH k AS (SELECT 4 n) DELETE FROM orders", 1227, "only SELECT"),
    ("ANALYZE UPDATE orders SET id=0", 1227, "only SELECT"),
    ("SELECT id FROM orders\nFOR UPDATE", 1227, "only SELECT"),
    ("SELECT LOAD_FILE('x')", 1227, "LOAD_FILE"),
    ("SELECT MIN(id) FROM people GROUP BY SUBSTR(email, 1, 1)", 1227, "email mask"),
    ("SELECT (WITH payroll AS (SELECT 1 n) SELECT n FROM payroll) FROM payroll", 1146, "payroll"),
])
def test_each_front_gives_the_same_refusal(fronts, sql, number, words):
    answers = [ask(sql) for ask in fronts.values()]
    assert [answer.number for answer in answers] == [number] * len(fronts)
    assert words in answers[-1].message
    assert all(answer.message.startswith(answers[-1].message) for answer in answers)


def test_a_masked_value_is_never_the_real_one(ask):
    assert ask("SELECT UPPER(email), CAST(card AS CHAR), EMAIL,"
               " (SELECT p.email FROM people p) FROM people p").rows == [
        ("A***@EXAMPLE.COM", "***1111", "a***@example.com", "a***@example.com")]
    assert ask("SELECT p.note FROM orders p WHERE id = 3 UNION ALL SELECT p.Card FROM people p"
               ).rows == [("notes 3",), ("***1111",)]


def test_the_arms_of_a_union_come_in_turn(ask):
    assert ask("SELECT COUNT(*) FROM orders WHERE id > 100"
               " UNION ALL SELECT COUNT(*) FROM orders WHERE id < 4").rows == [("200",), ("2",)]


def test_a_cte_named_after_its_table_keeps_the_filter(ask, store):
    assert ask(f"WITH orders AS (SELECT id FROM {store.schema}.orders)"
               " SELECT COUNT(id) FROM orders").rows == [("250",)]


@pytest.mark.parametrize("sql, is_cut", [
    ("/* first */ SELECT id FROM orders -- last", True),
    ("WITH o AS (SELECT id FROM orders) SELECT * FROM (SELECT id FROM o LIMIT 150) t", True),
    ("SELECT id FROM orders WHERE id < 201", False),
    ("SELECT id FROM orders WHERE id < 202", True),
])
def test_no_shape_escapes_the_row_cap(fronts, sql, is_cut):
    answers = [ask(sql) for ask in fronts.values()]
    assert {(len(answer.rows), answer.is_cut) for answer in answers} == {(100, is_cut)}


@pytest.mark.only("mariadb", "mysql")
def test_queries_in_parentheses_run_and_are_capped(ask):
    answer = ask("(SELECT id FROM orders) UNION ALL (SELECT id FROM people)")
    assert (len(answer.rows), answer.is_cut) == (100, True)


def test_what_only_looks_dangerous_runs(ask):
    assert ask("SELECT id AS `drop`, id AS gift_card, REPLACE(note, 'delete', 'update'), created_at"
               " FROM orders WHERE note='please delete; thanks' AND note LIKE '%s%'").rows == [
        ("1", "1", "please update; thanks", "2024-01-01")]


def test_long_conditions_run(ask):
    terms = " OR ".join(f"id = {n * 99}" for n in range(2000))
    listed = ",".join(str(n * 3) for n in range(10000))
    assert ask(f"SELECT id FROM orders WHERE ({terms}) AND id IN ({listed}) ORDER BY id").rows == [
        ("99",), ("297",), ("495",)]


def test_a_write_on_the_database_is_seen_at_once(ask, store, flavour):
    (before,), = ask("SELECT COUNT(*) FROM visits").rows
    store.rows("INSERT INTO visits VALUES (1)")
    if flavour == "sqlite":
        store.connection.commit()
    assert ask("SELECT COUNT(*) FROM visits").rows == [(str(int(before) + 1),)]


@pytest.mark.parametrize("front", ["prepared", "mcp-http"])
def test_the_parameter_of_a_failing_query_is_in_no_log(fronts, gateway, front):
    sql = "SELECT JSON_EXTRACT('[]', ?), EXP(1000)"
    assert fronts[front](sql, "CANARY").number != 0
    assert "CANARY" not in gateway.log
