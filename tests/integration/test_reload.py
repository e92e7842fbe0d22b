"""A gateway that runs while its configuration, and its databases' schemas, change."""
import contextlib
import os
import re
import secrets
import socket
import sqlite3
import ssl
import subprocess

import pymysql
import pytest

from harness import (SECRET, Certificates, Database, agent, datasource, fetch, free_port, role,
                     simple_settings, table, wait_until)
from harness.mcp import HttpClient
from harness.raw import Command, ServerError, command, raw_connect

pytestmark = pytest.mark.threads

NO_SUCH_TABLE, NO_SUCH_COLUMN, UNAVAILABLE = 1146, 1054, 1429


def outcome(connection, sql):
    """The rows, or the error's number."""
    try:
        return fetch(connection, sql)
    except pymysql.MySQLError as error:
        return error.args[0]


def test_what_is_revoked_is_gone_for_open_connections(shop, start_gateway):
    gateway = start_gateway({**simple_settings(shop), "workers": 2}, http=True)
    with raw_connect(gateway, shop.name) as client, HttpClient(gateway, "agent") as over_http:
        salary, email, count = map(client.prepare, [
            "SELECT salary FROM payroll", "SELECT email FROM people WHERE id = 1",
            "SELECT COUNT(*) FROM orders"])
        assert len(client.execute(salary).rows) == 2
        cursor = client.prepare("SELECT id FROM payroll")
        columns = client.execute(cursor, cursor=True).columns
        assert len(client.fetch(cursor, columns, 1).rows) == 1
        assert over_http.rows("SELECT COUNT(*) FROM payroll") == [[2]]

        assert "reloaded" in gateway.reload(simple_settings(
            shop, table(shop, "people", masks=[{"column": "email", "kind": "email"}]),
            table(shop, "orders", filter="id <= 9"), limits={"max_rows": 5}) | {"workers": 2})

        with pytest.raises(ServerError, match=str(NO_SUCH_TABLE)):
            client.execute(salary)
        with pytest.raises(ServerError):
            client.fetch(cursor, columns, 1)
        assert client.execute(email).rows[0][0] == b"a***@example.com"
        assert client.execute(count).rows[0][0] == 9
        assert client.query("SELECT id FROM orders", check=False).error.number == 1104
        assert [row[0] for row in client.query("SHOW TABLES").rows] == [b"orders", b"people"]
        assert over_http.query("SELECT 1 FROM payroll")["error"]["code"] == "NO_SUCH_TABLE"


@pytest.mark.only("mariadb")
def test_a_secret_is_rotated_without_a_gap(shop, start_gateway):
    def with_secrets(*variables):
        return simple_settings(shop, password_env=list(variables))

    gateway = start_gateway(with_secrets("OLD"), env={"OLD": "the old one", "NEW": "the new one"})
    old = gateway.connect(password="the old one")
    gateway.reload(with_secrets("OLD", "NEW"))
    new = gateway.connect(password="the new one")
    assert fetch(old, "SELECT 1") == fetch(gateway.connect(password="the old one"), "SELECT 1")

    gateway.reload(with_secrets("NEW"))
    assert fetch(new, "SELECT 1") == [(1,)]
    with pytest.raises(pymysql.OperationalError):
        fetch(old, "SELECT 1")
    with pytest.raises(pymysql.OperationalError, match="1045"):
        gateway.connect(password="the old one")

    gateway.reload({**with_secrets("NEW"), "agents": [agent("another")]})
    with pytest.raises(pymysql.OperationalError):
        fetch(new, "SELECT 1")
    assert gateway.query("SELECT 1", "another") == [(1,)]


@pytest.mark.only("mariadb")
def test_a_connection_whose_role_is_gone_is_closed(shop, start_gateway):
    settings = {"datasources": [datasource(shop.server), datasource(shop.server, id="more")],
                "roles": [role(), role(name="second", datasource="more")]}
    gateway = start_gateway({**settings, "agents": [agent(roles=["reader", "second"])]})
    with raw_connect(gateway) as kept, raw_connect(gateway, user="agent+more") as revoked:
        gateway.reload({**settings, "agents": [agent()]})
        revoked.socket.settimeout(20)
        assert revoked.is_closed_by_peer() and kept.query("SELECT 1").rows == [(b"1",)]


@pytest.mark.only("mariadb")
def test_a_lowered_time_limit_outranks_what_a_session_has_set(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop))
    with raw_connect(gateway, shop.name) as client:
        client.query("SET max_execution_time = 3000")
        gateway.reload(simple_settings(shop, limits={"timeout_ms": 50}))
        with pytest.raises(ServerError, match="longer than 50 ms"):
            client.query("SELECT SUM(a.id * b.id * c.id * d.id)"
                         " FROM orders a, orders b, orders c, orders d")


@pytest.mark.only("mariadb")
def test_a_bad_file_changes_nothing_and_says_why(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop))
    connection = gateway.connect(database=shop.name)
    narrow = simple_settings(shop, table(shop, "orders"))
    for cause, change in {
        "unknown key 'agnets'": {"agnets": 1},
        "no column 'amuont'": {"roles": [role(table(shop, "orders", columns=["amuont"]))]},
        "no such attribute": {"roles": [role(table(shop, "orders", filter="tenant = :t"))]},
        "'workers' needs a restart": {"workers": 2},
        "'listen' needs a restart": {"listen": f"127.0.0.1:{free_port()}"},
        "'http' needs a restart": {"http": f"127.0.0.1:{free_port()}"},
        "'tls' needs a restart": {"tls": {"certificate": "a.pem", "key": "a.pem"}},
        "'max_request_bytes' needs a restart": {"max_request_bytes": 5000},
        "'plugin' needs a restart": {"plugin": "another.so"},
        "'audit' needs a restart": {"audit": {"results": True}},
    }.items():
        logged = gateway.reload(narrow | change)
        assert re.search(rf"reload failed.*readgate\.conf.*{cause}", logged)
    gateway.config.unlink()
    assert "No such file" in gateway.reload()
    assert fetch(connection, "SELECT COUNT(*) FROM payroll") == [(2,)]

    assert "reloaded" in gateway.reload(narrow)
    assert outcome(connection, "SELECT COUNT(*) FROM payroll") == NO_SUCH_TABLE


@pytest.mark.only("mariadb")
def test_a_reload_takes_a_new_certificate(shop, start_gateway, certificates, tmp_path):
    def with_files(cert, key):
        return {**simple_settings(shop), "tls": {"certificate": cert, "key": key}}

    def connect_trusting(authority):
        return gateway.connect(ssl=ssl.create_default_context(cafile=authority.ca))

    renewed = Certificates(tmp_path)
    gateway = start_gateway(with_files(certificates.cert, certificates.key))
    before = connect_trusting(certificates)
    assert "does not belong" in gateway.reload(with_files(renewed.cert, certificates.key))
    of_another_kind = tmp_path / "ed25519.pem"
    subprocess.run(["openssl", "genpkey", "-algorithm", "ed25519", "-out", of_another_kind],
                   check=True)
    assert "does not belong" in gateway.reload(with_files(renewed.cert, of_another_kind))
    assert "PEM" in gateway.reload(with_files(renewed.key, renewed.key))
    connect_trusting(certificates).ping()

    assert "reloaded" in gateway.reload(with_files(renewed.cert, renewed.key))
    assert fetch(connect_trusting(renewed), "SELECT 1") == fetch(before, "SELECT 1")
    with pytest.raises(pymysql.OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
        connect_trusting(certificates)


@pytest.fixture
def two_tables(server):
    with Database(server, "CREATE TABLE a (id INT, x INT); INSERT INTO a VALUES (1, 2);"
                          "CREATE TABLE b (id INT); INSERT INTO b VALUES (3)") as database:
        yield database


def test_a_new_column_stays_hidden_until_a_reload_grants_it(two_tables, start_gateway):
    settings = simple_settings(two_tables)
    gateway = start_gateway(
        settings | {"datasources": [datasource(two_tables.server, catalog_refresh_s=1)]})
    connection = gateway.connect(database=two_tables.name)
    two_tables.run("ALTER TABLE a ADD y INT DEFAULT 4 FIRST")
    assert fetch(connection, "SELECT * FROM a") == [(1, 2)]
    gateway.wait_for_log("catalog has changed")
    assert fetch(connection, "SELECT * FROM a") == [(1, 2)]
    assert outcome(connection, "SELECT y FROM a") == NO_SUCH_COLUMN

    two_tables.run("CREATE TABLE c (id INT)")
    assert "reloaded" in gateway.reload(simple_settings(two_tables))
    assert fetch(connection, "SELECT * FROM a LEFT JOIN c USING (id)") == [(1, 4, 2)]


def test_a_vanished_column_disables_only_its_table(two_tables, start_gateway):
    settings = simple_settings(two_tables)
    gateway = start_gateway(settings, http=True)
    connection = gateway.connect(database=two_tables.name)
    two_tables.run("ALTER TABLE a DROP x")
    assert outcome(connection, "SELECT x FROM a") == NO_SUCH_COLUMN
    gateway.wait_for_log(r"readgate\.conf:\d+: .*no column 'x'.* disabled")
    assert outcome(connection, "SELECT id FROM a") == NO_SUCH_TABLE
    assert fetch(connection, "SELECT id FROM b") == [(3,)]
    assert 'readgate_disabled_rules{datasource="db"} 1\n' in gateway.get("/metrics")[1]

    # The loss does not stand in the way of other changes, and is not logged again.
    assert "reloaded" in gateway.reload(settings | {"agents": [agent(), agent("second")]})
    two_tables.run("ALTER TABLE a ADD x INT")
    wait_until(lambda: outcome(connection, "SELECT * FROM a") == [(1, None)])
    assert gateway.log.count("disabled") == 1


@pytest.mark.only("mariadb")
def test_a_table_that_is_locked_for_a_change_is_not_taken_for_gone(two_tables, start_gateway):
    gateway = start_gateway(simple_settings(two_tables))
    with raw_connect(two_tables.server, two_tables.name) as changer:
        changer.send(command(Command.QUERY, "CREATE OR REPLACE TABLE b SELECT SLEEP(60) AS id"))
        wait_until(lambda: two_tables.run(
            "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep' AND id = %s",
            [changer.id]))
        gateway.reload()
        gateway.wait_for_log("a table is locked|disabled")
        two_tables.run(f"KILL {changer.id}")
        assert "a table is locked" in gateway.log


@pytest.mark.only("mariadb")
def test_an_agent_whose_filter_stops_fitting_sees_nothing(two_tables, start_gateway):
    gateway = start_gateway(simple_settings(
        two_tables, table(two_tables, "a", filter="x = :x"), attributes={"x": 2}))
    two_tables.run("ALTER TABLE a MODIFY x TEXT; INSERT INTO a VALUES (5, '2nd tenant')")
    gateway.reload()
    gateway.wait_for_log("see no table")
    assert outcome(gateway.connect(), f"SELECT id FROM {two_tables.name}.a") == NO_SUCH_TABLE


@pytest.mark.only("mariadb")
def test_a_silent_datasource_holds_up_no_other(shop, start_gateway):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        stuck = datasource(shop.server, id="stuck", connect_timeout_ms=600_000,
                           hosts=[f"127.0.0.1:{silent.getsockname()[1]}"])

        def granting(name):
            return {"datasources": [stuck, datasource(shop.server)],
                    "roles": [role(table(shop, name)),
                              role(table(shop, name), name="other", datasource="stuck")],
                    "agents": [agent(roles=["reader", "other"], limits={"timeout_ms": 2000})]}

        gateway = start_gateway(granting("orders"))
        assert gateway.query("SELECT COUNT(*) FROM orders") == [(500,)]
        assert "reloaded" in gateway.reload(granting("people"))
        assert outcome(gateway.connect(), "SELECT 1 FROM orders") == NO_SUCH_TABLE
        gateway.stop()


def test_a_database_that_comes_later_is_found_by_the_next_call(start_gateway, tmp_path):
    gateway = start_gateway({
        "datasources": [{"id": "db", "sqlite": tmp_path / "late.db"}], "agents": [agent()],
        "roles": [role({"schema": "main", "table": "t", "columns": ["id"]})]}, http=True)
    connection = gateway.connect()
    assert [outcome(connection, "SELECT id FROM t") for _ in range(3)] == [UNAVAILABLE] * 3
    assert gateway.get("/readyz")[0] == 503 and gateway.log.count("No such file") == 1

    with contextlib.closing(sqlite3.connect(tmp_path / "draft.db")) as database:
        database.executescript("CREATE TABLE t (id INT); INSERT INTO t VALUES (7)")
    (tmp_path / "draft.db").rename(tmp_path / "late.db")
    assert fetch(connection, "SELECT id FROM t") == [(7,)]
    assert gateway.get("/readyz")[0] == 200


@pytest.fixture
def account(server):
    name = f"reader_{secrets.token_hex(4)}"
    server.run(f"CREATE USER {name} IDENTIFIED BY '{SECRET}'")
    yield name
    server.run(f"DROP USER {name}; DROP ROLE IF EXISTS {name}_role")


def test_an_account_that_can_write_is_warned_about(two_tables, account, start_gateway):
    def warning():
        return gateway.cli("check").stderr

    two_tables.run(f"GRANT SELECT ON {two_tables.name}.* TO {account}")
    gateway = start_gateway(simple_settings(two_tables) |
                            {"datasources": [datasource(two_tables.server, user=account)]})
    assert gateway.query("SELECT id FROM b") == [(3,)]
    assert "warning" not in gateway.log + warning()

    by_default = "FOR" if two_tables.server.flavour == "mariadb" else "TO"
    two_tables.run(f"CREATE ROLE {account}_role; GRANT DELETE ON b TO {account}_role;"
                   f"GRANT {account}_role TO {account};"
                   f"SET DEFAULT ROLE {account}_role {by_default} {account}")
    assert "it has DELETE" in warning()
    two_tables.run(f"DROP ROLE {account}_role; GRANT SELECT (id), UPDATE (x) ON a TO {account}")
    gateway.stop()
    gateway.start()
    assert f"'{account}' can write (it has UPDATE ON `{two_tables.name}`.`a`)" in gateway.log


def test_a_reload_reads_the_password_file_again(shop, account, start_gateway, tmp_path):
    shop.run(f"GRANT SELECT ON {shop.name}.* TO {account}")
    (tmp_path / "password").write_text("not the password")
    gateway = start_gateway(simple_settings(shop) | {"datasources": [datasource(
        shop.server, user=account, password_env=None, password_file=tmp_path / "password")]})
    connection = gateway.connect()
    assert outcome(connection, "SELECT COUNT(*) FROM orders") == UNAVAILABLE
    assert "Access denied" in gateway.log and "not the password" not in gateway.log

    (tmp_path / "password").write_bytes(f"\ufeff{SECRET}\r\n".encode())
    gateway.reload()
    assert fetch(connection, "SELECT COUNT(*) FROM orders") == [(500,)]


@pytest.mark.only("mariadb")
def test_replaced_pools_are_closed(shop, start_gateway):
    def descriptors():
        return len(os.listdir(f"/proc/{gateway.pid}/fd"))

    gateway = start_gateway(simple_settings(shop))
    connection = gateway.connect()
    fetch(connection, "SELECT id FROM people")
    before = descriptors()
    for size in range(1, 11):
        gateway.reload(simple_settings(shop) |
                       {"datasources": [datasource(shop.server, pool_size=size)]})
        assert len(fetch(connection, "SELECT id FROM people")) == 3
    wait_until(lambda: descriptors() <= before)
