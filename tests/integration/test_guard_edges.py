"""Guards on tables, filters and views that are out of the ordinary."""
import pytest

from harness import Gateway, agent, role
from harness.mcp import HttpClient
from harness.raw import raw_connect
from stores import ON_ALL_FLAVOURS, as_text, ask

pytestmark = ON_ALL_FLAVOURS

ROWS = "(1, 'eu', 1, 'first note'), (2, 'us', 999, 'CANARY note')"
COLUMNS = "id INTEGER PRIMARY KEY, region VARCHAR(9), n INT, body VARCHAR(40)"
SCRIPT = f"""
CREATE TABLE notes ({COLUMNS}); INSERT INTO notes VALUES {ROWS};
CREATE VIEW eu_notes AS SELECT id, n, body FROM notes WHERE region = 'eu';
CREATE TABLE risky ({COLUMNS}); INSERT INTO risky VALUES {ROWS};
CREATE TABLE loose (id INT, note_id INT);
CREATE INDEX notes_body ON notes (body);
CREATE TABLE cards (number INTEGER PRIMARY KEY);
CREATE TABLE staff (id INTEGER PRIMARY KEY, team INT, pin VARCHAR(9), salary INT, card INTEGER,
    doubled INT AS (salary * 2), FOREIGN KEY (card) REFERENCES cards (number));
INSERT INTO staff (id, team, pin) VALUES (1, 1, 'c'), (2, 1, 'a'), (3, 1, 'b');
CREATE TABLE teams (id INT); INSERT INTO teams VALUES (1);
CREATE TABLE grades (id INTEGER PRIMARY KEY);
CREATE TABLE wages (grade INTEGER, salary INT, doubled INT AS (salary * 2),
    FOREIGN KEY (grade) REFERENCES grades (id));
INSERT INTO wages (salary) VALUES (999);
"""
SERVER_SCRIPT = f"""
ALTER TABLE teams ADD quiet INT INVISIBLE;
ALTER TABLE staff ADD bonus INT DEFAULT (salary + 1);
ALTER TABLE notes ADD halved INT AS (n DIV 2) VIRTUAL;
ALTER TABLE notes ADD FULLTEXT (body);
CREATE TABLE articles (id INT PRIMARY KEY, body TEXT, pin VARCHAR(9), FULLTEXT (body));
INSERT INTO articles VALUES (1, 'first note', 'a'), (2, 'second', 'b');
CREATE TABLE pairs (a INT, b INT, region VARCHAR(9), PRIMARY KEY (a, b), KEY (b));
CREATE TABLE counted ({COLUMNS}, KEY (n)) ENGINE = MyISAM;
"""
SQLITE_SCRIPT = "CREATE INDEX well_paid ON staff (team, id) WHERE salary > 5;"


@pytest.fixture(scope="module")
def store(stores, flavour):
    more = SQLITE_SCRIPT if flavour == "sqlite" else SERVER_SCRIPT
    return stores.new(SCRIPT + more.rstrip())


@pytest.fixture(scope="module")
def gateway(store, flavour):
    def table(name, columns, **keys):
        return {"schema": store.schema, "table": name, "columns": columns, **keys}

    def view(name, sql):
        return {"schema": store.schema, "view": name, "sql": sql}

    def redacted(*columns):
        return [{"column": column, "kind": "redact"} for column in columns]

    own, on_server = "region = 'eu'", flavour != "sqlite"
    tables = [
        table("notes", ["id", "n", "body"] + ["halved"] * on_server, filter=own),
        table("eu_notes", ["id", "n", "body"]),
        table("risky", ["id"], filter=f"{own} AND JSON_EXTRACT(n, '$') IS NOT NULL"),
        table("loose", ["id"], filter="note_id IN (SELECT id FROM notes)"),
        table("cards", ["number"], masks=redacted("number")),
        table("wages", ["grade", "doubled"]),
        table("teams", ["id"] + ["quiet"] * on_server),
        table("staff", ["id", "team", "pin", "card", "doubled"] + ["bonus"] * on_server,
              masks=redacted("pin", "card")),
    ]
    views = [view("first_note", "SELECT id, n FROM notes LIMIT 1"),
             view("pay", "SELECT id, doubled FROM staff"),
             view("grades", "SELECT id FROM staff WHERE salary > 1")]
    if on_server:
        tables += [table("articles", ["id", "body", "pin"], masks=redacted("pin")),
                   table("counted", ["id", "n"], filter=own),
                   table("pairs", ["a", "b"], filter=own)]
        views += [view("huge", "SELECT id, REPEAT(body, 200000000) AS body FROM notes")]
    with Gateway({"datasources": [store.source],
                  "agents": [agent(), agent("strict", roles=["strict"])],
                  "roles": [role(*tables, views=views, datasource=store.name),
                            role(*tables, name="strict", profile="strict", datasource=store.name)]},
                 http=True) as running:
        yield running


@pytest.fixture(scope="module")
def client(gateway, store):
    with raw_connect(gateway, store.schema) as connected:
        yield connected


def printed(gateway, sql):
    done = gateway.cli("check", "--agent", "agent", sql)
    assert done.returncode == 0, done.stderr
    return done.stdout


def is_fenced(gateway, sql):
    return any(fence in printed(gateway, sql) for fence in ("LIMIT 1844", "LIMIT -1 OFFSET"))


def test_a_view_of_the_servers_does_not_leak_either(client, flavour):
    failing = "json_extract('[]', body)" if flavour == "sqlite" else "EXP(n)"
    reply = ask(client, f"SELECT id FROM eu_notes WHERE id = 2 AND {failing} > 0")
    assert (reply.rows, reply.error) == ([], None)
    assert client.query("SELECT id FROM eu_notes WHERE body = 0").warning_count == 0


def test_a_filter_that_can_fail_is_always_fenced(gateway):
    assert is_fenced(gateway, "SELECT id FROM risky WHERE id = 1")
    assert not is_fenced(gateway, "SELECT id FROM notes WHERE id = 1")


def test_a_view_with_an_order_of_its_own_is_fenced_under_a_condition(gateway):
    assert is_fenced(gateway, "SELECT id FROM first_note WHERE n = 1")


@pytest.mark.only("mariadb", "mysql")
def test_a_virtual_column_counts_as_an_expression(gateway):
    assert is_fenced(gateway, "SELECT id FROM notes WHERE halved = 1")


@pytest.mark.only("mariadb", "mysql")
def test_no_indexed_condition_enters_the_fence_of_an_engine_that_counts_exactly(gateway):
    assert printed(gateway, "SELECT id FROM counted WHERE n > 7 AND EXP(id)").count("> 7") == 1


@pytest.mark.only("mariadb", "mysql")
def test_a_list_for_one_part_of_a_key_stays_outside_the_fence(gateway):
    form = "SELECT 1 FROM pairs, teams WHERE a {} AND b = 77 AND EXP(a)"
    assert printed(gateway, form.format("= 1")).count("= 77") == 2
    assert printed(gateway, form.format("IN (1, 2)")).count("= 77") == 1


@pytest.mark.only("mariadb")
def test_a_key_that_is_kept_as_a_hash_is_no_lookup(stores, start_gateway):
    store = stores.new("CREATE TABLE pages (site INT, url TEXT, UNIQUE (site, url), KEY (site))")
    rule = {"schema": store.schema, "table": "pages", "columns": ["site", "url"],
            "filter": "url <> ''"}
    gateway = start_gateway({"datasources": [store.source], "agents": [agent()],
                             "roles": [role(rule, datasource=store.name)]})
    sql = "SELECT 1 FROM pages a, pages b WHERE a.site = 77 AND a.url = 'x' AND EXP(a.site)"
    assert printed(gateway, sql).count("= 77") == 1


def test_the_subquery_of_a_filter_avoids_indexes_if_no_key_can_sort_the_rows(gateway, flavour):
    hint = "NOT INDEXED" if flavour == "sqlite" else "IGNORE INDEX"
    assert hint in printed(gateway, "SELECT id FROM loose")


@pytest.mark.only("mariadb", "mysql")
def test_match_needs_all_rows_and_no_mask(client):
    search = "WHERE MATCH (body) AGAINST ('note' IN BOOLEAN MODE)"
    assert client.query(f"SELECT id FROM articles {search}").rows == [(b"1",)]
    for sql in "SELECT id FROM notes", "SELECT pin FROM articles":
        assert ask(client, f"{sql} {search}").error.message.startswith("MATCH ")


@pytest.mark.only("mariadb", "mysql")
def test_a_cut_inside_a_view_is_noticed(client):
    assert ask(client, "SELECT id FROM huge WHERE body IS NULL").error.number == 1104


def test_a_column_that_is_computed_from_a_hidden_one_guards_its_table(client, flavour):
    failing = "json_extract('[]', doubled)" if flavour == "sqlite" else "EXP(doubled)"
    assert "withheld" in ask(client, f"SELECT {failing} FROM wages").error.message


def test_a_view_in_place_of_a_hidden_table_is_no_target_of_a_key(client):
    assert b"FOREIGN" not in client.query("SHOW CREATE TABLE wages").rows[0][1]


@pytest.mark.only("sqlite")
def test_no_index_is_built_on_what_a_view_does_not_show(gateway):
    assert is_fenced(gateway, "SELECT 1 FROM grades g JOIN staff s ON s.id = g.id")
    assert not is_fenced(gateway, "SELECT 1 FROM pay p JOIN staff s ON s.id = p.id")


def test_a_star_leaves_out_an_invisible_column(client):
    assert [column.name for column in client.query("SELECT * FROM teams").columns] == ["id"]


def test_an_index_built_for_a_join_does_not_sort_by_a_masked_column(client):
    sql = "SELECT s.id, s.pin FROM teams t CROSS JOIN staff s ON s.team = t.id"
    assert [row[0] for row in as_text(client.query(sql).rows)] == ["1", "2", "3"]


def test_metadata_names_no_concealed_column_in_an_expression_or_a_key(client):
    shown = str([client.query(sql).rows for sql in (
        "SHOW CREATE TABLE staff", "SELECT * FROM information_schema.columns",
        "SELECT * FROM information_schema.key_column_usage", "SHOW INDEX FROM staff")])
    assert "doubled" in shown
    for hidden in "salary", "FOREIGN", "well_paid":
        assert hidden not in shown


@pytest.mark.only("mariadb")
def test_the_strict_profile_judges_the_agents_sql_and_not_a_filters(gateway, store):
    with raw_connect(gateway, store.schema, "strict") as strict:
        assert strict.query("SELECT COUNT(*) FROM loose").rows == [(b"0",)]
        for construct, sql in {
            "STRAIGHT_JOIN": "SELECT STRAIGHT_JOIN id FROM notes",
            "WITH TIES": "SELECT id FROM notes ORDER BY n FETCH FIRST ROW WITH TIES",
            "a table function": "SELECT a FROM JSON_TABLE('1', '$' COLUMNS (a INT PATH '$')) j",
        }.items():
            assert ask(strict, sql).error.message.startswith(f"{construct} is not allowed")


def test_a_json_result_names_its_masked_columns(gateway):
    with HttpClient(gateway, "agent") as mcp:
        result = mcp.query("SELECT id, pin, UPPER(card) AS shouted FROM staff")
    assert result["masked"] == ["pin", "shouted"]
