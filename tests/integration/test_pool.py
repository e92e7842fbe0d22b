"""Upstream connections: read-only, shared, bounded, and replaced when they break."""
import socket
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest
from pymysql.constants import CLIENT

from harness import (Database, cli, datasource, fetch, free_port, simple_settings, wait_until,
                     write_settings)
from harness.process import LOOPBACK

NUMBERS = "CREATE TABLE numbers (n INT PRIMARY KEY); INSERT INTO numbers VALUES (1), (2), (3)"
COUNT = "SELECT COUNT(*) FROM numbers"


def test_each_statement_sees_the_newest_rows(database, start_gateway):
    database.run(NUMBERS)
    connection = start_gateway(simple_settings(database)).connect(autocommit=False)
    assert fetch(connection, COUNT) == [(3,)]
    database.run("INSERT INTO numbers VALUES (4)")
    assert fetch(connection, COUNT) == [(4,)]


def test_session_refuses_a_write_that_hides_in_a_view(database, start_gateway):
    database.run(NUMBERS)
    database.run("CREATE FUNCTION sneak() RETURNS INT DETERMINISTIC RETURN 1;"
                 " CREATE VIEW sneaky AS SELECT sneak() AS n")
    gateway = start_gateway(simple_settings(database))
    database.run("DROP FUNCTION sneak; CREATE FUNCTION sneak() RETURNS INT DETERMINISTIC"
                 " BEGIN INSERT INTO numbers VALUES (9); RETURN 1; END")
    with pytest.raises(pymysql.MySQLError, match="1792"):
        gateway.query("SELECT n FROM sneaky")
    assert database.run(COUNT) == [(3,)]


def test_login_offers_no_local_files_and_no_multiple_statements(shop, tmp_path):
    with (socket.create_server((LOOPBACK, 0)) as listener, ThreadPoolExecutor() as threads,
          socket.create_connection((shop.server.host, shop.server.port)) as real):
        source = datasource(shop.server, hosts=[f"{LOOPBACK}:{listener.getsockname()[1]}"])
        config = write_settings(tmp_path / "readgate.conf",
                                {**simple_settings(shop), "datasources": [source]})
        threads.submit(cli, "check", "-c", config)
        with listener.accept()[0] as gateway:
            gateway.sendall(real.recv(1000))
            offered = int.from_bytes(gateway.recv(8, socket.MSG_WAITALL)[4:], "little")
        listener.close()
    assert offered & CLIENT.PROTOCOL_41
    assert not offered & (CLIENT.LOCAL_FILES | CLIENT.MULTI_STATEMENTS)


@pytest.mark.threads
@pytest.mark.parametrize("workers", [1, 2])
def test_many_clients_share_a_few_connections_and_get_their_own_rows(shop, start_gateway, workers):
    gateway = start_gateway({**simple_settings(shop), "workers": workers,
                             "datasources": [datasource(shop.server, pool_size=4)]})

    def ask(client):
        connection = gateway.connect(database=shop.name)
        for order in range(1, 40):
            sql = f"SELECT {client}, id FROM orders WHERE id = {order}"
            assert fetch(connection, sql) == [(client, order)]

    with shop.server.general_log() as seen, ThreadPoolExecutor(24) as threads:
        list(threads.map(ask, range(24)))
        assert 1 <= sum("net_write_timeout" in statement for statement in seen()) <= 4


def test_servers_defaults_change_no_result(private_server, start_gateway):
    database = Database(private_server, NUMBERS)
    private_server.run("SET GLOBAL sql_select_limit = 1, GLOBAL sql_mode = 'ANSI_QUOTES,"
                       "NO_BACKSLASH_ESCAPES', GLOBAL character_set_server = latin1")
    connection = start_gateway(simple_settings(database)).connect()
    fetch(connection, "SET sql_mode = ''")
    assert fetch(connection, "SELECT n, 'a\\\\''b', \"ë\" FROM numbers ORDER BY n") == [
        (n, "a\\'b", "ë") for n in (1, 2, 3)]


def test_default_mode_that_cannot_be_followed_refuses_queries(private_server, start_gateway):
    database = Database(private_server, NUMBERS)
    private_server.run("SET GLOBAL sql_mode = 'PAD_CHAR_TO_FULL_LENGTH'")
    connection = start_gateway(simple_settings(database)).connect()
    with pytest.raises(pymysql.MySQLError, match="1231.*PAD_CHAR_TO_FULL_LENGTH"):
        fetch(connection, COUNT)
    fetch(connection, "SET sql_mode = ''")
    assert fetch(connection, COUNT) == [(3,)]


def test_starts_while_the_server_is_down_and_outlasts_a_restart(private_server, start_gateway):
    settings = simple_settings(Database(private_server, NUMBERS))
    private_server.stop()
    connection = start_gateway(settings).connect()
    for _ in range(2):
        with pytest.raises(pymysql.MySQLError, match="datasource") as error:
            fetch(connection, COUNT)
        assert error.value.args[0] == 1429 and private_server.user not in error.value.args[1]
        private_server.start()
        assert fetch(connection, COUNT) == [(3,)]
        private_server.kill()


def test_connection_that_the_server_closed_is_replaced_unnoticed(private_server, start_gateway):
    connection = start_gateway(simple_settings(Database(private_server, NUMBERS))).connect()
    admin = private_server.connect()
    for _ in range(5):
        assert fetch(connection, COUNT) == [(3,)]
        for thread, in fetch(admin, "SELECT id FROM information_schema.processlist"
                                    " WHERE user = 'admin' AND id <> CONNECTION_ID()"):
            try:
                fetch(admin, f"KILL {thread}")
            except pymysql.MySQLError as error:
                assert error.args[0] == 1094  # it has gone by itself


def test_result_that_the_server_breaks_off_ends_in_an_error(shop, start_gateway):
    limits = {"max_rows": 10**9, "max_result_bytes": 10**12, "timeout_ms": 120_000}
    connection = start_gateway(simple_settings(shop, limits=limits)).connect(database=shop.name)
    cursor = connection.cursor(pymysql.cursors.SSCursor)
    cursor.execute("SELECT REPEAT(a.tenant, 1000), 700007 FROM orders a, orders b, orders c")
    thread, = wait_until(lambda: shop.server.running_queries("700007"))
    shop.run(f"KILL {thread}")
    with pytest.raises(pymysql.MySQLError) as error:
        cursor.fetchall()
    assert error.value.args[0] in (1429, 1317)
    assert fetch(connection, "SELECT COUNT(*) FROM people") == [(3,)]


def test_statement_over_the_servers_packet_limit_is_refused_by_name(private_server, start_gateway):
    private_server.run("SET GLOBAL max_allowed_packet = 65536")
    connection = start_gateway(simple_settings(Database(private_server, NUMBERS))).connect()
    with pytest.raises(pymysql.MySQLError, match="max_allowed_packet"):
        fetch(connection, f"SELECT LENGTH('{'a' * 70000}')")
    assert fetch(connection, f"SELECT LENGTH('{'a' * 60000}')") == [(60000,)]


def test_lone_host_is_found_back_without_a_call(private_server, start_gateway):
    gateway = start_gateway(simple_settings(Database(private_server, NUMBERS)), http=True)
    private_server.stop()
    with pytest.raises(pymysql.MySQLError, match="1429"):
        gateway.query(COUNT)
    assert gateway.get("/readyz")[0] == 503
    private_server.start()
    wait_until(lambda: gateway.get("/readyz")[0] == 200, what="readiness")


@pytest.mark.threads
@pytest.mark.parametrize("max_lag_s", [None, 5])
def test_dead_host_in_the_list_fails_no_call(shop, start_gateway, max_lag_s):
    dead = f"{LOOPBACK}:{free_port()}"
    hosts = datasource(shop.server, hosts=[dead, shop.server.address], max_lag_s=max_lag_s)
    gateway = start_gateway({**simple_settings(shop), "datasources": [hosts]})
    assert gateway.query("SELECT COUNT(*) FROM people") == [(3,)]
    gateway.wait_for_log(f"{dead} is out of use")
    assert gateway.query("SELECT COUNT(*) FROM people") == [(3,)]
    assert f"{shop.server.address} is out of use" not in gateway.log
