"""Row filters and curated views: each agent gets its own rows, however it asks."""
import pytest
from pymysql.constants import FIELD_TYPE

from harness import Gateway, agent, role
from harness.raw import raw_connect
from stores import ON_ALL_FLAVOURS, as_text, ask

pytestmark = ON_ALL_FLAVOURS

ODD_NAME = "o'brien\\\" */ --"
ODD_REGIONS = ["eu' OR '1'='1", "\\", "\\' OR 1 -- ", "?", ":agent", "é😀"]
SCRIPT = """
CREATE TABLE orders (id INT PRIMARY KEY, region VARCHAR(30), owner VARCHAR(30), n INT,
                     body VARCHAR(30), made TIMESTAMP NULL);
CREATE INDEX orders_body ON orders (body);
INSERT INTO orders VALUES (1, 'eu', 'eu', 1, 'one', '2024-01-01 12:00:00'),
    (2, 'us', 'us', 999, 'CANARY', '2024-01-02 12:00:00'),
    (3, 'eu', 'us', 3, 'three', '2024-01-03 12:00:00'), (4, NULL, NULL, 999, 'CANARY', NULL);
CREATE TABLE numbers (id INT PRIMARY KEY);
INSERT INTO numbers VALUES (1), (2), (3), (4);
CREATE TABLE details (id INT PRIMARY KEY, order_id INT);
INSERT INTO details VALUES (11, 1), (12, 2), (13, 3);
CREATE TABLE parcels (id INTEGER PRIMARY KEY, order_id INT);
CREATE INDEX parcels_order ON parcels (order_id);
INSERT INTO parcels SELECT a.id * 100 + b.id * 10 + c.id, 2 FROM numbers a, numbers b, numbers c;
INSERT INTO parcels VALUES (1, 3), (2, 1), (3, 3);
CREATE TABLE events (id INT PRIMARY KEY, level INT, made TIMESTAMP NULL);
INSERT INTO events VALUES (1, 1, '2024-01-01 23:00:00'), (2, 7, '2024-01-02 01:00:00');
CREATE TABLE staff (id INT PRIMARY KEY, salary INT, bonus INT, grade INT, note VARCHAR(200));
CREATE INDEX staff_salary ON staff (salary);
CREATE INDEX staff_bonus ON staff (bonus);
CREATE INDEX staff_grade ON staff (grade);
INSERT INTO staff VALUES (1, 30, 2, 3, ''), (2, 10, 3, 2, ''), (3, 20, 1, 1, '');
"""


def text_literal(flavour, text):
    digits = text.encode().hex()
    return f"CAST(x'{digits}' AS TEXT)" if flavour == "sqlite" else f"_utf8mb4 x'{digits}'"


@pytest.fixture(scope="module")
def store(stores, flavour):
    odd_rows = [f"INSERT INTO orders (id, region, owner) VALUES ({100 + place},"
                f" {text_literal(flavour, region)}, {text_literal(flavour, ODD_NAME)})"
                for place, region in enumerate(ODD_REGIONS)]
    return stores.new(SCRIPT + ";".join(odd_rows))


def reader(store):
    def table(name, columns, **keys):
        return {"schema": store.schema, "table": name, "columns": columns, **keys}

    def view(name, sql):
        return {"schema": store.schema, "view": name, "sql": sql}

    return role(
        table("orders", ["id", "n", "body"], filter="region = :region"),
        table("numbers", ["id"]),
        table("details", ["id"],
              filter="order_id IN (SELECT id FROM orders WHERE region = :region)"),
        table("parcels", ["id"], allow_indexes=["parcels_order"],
              filter="order_id IN (SELECT id FROM orders WHERE id IN (1, 3))"),
        table("events", ["id"], filter="level <= :level OR made < '2024-01-02'"),
        table("staff", ["id", "bonus"], masks=[{"column": "bonus", "kind": "redact"}]),
        views=[
            view("mine", "SELECT id, n * 2 AS twice FROM orders WHERE owner = :agent"),
            view("latest", "WITH own AS (SELECT id FROM orders WHERE region = :region)"
                           " SELECT id FROM own ORDER BY id DESC LIMIT 1"),
            view("badges", "SELECT id FROM staff"),
            view("listed", "SELECT GROUP_CONCAT(id) AS ids FROM numbers HAVING ids <> '1,2,3,4'"),
        ], datasource=store.name, explain=True)


@pytest.fixture(scope="module")
def gateway(store):
    def with_region(name, region):
        return agent(name, attributes={"region": region, "level": 5})

    agents = [with_region("eu", "eu"), with_region("us", "us"), with_region(ODD_NAME, "none"),
              *(with_region(f"odd{place}", text) for place, text in enumerate(ODD_REGIONS))]
    with Gateway({"datasources": [store.source], "roles": [reader(store)],
                  "agents": agents}) as running:
        yield running


@pytest.fixture
def connect(gateway, store):
    return lambda name, **options: raw_connect(gateway, store.schema, name, **options)


@pytest.fixture
def eu(connect):
    with connect("eu") as client:
        yield client


def ids(client, sql, *parameters):
    reply = ask(client, sql, parameters)
    assert reply.error is None
    return [int(first) for first, *_ in as_text(reply.rows)]


@pytest.mark.parametrize("sql", [
    "SELECT id FROM orders",
    "SELECT * FROM {schema}.orders",
    "SELECT id FROM orders WHERE id = 2 OR 1",
    "SELECT id FROM orders WHERE id IN (1, 2, 3, 4)",
    "SELECT numbers.id FROM numbers, orders WHERE numbers.id = orders.id",
    "SELECT id FROM numbers NATURAL JOIN orders",
    "SELECT a.id FROM orders a LEFT JOIN numbers b USING (id)",
    "SELECT a.id FROM numbers a LEFT JOIN orders b ON a.id = b.id WHERE b.n IS NOT NULL",
    "SELECT a.id FROM orders b RIGHT JOIN numbers a ON a.id = b.id WHERE b.n IS NOT NULL",
    "SELECT b.id FROM orders a JOIN orders b ON a.id = 1",
    "SELECT id FROM numbers WHERE id IN (SELECT id FROM orders)",
    "SELECT id FROM numbers WHERE id = 3 OR id IN (SELECT id FROM orders WHERE n < 2)",
    "SELECT id FROM numbers WHERE id % 2 AND NULLIF(id, 0) NOT IN (SELECT id FROM orders"
    " WHERE n > numbers.id)",
    "SELECT id FROM numbers a WHERE EXISTS (SELECT 1 FROM orders WHERE id = a.id)",
    "SELECT id FROM numbers a WHERE (SELECT n FROM orders WHERE id = a.id) > 0",
    "SELECT id FROM (SELECT * FROM (SELECT * FROM orders) a) b",
    "WITH orders AS (SELECT id FROM {schema}.orders) SELECT id FROM orders",
    "WITH RECURSIVE r (id) AS (SELECT 1 UNION SELECT o.id FROM r, orders o) SELECT id FROM r",
    "WITH unread AS (SELECT id FROM orders WHERE n = 1) SELECT id FROM numbers WHERE id IN (1, 3)",
    "SELECT 1 UNION SELECT id FROM orders",
    "SELECT id FROM numbers INTERSECT SELECT id FROM orders",
    "SELECT id FROM (SELECT id, 'eu' AS region FROM orders) orders WHERE region = 'eu'",
    "SELECT id - 10 FROM details",
    "WITH orders AS (SELECT 2 AS id, 'eu' AS region) SELECT id - 10 FROM details",
    "SELECT (SELECT MAX(id) - 10 FROM details WHERE id <= 10 + orders.id)"
    " FROM (SELECT id, 'eu' AS region FROM numbers WHERE id IN (2, 3)) orders",
])
def test_the_filter_holds_at_every_reference(eu, store, sql):
    sql = sql.format(schema=store.schema)
    assert sorted(ids(eu, sql)) == [1, 3]
    assert sorted(int(row[0]) for row in eu.query_prepared(sql).rows) == [1, 3]


def test_one_statement_gives_each_agent_its_own_rows(connect):
    with connect("eu") as eu, connect("us") as us:
        for _ in range(2):
            assert [ids(client, "SELECT id FROM orders") for client in (eu, us)] == [[1, 3], [2]]
            assert [ids(client, "SELECT id FROM mine WHERE twice > ?", 0)
                    for client in (eu, us)] == [[1], [2, 3]]
            assert [ids(client, "SELECT id FROM latest") for client in (eu, us)] == [[3], [2]]


@pytest.mark.only("mariadb")
@pytest.mark.parametrize("condition", ["", "WHERE id > 0"])
def test_ties_that_are_asked_for_are_not_broken(eu, condition):
    sql = f"SELECT id FROM orders {condition} ORDER BY n > 0 FETCH FIRST ROW WITH TIES"
    assert sorted(ids(eu, sql)) == [1, 3]


def test_a_views_limit_comes_before_the_agents_conditions(eu):
    assert ids(eu, "SELECT id FROM latest WHERE id = 1") == []
    assert ids(eu, "WITH own AS (SELECT 2 AS id) SELECT id FROM latest") == [3]


def test_names_and_attributes_stay_values(connect):
    for place in range(len(ODD_REGIONS)):
        with connect(f"odd{place}", collation=8) as client:
            client.query("SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'")
            assert ids(client, "SELECT id FROM orders WHERE id > ?", 0) == [100 + place]
    with connect(ODD_NAME) as client:
        assert ids(client, "SELECT COUNT(*) FROM mine") == [len(ODD_REGIONS)]


def test_an_agent_cannot_write_an_attribute(eu):
    assert ask(eu, "SELECT :region").error.number in (1064, 1235)


def failing_on_hidden_rows(flavour):
    if flavour == "sqlite":
        return "json_extract('[]', iif(n = 999, body, '$')) IS NOT NULL"
    return "EXP(IF(body LIKE 'C%', 1000, 0))"


@pytest.mark.parametrize("sql, expected", [
    ("SELECT id FROM orders WHERE id = 2 AND {}", []),
    ("SELECT id FROM orders WHERE body > 'B' AND body < 'D' AND {}", []),
    ("SELECT id FROM orders GROUP BY id, n, body HAVING {} ORDER BY id", [1, 3]),
    ("SELECT a.id FROM numbers a JOIN orders b ON a.id = b.id AND {} ORDER BY 1", [1, 3]),
])
def test_no_expression_fails_on_a_hidden_row(eu, flavour, sql, expected):
    assert ids(eu, sql.format(failing_on_hidden_rows(flavour))) == expected


def test_no_warning_is_passed_on(eu):
    assert eu.query("SELECT id FROM orders WHERE body = 0").warning_count == 0
    assert eu.warnings() == []


def test_an_error_quotes_nothing_of_a_view(eu, flavour):
    failing = "json_extract('[]', twice)" if flavour == "sqlite" else "EXP(twice * 1000)"
    error = ask(eu, f"SELECT {failing} FROM mine").error
    assert "withheld" in error.message
    assert not any(word in error.message for word in ("orders", "owner", "* 2", "'2'"))


def test_column_definitions_name_the_view_and_not_its_table(eu, store):
    column, = eu.query("SELECT twice FROM mine AS m").columns
    assert column[:5] == (store.schema, "m", "mine", "twice", "twice")


def test_a_computed_integer_is_a_bigint_whatever_the_plan(eu, flavour):
    sql = "SELECT n, MIN(id), -MAX(n), NULLIF(n, 1) FROM orders WHERE n > ? GROUP BY n ORDER BY n"
    reply = eu.query_prepared(sql, [0])
    assert reply.rows == [(1, 1, -1, None), (3, 3, -3, 3)]
    stored = FIELD_TYPE.LONGLONG if flavour == "sqlite" else FIELD_TYPE.LONG
    assert [column.type for column in reply.columns] == [stored, *[FIELD_TYPE.LONGLONG] * 3]


def test_explain_is_refused_on_guarded_tables_only(eu):
    assert eu.query("EXPLAIN SELECT id FROM numbers").rows
    for table in "orders", "mine", "staff":
        assert ask(eu, f"EXPLAIN SELECT id FROM {table}").error.number == 1227


@pytest.mark.parametrize("table", ["staff", "badges", "parcels"])
def test_rows_do_not_arrive_in_the_order_of_a_concealed_column(eu, table):
    assert ids(eu, f"SELECT id FROM {table}") == [1, 2, 3]
    assert eu.query(f"SELECT GROUP_CONCAT(id) FROM {table}").rows == [(b"1,2,3",)]


def test_an_alias_does_not_reach_a_hidden_column_of_its_name(eu):
    assert ids(eu, "SELECT id + 0 AS salary FROM staff ORDER BY -salary") == [3, 2, 1]
    assert ids(eu, "SELECT id + 0 AS salary FROM staff GROUP BY id HAVING salary < 2") == [1]


def test_a_test_for_null_does_not_sort_by_the_masked_column(eu):
    assert ids(eu, "SELECT id FROM staff WHERE bonus IS NOT NULL") == [1, 2, 3]


def test_a_hint_cannot_name_a_concealed_index(eu, flavour):
    hint = "INDEXED BY {}" if flavour == "sqlite" else "FORCE INDEX ({})"
    real, missing = (ask(eu, f"SELECT id FROM staff {hint.format(name)}").error
                     for name in ("staff_bonus", "staff_bogus"))
    assert real == missing._replace(message=missing.message.replace("bogus", "bonus"))
    assert ids(eu, f"SELECT id FROM orders {hint.format('orders_body')} WHERE body = 'one'") == [1]


@pytest.mark.only("mariadb", "mysql")
def test_an_allowed_index_is_used(store, start_gateway):
    staff = {"schema": store.schema, "table": "staff", "columns": ["id"],
             "allow_indexes": ["staff_grade"]}
    gateway = start_gateway({"datasources": [store.source], "agents": [agent()],
                             "roles": [role(staff, datasource=store.name)]})
    assert gateway.query("SELECT id FROM staff") == [(3,), (2,), (1,)]


@pytest.mark.only("mariadb", "mysql")
@pytest.mark.parametrize("setting, table", [("time_zone = '-05:00'", "events"),
                                            ("group_concat_max_len = 2000", "listed")])
def test_a_setting_cannot_change_what_a_guard_lets_through(eu, setting, table):
    before = eu.query(f"SELECT * FROM {table}").rows
    prepared = eu.prepare(f"SELECT * FROM {table}")
    eu.query(f"SET {setting}")
    assert ask(eu, f"SELECT * FROM {table}").error.number == 1227
    assert eu.execute(prepared, check=False).error.number == 1227
    assert ids(eu, "SELECT id FROM orders") == [1, 3]
    eu.query(f"SET {setting.split()[0]} = DEFAULT")
    assert eu.query(f"SELECT * FROM {table}").rows == before


@pytest.mark.only("mariadb")
def test_nor_can_a_setting_for_one_statement(eu):
    sql = "SET STATEMENT time_zone = '-05:00' FOR SELECT id FROM events"
    assert "only with the default time_zone" in ask(eu, sql).error.message
