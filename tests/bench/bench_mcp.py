"""MCP beside DBHub with the official client, and `readgate query` beside the stock client"""
import contextlib
import functools
import json
import statistics
import subprocess
import time
from pathlib import Path

from harness import READGATE, SECRET, Database, Gateway, free_port, simple_settings
from harness.gateway import environment
from harness.process import LOOPBACK, Process, is_listening

FOLDER = Path(__file__).with_name("mcp")
DBHUB = FOLDER / "node_modules/@bytebase/dbhub/dist/index.js"
ORDERS = """CREATE TABLE orders (PRIMARY KEY (id)) AS
    SELECT CAST(seq AS INT) id, CONCAT('customer ', seq, '.') customer, seq * 1.25 total,
           DATE '2024-01-01' + INTERVAL seq DAY placed_on FROM seq_1_to_1000"""
# Each with a text that only a complete answer holds.
QUERIES = {"1 row": ("SELECT * FROM orders WHERE id = 7", "customer 7."),
           "100 rows": ("SELECT * FROM orders WHERE id <= 100", "customer 100.")}
DBHUB_SETTINGS = """[[sources]]
id = "shop"
dsn = "{url}"

[[tools]]
name = "execute_sql"
source = "shop"
readonly = true
max_rows = 100
"""


def run_client(bench, tool, fixed_arguments, **plan):
    calls = {name: [{**fixed_arguments, "sql": sql}, text] for name, (sql, text) in QUERIES.items()}
    plan.update(tool=tool, calls=calls, seconds=0.3 if bench.quick else 1)
    return json.loads(subprocess.run(
        ["node", "--no-warnings", FOLDER / "client.js", json.dumps(plan, default=str)],
        env=environment(),
        stdout=subprocess.PIPE, check=True).stdout)


def compare(bench, transport, readgate, dbhub):
    results = bench.interleave({
        "readgate": lambda: run_client(bench, "execute", {"action": "query"}, **readgate),
        "DBHub": lambda: run_client(bench, "execute_sql", {}, **dbhub)})
    columns = {"Calls/s, 1 row": "1 row", "Calls/s, 100 rows": "100 rows",
               "Server CPU µs, 1 row": "1 row cpu", "Server CPU µs, 100 rows": "100 rows cpu",
               "Client CPU µs, 1 row": "1 row client cpu", "Peak resident MB": "megabytes"}
    if transport == "stdio":
        columns["ms from start to first result"] = "first_ms"
    rows = [[name, *(each[key] for key in columns.values())] for name, each in results.items()]
    bench.table([transport, *columns], rows)

    ratios = {key: results["readgate"][key] / results["DBHub"][key] for key in columns.values()}
    for name in QUERIES:
        bench.target(f"{transport}, {name}: calls per second / DBHub's", ratios[name], at_least=2)
    bench.target(f"{transport}: memory / DBHub's", ratios["megabytes"], at_most=0.1)
    if transport == "stdio":
        bench.target("time to the first result / DBHub's", ratios["first_ms"], at_most=0.1)


@contextlib.contextmanager
def serving_dbhub(arguments, log):
    port = free_port()
    process = Process(["node", *arguments, "--transport=http", f"--host={LOOPBACK}",
                       f"--port={port}", f"--auth-token={SECRET}"], log)
    try:
        process.wait_for(lambda: is_listening(port), "DBHub to listen")
        yield {"url": f"http://{LOOPBACK}:{port}/mcp", "token": SECRET, "pid": process.pid}
    finally:
        process.kill()


def milliseconds_of(command, env):
    samples = []
    for _ in range(20):
        start = time.perf_counter()
        output = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout
        samples.append((time.perf_counter() - start) * 1000)
        assert QUERIES["1 row"][1].encode() in output
    return statistics.median(samples)


def compare_commands(bench, shop, gateway):
    sql, server = QUERIES["1 row"][0], shop.server
    env = environment({"READGATE_URL": shop.url, "XDG_STATE_HOME": str(gateway.folder),
                       "MYSQL_PWD": server.password})
    commands = {
        "readgate query -c": [READGATE, "query", "-c", gateway.config, "--agent", "agent", sql],
        "readgate query, from READGATE_URL": [READGATE, "query", sql],
        "mariadb": ["mariadb", "--no-defaults", f"--host={server.host}", f"--port={server.port}",
                    f"--user={server.user}", shop.name, "--execute", sql]}
    results = bench.interleave({name: functools.partial(milliseconds_of, command, env)
                                for name, command in commands.items()})
    bench.table(["One row from a new process", "ms", "Ratio to mariadb"],
                [[name, value, value / results["mariadb"]] for name, value in results.items()])


def run(bench):
    with Database(bench.server, ORDERS) as shop:
        with Gateway(simple_settings(shop), http=True) as gateway:
            settings = gateway.folder / "dbhub.toml"
            settings.write_text(DBHUB_SETTINGS.format(url=shop.url.replace("mysql:", "mariadb:")))
            dbhub = [DBHUB, f"--config={settings}"]
            ours = ["mcp", "-c", gateway.config, "--agent", "agent"]
            compare(bench, "stdio", {"command": READGATE, "args": ours},
                    {"command": "node", "args": [*dbhub, "--transport=stdio"]})
            with serving_dbhub(dbhub, gateway.folder / "dbhub.log") as peer:
                compare(bench, "HTTP", {"url": f"{gateway.http_url}/mcp", "pid": gateway.pid,
                                        "token": f"agent:{SECRET}"}, peer)
            compare_commands(bench, shop, gateway)
