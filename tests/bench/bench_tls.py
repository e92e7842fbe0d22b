"""the gateway's CPU per query with TLS, and on SQLite, beside plain text to MariaDB"""
import contextlib
import functools
import sqlite3
import tempfile
from pathlib import Path

import load
from harness import Certificates, Database, Gateway, LocalServer, datasource, role, simple_settings

CLIENTS = 16
WORKLOADS = {"point select": load.POINT, "prepared point select": load.PREPARED_POINT,
             "100 rows": load.rows(100)}


def copy_to_sqlite(database, path):
    with contextlib.closing(sqlite3.connect(path)) as copy, copy:
        copy.execute("CREATE TABLE sbtest1 (id INTEGER PRIMARY KEY, c TEXT)")
        copy.executemany("INSERT INTO sbtest1 VALUES (?, ?)",
                         database.run("SELECT id, c FROM sbtest1"))
    return {"datasources": [{"id": "db", "sqlite": path}],
            "roles": [role({"schema": "main", "table": "sbtest1", "columns": ["id", "c"]})]}


def run(bench):
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        files = Certificates(folder)
        # sysbench looks for these names in its working folder.
        stack.enter_context(contextlib.chdir(folder))
        links = {"cacert": files.ca, "client-cert": files.cert, "client-key": files.key}
        for name, file in links.items():
            Path(f"{name}.pem").symlink_to(file)
        server = stack.enter_context(LocalServer("mariadb", *files.server_flags))
        database = Database(server)
        load.sysbench(load.Route(server.port, server.user, database.name, None), *load.POINT,
                      "prepare")

        def contender(schema=database.name, **keys):
            settings = {**simple_settings(database, limits=load.LIMITS), **keys}
            gateway = stack.enter_context(Gateway(settings))
            route = load.Route(gateway.port, "agent", schema, gateway.pid)
            options = ["--mysql-ssl=on"] if "tls" in keys else []
            return lambda script: load.measure(route, [*script, *options], CLIENTS, 1)["cpu_us"]

        tls = {"certificate": files.cert, "key": files.key}
        verified = datasource(server, tls="verify", tls_ca=files.ca)
        contenders = {"plain text": contender(), "TLS to clients": contender(tls=tls),
                      "TLS on both sides": contender(tls=tls, datasources=[verified]),
                      "SQLite": contender("main", **copy_to_sqlite(database, folder / "copy.db"))}
        rows = [[title, *bench.interleave({name: functools.partial(measure, script)
                                           for name, measure in contenders.items()}).values()]
                for title, script in WORKLOADS.items()]
    bench.table([f"CPU µs per query, {CLIENTS} clients", *contenders], rows)
