"""resident memory with many clients, and under results far larger than it"""
import time

from pymysql.cursors import SSCursor

import load
from harness import Database, Gateway, memory_kb, simple_settings

STREAMED_ROW_BYTES = 50_000


def megabytes(pid, field="VmRSS"):
    return memory_kb(pid, field) / 1024


def many_clients(bench):
    with load.routes(bench.server, [load.POINT]) as routes:
        proxies = {name: route for name, route in routes.items() if route.pid}
        load.compare(bench, proxies, load.POINT, clients=256)
        peaks = {name: megabytes(route.pid, "VmHWM") for name, route in proxies.items()}
    bench.table(["256 busy clients", "Peak resident MB"], peaks.items())
    bench.target("peak resident MB, 256 clients", peaks["readgate"], at_most=20)


def slow_reader(bench):
    """The reader pauses after each 5 MB, so the server is always ahead of it."""
    count = 2_000 if bench.quick else 20_000
    limits = {"max_rows": count, "max_result_bytes": 2_000_000_000, "timeout_ms": 120_000}
    with (Database(bench.server, f"CREATE TABLE ids AS SELECT seq FROM seq_1_to_{count}") as ids,
          Gateway(simple_settings(ids, limits=limits)) as gateway,
          gateway.connect(database=ids.name).cursor(SSCursor) as cursor):
        cursor.execute(f"SELECT REPEAT('x', {STREAMED_ROW_BYTES}) FROM ids")
        samples, received = [], 0
        while batch := cursor.fetchmany(100):
            received += sum(len(cell) for cell, in batch)
            time.sleep(0.02)
            samples.append(megabytes(gateway.pid))
    assert received == count * STREAMED_ROW_BYTES
    bench.table(["Streamed MB", "Resident MB after the first 5", "Most resident MB"],
                [[received // 1_000_000, samples[0], max(samples)]])
    bench.target("MB of growth while streaming", max(samples) - samples[0], at_most=1)


def run(bench):
    many_clients(bench)
    slow_reader(bench)
