"""Replies that stall, break off or arrive in pieces never pass for a whole result."""
import threading
import time

import pymysql
import pytest

from harness import Gateway, datasource, fetch, simple_settings, wait_until
from harness.faulty import FaultyServer, HangUp, faithful

SQL = "SELECT id, 'marked' FROM orders WHERE id <= 3 ORDER BY id"
ROWS = [(1, "marked"), (2, "marked"), (3, "marked")]


@pytest.fixture(scope="module")
def relay(shop):
    with FaultyServer(shop.server) as running:
        yield running


@pytest.fixture(scope="module")
def gateway(shop, relay):
    settings = {**simple_settings(shop), "datasources": [datasource(relay, tls="off")]}
    with Gateway(settings) as running:
        yield running


@pytest.fixture
def connection(gateway, shop, relay):
    yield gateway.connect(database=shop.name)
    relay.fault = faithful


def test_reply_that_arrives_a_byte_at_a_time_is_whole(connection, relay):
    def trickle(reply):
        for at in range(len(reply)):
            yield reply[at:at + 1]
            time.sleep(0.0002)

    assert fetch(connection, SQL) == ROWS
    relay.fault = trickle
    assert fetch(connection, SQL) == ROWS


@pytest.mark.threads
@pytest.mark.parametrize("missing", [1, 5, 9, 10, 22, 40, 60, 100])
def test_reply_that_lacks_its_last_bytes_is_an_error(connection, relay, missing):
    def cut(reply):
        if b"marked" not in reply:
            yield reply
            return
        yield reply[:-missing]
        raise HangUp

    relay.fault = cut
    with pytest.raises(pymysql.MySQLError) as error:
        fetch(connection, SQL)
    assert error.value.args[0] == 1429
    relay.fault = faithful
    assert fetch(connection, SQL) == ROWS


def test_malformed_row_is_an_error(shop, relay, start_gateway):
    def lengthen_a_cell(reply):
        yield reply.replace(b"\x012\x06marked", b"\x012\x07marked")

    gateway = start_gateway({**simple_settings(shop, limits={"max_cell_bytes": 6}),
                             "datasources": [datasource(relay, tls="off")]})
    assert gateway.query(SQL) == ROWS
    relay.fault = lengthen_a_cell
    try:
        with pytest.raises(pymysql.MySQLError, match="1429.*malformed row"):
            gateway.query(SQL)
    finally:
        relay.fault = faithful
    assert gateway.query(SQL) == ROWS


@pytest.mark.threads
def test_rest_of_a_stalled_reply_reaches_no_later_query(connection, relay):
    released = threading.Event()

    def stall(reply):
        yield reply[:-15]
        if b"marked" in reply:
            released.wait(30)
        yield reply[-15:]

    fetch(connection, "SET max_execution_time = 300")
    relay.fault = stall
    with pytest.raises(pymysql.MySQLError) as error:
        fetch(connection, SQL)
    assert error.value.args[0] == 3024
    fetch(connection, "SET max_execution_time = 0")
    released.set()
    for order in range(1, 20):
        assert fetch(connection, f"SELECT id FROM orders WHERE id = {order}") == [(order,)]


def test_kill_is_not_sent_to_another_server_behind_the_same_address(connection, relay, shop):
    def pose_as_another(reply):
        if identity in reply:
            poses.append(reply)
        yield reply.replace(identity, identity.replace(b" ", b"_"))

    identity, poses = f" {shop.server.port} ".encode(), []
    assert fetch(connection, SQL) == ROWS
    relay.fault = pose_as_another
    with shop.server.general_log() as seen:
        connection._execute_command(pymysql.constants.COMMAND.COM_QUERY,
                                    "SELECT SUM(a.id + b.id + c.id + d.id + 720001)"
                                    " FROM orders a, orders b, orders c, orders d")
        thread, = wait_until(lambda: shop.server.running_queries("720001"))
        connection.close()
        wait_until(lambda: len(poses) >= 2, 4)
        assert "KILL" not in str(seen())
    shop.run(f"KILL {thread}")
