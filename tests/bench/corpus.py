"""Sets of real queries, from a folder beside the checkout."""
import contextlib
import gzip
import json

from harness import ROOT

FOLDER = ROOT.parent / "shared/corpus"


def present(*names):
    for name in names:
        if (FOLDER / name).exists():
            yield name
        else:
            print(f"- {name} is skipped: there is no {FOLDER / name}")


@contextlib.contextmanager
def loaded(server, name):
    """Yields its queries, each with `db`, `sql` and `runs_on`, while the server has its tables."""
    lines = (FOLDER / name / "queries.jsonl").read_text("utf-8").splitlines()
    queries = list(map(json.loads, lines))
    server.run(gzip.decompress((FOLDER / name / "schema.sql.gz").read_bytes()).decode())
    yield queries
    for schema in {query["db"] for query in queries}:
        server.run(f"DROP DATABASE `{schema}`")
