"""Two databases with the same visible data, and a way to put one question to both.

The gateway reads one that also has hidden columns and tables, under the very names that queries use
for aliases and for other tables' columns. The database itself is asked about one that has none.
"""
import base64
import collections
import contextlib
import sqlite3
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from harness import Database, Gateway, agent, datasource, role
from harness.mcp import HttpClient
from harness.raw import raw_connect

TABLES = {
    "t": {"a": "INTEGER PRIMARY KEY", "b": "INT", "c": "VARCHAR(9)", "m": "DECIMAL(6,2)"},
    "u": {"a": "INT", "d": "INT NOT NULL", "c": "VARCHAR(9)"},
    "v": {"e": "SMALLINT", "a": "BIGINT", "b": "INT", "day": "DATE"},
    "größe": {"Ä": "INT", "имя": "VARCHAR(9)", "two words": "INT", "a`b": "INT"},
    "flags": {"true": "INT", "n": "INT"},
    "doc": {"id": "INTEGER PRIMARY KEY", "j": "JSON", "body": "VARCHAR(40)"},
}
ROWS = {
    "t": "(1, 30, 'x', 1.5), (2, 20, 'y', -2.25), (3, 10, 'y', NULL), (5, NULL, NULL, 8)",
    "u": "(2, 5, 'y'), (4, 6, 'z'), (NULL, 1, 'x'), (2, 3, NULL)",
    "v": "(7, 2, 20, '2024-02-29'), (8, 5, 1, '2023-12-31'), (3, NULL, 10, NULL)",
    "größe": "(1, 'да', 2, 3), (2, 'нет', 1, 4)",
    "flags": "(0, 0), (7, 1), (NULL, NULL)",
    "doc": """(1, '{"n": 1, "l": [1, 2], "s": "é"}', 'quick brown foxes'),
              (2, '{"n": 2, "l": [3]}', 'lazy dogs sleep'), (3, NULL, 'brown dogs')""",
}
ALIASES = ["a", "b", "d", "e", "x", "y", "z"]
HIDDEN_TABLES = ["w", "p", "q"]
BINARY = 63  # the collation
NO_CAPS = {"max_rows": 100_000, "max_result_bytes": 100_000_000, "timeout_ms": 60_000}
PATIENCE = 10  # seconds, for the database's own answer
TIMED_OUT = ("1969 ", "3024 ", "interrupted")


def quoted(name):
    return "`" + name.replace("`", "``") + "`"


def script(flavour, with_hidden):
    statements = []
    for name, visible in TABLES.items():
        columns = [f"{quoted(column)} {kind}" for column, kind in visible.items()]
        if with_hidden:
            columns += [f"`{column}` INT DEFAULT 777" for column in [*ALIASES, "true", "false"]
                        if column not in visible]
        statements += [f"CREATE TABLE {quoted(name)} ({', '.join(columns)})",
                       f"INSERT INTO {quoted(name)} ({', '.join(map(quoted, visible))})"
                       f" VALUES {ROWS[name]}"]
    statements.append("CREATE INDEX by_b ON t (b)")
    statements.append("CREATE VIEW vt AS SELECT a, b FROM t")
    if flavour != "sqlite":
        statements.append("CREATE FULLTEXT INDEX words ON doc (body)")
    for name in HIDDEN_TABLES if with_hidden else []:
        statements.append(f"CREATE TABLE {name} AS SELECT 777 a, 777 b, 777 x")
    return ";\n".join(statements)


def settings(sources, schemas):
    visible = {**TABLES, "vt": ["a", "b"]}
    roles = [role(*({"schema": schema, "table": name, "columns": list(columns)}
                    for schema in schemas for name, columns in visible.items()),
                  name=source["id"], datasource=source["id"]) for source in sources]
    return {"datasources": sources, "roles": roles,
            "agents": [agent(roles=[source["id"] for source in sources], limits=NO_CAPS)]}


class Answer(NamedTuple):
    labels: list[Any] = []
    types: list[Any] = []
    rows: list[Any] = []
    error: str | None = None


def difference(expected, got, ordered):
    """What is wrong with the gateway's answer, or None. Any error is as good as another."""
    if expected.error is not None or got.error is not None:
        agree = expected.error is not None and got.error is not None
        return None if agree else f"{got.error or got.rows} for {expected.error or expected.rows}"
    for part in ("labels", "types"):
        if getattr(got, part) != getattr(expected, part):
            return f"{part} {getattr(got, part)} for {getattr(expected, part)}"
    arrange = list if ordered else collections.Counter
    if arrange(got.rows) != arrange(expected.rows):
        return f"rows {got.rows} for {expected.rows}"
    return None


class ServerWorlds:
    """In a query, {db} stands for the schema."""

    def __init__(self, stack, server):
        self.flavour = server.flavour
        # The lists of queries say what is valid on MariaDB 10.11 and MySQL 8.4.
        self.is_as_listed = server.run("SELECT VERSION()")[0][0].startswith(("10.11.", "8.4."))
        self.full = stack.enter_context(Database(server, script(self.flavour, True)))
        self.plain = stack.enter_context(
            Database(server, script(self.flavour, False), self.full.name[:-1] + "_"))
        self.gateway = stack.enter_context(
            Gateway(settings([datasource(server)], [self.full.name, self.plain.name])))
        self.direct = stack.enter_context(raw_connect(server, self.plain.name))
        self.direct.query(f"SET max_statement_time = {PATIENCE}" if self.flavour == "mariadb" else
                          f"SET max_execution_time = {PATIENCE * 1000}")
        self.gated = stack.enter_context(raw_connect(self.gateway, self.full.name))
        self.gated_plain = stack.enter_context(raw_connect(self.gateway, self.plain.name))

    @staticmethod
    def ask(connection, database, sql):
        reply = connection.query(sql.replace("{db}", database.name), check=False)
        if reply.error is not None:
            return Answer(error=f"{reply.error.number} {reply.error.message}")
        return Answer([column.name.replace(database.name, "{db}") for column in reply.columns],
                      [(column.type, column.collation == BINARY) for column in reply.columns],
                      reply.rows)

    def expected(self, sql):
        return self.ask(self.direct, self.plain, sql)

    def under_other_plans(self, sql):
        """The server's answers with nothing merged, and under a LIMIT that cuts nothing."""
        self.direct.query("SET optimizer_switch = 'derived_merge=off'")
        unmerged = self.expected(sql)
        self.direct.query("SET optimizer_switch = DEFAULT")
        return [unmerged, self.expected(f"{sql} LIMIT {NO_CAPS['max_rows'] + 1}")]

    def got(self, sql):
        return self.ask(self.gated, self.full, sql)

    def got_without_hidden(self, sql):
        return self.ask(self.gated_plain, self.plain, sql)


class SqliteWorlds:
    flavour = "sqlite"
    is_as_listed = True

    def __init__(self, stack):
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sources = [{"id": name, "sqlite": folder / name} for name in ("full", "plain")]
        for source in sources:
            self.direct = stack.enter_context(contextlib.closing(sqlite3.connect(source["sqlite"])))
            self.direct.executescript("PRAGMA synchronous = 0;"
                                      + script("sqlite", source["id"] == "full"))
        self.gateway = stack.enter_context(Gateway(settings(sources, ["main"]), http=True))
        self.gated = stack.enter_context(HttpClient(self.gateway))

    @staticmethod
    def comparable(value):
        """As JSON results have it."""
        if isinstance(value, bytes):
            return base64.b64encode(value).decode()
        return str(value) if isinstance(value, int) and abs(value) > 2**53 else value

    def expected(self, sql):
        deadline = time.monotonic() + PATIENCE
        self.direct.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        try:
            cursor = self.direct.execute(sql.replace("{db}", "main"))
            rows = [tuple(map(self.comparable, row)) for row in cursor]
        except sqlite3.Error as error:
            return Answer(error=str(error))
        return Answer([column[0] for column in cursor.description], [], rows)

    def under_other_plans(self, sql):
        self.direct.execute("PRAGMA automatic_index = 0")
        answer = self.expected(sql)
        self.direct.execute("PRAGMA automatic_index = 1")
        return [answer]

    def got_without_hidden(self, sql):
        return self.got(sql, "plain")

    def got(self, sql, source="full"):
        result = self.gated.query(sql.replace("{db}", "main"), datasource=source)
        if "error" in result:
            return Answer(error=" ".join(result["error"].get(key, "")
                                         for key in ("code", "message", "hint")))
        return Answer(result["columns"], [], [tuple(row) for row in result["rows"]])


@contextlib.contextmanager
def worlds_of(flavour, server_of):
    with contextlib.ExitStack() as stack:
        yield SqliteWorlds(stack) if flavour == "sqlite" else ServerWorlds(stack,
                                                                           server_of(flavour))
