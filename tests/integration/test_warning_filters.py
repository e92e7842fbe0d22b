"""A filter's warnings on hidden rows cannot be counted, and hide no cut value."""
import pytest

from harness import Gateway, agent, role
from harness.raw import raw_connect
from harness.server import flavours
from stores import as_text, ask

pytestmark = pytest.mark.parametrize("flavour", flavours(), scope="module")

WARNING_ROWS = [0, 1, 600, 2000]
NOISY = ["10 / n > 0", "made + INTERVAL 1 DAY > '2000-01-01'", "body > id",
         "LAST_DAY(made) > '2000-01-01'"]
UNKNOWN = "CAST(body AS SIGNED) > 0"
FILTERS = [*NOISY, UNKNOWN]
NUMBERS = ("SELECT 1000 * a.id + 100 * b.id + 10 * c.id + d.id AS k"
           " FROM digits a, digits b, digits c, digits d")
HUGE = "SELECT REPEAT(body, 1000000000) IS NULL FROM {}"


def table_script(name, warning_rows):
    return (f"CREATE TABLE {name} (id INT PRIMARY KEY, n INT, made DATE, body VARCHAR(9));"
            f" INSERT INTO {name} VALUES (1, 1, '2024-01-01', '7'), (2, 2, '2024-01-02', '8');"
            f" INSERT INTO {name} SELECT k + 3, 0, 0, 'x' FROM numbers WHERE k < {warning_rows}")


def tables_of(condition):
    """They differ only in how many hidden rows the filter warns on."""
    return [f"t{FILTERS.index(condition)}_{count}" for count in WARNING_ROWS]


@pytest.fixture(scope="module")
def client(stores):
    digits = ", ".join(f"({digit})" for digit in range(10))
    store = stores.new("; ".join([
        f"SET sql_mode = ''; CREATE TABLE digits (id INT); INSERT INTO digits VALUES {digits}",
        f"CREATE TABLE numbers {NUMBERS}",
        *(table_script(name, count) for condition in FILTERS
          for name, count in zip(tables_of(condition), WARNING_ROWS))]))
    rules = [{"schema": store.schema, "table": name, "columns": ["id", "body"], "filter": condition}
             for condition in FILTERS for name in tables_of(condition)]
    rules.append({"schema": store.schema, "table": "numbers", "columns": ["k"]})
    with (Gateway({"datasources": [store.source], "agents": [agent()],
                   "roles": [role(*rules, datasource=store.name)]}) as gateway,
          raw_connect(gateway, store.schema) as connected):
        yield connected


def outcomes(client, condition, sql):
    replies = (ask(client, sql.format(name)) for name in tables_of(condition))
    return [reply.error.number if reply.error else as_text(reply.rows) for reply in replies]


def with_warnings(value, count):
    return (f"SELECT {value}, (SELECT COUNT(1 / (k - k)) FROM numbers WHERE k < {count})"
            " FROM {} ORDER BY id")


@pytest.mark.parametrize("condition", FILTERS)
@pytest.mark.parametrize("value", ["CONCAT(body, '!')", "CONCAT_WS('', body, '!')",
                                   "REPLACE('?!', '?', body)"])
def test_a_value_too_short_to_be_cut_is_answered_whatever_warns(client, condition, value):
    for count in 0, 500, 1500:
        assert outcomes(client, condition, with_warnings(value, count)) == [
            [("7!", "0"), ("8!", "0")]] * len(WARNING_ROWS)


@pytest.mark.parametrize("condition", FILTERS)
def test_a_part_of_a_document_is_answered_whatever_warns(client, condition):
    sql = with_warnings("JSON_EXTRACT(body, '$')", 500)
    assert outcomes(client, condition, sql) == [[("7", "0"), ("8", "0")]] * len(WARNING_ROWS)


@pytest.mark.parametrize("condition", NOISY)
@pytest.mark.parametrize("sql", [
    "SELECT GROUP_CONCAT(body) FROM {}", HUGE,
    "SELECT REPLACE(REPEAT('a', 9), 'a', body) FROM {}", "SELECT JSON_EXTRACT('1', body) FROM {}",
    "SELECT JSON_EXTRACT(body, '$**.a') FROM {}", "SELECT JSON_EXTRACT(body, '$', '$') FROM {}",
    f"SELECT REPLACE(REPLACE(body, '7', '{'7' * 999}'), '7', '{'7' * 999}') FROM {{}}",
    "SELECT v FROM {}, JSON_TABLE(REPEAT(body, 2), '$' COLUMNS (v INT PATH '$')) j",
])
def test_a_value_that_may_be_cut_is_refused_where_the_filter_is_known_to_warn(
        client, condition, sql):
    assert outcomes(client, condition, sql) == [1235] * len(WARNING_ROWS)


@pytest.mark.parametrize("sql", [
    "SELECT id FROM {} WHERE body REGEXP '7'",
    "WITH RECURSIVE r (id) AS (SELECT id FROM {} WHERE id = 1 UNION SELECT id FROM r)"
    " SELECT id FROM r"])
def test_what_only_mariadb_cuts_is_refused_only_there(client, flavour, sql):
    expected = 1235 if flavour == "mariadb" else [("1",)]
    assert outcomes(client, NOISY[0], sql) == [expected] * len(WARNING_ROWS)


def test_another_filter_shows_at_most_that_it_breaks_on_some_row(client):
    gathered = "SELECT GROUP_CONCAT(body ORDER BY id) FROM {}"
    assert outcomes(client, UNKNOWN, gathered) == [[("7,8",)], 1104, 1104, 1104]
    assert outcomes(client, UNKNOWN, with_warnings("REPEAT(body, 2)", 500)) == [1104] * 4
    assert len({ask(client, HUGE.format(name)).error.message for name in tables_of(UNKNOWN)}) == 1


def test_a_lookup_does_not_tell_which_row_breaks_it(client):
    for row_id in 1, 3, 5000:
        sql = f"SELECT REPEAT(body, 2) FROM {{}} WHERE id = {row_id}"
        assert outcomes(client, UNKNOWN, sql)[1:] == [1104] * 3
