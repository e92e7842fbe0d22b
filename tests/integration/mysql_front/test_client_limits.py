"""All that a client can make the gateway hold has a limit, and a refusal that says so."""
import contextlib
import itertools
import os
import select

import pytest

from harness import READGATE, Gateway, agent, memory_kb, simple_settings, wait_until
from harness.raw import (LONG_DATA, MAX_PAYLOAD, Command, RawClient, Reply, ServerError, command,
                         packets, raw_connect, statement_command)

MEBIBYTE = 2**20
LIMITS = {"max_rows": 500, "max_cell_bytes": MEBIBYTE, "max_result_bytes": 200 * MEBIBYTE,
          "timeout_ms": 120_000}

# No server takes part in these limits.
pytestmark = pytest.mark.only("mariadb")
slow = pytest.mark.skipif("READGATE_LONG" not in os.environ, reason="slow; set READGATE_LONG")


def settings_for(shop, **keys):
    return {**simple_settings(shop), "agents": [agent(limits=LIMITS), agent("other")], **keys}


@pytest.fixture(scope="module")
def gateway(shop):
    with Gateway(settings_for(shop, max_request_bytes=2 * MEBIBYTE)) as running:
        yield running


@pytest.fixture
def connect(shop):
    with contextlib.ExitStack() as stack:
        yield lambda gateway, user="agent": stack.enter_context(
            raw_connect(gateway, shop.name, user))


def is_served(client):
    return client.query("SELECT COUNT(*) FROM people").rows == [(b"3",)]


def admits(gateway):
    try:
        raw_connect(gateway).close()
    except ServerError:
        return False
    return True


def until_refused(action, at_most):
    """Returns how often the action worked, and then its error."""
    for count in range(at_most):
        try:
            action()
        except ServerError as error:
            return count, error
    raise AssertionError(f"no refusal after {at_most} times")


def test_max_connections_counts_those_that_have_not_logged_in(shop, start_gateway, connect):
    gateway = start_gateway(settings_for(shop, max_connections=2))
    client = connect(gateway)
    with RawClient((gateway.host, gateway.port)):
        with pytest.raises(ServerError, match="1040.*max_connections"):
            connect(gateway)
        assert is_served(client)
    wait_until(lambda: admits(gateway))


@pytest.mark.unsanitized
def test_the_most_connections_fit_in_little_memory(shop, start_gateway, connect):
    gateway = start_gateway(settings_for(shop, max_connections=800))
    client = connect(gateway)
    assert is_served(client)
    gateway.cap_memory(16)
    count, error = until_refused(lambda: connect(gateway), 800)
    assert (count, error.number) == (799, 1040) and is_served(client)


def test_clients_leave_descriptors_for_upstream_connections(shop, start_gateway, connect):
    gateway = start_gateway(settings_for(shop), program=["prlimit", "--nofile=100", READGATE])
    clients = []
    _, error = until_refused(lambda: clients.append(connect(gateway)), 100)
    assert error.number == 1040 and "file descriptors" in error.message
    for client in clients[:8]:
        client.send(command(Command.QUERY, "SELECT COUNT(*) FROM orders a, orders b"))
    assert [client.read_reply().rows for client in clients[:8]] == [[(b"250000",)]] * 8


@pytest.mark.unsanitized  # a sanitizer needs descriptors of its own
def test_client_is_told_when_no_descriptor_is_left(shop, start_gateway, connect):
    gateway = start_gateway(settings_for(shop))
    client = connect(gateway)
    assert is_served(client)
    with gateway.without_descriptors():
        for _ in range(3):
            assert "file descriptors" in until_refused(lambda: connect(gateway), 100)[1].message
        assert is_served(client)
    assert is_served(connect(gateway))


@slow
def test_trickled_login_is_dropped(gateway):
    with RawClient((gateway.host, gateway.port)) as client:
        for byte in packets(client.login_packet(), 1)[:-1]:
            if select.select([client.socket], [], [], 0.5)[0]:
                break
            client.socket.sendall(bytes([byte]))
        else:
            pytest.fail("the connection is still open")
        assert client.is_closed_by_peer()


@slow
def test_unfinished_change_of_user_is_dropped(gateway, connect):
    client = connect(gateway)
    client.send(command(Command.CHANGE_USER, b"other\0\0\0"))
    client.read_packet()
    client.socket.settimeout(20)
    assert client.is_closed_by_peer()


@slow
def test_client_that_never_reads_is_dropped(gateway, connect):
    deaf, watcher = connect(gateway), connect(gateway)
    rest = leave_unread(deaf, 40)
    wait_until(lambda: watcher.query(f"KILL QUERY {deaf.id}", check=False).error, timeout=90)
    with pytest.raises(ConnectionError):
        rest()


def test_request_may_have_exactly_max_request_bytes(gateway, connect):
    client = connect(gateway)
    assert client.query(b"SELECT 1".ljust(2 * MEBIBYTE - 1)).rows == [(b"1",)]
    error = client.query(b"SELECT 1".ljust(2 * MEBIBYTE), check=False).error
    assert error.number == 1153 and "max_request_bytes" in error.message
    assert client.is_closed_by_peer()


def test_short_request_that_arrives_whole_is_held_to_the_limit_too(shop, start_gateway, connect):
    client = connect(start_gateway(settings_for(shop, max_request_bytes=1024)))
    assert client.query(b"SELECT 1".ljust(1024), check=False).error.number == 1153


def test_request_has_at_most_a_thousand_statements(gateway):
    with raw_connect(gateway, multi_statements=True) as client:
        assert "at most 1000" in client.query("BEGIN;" * 1001, check=False).error.message
        assert client.query("BEGIN;" * 1000).error is None


def test_savepoints_are_bounded(gateway, connect):
    client, names = connect(gateway), (f"s{number:060}" for number in itertools.count())
    client.query("BEGIN")
    count, error = until_refused(lambda: client.query(f"SAVEPOINT {next(names)}"), 2000)
    assert count > 1000 and "too many savepoints" in error.message


def test_thousands_of_statements_fit_and_closing_one_makes_room(gateway, connect):
    client = connect(gateway)
    statements = []
    sql = "SELECT id, tenant, amount FROM orders WHERE id = ? AND note IS NOT NULL ORDER BY id"
    count, error = until_refused(lambda: statements.append(client.prepare(sql)), 100_000)
    assert count > 5000 and error.number == 1461
    client.close_statement(statements[0])
    assert len(client.query_prepared(sql, [1]).rows) == 1


def test_long_data_of_one_execution(gateway, connect):
    client = connect(gateway)
    statement = client.prepare("SELECT LENGTH(?)")
    for pieces in (3, 2):
        for _ in range(pieces):
            client.send_long_data(statement, 0, b"x" * MEBIBYTE)
        reply = client.execute(statement, [LONG_DATA], check=False)
        assert "max_request_bytes" in reply.error.message if pieces == 3 else reply.rows == [
            (2 * MEBIBYTE,)]


def hold_statement(client):
    client.prepare("SELECT id FROM orders WHERE id IN (" + "1," * 20_000 + "?)")


def hold_long_data(client):
    client.send_long_data(client.prepare("SELECT LENGTH(?)"), 0, b"x" * (2 * MEBIBYTE - 100))
    probe = client.prepare("SELECT LENGTH(?) > 0")
    client.send_long_data(probe, 0, b"x" * (2 * MEBIBYTE - 100))
    client.execute(probe, [LONG_DATA])


def hold_cursor(client):
    client.execute(client.prepare("SELECT REPEAT('x', 10000) FROM orders"), cursor=True)


HOLDERS = [hold_statement, hold_long_data, hold_cursor]


@pytest.mark.unsanitized
@pytest.mark.parametrize("hold", HOLDERS)
def test_connection_is_refused_before_memory_runs_out(shop, start_gateway, connect, hold):
    gateway = start_gateway(settings_for(shop))
    client = connect(gateway)
    assert is_served(client)
    gateway.cap_memory(160)
    count, error = until_refused(lambda: hold(client), 200)
    assert count > 5 and "64 MiB" in error.message
    assert is_served(client)
    client.run(Command.RESET_CONNECTION)
    hold(client)


def test_long_data_alone_is_held_to_the_limit(gateway, connect):
    client = connect(gateway)
    statements = [client.prepare("SELECT LENGTH(?)") for _ in range(34)]
    for statement in statements:
        client.send_long_data(statement, 0, b"x" * (2 * MEBIBYTE - 100))
    assert "64 MiB" in client.execute(statements[-1], [LONG_DATA], check=False).error.message


def test_one_cursor_is_held_to_the_limit(gateway, connect):
    client = connect(gateway)
    statement = client.prepare(f"SELECT REPEAT('x', {MEBIBYTE}) FROM orders LIMIT 65")
    assert "64 MiB" in client.execute(statement, cursor=True, check=False).error.message


def test_agent_cannot_multiply_the_limit_by_connections(gateway, connect):
    clients = [connect(gateway) for _ in range(8)]
    turns = itertools.cycle(clients)
    count, error = until_refused(lambda: hold_cursor(next(turns)), 60)
    assert count > 48 and "256 MiB" in error.message
    assert connect(gateway, "other").query_prepared("SELECT 1").rows == [(1,)]
    clients[0].change_user("other")
    hold_cursor(clients[1])


@pytest.mark.unsanitized
def test_agent_cannot_multiply_unfinished_commands(shop, start_gateway, connect):
    gateway = start_gateway(settings_for(shop, max_request_bytes=16 * MEBIBYTE))
    gateway.cap_memory(700)  # buffers double, and the half that is never touched counts here
    large = packets(command(Command.QUERY, b"SELECT 1".ljust(15 * MEBIBYTE)))
    clients = [connect(gateway) for _ in range(24)]
    for client in clients:
        client.socket.sendall(large[:-1])
    assert memory_kb(gateway.pid) < 330_000
    assert is_served(connect(gateway))
    for client, error in ((clients[-1], "256 MiB of unfinished"), (clients[0], None)):
        client.socket.sendall(b" ")
        reply = client.read_reply(check=False)
        assert error in reply.error.message if error else reply.rows == [(b"1",)]


def leave_unread(client, mebibytes):
    statement = client.prepare(f"SELECT REPEAT('x', {MEBIBYTE}) FROM orders LIMIT {mebibytes}")
    columns = client.execute(statement, cursor=True).columns
    client.send(statement_command(Command.STMT_FETCH, statement, b"\xff" * 4))
    first_row = client.read_packet()
    return lambda: client.read_rows(Reply(columns), True, first_row)


@pytest.mark.unsanitized
def test_agent_cannot_multiply_unread_answers(gateway, connect):
    unread = [leave_unread(connect(gateway), 60) for _ in range(5)]
    with pytest.raises(ConnectionError):
        leave_unread(connect(gateway), 60)()
    assert is_served(connect(gateway))
    assert len(unread[0]().rows) == 60


@pytest.mark.unsanitized
def test_unread_results_of_several_statements_close_the_connection(shop, start_gateway):
    gateway = start_gateway(settings_for(shop, max_request_bytes=16 * MEBIBYTE))
    wide = "SELECT " + ",".join(["@readgate_run_id"] * 500) + ";"
    with raw_connect(gateway, multi_statements=True) as client:
        client.query(f"SET @readgate_run_id = '{'r' * 200}'")
        client.send(command(Command.QUERY, wide * 800))
        client.read_reply()
        assert gateway.query("SELECT CONNECTION_ID()")  # so the one worker is done with them
        with pytest.raises(ConnectionError):
            for _ in range(799):
                client.read_reply()


@pytest.mark.unsanitized
@pytest.mark.parametrize("hold", HOLDERS)
def test_memory_running_out_is_an_error_and_not_the_end(shop, start_gateway, connect, hold):
    gateway = start_gateway(settings_for(shop))
    client, bystander = connect(gateway), connect(gateway, "other")
    assert is_served(client)
    gateway.cap_memory(24)
    with contextlib.suppress(ConnectionError):
        # The audit writer may be the first to find no memory.
        assert until_refused(lambda: hold(client), 200)[1].number in (1041, 1026)
    client.close()
    wait_until(lambda: not bystander.query("SELECT id FROM people", check=False).error)


@pytest.mark.unsanitized
def test_floods_are_not_held(shop, start_gateway, connect):
    gateway = start_gateway(settings_for(shop))
    oversized, deaf, bystander = (connect(gateway) for _ in range(3))
    assert is_served(bystander)
    gateway.cap_memory(16)

    assert oversized.query(b" " * (3 * MAX_PAYLOAD), check=False).error.number == 1153

    pings = packets(command(Command.PING)) * 10_000
    deaf.send(command(Command.QUERY, "SELECT REPEAT('x', 100000) FROM orders"))
    deaf.socket.settimeout(0.3)
    with pytest.raises(TimeoutError):
        for _ in range(2000):
            deaf.socket.sendall(pings)
    assert is_served(bystander)
    deaf.socket.settimeout(60)
    assert len(deaf.read_reply().rows) == 500
    assert deaf.read_reply().error is None
