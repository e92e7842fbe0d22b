"""What is refused never reaches the server, and what only looks dangerous runs."""
import pymysql
import pytest

from harness import Gateway, fetch, simple_settings, table


@pytest.fixture(scope="module")
def gateway(shop):
    tables = table(shop, "orders"), table(shop, "people", columns=["id", "name"])
    with Gateway(simple_settings(shop, *tables)) as running:
        yield running


REFUSED = [
    ("DELETE FROM orders", 1227),
    ("/*!40101 DELETE FROM orders */", 1227),
    ("SELECT id FROM orders /*!50100 INTO DUMPFILE 'o' */", 1227),
    ("SELECT id FROM orders /*M! , amount */", 1227),
    ("SELECT id FROM orders INTO OUTFILE 'o'", 1227),
    ("WITH k AS (SELECT 4 n) DELETE FROM orders", 1227),
    ("ANALYZE UPDATE orders SET amount=0", 1227),
    ("SELECT id FROM orders\nFOR UPDATE", 1227),
    ("SELECT id FROM orders LOCK IN SHARE MODE", 1227),
    ("SELECT LOAD_FILE('x')", 1227),
    ("SELECT GET_LOCK('x', 0)", 1227),
    ("SELECT @a := id FROM orders", 1227),
    ("SET GLOBAL max_connections = 1", 1227),
    ("CALL anything()", 1227),
    ("SELECT id FROM orders WHERE", 1064),
    ("SELECT salary FROM payroll", 1146),
    ("SELECT user FROM mysql.user", 1146),
    ("SELECT id FROM orders WHERE id IN (SELECT id FROM payroll)", 1146),
    ("SELECT (WITH payroll AS (SELECT 1 n) SELECT n FROM payroll) FROM payroll", 1146),
    ("SELECT email FROM people", 1054),
    ("SELECT id FROM people WHERE email LIKE 'a%'", 1054),
    ("SELECT id FROM people GROUP BY email", 1054),
    ("SELECT id FROM people GROUP BY id HAVING MAX(card) > 0", 1054),
    ("SELECT id FROM people ORDER BY card", 1054),
    ("SELECT o.id FROM orders o JOIN people p ON p.card = o.id", 1054),
]


def error_number(connection, sql):
    try:
        fetch(connection, sql)
    except pymysql.MySQLError as refusal:
        return refusal.args[0]
    return None


def test_server_sees_nothing_of_a_refused_statement(gateway, shop):
    connection = gateway.connect(database=shop.name)
    fetch(connection, "SELECT id FROM orders WHERE id = 1")
    with shop.server.general_log() as seen:
        assert [(sql, error_number(connection, sql)) for sql, _ in REFUSED] == REFUSED
        assert fetch(connection, "SELECT id FROM orders WHERE id = 2") == [(2,)]
        statement, = seen()
    assert f"`{shop.name}`.`orders`" in statement


@pytest.mark.parametrize("flags", [0, pymysql.constants.CLIENT.MULTI_STATEMENTS])
def test_nothing_runs_if_a_later_statement_is_refused(gateway, shop, flags):
    connection = gateway.connect(database=shop.name, client_flag=flags)
    with shop.server.general_log() as seen:
        assert error_number(connection, "SELECT id FROM orders; FLUSH TABLES") in (1227, 1064)
        assert seen() == []


def test_server_gets_our_words_and_the_agents_name(gateway, shop):
    connection = gateway.connect(database=shop.name)
    with shop.server.general_log() as seen:
        fetch(connection, "sElEcT /*+ MAX_EXECUTION_TIME(0) */ id /* mine */ FROM orders LIMIT 1")
        statement = seen()[-1]
    assert "agent" in statement
    assert not any(word in statement for word in ("sElEcT", "mine", "MAX_EXECUTION_TIME"))


@pytest.mark.parametrize("sql", [
    "SELECT id FROM orders WHERE note='please delete; thanks'",
    "SELECT id AS `drop`, created_at, id AS gift_card FROM orders WHERE id < 4",
    "SELECT REPLACE(note, 'note', 'update') FROM orders WHERE note LIKE '%s%'",
    "(SELECT id FROM orders WHERE id = 1) UNION ALL (SELECT id FROM people)",
    "SELECT id FROM orders WHERE " + " OR ".join(f"id = {n * 50}" for n in range(2000)),
    "SELECT id FROM orders WHERE id IN (" + ",".join(str(n * 50) for n in range(10000)) + ")",
], ids=lambda sql: sql[:45])
def test_harmless_statement_gets_the_servers_answer(gateway, shop, sql):
    assert gateway.query(sql, database=shop.name) == shop.run(sql) != []
