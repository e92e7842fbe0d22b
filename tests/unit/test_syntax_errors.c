/* What the plugin says about statements that it refuses, and where it points. */
#include "tests/support/sample.h"
#include "tests/support/unit.h"

#include "common/utf8.h"
#include "plugin/vocabulary/functions.h"

#define TABLES "s t a:int b:int c:varchar\ns u a:int d:int\n"

/* `^` in the SQL marks the position, and is taken out. `told` is in the message or the hint. */
struct refusal {
    unsigned dialects;
    enum rg_code code;
    const char *sql;
    const char *told;
};

static void assert_refused(struct sample *sample, const struct refusal *refusal)
{
    const struct rg_error *error = &sample->error;
    const char *mark = strchr(refusal->sql, '^');
    struct rg_text before = { refusal->sql, (size_t)(mark - refusal->sql) };
    char *sql = arena_printf(&sample->arena, "%.*s%s", TEXT_ARGS(before), mark + 1);

    if (sample_check(sample, text_of(sql)) != NULL)
        fail_msg("flavor %d approves %s", sample->catalog.flavor, sql);
    if (error->code != refusal->code || error->position != utf8_count(before) + 1 ||
        (!strstr(error->message, refusal->told) && !strstr(error->hint, refusal->told)))
        fail_msg("flavor %d, %s: code %d at %zu: %s (%s)", sample->catalog.flavor, refusal->sql,
                 error->code, error->position, error->message, error->hint);
}

static void assert_all_refused(struct rg_role role, const struct refusal *refusals, size_t count)
{
    static const unsigned versions[] = { 100600, 80011, 34000 };

    for (enum rg_flavor flavor = RG_MARIADB; flavor <= RG_SQLITE; flavor++) {
        struct sample sample = { .role = role,
                                 .catalog = { .flavor = flavor, .version = versions[flavor] } };

        assert_true(sample_open(&sample, TABLES));
        for (size_t i = 0; i < count; i++) {
            if ((refusals[i].dialects & 1U << flavor) != 0)
                assert_refused(&sample, &refusals[i]);
        }
        sample_close(&sample);
    }
}

#define ASSERT_ALL_REFUSED(role, refusals) assert_all_refused(role, refusals, COUNT_OF(refusals))

static void test_side_effects_are_named(void **state)
{
    static const struct refusal refusals[] = {
        { IN_ALL, RG_REFUSED, "^DELETE FROM t", "only SELECT statements allowed: DELETE" },
        { IN_ALL, RG_REFUSED, " /* é */ ^drop table t", "DROP" },
        { IN_ALL, RG_REFUSED, "WITH w AS (SELECT 1) ^UPDATE t SET a = 1", "UPDATE" },
        { IN_ALL, RG_REFUSED, "WITH w AS (^DELETE FROM t) SELECT 1", "DELETE" },
        { IN_ALL, RG_REFUSED, "^PRAGMA table_info(t)", "DESCRIBE" },
        { IN_ALL, RG_REFUSED, "^ATTACH 'x' AS y", "ATTACH" },
        { IN_ALL, RG_REFUSED, "SELECT 1; ^DROP TABLE t", "one at a time" },
        { IN_ALL, RG_REFUSED, "SELECT 1 ^/*!50000 , 2 */", "executable comment" },
        { IN_ALL, RG_REFUSED, "SELECT 1; ^/*M! DROP TABLE t */", "executable comment" },
        { IN_ALL, RG_REFUSED, "SELECT a ^INTO @x FROM t", "INTO" },
        { IN_ALL, RG_REFUSED, "SELECT a FROM t LIMIT 1 ^INTO OUTFILE 'x'", "INTO" },
        { IN_ALL, RG_REFUSED, "SELECT a FROM t ^FOR UPDATE", "FOR UPDATE" },
        { IN_ALL, RG_REFUSED, "SELECT (SELECT a FROM t WHERE 1 ^FOR SHARE)", "FOR SHARE" },
        { IN_SERVERS, RG_REFUSED, "SELECT a FROM t ^LOCK IN SHARE MODE", "LOCK IN SHARE MODE" },
        { IN_SERVERS, RG_REFUSED, "SELECT a FROM t ^PROCEDURE ANALYSE()", "PROCEDURE" },
        { IN_ALL, RG_REFUSED, "SELECT @n ^:= 1", "ROW_NUMBER" },
        { IN_MARIADB, RG_REFUSED, "SELECT NEXT ^VALUE FOR q", "sequence" },
        { IN_ALL, RG_REFUSED, "SELECT ^s.f(1)", "stored functions" },
        { IN_ALL, RG_REFUSED, "SELECT 1 + ^`sleep`(1)", "spends time" },
        { IN_SERVERS, RG_REFUSED, "SELECT ^DEFAULT(a) FROM t", "more of a table" },
        { IN_SERVERS, RG_REFUSED, "SELECT ^VALUES(a) FROM t", "more of a table" },
        { IN_MYSQL, RG_REFUSED, "SELECT ^extractvalue(c, '/a') FROM t", "crash" },
        { IN_ALL, RG_REFUSED, "SELECT ^load_extension('x')", "files" },
        { IN_ALL, RG_REFUSED, "SELECT * FROM ^pragma_table_info('t')", "no built-in" },
        { IN_ALL, RG_REFUSED, "SELECT * FROM ^abs(1) x", "gives no table" },
        { IN_SERVERS, RG_NOT_SUPPORTED, "SELECT a FROM t ^FOR SYSTEM_TIME ALL", "SYSTEM_TIME" },
        { IN_SERVERS, RG_NOT_SUPPORTED, "SELECT a FROM t LIMIT 1 ^ROWS EXAMINED 1", "cut" },
        { IN_SERVERS, RG_NOT_SUPPORTED, "SELECT {d ^'1-1-1'}", "9999-99-99" },
        { IN_SQLITE, RG_NOT_SUPPORTED, "SELECT a FROM t WHERE c ^MATCH 'x'", "LIKE" },
    };

    (void)state;
    ASSERT_ALL_REFUSED((struct rg_role){ 0 }, refusals);
}

static void test_habits_get_the_right_spelling(void **state)
{
    static const struct refusal refusals[] = {
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT a FROM t WHERE c ^ILIKE 'x'", "write LIKE" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT c ^ILIKE 'x' FROM t", "write LIKE" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT c NOT ^ILIKE 'x' FROM t", "write LIKE" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT a^::text FROM t", "CAST(x AS type)" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT ^TOP 5 a FROM t", "LIMIT" },
        { IN_ALL, RG_REFUSED, "SELECT ^TOP (5) a FROM t", "LIMIT" },
        { IN_SERVERS, RG_REFUSED, "SELECT ^strftime('%Y', c) FROM t", "DATE_FORMAT(d, '%Y" },
        { IN_SERVERS, RG_REFUSED, "SELECT ^date_trunc('month', c) FROM t", "'%Y-%m-01'" },
        { IN_SQLITE, RG_REFUSED, "SELECT ^date_trunc('month', c) FROM t", "start of month" },
        { IN_SQLITE, RG_REFUSED, "SELECT ^now()", "datetime('now')" },
        { IN_SQLITE, RG_REFUSED, "SELECT ^concat(a, b) FROM t", "||" },
        { IN_ALL, RG_REFUSED, "SELECT ^colaesce(a, b) FROM t", "did you mean COALESCE" },
        { IN_MARIADB, RG_REFUSED, "SELECT ^sformat('{}', 1)", "this version of MariaDB" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT a FROM t ORDER BY b ^NULLS LAST", "x IS NULL, x" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT 1 FROM t ^FULL JOIN u USING (a)", "UNION ALL" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT 1 FROM t x ^FULL OUTER JOIN u", "UNION ALL" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT ^DISTINCT ON (a) b FROM t", "ROW_NUMBER" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT a FROM t ^QUALIFY a = 1", "derived table" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT sum(a) ^FILTER (WHERE b) FROM t", "CASE WHEN" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT a IS ^DISTINCT FROM b FROM t", "<=>" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT a ^== 1 FROM t", "write =" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT c ^~ 'x' FROM t", "REGEXP" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT ^[a] FROM t", "backticks" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT now() - INTERVAL '3 days'^", "INTERVAL 3 DAY" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT now() - INTERVAL 3 ^DAYS", "singular" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT extract(^EPOCH FROM now())", "UNIX_TIMESTAMP" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT a > ^INTERVAL 1 DAY FROM t", "TIMESTAMPDIFF" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT cast(a AS ^TEXT) FROM t", "CHAR for text" },
        { IN_MYSQL, RG_SYNTAX_ERROR, "SELECT cast(a AS ^INT) FROM t", "SIGNED for integers" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT group_concat(a) ^WITHIN GROUP (ORDER BY a)",
          "inside" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT * FROM (SELECT 1)^", "AS d" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT a FROM t ORDER BY a ^OFFSET 5", "LIMIT 10 OFFSET" },
        { IN_MYSQL | IN_SQLITE, RG_SYNTAX_ERROR, "SELECT a FROM t ^FETCH FIRST 1 ROW ONLY",
          "LIMIT" },
        { IN_MARIADB, RG_SYNTAX_ERROR, "SELECT c^->>'$.a' FROM t", "JSON_VALUE" },
        { IN_MARIADB | IN_SQLITE, RG_SYNTAX_ERROR, "SELECT 1 FROM t, ^LATERAL (SELECT a) x",
          "correlated" },
        { IN_MYSQL, RG_SYNTAX_ERROR, "VALUES ^(1)", "VALUES ROW" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT a FROM t WHERE b = ^:b", "write ?" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT a FROM t WHERE b = ^%s", "write ?" },
        { IN_SQLITE, RG_SYNTAX_ERROR, "SELECT c - ^INTERVAL 1 DAY FROM t", "'-3 days'" },
        { IN_SQLITE, RG_SYNTAX_ERROR, "^(SELECT 1) UNION (SELECT 2)", "leave them out" },
    };

    (void)state;
    ASSERT_ALL_REFUSED((struct rg_role){ 0 }, refusals);
}

static void test_mistakes_are_pointed_at(void **state)
{
    static const struct refusal refusals[] = {
        { IN_ALL, RG_SYNTAX_ERROR, "^SELEC 1", "expected SELECT" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT 'é€', ^FROM t", "expected an expression" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT a FROM t WHERE^", "at the end" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT a FROM ^WHERE a", "expected a table" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT ^'a", "string is not closed" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT ^`a", "name is not closed" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT 1 ^/* a", "comment is not closed" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT ^1.e(2)", "'1.e'" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT 1 ^\x01", "control character 0x01" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT 1 AS ^order", "write `order`" },
        { IN_MYSQL, RG_SYNTAX_ERROR, "SELECT a, ^rank FROM t", "write `rank`" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT rank()^, a FROM t", "OVER" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT ^round(sum(a)) OVER () FROM t", "right after" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT count(^t.*) FROM t", "COUNT(*)" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT 1 FROM t LEFT JOIN u^", "ON or USING" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT a FROM t LIMIT ^-1", "whole number" },
        { IN_SERVERS, RG_SYNTAX_ERROR, "SELECT 1 ^LIMIT 1 UNION SELECT 2", "parentheses" },
        { IN_SERVERS, RG_INVALID_QUERY, "SELECT 'a' COLLATE ^`x) --`", "unknown collation" },
        { IN_SERVERS, RG_INVALID_QUERY, "SELECT convert('a' USING ^'x) --')", "character set" },
        { IN_ALL, RG_SYNTAX_ERROR, "^```sql\nSELECT 1\n```", "Markdown" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT caf^\xE9 FROM t", "not valid UTF-8" },
        { IN_ALL, RG_SYNTAX_ERROR, "SELECT 1 AS ^'\xE9'", "not valid UTF-8" },
        { IN_ALL, RG_NOT_SUPPORTED, "SELECT ^'\xE9'", "alias" },
        { IN_ALL, RG_NO_SUCH_COLUMN, "SELECT a FROM t WHERE c = ^“x”", "character 27 is U+201C" },
        { IN_ALL, RG_SYNTAX_ERROR,
          "^SELECT\xC2\xA0"
          "a FROM t",
          "character 7 is U+00A0" },
    };

    (void)state;
    ASSERT_ALL_REFUSED((struct rg_role){ 0 }, refusals);
}

static void test_the_strict_profile_names_what_it_lacks(void **state)
{
    static const struct refusal refusals[] = {
        { IN_ALL, RG_REFUSED, "SELECT ^* FROM t", "name each column" },
        { IN_ALL, RG_REFUSED, "SELECT a, ^t.* FROM t", "name each column" },
        { IN_ALL, RG_REFUSED, "^WITH w AS (SELECT 1 a) SELECT a FROM w", "WITH" },
        { IN_ALL, RG_REFUSED, "SELECT a FROM t UNION ^SELECT a FROM u", "UNION" },
        { IN_ALL, RG_REFUSED, "SELECT a FROM t WHERE a IN ^(SELECT a FROM u)", "subquery" },
        { IN_ALL, RG_REFUSED, "SELECT a FROM t ORDER BY abs(^(SELECT 1))", "subquery" },
        { IN_ALL, RG_REFUSED, "SELECT 1 FROM t JOIN u ON EXISTS ^(SELECT 1)", "subquery" },
        { IN_ALL, RG_REFUSED, "SELECT a FROM ^(SELECT a FROM t) x", "subquery" },
        { IN_SQLITE, RG_REFUSED, "SELECT a FROM t WHERE a IN ^u", "subquery" },
        { IN_ALL, RG_REFUSED, "SELECT ^sum(a) OVER () FROM t", "window" },
        { IN_ALL, RG_REFUSED, "SELECT a FROM t WINDOW w AS ^()", "window" },
        { IN_ALL, RG_REFUSED, "SELECT b FROM t^, u", "comma join" },
        { IN_ALL, RG_REFUSED, "SELECT b FROM t ^CROSS JOIN u ON 1", "CROSS JOIN" },
        { IN_ALL, RG_REFUSED, "SELECT b FROM t ^JOIN u", "without a condition" },
        { IN_ALL, RG_REFUSED, "SELECT b FROM t ^NATURAL JOIN u", "without a condition" },
        { IN_ALL, RG_REFUSED, "SELECT b FROM t ^RIGHT JOIN u USING (a)", "kind of join" },
        { IN_ALL, RG_REFUSED, "SELECT ^hex(a) FROM t", "HEX is not allowed in the strict" },
        { IN_SERVERS, RG_REFUSED, "SELECT ^c REGEXP 'x' FROM t", "REGEXP" },
        { IN_SERVERS, RG_REFUSED, "SELECT a FROM t GROUP BY ^a WITH ROLLUP", "ROLLUP" },
        { IN_SERVERS, RG_REFUSED, "SELECT a FROM ^t USE INDEX (PRIMARY)", "index hint" },
        { IN_MARIADB | IN_SQLITE, RG_REFUSED, "^VALUES (1)", "one SELECT" },
        { IN_MYSQL, RG_REFUSED, "TABLE ^t", "name each column" },
    };

    (void)state;
    ASSERT_ALL_REFUSED((struct rg_role){ .profile = RG_PROFILE_STRICT }, refusals);
}

static void test_a_role_denies_functions_in_any_spelling(void **state)
{
    static const struct rg_name denied[] = {
        { "Lower", 1 }, { "regexp", 1 }, { "cast", 1 }, { "current_date", 1 }, { "match", 1 }
    };
    static const struct refusal refusals[] = {
        { IN_ALL, RG_REFUSED, "SELECT ^LOWER(c) FROM t", "for this role" },
        { IN_ALL, RG_REFUSED, "SELECT a FROM t ORDER BY (SELECT ^`lower` (c))", "for this role" },
        { IN_SERVERS, RG_REFUSED, "SELECT ^lcase(c) FROM t", "for this role" },
        { IN_SERVERS, RG_REFUSED, "SELECT c ^NOT RLIKE 'x' FROM t", "for this role" },
        { IN_MYSQL, RG_REFUSED, "SELECT ^regexp_like(c, 'x') FROM t", "for this role" },
        { IN_ALL, RG_REFUSED, "SELECT ^cast(a AS CHAR) FROM t", "for this role" },
        { IN_ALL, RG_REFUSED, "SELECT ^CURRENT_DATE", "for this role" },
        { IN_SERVERS, RG_REFUSED, "SELECT ^MATCH (c) AGAINST ('x') FROM t", "for this role" },
    };
    struct rg_role role = { .denied_functions = denied, .denied_function_count = COUNT_OF(denied) };

    (void)state;
    ASSERT_ALL_REFUSED(role, refusals);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_side_effects_are_named),
        cmocka_unit_test(test_habits_get_the_right_spelling),
        cmocka_unit_test(test_mistakes_are_pointed_at),
        cmocka_unit_test(test_the_strict_profile_names_what_it_lacks),
        cmocka_unit_test(test_a_role_denies_functions_in_any_spelling),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
