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
    f"SELECT COUNT(*) FROM {COLUMNS} AND CAST(column_name AS BINARY) = 'ID'",
    f"SELECT COALESCE(column_name) FROM {COLUMNS} AND column_name REGEXP '^t.*t$'",
    f"SELECT (SELECT column_name FROM {COLUMNS} ORDER BY 1 LIMIT 1)",
    f"SELECT n FROM (SELECT ordinal_position n FROM {COLUMNS}) a HAVING n = 2",
    f"SELECT COUNT(*) FROM (SELECT 1 FROM {COLUMNS}) a CROSS JOIN (SELECT 1 FROM {COLUMNS}) b",
    "SELECT id AS a, id AS a, id AS a FROM orders ORDER BY a LIMIT 2",
    "SHOW WARNINGS LIMIT 1 OFFSET 1",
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
    (f"SELECT LEAST(column_name, 1) FROM {COLUMNS}", "text and numbers"),
    (f"SELECT ROUND(1.5, ordinal_position) FROM {COLUMNS}", "digits"),
    (f"SELECT MOD(ordinal_position, 1.5) FROM {COLUMNS}", "whole numbers"),
    (f"SELECT CONCAT(1e0) FROM {COLUMNS}", "floating-point"),
    (f"SELECT _latin1'a' FROM {COLUMNS}", "_latin1"),
    (f"SELECT x'41' FROM {COLUMNS}", "x'41'"),
    (f"SELECT column_name COLLATE utf8mb3_swedish_ci FROM {COLUMNS}", "swedish"),
    (f"SELECT 1 IN (SELECT column_name FROM {COLUMNS})", "among texts"),
    (f"SELECT GROUP_CONCAT(DISTINCT column_name, data_type) FROM {COLUMNS}", "GROUP_CONCAT"),
    (f"SELECT GROUP_CONCAT(LOWER(column_name) ORDER BY 1) FROM {COLUMNS}", "position"),
    (f"SELECT 1 FROM {COLUMNS} UNION SELECT 2 INTERSECT SELECT 2", "INTERSECT"),
    (f"SELECT 1 FROM {COLUMNS} UNION SELECT 1, 2", "number of columns"),
    ("SELECT CASE WHEN email THEN 1 END FROM people", "mask"),
    ("SELECT * FROM (SELECT 1 a) d ORDER BY COUNT(*) OVER nowhere", "nowhere"),
    (f"SET time_zone = CONCAT('{'x' * 70_000}', 'x')", "longer than"),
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


def test_set_statement_leaves_the_run_id_readable(client):
    client.query("SET @readgate_run_id = 'mine'")
    assert client.query("SET STATEMENT div_precision_increment = 1"
                        " FOR SELECT @readgate_run_id").rows == [(b"mine",)]


@pytest.mark.only("mariadb")
def test_a_cte_that_mariadb_would_take_for_a_table_is_refused(client):
    sql = ("WITH payroll AS (SELECT 1 AS id) SELECT (WITH b AS (SELECT id FROM payroll)"
           " SELECT MAX(id) FROM b)")
    assert "outer CTE 'payroll'" in client.query(sql, check=False).error.message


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
