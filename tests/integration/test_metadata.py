"""SHOW, DESCRIBE and EXPLAIN: in each server's layout, and with nothing hidden in them."""
import json
from pathlib import Path

import pymysql
import pytest

from harness import Database, Gateway, agent, fetch, role, simple_settings, table
from harness.raw import raw_connect
from harness.sqlite import write_file

LAYOUTS = (Path(__file__).parent / "layouts.sql").read_text("utf-8")
TABLES = ["customers", "orders", "order_items", "`Odd ``name'`"]

# They count hidden rows, tell of the gateway's account, or are not in the catalog.
WITHHELD = {"Cardinality", "Version", "Row_format", "Rows", "Avg_row_length", "Data_length",
            "Max_data_length", "Index_length", "Data_free", "Auto_increment", "Create_time",
            "Update_time", "Check_time", "Max_index_length", "Sortlen"}
REPLACED = {"Privileges": "select", "Description": ""}

NOTES = """
CREATE TABLE authors (id INTEGER PRIMARY KEY, name VARCHAR(40) NOT NULL DEFAULT 'a''\\b',
                      born DATE, CANARY_salary REAL, rating NUMERIC(3, 1) DEFAULT 2.5, anything);
CREATE UNIQUE INDEX by_name ON authors (name);
CREATE INDEX CANARY_index ON authors (born, CANARY_salary);
CREATE TABLE notes (id INTEGER PRIMARY KEY, author INT REFERENCES authors ON DELETE CASCADE,
                    body TEXT, reviewer INT REFERENCES CANARY_staff);
CREATE TABLE CANARY_staff (id INTEGER PRIMARY KEY);
"""


@pytest.fixture(scope="module")
def data(server):
    with Database(server, LAYOUTS) as database:
        yield database


@pytest.fixture(scope="module")
def gateway(data, tmp_path_factory):
    file = write_file(tmp_path_factory.mktemp("metadata") / "notes.db", NOTES)
    settings = simple_settings(data, limits={"max_rows": 2})
    settings["datasources"].append({"id": "notes", "sqlite": file})
    settings["roles"] += [
        role(table(data, "orders"), name="strict", profile="strict"),
        role(table(data, "order_items"), table(data, "paid_orders"),
             table(data, "orders", filter="total > 0"),
             table(data, "customers", columns=["id", "name", "email", "born"]),
             table(data, "Odd `name'", columns=["Größe", "a b", "select"]),
             name="planner", explain=True),
        role({"schema": "main", "table": "authors",
              "columns": ["id", "name", "born", "rating", "anything"]},
             {"schema": "main", "table": "notes", "columns": ["id", "author", "body", "reviewer"]},
             name="notes", datasource="notes", explain=True)]
    settings["agents"] += [agent(name, roles=[name]) for name in ["strict", "planner", "notes"]]
    with Gateway(settings) as running:
        yield running


@pytest.fixture(scope="module")
def client(gateway, data):
    return gateway.connect(database=data.name)


@pytest.fixture(scope="module")
def direct(data):
    with data.connect() as connection:
        yield connection


def result(connection, sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return [column[0] for column in cursor.description], list(cursor.fetchall())


def refusal(connection, sql):
    with pytest.raises(pymysql.MySQLError) as raised:
        fetch(connection, sql)
    return raised.value.args


@pytest.mark.parametrize("sql", [
    "SHOW TABLES", "show full tables;", "SHOW FULL TABLES IN {db} LIKE '%o%'",
    "SHOW TABLES FROM `{db}` LIKE 'order\\_%'", "SHOW TABLES LIKE 'ORD%'",
    "SHOW FULL TABLES WHERE Table_type <> 'VIEW'", "SHOW TABLES WHERE Tables_in_{db} = 'ORDERS'",
    "SHOW DATABASES LIKE '{db}'", "SHOW SCHEMAS WHERE `Database` IN ('{db}', 'nothing')",
    "SHOW TABLE STATUS", "SHOW TABLE STATUS FROM {db} WHERE Engine = 'myisam'",
    "SHOW CREATE DATABASE {db}", "SHOW TRIGGERS", "SHOW EVENTS FROM {db}",
    "SHOW COLLATION LIKE 'latin1_bin'", "SHOW CHARACTER SET LIKE 'utf8mb4'",
    "SHOW COLUMNS FROM paid_orders", "DESC {db}.orders", "EXPLAIN orders", "DESCRIBE orders id",
    "DESCRIBE orders 'C%'", "SHOW FIELDS IN orders IN {db} LIKE '%D'",
    "SHOW COLUMNS FROM customers WHERE `Null` = 'no' AND Field LIKE '%e'",
    "SHOW KEYS FROM customers WHERE NOT Non_unique", "SHOW INDEXES IN paid_orders",
    *(f"{form} {name}" for name in TABLES for form in [
        "DESCRIBE", "SHOW FULL COLUMNS FROM", "SHOW INDEX FROM", "SHOW CREATE TABLE"]),
])
def test_reply_is_the_servers(client, direct, data, sql):
    sql = sql.format(db=data.name)
    labels, rows = result(direct, sql)
    expected = [tuple(None if label in WITHHELD else REPLACED.get(label, cell)
                      for label, cell in zip(labels, row)) for row in rows]
    assert result(client, sql) == (labels, expected)


@pytest.mark.only("mariadb")
def test_padding_of_a_binary_default_is_not_shown_as_digits(database, start_gateway):
    database.run("CREATE TABLE t (b BINARY(3) DEFAULT 'ab')")
    assert start_gateway(simple_settings(database)).query("DESCRIBE t")[0][4] == "ab"


def test_create_table_follows_ansi_quotes(gateway, data):
    with gateway.connect(database=data.name, sql_mode="ANSI_QUOTES") as client:
        with data.connect(sql_mode="ANSI_QUOTES") as direct:
            assert fetch(client, 'SHOW CREATE TABLE "order_items"') == fetch(
                direct, 'SHOW CREATE TABLE "order_items"')


@pytest.mark.parametrize("sql", ["SHOW CREATE VIEW paid_orders", "SHOW CREATE TABLE paid_orders"])
def test_view_has_its_layout_but_not_its_query(client, direct, sql):
    labels, [(name, text, *_)] = result(client, sql)
    assert labels == result(direct, sql)[0] and name == "paid_orders"
    assert text.startswith("CREATE ALGORITHM=") and "`total`" in text and "is_paid" not in text


@pytest.mark.parametrize("sql, number", [
    ("DESCRIBE nothing", 1146), ("SHOW CREATE TABLE nothing", 1146),
    ("SHOW INDEX FROM information_schema.nothing", 1146), ("SHOW TABLES FROM mysql", 1049),
    ("SHOW CREATE DATABASE sys", 1049), ("SHOW CREATE VIEW orders", 1347),
    ("SHOW TABLES WHERE nothing", 1054), ("SHOW TABLES LIKE", 1064), ("SHOW COLUMNS orders", 1064),
    ("SHOW TABLES WHERE EXISTS (SELECT id FROM orders)", 1235),
    ("SHOW PROCESSLIST", 1227), ("SHOW GRANTS", 1227), ("SHOW ENGINE INNODB STATUS", 1227),
    ("SHOW BINARY LOGS", 1227), ("SHOW CREATE USER admin", 1227), ("SHOW", 1227),
    ("SELECT id FROM information_schema.processlist", 1146),
    ("EXPLAIN SELECT id FROM orders", 1227),
])
def test_refusal(client, sql, number):
    assert refusal(client, sql)[0] == number


def test_without_a_current_schema_the_only_one_is_meant(gateway, client):
    with gateway.connect() as nowhere:
        for sql in ["SHOW TABLES", "DESCRIBE orders"]:
            assert result(nowhere, sql) == result(client, sql)


def test_information_schema_describes_itself(gateway):
    with gateway.connect(database="information_schema") as client:
        tables = fetch(client, "SHOW FULL TABLES")
        assert ("COLUMNS", "SYSTEM VIEW") in tables
        for name, _ in tables:
            assert result(client, f"SELECT * FROM {name.lower()} LIMIT 0")[0] == [
                row[0] for row in fetch(client, f"DESCRIBE {name}")]


def test_metadata_can_be_prepared(gateway, data):
    with raw_connect(gateway, data.name) as client:
        assert client.query_prepared("SHOW COLUMNS FROM orders WHERE Field = ?", ["ID"]
                                     ).rows[0][0] == b"id"
        assert client.query_prepared(
            "SELECT column_name, ordinal_position FROM information_schema.columns WHERE table_name"
            " = ? AND ordinal_position > ? ORDER BY 2 LIMIT ?", ["orders", "1", 3]).rows == [
                (b"customer_id", 2), (b"total", 3), (b"doubled", 4)]


def test_strict_role_gets_no_metadata(gateway, data):
    with gateway.connect("strict", data.name) as client:
        for sql in ["SHOW DATABASES", "SHOW TABLES", "DESCRIBE orders", "DESCRIBE nothing",
                    "SHOW CREATE TABLE orders", "SHOW INDEX FROM orders", "SHOW TABLE STATUS",
                    "SELECT table_name FROM information_schema.tables",
                    "SELECT x FROM information_schema.nothing"]:
            assert refusal(client, sql)[0] == 1227, sql


def test_explain(gateway, data, direct):
    query = "SELECT quantity FROM order_items WHERE order_id > 1"
    with gateway.connect("planner", data.name) as client:
        plan = result(direct, f"EXPLAIN FORMAT=TRADITIONAL {query}")
        assert result(client, f"EXPLAIN {query}") == plan
        assert '"order_items"' in fetch(client, f"DESCRIBE FORMAT = json {query}")[0][0]
        for sql in ["EXPLAIN SELECT id FROM orders", "EXPLAIN SELECT id FROM paid_orders",
                    f"EXPLAIN {query} AND line IN (SELECT id FROM orders)",
                    f"EXPLAIN ANALYZE {query}", "EXPLAIN DELETE FROM order_items",
                    "EXPLAIN FOR CONNECTION 1", "EXPLAIN SELECT id FROM customers",
                    "EXPLAIN FORMAT=JSON SELECT 1 FROM `Odd ``name'`"]:
            assert refusal(client, sql)[0] == 1227, sql
        assert fetch(client, "EXPLAIN SELECT 1 FROM `Odd ``name'`")
        assert refusal(client, "EXPLAIN SELECT id FROM nothing")[0] == 1146


def all_metadata(client, tables):
    """Every reply that describes the schema, down to its bytes."""
    statements = ["SHOW DATABASES", "SHOW FULL TABLES", "SHOW TABLE STATUS", "SHOW TRIGGERS"]
    statements += [f"{form} {name}" for name in tables for form in [
        "SHOW FULL COLUMNS FROM", "SHOW INDEX FROM", "SHOW CREATE TABLE", "SHOW CREATE VIEW"]]
    statements += [f"SELECT * FROM information_schema.{name.decode()}"
                   for name, in client.query("SHOW TABLES FROM information_schema").rows]
    return {sql: client.query(sql, check=False) for sql in statements}


PLAIN_WORLD = """
CREATE TABLE teams (id INT PRIMARY KEY);
CREATE TABLE staff (id INT AUTO_INCREMENT PRIMARY KEY, team INT, boss INT, mail VARCHAR(40),
                    grade INT, KEY (team), CONSTRAINT own FOREIGN KEY (team) REFERENCES teams (id));
CREATE VIEW leads AS SELECT id FROM staff"""

HIDDEN_ADDITIONS = """
CREATE TABLE CANARY_bosses (id INT PRIMARY KEY, team INT,
                            CONSTRAINT CANARY_in FOREIGN KEY (team) REFERENCES teams (id));
ALTER TABLE staff ADD CANARY_pay INT NOT NULL DEFAULT 7 AFTER id, ADD CANARY_twice INT AS (id2 * 2),
    ADD id2 INT, ADD UNIQUE CANARY_pair (grade, CANARY_pay), ADD KEY CANARY_mail (mail),
    ADD CONSTRAINT CANARY_check CHECK (CANARY_pay > 0),
    MODIFY mail VARCHAR(90) DEFAULT 'CANARY@example.com';
ALTER TABLE staff ADD KEY CANARY_boss (boss, id2),
    ADD CONSTRAINT CANARY_out FOREIGN KEY (boss) REFERENCES CANARY_bosses (id);
CREATE TRIGGER CANARY_trigger BEFORE INSERT ON staff FOR EACH ROW SET NEW.id2 = 1;
CREATE PROCEDURE CANARY_routine() SELECT 1;
CREATE OR REPLACE VIEW leads AS SELECT id FROM staff WHERE CANARY_pay > 9;
INSERT INTO staff (id, grade) VALUES (4711, 1)"""


def test_hidden_things_change_no_reply(server, start_gateway):
    def replies(world):
        settings = simple_settings(
            world, table(world, "teams"), table(world, "leads"),
            table(world, "staff", columns=["id", "team", "boss", "mail", "grade"],
                  masks=[{"column": "mail", "kind": "email"}], filter="grade > 1"))
        settings["roles"][0]["views"] = [{"schema": world.name, "view": "mine",
                                          "sql": f"SELECT id FROM {world.name}.staff AS CANARY"}]
        with raw_connect(start_gateway(settings), world.name) as client:
            return all_metadata(client, ["teams", "staff", "leads", "mine", "CANARY_bosses"])

    with Database(server, PLAIN_WORLD) as world:
        plain = replies(world)
        world.run(HIDDEN_ADDITIONS)
        with Database(server, "CREATE TABLE CANARY (n INT)"):
            assert replies(world) == plain
    assert (b"mine", b"VIEW") in plain["SHOW FULL TABLES"].rows
    assert b"FOREIGN KEY (`team`)" in plain["SHOW CREATE TABLE staff"].rows[0][1]
    assert "CANARY" not in str([reply.rows for reply in plain.values()])


def test_reload_changes_the_metadata_of_open_connections(data, start_gateway):
    gateway = start_gateway(simple_settings(data, table(data, "orders")))
    with raw_connect(gateway, data.name) as client:
        tables, columns = client.prepare("SHOW TABLES"), client.prepare("DESCRIBE orders")
        assert client.execute(tables).rows == [(b"orders",)]
        gateway.reload(simple_settings(data, table(data, "customers")))
        assert client.execute(tables).rows == [(b"customers",)]
        assert client.execute(columns, check=False).error.number == 1146


def test_sqlite_tables_are_described_as_mysql_would(gateway):
    with gateway.connect("notes") as client:
        assert fetch(client, "SHOW DATABASES") == [("information_schema",), ("main",)]
        assert result(client, 'SHOW TABLES LIKE "N%"') == (["Tables_in_main (N%)"], [("notes",)])
        assert fetch(client, 'DESCRIBE "Authors"') == [
            ("id", "bigint", "NO", "PRI", None, ""),
            ("name", "varchar(40)", "NO", "UNI", "a'\\b", ""),
            ("born", "date", "YES", "", None, ""),
            ("rating", "decimal(3,1)", "YES", "", "2.5", ""),
            ("anything", "text", "YES", "", None, "")]
        assert fetch(client, "SHOW CREATE TABLE `main`.`notes`") == [("notes", (
            "CREATE TABLE `notes` (\n  `id` bigint NOT NULL,\n  `author` bigint,\n  `body` text,\n"
            "  `reviewer` bigint,\n  PRIMARY KEY (`id`),\n  CONSTRAINT `notes_author_authors_fk`"
            " FOREIGN KEY (`author`) REFERENCES `authors` (`id`) ON DELETE CASCADE\n"
            ") ENGINE=SQLite DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin"))]
        assert fetch(client, "SELECT CONCAT(table_name, '.') || IF(column_key = 'pri', column_name,"
                             " '') FROM information_schema.columns WHERE table_name = \"NOTES\""
                             " LIMIT 1") == [("notes.id",)]
        assert "USING INTEGER PRIMARY KEY" in str(
            fetch(client, "EXPLAIN SELECT body FROM notes WHERE id = 1"))


def test_sqlites_quoting_holds_without_a_mysql_driver(gateway):
    done = gateway.cli("query", "--agent", "notes", "--json",
                       "SELECT \"table_name\" || '\\' FROM information_schema.tables"
                       " WHERE table_schema = 'main'")
    assert json.loads(done.stdout)["rows"] == [["authors\\"], ["notes\\"]]


def test_sqlite_metadata_has_nothing_hidden(gateway):
    with raw_connect(gateway, user="notes") as client:
        replies = all_metadata(client, ["authors", "notes"])
        assert len(replies["SELECT * FROM information_schema.STATISTICS"].rows) == 3
        assert "CANARY" not in str(replies)


def test_mysqls_dialect_never_reaches_a_sqlite_file(gateway):
    with gateway.connect("notes") as client:
        assert refusal(client, "SELECT information_schema.id / 2"
                               " FROM notes AS information_schema")[0] == 1235
