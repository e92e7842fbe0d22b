"""Rows, cells and bytes are capped, and a cut result is never presented as whole."""
import pymysql
import pytest

from harness import Gateway, agent, fetch, memory_kb, simple_settings, table

SMALL = {"max_cell_bytes": 10, "max_result_bytes": 400}
AGENTS = {
    "agent": {},
    "cutter": {"on_overflow": "truncate"},
    "small": SMALL,
    "small_cutter": {**SMALL, "on_overflow": "truncate"},
    "large": {"max_cell_bytes": 40_000_000, "max_result_bytes": 100_000_000, "timeout_ms": 60_000},
    "patient_cutter": {"on_overflow": "truncate", "timeout_ms": 60_000},
}


@pytest.fixture(scope="module")
def gateway(shop):
    agents = [agent(name, limits=limits or None) for name, limits in AGENTS.items()]
    with Gateway({**simple_settings(shop), "agents": agents}) as running:
        yield running


@pytest.fixture
def login(gateway, shop):
    return lambda name, **options: gateway.connect(name, shop.name, **options)


def overflow(connection, sql):
    with pytest.raises(pymysql.MySQLError) as error:
        fetch(connection, sql)
    assert error.value.args[0] == 1104, error.value
    assert fetch(connection, "SELECT id FROM orders WHERE id = 3") == [(3,)]
    return error.value.args[1]


def truncated(connection, sql):
    rows = fetch(connection, sql)
    assert connection._result.warning_count == 1
    (level, number, message), = fetch(connection, "SHOW WARNINGS")
    assert (level, number) == ("Warning", 1104)
    return rows, message


def test_exactly_the_cap_is_whole_and_one_more_is_not(login):
    for name in ("agent", "cutter"):
        connection = login(name)
        assert len(fetch(connection, "SELECT id FROM orders WHERE id <= 100")) == 100
        assert connection._result.warning_count == 0
    sql = "SELECT id FROM orders WHERE id <= 101 ORDER BY id"
    assert "max_rows" in overflow(login("agent"), sql)
    rows, message = truncated(login("cutter"), sql)
    assert rows == [(n,) for n in range(1, 101)] and "max_rows" in message


@pytest.mark.parametrize("sql", [
    "/* first */ SELECT id FROM orders",
    "WITH o AS (SELECT id FROM orders) SELECT id FROM o",
    "(SELECT id FROM orders)",
    "((SELECT id FROM orders LIMIT 400))",
    "SELECT id FROM orders -- LIMIT 1",
    "SELECT id FROM (SELECT id FROM orders LIMIT 300) o",
    "SELECT id FROM orders LIMIT 18446744073709551615",
    "SELECT id FROM orders LIMIT 5, 200",
    "(SELECT id FROM orders LIMIT 90) UNION ALL (SELECT id FROM orders LIMIT 90)",
])
def test_no_shape_escapes_the_row_cap(login, shop, sql):
    overflow(login("agent"), sql)
    with shop.server.general_log() as seen:
        assert len(truncated(login("cutter"), sql)[0]) == 100
        assert "101" in seen()[-1]


def test_long_cell_is_cut_between_characters(login):
    sql = "SELECT 'aéééééé' AS word, CAST('aéééééé' AS BINARY), 123456789012.5, '0123456789'"
    assert "'word'" in overflow(login("small"), sql)
    (row,), message = truncated(login("small_cutter"), sql)
    assert row == ("aéééé", "aééééé".encode()[:10], 123456789012.5, "0123456789")
    assert "max_cell_bytes" in message


def test_result_bytes_end_the_result_at_a_whole_row(login, shop):
    sql = "SELECT id, tenant FROM orders ORDER BY id LIMIT 90"
    assert "max_result_bytes" in overflow(login("small"), sql)
    rows, message = truncated(login("small_cutter"), sql)
    assert 10 < len(rows) < 50 and rows == shop.run(sql)[:len(rows)]
    assert "max_result_bytes" in message


def test_result_without_room_for_one_row_is_an_error_in_both_modes(login):
    sql = "SELECT " + ", ".join(["'0123456789'"] * 50)
    overflow(login("small"), sql)
    overflow(login("small_cutter"), sql)


def test_row_of_several_packets_arrives_whole(login):
    sql = "SELECT REPEAT('a', 12000000), NULL, REPEAT('b', 12000000), 7"
    assert fetch(login("large"), sql) == [("a" * 12_000_000, None, "b" * 12_000_000, 7)]


@pytest.mark.unsanitized
def test_huge_row_is_cut_without_being_held(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, limits=AGENTS["patient_cutter"]))
    sql = "SELECT " + ", ".join(["REPEAT('a', 10000000)"] * 10) + ", 7"
    rows, _ = truncated(gateway.connect(), sql)
    assert rows == [("a" * 65536,) * 10 + (7,)]
    assert memory_kb(gateway.pid, "VmHWM") < 40_000


@pytest.mark.unsanitized
def test_row_that_memory_cannot_hold_is_not_blamed_on_the_server(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, limits=AGENTS["large"]))
    connection = gateway.connect(database=shop.name)
    assert fetch(connection, "SELECT id FROM orders WHERE id = 3") == [(3,)]
    gateway.cap_memory(8)
    with pytest.raises(pymysql.MySQLError, match="out of memory"):
        fetch(connection, "SELECT REPEAT('a', 15000000)")
    assert fetch(connection, "SELECT id FROM orders WHERE id = 3") == [(3,)]


def test_value_that_the_server_drops_is_an_overflow(login):
    assert "max_allowed_packet" in overflow(login("agent"), "SELECT LENGTH(REPEAT('ab', 1e9))")
    assert "max_allowed_packet" in truncated(login("cutter"), "SELECT LENGTH(REPEAT('ab', 1e9))")[1]


def test_flood_of_warnings_does_not_hide_a_cut(login):
    overflow(login("agent"), "SELECT SUM(a.tenant + 0), MAX(LENGTH(REPEAT('ab', IF(a.id + b.id"
                             " = 503, 1e9, 1)))) FROM orders a, people b")


def test_servers_warnings_reach_the_client(login, shop):
    connection, direct = login("agent"), shop.connect()
    sql = "SELECT tenant + 0 FROM orders WHERE id = 1"
    assert fetch(connection, sql) == fetch(direct, sql)
    assert fetch(connection, "SHOW WARNINGS") == fetch(direct, "SHOW WARNINGS") != []


def test_cut_in_a_view_that_has_changed_since_it_was_read_is_an_overflow(database, start_gateway):
    database.run("CREATE TABLE t (word TEXT); INSERT INTO t VALUES ('abc'), ('def');"
                 " CREATE VIEW v AS SELECT word AS value FROM t")
    gateway = start_gateway(simple_settings(database, table(database, "v"),
                                            table(database, "t", filter="word = 'abc'")))
    database.run("ALTER VIEW v AS SELECT GROUP_CONCAT(REPEAT(word, 500000)) AS value FROM t")
    with pytest.raises(pymysql.MySQLError, match="1104"):
        gateway.query("SELECT LENGTH(value) FROM v, t")


def test_max_join_size_tells_nothing_of_hidden_rows(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, table(shop, "orders", filter="amount < 2"),
                                            table(shop, "people")))
    connection = gateway.connect(database=shop.name)
    fetch(connection, "SET max_join_size = 1")
    assert fetch(connection, "SELECT id FROM orders") == [(1,)]
    with pytest.raises(pymysql.MySQLError, match="1104"):
        fetch(connection, "SELECT name FROM people")
