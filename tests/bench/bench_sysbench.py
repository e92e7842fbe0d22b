"""throughput, latency and the proxy's CPU per query, with the allowlist and audit on"""
import load
from chart import bar_chart
from harness import BUILD

WORKLOADS = [
    ("point select, 1 client", load.POINT, 1),
    ("point select, 16 clients", load.POINT, 16),
    ("point select, 256 clients", load.POINT, 256),
    ("prepared point select, 16 clients", load.PREPARED_POINT, 16),
    ("100 rows, 16 clients", load.rows(100), 16),
    ("10,000 rows, 4 clients", load.rows(10_000), 4),
]


def cpu_ratio(figures, name):
    return figures[name]["cpu_us"] / figures["HAProxy"]["cpu_us"]


def run(bench):
    workloads = [workload for workload in WORKLOADS if bench.match in workload[0]]
    with load.routes(bench.server, [script for _, script, _ in workloads]) as routes:
        results = {title: load.compare(bench, routes, script, clients)
                   for title, script, clients in workloads}

    bench.table(
        ["Workload", "Route", "Queries/s", "Median µs", "p99 µs", "CPU µs/query", "CPU / HAProxy"],
        [[title, name, row["rate"], row["p50_us"], row["p99_us"], row["cpu_us"] or "",
          cpu_ratio(figures, name) or ""]
         for title, figures in results.items() for name, row in figures.items()])
    for title, figures in results.items():
        bench.target(f"CPU / HAProxy, {title}", cpu_ratio(figures, "readgate"), at_most=1.0)
    ratios = {title: {name: cpu_ratio(figures, name) for name in figures}
              for title, figures in results.items()}
    (BUILD / "cpu.svg").write_text(bar_chart("CPU per query, as a multiple of HAProxy's", ratios))
