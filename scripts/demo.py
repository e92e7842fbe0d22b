"""Shows the gateway at work on a private MariaDB. Fails if a step does not end as it says."""
import contextlib
import http.client
import json
import os
import secrets
import signal
import subprocess
import sys
import textwrap
from typing import NamedTuple

from harness import READGATE, ROOT, Database, Gateway, LocalServer


class Step(NamedTuple):
    title: str
    sql: str
    expected: str
    agent: str = "helpdesk_eu"


CUSTOMERS = "SELECT id, name, email FROM customers"
STEPS = [
    Step("A query is answered",
         "SELECT p.name, COUNT(*) AS orders, SUM(o.total) AS revenue FROM orders o"
         " JOIN products p ON p.id = o.product_id GROUP BY p.name ORDER BY revenue DESC LIMIT 3",
         "Grinder"),
    Step("A write is refused", "DELETE FROM orders", "ERROR 1227"),
    Step("A hidden column does not exist", "SELECT password_hash FROM customers", "ERROR 1054"),
    Step("An agent sees only its own rows, and addresses only masked", CUSTOMERS,
         "a***@example.com"),
    Step("Another agent sends the same query", CUSTOMERS, "b***@example.org", "helpdesk_us"),
    Step("A result over the cap is never passed off as whole", "SELECT * FROM orders",
         "ERROR 1104"),
    Step("A runaway query is stopped after a second",
         "SELECT COUNT(*) FROM orders a, orders b, orders c, orders d"
         " WHERE a.total + b.total < c.total + d.total", "ERROR 3024"),
]


def show(title: str, request: str, reply: str, expected: str) -> None:
    print(f"\n# {title}")
    print(textwrap.fill(request, 100, subsequent_indent="    "))
    print(reply.rstrip(), flush=True)
    if expected not in reply:
        sys.exit(f"The demo expected {expected!r} there.")


def client_command(gateway: Gateway, agent: str) -> list[str]:
    secret = gateway.env[f"{agent.upper()}_PASSWORD"]
    return ["mariadb", "--no-defaults", f"-h{gateway.host}", f"-P{gateway.port}", f"-u{agent}",
            f"-p{secret}", "shop"]


def show_query(gateway: Gateway, step: Step) -> None:
    done = subprocess.run([*client_command(gateway, step.agent), "--table",
                           "--skip-print-query-on-error", "-e", step.sql],
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    show(step.title, f"{step.agent}> {step.sql}", done.stdout, step.expected)


def bearer_token(gateway: Gateway) -> str:
    return f"helpdesk_eu:{gateway.env['HELPDESK_EU_PASSWORD']}"


def show_mcp_call(gateway: Gateway) -> None:
    arguments = {"action": "query", "sql": "SELECT * FROM my_tickets"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call",
               "params": {"name": "execute", "arguments": arguments}}
    with contextlib.closing(http.client.HTTPConnection(gateway.host, gateway.http_port)) as mcp:
        mcp.request("POST", "/mcp", json.dumps(request), {
            "Authorization": f"Bearer {bearer_token(gateway)}",
            "Content-Type": "application/json", "Accept": "application/json, text/event-stream"})
        reply = json.load(mcp.getresponse())
    show("The same policy holds over MCP", f"execute {json.dumps(arguments)}",
         json.dumps(reply["result"]["structuredContent"]), "Kettle arrived dented")


def show_audit(gateway: Gateway) -> None:
    show("Every call is on record", "$ readgate audit list", gateway.cli("audit", "list").stdout,
         "DELETE FROM orders")


def stay_up(gateway: Gateway) -> None:
    print(f"""
The gateway stays up until Ctrl-C. Try it from another terminal:

  {" ".join(client_command(gateway, "helpdesk_eu"))}
  {os.path.relpath(READGATE)} audit list -c {gateway.config}

MCP is at {gateway.http_url}/mcp, with the bearer token {bearer_token(gateway)}
The policy is config/shop.conf.""")
    signal.pause()


def shop_gateway(server: LocalServer) -> Gateway:
    """Fills the server, and returns a gateway with config/shop.conf on free ports."""
    passwords = {f"{name}_PASSWORD": secrets.token_hex(12)
                 for name in ("SHOP", "HELPDESK_EU", "HELPDESK_US")}
    Database(server, (ROOT / "config/shop.sql").read_text("utf-8"), "shop")
    server.run("CREATE USER reader IDENTIFIED BY %s; GRANT SELECT, SHOW VIEW ON shop.* TO reader",
               [passwords["SHOP_PASSWORD"]])

    gateway = Gateway({}, http=True, env=passwords)
    policy = (ROOT / "config/shop.conf").read_text("utf-8")
    for usual, free in (3306, server.port), (4406, gateway.port), (4480, gateway.http_port):
        policy = policy.replace(f':{usual}"', f':{free}"')
    gateway.config.write_text(policy, "utf-8")
    return gateway


def main() -> None:
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    with (contextlib.suppress(KeyboardInterrupt), LocalServer() as server,
          shop_gateway(server) as gateway):
        for step in STEPS:
            show_query(gateway, step)
        show_mcp_call(gateway)
        show_audit(gateway)
        if sys.stdin.isatty() and sys.stdout.isatty():
            stay_up(gateway)


if __name__ == "__main__":
    main()
