"""what one audit record costs, journal and writer together, with nothing else running"""
import json
import tempfile
from pathlib import Path

CALLS_PER_SECOND = 50_000
CLIENTS = [1, 256]


def measure(bench, clients):
    count = CALLS_PER_SECOND * (1 if bench.quick else 4)
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "audit.db")
        cost = bench.program("bench_records", store, count, clients, CALLS_PER_SECOND, 0)
        return {**json.loads(cost), "bytes": store.stat().st_size / count}


def run(bench):
    figures = bench.interleave({clients: lambda clients=clients: measure(bench, clients)
                                for clients in CLIENTS})
    bench.table(["Clients", "CPU ns in the worker", "CPU ns in all", "Page faults per 1,000",
                 "Wake-ups per 1,000", "Bytes"],
                [[clients, *row.values()] for clients, row in figures.items()])
    for clients, row in figures.items():
        bench.target(f"CPU ns per record, {clients} clients", row["total_ns"], at_most=1000)
