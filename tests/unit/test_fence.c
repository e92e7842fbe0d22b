/* Which statements are fenced, and what is added to those that are not. */
#include "tests/support/sample_fixture.h"

#define TABLES                                                                          \
    "s o id:int c:int n:int big:bigint total:decimal ratio:double body:varchar"         \
    " made:datetime tenant:varchar WHERE tenant = :agent\n"                             \
    "s c id:int name:varchar city:int tenant:varchar WHERE tenant = :agent\n"           \
    "s d id:int o:int big:bigint WHERE o IN (SELECT id FROM o WHERE tenant = 'a')\n"    \
    "s m id:int email:varchar:email WHERE id > 0\n"                                     \
    "s w id:int WHERE id IN (WITH own AS (SELECT 1 AS id) SELECT id FROM own)\n"        \
    "s g id:int WHERE id IN (SELECT n FROM (SELECT DISTINCT n FROM o) e WHERE n > 1)\n" \
    "s k code:varchar n:int\n"                                                          \
    "s p id:int name:varchar email:varchar:email\n"

static void test_ordinary_queries_are_not_fenced(void **state)
{
    static const char *const queries[] = {
        "SELECT * FROM o WHERE id = ?",
        "SELECT JSON_EXTRACT(body, '$.a'), big * big FROM o WHERE id > 5 ORDER BY made DESC",
        "SELECT id FROM o WHERE body LIKE 'a%' OR made BETWEEN '2024-01-01' AND NOW()",
        "SELECT id FROM o WHERE LOWER(body) IN ('a', 'b') AND total * n > 10",
        "SELECT id FROM o WHERE made > DATE_SUB('2024-03-01', INTERVAL 30 DAY)",
        "SELECT id FROM o WHERE TIMESTAMPDIFF(DAY, made, NOW()) < 7 OR CAST(made AS DATE) = ?",
        "SELECT DATE_FORMAT(made, '%Y-%m'), SUM(total * n), AVG(n) FROM o WHERE id > 9 GROUP BY 1",
        "SELECT n, RANK() OVER (ORDER BY total), SUM(ratio) OVER () FROM o WHERE n > 1",
        ("SELECT c.name, COUNT(*), ROUND(SUM(total), 2) FROM c JOIN o ON o.c = c.id WHERE city = 4"
         " GROUP BY c.name HAVING COUNT(*) > 1 ORDER BY 3 DESC LIMIT 5"),
        "SELECT c.name FROM c LEFT JOIN o ON o.c = c.id WHERE o.id IS NULL",
        ("WITH t AS (SELECT c, SUM(total) AS s FROM o GROUP BY c) SELECT name, s FROM c, t"
         " WHERE t.c = c.id AND s > 100"),
        "SELECT id FROM o WHERE n = 1 UNION SELECT id FROM c ORDER BY 1",
        "SELECT d.id FROM d JOIN o ON o.id = d.o WHERE o.n = 3",
        "SELECT SUM(total) FROM o WHERE n > 1 AND c IN (SELECT id FROM c WHERE city = 4)",
        "SELECT email FROM p WHERE EXP(id) IN (SELECT id FROM p)",
    };

    for (size_t i = 0; i < COUNT_OF(queries); i++)
        expect_printed(*state, queries[i], FENCE, false);
}

static void test_what_could_tell_of_a_hidden_row_is_fenced(void **state)
{
    static const char *const queries[] = {
        /* It can fail or stall before the filter is tested. */
        "SELECT id FROM o WHERE EXP(n) > 1",
        "SELECT id FROM o WHERE big + 1 > 0",
        "SELECT id FROM o WHERE body = x'ff'",
        "SELECT id FROM o WHERE body REGEXP 'a'",
        "SELECT id FROM o WHERE made > 'soon'",
        "SELECT id FROM o WHERE EXISTS (SELECT 1 FROM p WHERE p.id > o.n)",
        "SELECT id FROM o WHERE c NOT IN (SELECT id FROM c)",
        "SELECT id FROM o WHERE n = 1 OR c IN (SELECT id FROM c)",
        "SELECT id FROM o WHERE c IN (SELECT a.id FROM p a, p b)",
        "SELECT id FROM o WHERE c IN (SELECT MAX(id) FROM c)",
        "SELECT STRAIGHT_JOIN id FROM o WHERE c IN (SELECT id FROM c)",
        "SELECT id FROM d WHERE o IN (SELECT id FROM c)",
        "SELECT n FROM o GROUP BY n HAVING EXP(n) > 1",
        "SELECT x FROM (SELECT EXP(n) AS x FROM o) e WHERE x > 1",
        "SELECT o.id FROM o JOIN p ON EXP(o.n) = p.id",
        "SELECT id FROM d ORDER BY big * big",
        "SELECT o.id FROM o JOIN c ON c.id = o.c ORDER BY EXP(n)",
        "SELECT d.id FROM d, p a, p b",
        "SELECT d.id FROM d JOIN k ON k.code = d.big",
        /* Its warnings are counted. */
        "SELECT GROUP_CONCAT(id) FROM o WHERE body = 0",
        /* Its values or its error depend on a plan that its conditions can steer. */
        "SELECT SUM(ratio) FROM o WHERE id > 5",
        "SELECT id FROM o WHERE id > 5 ORDER BY EXP(n) + JSON_LENGTH(body)",
        "SELECT MAX(EXP(n) + JSON_LENGTH(body)) FROM o WHERE id > 5",
        "SELECT ROW_NUMBER() OVER (), id FROM o WHERE id > 5",
        "SELECT n, body FROM o WHERE id > 5 GROUP BY n",
        "SELECT id FROM (SELECT id FROM o WHERE id > 5 LIMIT 1) e",
        "SELECT SUM(ratio) FROM o JOIN (SELECT 5 AS k) e ON o.id > e.k",
    };

    for (size_t i = 0; i < COUNT_OF(queries); i++)
        expect_printed(*state, queries[i], FENCE, true);
}

static void test_an_order_that_cannot_be_made_total_is_fenced(void **state)
{
    /* Texts that sort as equal may differ. */
    expect_printed(*state,
                   "SELECT IF(n, 'a', 'A') FROM o WHERE id > 5 UNION ALL SELECT 'b' ORDER BY 1",
                   FENCE, true);
    /* Which rows the arithmetic is run on before the LIMIT depends on the plan. */
    expect_printed(*state, "SELECT big * big FROM o JOIN c ON c.id = o.c WHERE n = 1 LIMIT 1",
                   FENCE, true);
}

static void test_a_condition_that_can_fail_or_reads_a_mask_stays_outside(void **state)
{
    expect_printed(*state, "SELECT n FROM o, p WHERE o.id = x'ff'", "'agent')" FENCE, true);
    expect_printed(*state, "SELECT id FROM m WHERE (email IS NULL) + 0 AND EXP(id)",
                   "(`m`.`id` > 0)" FENCE, true);
}

static void test_bytes_as_a_parameter_are_fenced(void **state)
{
    struct sample *sample = *state;

    expect_printed(sample, "SELECT id FROM o WHERE body = ?", FENCE, false);
    sample->request.binary_parameters = true;
    expect_printed(sample, "SELECT id FROM o WHERE body = ?", FENCE, true);
}

static void test_only_safe_conditions_enter_the_fence(void **state)
{
    expect_printed(*state, "SELECT n FROM o WHERE id = 2 AND EXP(n)", "AND (`id` = 2)" FENCE, true);
    expect_printed(*state, "SELECT n FROM o WHERE id > 2 AND EXP(n)",
                   "AND (`id` > 2) ORDER BY `o`.`id`" FENCE, true);
    expect_printed(*state, "SELECT n FROM o WHERE id > 2 AND n = EXP(1)", "'agent')" FENCE, true);
    expect_printed(*state, "SELECT n FROM o, p WHERE o.id > 2 AND EXP(n)", "'agent')" FENCE, true);
    expect_printed(*state, "SELECT o FROM d WHERE id = 2 AND EXP(o)", "AND (`id` = 2)", false);
    expect_printed(*state, "SELECT n FROM o WHERE id > 2 AND EXP(n) GROUP BY n HAVING n = 1",
                   "'agent')" FENCE, true);
    expect_printed(*state, "SELECT 1 UNION ALL SELECT n FROM o WHERE id > 2",
                   "AND (`id` > 2) ORDER BY `o`.`id`" FENCE, true);
}

static void test_a_join_is_fenced_as_a_whole(void **state)
{
    static const char *const queries[] = {
        "SELECT name FROM c JOIN o ON o.c = c.id WHERE city = 4 AND EXP(n) > 1",
        "SELECT name FROM c JOIN o ON o.c = c.id AND EXP(n) > 1 AND city = 4",
        "SELECT GROUP_CONCAT(name) FROM c, o WHERE o.c = c.id AND city = 4",
        "SELECT big * big FROM c LEFT JOIN o ON o.c = c.id WHERE city = 4 LIMIT 1",
        "SELECT 1 UNION ALL SELECT o.id FROM c JOIN o ON o.c = c.id WHERE city = 4",
        "SELECT d.id FROM d JOIN o ON o.id = d.o WHERE n = 4 AND EXP(n) > 1",
    };

    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        expect_printed(*state, queries[i], FENCE ") AS `joined", true);
        expect_printed(*state, queries[i], "'agent')" FENCE, false);
    }
    expect_printed(*state, queries[0], "WHERE `c`.`city` = 4 ORDER BY `o`.`id`" FENCE, true);
}

static void test_a_veil_is_drawn_only_where_something_can_fail(void **state)
{
    expect_printed(*state, "SELECT name FROM c JOIN o ON o.c = c.id WHERE o.id = 4 AND n > EXP(9)",
                   "veil", true);
    expect_printed(*state, "SELECT id FROM d WHERE EXP(id) > 1", "veil", true);
    expect_printed(*state, "SELECT id FROM d WHERE EXISTS (SELECT 1 FROM p)", "veil", false);
    expect_printed(*state,
                   "SELECT 1 UNION ALL SELECT o.id FROM c JOIN o ON o.c = c.id AND city = 4",
                   "veil", false);
    /* The server tests a plain filter as soon as it has read the row. */
    expect_printed(*state, "SELECT id FROM o WHERE id = 4 AND EXP(n) > 1", "veil", false);
}

static void test_a_join_whose_fence_could_tell_is_fenced_by_table(void **state)
{
    static const char *const queries[] = {
        /* What is outside has a plan to choose. */
        "SELECT name FROM c JOIN o ON o.c = c.id WHERE city = 4 AND n = EXP(big)",
        "SELECT n FROM c JOIN o ON o.c = c.id WHERE city = 4 AND EXP(n) GROUP BY n HAVING n = 1",
        "SELECT name FROM c JOIN o ON o.c = c.id WHERE city = 4 AND n NOT IN (SELECT id FROM p)",
        /* What can fail has to stay inside. */
        "SELECT name FROM c LEFT JOIN o ON o.c = c.id AND EXP(n) WHERE city = 4",
        "SELECT n FROM p LEFT JOIN (c JOIN o ON o.c = c.id AND EXP(n)) ON p.id = n WHERE p.id = 4",
        /* Nothing bounds it. */
        "SELECT name FROM c JOIN o ON o.n = c.city WHERE city = 4 AND EXP(n)",
    };

    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        expect_printed(*state, queries[i], FENCE, true);
        expect_printed(*state, queries[i], "joined", false);
    }
}

static void test_an_order_that_a_plan_could_change_is_made_total(void **state)
{
    expect_printed(*state, "SELECT n FROM o WHERE id > 2 ORDER BY n DESC", "DESC, `o`.`id` DESC",
                   true);
    expect_printed(*state, "SELECT COUNT(*) FROM o WHERE id > 2 GROUP BY n", "ORDER BY `o`.`n`",
                   true);
    expect_printed(*state, "SELECT DISTINCT n, c FROM o WHERE id > 2", "ORDER BY 1, 2", true);
    expect_printed(*state, "SELECT n FROM o WHERE n > 2", "ORDER BY", false);
    expect_printed(*state, "SELECT n FROM o ORDER BY n", ", `o`.`id` LIMIT 101", true);
}

static void test_a_cte_may_read_itself_or_be_unread(void **state)
{
    expect_printed(*state, "WITH RECURSIVE r (x) AS (SELECT x FROM r, o) SELECT x FROM r", FENCE,
                   true);
    expect_printed(*state, "WITH e AS (SELECT id FROM o WHERE n = 1) SELECT 1", FENCE, false);
}

/* The servers have faults in how they look up a CTE that another one shadows. */
static void test_no_cte_of_the_agents_has_the_name_of_a_filters(void **state)
{
    const char *sql = "WITH own AS (SELECT 2 AS id) SELECT w.id FROM own, w";

    expect_printed(*state, sql, "*/ WITH _w1 AS", true);
    expect_printed(*state, sql, "(WITH _w1 AS", false);
    expect_printed(*state, sql, "(WITH _w", true);
}

static void test_no_subquery_reads_only_a_table_that_is_computed_apart(void **state)
{
    const char *padding = " JOIN (SELECT 1 AS _c1) AS `one_row";

    expect_printed(*state, "SELECT id FROM g", padding, true);
    expect_printed(*state, "SELECT id FROM p WHERE id NOT IN (SELECT n FROM o)", padding, true);
    expect_printed(*state, "SELECT id FROM o WHERE id NOT IN (SELECT id FROM p)", padding, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SAMPLE(test_ordinary_queries_are_not_fenced, TABLES),
        WITH_SAMPLE(test_what_could_tell_of_a_hidden_row_is_fenced, TABLES),
        WITH_SAMPLE(test_an_order_that_cannot_be_made_total_is_fenced, TABLES),
        WITH_SAMPLE(test_a_condition_that_can_fail_or_reads_a_mask_stays_outside, TABLES),
        WITH_SAMPLE(test_bytes_as_a_parameter_are_fenced, TABLES),
        WITH_SAMPLE(test_only_safe_conditions_enter_the_fence, TABLES),
        WITH_SAMPLE(test_a_veil_is_drawn_only_where_something_can_fail, TABLES),
        WITH_SAMPLE(test_a_join_is_fenced_as_a_whole, TABLES),
        WITH_SAMPLE(test_a_join_whose_fence_could_tell_is_fenced_by_table, TABLES),
        WITH_SAMPLE(test_an_order_that_a_plan_could_change_is_made_total, TABLES),
        WITH_SAMPLE(test_a_cte_may_read_itself_or_be_unread, TABLES),
        WITH_SAMPLE(test_no_cte_of_the_agents_has_the_name_of_a_filters, TABLES),
        WITH_SAMPLE(test_no_subquery_reads_only_a_table_that_is_computed_apart, TABLES),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
