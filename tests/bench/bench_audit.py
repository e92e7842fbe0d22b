"""CPU per query, `audit list` and `cancel`, with 10 million records in the audit store"""
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import load
from harness import READGATE, Gateway, agent, datasource, role, wait_until
from harness.raw import raw_connect

DAYS = 30
ENDLESS = "SELECT COUNT(*) FROM sbtest1 a, sbtest1 b WHERE a.k + b.k <> 520001"


def command(gateway, *arguments):
    return subprocess.run([READGATE, *arguments, "-c", gateway.config], check=True, text=True,
                          capture_output=True).stdout


def listing_ms(gateway, *filters):
    samples = []
    for _ in range(9):
        start = time.monotonic()
        assert command(gateway, "audit", "list", *filters).count("succeeded") == 50
        samples.append(1000 * (time.monotonic() - start))
    return statistics.median(samples)


def cancel_ms(gateway, server, database, run_id):
    """From the start of the command until the client has its error and the server is idle."""
    with raw_connect(gateway, database) as connection, ThreadPoolExecutor() as threads:
        connection.query(f"SET @readgate_run_id = '{run_id}'")
        reply = threads.submit(connection.query, ENDLESS, check=False)
        wait_until(lambda: server.running_queries("520001"))
        start = time.monotonic()
        command(gateway, "cancel", run_id)
        assert reply.result().error.number == 1317
        wait_until(lambda: not server.running_queries("520001"))
        return 1000 * (time.monotonic() - start)


def settings_for(server, database, store):
    granted = {"schema": database, "table": "sbtest1", "columns": ["id", "k", "c"]}
    return {"datasources": [datasource(server)], "roles": [role(granted)],
            "agents": [agent(limits=load.LIMITS)], "audit": {"path": store}}


def run(bench):
    count = 500_000 if bench.quick else 10_000_000
    with tempfile.TemporaryDirectory() as folder, load.routes(bench.server, [load.POINT]) as found:
        store, database = Path(folder, "audit.db"), found["direct"].database
        bench.program("bench_records", store, count, 16, 0, DAYS)
        size = store.stat().st_size
        with Gateway(settings_for(bench.server, database, store)) as gateway:
            times = {"audit list": listing_ms(gateway),
                     "audit list for a run": listing_ms(gateway, "--run", "run-77"),
                     "audit list for the last hour": listing_ms(gateway, "--since", "1h")}
            routes = {"HAProxy": found["HAProxy"], "empty store": found["readgate"],
                      "full store": load.Route(gateway.port, "agent", database, gateway.pid)}
            figures = load.compare(bench, routes, load.POINT, clients=16, seconds=2)
            stopping = statistics.median(cancel_ms(gateway, bench.server, database, f"slow-{i}")
                                         for i in range(5))

    bench.table(["Records", "MB", "Bytes per record"], [[count, size / 1e6, size / count]])
    ratios = {name: row["cpu_us"] / figures["HAProxy"]["cpu_us"] for name, row in figures.items()}
    bench.table(["Point select, 16 clients", "CPU µs/query", "CPU / HAProxy"],
                [[name, row["cpu_us"], ratios[name]] for name, row in figures.items()])
    bench.target("CPU / HAProxy with the full store", ratios["full store"], at_most=1.15)
    for title, milliseconds in times.items():
        bench.target(f"ms for {title}", milliseconds, at_most=100)
    bench.target("ms for cancel to stop a query", stopping, at_most=200)
