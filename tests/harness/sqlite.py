"""SQLite files as datasources."""
import contextlib
import sqlite3
from pathlib import Path
from typing import Any

from .settings import Settings, agent, role

ENDLESS = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n"


def write_file(path: Path, script: str) -> Path:
    """Runs `script` on the file, which it creates if need be."""
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def file_settings(path: Path, tables: dict[str, list[str]], **agent_keys: Any) -> Settings:
    """One agent, who may read the columns of `tables`."""
    granted = [{"schema": "main", "table": name, "columns": columns}
               for name, columns in tables.items()]
    return {"datasources": [{"id": "db", "sqlite": path}], "roles": [role(*granted)],
            "agents": [agent(**agent_keys)]}
