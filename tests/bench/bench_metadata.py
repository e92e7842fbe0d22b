"""the metadata statements that real clients send, on a schema of 2,000 tables"""
import os
import subprocess
import time

from harness import SECRET, Database, Gateway, simple_settings
from harness.recorded import RECORDED_SCHEMA, RECORDING, is_metadata, recorded_statements

COLUMNS = ", ".join(f"column_{number} VARCHAR(20)" for number in range(14))
PASSES = 5


def milliseconds(target, user, database, statements):
    """One pass, through the mariadb client, whose own work counts on both sides."""
    start = time.monotonic()
    subprocess.run(["mariadb", "--no-defaults", "--batch", "--quick", "--raw", "--protocol=tcp",
                    f"--host={target.host}", f"--port={target.port}", f"--user={user}", database],
                   input=";\n".join(statements * PASSES), text=True, check=True,
                   stdout=subprocess.DEVNULL, env={**os.environ, "MYSQL_PWD": SECRET})
    return 1000 * (time.monotonic() - start) / PASSES


def run(bench):
    if not RECORDING.exists():
        print(f"Skipped: needs {RECORDING}, or READGATE_CLIENT_STATEMENTS.")
        return
    with Database(bench.server, RECORDED_SCHEMA) as database:
        database.run("; ".join(
            f"CREATE TABLE table_{number} (id INT PRIMARY KEY, {COLUMNS}, KEY (column_0))"
            for number in range(194 if bench.quick else 1994)))
        statements = [sql for sent in recorded_statements("mariadb", database.name).values()
                      for sql in sent
                      if is_metadata(sql) and "`nope`" not in sql and "`select " not in sql]
        with Gateway(simple_settings(database)) as gateway:
            connection = gateway.connect(database=database.name)
            start = time.monotonic()
            connection.query("DESCRIBE orders")
            first_ms = 1000 * (time.monotonic() - start)
            figures = bench.interleave({
                "server": lambda: milliseconds(bench.server, bench.server.user, database.name,
                                               statements),
                "readgate": lambda: milliseconds(gateway, "agent", database.name, statements)})

    bench.table(["Route", f"ms for {len(statements)} statements"], figures.items())
    print(f"The first statement of a role, which builds its database, took {first_ms:.0f} ms.")
    bench.target("time for metadata, beside the server's", figures["readgate"] / figures["server"],
                 at_most=0.5)
