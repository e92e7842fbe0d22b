"""Each command after a login, pipelines, malformed packets, and packets of several parts."""
import struct

import pytest

from harness import SECRET, Gateway, agent, simple_settings, table, wait_until
from harness.raw import (IN_TRANSACTION, MAX_PAYLOAD, MORE_RESULTS, Command, ServerError, command,
                         execute_command, packets, raw_connect)

ENDLESS = ("SELECT COUNT(*) FROM orders a, orders b, orders c, orders d"
           " WHERE a.id + b.id + c.id + d.id <> ")
LARGE = {"max_cell_bytes": 2**25, "max_result_bytes": 2**26, "timeout_ms": 120_000}


@pytest.fixture(scope="module")
def gateway(shop):
    tables = table(shop, "orders"), table(shop, "people", columns=["id", "name"])
    agents = [agent(limits=LARGE), agent("other")]
    with Gateway({**simple_settings(shop, *tables), "agents": agents, "workers": 2,
                  "max_request_bytes": 20_000_000}) as running:
        yield running


def is_usable(client):
    return client.query("SELECT 7").rows == [(b"7",)]


def test_result_has_the_servers_columns_and_rows(client, direct):
    for sql in ("SELECT * FROM orders o WHERE id < 12", "SELECT id AS é FROM orders WHERE id = 0",
                "SELECT " + ", ".join(f"id + {n}" for n in range(300)) + " FROM orders LIMIT 2"):
        ours, theirs = client.query(sql), direct.query(sql)
        assert (ours.columns, ours.rows) == (theirs.columns, theirs.rows)


def test_ping_statistics_and_quit(client):
    assert client.run(Command.PING).error is None
    client.send(command(Command.STATISTICS))
    assert client.read_packet().startswith(b"Uptime: ")
    client.send(command(Command.QUERY, "SELECT COUNT(*) FROM people"), command(Command.QUIT))
    assert client.read_reply().rows == [(b"3",)]
    assert client.is_closed_by_peer()


def test_init_db_takes_only_a_visible_schema(gateway, shop):
    with raw_connect(gateway) as client:
        for name in ("mysql", "nowhere", f"{shop.name}` -- ", f"{shop.name}\0", ""):
            assert client.run(Command.INIT_DB, name, check=False).error, name
        assert client.query("SELECT DATABASE()").rows == [(None,)]
        client.run(Command.INIT_DB, shop.name)
        assert client.query("SELECT DATABASE()").rows == [(shop.name.encode(),)]


def test_field_list_shows_visible_columns(client, direct):
    assert client.field_list("people") == direct.field_list("people")[:2]
    assert client.field_list("people", "%\0") == client.field_list("people")
    for name, pattern, number in (("payroll", "", 1146), ("people` p, `orders", "", 1146),
                                  ("people", "e%", 1235)):
        with pytest.raises(ServerError, match=str(number)):
            client.field_list(name, pattern)


def test_set_option_switches_multiple_statements(client):
    sql = "SELECT 1; SET autocommit = 1; SELECT id FROM people WHERE id = 2"
    assert client.query(sql, check=False).error
    client.run(Command.SET_OPTION, b"\0\0")
    replies = [client.query(sql), client.read_reply(), client.read_reply()]
    assert [reply.rows for reply in replies] == [[(b"1",)], [], [(b"2",)]]
    assert [bool(reply.status & MORE_RESULTS) for reply in replies] == [True, True, False]
    assert client.run(Command.SET_OPTION, b"\2\0", check=False).error.number == 1047
    client.run(Command.SET_OPTION, b"\1\0")
    assert client.query(sql, check=False).error


def test_reset_connection_keeps_only_the_schema(client):
    statement = client.prepare("SELECT 1")
    client.query("SET sql_select_limit = 1")
    assert client.query("BEGIN").status & IN_TRANSACTION
    assert not client.run(Command.RESET_CONNECTION).status & IN_TRANSACTION
    assert client.execute(statement, check=False).error.number == 1243
    assert len(client.query("SELECT id FROM people").rows) == 3


def test_every_other_command_is_refused_and_reaches_no_server(client, shop):
    with shop.server.general_log() as seen:
        for code in set(range(256)) - set(Command):
            assert client.run(code, shop.name, check=False).error.number == 1047
        assert seen() == []
    assert is_usable(client)


def test_empty_query_is_an_error(client):
    for sql in ("", " ", b"\xff", b"SELECT 1\0"):
        assert client.query(sql, check=False).error, sql
    assert is_usable(client)


@pytest.mark.threads
def test_kill_reaches_the_agents_own_connections_on_any_worker(gateway, client, shop):
    def kill_command(target):
        return Command.PROCESS_KILL, struct.pack("<I", target.id)

    with raw_connect(gateway) as sibling, raw_connect(gateway, user="other") as stranger:
        client.send(command(Command.QUERY, ENDLESS + "710001"), command(Command.QUERY, "SELECT 8"))
        wait_until(lambda: shop.server.running_queries("710001"))
        assert stranger.run(*kill_command(client), check=False).error.number == 1094
        assert stranger.query(f"KILL QUERY {client.id}", check=False).error.number == 1094
        assert sibling.query(f"KILL {client.id + 2**32}", check=False).error.number == 1094
        sibling.query(f"KILL QUERY {client.id}")
        assert client.read_reply(check=False).error.number == 1317
        assert client.read_reply().rows == [(b"8",)]
        sibling.run(*kill_command(client))
        assert client.is_closed_by_peer()
    wait_until(lambda: not shop.server.running_queries("710001"))


def test_kill_succeeds_after_its_target_has_hung_up_on_a_query(gateway, client, shop):
    client.send(command(Command.QUERY, ENDLESS + "710003"))
    wait_until(lambda: shop.server.running_queries("710003"))
    client.close()
    wait_until(lambda: not shop.server.running_queries("710003"))
    for user, error in (("agent", None), ("other", 1094)):
        with raw_connect(gateway, user=user) as killer:
            reply = killer.query(f"KILL {client.id}", check=False)
            assert (reply.error and reply.error.number) == error


def test_kill_spares_a_later_statement_and_a_later_user(client):
    client.send(command(Command.QUERY, f"KILL QUERY {client.id}"),
                command(Command.QUERY, "SELECT COUNT(*) FROM people"))
    assert [client.read_reply().rows for _ in range(2)] == [[], [(b"3",)]]

    client.send(command(Command.QUERY, f"KILL {client.id}"),
                command(Command.CHANGE_USER, b"other\0\0\0"))
    client.read_reply()
    client.sequence = 1
    client.finish_login(SECRET)
    assert is_usable(client)


def test_pipeline_is_answered_in_order(client):
    kinds = ["SELECT id FROM orders WHERE id = {}", "SELECT {} FROM payroll", "SELECT {}"]
    client.send(*(command(Command.QUERY, kinds[n % 3].format(n)) for n in range(1, 301)))
    for n in range(1, 301):
        reply = client.read_reply(check=False)
        assert reply.error.number == 1146 if n % 3 == 1 else reply.rows == [(b"%d" % n,)]


def test_commands_may_be_cut_anywhere(client):
    data = packets(command(Command.QUERY, "SELECT 5")) + packets(command(Command.PING))
    for cut in range(1, len(data)):
        client.socket.sendall(packets(command(Command.PING)) + data[:cut])
        client.read_reply()
        client.socket.sendall(data[cut:])
        assert [client.read_reply().rows for _ in range(2)] == [[(b"5",)], []]


MALFORMED = [
    packets(b""),
    packets(command(Command.PING), 1),
    packets(command(Command.FIELD_LIST, "people")),
    packets(command(Command.CHANGE_USER, "agent")),
    packets(command(Command.CHANGE_USER, b"agent\0\x14short")),
    packets(command(Command.CHANGE_USER, b"a" * 17_000 + b"\0\0\0")),
    *(packets(command(code, b"\1")) for code in (
        Command.PROCESS_KILL, Command.SET_OPTION, Command.STMT_EXECUTE, Command.STMT_FETCH,
        Command.STMT_SEND_LONG_DATA, Command.STMT_CLOSE, Command.STMT_RESET)),
]


def test_malformed_packet_closes_only_its_own_connection(gateway, client):
    for data in MALFORMED:
        with raw_connect(gateway) as faulty:
            faulty.socket.sendall(data)
            assert faulty.read_reply(check=False).error.number == 1835, data
            assert faulty.is_closed_by_peer()
    assert is_usable(client)


@pytest.mark.parametrize("size", [MAX_PAYLOAD - 1, MAX_PAYLOAD, MAX_PAYLOAD + 1000])
def test_query_of_several_packets(client, size):
    head, tail = b"SELECT id /*", b"*/ FROM people WHERE id = 2"
    assert client.query(head.ljust(size - 1 - len(tail)) + tail).rows == [(b"2",)]
    assert is_usable(client)


@pytest.mark.parametrize("binary", [False, True])
def test_row_that_exactly_fills_a_packet(client, binary):
    size = MAX_PAYLOAD - 4 - 2 * binary
    run = client.query_prepared if binary else client.query
    assert run(f"SELECT REPEAT('a', {size})").rows == [(b"a" * size,)]
    assert is_usable(client)


@pytest.mark.only("mysql")  # MariaDB's default max_allowed_packet is too small
def test_parameter_of_several_packets(client):
    client.send(execute_command(client.prepare("SELECT LENGTH(?)"), ["a" * 17_000_000]))
    assert client.read_reply(binary=True).rows == [(17_000_000,)]


def test_wait_timeout_closes_an_idle_connection_and_not_a_busy_one(client, gateway, shop):
    with raw_connect(gateway, shop.name) as busy:
        busy.send(command(Command.QUERY, "SET wait_timeout = 1, max_execution_time = 1200"),
                  command(Command.QUERY, ENDLESS + "710002"))
        busy.read_reply()
        client.query("SET wait_timeout = 1")
        assert client.is_closed_by_peer()
        assert busy.read_reply(check=False).error.number == 3024
