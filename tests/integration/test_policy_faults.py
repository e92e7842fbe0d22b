"""A wrong policy starts nothing, and is reported with its file, line and cause."""
import re

import pytest

from harness import agent, cli, free_port, role, write_settings
from stores import ON_ALL_FLAVOURS

pytestmark = ON_ALL_FLAVOURS

SCRIPT = """
CREATE TABLE orders (id INT PRIMARY KEY, region VARCHAR(9), shop INT, cost INT, email VARCHAR(40));
CREATE INDEX by_cost ON orders (cost);
CREATE INDEX by_region ON orders (region, id);
CREATE INDEX by_email ON orders (email);
"""


@pytest.fixture(scope="module")
def store(stores):
    return stores.new(SCRIPT)


@pytest.fixture
def start(store, tmp_path):
    """Runs a command on a policy of one table or view. Returns the outcome and the rule's place."""
    def run(command, rule):
        if "sql" in rule:
            rules = {"views": [{"schema": store.schema, "view": "v", **rule}]}
        else:
            rules = {"tables": [{"schema": store.schema, "table": "orders",
                                 "columns": ["id", "email"], **rule}]}
        path = write_settings(tmp_path / "policy.conf", {
            "listen": f"127.0.0.1:{free_port()}", "datasources": [store.source],
            "roles": [{**role(datasource=store.name), **rules}],
            "agents": [agent(attributes={"region": "eu", "shop": 7})]})
        line = next(number for number, text in enumerate(path.read_text().split("\n"), 1)
                    if "schema =" in text)
        return cli(command, "-c", path, timeout=30), f"policy.conf:{line}:"
    return run


def assert_stops(start, rule, cause):
    done, place = start("serve", rule)
    assert done.returncode != 0
    assert any(place in line and cause in line for line in done.stderr.split("\n")), done.stderr


def mask(column, kind):
    return {"column": column, "kind": kind}


@pytest.mark.parametrize("rule, cause", [
    ({"filter": "region = "}, "the filter of"),
    ({"filter": "region = 'eu') OR (1"}, "at character 14"),
    ({"filter": "region = 'eu'; SELECT 1"}, "the filter of"),
    ({"filter": "region = 'eu' UNION SELECT 1"}, "at character 15"),
    ({"filter": "-- region = 'eu'"}, "the filter of"),
    ({"filter": " "}, "filter"),
    ({"filter": "regio = 'eu'"}, "regio"),
    ({"filter": "region = ':region'"}, "without quotes"),
    ({"filter": "region = :tenant"}, "agent 'agent' has no such attribute"),
    ({"filter": "region = ?"}, "the filter of"),
    ({"filter": "id IN (SELECT id FROM nowhere)"}, "nowhere"),
    ({"filter": "SLEEP(1)"}, "SLEEP"),
    ({"filter": "COUNT(*) > 1"}, "the filter of"),
    ({"sql": "SELEC id FROM orders"}, "view "),
    ({"sql": "DELETE FROM orders"}, "view "),
    ({"sql": "SELECT nothing_here FROM orders"}, "nothing_here"),
    ({"sql": "SELECT id FROM orders WHERE region = :tenant"}, ":tenant"),
    ({"sql": "SELECT cost * 2 FROM orders"}, "add AS name"),
    ({"sql": "SELECT id, cost AS ID FROM orders"}, "two columns named"),
    ({"sql": "SELECT table_name FROM information_schema.tables"}, "information_schema"),
    ({"columns": ["id", "emial"]}, "did you mean 'email'"),
    ({"columns": []}, "columns"),
    ({"table": "order"}, "there is no table"),
    ({"schema": "mysql", "table": "user"}, "cannot be granted"),
    ({"allow_indexes": ["by_price"]}, "has no index 'by_price'"),
], ids=lambda value: str(value)[:50])
def test_a_wrong_rule_stops_start_up(start, rule, cause):
    assert_stops(start, rule, cause)


@pytest.mark.only("mariadb", "mysql")
@pytest.mark.parametrize("rule, cause", [
    ({"filter": "region = :shop"}, "put it in quotes"),
    ({"filter": "region IN ('eu', 0)"}, "put it in quotes"),
    ({"filter": "shop = :region"}, "is not a number"),
    ({"filter": "region = USER()"}, "the filter of"),
    ({"filter": "region = @region"}, "the filter of"),
], ids=lambda value: str(value)[:50])
def test_so_does_a_filter_that_would_match_the_wrong_rows(start, rule, cause):
    assert_stops(start, rule, cause)


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("masks, cause", [
    ([mask("cost", "redact")], "not among the columns"),
    ([mask("email", "email"), mask("EMAIL", "null")], "two masks"),
    ([mask("email", "hash")], "mask_key_env"),
    ([mask("email", "stars")], "redact"),
])
def test_so_does_a_wrong_mask(start, masks, cause):
    done, place = start("serve", {"masks": masks})
    line = int(place.split(":")[1]) + len(masks)
    assert done.returncode != 0
    assert f"policy.conf:{line}:" in done.stderr and cause in done.stderr


@pytest.mark.only("sqlite")
def test_sqlites_own_tables_cannot_be_granted(start):
    assert_stops(start, {"table": "SQLITE_master", "columns": ["sql"]}, "cannot be granted")


@pytest.mark.only("sqlite")
def test_a_table_cannot_be_granted_twice(store, tmp_path):
    tables = [{"schema": "main", "table": name, "columns": ["id"]} for name in ("orders", "ORDERS")]
    done = cli("check", "-c", write_settings(tmp_path / "policy.conf", {
        "datasources": [store.source], "roles": [role(*tables, datasource=store.name)],
        "agents": [agent()]}))
    assert done.returncode != 0 and "appears twice" in done.stderr


@pytest.mark.only("sqlite")
def test_a_misspelt_name_in_double_quotes_does_not_become_a_string(start):
    assert_stops(start, {"filter": "\"regio\" <> 'us'"}, "regio")


def test_check_names_the_indexes_that_are_ignored(start):
    done, _ = start("check", {"filter": "region = :region -- the agent's own",
                              "masks": [mask("email", "email")], "allow_indexes": ["by_email"]})
    assert done.returncode == 0, done.stderr
    said = done.stdout + done.stderr
    assert "index 'by_cost'" in said and "by_region" not in said and "by_email" not in said


@pytest.mark.parametrize("condition, remark", [
    ("cost > 2", None), ("cost % shop = 0", "may warn"), ("HEX(region) = '6575'", "may fail")])
def test_check_names_a_filter_that_can_break_on_a_row(start, store, condition, remark):
    done, _ = start("check", {"filter": condition})
    said = re.search("may (warn|fail)", done.stdout + done.stderr)
    assert done.returncode == 0, done.stderr
    if remark == "may warn" and "sqlite" in store.source:
        remark = None
    assert (said and said[0]) == remark
