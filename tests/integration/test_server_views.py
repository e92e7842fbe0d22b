"""The database's own views, whose SQL may fail, be cut or follow a setting on what is hidden."""
import pytest

from harness import Gateway, agent, cli, role, write_settings
from harness.process import SECRET
from harness.raw import raw_connect
from stores import ON_ALL_FLAVOURS, as_text, ask

pytestmark = ON_ALL_FLAVOURS

SCRIPT = """
CREATE TABLE stored_notes (id INTEGER PRIMARY KEY, region VARCHAR(9), n INT, grade INT,
                           body VARCHAR(40), made TIMESTAMP NULL);
CREATE INDEX by_grade ON stored_notes (grade, region);
INSERT INTO stored_notes VALUES (1, 'eu', 1, 3, 'one', NULL), (2, 'us', 999, 2, 'CANARY', NULL),
    (3, 'eu', 3, 1, 'three', NULL);
CREATE VIEW plain AS SELECT id, n FROM stored_notes WHERE region = 'eu';
CREATE VIEW computed AS SELECT id, {failing} AS value FROM stored_notes WHERE region = 'eu';
CREATE VIEW nested AS SELECT id, value FROM computed;
CREATE VIEW everyone AS SELECT id, region, {failing} AS value FROM stored_notes;
CREATE VIEW graded AS SELECT id, region, grade FROM stored_notes;
CREATE VIEW ids AS SELECT id FROM stored_notes;
CREATE VIEW recent AS SELECT id FROM stored_notes WHERE made > '2024-01-01';
CREATE VIEW lists AS SELECT region, GROUP_CONCAT(body) AS bodies FROM stored_notes GROUP BY region;
CREATE VIEW all_lists AS SELECT region, bodies FROM lists
"""
OWN = "region = 'eu'"
TABLES = {
    "plain": {"columns": ["id", "n"], "allow_indexes": ["by_grade"]},
    "computed": {"columns": ["id", "value"]}, "ids": {"columns": ["id"]},
    "nested": {"columns": ["id", "value"]}, "recent": {"columns": ["id"]},
    "everyone": {"columns": ["id", "value"], "filter": OWN},
    "graded": {"columns": ["id"], "filter": OWN},
    "lists": {"columns": ["region"]},
}
VIEWS = ["SELECT id, value FROM nested", "SELECT id FROM graded",
         "SELECT id FROM (SELECT id, grade, region FROM stored_notes) n"]

on_servers = pytest.mark.only("mariadb", "mysql")


@pytest.fixture(scope="module")
def store(stores, flavour):
    failing = "json_extract('[]', iif(n > 9, body, '$'))" if flavour == "sqlite" else "EXP(n)"
    return stores.new(SCRIPT.format(failing=failing).rstrip())


def settings(store, tables, views=(), **source):
    rules = [{"schema": store.schema, "table": name, **rule} for name, rule in tables.items()]
    curated = [{"schema": store.schema, "view": f"v{place}", "sql": sql}
               for place, sql in enumerate(views)]
    return {"datasources": [{**store.source, **source}], "agents": [agent()],
            "roles": [role(*rules, views=curated or None, datasource=store.name)]}


@pytest.fixture(scope="module")
def gateway(store):
    with Gateway(settings(store, TABLES, VIEWS)) as running:
        yield running


@pytest.fixture
def client(gateway, store):
    with raw_connect(gateway, store.schema) as connected:
        yield connected


@pytest.fixture
def check(tmp_path):
    return lambda chosen, *more: cli("check", "-c", write_settings(tmp_path / "c.conf", chosen),
                                     *more)


@pytest.fixture
def select_only(store, flavour, server_of):
    """An account that may read the views, but not their SQL."""
    server, user = server_of(flavour), store.name
    server.run(f"CREATE USER {user} IDENTIFIED BY '{SECRET}';"
               f" GRANT SELECT ON {store.schema}.* TO {user}")
    yield user
    server.run(f"DROP USER {user}")


@pytest.mark.parametrize("view", ["computed", "nested", "everyone", "v0"])
def test_a_views_expression_does_not_fail_on_a_hidden_row(client, view):
    reply = ask(client, f"SELECT id FROM {view} WHERE id = 2 AND value > 0")
    assert (reply.rows, reply.error) == ([], None)


def test_a_view_that_can_tell_nothing_is_read_as_it_is(gateway):
    printed = gateway.cli("check", "--agent", "agent", "SELECT n FROM plain").stdout
    assert (printed.count("SELECT"), printed.count("ORDER BY")) == (1, 0)


def test_the_tables_of_a_view_stay_hidden(client):
    assert ask(client, "SELECT id FROM stored_notes").error.number == 1146
    shown = str([client.query(sql).rows for sql in (
        "SHOW TABLES", "SHOW CREATE VIEW plain", "SELECT * FROM information_schema.views")])
    assert "plain" in shown and "stored_notes" not in shown


@pytest.mark.parametrize("view, ids", [("graded", "13"), ("ids", "123"), ("v1", "123"),
                                       ("v2", "123")])
def test_rows_do_not_arrive_in_the_order_of_a_hidden_column(client, view, ids):
    assert as_text(client.query(f"SELECT id FROM {view}").rows) == [(each,) for each in ids]
    assert as_text(client.query(f"SELECT GROUP_CONCAT(id) FROM {view}").rows) == [(",".join(ids),)]


@on_servers
def test_no_setting_moves_a_views_condition_or_cuts_its_hidden_column(client):
    client.query("SET time_zone = '+09:00', group_concat_max_len = 2000")
    for view, setting in ("recent", "time_zone"), ("lists", "group_concat_max_len"):
        assert f"default {setting}" in ask(client, f"SELECT * FROM {view}").error.message
    assert len(client.query("SELECT * FROM plain").rows) == 2


@on_servers
@pytest.mark.parametrize("tables, views", [
    ({"lists": {"columns": ["bodies"], "filter": OWN}}, []),
    ({"all_lists": {"columns": ["bodies"], "filter": OWN}}, []),
    ({}, [f"SELECT bodies FROM lists WHERE {OWN}"]),
    ({}, ["SELECT b FROM (SELECT region, JSON_ARRAYAGG(body) AS b FROM stored_notes GROUP BY 1) g"
          f" WHERE {OWN}"]),
    ({}, ["WITH g AS (SELECT n, GROUP_CONCAT(body) AS b FROM stored_notes GROUP BY n)"
          " SELECT b FROM g JOIN plain USING (n)"]),
])
def test_a_rule_cannot_drop_rows_whose_values_the_server_may_cut(store, check, tables, views):
    done = check(settings(store, tables, views))
    assert done.returncode == 2
    assert "write a curated view that aggregates last" in done.stderr


@on_servers
def test_a_view_may_aggregate_last(store, check):
    done = check(settings(store, {}, [
        f"SELECT GROUP_CONCAT(body) AS b FROM stored_notes WHERE {OWN}",
        "SELECT (SELECT GROUP_CONCAT(body) FROM stored_notes s WHERE s.n = p.n) AS b FROM plain p"
        " WHERE id > 0"]))
    assert done.returncode == 0, done.stderr


@on_servers
def test_a_view_that_the_gateway_cannot_follow_is_still_answered(stores):
    store = stores.new("""
        CREATE TABLE t (id INT); INSERT INTO t VALUES (1);
        CREATE FUNCTION first_id() RETURNS INT DETERMINISTIC RETURN 1;
        CREATE VIEW by_routine AS SELECT id FROM t WHERE id = first_id();
        CREATE VIEW by_user AS SELECT id FROM t WHERE CURRENT_USER() <> '';
        CREATE VIEW by_metadata AS SELECT 1 AS id FROM information_schema.engines LIMIT 1""")
    tables = {name: {"columns": ["id"]} for name in ("by_routine", "by_user", "by_metadata")}
    with Gateway(settings(store, tables)) as gateway:
        for name in tables:
            sql = f"SELECT id FROM {name}"
            assert gateway.query(sql) == [(1,)]
            assert "LIMIT 1844" in gateway.cli("check", "--agent", "agent", sql).stdout


@on_servers
def test_the_worst_is_assumed_of_a_view_whose_sql_is_withheld(store, check, select_only):
    whole = settings(store, {"plain": TABLES["plain"]}, user=select_only)
    done = check(whole, "--agent", "agent", "SELECT n FROM plain WHERE id = 1")
    assert "LIMIT 18446744073709551615" in done.stdout
    done = check(whole)
    assert done.returncode == 0 and "SHOW VIEW" in done.stdout + done.stderr
    done = check(settings(store, {"graded": TABLES["graded"]}, user=select_only))
    assert done.returncode == 2 and "SHOW VIEW" in done.stderr
