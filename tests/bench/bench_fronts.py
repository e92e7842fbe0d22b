"""the proxy's CPU per query on real queries, through each front"""
import contextlib
import functools
import resource
import subprocess
import time
import types

import corpus
import load
from harness import READGATE, SECRET, Database, Gateway, HAProxy, cpu_seconds, simple_settings
from harness.gateway import environment
from harness.mcp import HttpClient, StdioClient
from harness.raw import raw_connect

# A slower query would leave too few calls in a round.
SLOWEST_SECONDS = 0.005
COMMANDS = 30


def quick_statements(queries, direct, mcp):
    """Those that the server answers at once, and the gateway in full."""
    for query in queries:
        if "mariadb" not in query["runs_on"]:
            continue
        start = time.perf_counter()
        direct.query(query["sql"])
        if (time.perf_counter() - start < SLOWEST_SECONDS
                and mcp.query(query["sql"])["evidence_status"] in ("EVIDENCE", "NO_EVIDENCE")):
            yield query["sql"]


def measure(pid, send, statements):
    before, start, count = cpu_seconds(pid), time.perf_counter(), 0
    while time.perf_counter() - start < 0.5:
        for sql in statements:
            send(sql)
        count += len(statements)
    return 1e6 * (load.settled_cpu(pid) - before) / count


def measure_command(command, statements):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    for sql in statements:
        subprocess.run([*command, sql], env=environment({"MYSQL_PWD": SECRET}), check=True,
                       stdout=subprocess.DEVNULL)
    return 1e6 * (spent() - before) / len(statements)


def compare(bench, database, queries, stack):
    server, name = bench.server, database.name
    haproxy = stack.enter_context(HAProxy(server.port))
    gateway = stack.enter_context(Gateway(simple_settings(database, limits=load.LIMITS), http=True))
    copying = stack.enter_context(raw_connect(
        types.SimpleNamespace(host=server.host, port=haproxy.port), name, server.user))
    wire = stack.enter_context(raw_connect(gateway, name))
    stdio = stack.enter_context(StdioClient.beside(gateway))
    http = stack.enter_context(HttpClient(gateway))
    statements = list(quick_statements(queries, copying, http))
    senders = {
        "HAProxy, text": (haproxy.pid, copying.query),
        "text": (gateway.pid, wire.query),
        "HAProxy, prepared": (haproxy.pid, copying.query_prepared),
        "prepared": (gateway.pid, wire.query_prepared),
        "MCP, stdio": (stdio.child.pid, stdio.rows),
        "MCP, HTTP": (gateway.pid, http.rows),
    }
    commands = {
        "mariadb": ["mariadb", "--no-defaults", f"--host={server.host}", f"--port={server.port}",
                    f"--user={server.user}", name, "--execute"],
        "readgate query": [READGATE, "query", "-c", gateway.config, "--agent", "agent", "--"],
    }
    return len(statements), bench.interleave({
        **{front: functools.partial(measure, *sender, statements)
           for front, sender in senders.items()},
        **{front: functools.partial(measure_command, command, statements[:COMMANDS])
           for front, command in commands.items()}})


def run(bench):
    rows, fronts = [], []
    for name in corpus.present("advising", "gms", "sakila"):
        database = Database(bench.server, name=name)
        with corpus.loaded(bench.server, name) as queries, contextlib.ExitStack() as stack:
            count, fronts = compare(bench, database, queries, stack)
        rows.append([name, count, *fronts.values()])
    bench.table(["CPU µs per query, 1 client", "Queries", *fronts], rows)
