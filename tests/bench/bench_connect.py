"""clients that connect for a single query, and clients that stay idle"""
import contextlib
import ssl
import tempfile
from functools import partial
from pathlib import Path

from harness import (ROOT, SECRET, Certificates, Database, Gateway, HAProxy, cpu_seconds,
                     memory_kb, simple_settings)
from harness.raw import raw_connect

IDLE_CLIENTS = 10_000


def short_visits(bench, shop):
    seconds = 1 if bench.quick else 2

    def measure(proxy, user, threads):
        before = cpu_seconds(proxy.pid)
        rate = int(bench.program("bench_connect", proxy.port, user, SECRET, shop.name, threads,
                                 seconds))
        return {"rate": rate, "cpu_us": 1e6 * (cpu_seconds(proxy.pid) - before) / (rate * seconds)}

    with HAProxy(shop.server.port) as haproxy, Gateway(simple_settings(shop)) as gateway:
        for threads in (1, 8):
            figures = bench.interleave({
                "HAProxy": partial(measure, haproxy, shop.server.user, threads),
                "readgate": partial(measure, gateway, "agent", threads)})
            bench.table([f"{threads} at a time", "Connections/s", "Proxy CPU µs each"],
                        [[name, row["rate"], row["cpu_us"]] for name, row in figures.items()])
            bench.target(f"connections per second / HAProxy's, {threads} at a time",
                         figures["readgate"]["rate"] / figures["HAProxy"]["rate"], at_least=1.5)


def idle_cost(shop, count, context=None, **keys):
    """KB for each client that has made a setting and run a query, and new upstream connections."""
    def usage():
        (upstream,), = shop.run("SELECT COUNT(*) FROM information_schema.processlist")
        return memory_kb(gateway.pid, "RssAnon"), upstream

    settings = {**simple_settings(shop), "max_connections": 2 * count, **keys}
    with Gateway(settings) as gateway, contextlib.ExitStack() as clients:
        gateway.query("SELECT name FROM people", database=shop.name)
        memory_before, upstream_before = usage()
        for _ in range(count):
            client = clients.enter_context(raw_connect(gateway, shop.name, tls=context))
            client.query("SET NAMES utf8mb4")
            client.query("SELECT name FROM people")
        memory, upstream = usage()
    return (memory - memory_before) / count, upstream - upstream_before


def idle_clients(bench, shop):
    size, upstream = idle_cost(shop, IDLE_CLIENTS)
    with tempfile.TemporaryDirectory() as folder:
        files = Certificates(Path(folder))
        tls_size, _ = idle_cost(shop, 1000, ssl.create_default_context(cafile=files.ca),
                                tls={"certificate": files.cert, "key": files.key})
    bench.table(["Idle client", "KB"], [["plain", size], ["TLS", tls_size]])
    bench.target(f"KB for each of {IDLE_CLIENTS:,} idle clients", size, at_most=4)
    bench.target("upstream connections that they add", upstream, at_most=0)


def run(bench):
    with Database(bench.server, (ROOT / "tests/harness/shop.sql").read_text("utf-8")) as shop:
        short_visits(bench, shop)
        idle_clients(bench, shop)
