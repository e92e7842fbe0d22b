"""Statements recorded from real clients, which are kept outside the repository."""
import json
import os
from pathlib import Path

from .process import ROOT

RECORDING = Path(os.environ.get("READGATE_CLIENT_STATEMENTS",
                                ROOT.parent / "shared/reference/client-statements.jsonl"))

# The tables that the clients were looking at, in a schema named shop.
RECORDED_SCHEMA = """
CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(60) NOT NULL, email VARCHAR(100) UNIQUE,
    country CHAR(2), password_hash CHAR(64), created_at DATETIME);
CREATE TABLE products (id INT PRIMARY KEY, name VARCHAR(60), category VARCHAR(20),
    price DECIMAL(8, 2));
CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT NOT NULL, status ENUM('new', 'paid'),
    total DECIMAL(10, 2), ordered_at DATETIME(3),
    FOREIGN KEY (customer_id) REFERENCES customers (id));
CREATE TABLE order_items (order_id INT, product_id INT, qty TINYINT UNSIGNED,
    PRIMARY KEY (order_id, product_id), FOREIGN KEY (order_id) REFERENCES orders (id));
CREATE TABLE oddities (id INT PRIMARY KEY, big BIGINT UNSIGNED, d DECIMAL(30, 10), b BIT(3),
    z DATE, dt DATETIME(6), ts TIMESTAMP NULL, j JSON, f FLOAT, t TIME);
CREATE VIEW paid_orders AS SELECT id, total FROM orders WHERE status = 'paid';
"""


def recorded_statements(flavour: str, schema: str) -> dict[str, list[str]]:
    """What each client sent to this kind of server, in order, with `schema` in place of shop."""
    clients: dict[str, list[str]] = {}
    for entry in map(json.loads, RECORDING.read_text("utf-8").splitlines()):
        if entry["server"] in (flavour, "both"):
            sql = entry["sql"]
            for quote in "`'\"":
                sql = sql.replace(f"{quote}shop{quote}", f"{quote}{schema}{quote}")
            clients.setdefault(entry["client"], []).append(sql)
    return clients


def is_metadata(sql: str) -> bool:
    words = sql.upper().split()
    if words[0] == "SHOW":
        return words[1] not in ("WARNINGS", "GLOBAL")
    return words[0] == "DESCRIBE" or "INFORMATION_SCHEMA." in sql.upper()
