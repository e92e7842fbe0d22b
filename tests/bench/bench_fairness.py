"""a second agent's calls, while 64 clients of the first ask for more than the pool holds"""
import contextlib
import statistics
import threading
import time

import pymysql

from harness import Gateway, agent, fetch, simple_settings, wait_until
from harness.traffic import call, traffic_database

FLOOD_CLIENTS = 64
SLOW_QUERY_MS = 500


@contextlib.contextmanager
def flood(gateway, numbers):
    """Its queries wait on a lock until their deadline, so they hold connections but use no CPU."""
    ended = threading.Event()

    def client(connection):
        with connection:
            for _ in range(100):
                with contextlib.suppress(pymysql.OperationalError):
                    fetch(connection, "SELECT id FROM locked")
                if ended.is_set():
                    break

    clients = [threading.Thread(target=client, args=[gateway.connect("flooder", numbers.name)])
               for _ in range(FLOOD_CLIENTS)]
    with numbers.connect() as holder:
        fetch(holder, "LOCK TABLES locked WRITE")
        for thread in clients:
            thread.start()
        try:
            wait_until(lambda: len(numbers.server.running_queries("`locked`")) >= 8)
            yield
        finally:
            ended.set()
    for thread in clients:
        thread.join()


def latencies(connection, seconds):
    calls, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        calls.append(call(connection, 1, 1))
        assert calls[-1].error is None
        time.sleep(0.001)
    ms = [1000 * (each.end - each.start) for each in calls]
    return {"median": statistics.median(ms), "p99": statistics.quantiles(ms, n=100)[-1],
            "longest": max(ms)}


def run(bench):
    seconds = 1 if bench.quick else 2
    with traffic_database(bench.server, [bench.server]) as numbers:
        numbers.run("CREATE TABLE locked (id INT)")
        settings = simple_settings(numbers)
        settings["agents"].append(
            agent("flooder", limits={"max_concurrent": FLOOD_CLIENTS, "timeout_ms": SLOW_QUERY_MS}))
        with Gateway(settings) as gateway, gateway.connect(database=numbers.name) as second:
            def flooded():
                with flood(gateway, numbers):
                    return latencies(second, seconds)

            figures = bench.interleave({"alone": lambda: latencies(second, seconds),
                                        "beside the flood": flooded})

    bench.table(["Second agent", "Median ms", "p99 ms", "Longest ms"],
                [[name, *row.values()] for name, row in figures.items()])
    # A call that queued behind the flood would wait for a good part of a slow query.
    bench.target("longest call / one slow query",
                 figures["beside the flood"]["longest"] / SLOW_QUERY_MS, at_most=0.05)
