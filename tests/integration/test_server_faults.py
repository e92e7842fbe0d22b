"""SQL that the servers answer wrongly once a table is a derived one is mended, or refused."""
import random

import pytest
from pymysql.constants import FIELD_TYPE

from harness import Gateway, agent, role
from harness.raw import raw_connect
from stores import ask

# One table of each kind of guard, with the same rows.
RULES = {"filtered": {"filter": "id > 0"},
         "masked": {"masks": [{"column": "pin", "kind": "redact"}]}}
COLUMNS = ["id", "a", "b", "s", "day", "moment", "pin", "f"]
GROUPS = "(SELECT a, MIN(b) AS least, COUNT(pin) AS pins FROM {t} GROUP BY a, s LIMIT 999) t"


def table_script(name, count):
    rng = random.Random(count)
    rows = ", ".join(f"({row}, {rng.randrange(6)}, {rng.randrange(9)}, '{rng.randrange(9)}',"
                     f" '{day}', '{day}', 'x', 0.8)"
                     for row in range(1, count + 1)
                     for day in [rng.choice(["0000-00-00", "2024-01-01"])])
    return (f"CREATE TABLE {name} (id INT PRIMARY KEY, a INT, b INT, s VARCHAR(9),"
            " day DATE NOT NULL, moment DATETIME NOT NULL, pin VARCHAR(9), f FLOAT, KEY (a));"
            f" INSERT INTO {name} VALUES {rows}")


@pytest.fixture(scope="module")
def store(stores):
    tables = [table_script("few", 6), *(table_script(name, 30) for name in RULES)]
    return stores.new(";".join(["SET sql_mode = ''", *tables]))


@pytest.fixture(scope="module")
def client(store):
    tables = [{"schema": store.schema, "table": name, "columns": COLUMNS, **rule}
              for name, rule in {**RULES, "few": {}}.items()]
    with (Gateway({"datasources": [store.source], "agents": [agent()],
                   "roles": [role(*tables, datasource=store.name)]}) as gateway,
          raw_connect(gateway, store.schema) as connected):
        connected.query("SET sql_mode = ''")
        store.client.query("SET sql_mode = ''")
        yield connected


def assert_answer(client, store, sql, reference):
    expected = sorted(store.rows(reference), key=repr)
    assert sorted(client.query(sql).rows, key=repr) == expected != []


@pytest.mark.parametrize("table", RULES)
@pytest.mark.parametrize("sql", [
    "SELECT id, pin IS NULL FROM {t} WHERE day IS NULL",
    "SELECT id, pin IS NULL FROM {t} WHERE ISNULL(moment) OR id = 1",
    "SELECT id, pin IS NULL FROM {t} WHERE day IS NOT NULL",
    "SELECT id, pin IS NULL FROM {t} WHERE NOT (moment IS NOT NULL OR id = 9)",
    "SELECT id, pin IS NULL FROM {t} WHERE NOT day IS NULL AND EXP(b)",
    "SELECT t.id, t.pin IS NULL FROM few JOIN {t} t ON t.day IS NULL OR t.id = 1 AND EXP(t.b)",
    "SELECT x.* FROM (SELECT day, pin IS NULL, id FROM {t}) x WHERE day IS NULL OR id = 1",
    "SELECT id, pin IS NULL, day IS NULL FROM {t}",
    "SELECT t.id, t.pin IS NULL FROM few LEFT JOIN {t} t ON t.id = few.b WHERE t.moment IS NULL",
    "SELECT t.id, t.pin IS NULL FROM {t} t LEFT JOIN few ON few.id = t.b"
    " WHERE t.id > 2 AND (few.day IS NULL OR EXP(t.b) < 0)",
])
def test_a_zero_in_a_not_null_date_is_found_as_the_server_finds_it(client, store, table, sql):
    assert_answer(client, store, sql.format(t=table), sql.format(t=table))


@pytest.mark.parametrize("table", RULES)
@pytest.mark.parametrize("subquery", ["(SELECT u.b FROM few u WHERE u.a = t.a AND u.id = 2)",
                                      "EXISTS (SELECT 1 FROM few u WHERE u.a = t.a AND u.id = 2)"])
def test_a_groups_subquery_sees_that_group(client, store, table, subquery):
    groups = GROUPS.format(t=table)
    assert_answer(client, store,
                  f"SELECT a, MIN(b) + {subquery}, COUNT(pin) FROM {table} t GROUP BY t.a, t.s",
                  f"SELECT a, least + {subquery}, pins FROM {groups}")
    assert_answer(client, store,
                  f"SELECT a, COUNT(pin) FROM {table} t GROUP BY t.a, t.s"
                  f" HAVING MIN(b) + {subquery} > 3",
                  f"SELECT a, pins FROM {groups} WHERE least + {subquery} > 3")


@pytest.mark.parametrize("test, is_refused_by", [
    ("IN (SELECT b FROM few)", ["mariadb"]), ("<> ALL (SELECT id FROM few)", ["mariadb"]),
    (">= ALL (SELECT b FROM few)", []),
    ("IN (SELECT b FROM few WHERE few.a <> t.a)", ["mariadb", "mysql"]),
    ("> ANY (SELECT b FROM few WHERE few.a <> t.a)", ["mariadb", "mysql"]),
])
def test_a_test_of_a_group_against_a_subquery_is_right_or_refused(client, store, flavour, test,
                                                                  is_refused_by):
    sql = f"SELECT a, MIN(b) {test} FROM filtered t GROUP BY t.a, t.s"
    advised = f"SELECT a, least {test} FROM {GROUPS.format(t='filtered')}"
    (version,), = store.rows("SELECT VERSION()")
    if flavour in is_refused_by or (is_refused_by and version < b"8.4"):
        assert "Group in a derived table" in ask(client, sql).error.message
    else:
        assert_answer(client, store, sql, advised)
    assert_answer(client, store, advised.replace(" LIMIT 999", ""), advised)


def test_the_greatest_float_has_the_same_digits_under_every_plan(client):
    for hint in "FORCE", "IGNORE":
        reply = client.query(f"SELECT MAX(f) FROM filtered {hint} INDEX (a) WHERE a > 4 GROUP BY a")
        assert (reply.columns[0].type, reply.rows) == (FIELD_TYPE.FLOAT, [(b"0.8",)])


def test_a_subquery_keeps_its_condition_on_a_table_that_is_computed_apart(stores):
    """Whether MySQL drops it depends on the plan, and on the places of the tables in the query."""
    condition = "n IN (SELECT n FROM (SELECT n, MAX(id) AS id FROM tags GROUP BY n) g WHERE id < 2)"
    rows = ", ".join(f"({row}, {row % 2}, {row % 5})" for row in range(1, 41))
    store = stores.new(f"""
        CREATE TABLE tags (id INT, n INT); INSERT INTO tags VALUES (1, 1), (2, 0);
        CREATE TABLE notes (id INT PRIMARY KEY, n INT, k INT); INSERT INTO notes VALUES {rows};
        CREATE VIEW served AS SELECT id, k FROM notes WHERE {condition};
        CREATE TABLE others LIKE notes; INSERT INTO others SELECT * FROM notes;
        ANALYZE TABLE tags, notes, others""")
    tables = [{"schema": store.schema, "table": name, "columns": ["id", "k"], "filter": own}
              for name, own in [("notes", condition), ("served", None), ("others", "n < 9")]]
    with Gateway({"datasources": [store.source], "agents": [agent()],
                  "roles": [role(*tables, datasource=store.name)]}) as gateway:
        for table in "notes", "served":
            for joined in (f"others a LEFT JOIN {table} t", f"others a JOIN {table} t",
                           f"{table} t JOIN others a", f"{table} t RIGHT JOIN others a"):
                found = gateway.query(f"SELECT t.id FROM {joined} ON a.id = t.k WHERE a.k > 0")
                assert {row % 2 for row, in found if row} == {1}, joined


@pytest.mark.only("mysql")
def test_distinct_keeps_its_order_when_its_temporary_table_is_on_disk(stores, store, start_gateway):
    rules = {**RULES, "few": {}, "filtered": {"filter": "id IN (SELECT id FROM masked)"}}
    tables = [{"schema": store.schema, "table": name, "columns": COLUMNS, **rule}
              for name, rule in rules.items()]
    statements = [f"SELECT DISTINCT {items} FROM {name} ORDER BY {keys}{limit}"
                  for name in rules for limit in ("", " LIMIT 3 OFFSET 1")
                  for items, keys in [("id", "id DESC"), ("a", "1 DESC"), ("a, b", "a DESC"),
                                      ("b, a", "a")]
                  if name != "few" or not limit]
    statements += ["SELECT DISTINCT a, b FROM few FORCE INDEX (a) ORDER BY a DESC",
                   "SELECT MAX(id) FROM (SELECT DISTINCT id FROM filtered"
                   " ORDER BY id DESC LIMIT 5 OFFSET 1) t"]
    stores.server.run("SET GLOBAL big_tables = 1")
    try:
        gateway = start_gateway({"datasources": [store.source], "agents": [agent()],
                                 "roles": [role(*tables, datasource=store.name)]})
        with raw_connect(gateway, store.schema) as client:
            for sql in statements:
                key = -1 if "b, a" in sql else 0
                assert [row[key] for row in client.query(sql).rows] == [
                    row[key] for row in store.rows(sql)], sql
    finally:
        stores.server.run("SET GLOBAL big_tables = DEFAULT")
