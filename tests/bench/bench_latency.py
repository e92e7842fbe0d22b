"""the time that a proxy adds to one client's point select"""
import load

PERCENTILES = {"p50_us": "median", "p99_us": "p99"}


def run(bench):
    with load.routes(bench.server, [load.POINT]) as routes:
        figures = load.compare(bench, routes, load.POINT, clients=1)

    added = {name: {key: row[key] - figures["direct"][key] for key in PERCENTILES}
             for name, row in figures.items()}
    bench.table(["Route", "Median µs", "p99 µs", "Added at the median", "Added at p99"],
                [[name, row["p50_us"], row["p99_us"], *added[name].values()]
                 for name, row in figures.items()])
    for key, title in PERCENTILES.items():
        bench.target(f"µs added at the {title}, beside 1.15 times HAProxy's",
                     added["readgate"][key], at_most=1.15 * added["HAProxy"][key])
