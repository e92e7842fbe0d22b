"""The twin databases, the policy on them, and a copy that holds only what the agent may see."""
import hashlib
import random

from harness import Gateway, agent, role
from harness.raw import raw_connect

KEY = "the key of the mäsks"
MOST_ROWS = 60
# The servers sort tied rows of a table in memory by their addresses, which differ by chance.
ON_DISK = {"mariadb": ("tmp_memory_table_size", 0), "mysql": ("big_tables", 1)}

STORED = {
    "orders": "id INT PRIMARY KEY, tenant VARCHAR(9), person_id INT, n INT, big BIGINT,"
              " amount DECIMAL(10, 2), ratio DOUBLE, code VARCHAR(20) CHARACTER SET ascii UNIQUE,"
              " body VARCHAR(40), doc TEXT, made DATETIME, due DATE NOT NULL,"
              " pin VARCHAR(9), secret INT",
    "shifts": "id INT, tenant VARCHAR(9), owner VARCHAR(9), n INT UNSIGNED, ratio FLOAT,"
              " body VARCHAR(40) CHARACTER SET latin1, made DATETIME, secret INT",
    "notes": "id INT PRIMARY KEY, order_id INT, n INT, big BIGINT, body VARCHAR(40), secret INT",
    "people": "id INT PRIMARY KEY, n INT, body VARCHAR(40), email VARCHAR(60), card BIGINT,"
              " pin VARCHAR(9), token VARCHAR(9), memo VARCHAR(9), secret INT",
    "items": "id INT PRIMARY KEY, order_id INT, n INT, big BIGINT, body VARCHAR(40), made DATETIME",
    "tickets": "id INT PRIMARY KEY, owner VARCHAR(9), n INT, big BIGINT, body VARCHAR(40),"
               " secret INT",
    "visits": "id INT PRIMARY KEY, n INT, body VARCHAR(40), closed INT UNSIGNED, day DATE,"
              " stamp TIMESTAMP NULL",
    "badges": "id INT PRIMARY KEY, body VARCHAR(40), pin VARCHAR(9), secret INT",
    "payroll": "id INT PRIMARY KEY, n INT, body VARCHAR(40)",
}
INDEXES = {
    "orders": ["tenant, made", "person_id", "n", "body", "made", "secret", "amount, secret",
               "body, code"],
    "shifts": ["id", "n", "body", "made", "tenant"],
    "notes": ["order_id", "n", "secret"],
    "people": ["email", "card", "n, secret"],
    "items": ["order_id"],
    "tickets": ["n", "owner, secret"],
}
VISIBLE = {
    "orders": {"id": "int", "person_id": "int", "n": "int", "big": "int", "amount": "number",
               "ratio": "number", "code": "text", "body": "text", "doc": "text", "made": "date",
               "due": "date", "pin": "masked"},
    "shifts": {"id": "int", "n": "int", "ratio": "number", "body": "text", "made": "date"},
    "notes": {"id": "int", "order_id": "int", "n": "int", "big": "int", "body": "text"},
    "people": {"id": "int", "n": "int", "body": "text", "email": "masked", "card": "masked",
               "pin": "masked", "token": "hash", "memo": "masked"},
    "items": {"id": "int", "order_id": "int", "n": "int", "big": "int", "body": "text",
              "made": "date"},
    "mine": {"id": "int", "n": "int", "big": "int", "body": "text"},
    "totals": {"id": "int", "n": "int", "body": "text"},
    "doubled": {"id": "int", "n": "int", "big": "int", "body": "text"},
    "everyone": {"id": "int", "n": "int", "body": "text"},
    "noisy": {"id": "int", "n": "int", "body": "text"},
    "opaque": {"id": "int", "n": "int", "body": "text"},
}
# Each hides the even rows of visits, but would show them under some setting of the session.
SWAYED_CONDITIONS = [
    "IF(closed, 'S', 'o') <> 's'", "stamp < '2024-01-02'", "WEEK(day) = 0",
    "DAYNAME(day) <> 'Sunday'", "LENGTH(closed / 3) + closed < 7",
    "CAST(CONCAT('2024-02-', 28 + 2 * closed) AS DATE) IS NOT NULL",
    "closed IN (SELECT k FROM (SELECT 1 AS k, 'S' AS t UNION SELECT 0, 'o') tags WHERE t <> 's')",
]
SWAYED_COLUMNS = {"id": "int", "n": "int", "body": "text", "made": "date"}
# As a curated view, and as a view of the server's. The time of day is hidden.
SWAYED = {f"{kind}{place}": f"SELECT id, n, body, DATE({'day' if place else 'stamp'}) AS made"
                            f" FROM visits WHERE {condition}"
          for kind in ("curated", "served")
          for place, condition in enumerate(["closed = 0", *SWAYED_CONDITIONS])}
RULES = {
    "orders": {"filter": "tenant = :tenant", "masks": [{"column": "pin", "kind": "redact"}]},
    "shifts": {"filter": "tenant = :tenant OR owner = :agent"},
    "notes": {"filter": "order_id IN (SELECT id FROM orders WHERE tenant = :tenant)"},
    "people": {"masks": [{"column": column, "kind": kind} for column, kind in [
        ("email", "email"), ("card", "last4"), ("pin", "redact"), ("token", "hash"),
        ("memo", "null")]]},
    "items": {},
    "doubled": {},
    "everyone": {"filter": "owner = :agent"},
}
SERVER_VIEWS = {
    "doubled": "SELECT id, n, big * 2 AS big, body FROM tickets WHERE owner = 'agent'",
    "everyone": "SELECT id, owner, n, body, secret FROM tickets",
}
VIEWS = {
    "mine": "SELECT id, n, big * 2 AS big, body FROM tickets WHERE owner = :agent",
    "totals": "SELECT n AS id, COUNT(*) AS n, MAX(body) AS body FROM tickets"
              " WHERE owner = :agent GROUP BY n",
    # The first warns on hidden rows of world 1. Of the second, the gateway cannot know.
    "noisy": "SELECT id, n, body FROM visits WHERE COALESCE(0 / (n - 999), 0) + closed = 0",
    "opaque": "SELECT id, n, body FROM tickets WHERE HEX(owner) = HEX(:agent)",
}
COPIED = {
    "orders": STORED["orders"].replace(" tenant VARCHAR(9),", "").replace(", secret INT", ""),
    "shifts": STORED["shifts"].replace(" tenant VARCHAR(9), owner VARCHAR(9),", "")
                              .replace(", secret INT", ""),
    "notes": STORED["notes"].replace(", secret INT", ""),
    "people": "id INT PRIMARY KEY, n INT, body VARCHAR(40), email VARCHAR(60), card VARCHAR(9),"
              " pin VARCHAR(9), token VARCHAR(32), memo VARCHAR(9)",
    "items": STORED["items"],
    "mine": "id INT, n INT, big BIGINT, body VARCHAR(40)",
    "totals": "id INT, n BIGINT, body VARCHAR(40)",
    "doubled": "id INT, n INT, big BIGINT, body VARCHAR(40)",
    **dict.fromkeys(["everyone", "noisy", "opaque"], "id INT, n INT, body VARCHAR(40)"),
    **{name: "id INT, n INT, body VARCHAR(40), made DATE" for name in SWAYED},
}

WORDS = ["1", "2", "30", "ant", "bee", "cat", "dog"]
DAYS = [f"2024-01-{day:02} 00:00:00" for day in range(1, 10)]
ROWS = 40
UNFILTERED = ["people", "items", "badges"]


def hashed(value, key=KEY):
    inner = hashlib.sha256(value if isinstance(value, bytes) else str(value).encode())
    return hashlib.sha256((key + inner.hexdigest()).encode()).hexdigest()[:32]


def is_visible(row_id):
    return row_id % 2 == 1


def harmless_values(rng):
    return {"n": rng.choice([None, *range(6)]), "big": rng.randrange(-5, 50),
            "amount": rng.randrange(40) / 4, "ratio": rng.randrange(1, 9) / 10,
            "body": rng.choice([None, *WORDS]), "doc": rng.choice(["[1]", '{"a": 2}', None]),
            "made": rng.choice([None, *DAYS]), "due": rng.choice(["0000-00-00", "2024-01-03"])}


def poisonous_values(rng):
    """Values on which expressions fail or warn, and which skew the indexes."""
    return {"n": rng.choice([2, 999, 999, 2147483647]), "big": rng.choice([2**63 - 1, -2**63]),
            "amount": 99999999.75, "ratio": 1.7e308, "body": rng.choice(["CANARY", "C(", "cat"]),
            "doc": "{CANARY", "due": "9999-12-31",
            "made": rng.choice([DAYS[2], "9999-12-31 23:59:59", "0000-00-00"])}


def make_row(table, row_id, world):
    """Odd ids are the agent's. World 1 has other hidden rows, partly under other ids."""
    shared = random.Random(f"{table} {row_id}")
    private = random.Random(f"{table} {row_id} {world}")
    hidden = table == "payroll" or (table not in UNFILTERED and not is_visible(row_id))
    rng = private if hidden else shared
    row = poisonous_values(rng) if hidden and world == 1 else harmless_values(rng)
    order = rng.randrange(1, ROWS, 2) + hidden if table == "notes" else rng.randrange(1, ROWS)
    local = "".join(private.choices("abcxyz", k=private.randrange(6)))
    present = row_id % 7 != 0
    return {
        **row, "id": row_id + (100 if hidden and world == 1 and row_id % 4 == 0 else 0),
        "tenant": "other" if hidden else "acme", "owner": "other" if hidden else "agent",
        "person_id": rng.randrange(1, ROWS), "order_id": order, "secret": private.randrange(99),
        "code": f"{'CANARY' if hidden and world == 1 else 'c'}{row_id}",
        "email": f"{shared.choice('ab')}{local}@example.com" if present else None,
        "card": private.randrange(1, 10**12) * 10**4 + 1000 + row_id if present else None,
        "pin": local if present else None, "memo": private.choice([None, local]),
        "token": f"t{row_id % 9}" if present else None,
        "closed": int(hidden), "day": "2023-01-01" if hidden else "2024-01-01",
        "stamp": f"2024-01-0{1 + hidden} {private.randrange(24):02}:00:00",
    }


def stored_rows(world):
    return {table: [make_row(table, row_id, world) for row_id in range(1, ROWS + 1)]
            for table in STORED}


def masked(person):
    if person["email"] is None:
        return {**person, "memo": None}
    return {**person, "email": person["email"][0] + "***@example.com", "pin": "***", "memo": None,
            "card": "***" + str(person["card"])[-4:], "token": hashed(person["token"])}


def visible_rows():
    """Worked out here, without SQL, so that the gateway has no part in it."""
    stored = stored_rows(0)
    own = {table: [row for row in rows if is_visible(row["id"])] for table, rows in stored.items()}
    groups = {}
    for row in own["tickets"]:
        groups.setdefault(row["n"], []).append(row["body"])
    mine = [{**row, "big": row["big"] * 2} for row in own["tickets"]]
    return {
        "orders": [{**row, "pin": None if row["pin"] is None else "***"} for row in own["orders"]],
        "shifts": own["shifts"], "notes": own["notes"], "items": stored["items"],
        "people": [masked(row) for row in stored["people"]],
        "mine": mine, "doubled": mine, "everyone": own["tickets"],
        "noisy": own["visits"], "opaque": own["tickets"],
        **{name: [{**row, "made": row["day"]} for row in own["visits"]] for name in SWAYED},
        "totals": [{"id": n, "n": len(bodies), "body": max(filter(None, bodies), default=None)}
                   for n, bodies in groups.items()],
    }


def literal(value):
    return "NULL" if value is None else repr(value)


def script(definitions, rows, indexes):
    statements = []
    for table, definition in definitions.items():
        names = [part.split()[0] for part in definition.replace("(10, 2)", "").split(", ")]
        values = ", ".join(f"({', '.join(literal(row[name]) for name in names)})"
                           for row in rows[table])
        statements += [f"CREATE TABLE {table} ({definition})",
                       f"INSERT INTO {table} VALUES {values}"]
        statements += [f"CREATE INDEX {table}_{number} ON {table} ({columns})"
                       for number, columns in enumerate(indexes.get(table, []))]
    return ";\n".join(statements)


def in_dialect(flavour, statements):
    text = ";\n".join(statements)
    if flavour == "sqlite":
        return (text.replace("id INT PRIMARY", "id INTEGER PRIMARY")
                .replace(" CHARACTER SET latin1", "").replace(" CHARACTER SET ascii", ""))
    return f"SET sql_mode = ''; {text}"


def hidden_additions(flavour):
    """What only world 1 has. No generated query reads badges, as a row's width sways plans."""
    is_sqlite = flavour == "sqlite"
    return [
        "CREATE TABLE extra (id INT PRIMARY KEY, order_id INT,"
        " FOREIGN KEY (order_id) REFERENCES orders (id))",
        "CREATE VIEW extras AS SELECT id FROM extra",
        "ALTER TABLE badges ADD extra INT REFERENCES extra (id)" if is_sqlite else
        "ALTER TABLE badges ADD extra INT COMMENT 'CANARY' FIRST,"
        " ADD FOREIGN KEY (extra) REFERENCES extra (id), MODIFY pin VARCHAR(99) DEFAULT 'CANARY'",
        "CREATE UNIQUE INDEX extra_key ON badges (body, extra, pin)",
        "CREATE TRIGGER extra_trigger AFTER DELETE ON orders FOR EACH ROW"
        + (" BEGIN DELETE FROM extra; END" if is_sqlite else " DELETE FROM extra"),
    ]


def swayed_views(flavour, kind=""):
    """SQLite has no settings."""
    return {name: sql for name, sql in SWAYED.items()
            if flavour != "sqlite" and name.startswith(kind)}


def keyed_tables(world, flavour):
    """In world 1, hidden keys hold visible columns, and take the first of the made-up names. An
    ignored index makes a table guarded, which shows, so both worlds have one on passes."""
    hidden = ("UNIQUE (body, secret), FOREIGN KEY (secret) REFERENCES payroll (id),"
              " CONSTRAINT to_payroll FOREIGN KEY (n) REFERENCES payroll (id),")
    same = "" if flavour == "sqlite" else "KEY (n),"
    return ["CREATE TABLE passes (id INT PRIMARY KEY, n INT, item_id INT, body VARCHAR(9),"
            f" secret INT UNIQUE, {hidden if world else same} UNIQUE (body),"
            " FOREIGN KEY (item_id) REFERENCES items (id))",
            "CREATE TABLE seats (id INT NOT NULL, body VARCHAR(9) UNIQUE, secret INT NOT NULL"
            + (", PRIMARY KEY (id, secret))" if world else ")")]


def world_script(world, flavour):
    views = {**SERVER_VIEWS, **swayed_views(flavour, "served")}
    analysis = "ANALYZE" if flavour == "sqlite" else f"ANALYZE TABLE {', '.join(STORED)}"
    return in_dialect(flavour, [script(STORED, stored_rows(world), INDEXES),
                                *(f"CREATE VIEW {name} AS {sql}" for name, sql in views.items()),
                                *keyed_tables(world, flavour),
                                *(hidden_additions(flavour) if world == 1 else []), analysis])


def policy(store, flavour):
    tables = [{"schema": store.schema, "table": table, "columns": list(VISIBLE[table]), **rule}
              for table, rule in RULES.items()]
    tables.append({"schema": store.schema, "table": "badges", "columns": ["id", "body", "pin"],
                   "masks": [{"column": "pin", "kind": "redact"}]})
    tables.append({"schema": store.schema, "table": "passes",
                   "columns": ["id", "n", "item_id", "body"]})
    tables.append({"schema": store.schema, "table": "seats", "columns": ["id", "body"]})
    tables += [{"schema": store.schema, "table": view, "columns": list(SWAYED_COLUMNS)}
               for view in swayed_views(flavour, "served")]
    views = [{"schema": store.schema, "view": view, "sql": sql}
             for view, sql in {**VIEWS, **swayed_views(flavour, "curated")}.items()]
    return role(*tables, name=store.name, datasource=store.name, views=views,
                mask_key_env="MASK_KEY")


class Worlds:
    def __init__(self, stores):
        self.flavour = stores.flavour
        if self.flavour in ON_DISK:
            name, value = ON_DISK[self.flavour]
            stores.server.run(f"SET GLOBAL {name} = {value}")
            stores.stack.callback(stores.server.run, f"SET GLOBAL {name} = DEFAULT")
        self.twins = [stores.new(world_script(world, self.flavour)) for world in range(2)]
        self.copy = stores.new(in_dialect(self.flavour, [script(COPIED, visible_rows(), {})]))
        if self.flavour == "mysql":
            # On disk, MySQL can lose the order of a DISTINCT.
            self.copy.client.query("SET big_tables = 0")

    def copy_rows_on_disk(self, query):
        """MySQL's own answer under the setting that the twins have."""
        self.copy.client.query("SET big_tables = 1")
        rows = self.copy.rows(query.sql, query.parameters)
        self.copy.client.query("SET big_tables = 0")
        return rows

    def gateway(self, **settings):
        limits = {"max_rows": MOST_ROWS, "on_overflow": "truncate", "timeout_ms": 50000}
        return Gateway({
            "datasources": [store.source for store in self.twins],
            "roles": [policy(store, self.flavour) for store in self.twins],
            "agents": [agent(roles=[store.name for store in self.twins],
                             attributes={"tenant": "acme"}, limits=limits)],
            **settings,
        }, env={"MASK_KEY": KEY})

    def connect(self, gateway, world):
        store = self.twins[world]
        return raw_connect(gateway, store.schema, f"agent+{store.name}")
