"""Small MCP clients. They speak the stateless revision, or with `modern=False` the older one."""
import http.client
import itertools
import json
import select
import ssl
import subprocess
import tempfile
from collections.abc import Mapping
from typing import Any, NamedTuple

from .gateway import READGATE, SANITIZER_REPORT, Gateway, environment
from .process import LOOPBACK, SECRET

MODERN, HANDSHAKE = "2026-07-28", "2025-11-25"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
META = {VERSION_KEY: MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
PATIENCE = 60

Json = dict[str, Any]


class RpcError(Exception):
    def __init__(self, error: Json):
        super().__init__(f"{error['code']}: {error['message']}")
        self.code, self.message = error["code"], error["message"]


def encode(message: Json | bytes) -> bytes:
    return message if isinstance(message, bytes) else json.dumps(message).encode()


def document_of(result: Json) -> Json:
    """A tool's result, after a check that its parts agree."""
    document: Json = result["structuredContent"]
    assert [json.loads(part["text"]) for part in result["content"]] == [document]
    assert result["isError"] == (document["evidence_status"] == "ERROR") == ("error" in document)
    return document


class Client:
    """Use one in a `with` block, on one thread."""

    def __init__(self, modern: bool):
        self.modern = modern
        self.ids = itertools.count(1)

    def __enter__(self) -> Any:
        if not self.modern:
            self.request("initialize", {"protocolVersion": HANDSHAKE, "capabilities": {},
                                        "clientInfo": {"name": "tests", "version": "1"}})
            self.notify("notifications/initialized")
        return self

    def send(self, message: Json | bytes) -> None:
        raise NotImplementedError

    def receive_bytes(self) -> bytes:
        raise NotImplementedError

    def receive(self) -> Json:
        reply: Json = json.loads(self.receive_bytes().decode())
        return reply

    def notify(self, method: str, **params: Any) -> None:
        self.send({"jsonrpc": "2.0", "method": method, "params": params})

    def message(self, method: str, params: Json | None = None) -> Json:
        params = dict(params or {})
        if self.modern:
            params["_meta"] = {**META, **params.get("_meta", {})}
        return {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}

    def call_message(self, meta: Json | None = None, **arguments: Any) -> Json:
        return self.message("tools/call",
                            {"name": "execute", "arguments": arguments, "_meta": meta or {}})

    def exchange(self, message: Json) -> Json:
        """Returns the result, or raises RpcError."""
        self.send(message)
        reply = self.receive()
        if "error" in reply:
            raise RpcError(reply["error"])
        assert reply["id"] == message["id"]
        result: Json = reply["result"]
        return result

    def request(self, method: str, params: Json | None = None) -> Json:
        return self.exchange(self.message(method, params))

    def execute(self, **arguments: Any) -> Json:
        """The JSON result; that of a refusal too. `meta` goes into `_meta`."""
        return document_of(self.exchange(self.call_message(**arguments)))

    def query(self, sql: str, **arguments: Any) -> Json:
        return self.execute(action="query", sql=sql, **arguments)

    def schema(self, **arguments: Any) -> Json:
        return self.execute(action="schema", **arguments)

    def rows(self, sql: str, **arguments: Any) -> list[list[Any]]:
        """The rows of a query that must succeed."""
        document = self.query(sql, **arguments)
        assert "error" not in document, document
        rows: list[list[Any]] = document["rows"]
        return rows

    def start_query(self, sql: str, **arguments: Any) -> int:
        """Sends a query without waiting for its reply, and returns the request's id."""
        message = self.call_message(action="query", sql=sql, **arguments)
        self.send(message)
        return int(message["id"])


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class HttpClient(Client):
    """One connection to a gateway that was started with `http=True`."""

    def __init__(self, gateway: Gateway, agent: str = "agent", secret: str = SECRET,
                 modern: bool = True, tls: ssl.SSLContext | None = None):
        super().__init__(modern)
        self.headers = {"Authorization": f"Bearer {agent}:{secret}",
                        "Content-Type": "application/json",
                        "Accept": "application/json, text/event-stream",
                        "MCP-Protocol-Version": MODERN if modern else HANDSHAKE}
        self.connection = (
            http.client.HTTPSConnection(LOOPBACK, gateway.http_port, timeout=PATIENCE, context=tls)
            if tls else http.client.HTTPConnection(LOOPBACK, gateway.http_port, timeout=PATIENCE))

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def send(self, message: Json | bytes, headers: Mapping[str, str | None] | None = None,
             method: str = "POST") -> None:
        """A header that is None in `headers` is left out."""
        mirrored = {}
        if self.modern and isinstance(message, dict):
            mirrored = {"Mcp-Method": message.get("method"),
                        "Mcp-Name": message.get("params", {}).get("name")}
        merged = {**self.headers, **mirrored, **(headers or {})}
        self.connection.request(method, "/mcp", encode(message),
                                {name: value for name, value in merged.items() if value})

    def response(self) -> Response:
        response = self.connection.getresponse()
        if session := response.headers["Mcp-Session-Id"]:
            self.headers["Mcp-Session-Id"] = session
        return Response(response.status, response.headers, response.read())

    def post(self, message: Json | bytes, headers: Mapping[str, str | None] | None = None,
             method: str = "POST") -> Response:
        self.send(message, headers, method)
        return self.response()

    def receive_bytes(self) -> bytes:
        return self.response().body

    def notify(self, method: str, **params: Any) -> None:
        super().notify(method, **params)
        assert self.response()[::2] == (202, b"")


class StdioClient(Client):
    """Runs `readgate mcp` with `arguments`, and fails if it does not end well."""

    def __init__(self, *arguments: object, env: Mapping[str, str] | None = None,
                 modern: bool = True):
        super().__init__(modern)
        self.state = tempfile.TemporaryDirectory()
        self.errors = tempfile.TemporaryFile()
        self.unread = bytearray()
        self.child: Any = subprocess.Popen(
            [READGATE, "mcp", *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=self.errors, env=environment({"XDG_STATE_HOME": self.state.name, **(env or {})}))

    @classmethod
    def beside(cls, gateway: Gateway, agent: str = "agent", modern: bool = True) -> "StdioClient":
        """With the gateway's configuration, and so its audit store."""
        return cls("-c", gateway.config, "--agent", agent, env=gateway.env, modern=modern)

    def __exit__(self, *_: object) -> None:
        with self.state, self.errors, self.child:
            self.child.stdout.close()
            self.child.stdin.close()
            try:
                status = self.child.wait(PATIENCE)
            finally:
                self.child.kill()
            assert status == 0 and not SANITIZER_REPORT.search(self.log), self.log

    @property
    def log(self) -> str:
        self.errors.seek(0)
        return self.errors.read().decode(errors="replace")

    def send(self, message: Json | bytes) -> None:
        self.child.stdin.write(encode(message) + b"\n")
        self.child.stdin.flush()

    def receive_bytes(self) -> bytes:
        while b"\n" not in self.unread:
            assert select.select([self.child.stdout], [], [], PATIENCE)[0], "no reply"
            chunk = self.child.stdout.raw.read(1 << 20)
            assert chunk, f"readgate mcp has ended:\n{self.log}"
            self.unread += chunk
        line, _, self.unread = self.unread.partition(b"\n")
        return bytes(line)
