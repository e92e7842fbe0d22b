"""Configurations as dictionaries, and their form in a file."""
import json
from pathlib import Path
from typing import Any

from .process import LOOPBACK, SECRET, SECRET_VARIABLE
from .server import Database, Server

Settings = dict[str, Any]

ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\", **{code: f"\\x{code:02x}" for code in range(32)}}


def render(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + " ".join(assignments(value)) + " }"
    if isinstance(value, (list, tuple)) and value and isinstance(value[0], dict):
        return "(\n" + ",\n".join(map(render, value)) + "\n)"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(render, value)) + "]"
    if isinstance(value, (str, Path)):
        return '"' + str(value).translate(ESCAPES) + '"'
    if isinstance(value, int) and abs(value) >= 2**31:
        return f"{value}L"
    return json.dumps(value)


def assignments(group: Settings) -> list[str]:
    return [f"{key} = {render(value)};" for key, value in group.items() if value is not None]


def write_settings(path: Path, settings: Settings) -> Path:
    """Replaces the file in one step. Keys whose value is None are left out."""
    draft = path.with_suffix(".draft")
    draft.write_text("\n".join(assignments(settings)) + "\n", "utf-8")
    return draft.replace(path)


def datasource(*servers: Server, **keys: Any) -> Settings:
    assert servers[0].password == SECRET, f"the test account's password must be {SECRET}"
    return {"id": "db", "hosts": [server.address for server in servers], "user": servers[0].user,
            "password_env": SECRET_VARIABLE,
            "tls": None if servers[0].host == LOOPBACK else "off", **keys}


def table(database: Database, name: str, **keys: Any) -> Settings:
    """All of the table's columns, unless `columns` is given."""
    columns = keys.pop("columns", None) or database.columns()[name]
    return {"schema": database.name, "table": name, "columns": columns, **keys}


def role(*tables: Settings, **keys: Any) -> Settings:
    return {"name": "reader", "datasource": "db", "tables": list(tables) or None, **keys}


def agent(name: str = "agent", **keys: Any) -> Settings:
    return {"name": name, "password_env": SECRET_VARIABLE, "roles": ["reader"], **keys}


def simple_settings(database: Database, *tables: Settings, **agent_keys: Any) -> Settings:
    """One agent, who may read `tables`, or else all of the database."""
    granted = tables or [table(database, name, columns=columns)
                         for name, columns in database.columns().items()]
    return {"datasources": [datasource(database.server)], "roles": [role(*granted)],
            "agents": [agent(**agent_keys)]}
