"""Prepared statements: parameters, long data, cursors, caps and reloads."""
import struct

import pytest
from pymysql.constants import FIELD_TYPE

from harness import Gateway, agent, simple_settings, table
from harness.audit import records
from harness.raw import (CURSOR_EXISTS, IN_TRANSACTION, LAST_PREPARED, LAST_ROW_SENT, LONG_DATA,
                         Command, ServerError, Typed, command, execute_command, raw_connect,
                         statement_command, with_length)
from harness.sqlite import file_settings, write_file

LATIN1 = 8
AGENTS = {
    "agent": None,
    "cutter": {"on_overflow": "truncate"},
    "small": {"on_overflow": "truncate", "max_cell_bytes": 10, "max_result_bytes": 400},
}


@pytest.fixture(scope="module")
def gateway(shop):
    tables = table(shop, "orders"), table(shop, "people", columns=["id", "name"])
    agents = [agent(name, limits=limits) for name, limits in AGENTS.items()]
    with Gateway({**simple_settings(shop, *tables), "agents": agents}) as running:
        yield running


@pytest.fixture
def cutter(gateway, shop):
    with raw_connect(gateway, shop.name, "cutter") as connected:
        yield connected


def ids(reply):
    return [row[0] for row in reply.rows]


def number_of(reply):
    return reply.error and reply.error.number


VALUES = [
    None, 0, -2**63, 2**64 - 1, 1.5, -1e300, "", "zoë 🦊", "'; DROP TABLE orders -- \\", "a\0b",
    b"\xff\0", "x" * 60000,
    Typed(FIELD_TYPE.TINY, b"\xff"), Typed(FIELD_TYPE.TINY | 0x8000, b"\xff"),
    Typed(FIELD_TYPE.SHORT, b"\0\x80"), Typed(FIELD_TYPE.LONG, b"\xfe\xff\xff\xff"),
    Typed(FIELD_TYPE.FLOAT, struct.pack("<f", 0.25)),
    Typed(FIELD_TYPE.NEWDECIMAL, with_length(b"-12345678901234567890.12")),
    Typed(FIELD_TYPE.DATE, with_length(struct.pack("<HBB", 2024, 2, 29))),
    Typed(FIELD_TYPE.DATETIME, with_length(struct.pack("<HBBBBBI", 2024, 2, 29, 1, 2, 3, 456))),
    Typed(FIELD_TYPE.TIME, with_length(struct.pack("<BIBBBI", 1, 2, 3, 4, 5, 6))),
]


def test_each_type_of_parameter_gives_the_servers_answer(client, direct):
    for value in VALUES:
        expected = direct.query_prepared("SELECT ?", [value])
        assert client.query_prepared("SELECT ?", [value]) == expected
    sql = "SELECT " + ", ".join("?" * len(VALUES))
    assert client.query_prepared(sql, VALUES).rows == direct.query_prepared(sql, VALUES).rows


def test_earlier_executions_and_other_clients_leave_no_trace(client, cutter, direct):
    statements = [(each, each.prepare("SELECT ? AS v")) for each in (client, cutter)]
    for index, value in enumerate([1, "1.50", 2.5, None, b"\xff", "é", 7]):
        each, statement = statements[index % 2]
        assert each.execute(statement, [value]).rows == direct.query_prepared(
            "SELECT ? AS v", [value]).rows


def test_prepare_describes_and_execute_answers_as_the_server_does(client, direct):
    sql = "SELECT o.*, amount * 2 FROM orders o WHERE id BETWEEN ? AND ? ORDER BY id"
    ours, theirs = client.prepare(sql), direct.prepare(sql)
    assert (ours.parameter_count, ours.columns) == (2, theirs.columns)
    for values in ([8, 11], ["9", 9.0], [None, 3]):
        reply, expected = client.execute(ours, values), direct.execute(theirs, values)
        assert (reply.columns, reply.rows) == (expected.columns, expected.rows)


def test_types_are_remembered_per_statement(client):
    sql = "SELECT id FROM people WHERE id = ?"
    by_number, by_text = client.prepare(sql), client.prepare(sql)
    client.send(execute_command(by_number, [1], with_types=False),
                execute_command(by_number, [1]), execute_command(by_text, ["2"]),
                execute_command(by_number, [3], with_types=False),
                execute_command(by_text, ["1"], with_types=False))
    assert number_of(client.read_reply(check=False)) == 1210
    assert [ids(client.read_reply(binary=True)) for _ in range(4)] == [[1], [2], [3], [1]]


def test_text_is_in_the_clients_character_set(gateway, shop):
    with raw_connect(gateway, shop.name, collation=LATIN1) as client:
        name = Typed(FIELD_TYPE.STRING, with_length(b"zo\xeb"))
        reply = client.query_prepared(b"SELECT name, '\xe9' FROM people WHERE name = ?", [name])
        assert reply.rows == [(b"zo\xeb", b"\xe9")]


def test_values_that_do_not_match_are_refused_before_the_server(client, shop):
    statement = client.prepare("SELECT id FROM orders WHERE id IN (?, ?)")
    bad_date, unknown = Typed(FIELD_TYPE.DATE, b"\1\0"), Typed(100, b"\0")
    with shop.server.general_log() as seen:
        for values in ([], [1], [1, 2, 3], [1, bad_date], [1, unknown], [1, LONG_DATA]):
            assert number_of(client.execute(statement, values, check=False)) == 1210, values
        assert seen() == []
    assert number_of(client.query_prepared("SELECT 1", [1], check=False)) == 1210
    assert client.query("SELECT ?", check=False).error
    assert ids(client.execute(statement, [1, 2])) == [1, 2]


def test_prepare_refuses_what_a_query_would(client, shop):
    with shop.server.general_log() as seen:
        for sql in ("DELETE FROM orders", "SELECT id FROM payroll", "SELECT email FROM people",
                    "SELECT 1; SELECT 2", "SELECT"):
            assert client.query_prepared(sql, check=False) == client.query(sql, check=False)
        assert seen() == []


def test_session_and_metadata_statements_can_be_prepared(client):
    begin = client.prepare("BEGIN")
    assert not client.run(Command.PING).status & IN_TRANSACTION
    assert client.execute(begin, cursor=True).status & IN_TRANSACTION
    assert not client.query_prepared("COMMIT").status & IN_TRANSACTION
    assert ids(client.query_prepared("SELECT CONNECTION_ID()")) == [client.id]
    reply = client.query_prepared(
        "SELECT column_name, ordinal_position FROM information_schema.columns"
        " WHERE table_name = ? ORDER BY 2 LIMIT ?", ["people", 5])
    assert reply.rows == [(b"id", 1), (b"name", 2)]


def test_count_of_placeholders_never_wraps(start_gateway, tmp_path):
    notes = write_file(tmp_path / "notes.db", "CREATE TABLE notes (id INTEGER)")
    with raw_connect(start_gateway(file_settings(notes, {"notes": ["id"]}))) as client:
        with pytest.raises(ServerError, match="65535|65,535"):
            client.prepare(f"SELECT id FROM notes WHERE id IN (?{',?' * 65535})")


def test_limit_parameter_is_clamped(client, cutter, shop):
    sql = "SELECT id FROM orders ORDER BY id LIMIT ?, ?"
    statement = client.prepare(sql)
    for count in (3, "3", 3.0, Typed(FIELD_TYPE.TINY, b"\3")):
        assert ids(client.execute(statement, [200, count])) == [201, 202, 203]
    assert len(client.execute(statement, [0, 100]).rows) == 100
    assert number_of(client.execute(statement, [0, 101], check=False)) == 1104
    for count in (-1, 1.5, "all", None):
        assert number_of(client.execute(statement, [0, count], check=False)) == 1210
    with shop.server.general_log() as seen:
        reply = cutter.query_prepared(sql, [0, 2**64 - 1])
        assert (len(reply.rows), reply.warning_count) == (100, 1)
        assert "101" in seen()[-1]


def test_caps_apply_to_binary_rows(gateway, shop):
    with raw_connect(gateway, shop.name, "small") as client:
        reply = client.query_prepared("SELECT id, NULL, CONCAT(?, 'éééééé'), created_at, amount"
                                      " FROM orders WHERE id = 1", ["a"])
        assert reply.rows == [(1, None, "aéééé".encode(), b"2024-01-01 01:00:00", b"1.25")]
        assert "max_cell_bytes" in client.warnings()[0][2]
        reply = client.query_prepared("SELECT id, tenant FROM orders ORDER BY id LIMIT 90")
        assert 10 < len(reply.rows) < 50 and "max_result_bytes" in client.warnings()[0][2]


def test_prepare_execute_and_close_in_one_write(client):
    for sql, rows in (("SELECT id FROM people WHERE id = ?", [(2,)]),
                      ("SELECT id FROM payroll WHERE id = ?", [])):
        client.prepare("SELECT ? + 1000")
        client.send(command(Command.STMT_PREPARE, sql),
                    statement_command(Command.STMT_RESET, LAST_PREPARED),
                    execute_command(LAST_PREPARED, [2]),
                    statement_command(Command.STMT_CLOSE, LAST_PREPARED))
        try:
            client.read_prepared()
        except ServerError as error:
            assert error.number == 1146
        assert number_of(client.read_reply(check=False)) == (None if rows else 1243)
        assert client.read_reply(binary=True, check=False).rows == rows
        assert number_of(client.execute(LAST_PREPARED, [2], check=False)) == 1243


def test_statement_belongs_to_its_connection(client, cutter):
    statement = client.prepare("SELECT 1")
    cutter.close_statement(statement)
    cutter.send_long_data(statement, 0, b"x")
    assert number_of(cutter.execute(statement, check=False)) == 1243
    assert ids(client.execute(statement)) == [1]


def test_more_statements_than_a_pooled_connection_keeps(client):
    statements = [client.prepare(f"SELECT id + {n} FROM people WHERE id = ?") for n in range(80)]
    for _ in range(2):
        assert [ids(client.execute(each, [1]))[0] for each in statements] == list(range(1, 81))


def test_long_data_serves_one_execution(client):
    statement = client.prepare("SELECT ?, ?, ?")
    for index, piece in ((2, b""), (0, b"zo\xc3"), (0, b"\xab")):
        client.send_long_data(statement, index, piece)
    assert client.execute(statement, [LONG_DATA, 5, LONG_DATA]).rows == [("zoë".encode(), 5, b"")]
    assert client.execute(statement, ["a", 5, "b"]).rows == [(b"a", 5, b"b")]
    client.send_long_data(statement, 0, b"dropped")
    client.reset_statement(statement)
    assert client.execute(statement, ["a", 5, "b"]).rows == [(b"a", 5, b"b")]
    client.send_long_data(statement, 3, b"astray")
    assert number_of(client.execute(statement, ["a", 5, "b"], check=False)) == 1210


def test_cursors_interleave_and_end_as_the_servers_do(client, direct):
    def walk(each):
        sql = "SELECT id, note FROM orders WHERE id <= ? ORDER BY id"
        first, second = each.prepare(sql), each.prepare(sql)
        columns = each.execute(first, [4], cursor=True).columns
        each.execute(second, [0], cursor=True)
        steps = [each.fetch(statement, columns, count, check=False) for statement, count in (
            (first, 1), (second, 1), (first, 3), (first, 1), (first, 1))]
        each.execute(first, [9], cursor=True)
        each.execute(first, [2], cursor=True)
        steps.append(each.fetch(first, columns, 1))
        each.reset_statement(first)
        steps.append(each.fetch(first, columns, 1, check=False))
        return [(step.rows, step.status & (CURSOR_EXISTS | LAST_ROW_SENT), number_of(step))
                for step in steps]

    assert walk(client) == walk(direct)


def test_row_cap_counts_across_fetches(client, cutter):
    sql = "SELECT id FROM orders ORDER BY id"
    statement = client.prepare(sql)
    assert number_of(client.execute(statement, cursor=True, check=False)) == 1104
    assert number_of(client.fetch(statement, statement.columns, 1, check=False)) == 1421

    statement = cutter.prepare(sql)
    columns = cutter.execute(statement, cursor=True).columns
    fetches = [cutter.fetch(statement, columns, 30) for _ in range(4)]
    assert sum(map(ids, fetches), []) == list(range(1, 101))
    assert fetches[-1].status & LAST_ROW_SENT and fetches[-1].warning_count == 1
    assert "max_rows" in cutter.warnings()[0][2]


def test_statement_is_checked_again_after_a_reload(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop))
    with raw_connect(gateway, shop.name) as client:
        emails, star, orders = map(client.prepare, (
            "SELECT email FROM people", "SELECT * FROM people", "SELECT id FROM orders LIMIT ?"))
        assert [len(client.execute(each).rows) for each in (emails, star)] == [3, 3]

        narrow = table(shop, "people", columns=["id", "name"], filter="id < 3")
        gateway.reload(simple_settings(shop, narrow, table(shop, "orders"), limits={"max_rows": 5}))
        assert number_of(client.execute(emails, check=False)) == 1054
        assert client.execute(star).rows == [(1, b"alice"), (2, b"bob")]
        assert number_of(client.execute(orders, [6], check=False)) == 1104

        gateway.reload(simple_settings(shop))
        assert len(client.execute(emails).rows) == 3


def test_statement_follows_a_later_select_limit(client):
    statement = client.prepare("SELECT id FROM people ORDER BY id")
    client.query("SET sql_select_limit = 2")
    assert ids(client.execute(statement)) == [1, 2]


@pytest.mark.only("mysql")  # which fails on bytes that it cannot convert, on hidden rows too
def test_guarded_statement_is_checked_again_for_a_binary_value(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, table(shop, "people", filter="id < 3")))
    with raw_connect(gateway, shop.name) as client:
        statement = client.prepare("SELECT id FROM people WHERE name = ?")
        assert [ids(client.execute(statement, [name])) for name in ("bob", b"bob")] == [[2], [2]]
    assert ["LIMIT 1844" in record["sql_run"] for record in records(gateway)] == [False, True]


def test_reload_closes_the_cursors_whose_rows_it_revokes(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop))
    with raw_connect(gateway, shop.name) as client:
        statements = [client.prepare(sql) for sql in (
            "SELECT id FROM payroll", "SELECT id FROM people", "SHOW TABLES",
            "SELECT id FROM orders LIMIT 3")]
        cursors = [(each, client.execute(each, cursor=True).columns) for each in statements]
        gateway.reload(simple_settings(shop, table(shop, "people", filter="id < 3"),
                                       table(shop, "orders")))
        replies = [client.fetch(*cursor, 9, check=False) for cursor in cursors]
        assert [(number_of(reply), len(reply.rows)) for reply in replies] == [
            (1227, 0), (1227, 0), (1227, 0), (None, 3)]


def test_the_server_prepares_a_statement_no_oftener_than_the_client(shop, start_gateway):
    sql = "SELECT id AS prepared_once FROM orders WHERE id = ?"
    with raw_connect(start_gateway(simple_settings(shop)), shop.name) as client:
        with shop.server.general_log() as received:
            for number in 1, 2:
                assert ids(client.query_prepared(sql, [number])) == [number]
            assert sum("= ?" in statement for statement in received()) == 2
        # A handle that has run keeps the types of its parameters, so these need their own.
        assert ids(client.query_prepared(sql, ["3"])) == [3]
