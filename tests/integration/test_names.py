"""Errors about names, the limits on what a query expands to, and the SQL that the server gets."""
import pytest

from differential.worlds import Answer, difference, worlds_of
from harness import Database, Gateway, LocalServer, simple_settings, table
from harness.raw import raw_connect


@pytest.fixture(scope="module")
def worlds(flavour, server_of):
    with worlds_of(flavour, server_of) as made:
        yield made


@pytest.mark.parametrize("sql, number, words", [
    ("SELECT bodi FROM doc", 1054, ["no such column: bodi", "Did you mean body?"]),
    ("SELECT 1 FROM t WHERE EXISTS (SELECT dya FROM v)", 1054, ["Did you mean day?"]),
    ("SELECT count(*) total FROM t ORDER BY totl", 1054, ["Did you mean total?"]),
    ("SELECT t.d FROM t, u", 1054, ["Did you mean u.d?"]),
    ("SELECT doc.id FROM doc k", 1054, ["goes by its alias k"]),
    ("SELECT dok.id FROM doc", 1054, ["Did you mean doc?"]),
    ("SELECT a + 1 AS n FROM t WHERE n > 1", 1054, ["alias of the select list"]),
    ("SELECT a FROM t HAVING b > 1", 1054, ["use WHERE"]),
    ("SELECT 1 FROM t, u JOIN v ON v.a = t.a", 1054, ["out of sight"]),
    ("SELECT a FROM t UNION SELECT d FROM u ORDER BY d", 1054, ["first SELECT"]),
    ("SELECT a FROM t, u", 1052, ["ambiguous", "Write t.a or u.a."]),
    ("SELECT 1 FROM dco", 1146, ["no such table: dco", "Did you mean doc?"]),
    ("SELECT 1 FROM DOC", 1146, ["Did you mean doc?"]),
    ("SELECT 1 FROM elsewhere.doc", 1146, ["Did you mean db_"]),
    ("WITH totals AS (SELECT 1) SELECT * FROM total", 1146, ["Did you mean totals?"]),
    ("WITH n AS (SELECT 1 UNION SELECT 1 FROM n) SELECT * FROM n", 1146, ["WITH RECURSIVE"]),
    ("SELECT 1 FROM t, t", 1066, ["alias of its own"]),
    ("SELECT * FROM (SELECT * FROM t, u) k", 1060, ["two columns named 'a'"]),
    ("SELECT 1 FROM JSON_TABLE('1', '$' COLUMNS ("
     + "".join(f"c{n} FOR ORDINALITY, " for n in range(30)) + "C7 INT PATH '$')) k",
     1060, ["two columns named 'C7'"]),
    ("SELECT a FROM t USE INDEX (nope)", 1176, ["no index 'nope'"]),
])
def test_an_error_says_how_to_fix_the_query(worlds, sql, number, words):
    error = worlds.got(sql).error
    assert error.startswith(f"{number} ") and all(word in error for word in words), error


@pytest.mark.parametrize("sql", [
    "SELECT {column} FROM t", "SELECT t.{column} FROM t", "SELECT a FROM t ORDER BY {column}",
    "SELECT {column}e FROM t", "SELECT 1 FROM t JOIN u USING ({column})",
    "SELECT a FROM t HAVING {column}", "SELECT 1 FROM t, u WHERE {column}", "SELECT * FROM {table}",
    "SELECT * FROM {table}{table}", "SELECT * FROM {{db}}.{table}", "SELECT {table}.* FROM t",
    "WITH k AS (SELECT 1 FROM {table}) SELECT 1 FROM k",
])
def test_a_hidden_name_gets_the_error_of_a_missing_one(worlds, sql):
    hidden = worlds.got(sql.format(column="z", table="q")).error
    missing = worlds.got(sql.format(column="ж", table="ю")).error
    assert hidden[:4] in ("1054", "1146")
    assert hidden == missing.replace("ж", "z").replace("ю", "q")


@pytest.mark.parametrize("sql, words", [
    ("SELECT _ucs2'ab'", "alias"), ("SELECT _cp1251'é'", "alias"), ("SELECT N'😀'", "alias"),
    ("SELECT NAME_CONST(0x41, 1)", "alias"), ("SELECT a FROM t PARTITION (p0)", "WHERE"),
])
def test_what_we_cannot_answer_as_the_server_would_is_refused(worlds, sql, words):
    error = worlds.got(sql).error
    assert error.startswith("1235 ") and words in error, error


@pytest.mark.only("mysql")
@pytest.mark.parametrize("sql, words", [
    ("SELECT /*+ SET_VAR(time_zone = '+05:00') */ from_unixtime(0) FROM t", "send SET"),
    ("SELECT /*+ BKA(t) set_var(DIV_PRECISION_INCREMENT = 8) */ a / 3 FROM t", "send SET"),
    ("(SELECT b a FROM t) ORDER BY -a", "inside the parentheses"),
    ("WITH k AS (SELECT a FROM u) SELECT (WITH u AS (SELECT 1 a) SELECT max(a) FROM k)",
     "another name"),
    ("WITH k AS (SELECT a FROM u), l AS (TABLE k) SELECT (WITH u AS (SELECT 1 a) TABLE l)",
     "another name"),
])
def test_what_mysql_would_read_otherwise_is_refused(worlds, sql, words):
    assert words in worlds.got(sql).error


@pytest.mark.only("mariadb")
def test_a_cte_that_mariadb_would_take_for_an_outer_one_is_refused(worlds):
    sql = "WITH k AS (SELECT 1 x), l AS (WITH k AS (SELECT 2 x) SELECT x FROM k) SELECT x FROM l"
    assert "another name" in worlds.got(sql).error


@pytest.mark.parametrize("select", ["* FROM doc JOIN (t JOIN u USING (c)) ON 1",
                                    "d + 0 FROM v RIGHT JOIN (t JOIN u ON 1) USING (a)"])
def test_what_sqlite_mixes_up_in_parentheses_is_refused(select, server_of):
    with worlds_of("sqlite", server_of) as worlds:
        assert worlds.got(f"SELECT {select}").error.startswith(("NOT_SUPPORTED", "AMBIGUOUS_NAME"))


@pytest.mark.parametrize("head", ["WITH", "WITH RECURSIVE"])
@pytest.mark.parametrize("body", [
    "WITH w AS (SELECT 1 x) SELECT x + 1 x FROM w",
    "SELECT x + 1 x FROM (WITH w AS (SELECT 1 x) SELECT x FROM w) k",
    "SELECT (WITH w AS (SELECT 1 x) SELECT x FROM w) + 1 x",
    "WITH RECURSIVE w (x) AS (SELECT 1 UNION SELECT x + 1 FROM w WHERE x < 2)"
    " SELECT max(x) x FROM w",
])
def test_a_cte_may_define_its_own_name_again(worlds, head, body):
    """MariaDB never answers some of these as they are typed."""
    sql = f"{head} w AS ({body}) SELECT w.x + k.x FROM w, w k"
    assert worlds.got(sql).rows == [(b"4",)]


def test_partitions_can_be_named_in_a_table_that_hides_nothing(database, start_gateway):
    for name in "whole", "narrowed", "filtered":
        database.run(f"CREATE TABLE {name} (a INT, b INT) PARTITION BY RANGE (b)"
                     " (PARTITION low VALUES LESS THAN (5), PARTITION `h``i` VALUES LESS THAN (9));"
                     f"INSERT INTO {name} VALUES (1, 2), (3, 7)")
    gateway = start_gateway(simple_settings(
        database, table(database, "whole"), table(database, "narrowed", columns=["a"]),
        table(database, "filtered", filter="b > 0")))
    with raw_connect(gateway, database.name) as client:
        assert client.query("SELECT k.a FROM whole PARTITION (`h``i`) k").rows == [(b"3",)]
        assert len(client.query("SELECT a FROM whole PARTITION (low, `h``i`)").rows) == 2
        for name in "narrowed", "filtered":
            reply = client.query(f"SELECT a FROM {name} PARTITION (low)", check=False)
            assert reply.error.number == 1235


def doubling_ctes(count, first="SELECT a FROM t"):
    steps = [f"c{n + 1} AS (SELECT x.a FROM c{n} x, c{n} y WHERE x.a = y.a)" for n in range(count)]
    return f"WITH c0 AS ({first}), {', '.join(steps)}"


@pytest.mark.parametrize("sql, words", [
    (doubling_ctes(40) + " SELECT * FROM c40", "table references"),
    (doubling_ctes(40, "SELECT 1 a") + " SELECT 1", "table references"),
    (" UNION ".join(["SELECT t.a FROM t, u, v"] * 700), "table references"),
    (doubling_ctes(7, f"SELECT a FROM t WHERE a IN ({'1,' * 9000}1)") + " SELECT * FROM c7",
     "written out"),
    (f"SELECT {'k.*,' * 2000}1 FROM (SELECT {','.join(map(str, range(500)))}) k", "written out"),
    ("SELECT * FROM " + "(SELECT a + a AS a FROM " * 40 + "t" + ") k" * 40, "written out"),
    ("SELECT a x0" + "".join(f", (SELECT x{n} + x{n}) x{n + 1}" for n in range(40)) + " FROM t",
     "written out"),
], ids=["doubling", "unread", "flat", "long", "stars", "merged", "aliases"])
def test_a_query_that_expands_too_far_never_reaches_the_server(worlds, sql, words):
    with worlds.full.server.general_log() as seen:
        error = worlds.got(sql).error
        assert not [statement for statement in seen() if worlds.full.name in statement]
    assert error.startswith("1235 ") and words in error, error


def test_a_cte_that_nothing_reads_is_left_out(worlds):
    sql = "WITH k AS (SELECT z FROM w), l AS (SELECT * FROM k), m AS (SELECT 1) SELECT * FROM m"
    with worlds.full.server.general_log() as seen:
        assert worlds.got(sql).rows == [(b"1",)]
        sent, = [statement for statement in seen() if "readgate agent" in statement]
    assert sent.count("SELECT") == 2


def test_a_long_chain_of_ctes_is_bound(worlds):
    for count in 30, 40:
        steps = ", ".join(f"c{n + 1} AS (SELECT a FROM c{n})" for n in range(count))
        sql = f"WITH c0 AS (SELECT a FROM t), {steps} SELECT a FROM c{count}"
        assert difference(worlds.expected(sql), worlds.got(sql), False) is None


def test_a_few_doubling_ctes_run(worlds):
    assert len(worlds.got(doubling_ctes(4) + " SELECT * FROM c4").rows) == 4


@pytest.mark.parametrize("sql, ending", [
    ("SELECT a FROM t", "LIMIT 100001"),
    ("SELECT a FROM t LIMIT 7", "LIMIT 7"),
    ("SELECT a FROM t LIMIT 2, 999999", "LIMIT 100001 OFFSET 2"),
    ("(SELECT a FROM t LIMIT 999999) -- note", "LIMIT 100001"),
    ("SELECT a FROM t UNION (SELECT a FROM u LIMIT 999999)", "LIMIT 999999) LIMIT 100001"),
])
def test_the_outermost_limit_is_ours(worlds, sql, ending):
    with worlds.full.server.general_log() as seen:
        assert worlds.got(sql).error is None
        sent, = [statement for statement in seen() if worlds.full.name in statement]
    assert sent.startswith("/* readgate agent=agent */ ") and sent.endswith(ending)


@pytest.mark.parametrize("sql, values", [
    ("SELECT a + ? FROM t WHERE b > ? ORDER BY a LIMIT ?, ?", [100, 5, 1, 2]),
    ("SELECT (?), ? + 1 FROM t ORDER BY a LIMIT ?", [1, 2, 1]),
    ("SELECT INTERVAL ? DAY + day, ? FROM v ORDER BY e", [3, "x"]),
    ("SELECT b + ? AS x, count(*) FROM t GROUP BY x HAVING x > ? ORDER BY -x", [1, 11]),
    ("WITH k AS (SELECT ? x), w AS (SELECT ? y) SELECT y + ? FROM w", [1, 20, 300]),
    ("WITH w AS (SELECT a FROM t ORDER BY a LIMIT ?) SELECT ?, a FROM w ORDER BY a", [2, 9]),
])
def test_parameters_keep_their_places(worlds, sql, values):
    expected = worlds.direct.query_prepared(sql, values)
    got = worlds.gated.query_prepared(sql, values)
    assert got.rows == expected.rows != []
    assert [column.name for column in got.columns] == [column.name for column in expected.columns]


@pytest.mark.parametrize("limit", ["", "LIMIT 9"])
@pytest.mark.parametrize("test", ["b IN (SELECT k.a * 10)", "b = ANY (SELECT k.b)",
                                  "(a, b) IN (SELECT k.a, k.b)", "b IN ((SELECT k.b))",
                                  "a > ANY (SELECT k.b)", "a NOT IN (SELECT k.b)",
                                  "b IN (SELECT k.b + 0)", "(SELECT k.b + 0)",
                                  "(SELECT b + b LIMIT 1)"])
def test_a_prepared_subquery_without_tables_leaves_the_server_running(worlds, test, limit):
    sql = f"SELECT {test} FROM (SELECT a, b FROM t {limit}) k ORDER BY a"
    got = [value for value, in worlds.gated.query_prepared(sql).rows]
    assert got == [value and int(value) for value, in worlds.expected(sql).rows]


@pytest.mark.only("mariadb")
def test_a_prepared_test_of_an_alias_leaves_the_server_running(worlds):
    sql = "SELECT DISTINCT count(*) OVER (ORDER BY b) d FROM t ORDER BY d NOT IN (SELECT 2), 1"
    assert worlds.gated.query_prepared(sql).rows == [(2,), (1,), (3,), (4,)]


@pytest.mark.parametrize("test", ["d > ANY", "NOT d <= ALL"])
@pytest.mark.parametrize("form", [
    "SELECT ({}) + 0.5 FROM u ORDER BY 1",
    "SELECT x + 0.5 FROM (SELECT {} AS x FROM u LIMIT 9) k ORDER BY 1"])
@pytest.mark.only("mariadb")
def test_any_may_be_null_in_a_sort_and_in_a_temporary_table(worlds, test, form):
    sql = form.format(f"{test} (SELECT b - 6 FROM t)")
    assert worlds.got(sql).rows == [(None,), (None,), (b"1.5",), (b"1.5",)]


@pytest.mark.only("mariadb")
def test_groups_by_a_subquery_without_tables_leave_the_server_running(worlds):
    sql = "SELECT z FROM (SELECT 1 IN (SELECT u.d) AS z FROM u GROUP BY 1) k WHERE z"
    assert worlds.got(sql).rows == [(b"1",)]


@pytest.mark.only("mariadb")
def test_a_sorted_subquery_may_not_read_the_alias_of_a_window(worlds):
    form = "SELECT max(2.5) OVER () AS z FROM u ORDER BY (SELECT z + 1 FROM t {} LIMIT 1)"
    assert worlds.got(form.format("ORDER BY 1")).error.startswith("1235 'z' has a window")
    assert worlds.got(form.format("")).rows == [(b"2.5",)] * 4


@pytest.mark.only("mariadb")
def test_a_subquery_without_tables_reads_a_window_rightly_or_not_at_all(worlds):
    sql = "SELECT count(*) OVER (ORDER BY a) AS z FROM u ORDER BY d NOT IN (SELECT z + 0), 1 DESC"
    assert worlds.got(sql).rows == worlds.expected(sql).rows
    assert worlds.gated.query_prepared(sql, check=False).error.number == 1235


def test_a_column_tells_where_it_comes_from(worlds):
    sql = "SELECT k.B AS x, a + 1 FROM t k"
    assert [column[1:5] for column in worlds.gated.query(sql).columns] == [
        column[1:5] for column in worlds.direct.query(sql).columns]


def test_a_value_of_the_session_is_no_position(worlds):
    sql = "SELECT a FROM t ORDER BY @@auto_increment_increment, a DESC"
    assert difference(worlds.expected(sql), worlds.got(sql), True) is None


@pytest.mark.parametrize("sql", [
    "WITH RECURSIVE w (x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM w) SELECT count(*) FROM w",
    "SELECT length(group_concat(repeat(c, 600000))) FROM t",
    "SELECT (SELECT length(group_concat(repeat(c, 600000))) FROM t) IS NULL",
    "SELECT repeat('a', 100000000) IS NULL",
    "SELECT cast('a' AS BINARY(100000000)) IS NULL",
])
def test_what_the_server_cuts_is_never_shown_as_whole(worlds, sql):
    assert worlds.got(sql).error[:4] in ("1104", "3636")


def test_table_names_are_folded_where_the_server_folds_them():
    queries = ["SELECT ORDERS.ID FROM Orders", "SELECT K.id, k.* FROM SHOP.orders k",
               "SELECT Shop.Orders.id FROM orders", "SELECT * FROM ÄPFEL, orders",
               "SELECT (SELECT max(id) FROM orders o WHERE O.id < p.id) FROM orders P"]
    script = ("CREATE TABLE Orders (id INT); INSERT INTO orders VALUES (1), (2);"
              "CREATE TABLE Äpfel SELECT 3 AS n")
    with (LocalServer("mariadb", "--lower-case-table-names=1") as server,
          Database(server, script, "shop") as shop, Gateway(simple_settings(shop)) as gateway,
          raw_connect(server, "shop") as direct, raw_connect(gateway, "shop") as gated):
        for sql in queries:
            expected, got = (Answer([column.name for column in reply.columns], [], reply.rows)
                             for reply in (direct.query(sql), gated.query(sql)))
            assert got == expected, sql
        assert gated.query("SELECT 1 FROM orders k, orders K", check=False).error.number == 1066
