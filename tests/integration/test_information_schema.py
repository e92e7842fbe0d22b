"""Queries on information_schema give the server's answer, or are refused."""
import os
import random
from decimal import Decimal
from pathlib import Path

import pymysql
import pytest

from harness import Database, Gateway, fetch, simple_settings

LAYOUTS = (Path(__file__).parent / "layouts.sql").read_text("utf-8")
RANDOM_QUERIES = int(os.environ.get("READGATE_METADATA_QUERIES", 150))

HERE = "table_schema = DATABASE()"
COLUMNS = f"information_schema.columns WHERE {HERE}"
TABLES = f"information_schema.tables WHERE {HERE}"
IN_ORDER = "ORDER BY BINARY table_name, ordinal_position"


@pytest.fixture(scope="module")
def data(server):
    with Database(server, LAYOUTS) as database:
        yield database


@pytest.fixture(scope="module")
def client(data):
    with Gateway(simple_settings(data, limits={"max_rows": 2})) as gateway:
        yield gateway.connect(database=data.name)


@pytest.fixture(scope="module")
def direct(data):
    with data.connect() as connection:
        yield connection


def comparable(cell):
    if isinstance(cell, (Decimal, float)):
        return round(float(cell), 9)
    return cell.decode() if isinstance(cell, bytes) else cell


def result(connection, sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        rows = [tuple(map(comparable, row)) for row in cursor.fetchall()]
        return [column[0] for column in cursor.description], rows


@pytest.mark.parametrize("name, condition, withheld", [
    ("columns", HERE, {"PRIVILEGES"}),
    ("statistics", HERE, {"CARDINALITY"}),
    ("key_column_usage", HERE, set()),
    ("table_constraints", HERE, set()),
    ("referential_constraints", "constraint_schema = DATABASE()", set()),
    ("schemata", "schema_name IN (DATABASE(), 'information_schema')", set()),
    ("tables", HERE, {"VERSION", "ROW_FORMAT", "TABLE_ROWS", "AVG_ROW_LENGTH", "DATA_LENGTH",
                      "MAX_DATA_LENGTH", "INDEX_LENGTH", "DATA_FREE", "AUTO_INCREMENT",
                      "CREATE_TIME", "UPDATE_TIME", "CHECK_TIME", "MAX_INDEX_LENGTH"}),
    ("views", HERE, {"VIEW_DEFINITION", "IS_UPDATABLE", "DEFINER"}),
    ("routines", "routine_schema = DATABASE()", set()),
    ("parameters", "specific_schema = DATABASE()", set()),
    ("triggers", "trigger_schema = DATABASE()", set()),
    ("events", "event_schema = DATABASE()", set()),
    ("check_constraints", "constraint_schema = DATABASE()", set()),
])
def test_table_holds_what_the_servers_does(client, direct, name, condition, withheld):
    def shown(connection):
        labels, rows = result(connection,
                              f"SELECT * FROM information_schema.{name} WHERE {condition}")
        return labels, sorted(([cell for label, cell in zip(labels, row) if label not in withheld]
                               for row in rows), key=str)

    assert shown(client) == shown(direct)


@pytest.mark.parametrize("sql", [
    f"SELECT Table_Name, t.engine FROM INFORMATION_SCHEMA.TABLES t WHERE t.{HERE} ORDER BY 1",
    f"SELECT information_schema.tables.table_name FROM {TABLES} ORDER BY table_name DESC",
    f"SELECT column_name FROM {COLUMNS} AND table_name = 'orders' ORDER BY column_name",
    f"SELECT index_name FROM information_schema.statistics WHERE {HERE} ORDER BY 1",
    *(f"SELECT table_name FROM {TABLES} AND ({condition}) ORDER BY 1" for condition in [
        "table_name = 'ORDERS'", "table_name IN ('ORDERS', 'x')", "table_name LIKE 'ORDER%'",
        "table_name <> 'ORDERS'", "engine = 'innodb '", "BINARY engine = 'innodb'",
        "table_name NOT LIKE 'order|_%' ESCAPE '|'", "table_name BETWEEN 'd' AND 'p'",
        "engine COLLATE utf8mb3_bin = 'innodb'", "NOT table_type <=> 'VIEW'",
        "(table_name, engine) IN (('orders', 'INNODB'), ('customers', 'x'))",
        "table_name REGEXP '^order.$|_item|o.+m'", "table_name NOT RLIKE '(paid|cust)'",
        "(engine IS NULL) XOR table_name LIKE '%orders'", "table_name", "NOT table_name = 0",
        "table_name NOT IN (SELECT table_name FROM information_schema.key_column_usage"
        f" WHERE {HERE} AND referenced_table_name IS NOT NULL)",
        "(table_name, 1) NOT IN (SELECT table_name, 1 FROM information_schema.views"
        f" WHERE {HERE})"]),
    f"SELECT column_name FROM {COLUMNS} AND column_name IN ('GRÖßE', 'grose', 'BIO') {IN_ORDER}",
    f"SELECT column_name FROM {COLUMNS} AND ordinal_position = '2nd' {IN_ORDER}",
    f"SELECT data_type, COUNT(*) AS n FROM {COLUMNS} GROUP BY data_type HAVING n > 1 ORDER BY n, 1",
    f"SELECT DISTINCT is_nullable, LOWER(column_key) AS k FROM {COLUMNS} ORDER BY 1, 2",
    f"SELECT UPPER(column_name) AS c FROM {COLUMNS} HAVING c LIKE 'G%'",
    "SELECT table_name, COUNT(DISTINCT data_type), SUM(is_nullable = 'yes'), MAX(column_name),"
    " AVG(ordinal_position), 100 * SUM(column_key <> '') / COUNT(*),"
    f" CONCAT(ROUND(AVG(LENGTH(column_name)), 2), ' B') FROM {COLUMNS} GROUP BY 1 ORDER BY 1",
    "SELECT table_name, GROUP_CONCAT(column_name, ':', data_type ORDER BY ordinal_position DESC"
    " SEPARATOR ', ') AS a, GROUP_CONCAT(DISTINCT data_type ORDER BY 1) AS b,"
    f" GROUP_CONCAT(DISTINCT is_nullable) AS c FROM {COLUMNS} GROUP BY table_name ORDER BY 1",
    "SELECT column_name, ROW_NUMBER() OVER (PARTITION BY is_nullable ORDER BY column_name) AS r,"
    " COUNT(*) OVER w AS n, LAG(column_name) OVER (ORDER BY ordinal_position) AS p"
    f" FROM {COLUMNS} AND table_name = 'orders' WINDOW w AS (PARTITION BY data_type) {IN_ORDER}",
    "SELECT t.table_name, (SELECT COUNT(*) FROM information_schema.statistics s WHERE"
    " s.table_schema = t.table_schema AND s.table_name = t.table_name) AS n,"
    f" (SELECT column_name FROM information_schema.columns c WHERE c.{HERE} AND c.table_name ="
    " t.table_name AND ordinal_position = 2) AS c"
    f" FROM information_schema.tables t WHERE t.{HERE} ORDER BY 1",
    "SELECT c.column_name, k.referenced_table_name FROM information_schema.columns c LEFT JOIN"
    " information_schema.key_column_usage k USING (table_schema, table_name, column_name)"
    f" WHERE c.{HERE} AND c.table_name = 'order_items' ORDER BY 1, 2",
    f"WITH c (t, n) AS (SELECT table_name, COUNT(*) FROM {COLUMNS} GROUP BY table_name)"
    " SELECT d.t, n FROM (SELECT * FROM c) d WHERE n > 3 ORDER BY n DESC, t LIMIT 1, 2",
    f"SELECT COUNT(*) FROM (SELECT table_name FROM {TABLES} UNION SELECT 'ORDERS') names",
    f"SELECT table_name AS x FROM {TABLES} UNION ALL SELECT 7 ORDER BY x",
    f"(SELECT table_name AS x FROM {TABLES} ORDER BY 1 LIMIT 1) UNION ALL"
    f" (SELECT engine FROM {TABLES} ORDER BY 1 DESC LIMIT 1)",
    f"SELECT table_name AS t FROM {TABLES} ORDER BY BINARY t",
    f"SELECT 1 FROM {TABLES} AND table_name COLLATE utf8mb3_general_ci = 'ORDERS'",
    f"SELECT ROUND(2.5), ROUND(2.5e0), CAST(-2.5 AS SIGNED), ROUND(1.005, 2) FROM {TABLES}",
    f"SELECT table_name FROM {TABLES} ORDER BY FIELD(table_name, 'orders', 'customers') DESC, 1",
])
def test_query_gives_the_servers_answer(client, direct, sql):
    assert result(client, sql) == result(direct, sql), sql


@pytest.mark.parametrize("sql, named", [
    (f"SELECT MD5(table_name) FROM {TABLES}", "MD5"),
    (f"SELECT table_name FROM {TABLES} AND update_time > NOW()", "NOW"),
    (f"SELECT table_name FROM {TABLES} AND table_name REGEXP '[0-9]+'", "REGEXP"),
    (f"SELECT CAST(create_time AS DATE) FROM {TABLES}", "CAST"),
    (f"SELECT version | 1 FROM {TABLES}", "version | 1"),
    (f"SELECT table_name FROM {TABLES} AND table_name IN ('a', 0)", "numbers"),
    (f"SELECT engine FROM {TABLES} GROUP BY engine WITH ROLLUP", "ROLLUP"),
    (f"SELECT 1 FROM {TABLES} AND version > ALL (SELECT version FROM {TABLES})", "ALL"),
    (f"WITH RECURSIVE r AS (SELECT 1 AS n FROM {TABLES} UNION SELECT n FROM r) SELECT n FROM r",
     "recursive"),
    (f"SELECT 18446744073709551615 FROM {TABLES}", "BIGINT"),
    (f"SELECT engine AS e FROM {TABLES} UNION SELECT 'a' ORDER BY LOWER(e)", "ordering a set"),
    (f"SELECT id FROM orders, {TABLES}", "both"),
])
def test_what_has_no_equivalent_is_refused_by_name(client, sql, named):
    with pytest.raises(pymysql.MySQLError) as raised:
        fetch(client, sql)
    assert raised.value.args[0] == 1235 and named in raised.value.args[1]


def test_second_row_of_a_scalar_subquery_is_an_error(client):
    with pytest.raises(pymysql.MySQLError, match="more than 1 row"):
        fetch(client, f"SELECT (SELECT table_name FROM {TABLES})")


def test_sizes_are_null(client):
    assert fetch(client, "SELECT SUM(table_rows), ROUND(SUM(data_length + index_length) / 1024, 2),"
                         f" MAX(auto_increment) FROM {TABLES}") == [(None, None, None)]


def test_result_has_a_cap_in_bytes_and_work_a_deadline(client):
    columns = "information_schema.columns"
    with pytest.raises(pymysql.MySQLError, match="1104"):
        fetch(client, f"SELECT CONCAT(a.column_name, '{'x' * 5000}') FROM {columns} a, {columns} b")
    with pytest.raises(pymysql.MySQLError, match="3024"):
        fetch(client, "SET STATEMENT max_statement_time = 0.05 FOR SELECT COUNT(*)"
                      f" FROM {columns} a, {columns} b, {columns} c, {columns} d")


# T is text, N a whole number, D a decimal and B a truth value.
GRAMMAR = {
    "T": ["column_name", "is_nullable", "extra", "collation_name", "'ID'", "'e'", "''", "' é '",
          "'a,id'", None, "CONCAT({T}, {N}, {T})", "CONCAT_WS({T}, {T}, {T})", "UPPER({T})",
          "LCASE({T})", "IF({B}, {T}, {N})", "IFNULL({T}, {T})", "COALESCE(NULL, {T}, {N})",
          "NULLIF({T}, {T})", "LEFT({T}, {N})", "RIGHT({T}, {N})", "SUBSTRING({T}, {N})",
          "SUBSTRING({T} FROM {N} FOR {N})", "SUBSTRING_INDEX({T}, '_', {N})", "TRIM({T})",
          "LTRIM({T})", "RTRIM({T})", "TRIM(LEADING 'i' FROM {T})", "TRIM(TRAILING 'at' FROM {T})",
          "REPLACE({T}, {T}, 'e')", "CAST({N} AS CHAR)", "CAST({T} AS CHAR(3))", "CONCAT({D})",
          "CASE {T} WHEN {T} THEN {T} ELSE {T} END", "CASE WHEN {B} THEN {N} ELSE {T} END"],
    "N": ["CAST(ordinal_position AS SIGNED)", "CAST(numeric_scale AS SIGNED)", "0", "2", "-3", None,
          "({N} + {N})", "({N} - {N})", "({N} * {N})", "({N} DIV {N})", "({N} % {N})",
          "MOD({N}, 3)", "ABS({N})", "(- {N})", "LENGTH({T})", "CHAR_LENGTH({T})",
          "LOCATE('E', {T})", "LOCATE('a', {T}, {N})", "INSTR({T}, 'ID')", "POSITION('_' IN {T})",
          "LEAST({N}, {N})", "GREATEST({N}, {N})", "FIELD({T}, {T}, 'id')",
          "FIND_IN_SET({T}, 'no,ID')", "CAST({D} AS SIGNED)", "FLOOR({D})", "CEIL({D})",
          "ROUND({D})", "({B})"],
    "D": ["1.5", "0.25", None, "({N} / 8)", "({D} + {N})", "({D} * {N})", "ROUND({D}, 1)",
          "CAST({N} AS DECIMAL(20, 2))"],
    "B": ["TRUE", "column_name LIKE '%A_'", None, "({T} = {T})", "({T} < {T})", "({T} <=> {T})",
          "({N} >= {N})", "({N} = {T})", "({D} > {N})", "({T} LIKE CONCAT('%', {T}, '%'))",
          "({T} IN ({T}, {T}))", "({N} BETWEEN {N} AND {D})", "({T} IS NULL)", "ISNULL({N})",
          "({B} AND {B})", "({B} OR {N})", "({B} XOR {B})", "(NOT {N})", "({N} IS NOT TRUE)"],
}


def expression(generator, kind, depth):
    """A kind's choices before None have no operands."""
    choices = GRAMMAR[kind]
    split = choices.index(None)
    start, *parts = generator.choice(choices[split + 1:] if depth else choices[:split]).split("{")
    return start + "".join(
        expression(generator, part[0], generator.randrange(depth)) + part[2:] for part in parts)


def test_random_expressions_have_the_servers_values(client, direct):
    generator = random.Random(7)
    compared = 0
    for _ in range(RANDOM_QUERIES):
        sql = (f"SELECT {expression(generator, generator.choice('TTNDB'), 3)} AS x FROM {COLUMNS}"
               " AND table_name = 'customers' ORDER BY ordinal_position")
        try:
            expected = result(direct, sql)
        except pymysql.MySQLError:
            continue
        assert result(client, sql) == expected, sql
        compared += 1
    assert compared > RANDOM_QUERIES * 0.8
