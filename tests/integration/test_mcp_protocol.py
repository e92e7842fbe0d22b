"""MCP's two generations on both transports, and bad input. These need no server, so use SQLite."""
import json
import os
import select
import signal
import subprocess

import pytest

from harness import READGATE, Gateway, agent, write_settings
from harness.mcp import (HANDSHAKE, META, MODERN, VERSION_KEY, HttpClient, RpcError, StdioClient,
                         document_of)
from harness.sqlite import ENDLESS, file_settings, write_file

MAX_REQUEST = 300_000
PING = b'{"jsonrpc":"2.0","id":7,"method":"ping","params":{"x":%s}}'


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    path = write_file(tmp_path_factory.mktemp("mcp") / "notes.db",
                      "CREATE TABLE notes (id INTEGER); INSERT INTO notes VALUES (1)")
    settings = file_settings(path, {"notes": ["id"]}, limits={"timeout_ms": 120_000})
    with Gateway({**settings, "max_request_bytes": MAX_REQUEST}, http=True) as running:
        yield running


def connect(gateway, transport, modern):
    if transport == "http":
        return HttpClient(gateway, modern=modern)
    return StdioClient.beside(gateway, modern=modern)


@pytest.fixture(scope="module", params=["http", "stdio"])
def transport(request):
    return request.param


@pytest.fixture(scope="module")
def old(gateway, transport):
    with connect(gateway, transport, False) as client:
        yield client


@pytest.fixture(scope="module")
def new(gateway, transport):
    with connect(gateway, transport, True) as client:
        yield client


@pytest.mark.parametrize("offered, agreed", [
    ("2024-11-05", "2024-11-05"), ("2025-06-18", "2025-06-18"), (HANDSHAKE, HANDSHAKE),
    ("2099-01-01", HANDSHAKE), (MODERN, HANDSHAKE)])
def test_initialize_agrees_on_a_version(old, offered, agreed):
    result = old.request("initialize", {"protocolVersion": offered, "capabilities": {}})
    assert (result["protocolVersion"], result["capabilities"]) == (agreed, {"tools": {}})
    assert result["serverInfo"]["name"] == "readgate"


def test_the_older_generation_has_none_of_the_newer_fields(old):
    assert old.request("ping") == {}
    assert old.request("tools/list").keys() == {"tools"}
    assert old.rows("SELECT id FROM notes") == [[1]]


def test_the_stateless_generation_needs_no_handshake(new):
    assert new.rows("SELECT id FROM notes") == [[1]]
    assert {MODERN, HANDSHAKE} <= set(new.request("server/discover")["supportedVersions"])
    for method in ["server/discover", "tools/list"]:
        result = new.request(method)
        assert (result["resultType"], result["cacheScope"]) == ("complete", "private")


@pytest.mark.parametrize("method", ["ping", "initialize", "resources/list", "nothing"])
def test_unknown_and_removed_methods(new, method):
    with pytest.raises(RpcError, match="-32601"):
        new.request(method)


def test_an_unsupported_version_lists_the_supported_ones(new):
    message = new.message("tools/list", {"_meta": {VERSION_KEY: "2099-01-01"}})
    headers = [{"MCP-Protocol-Version": "2099-01-01"}] if isinstance(new, HttpClient) else []
    new.send(message, *headers)
    error = new.receive()["error"]
    assert (error["code"], error["data"]["requested"]) == (-32022, "2099-01-01")
    assert MODERN in error["data"]["supported"]


@pytest.mark.parametrize("key", META)
def test_stateless_metadata_must_be_whole(new, key):
    with pytest.raises(RpcError, match="-32602"):
        new.request("tools/list", {"_meta": {key: None}})


@pytest.mark.parametrize("text", [b"0", b"-1", b"9007199254740993", b"1.50", b'""', b'"a\\u0000b"',
                                  '"é\\""'.encode()])
def test_an_id_comes_back_as_it_was_sent(old, text):
    old.send(b'{"jsonrpc":"2.0","id":%s,"method":"ping"}' % text)
    assert old.receive_bytes() == b'{"jsonrpc":"2.0","id":%s,"result":{}}' % text


@pytest.mark.parametrize("name", ["run_id", "tool_call_id"])
def test_a_name_for_the_record_is_bounded(old, name):
    assert old.rows("SELECT id FROM notes", **{name: "x" * 200}) == [[1]]
    assert "200 bytes" in old.query("SELECT 1", **{name: "x" * 201})["error"]["message"]


def send_batch(client, *messages):
    client.send(json.dumps(messages).encode())


def cancellation(request):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled",
            "params": {"requestId": request["id"]}}


def test_a_batch_gets_one_reply_for_each_request(old):
    queries = [old.call_message(sql="SELECT id + ? FROM notes", params=[n]) for n in range(26)]
    ping, unknown = old.message("ping"), old.message("prompts/list")
    refused = [old.message("initialize", {"protocolVersion": "2025-03-26"}),
               old.message("tools/list", {"_meta": META})]
    send_batch(old, *queries, ping, unknown, *refused, [], {"jsonrpc": "2.0", "method": "note"})
    replies = {reply["id"]: reply for reply in old.receive()}
    for number, query in enumerate(queries):
        assert document_of(replies.pop(query["id"])["result"])["rows"] == [[number + 1]]
    assert replies.pop(ping["id"])["result"] == {}
    assert {key: reply["error"]["code"] for key, reply in replies.items()} == {
        unknown["id"]: -32601, refused[0]["id"]: -32600, refused[1]["id"]: -32600, None: -32600}


def test_a_batch_without_requests_gets_no_reply(old):
    send_batch(old, {"jsonrpc": "2.0", "method": "note"}, {"jsonrpc": "2.0", "id": 1, "result": {}})
    if isinstance(old, HttpClient):
        assert old.response()[::2] == (202, b"")
    assert old.request("ping") == {}


def test_a_cancelled_request_is_left_out_of_its_batch(old):
    endless, ping = old.call_message(sql=ENDLESS), old.message("ping")
    send_batch(old, endless, ping, cancellation(endless))
    assert [reply["id"] for reply in old.receive()] == [ping["id"]]


def test_the_reply_to_a_batch_is_bounded(old):
    wide = "SELECT " + ", ".join(["hex(zeroblob(25000))"] * 8)
    send_batch(old, *[old.call_message(sql=wide) for _ in range(32)])
    replies = old.receive()
    faults = [reply["error"]["message"] for reply in replies if "error" in reply]
    assert len(replies) == 32 and len(faults) == 26 and "by itself" in faults[0]


BAD_MESSAGES = {
    "cut short": (PING[:30], -32700, None),
    "trailing text": (PING % b"1" + b" x", -32700, None),
    "trailing NUL": (PING % b"1" + b"\0", -32700, None),
    "number as key": (PING % b"{1:2}", -32700, 7),
    "leading zero": (PING % b"01", -32700, None),
    "bare minus": (PING % b"-", -32700, None),
    "NaN": (PING % b"NaN", -32700, None),
    "not UTF-8": (PING % b'"\xff1"', -32700, 7),
    "bare tab": (PING % b'"\t"', -32700, 7),
    "bad escape": (PING % b'"\\uZZZZ"', -32700, 7),
    "half a pair": (PING % b'"\\ud83d"', -32700, 7),
    "repeated key": (PING % b'{"sql":1,"s\\u0071l":2}', -32700, 7),
    "too deep": (PING % (b"[" * 63 + b"]" * 63), -32700, None),
    "too many values": (PING % (b"[" + b"1," * 100_000 + b"1]"), -32700, None),
    "too many members": (PING % json.dumps(dict.fromkeys(range(300))).encode(), -32700, 7),
    "empty batch": (b"[]", -32600, None),
    "long batch": (b"[" + b",".join([PING % b"1"] * 33) + b"]", -32600, None),
    "not an object": (b"42", -32600, None),
    "null id": (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600, None),
    "long id": (b'{"jsonrpc":"2.0","id":"%s","method":"ping"}' % (b"x" * 300), -32600, None),
    "old JSON-RPC": (b'{"jsonrpc":"1.0","id":7,"method":"ping"}', -32600, 7),
    "no method": (b'{"jsonrpc":"2.0","id":7}', -32600, 7),
    "key in capitals": (b'{"jsonrpc":"2.0","id":7,"METHOD":"ping"}', -32600, 7),
    "params as a list": (b'{"jsonrpc":"2.0","id":7,"method":"ping","params":[]}', -32600, 7),
    "NUL in the method": (b'{"jsonrpc":"2.0","id":7,"method":"ping\\u0000x"}', -32601, 7),
}


@pytest.mark.parametrize("name", BAD_MESSAGES)
def test_a_bad_message_gets_an_error_and_the_server_lives(old, name):
    message, code, request_id = BAD_MESSAGES[name]
    old.send(message)
    reply = old.receive()
    assert (reply["error"]["code"], reply["id"]) == (code, request_id)
    assert old.request("ping") == {}


@pytest.mark.parametrize("arguments, complaint", [
    ({"action": 1}, "'action' must be"), ({"action": "write"}, "'action' must be"),
    ({"sql": None}, "needs 'sql'"), ({"sql": 1}, "'sql' must be a string"),
    ({"sql\0x": "SELECT 2"}, "unknown argument"), ({"param": [1]}, "did you mean 'params'"),
    ({"params": "1"}, "'params' must be an array"), ({"params": [[1]]}, "parameter 1 must"),
    ({"params": [1, {"base64": "a=b="}]}, "parameter 2 must"),
    ({"params": [{"base64": "!!!!"}]}, "parameter 1 must"),
    ({"params": [10**400]}, "parameter 1 must"), ({"params": [0] * 65536}, "at most 65535"),
    ({"limit": 0}, "'limit' must"), ({"limit": 1.5}, "'limit' must"),
    ({"limit": "5"}, "'limit' must"), ({"run_id": 5}, "'run_id' must be a string"),
    ({"datasource": "db\0"}, "unknown datasource")], ids=lambda value: str(value)[:30])
def test_wrong_arguments_are_named(new, arguments, complaint):
    with pytest.raises(RpcError, match=f"-32602: .*{complaint}"):
        new.execute(**{"action": "query", "sql": "SELECT 1", **arguments})


def test_an_unknown_tool(old):
    with pytest.raises(RpcError, match="-32602: unknown tool 'execute_sql'"):
        old.request("tools/call", {"name": "execute_sql", "arguments": {"sql": "SELECT 1"}})


def test_null_and_empty_arguments_count_as_absent(new):
    assert new.rows("SELECT id FROM notes", params=None, limit=None, datasource="", table="",
                    search=None, run_id="") == [[1]]


def test_the_action_may_be_left_out(new):
    assert new.execute(sql="SELECT id FROM notes")["rows"] == [[1]]
    assert new.execute()["tables"][0]["name"] == "notes"


def test_a_message_may_be_just_as_long_as_the_limit(old):
    padding = MAX_REQUEST - len(PING % b'""')
    old.send(PING % b'"%s"' % (b"x" * padding))
    assert old.receive()["result"] == {}
    for excess in [1, 3 * MAX_REQUEST]:
        old.send(PING % b'"%s"' % (b"x" * (padding + excess)))
        if isinstance(old, HttpClient):
            assert old.response().status == 413
        else:
            assert "max_request_bytes" in old.receive()["error"]["message"]
        assert old.request("ping") == {}


@pytest.mark.threads
def test_stdio_calls_run_at_once_and_a_cancelled_one_gets_no_reply(gateway):
    with StdioClient.beside(gateway) as client:
        slow = client.start_query(ENDLESS)
        assert client.rows("SELECT id FROM notes") == [[1]]
        client.notify("notifications/cancelled", requestId=slow)
        client.notify("notifications/cancelled", requestId="no such request")
        client.send({"jsonrpc": "2.0", "id": 1, "result": {}})
        assert client.request("tools/list")
        client.child.stdin.close()
        assert client.child.stdout.read() == b""


@pytest.mark.threads
def test_stdio_answers_a_flood_that_is_written_before_anything_is_read(gateway):
    with StdioClient.beside(gateway) as client:
        sent = [client.start_query(f"SELECT id + {n} FROM notes") for n in range(1, 601)]
        replies = [client.receive() for _ in sent]
    assert {reply["id"]: document_of(reply["result"])["rows"] for reply in replies} == {
        n: [[n + 1]] for n in sent}


def test_stdio_takes_no_request_while_many_are_open(gateway, tmp_path):
    hasty = {**gateway.settings, "agents": [agent(limits={"timeout_ms": 300})]}
    with StdioClient("-c", write_settings(tmp_path / "hasty.conf", hasty), "--agent", "agent",
                     modern=False) as client:
        for _ in range(256):
            client.start_query(ENDLESS)
        client.send(client.message("ping"))
        assert document_of(client.receive()["result"])["error"]["code"] == "TIMEOUT"


def test_stdio_takes_no_request_while_many_replies_are_unread(gateway):
    request = b'{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n'
    with StdioClient.beside(gateway, modern=False) as client:
        sent = 0
        while sent < 20_000 and select.select([], [client.child.stdin], [], 0.5)[1]:
            client.child.stdin.raw.write(request * 50)
            sent += 50
        assert sent < 20_000


def test_stdio_tells_of_a_query_that_the_end_of_input_stops(gateway):
    with StdioClient.beside(gateway) as client:
        client.start_query(ENDLESS)
        client.child.stdin.close()
        assert document_of(client.receive()["result"])["error"]["code"] == "CANCELLED"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stdio_ends_well_on_a_signal(gateway, number):
    with StdioClient.beside(gateway) as client:
        client.start_query(ENDLESS)
        client.request("tools/list")
        client.child.send_signal(number)
        assert select.select([client.child.stdout], [], [], 60)[0]
        assert client.child.stdout.read() == b""


def test_stdio_reads_a_file_as_an_editor_saves_it(gateway, tmp_path):
    call = json.dumps({"jsonrpc": "2.0", "id": 8, "method": "tools/call", "params": {
        "name": "execute", "arguments": {"action": "query", "sql": "SELECT id FROM notes"}}})
    requests, replies = tmp_path / "requests", tmp_path / "replies"
    requests.write_bytes(b"\xef\xbb\xbf" + PING % b"1" + b"\r\n\r\n" + call.encode())
    command = [READGATE, "mcp", "-c", gateway.config, "--agent", "agent"]
    for source, ids in [(requests, [7, 8]), (os.devnull, [])]:
        with open(source) as stdin, replies.open("w") as stdout:
            subprocess.run(command, stdin=stdin, stdout=stdout, check=True, timeout=60)
        lines = [json.loads(line) for line in replies.read_text().splitlines()]
        assert [line["id"] for line in lines if "result" in line] == ids
