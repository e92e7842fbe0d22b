"""Forms that are seldom written: each gets the server's answer, or a refusal that names it."""
import pytest

from harness import Database, Gateway, role, simple_settings, table
from harness.raw import raw_connect

COLUMNS = "information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'orders'"
LIKE_THE_SERVER = [
    f"SELECT CONVERT(column_name USING utf8mb4) AS c FROM {COLUMNS} ORDER BY ordinal_position",
    f"SELECT CAST(ordinal_position AS UNSIGNED) AS c FROM {COLUMNS} ORDER BY 1",
    f"SELECT COUNT(*) FROM {COLUMNS} AND (numeric_scale > 0) IS UNKNOWN",
    f"SELECT COUNT(*) FROM {COLUMNS} AND EXISTS (SELECT 1 FROM information_schema.schemata)",
    f"SELECT ordinal_position AS p FROM {COLUMNS} HAVING p > 3 ORDER BY p",
    "SELECT id, id, tenant AS id2, id AS id2 FROM orders ORDER BY id LIMIT 2",
    "((SELECT id FROM orders ORDER BY id LIMIT 5) ORDER BY id DESC LIMIT 3) ORDER BY id LIMIT 2",
]
REFUSED = [
    ("SELECT id FROM orders WHERE ROW_NUMBER() OVER () = 1", "derived table"),
    ("WITH " + ", ".join(f"c{n} AS (SELECT 1)" for n in range(257)) + " SELECT 1", "256"),
    ("SELECT `id FROM orders", "not closed"),
    ("SELECT id – 1 FROM orders", "a dash"),
    ("SELECT id FROM people WHERE CASE WHEN email > 'a' THEN 1 END", "mask"),
    (f"SELECT CONVERT(column_name USING latin1) FROM {COLUMNS}", "latin1"),
    (f"SELECT ordinal_position MOD 1.5 FROM {COLUMNS}", "whole numbers"),
    (f"SELECT 1 FROM {COLUMNS} INTERSECT ALL SELECT 1", "INTERSECT ALL"),
    ("SELECT @@elsewhere.time_zone", "scope"),
    ("SELECT @unknown", "@unknown"),
    ("KILL 'text'", "KILL takes"),
    ("SAVEPOINT " + "s" * 300, "savepoint's name"),
    ("SET " + ", ".join(["autocommit = 1"] * 1000), "assignments"),
    ("SET TRANSACTION LOUDLY", "ISOLATION LEVEL"),
    ("SET STATEMENT time_zone = 'nowhere', sql_mode = 'nonsense' FOR SELECT 1", "nonsense"),
    ("SHOW VARIABLES WHERE Value > 1", "Variable_name"),
    ("SELECT 1;" * 1002, "at most 1000 statements"),
]


@pytest.fixture(scope="module")
def gateway(shop):
    tables = (table(shop, "orders"), table(shop, "payroll", filter="id = 1"),
              table(shop, "people", masks=[{"column": "email", "kind": "email"}]))
    with Gateway(simple_settings(shop, *tables)) as running:
        yield running


@pytest.fixture
def client(gateway, shop):
    with raw_connect(gateway, shop.name, multi_statements=True) as connected:
        yield connected


@pytest.mark.parametrize("sql", LIKE_THE_SERVER)
def test_rows_are_the_servers(client, shop, sql):
    with raw_connect(shop.server, shop.name) as direct:
        assert client.query(sql).rows == direct.query(sql).rows


@pytest.mark.parametrize("sql, cause", REFUSED, ids=lambda text: text[:50])
def test_refusal_names_its_cause(client, sql, cause):
    assert cause in client.query(sql, check=False).error.message
    assert client.query("SELECT COUNT(*) FROM people").rows == [(b"3",)]


@pytest.mark.parametrize("value, result", [
    ("COALESCE(NULL, 7)", b"7"), ("NULLIF(7, 8)", b"7"), ("9 - 2", b"7")])
def test_setting_takes_an_expression(client, value, result):
    client.query(f"SET div_precision_increment = {value}")
    assert client.query("SELECT @@div_precision_increment").rows == [(result,)]


def test_set_statement_holds_for_one_of_several_statements(client):
    first = client.query("SET STATEMENT div_precision_increment = 1 FOR SELECT 1 / 3; SELECT 1 / 3")
    assert (first.rows, client.read_reply().rows) == ([(b"0.3",)], [(b"0.3333",)])


def test_max_join_size_never_counts_hidden_rows(client):
    client.query("SET max_join_size = 1")
    sql = "SELECT COUNT(*) FROM {0} a JOIN {0} b ON a.{1} = b.{1}"
    assert client.query(sql.format("orders", "note"), check=False).error.number == 1104
    assert client.query(sql.format("payroll", "remark")).rows == [(b"1",)]


def test_bare_name_in_two_schemas_is_refused_with_both_spellings(shop, start_gateway):
    with Database(shop.server, "CREATE TABLE orders (id INT)") as other:
        gateway = start_gateway({**simple_settings(shop),
                                 "roles": [role(table(shop, "orders"), table(other, "orders"))]})
        with raw_connect(gateway) as client:
            message = client.query("SELECT id FROM orders", check=False).error.message
    assert f"{shop.name}.orders" in message and f"{other.name}.orders" in message
