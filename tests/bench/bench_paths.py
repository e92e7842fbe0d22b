"""the proxy's CPU per query on other shapes of statement and result, and on each kind of server"""
import contextlib
import os
import tempfile
from pathlib import Path

import load
from harness import Database, Gateway, HAProxy, LocalServer, simple_settings, table

CLIENTS = 8
WIDE_COLUMNS = 200
SPARE_TABLES = 2000
SCRIPT = Path(__file__).with_name("statements.lua")

TABLES = f"""
CREATE TABLE wide (id INT PRIMARY KEY,
                   {", ".join(f"column_{n} INT DEFAULT {n}" for n in range(WIDE_COLUMNS))});
INSERT INTO wide (id) SELECT id FROM sbtest1 WHERE id <= 1000;
CREATE TABLE documents (id INT PRIMARY KEY, body MEDIUMTEXT);
INSERT INTO documents SELECT id, REPEAT(MD5(id), 31250) FROM sbtest1 WHERE id <= 10;
CREATE TABLE guarded LIKE sbtest1;
INSERT INTO guarded SELECT * FROM sbtest1;
""" + "".join(f"CREATE VIEW spare_{n} AS SELECT id, k FROM sbtest1;" for n in range(SPARE_TABLES))

STATEMENTS = {
    "point select": "SELECT c FROM sbtest1 WHERE id = $n",
    "a join with grouping, never the same": (
        "SELECT a.k AS key_$n, COUNT(*) AS total, MAX(CONCAT(b.pad, '$n')) FROM sbtest1 a"
        " LEFT JOIN sbtest1 b ON b.id = a.k WHERE a.id IN ($n, $n, $n) AND a.c NOT LIKE 'x$n%'"
        " GROUP BY a.k HAVING total > 0 ORDER BY total DESC, 1 LIMIT 10"),
    "an IN list of 1,000": f"SELECT COUNT(*) FROM sbtest1 WHERE id IN ({', '.join(['$n'] * 1000)})",
    f"a row of {WIDE_COLUMNS} columns": "SELECT * FROM wide WHERE id = 1 + $n % 1000",
    "a cell of 1 MB": "SELECT body FROM documents WHERE id = 1 + $n % 10",
    "a filtered, masked table": "SELECT c, pad FROM guarded WHERE id = $n",
    "a refusal": "SELECT c FROM no_such_table WHERE id = $n",
    "a session statement": "SET autocommit = 1",
}


def settings(database):
    guards = {"guarded": {"filter": "k > 0", "masks": [{"column": "pad", "kind": "last4"}]}}
    tables = [table(database, name, columns=columns, **guards.get(name, {}))
              for name, columns in database.columns().items()]
    return simple_settings(database, *tables, limits={**load.LIMITS, "max_cell_bytes": 2_000_000})


def measure_on(bench, server, folder):
    with Database(server) as database, HAProxy(server.port) as haproxy:
        load.sysbench(load.Route(server.port, server.user, database.name, None), *load.POINT,
                      "prepare")
        database.run(TABLES)
        with Gateway(settings(database)) as gateway:
            routes = {"HAProxy": load.Route(haproxy.port, server.user, database.name, haproxy.pid),
                      "readgate": load.Route(gateway.port, "agent", database.name, gateway.pid)}
            for title, sql in STATEMENTS.items():
                if bench.match not in title:
                    continue
                (folder / "sql").write_text(sql + "\n")
                script = [SCRIPT, f"--file={folder}/sql", "--mysql-ignore-errors=1146"]
                theirs, ours = load.compare(bench, routes, script, CLIENTS, seconds=1).values()
                yield [server.flavour, title, theirs["cpu_us"], ours["cpu_us"],
                       ours["cpu_us"] / theirs["cpu_us"], ours["rate"] / theirs["rate"]]


def run(bench):
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = [bench.server]
        if os.environ.get("MYSQLD"):
            servers.append(stack.enter_context(LocalServer("mysql")))
        rows = [row for server in servers for row in measure_on(bench, server, folder)]
    bench.table(["Server", f"Workload, {CLIENTS} clients, {SPARE_TABLES:,} tables", "HAProxy µs",
                 "readgate µs", "CPU / HAProxy", "Rate / HAProxy"], rows)
