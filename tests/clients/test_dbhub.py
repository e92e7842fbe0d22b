"""DBHub, an MCP server, with each of its two drivers."""
import json
import subprocess
from pathlib import Path

import pytest

from harness import SECRET

PROGRAM = Path(__file__).with_name("node_modules") / "@bytebase/dbhub/dist/index.js"
CONFIGURATION = """
[[sources]]
id = "store"
dsn = "{dsn}"
query_timeout = 3

[[tools]]
name = "execute_sql"
source = "store"
readonly = true
max_rows = 50

[[tools]]
name = "search_objects"
source = "store"
"""


class DBHub:
    def __init__(self, node, target, folder):
        dsn = (f"{target.server.flavour}://{target.user}:{SECRET}@127.0.0.1:{target.port}"
               f"/{target.database}")
        (folder / "dbhub.toml").write_text(CONFIGURATION.format(dsn=dsn))
        self.database = target.database
        self.child = subprocess.Popen([node, PROGRAM, "--transport=stdio", "--config=dbhub.toml"],
                                      cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      encoding="utf-8", bufsize=1)
        self.request("initialize", protocolVersion="2025-06-18", capabilities={},
                     clientInfo={"name": "test", "version": "1"})
        self.send(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.kill()
        self.child.communicate()

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.child.stdin)

    def request(self, method, **params):
        self.send(id=1, method=method, params=params)
        return json.loads(self.child.stdout.readline())["result"]

    def call(self, tool, **arguments):
        content, = self.request("tools/call", name=tool, arguments=arguments)["content"]
        return content["text"].replace(self.database, "store")

    def explore(self):
        return [
            self.call("execute_sql", sql="SELECT * FROM customers ORDER BY id"),
            self.call("execute_sql", sql="SELECT id FROM orders ORDER BY id"),
            *(self.call("search_objects", object_type=kind, schema=self.database,
                        detail_level="full") for kind in ("table", "column", "index", "procedure")),
        ]


@pytest.fixture
def start_dbhub(conda_bin, tmp_path):
    return lambda target: DBHub(conda_bin / "node", target, tmp_path)


def test_dbhub(start_dbhub, gateway, twin):
    with start_dbhub(twin) as direct:
        expected = direct.explore()
    assert "zoë 🦊" in expected[0] and "by_customer" in expected[2]
    with start_dbhub(gateway) as dbhub:
        refusal = json.loads(dbhub.call("execute_sql", sql="SELECT * FROM payroll"))
        assert "payroll" in refusal["error"]
        assert "error" in json.loads(dbhub.call("execute_sql", sql=gateway.slow_sql))
        gateway.wait_for_slow_queries(0)
        assert dbhub.explore() == expected
