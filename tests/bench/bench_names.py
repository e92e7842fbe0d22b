"""the cost of resolving names, at one size and at ten times that"""
import json
import tempfile
from pathlib import Path

TABLE = "s t id:int k:int\n"
SIZE = 4000
# Left alone, malloc keeps the smaller statement's pages between checks, and not the larger one's.
SAME_ALLOCATOR = {"GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=131072"}


def items(count):
    return ", ".join(f"k + {n} AS c{n}" for n in range(count))


def names(count):
    return ", ".join(f"c{n}" for n in reversed(range(count)))


def wide_table(count):
    return TABLE + "s w " + " ".join(f"c{n}:int" for n in range(count)) + "\n"


WORKLOADS = {
    "select items": lambda count: f"SELECT {items(count)} FROM t",
    "aliases in ORDER BY": lambda count: f"SELECT {items(count)} FROM t ORDER BY {names(count)}",
    "grouped columns in HAVING":
        lambda count: f"SELECT 1 FROM w GROUP BY {names(count)} HAVING COALESCE({names(count)})",
    "columns of a derived table":
        lambda count: f"SELECT {names(count)} FROM (SELECT {items(count)} FROM t) d",
    "columns of a NATURAL JOIN": lambda count: "SELECT * FROM w NATURAL JOIN w v",
    "tables in a UNION, a twentieth as many":
        lambda count: " UNION ".join(["SELECT id FROM t"] * (count // 20)),
}


def measure(bench, folder, workload, count):
    (folder / "tables").write_text(wide_table(count))
    (folder / "sql").write_text(f"s\0{workload(count)}\0")
    arguments = ["bench_check", "readgate", folder / "tables", folder / "sql"]
    assert bench.program(*arguments, 0) == "1", "the statement is refused"
    seconds = 0.05 if bench.quick else 0.2
    return json.loads(bench.program(*arguments, seconds, **SAME_ALLOCATOR))["us"]


def run(bench):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for title, workload in WORKLOADS.items():
            small, large = bench.interleave({
                count: lambda count=count: measure(bench, Path(folder), workload, count)
                for count in (SIZE, 10 * SIZE)}).values()
            rows.append([title, small, large, large / small])
    bench.table(["Workload", f"{SIZE:,}, µs", f"{10 * SIZE:,}, µs", "Ratio"], rows)
    bench.target("the cost of ten times as many names", max(row[3] for row in rows), at_most=20)
