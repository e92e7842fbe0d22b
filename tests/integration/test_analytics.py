"""Everyday questions get the database's own answers, from plain tables and from guarded ones."""
import datetime
import json
import random
from pathlib import Path

import pytest

from harness import Gateway, agent, role
from harness.raw import raw_connect
from stores import ALL_FLAVOURS, ask, comparable, open_stores
from twins.worlds import script

TABLES = {
    "customers": "id INTEGER PRIMARY KEY, tenant INT, name VARCHAR(40), email VARCHAR(60),"
                 " country CHAR(2), signed_up DATE, referred_by INT",
    "products": "id INTEGER PRIMARY KEY, tenant INT, name VARCHAR(40), category VARCHAR(20),"
                " price DECIMAL(10, 2), cost DECIMAL(10, 2)",
    "orders": "id INTEGER PRIMARY KEY, tenant INT, customer_id INT, status VARCHAR(12),"
              " total DECIMAL(10, 2), created_at DATETIME, shipped_at DATETIME",
    "order_items": "id INTEGER PRIMARY KEY, tenant INT, order_id INT, product_id INT,"
                   " quantity INT, unit_price DECIMAL(10, 2)",
    "events": "id INTEGER PRIMARY KEY, tenant INT, customer_id INT, type VARCHAR(9), at DATETIME,"
              " props JSON",
}
SIZES = {"customers": 60, "products": 24, "orders": 200, "order_items": 400, "events": 200}
INDEXES = {"orders": ["customer_id", "created_at", "status"], "events": ["customer_id"],
           "order_items": ["order_id", "product_id"]}
FILTERS = {"order_items": "order_id IN (SELECT id FROM orders WHERE tenant = :tenant)"}


def make_row(table, row_id):
    """Tenant 1 has the odd ids."""
    rng, tenant = random.Random(f"{table} {row_id}"), row_id % 2
    moment = datetime.datetime(2024, 1, 1) + datetime.timedelta(minutes=rng.randrange(300000))
    shipped = moment + datetime.timedelta(hours=rng.randrange(99))

    def own(size):
        return rng.randrange(2 - tenant, size, 2)

    return {
        "id": row_id, "tenant": tenant, "customer_id": own(54), "order_id": own(200),
        "product_id": own(22), "referred_by": own(row_id) if row_id > 6 else None,
        "name": f"{rng.choice(['Ann', 'Bo', 'Dan', 'Eve'])} {rng.choice(['Kim', 'Ng', 'Roy'])}",
        "email": f"u{row_id}@example.com" if row_id % 5 else None,
        "country": rng.choice(["DE", "FR", "US", None]), "signed_up": str(moment.date()),
        "category": rng.choice(["books", "toys", "tools"]), "quantity": rng.randrange(1, 5),
        "status": rng.choice(["new", "paid", "shipped", "refunded", "cancelled"]),
        **{name: rng.randrange(2, 400) / 2 + 0.25
           for name in ("price", "cost", "total", "unit_price")},
        "created_at": str(moment), "at": str(moment),
        "shipped_at": rng.choice([None, str(shipped)]), "type": rng.choice(["view", "cart", "buy"]),
        "props": json.dumps({"page": rng.choice(["home", "cart"]), "ms": rng.randrange(999),
                             "tags": rng.sample(["sale", "new", "gift"], 2)}),
    }


def questions(flavour):
    wanted = False
    for line in Path(__file__).with_name("analytics.txt").read_text().splitlines():
        if line.startswith("["):
            wanted = flavour in line.strip("[]").split()
        elif wanted and line:
            yield line


def rules(store, is_guarded):
    for name, definition in TABLES.items():
        parts = definition.replace("(10, 2)", "").replace(" tenant INT,", "").split(", ")
        rule = {"schema": store.schema, "table": name, "columns": [p.split()[0] for p in parts]}
        if is_guarded:
            rule["filter"] = FILTERS.get(name, "tenant = :tenant")
        if is_guarded and name == "customers":
            rule["masks"] = [{"column": "email", "kind": "email"}]
        yield rule


@pytest.fixture(scope="module", params=ALL_FLAVOURS)
def flavour(request):
    return request.param


@pytest.fixture(scope="module")
def shops(flavour, server_of, tmp_path_factory):
    """A gateway, and by agent the store behind it; the plain one holds just what both may see."""
    rows = {name: [make_row(name, i + 1) for i in range(size)] for name, size in SIZES.items()}
    shown = {name: [{**row, "email": row["email"] and "u***@example.com"}
                    for row in own if row["tenant"] == 1] for name, own in rows.items()}
    untenanted = {name: text.replace(" tenant INT,", "") for name, text in TABLES.items()}
    with open_stores(flavour, server_of, tmp_path_factory) as made:
        stores = {"plain": made.new(script(untenanted, shown, INDEXES)),
                  "guarded": made.new(script(TABLES, rows, INDEXES))}
        with Gateway({
            "datasources": [store.source for store in stores.values()],
            "roles": [role(*rules(store, name == "guarded"), name=name, datasource=store.name)
                      for name, store in stores.items()],
            "agents": [agent(name, roles=[name], attributes={"tenant": 1},
                             limits={"max_rows": 500, "timeout_ms": 50000}) for name in stores],
        }) as gateway:
            yield gateway, stores


@pytest.mark.parametrize("name", ["plain", "guarded"])
def test_everyday_questions_get_the_databases_answers(shops, flavour, name):
    gateway, stores = shops
    faults = []
    with raw_connect(gateway, stores[name].schema, name) as client:
        for sql in questions(flavour):
            expected, reply = stores["plain"].rows(sql), ask(client, sql)
            is_ordered = "ORDER BY" in sql.rpartition(")")[2]
            if expected is None or reply.error is not None:
                faults.append(f"{sql}\n  {reply.error or 'fails on the database itself'}")
            elif comparable(reply.rows, is_ordered) != comparable(expected, is_ordered):
                faults.append(f"{sql}\n  {reply.rows[:3]} for {expected[:3]}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("sql", [
    "SELECT c.email FROM customers c LEFT JOIN orders o ON o.customer_id = c.id"
    " GROUP BY o.customer_id, c.email",
    "SELECT DISTINCT o.id, c.email FROM orders o JOIN customers c ON c.referred_by = o.id",
    "SELECT DISTINCT o.id, c.email FROM orders o JOIN customers c ON c.id = o.id OR c.id < 9",
    "WITH c AS (SELECT * FROM customers) SELECT DISTINCT a.id, b.email FROM c a, c b",
    "SELECT DISTINCT id, email FROM (SELECT a.id, b.email FROM customers a, customers b) t",
    "SELECT DISTINCT id, email FROM (SELECT id % 2 AS id, email FROM customers) t",
    "SELECT DISTINCT id, email FROM (SELECT id, email FROM customers"
    " UNION ALL SELECT 1, email FROM customers) t",
])
def test_a_mask_is_not_grouped_on_beside_a_key_of_other_rows(shops, sql):
    gateway, stores = shops
    with raw_connect(gateway, stores["guarded"].schema, "guarded") as client:
        assert "email mask" in ask(client, sql).error.message
