"""Deadlines, disconnects and max_concurrent: no query outlives the wish for its answer."""
import re
import select
import socket
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from harness import agent, datasource, fetch, simple_settings, wait_until

PATIENT = {"timeout_ms": 120_000}


def endless(mark):
    return ("SELECT COUNT(*) FROM orders a, orders b, orders c, orders d"
            f" WHERE a.id + b.id + c.id + d.id <> {mark}")


def send_without_reading(connection, sql):
    connection._execute_command(pymysql.constants.COMMAND.COM_QUERY, sql)


def hang_up(connection):
    connection._sock.shutdown(socket.SHUT_RDWR)
    connection._force_close()


def wait_for_queries(shop, mark, count):
    wait_until(lambda: len(shop.server.running_queries(str(mark))) == count,
               what=f"{count} queries")


def test_timeout_stops_the_query_and_the_connection_goes_on(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, limits={"timeout_ms": 400, "max_concurrent": 1}))
    connection = gateway.connect(database=shop.name)
    with pytest.raises(pymysql.MySQLError, match="timeout_ms") as error:
        fetch(connection, endless(700001))
    assert error.value.args[0] == 3024
    wait_for_queries(shop, 700001, 0)
    assert fetch(connection, "SELECT 1") == [(1,)]


def test_server_has_its_own_limit_in_case_the_gateway_dies(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, limits={"timeout_ms": 1500}))
    connection = gateway.connect(database=shop.name)
    send_without_reading(connection, endless(700002))
    wait_for_queries(shop, 700002, 1)
    gateway.kill()
    wait_for_queries(shop, 700002, 0)


def test_disconnect_stops_the_query(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, limits=PATIENT))
    connection = gateway.connect(database=shop.name)
    send_without_reading(connection, endless(700003))
    wait_for_queries(shop, 700003, 1)
    hang_up(connection)
    wait_for_queries(shop, 700003, 0)


@pytest.mark.threads
@pytest.mark.parametrize("workers", [1, 3])
def test_max_concurrent_queues_one_agent_and_not_another(shop, start_gateway, workers):
    agents = [agent(limits={**PATIENT, "max_concurrent": 2}), agent("other")]
    gateway = start_gateway({**simple_settings(shop), "agents": agents, "workers": workers})
    connections = [gateway.connect(database=shop.name) for _ in range(4)]
    for count, connection in enumerate(connections[:2], 1):
        send_without_reading(connection, endless(700004))
        wait_for_queries(shop, 700004, count)

    fetch(connections[2], "SET max_execution_time = 200")
    with pytest.raises(pymysql.MySQLError, match="max_concurrent"):
        fetch(connections[2], "SELECT id FROM orders WHERE id = 1")
    assert gateway.query("SELECT COUNT(*) FROM orders", "other", shop.name) == [(500,)]

    with ThreadPoolExecutor() as threads:
        queued = threads.submit(fetch, connections[3], "SELECT COUNT(*) FROM people")
        hang_up(connections[0])
        assert queued.result() == [(3,)]
    hang_up(connections[1])
    wait_for_queries(shop, 700004, 0)


def test_one_free_place_admits_one_of_those_that_wait(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, limits={**PATIENT, "max_concurrent": 1}),
                            http=True)

    def waiting():
        return int(re.search(r'^readgate_calls_waiting{agent="agent"} (\d+)',
                             gateway.get("/metrics")[1], re.MULTILINE)[1])

    connections = [gateway.connect(database=shop.name) for _ in range(3)]
    for place, connection in enumerate(connections):
        send_without_reading(connection, endless(700010 + place))
        wait_until(lambda: waiting() == place and shop.server.running_queries("700010"))
    hang_up(connections[0])
    wait_for_queries(shop, 700011, 1)
    assert waiting() == 1
    for connection in connections[:0:-1]:
        hang_up(connection)
    wait_for_queries(shop, 700011, 0)


def test_flooding_agent_leaves_a_connection_for_another(shop, start_gateway):
    gateway = start_gateway({**simple_settings(shop),
                             "datasources": [datasource(shop.server, pool_size=3)],
                             "agents": [agent(limits=PATIENT), agent("other")]})
    flood = [gateway.connect(database=shop.name) for _ in range(5)]
    for connection in flood:
        send_without_reading(connection, endless(700005))
    wait_for_queries(shop, 700005, 2)
    assert gateway.query("SELECT COUNT(*) FROM orders", "other", shop.name) == [(500,)]
    for connection in flood:
        hang_up(connection)
    wait_for_queries(shop, 700005, 0)


def test_slow_reader_holds_its_connection_only_until_the_deadline(shop, start_gateway):
    limits = {"max_rows": 10**9, "max_result_bytes": 10**12, "timeout_ms": 1000}
    gateway = start_gateway(simple_settings(shop, limits=limits))
    cursor = gateway.connect(database=shop.name).cursor(pymysql.cursors.SSCursor)
    cursor.execute("SELECT REPEAT(a.tenant, 1000), 700006 FROM orders a, orders b, orders c")
    wait_for_queries(shop, 700006, 0)
    with pytest.raises(pymysql.MySQLError) as error:
        cursor.fetchall()
    assert error.value.args[0] == 3024


@pytest.mark.only("mariadb")
def test_query_that_ignores_kill_counts_until_it_has_ended(private_server, start_gateway):
    settings = {"datasources": [datasource(private_server)],
                "roles": [{"name": "reader", "datasource": "db"}],
                "agents": [agent(limits={"timeout_ms": 500, "max_concurrent": 1})]}
    connection = start_gateway(settings).connect()
    with pytest.raises(pymysql.MySQLError, match="timeout_ms"):
        fetch(connection, "SELECT LENGTH(REPLACE(REPEAT('a', 3000000), 'a', 'bb'))")
    with pytest.raises(pymysql.MySQLError, match="max_concurrent"):
        fetch(connection, "SELECT 1")
    assert len(private_server.running_queries("3000000")) == 1
    private_server.kill()


@pytest.mark.only("mariadb")
def test_queue_of_large_statements_is_bounded(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, limits={**PATIENT, "max_concurrent": 1}))
    connections = [gateway.connect(database=shop.name) for _ in range(50)]
    send_without_reading(connections[0], endless(700008))
    wait_for_queries(shop, 700008, 1)
    for connection in connections[1:]:
        send_without_reading(connection, f"SELECT id FROM orders WHERE id IN (0{',0' * 100_000})")
    refused, _, _ = select.select([connection._sock for connection in connections], [], [], 60)
    with pytest.raises(pymysql.MySQLError, match="waiting queries hold more than 256 MB"):
        next(each for each in connections if each._sock in refused)._read_query_result()
    for connection in reversed(connections):
        hang_up(connection)
    assert gateway.query("SELECT COUNT(*) FROM people", database=shop.name) == [(3,)]


def test_query_that_an_administrator_kills_is_cancelled(shop, start_gateway):
    connection = start_gateway(simple_settings(shop, limits=PATIENT)).connect(database=shop.name)
    send_without_reading(connection, endless(700009))
    thread, = wait_until(lambda: shop.server.running_queries("700009"))
    shop.run(f"KILL QUERY {thread}")
    with pytest.raises(pymysql.MySQLError, match="1317.*stopped on the server"):
        connection._read_query_result()
