"""A role's profile and its lists of functions, from the configuration to the wire."""
import pytest

from harness import Gateway, agent, datasource, role, table
from harness.raw import raw_connect


@pytest.fixture(scope="module")
def gateway(shop):
    tables = table(shop, "orders"), table(shop, "people")
    roles = [role(*tables, name="strict", profile="strict", allow_functions=["reverse"]),
             role(*tables, name="tuned", allow_functions=["benchmark"], deny_functions=["upper"])]
    agents = [agent(each["name"], roles=[each["name"]]) for each in roles]
    with Gateway({"datasources": [datasource(shop.server)], "roles": roles,
                  "agents": agents}) as running:
        yield running


def test_the_strict_profile_answers_a_plain_select(gateway, shop):
    sql = ("SELECT REVERSE(p.name), COUNT(*), SUM(o.amount) FROM people p"
           " LEFT JOIN orders o ON o.id % 3 = p.id WHERE p.id < ?"
           " GROUP BY p.name ORDER BY 1 LIMIT ?")
    with raw_connect(gateway, shop.name, "strict") as gated:
        with raw_connect(shop.server, shop.name) as direct:
            assert gated.query_prepared(sql, [3, 5]).rows == direct.query_prepared(sql, [3, 5]).rows
        assert len(gated.query_prepared(sql, [3, 5]).rows) == 2
        gated.query("SET NAMES utf8mb4")
        assert gated.query("SELECT DATABASE()").rows == [(shop.name.encode(),)]


@pytest.mark.parametrize("user, sql, told", [
    ("strict", "SELECT * FROM orders", "* is not allowed in the strict profile (at character 8)"),
    ("strict", "SELECT name FROM people, orders", "hint: write INNER JOIN or LEFT JOIN"),
    ("strict", "SELECT id FROM people WHERE id IN (SELECT id FROM orders)", "a subquery"),
    ("strict", "DESCRIBE orders", "strict profile"),
    ("strict", "SELECT table_name FROM information_schema.tables", "strict profile"),
    ("tuned", "SELECT UCASE(name) FROM people", "UCASE is not allowed for this role"),
    ("tuned", "SELECT SLEEP(0)", "it only spends time"),
])
def test_a_refusal_says_why_and_reaches_no_server(gateway, shop, user, sql, told):
    with raw_connect(gateway, shop.name, user) as connection, shop.server.general_log() as seen:
        error = connection.query(sql, check=False).error
        assert [statement for statement in seen() if f"agent={user}" in statement] == []
    assert error.number == 1227
    assert told in error.message


def test_a_role_can_add_a_built_in(gateway):
    assert gateway.query("SELECT benchmark(1, 1)", user="tuned") == [(0,)]
