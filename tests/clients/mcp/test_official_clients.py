"""The official MCP clients on both transports, and the scenarios of the conformance suite."""
import json
import secrets
import subprocess
from pathlib import Path

import pytest

from harness import READGATE, SECRET, Gateway, simple_settings, wait_until
from harness.gateway import environment

pytestmark = pytest.mark.only("mariadb")
HERE = Path(__file__).parent
TOKEN = f"agent:{SECRET}"

# The others need resources, prompts or tools that exist only in the suite's own sample server.
SCENARIOS = {
    "2025-11-25": ["server-initialize", "server-session-lifecycle", "ping", "tools-list",
                   "server-sse-multiple-streams", "dns-rebinding-protection"],
    "2026-07-28": ["server-stateless", "tools-list", "caching", "http-header-validation",
                   "dns-rebinding-protection"],
}
# For the same reason, these checks of those scenarios do not apply.
INAPPLICABLE = {
    "sep-2549-prompts-list-caching-hints", "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints", "sep-2575-missing-capability-http-400",
    "sep-2575-server-rejects-undeclared-capability", "sep-2575-server-no-log-without-loglevel",
    "sep-2575-http-server-no-independent-requests-on-stream",
}


@pytest.fixture(scope="module")
def settings(shop):
    return simple_settings(shop, limits={"timeout_ms": 120_000})


@pytest.fixture(scope="module")
def served(settings):
    with Gateway(settings, http=True) as running:
        yield running


def tour(node, client, target, shop, **variables):
    """The script cancels its slow query at a line of input, and goes on when the input ends."""
    mark = str(10**9 + secrets.randbelow(10**9))
    slow_sql = ("SELECT COUNT(*) FROM orders a, orders b, orders c, orders d"
                f" WHERE a.id + b.id + c.id + d.id <> {mark}")
    env = environment({"TARGET": json.dumps(target), "SLOW_SQL": slow_sql, **variables})
    with subprocess.Popen([node, HERE / "tour.js", client], env=env, bufsize=0,
                          stdin=subprocess.PIPE) as child:
        try:
            wait_until(lambda: child.poll() is not None or shop.server.running_queries(mark))
            child.stdin.write(b"\n")
            wait_until(lambda: not shop.server.running_queries(mark))
            child.stdin.close()
            assert child.wait(60) == 0
        finally:
            child.kill()


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("client", ["sdk", "client", "client-auto", "client-stateless"])
def test_tour(conda_bin, served, shop, client, transport):
    targets = {"http": {"url": f"{served.http_url}/mcp", "token": TOKEN},
               "stdio": {"command": str(READGATE),
                         "args": ["mcp", "-c", str(served.config), "--agent", "agent"]}}
    tour(conda_bin / "node", client, targets[transport], shop)


def test_tour_over_tls(conda_bin, settings, shop, start_gateway, certificates):
    tls = {"certificate": certificates.cert, "key": certificates.key}
    secure = start_gateway({**settings, "tls": tls}, http=True)
    target = {"url": f"https://{secure.host}:{secure.http_port}/mcp", "token": TOKEN}
    tour(conda_bin / "node", "client-stateless", target, shop,
         NODE_EXTRA_CA_CERTS=str(certificates.ca))


@pytest.mark.parametrize("version", SCENARIOS)
def test_conformance(conda_bin, served, tmp_path, version):
    subprocess.run([conda_bin / "node", HERE / "conformance.js", str(served.http_port), TOKEN,
                    tmp_path, *(f"{version}:{name}" for name in SCENARIOS[version])], check=True)
    reports = [json.loads(path.read_text()) for path in tmp_path.glob("*/checks.json")]
    assert len(reports) == len(SCENARIOS[version])
    checks = [check for report in reports for check in report if check["id"] not in INAPPLICABLE]
    assert [(check["id"], check.get("errorMessage")) for check in checks
            if check["status"] in {"FAILURE", "WARNING"}] == []
    assert all(any(check["status"] == "SUCCESS" for check in report) for report in reports)
