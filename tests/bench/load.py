"""sysbench against one table: directly, and through each proxy."""
import collections
import contextlib
import os
import re
import subprocess
import time

from harness import SECRET, Database, Gateway, HAProxy, cpu_seconds, simple_settings
from proxysql import ProxySQL

TABLE_ROWS = 100_000
LIMITS = {"max_rows": 10_000, "max_result_bytes": 16_000_000, "max_concurrent": 16}
POINT = ["oltp_point_select", "--db-ps-mode=disable"]
PREPARED_POINT = ["oltp_point_select", "--db-ps-mode=auto"]

# Where sysbench connects. `pid` is the proxy's, if there is one.
Route = collections.namedtuple("Route", "port user database pid")


def rows(count):
    return ["oltp_read_only", "--db-ps-mode=disable", "--skip_trx=on", "--point_selects=0",
            "--sum_ranges=0", "--order_ranges=0", "--distinct_ranges=0", f"--range_size={count}"]


def sysbench(route, *arguments):
    done = subprocess.run(
        ["sysbench", "--mysql-host=127.0.0.1", f"--mysql-port={route.port}",
         f"--mysql-user={route.user}", f"--mysql-password={SECRET}", f"--mysql-db={route.database}",
         "--mysql-ignore-errors=", f"--table-size={TABLE_ROWS}", "--rand-type=uniform",
         *arguments], capture_output=True, text=True, timeout=300)
    if done.returncode != 0 or "FATAL" in done.stdout:
        raise RuntimeError(f"sysbench failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def percentile_us(report, share):
    """Reads sysbench's histogram, and interpolates within the bucket."""
    buckets = [(1000 * float(ms), int(count))
               for ms, count in re.findall(r"^ *([\d.]+) \|\** *(\d+)$", report, re.MULTILINE)]
    left = share * sum(count for _, count in buckets)
    lower = buckets[0][0]
    for upper, count in buckets:
        if left <= count:
            break
        left, lower = left - count, upper
    return lower + (upper - lower) * left / count


def settled_cpu(pid):
    """Waits for work that a proxy has put off, such as writing its records, so that it counts."""
    for _ in range(100):
        before = cpu_seconds(pid)
        time.sleep(0.3)
        if cpu_seconds(pid) - before < 0.003:
            break
    return cpu_seconds(pid)


def measure(route, script, clients, seconds):
    before = cpu_seconds(route.pid) if route.pid else 0
    report = sysbench(route, *script, f"--threads={clients}", f"--time={seconds}", "--histogram",
                      "run")
    cpu = settled_cpu(route.pid) - before if route.pid else 0
    answered = re.findall(r"(?:queries|ignored errors): +(\d+) +\(([\d.]+) per sec", report)
    queries, rate = (sum(map(float, column)) for column in zip(*answered))
    return {"rate": rate, "cpu_us": 1e6 * cpu / queries,
            "p50_us": percentile_us(report, 0.5), "p99_us": percentile_us(report, 0.99)}


@contextlib.contextmanager
def routes(server, scripts):
    """Yields the routes by name, each warmed up on `scripts`. Every proxy has one thread."""
    with contextlib.ExitStack() as stack:
        database = stack.enter_context(Database(server))
        direct = Route(server.port, server.user, database.name, None)
        sysbench(direct, *POINT, "prepare")

        def through(proxy, user=server.user):
            stack.enter_context(proxy)
            return Route(proxy.port, user, database.name, proxy.pid)

        gateway = Gateway({**simple_settings(database, limits=LIMITS), "max_connections": 4000})
        found = {"direct": direct, "HAProxy": through(HAProxy(server.port)),
                 "readgate": through(gateway, "agent")}
        proxysql = ProxySQL(server) if os.environ.get("PROXYSQL") else None
        if proxysql:
            found["ProxySQL"] = through(proxysql)
        for route in found.values():
            for script in scripts:
                sysbench(route, *script, "--threads=16", "--events=100", "run")
        if proxysql:
            proxysql.allow_only_what_it_has_seen()
        yield found


def compare(bench, found, script, clients, seconds=3):
    """The median figures of each route."""
    seconds = 1 if bench.quick else seconds
    return bench.interleave({
        name: lambda route=route: measure(route, script, clients, seconds)
        for name, route in found.items()})
