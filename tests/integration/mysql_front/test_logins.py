"""Greetings, both login plugins, TLS, listeners, and logins that fail."""
import contextlib
import select
import socket
import ssl
import struct
import time

import pytest
from pymysql.constants import CLIENT

from harness import SECRET, Gateway, agent, free_port, simple_settings
from harness.process import SECRET_VARIABLE
from harness.raw import (CAPABILITIES, NATIVE, SHA2, Command, RawClient, ServerError, command,
                         packets, raw_connect)

FREE_FAILURES = 10
NAMES = ["agent", "second", "guessed", "flooded"]


@pytest.fixture(scope="module")
def gateway(shop, certificates):
    tls = {"certificate": certificates.cert, "key": certificates.key}
    limits = {"max_rows": 500, "max_result_bytes": 30_000_000}
    agents = [agent(name, limits=limits) for name in NAMES]
    agents.append(agent("rotating", password_env=[SECRET_VARIABLE] * 2))
    with Gateway({**simple_settings(shop), "agents": agents, "tls": tls}) as running:
        yield running


@pytest.fixture
def greeted(gateway):
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(RawClient((gateway.host, gateway.port)))


@pytest.fixture(scope="module")
def verifying(certificates):
    return ssl.create_default_context(cafile=certificates.ca)


def failure(client, *arguments, **options):
    with pytest.raises(ServerError) as refusal:
        client.log_in(*arguments, **options)
    assert client.is_closed_by_peer()
    return refusal.value.reply.error


def value(client, sql):
    return client.query(sql).rows[0][-1].decode()


def test_greeting_is_that_of_the_server(greeted, server):
    client = greeted()
    with raw_connect(server) as direct:
        assert (client.version, client.plugin) == (direct.version, direct.plugin)
        assert client.offered & CLIENT.LONG_PASSWORD == direct.offered & CLIENT.LONG_PASSWORD
    assert not client.offered & (CLIENT.LOCAL_FILES | CLIENT.COMPRESS | CLIENT.DEPRECATE_EOF)
    client.log_in()
    assert value(client, "SELECT CONNECTION_ID()") == str(client.id)
    assert client.version.endswith(value(client, "SELECT VERSION()"))


def test_scrambles_are_printable_and_never_repeat(greeted):
    scrambles = {greeted().scramble for _ in range(200)}
    assert len(scrambles) == 200
    assert all(0x20 < byte < 0x7F for scramble in scrambles for byte in scramble)


def test_gateways_do_not_hand_out_the_same_ids(greeted, shop, start_gateway):
    others = [start_gateway(simple_settings(shop)) for _ in range(2)]
    ids = [greeted().id]
    for other in others:
        with raw_connect(other) as client:
            ids.append(client.id)
    assert len(set(ids)) == 3 and max(ids) < 2**31


@pytest.mark.parametrize("plugin, capabilities", [
    (NATIVE, CAPABILITIES),
    (SHA2, CAPABILITIES),
    ("client_ed25519", CAPABILITIES),
    (NATIVE, CAPABILITIES & ~CLIENT.PLUGIN_AUTH & ~CLIENT.PLUGIN_AUTH_LENENC_CLIENT_DATA),
    (SHA2, CAPABILITIES | CLIENT.DEPRECATE_EOF | CLIENT.LOCAL_FILES | CLIENT.SESSION_TRACK),
], ids=["native", "sha2", "switched", "before plugins", "flags not offered"])
def test_only_the_right_secret_logs_in(greeted, shop, plugin, capabilities):
    client = greeted()
    client.log_in("agent", SECRET, shop.name, plugin, capabilities)
    assert value(client, "SELECT COUNT(*) FROM people") == "3"
    error = failure(greeted(), "agent", SECRET + "x", shop.name, plugin, capabilities)
    assert error[:2] == (1045, "28000")


def test_client_that_sends_no_proof_is_asked_for_one(greeted):
    client = greeted()
    first_scramble = client.scramble
    client.write_packet(client.login_packet(password="", plugin=SHA2))
    client.finish_login(SECRET)
    assert client.plugin == SHA2 and client.scramble != first_scramble


@pytest.mark.parametrize("plugin", [NATIVE, SHA2])
def test_empty_proof_matches_no_secret(greeted, plugin):
    assert failure(greeted(), "rotating", "", plugin=plugin).number == 1045


def test_proof_from_another_connection_is_worthless(greeted):
    first, second = greeted(), greeted()
    second.scramble = first.scramble
    assert failure(second, "second").number == 1045


def test_unknown_agent_looks_like_a_wrong_secret(greeted):
    wrong = failure(greeted(), "second", "wrong")
    assert failure(greeted(), "second", "") == wrong
    assert failure(greeted(), "second+nowhere", "wrong", "nowhere") == wrong
    for name in ("nobody", "SECOND", ""):
        assert failure(greeted(), name) == wrong._replace(
            message=wrong.message.replace("second", name))


def test_login_names_a_datasource_and_a_visible_schema(greeted, shop):
    client = greeted()
    client.log_in("agent+db", database=shop.name)
    assert value(client, "SELECT DATABASE()") == shop.name
    assert failure(greeted(), "agent+nowhere").number == 1044
    for schema in ("mysql", "nowhere", f"{shop.name}`; SELECT `1", b"\xff"):
        assert failure(greeted(), database=schema).number in (1049, 1064)


def test_character_set_that_cannot_be_honoured_is_refused(greeted):
    client = greeted()
    client.collation = 28  # gbk, where a backslash can be half of a character
    assert failure(client).number == 1115


def test_login_and_query_may_come_in_one_write(greeted):
    client = greeted()
    client.socket.sendall(packets(client.login_packet(plugin=NATIVE), 1)
                          + packets(command(Command.QUERY, "SELECT 7")))
    client.sequence = 2
    client.finish_login(SECRET)
    assert client.read_reply().rows == [(b"7",)]


def test_login_may_come_byte_by_byte(greeted):
    client = greeted()
    for byte in packets(client.login_packet(), 1):
        client.socket.sendall(bytes([byte]))
    client.sequence = 2
    assert client.finish_login(SECRET).error is None


def test_malformed_login_closes_only_its_own_connection(greeted):
    bystander = greeted()
    login = bystander.login_packet()
    for data in (packets(b"", 1), packets(login[:31], 1), packets(login[:36], 1),
                 packets(login[:45], 1), packets(login, 0), b"\xff\xff\xff\x01",
                 packets(struct.pack("<I", CLIENT.LONG_PASSWORD) + login[4:], 1),
                 packets(command(Command.QUERY, "SELECT 1"), 1), b"GET / HTTP/1.1\r\n\r\n"):
        client = greeted()
        client.socket.sendall(data)
        assert client.read_reply(check=False).error.number == 1835, data
        assert client.is_closed_by_peer()
    assert bystander.log_in().error is None


@pytest.mark.parametrize("plugin", [NATIVE, SHA2])
def test_change_user_starts_afresh(gateway, shop, plugin):
    with raw_connect(gateway) as client:
        statement = client.prepare("SELECT 1")
        client.query("SET time_zone = '+09:00'")
        first_scramble = client.scramble
        client.change_user("second", database=shop.name, plugin=plugin)
        assert client.scramble != first_scramble
        assert client.query("SELECT USER(), DATABASE(), CONNECTION_ID()").rows == [
            (b"second@%", shop.name.encode(), b"%d" % client.id)]
        assert value(client, "SELECT @@time_zone") != "+09:00"
        client.prepare("SELECT 2")
        assert client.execute(statement, check=False).error.number == 1243


def test_failed_change_of_user_ends_the_connection(gateway):
    with raw_connect(gateway) as client:
        with pytest.raises(ServerError, match="1045"):
            client.change_user("second", "wrong")
        assert client.is_closed_by_peer()


def start_logins(clients, user, password):
    for client in clients:
        client.write_packet(client.login_packet(user, password))


def test_guessing_holds_back_even_the_right_verdict(greeted):
    start_logins([greeted() for _ in range(FREE_FAILURES + 8)], "guessed", "wrong")
    assert greeted().log_in("agent").error is None
    asked_at = time.monotonic()
    assert greeted().log_in("guessed").error is None
    assert time.monotonic() - asked_at > 0.09


def test_secret_that_is_revoked_while_its_verdict_is_held_gets_no_session(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop), env={"NEW": "the new one"})
    with contextlib.ExitStack() as stack:
        *guesses, held = (stack.enter_context(RawClient((gateway.host, gateway.port)))
                          for _ in range(FREE_FAILURES + 6))
        start_logins(guesses, "agent", "wrong")
        start_logins([held], "agent", SECRET)
        gateway.reload(simple_settings(shop, password_env="NEW"))
        with pytest.raises((ServerError, ConnectionError)):
            held.finish_login(SECRET)
            held.query("SELECT 1")


def test_flood_of_guesses_gets_no_verdicts(greeted):
    guesses, last = [greeted() for _ in range(400)], [greeted() for _ in range(20)]
    start_logins(guesses, "flooded", "wrong")
    start_logins(last, "flooded", SECRET)
    ready, _, _ = select.select([client.socket for client in last], [], [], 60)
    with pytest.raises(ServerError, match="too many failed logins"):
        next(client for client in last if client.socket in ready).finish_login(SECRET)


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_tls_is_verified_and_reported(gateway, certificates, version):
    context = ssl.create_default_context(cafile=certificates.ca)
    context.maximum_version = version
    with raw_connect(gateway, tls=context) as client:
        assert value(client, "SHOW STATUS LIKE 'Ssl_version'") == version.name.replace("_", ".")
        assert value(client, "SHOW STATUS LIKE 'Ssl_cipher'") == client.socket.cipher()[0]


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion:DeprecationWarning")
def test_old_tls_is_refused_even_if_the_system_allows_it(gateway, start_gateway, certificates,
                                                         tmp_path):
    lax = tmp_path / "openssl.cnf"
    lax.write_text("openssl_conf = top\n[top]\nssl_conf = ssl\n[ssl]\nsystem_default = lax\n"
                   "[lax]\nMinProtocol = TLSv1\nCipherString = DEFAULT@SECLEVEL=0\n")
    context = ssl.create_default_context(cafile=certificates.ca)
    context.set_ciphers("DEFAULT@SECLEVEL=0")
    context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1_1
    settings = {key: given for key, given in gateway.settings.items() if key != "listen"}
    with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
        raw_connect(start_gateway(settings, env={"OPENSSL_CONF": str(lax)}), tls=context)


def test_tls_carries_pipelines_and_results_of_many_records(gateway, shop, verifying):
    with raw_connect(gateway, shop.name, tls=verifying) as client:
        client.send(*(command(Command.QUERY, f"SELECT {n} -- {'x' * 3000}") for n in range(40)),
                    command(Command.QUERY, "SELECT id, REPEAT('x', 40000) FROM orders ORDER BY id"),
                    command(Command.PING))
        assert [client.read_reply().rows for _ in range(40)] == [[(b"%d" % n,)] for n in range(40)]
        assert client.read_reply().rows == [(b"%d" % n, b"x" * 40000) for n in range(1, 501)]
        assert client.read_reply().error is None


@pytest.mark.parametrize("off", [False, True])
def test_listener_off_loopback_demands_tls(shop, start_gateway, certificates, verifying, off):
    tls = "off" if off else {"certificate": certificates.cert, "key": certificates.key}
    port = free_port()
    # It resolves to the loopback address, but readgate cannot know that from its spelling.
    gateway = start_gateway({**simple_settings(shop), "listen": f"127.1:{port}", "tls": tls})
    gateway.port = port
    with raw_connect(gateway, tls=None if off else verifying) as client:
        assert value(client, "SELECT 7") == "7"
    if not off:
        with pytest.raises(ServerError, match="3159.*TLS"):
            raw_connect(gateway)


def test_plain_text_behind_a_request_for_tls_is_not_a_login(greeted):
    client = greeted()
    client.socket.sendall(packets(client.login_prefix(CAPABILITIES | CLIENT.SSL), 1)
                          + packets(client.login_packet(plugin=NATIVE), 2))
    with contextlib.suppress(ConnectionError):
        assert client.input.read()[:1] in (b"", b"\x15")  # at most a TLS alert


def test_request_for_tls_that_was_not_offered_is_refused(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop))
    with RawClient((gateway.host, gateway.port)) as client:
        assert not client.offered & CLIENT.SSL
        client.write_packet(client.login_prefix(CAPABILITIES | CLIENT.SSL))
        assert client.read_reply(check=False).error.number == 1835


def answers(address):
    with RawClient(address) as client:
        client.log_in()
        return value(client, "SELECT 7") == "7"


def test_unix_socket_outlives_a_crash_and_is_removed_at_the_end(shop, start_gateway, tmp_path):
    path = tmp_path / "a socket"
    gateway = start_gateway({**simple_settings(shop), "listen": [path, f"127.0.0.1:{free_port()}"]})
    assert answers(path)
    gateway.kill()
    gateway.start()
    assert answers(path)
    gateway.stop()
    assert not path.exists()


def test_ipv6_and_ipv4_share_a_port(shop, start_gateway):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    port = free_port()
    start_gateway({**simple_settings(shop), "listen": [f"[::1]:{port}", f"127.0.0.1:{port}"]})
    assert answers(("::1", port)) and answers(("127.0.0.1", port))
