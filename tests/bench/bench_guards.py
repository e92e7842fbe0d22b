"""a row filter on a million rows, half of them visible, beside the filter written by hand"""
import contextlib
import functools
import os
import sqlite3
import statistics
import tempfile
import time
from pathlib import Path

from harness import Database, Gateway, LocalServer, agent, datasource, role
from harness.raw import raw_connect

SCRIPT = """
CREATE TABLE digits (d INT);
INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
CREATE TABLE thousand (n INTEGER PRIMARY KEY);
INSERT INTO thousand SELECT a.d * 100 + b.d * 10 + c.d FROM digits a, digits b, digits c;
CREATE VIEW numbers AS SELECT a.n * 1000 + b.n AS n FROM thousand a, thousand b
    WHERE a.n < {thousands};
CREATE TABLE customers (id INTEGER PRIMARY KEY, tenant VARCHAR(9), city INT, name VARCHAR(20));
INSERT INTO customers SELECT n, {tenant}, n % 997, n FROM numbers WHERE n < 20000;
CREATE TABLE orders (id INTEGER PRIMARY KEY, tenant VARCHAR(9), customer_id INT,
                     total DECIMAL(9, 2), status VARCHAR(9), placed_at DATETIME);
INSERT INTO orders SELECT n, {tenant}, n % 20000, n % 991 / 4.0,
    CASE WHEN n % 7 = 0 THEN 'open' ELSE 'paid' END, {moment} FROM numbers ORDER BY n;
CREATE INDEX by_city ON customers (city);
CREATE INDEX by_customer ON orders (customer_id);
CREATE INDEX by_time ON orders (placed_at);
"""
COLUMNS = {"customers": ["id", "city", "name"],
           "orders": ["id", "customer_id", "total", "status", "placed_at"]}
SQLITE_FAILING, SERVER_FAILING = "abs(o.id) >= 0", "EXP(o.total / 1000) > 0"
# {o} and {c} are the filter written by hand. The first three have a target.
QUERIES = {
    "lookup by key": "SELECT o.id, o.total, o.placed_at FROM orders o WHERE o.id = 54321 {o}",
    "newest ten": "SELECT o.id, o.total FROM orders o WHERE o.status = 'paid' {o}"
                  " ORDER BY o.placed_at DESC LIMIT 10",
    "selective join": "SELECT c.name, COUNT(*), SUM(o.total) FROM customers c JOIN orders o"
                      " ON o.customer_id = c.id WHERE c.city = 42 AND o.total > 10 {o} {c}"
                      " GROUP BY c.name",
    "ten after a date": "SELECT o.id, o.total FROM orders o WHERE o.placed_at > '{late}' {o}"
                        " LIMIT 10",
    "IN a subquery": "SELECT COUNT(*) FROM orders o WHERE o.customer_id IN"
                     " (SELECT c.id FROM customers c WHERE c.city = 42 {c}) {o}",
    "totals of all rows": "SELECT o.status, SUM(o.total) FROM orders o WHERE o.total > 10 {o}"
                          " GROUP BY o.status",
    "fenced: lookup by key": "SELECT o.id FROM orders o WHERE o.id = 54321 AND {failing} {o}",
    "fenced: one customer": "SELECT COUNT(*) FROM orders o WHERE o.customer_id = 77"
                            " AND {failing} {o}",
    "fenced: selective join": "SELECT COUNT(*) FROM customers c JOIN orders o"
                              " ON o.customer_id = c.id WHERE c.city = 42 AND {failing} {o} {c}",
    "fenced: join with a list": "SELECT c.name, LENGTH(GROUP_CONCAT(o.id)) FROM customers c"
                                " JOIN orders o ON o.customer_id = c.id WHERE c.city = 42 {o} {c}"
                                " GROUP BY c.name",
    "fenced: UNION ALL": "SELECT o.id FROM orders o WHERE o.customer_id = 77 {o} UNION ALL"
                         " SELECT c.id FROM customers c WHERE c.city = 42 {c}",
    "fenced: join of half": "SELECT COUNT(*) FROM customers c JOIN orders o"
                            " ON o.customer_id = c.id WHERE c.city < 500 AND {failing} {o} {c}",
    "fenced: EXISTS": "SELECT COUNT(*) FROM customers c WHERE c.city = 42 {c} AND EXISTS"
                      " (SELECT 1 FROM orders o WHERE o.customer_id = c.id {o})",
    "fenced: all rows": "SELECT COUNT(*) FROM orders o WHERE {failing} {o}",
}
TARGETS = list(QUERIES)[:3]


def script(bench, moment):
    return SCRIPT.format(thousands=100 if bench.quick else 1000, moment=moment,
                         tenant="CASE WHEN n % 2 = 1 THEN 'acme' ELSE 'globex' END")


@contextlib.contextmanager
def on_server(bench, server):
    moment = "TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n * 30 SECOND"
    with Database(server, script(bench, moment) + "ANALYZE TABLE customers, orders") as database:
        yield datasource(server), database.name


@contextlib.contextmanager
def on_sqlite(bench):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shop.db")
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.executescript(script(bench, "datetime(1704067200 + n * 30, 'unixepoch')")
                                     + "ANALYZE")
        yield {"id": "db", "sqlite": path}, "main"


def settings(source, schema):
    def tables(extra, **rule):
        return [{"schema": schema, "table": name, "columns": columns + extra, **rule}
                for name, columns in COLUMNS.items()]

    return {"datasources": [source],
            "roles": [role(*tables(["tenant"]), name="open"),
                      role(*tables([], filter="tenant = :tenant"), name="guarded")],
            "agents": [agent(name, roles=[name], attributes={"tenant": "acme"},
                             limits={"timeout_ms": 50000}) for name in ("open", "guarded")]}


def milliseconds(runs):
    """The median of each client and statement, taking turns for a quarter of a second."""
    times = {name: [] for name in runs}
    while sum(map(sum, times.values())) < 0.25:
        for name, (client, sql) in runs.items():
            start = time.perf_counter()
            client.query(sql)
            times[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(samples) for name, samples in times.items()}


def compare(bench, by_hand, guarded, form):
    runs = {"by hand": (by_hand, form(o="AND o.tenant = 'acme'", c="AND c.tenant = 'acme'")),
            "guarded": (guarded, form(o="", c=""))}
    expected, found = (sorted(client.query(sql).rows) for client, sql in runs.values())
    assert found == expected != []
    times = bench.median([milliseconds(runs) for _ in range(bench.rounds)])
    return [*times.values(), times["guarded"] / times["by hand"]]


def measure(bench, name, database):
    words = {"failing": SQLITE_FAILING if name == "SQLite" else SERVER_FAILING,
             "late": "2024-02-01" if bench.quick else "2024-12-01"}
    with (database as (source, schema), Gateway(settings(source, schema)) as gateway,
          raw_connect(gateway, schema, "open") as by_hand,
          raw_connect(gateway, schema, "guarded") as guarded):
        rows = {title: compare(bench, by_hand, guarded, functools.partial(sql.format, **words))
                for title, sql in QUERIES.items()}
    bench.table([name, "By hand, ms", "Guarded, ms", "Ratio"],
                [[title, *figures] for title, figures in rows.items()])
    for title in TARGETS:
        bench.target(f"{name}, {title}, times the filter by hand", rows[title][-1], at_most=1.5)


def run(bench):
    measure(bench, "MariaDB", on_server(bench, bench.server))
    measure(bench, "SQLite", on_sqlite(bench))
    if os.environ.get("MYSQLD"):
        with LocalServer("mysql", "--innodb-buffer-pool-size=1G",
                         "--innodb-redo-log-capacity=512M") as server:
            measure(bench, "MySQL", on_server(bench, server))
