"""One way to make a database of any of the three kinds, for tests that run on all of them."""
import contextlib
import decimal
import secrets
import sqlite3

import pytest

from harness import Database, datasource
from harness.raw import raw_connect
from harness.server import flavours

ALL_FLAVOURS = [*flavours(), "sqlite"]
ON_ALL_FLAVOURS = pytest.mark.parametrize("flavour", ALL_FLAVOURS, scope="module")


class Stores:
    """Makes databases, and drops them when `stack` ends."""

    def __init__(self, flavour, server_of, folder, stack):
        self.flavour, self.folder, self.stack = flavour, folder, stack
        self.server = None if flavour == "sqlite" else server_of(flavour)

    def new(self, script):
        name = f"store_{secrets.token_hex(4)}"
        return (ServerStore if self.server else SqliteStore)(self, name, script)


class ServerStore:
    def __init__(self, stores, name, script):
        self.name = self.schema = name
        self.source = datasource(stores.server, id=name)
        stores.stack.enter_context(Database(stores.server, script, name))
        self.client = stores.stack.enter_context(raw_connect(stores.server, name))

    def rows(self, sql, parameters=()):
        """Asked directly. None if the statement fails."""
        reply = ask(self.client, sql, parameters)
        return None if reply.error else reply.rows


class SqliteStore:
    def __init__(self, stores, name, script):
        self.name, self.schema = name, "main"
        self.source = {"id": name, "sqlite": stores.folder / name}
        self.connection = stores.stack.enter_context(
            contextlib.closing(sqlite3.connect(self.source["sqlite"])))
        self.connection.text_factory = bytes
        self.connection.executescript(f"PRAGMA synchronous = OFF; {script}")

    def rows(self, sql, parameters=()):
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except sqlite3.Error:
            return None


@contextlib.contextmanager
def open_stores(flavour, server_of, tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Stores(flavour, server_of, tmp_path_factory.mktemp("stores"), stack)


def ask(client, sql, parameters=()):
    """The reply, which may be an error. With parameters the statement is prepared."""
    if parameters:
        return client.query_prepared(sql, parameters, check=False)
    return client.query(sql, check=False)


def as_text(rows):
    """Every cell as a string or None, whichever protocol or database it came from."""
    def text(cell):
        return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)

    return [tuple(None if cell is None else text(cell) for cell in row) for row in rows]


def comparable(rows, is_ordered):
    """A constant's type may differ between a column that is stored and one that is computed."""
    def cell(text):
        try:
            return f"{float(decimal.Decimal(text)) + 0.0:.6g}"
        except (decimal.InvalidOperation, TypeError):
            return repr(text)

    cells = [tuple(map(cell, row)) for row in as_text(rows)]
    return cells if is_ordered else sorted(cells)
