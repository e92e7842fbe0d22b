"""SELECT * FROM a million-row table with the stock client, under the default caps"""
import subprocess
import time

from harness import SECRET, Database, Gateway, memory_kb, simple_settings

TABLE = """CREATE TABLE events (id INT PRIMARY KEY, kind INT, payload CHAR(120), at DATETIME)
SELECT seq AS id, seq % 50 AS kind, RPAD(MD5(seq), 120, 'x') AS payload,
       TIMESTAMP '2024-01-01 00:00:00' + INTERVAL seq SECOND AS at FROM seq_1_to_1000000"""


def milliseconds(port, user, database, expected):
    """The client's start-up and login count too."""
    start = time.perf_counter()
    done = subprocess.run(
        ["mariadb", "--no-defaults", "--quick", "-h127.0.0.1", f"-P{port}", f"-u{user}",
         f"-p{SECRET}", database.name, "-e", "SELECT * FROM events"],
        stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    elapsed = time.perf_counter() - start
    assert expected in done.stderr and bool(done.returncode) == bool(expected), done.stderr
    return 1000 * elapsed


def run(bench):
    server = bench.server
    with Database(server, TABLE) as database, Gateway(simple_settings(database)) as gateway:
        gateway.query("SELECT id FROM events LIMIT 1", database=database.name)
        before = memory_kb(gateway.pid)
        times = bench.interleave({
            "direct": lambda: milliseconds(server.port, server.user, database, ""),
            "readgate": lambda: milliseconds(gateway.port, "agent", database, "ERROR 1104"),
        })
        growth = memory_kb(gateway.pid) - before

    bench.table(["Route", "ms to the answer"], times.items())
    bench.target("times sooner than directly", times["direct"] / times["readgate"], at_least=100)
    bench.target("KB of growth", growth, at_most=1024)
