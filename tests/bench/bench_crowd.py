"""point selects from 2,000 clients, which the pool serves over 16 connections"""
import load


def run(bench):
    with load.routes(bench.server, [load.POINT]) as routes:
        figures = load.compare(bench, routes, load.POINT, clients=2000)

    bench.table(["Route", "Queries/s", "Median µs", "p99 µs"],
                [[name, row["rate"], row["p50_us"], row["p99_us"]]
                 for name, row in figures.items()])
    bench.target("queries per second / HAProxy's, 2,000 clients",
                 figures["readgate"]["rate"] / figures["HAProxy"]["rate"], at_least=1.0)
