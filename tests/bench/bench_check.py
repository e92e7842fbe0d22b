"""the plugin's whole check, from text to printed SQL, beside libpg_query's parse alone"""
import functools
import json
import tempfile
from pathlib import Path

import corpus

CONTENDERS = ["readgate", "pg_query"]
TABLE = "s t id:int k:int c:varchar pad:varchar\n"
POINT = "SELECT c FROM t WHERE id = 4711"


def corpus_workload(bench, name):
    """Its tables, as the server reads its script, and its statements."""
    with corpus.loaded(bench.server, name) as queries:
        tables = bench.server.run(
            "SELECT CONCAT_WS(' ', table_schema, table_name, GROUP_CONCAT(REPLACE(column_name,"
            " ' ', '_'), ':', data_type ORDER BY ordinal_position SEPARATOR ' '))"
            " FROM information_schema.columns WHERE table_schema IN %s"
            " GROUP BY table_schema, BINARY table_name", [[query["db"] for query in queries]])
    return ("".join(f"{line}\n" for line, in tables),
            [(query["db"], query["sql"]) for query in queries])


def in_list(count):
    return f"SELECT c FROM t WHERE id IN ({', '.join(str(100000 + n) for n in range(count))})"


def catalog(count):
    return TABLE + "".join(TABLE.replace(" t ", f" table_{n} ") for n in range(count))


def workloads(bench):
    for name in corpus.present("spider", "tpch"):
        yield name, *corpus_workload(bench, name)
    terms = (f"(k > {n} AND LOWER(c) LIKE 'word {n}%' AND pad IS NOT NULL)" for n in range(1560))
    for title, tables, sql in [
        ("a point select", TABLE, POINT),
        ("a statement of 100 KB", TABLE, "SELECT id FROM t WHERE " + " OR ".join(terms)),
        ("an IN list of 10,000", TABLE, in_list(10_000)),
        ("an IN list of 100,000", TABLE, in_list(100_000)),
        ("a point select, 2,000 tables", catalog(2_000), POINT),
        ("a point select, 20,000 tables", catalog(20_000), POINT),
    ]:
        # Short ones are repeated, so that reading the clock does not count.
        yield title, tables, [("s", sql)] * max(1, 20_000 // len(sql))


def measure(bench, folder, tables, statements):
    """Compares on the statements that all take."""
    def run(contender, seconds):
        return bench.program("bench_check", contender, folder / "tables", folder / "sql", seconds)

    def timed(contender):
        return json.loads(run(contender, 0.1 if bench.quick else 0.3))

    def write(chosen):
        text = "".join(f"{schema}\0{sql}\0" for schema, sql in chosen)
        (folder / "sql").write_text(text, "utf-8")

    (folder / "tables").write_text(tables, "utf-8")
    write(statements)
    verdicts = zip(*(run(contender, 0) for contender in CONTENDERS))
    taken = [statement for statement, each in zip(statements, verdicts) if "0" not in each]
    write(taken)
    medians = bench.interleave({name: functools.partial(timed, name) for name in CONTENDERS})
    return len(set(taken)), *medians.values()


def run(bench):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for title, tables, statements in workloads(bench):
            count, ours, theirs = measure(bench, Path(folder), tables, statements)
            rows.append([title, count, ours["us"], ours["us"] / theirs["us"],
                         ours["kb"], ours["compile_ms"]])
    bench.table(["Workload", "Statements", "Check µs", "/ pg_query_split_with_parser",
                 "Workspace KB", "Compiling the role, ms"], rows)
    for title, _, _, ratio, *_ in rows:
        if title == "spider":
            bench.target("check / pg_query_split_with_parser on spider", ratio, at_most=0.5)
