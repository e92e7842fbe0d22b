"""The HTTP listener: tokens, Host and Origin, TLS, and the bounds on connections."""
import base64
import contextlib
import http.client
import json
import os
import re
import select
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import (SECRET, Certificates, Gateway, agent, cli, cpu_seconds, wait_until,
                     write_settings)
from harness.audit import records
from harness.mcp import HANDSHAKE, HttpClient
from harness.sqlite import ENDLESS, file_settings, write_file

PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    path = write_file(tmp_path_factory.mktemp("http") / "notes.db",
                      "CREATE TABLE notes (id INTEGER); INSERT INTO notes VALUES (1)")
    return file_settings(path, {"notes": ["id"]})


@pytest.fixture(scope="module")
def gateway(settings):
    with Gateway({**settings, "http_hosts": ["gateway.test"]}, http=True) as running:
        yield running


@pytest.fixture
def client(gateway):
    with HttpClient(gateway) as connected:
        yield connected


def list_tools(client, headers):
    return client.post(client.message("tools/list"), headers)


def open_socket(gateway):
    return socket.create_connection((gateway.host, gateway.http_port), timeout=60)


def raw_post(body, framing=None):
    framing = framing or f"Content-Length: {len(body)}"
    return (f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer agent:{SECRET}\r\n"
            f"Content-Type: application/json\r\n{framing}\r\n\r\n").encode() + body


def raw_query(sql):
    call = {"name": "execute", "arguments": {"action": "query", "sql": sql}}
    return raw_post(json.dumps({"jsonrpc": "2.0", "id": 2, "method": "tools/call",
                                "params": call}).encode())


def read_until(connection, ending):
    received = b""
    while not received.endswith(ending):
        chunk = connection.recv(65536)
        assert chunk, received
        received += chunk
    return received


def is_closed(connection):
    try:
        return connection.recv(1, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
    except ConnectionResetError:
        return True


def is_closed_soon(connection, seconds=5):
    """Sooner than a stranger's timeout."""
    return bool(select.select([connection], [], [], seconds)[0]) and connection.recv(1) == b""


@pytest.mark.parametrize("header", [
    None, "Bearer", "Bearer agent:", "Bearer agent:wrong", f"Bearer nobody:{SECRET}",
    f"Bearer {SECRET}", f"Bearer agent:{SECRET}x", f"Basic agent:{SECRET}"])
def test_a_wrong_token_gets_401_and_is_in_no_log(gateway, client, header):
    response = list_tools(client, {"Authorization": header})
    assert response.status == 401 and response.headers["WWW-Authenticate"].startswith("Bearer")
    assert "NAME:SECRET" in json.loads(response.body)["error"]["message"]
    assert list_tools(client, {"Authorization": f"bearer agent:{SECRET}"}).status == 200
    for path in gateway.folder.rglob("*"):
        assert path.is_dir() or SECRET.encode() not in path.read_bytes()


def test_guessing_is_held_back_without_shutting_the_agent_out(settings, start_gateway):
    gateway = start_gateway(settings, http=True)
    with HttpClient(gateway) as client:
        for _ in range(12):
            assert list_tools(client, {"Authorization": "Bearer agent:guess"}).status == 401
        with HttpClient(gateway) as leaver:
            leaver.start_query("SELECT 1")
        assert client.rows("SELECT id FROM notes") == [[1]]


def test_guesses_over_http_hold_back_a_login_on_either_front(settings, start_gateway):
    gateway = start_gateway(settings, http=True)
    with contextlib.ExitStack() as stack:
        for _ in range(25):
            guesser = stack.enter_context(HttpClient(gateway, secret="guess"))
            guesser.send(guesser.message("tools/list"))
        assert guesser.response().status == 401
        asked_at = time.monotonic()
        client = stack.enter_context(HttpClient(gateway))
        with ThreadPoolExecutor() as threads:
            for waited in threads.map(lambda log_in: log_in() and time.monotonic() - asked_at,
                                      [gateway.connect, lambda: client.request("tools/list")]):
                assert waited > 0.4


def test_a_flood_of_guesses_gets_no_verdicts(settings, start_gateway):
    gateway = start_gateway(settings, http=True)
    with HttpClient(gateway) as client:
        statuses = (list_tools(client, {"Authorization": f"Bearer name{number}:guess"}).status
                    for number in range(2000))
        assert next(status for status in statuses if status != 401) == 429


def test_a_reload_revokes_a_token_on_an_open_connection(settings, start_gateway):
    gateway = start_gateway(settings, http=True)
    with HttpClient(gateway, modern=False) as client:
        gateway.reload({**settings, "agents": [agent("other")]})
        wait_until(lambda: list_tools(client, {}).status == 401)


@pytest.mark.parametrize("host, origin, status", [
    ("other.test", "http://other.test", 403), ("other.test", None, 403),
    ("localhost", "http://other.test", 403), ("localhost", "null", 403),
    ("localhost.other.test", None, 403), ("127.0.0.1.other.test", None, 403),
    ("localhost:1@other.test", None, 403), ("localhost", "http://localhost.other.test", 403),
    ("localhost", "http://localhost:80@other.test", 403), ("localhost", "http://192.0.2.1", 403),
    ("[other.test]", None, 403), ("/run/socket", None, 403), ("localhost", "file:///", 403),
    ("x" * 300, None, 403),
    ("LOCALHOST:4480", "http://localhost:6274", 200), ("[::1]:4480", "http://[::1]:4480", 200),
    ("192.0.2.1:4480", None, 200), ("gateway.test:443", "https://gateway.test", 200)],
    ids=lambda value: str(value)[:30])
def test_host_and_origin(client, host, origin, status):
    assert list_tools(client, {"Host": host, "Origin": origin}).status == status


@pytest.mark.parametrize("entry", ["https://gateway.test", "*.gateway.test", "gateway.test/mcp"])
def test_a_listed_host_that_could_never_match_is_refused(settings, tmp_path, entry):
    path = write_settings(tmp_path / "readgate.conf", {"http_hosts": [entry], **settings})
    done = cli("check", "-c", path)
    assert done.returncode == 2 and "readgate.conf:1: 'http_hosts' takes names" in done.stderr


def test_pages_check_the_host_too(client):
    client.connection.request("GET", "/metrics", headers={"Host": "other.test"})
    assert client.response().status == 403


@pytest.mark.parametrize("method", ["GET", "HEAD", "DELETE", "PUT", "OPTIONS"])
def test_only_post_is_taken(client, method):
    response = client.post(b"", method=method)
    assert (response.status, response.headers["Allow"]) == (405, "POST")
    assert client.request("tools/list")


@pytest.mark.parametrize("content_type, status", [
    (None, 415), ("text/plain", 415), ("application/json-seq", 415),
    ("Application/JSON; charset=utf-8", 200)])
def test_content_type(client, content_type, status):
    assert list_tools(client, {"Content-Type": content_type}).status == status


@pytest.mark.parametrize("headers", [
    {"MCP-Protocol-Version": None}, {"MCP-Protocol-Version": HANDSHAKE}, {"Mcp-Method": None},
    {"Mcp-Method": "tools/list"}, {"Mcp-Name": None}, {"Mcp-Name": "Execute"},
    {"Mcp-Name": "=?base64?!?="}], ids=str)
def test_stateless_headers_must_match_the_body(client, headers):
    response = client.post(client.call_message(action="schema"), headers)
    assert (response.status, json.loads(response.body)["error"]["code"]) == (400, -32020)


def test_statuses_of_the_stateless_generation(client):
    encoded = f"=?base64?{base64.b64encode(b'execute').decode()}?="
    response = client.post(client.call_message(action="schema"), {"Mcp-Name": encoded})
    assert response.status == 200 and "Mcp-Session-Id" not in response.headers
    assert client.post(client.message("prompts/list")).status == 404
    assert client.post(PING).status == 400
    assert client.post(PING, {"MCP-Protocol-Version": "1999-01-01"}).status == 400
    assert client.post(b"").status == 400
    assert client.post(b"[" + PING + b"]").status == 400


def test_chunked_and_pipelined_requests(gateway):
    chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(PING), PING)
    with open_socket(gateway) as connection:
        connection.sendall(raw_query("SELECT id FROM notes"))
        connection.sendall(raw_post(chunks, "Transfer-Encoding: chunked"))
        received = read_until(connection, b'"id":1,"result":{}}')
    assert received.count(b"200 OK") == 2 and b'"rows":[[1]]' in received


@pytest.mark.parametrize("chunk_size", [None, 1000, 100_000, 3_000_000])
def test_long_requests_are_read_whole(gateway, chunk_size):
    body = PING + b" " * 2_000_000
    request = raw_post(body)
    if chunk_size:
        chunks = [body[at:at + chunk_size] for at in range(0, len(body), chunk_size)] + [b""]
        request = raw_post(b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks),
                           "Transfer-Encoding: chunked")
    with open_socket(gateway) as connection:
        for _ in range(2):
            connection.sendall(request)
            assert b"200 OK" in read_until(connection, b'"id":1,"result":{}}')


@pytest.mark.parametrize("sent, status", [
    (b"\x16\x03\x01 not HTTP\r\n\r\n", b"400"),
    (b"GET /mcp HTTP/1.1\r\nX: " + b"x" * 17_000 + b"\r\n\r\n", b"400"),
    (raw_post(b"", "Content-Length: -1"), b"400"),
    (raw_post(b"", "Content-Length: 999999999999\r\nExpect: 100-continue"), b"413"),
    (b"GET /nothing HTTP/1.0\r\n\r\n", b"404")], ids=range(5))
def test_bad_http_is_refused(gateway, client, sent, status):
    with open_socket(gateway) as connection:
        connection.sendall(sent)
        assert connection.recv(12).split()[1] == status
    assert client.request("tools/list")


@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_is_still_sending_gets_its_413(client, chunked):
    body = b" " * 30_000_000
    client.connection.request("POST", "/mcp", iter([body]) if chunked else body, client.headers)
    assert client.response().status == 413


@pytest.mark.parametrize("start", [raw_query(ENDLESS), raw_post(b"", "Transfer-Encoding: chunked")],
                         ids=["behind a running call", "as the size of a chunk"])
def test_a_flood_is_cut_off(gateway, start):
    with open_socket(gateway) as connection:
        connection.sendall(start + b"1" * 4_400_000)
        connection.settimeout(8)  # less than the time that any request gets
        assert connection.recv(1) == b""


@pytest.mark.unsanitized
def test_an_endless_line_costs_no_more_than_a_body_as_long(settings, start_gateway):
    def cost(start):
        before = cpu_seconds(gateway.pid)
        with open_socket(gateway) as connection:
            connection.sendall(start + b"1" * (limit + 200_000))
            while connection.recv(65536):
                pass
        return cpu_seconds(gateway.pid) - before

    limit = 16_000_000
    gateway = start_gateway({**settings, "max_request_bytes": limit}, http=True)
    body = cost(raw_post(b"", f"Content-Length: {limit}\r\nConnection: close"))
    line = cost(raw_post(b"", "Transfer-Encoding: chunked"))
    assert line < 3 * body


@pytest.mark.skipif("READGATE_LONG" not in os.environ, reason="slow; set READGATE_LONG")
def test_floods_do_not_put_off_the_timeout_of_a_stranger(settings, start_gateway):
    gateway = start_gateway({**settings, "max_request_bytes": 1024}, http=True)
    with open_socket(gateway) as stranger:
        for _ in range(40):
            with open_socket(gateway) as flood, contextlib.suppress(ConnectionError):
                flood.sendall(raw_post(b"", "Transfer-Encoding: chunked") + b"1" * 140_000)
                flood.recv(1)
        stranger.settimeout(15)
        assert stranger.recv(1) == b""


def test_idle_strangers_make_room_and_never_displace_an_agent(settings, start_gateway):
    gateway = start_gateway({**settings, "max_connections": 4}, http=True)
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(HttpClient(gateway, modern=False))
        guesser = stack.enter_context(HttpClient(gateway, secret="guess"))
        assert list_tools(guesser, {}).status == 401
        strangers = [stack.enter_context(open_socket(gateway)) for _ in range(10)]
        stack.enter_context(HttpClient(gateway, modern=False))
        assert first.request("ping") == {}
        assert all(map(is_closed_soon, [guesser.connection.sock, *strangers[:8]]))


def test_a_newcomer_never_displaces_a_running_call(settings, start_gateway):
    gateway = start_gateway({**settings, "max_connections": 1}, http=True)
    with HttpClient(gateway) as client:
        client.start_query(ENDLESS)
        wait_until(lambda: records(gateway, "--state", "running"))
        with open_socket(gateway) as newcomer:
            assert is_closed_soon(newcomer) and not is_closed_soon(client.connection.sock, 0)


def send_unfinished(stack, gateway, count):
    connections = [stack.enter_context(open_socket(gateway)) for _ in range(count)]
    for connection in connections:
        with contextlib.suppress(ConnectionError):
            connection.sendall(raw_post(b"x" * 3_900_000, "Content-Length: 4000000"))
        connection.setblocking(False)
    return connections


def test_unfinished_requests_hold_a_bounded_amount(gateway, client):
    with contextlib.ExitStack() as stack:
        connections = send_unfinished(stack, gateway, 20)
        wait_until(lambda: sum(map(is_closed, connections)) >= 3, timeout=8)
        assert client.request("tools/list")


@pytest.mark.unsanitized
@pytest.mark.parametrize("mebibytes", [12, 160])
def test_unfinished_requests_under_a_cap_on_memory(settings, start_gateway, mebibytes):
    gateway = start_gateway(settings, http=True)
    with HttpClient(gateway) as client:
        assert client.rows("SELECT id FROM notes") == [[1]]
        gateway.cap_memory(mebibytes)
        with contextlib.ExitStack() as stack:
            connections = send_unfinished(stack, gateway, 50)
            wait_until(lambda: sum(map(is_closed, connections)) >= 33, timeout=8)
        wait_until(lambda: client.query("SELECT id FROM notes").get("rows") == [[1]])


@pytest.mark.unsanitized
def test_large_requests_under_a_cap_on_memory(settings, start_gateway):
    gateway = start_gateway(settings, http=True)
    with HttpClient(gateway) as client:
        assert client.rows("SELECT id FROM notes") == [[1]]
    large = raw_query("SELECT 3900000 + 1 AS n /* " + "x" * 3_900_000 + " */")
    replies = []
    for mebibytes in [*range(2, 20), *range(40, 0, -4)]:
        gateway.cap_memory(mebibytes)
        with open_socket(gateway) as connection:
            connection.sendall(large)
            response = http.client.HTTPResponse(connection)
            response.begin()
            replies.append(response.read())
    assert all(re.search(b"3900001|memory|AUDIT_UNAVAILABLE", reply) for reply in replies), replies
    assert b"out of memory" in replies[0] and any(b"3900001" in reply for reply in replies)
    with HttpClient(gateway) as client:
        wait_until(lambda: client.query("SELECT id FROM notes").get("rows") == [[1]])


@pytest.mark.unsanitized
def test_a_newcomer_waits_while_no_descriptor_is_left(settings, start_gateway):
    gateway = start_gateway(settings, http=True)
    with HttpClient(gateway, modern=False) as client, contextlib.ExitStack() as stack:
        assert client.rows("SELECT id FROM notes") == [[1]]
        with gateway.without_descriptors():
            newcomers = [stack.enter_context(open_socket(gateway)) for _ in range(10)]
            newcomers[-1].sendall(raw_post(PING))
            gateway.wait_for_log("cannot accept HTTP clients: Too many open files")
            assert client.rows("SELECT id FROM notes") == [[1]]
        assert b"200 OK" in read_until(newcomers[-1], b'"result":{}}')


def test_tls(settings, start_gateway, tmp_path):
    certificates = Certificates(tmp_path, "DNS:gateway.test,IP:127.0.0.1")
    tls = {"certificate": certificates.cert, "key": certificates.key}
    gateway = start_gateway({**settings, "tls": tls}, http=True)
    with HttpClient(gateway, tls=ssl.create_default_context(cafile=certificates.ca)) as client:
        assert client.rows("SELECT ? FROM notes", params=["x" * 60_000]) == [["x" * 60_000]]
        for size in 66_000, 2_000_000:
            assert client.rows("SELECT id FROM notes" + " " * size) == [[1]]
        assert list_tools(client, {"Host": "gateway.test"}).status == 200
        assert list_tools(client, {"Host": "other.test"}).status == 403
    with HttpClient(gateway) as plain, pytest.raises(ConnectionError):
        plain.request("tools/list")
