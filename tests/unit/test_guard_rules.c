/* Each rule of the fence, by two statements that differ in the one thing that it looks for. */
#include "tests/support/sample_fixture.h"

#define OWN " WHERE tenant = :agent\n"
#define STORED                                                                                  \
    "s o id:int c:int n:int big:bigint u:unsigned total:decimal f:float ratio:double"           \
    " body:varchar note:longtext doc:json made:datetime code:varchar UNIQUE tenant:varchar" OWN \
    "s c id:int name:varchar city:int tenant:varchar" OWN                                       \
    "s d id:int o:int big:bigint WHERE o IN (SELECT id FROM o WHERE tenant = 'a')\n"            \
    "s p id:int name:varchar\n"                                                                 \
    "s secret id:int n:int pin:varchar:email WHERE pin > 'a'\n"                                 \
    "s partial id:int n:int PARTIAL tenant:varchar" OWN
#define TABLES                                                                       \
    STORED "s failing id:int n:int WHERE n * n * n > 0\n"                            \
           "s warning id:int body:varchar flag:bit WHERE flag = 1\n"                 \
           "s exact id:int n:int tenant:varchar MyISAM" OWN                          \
           "s keyless n:int UNIQUE tenant:varchar KEYLESS" OWN                       \
           "s masked email:varchar:email n:int tenant:varchar" OWN                   \
           "s hashed id:int token:varchar:hash tenant:varchar" OWN                   \
           "s first id:int city:int IS SELECT id, city FROM c LIMIT 5\n"             \
           "s indexed id:int doc:json IS SELECT id, doc FROM o\n"                    \
           "s unshown id:int z:int:email IS SELECT id, id * id * city AS z FROM c\n" \
           "s computed id:int z:int IS SELECT id, id * id * city AS z FROM c\n"

#define JOINED "FROM o JOIN c ON c.id = o.c"

/* `form` has one %s. `sign` is printed if that is `with`, and not if it is `without`. */
struct rule {
    const char *form;
    const char *without;
    const char *with;
};

static void expect_rules(struct sample *sample, const char *sign, const struct rule *rules,
                         size_t count)
{
    for (const struct rule *rule = rules; rule < rules + count; rule++) {
        const char *hole = strstr(rule->form, "%s");
        for (int wanted = 0; wanted <= 1; wanted++) {
            const char *sql =
                arena_printf(&sample->arena, "%.*s%s%s", (int)(hole - rule->form), rule->form,
                             wanted ? rule->with : rule->without, hole + strlen("%s"));
            expect_printed(sample, sql, sign, wanted);
        }
    }
}

static const char *repeated(struct sample *sample, const char *part, size_t count)
{
    const char *text = "";

    while (count-- > 0)
        text = arena_printf(&sample->arena, "%s%s", text, part);
    return text;
}

static void test_an_expression_that_can_fail_is_fenced(void **state)
{
    const struct rule rules[] = {
        { "SELECT id FROM %s", "o", "failing" },
        { "SELECT id FROM %s", "computed", "unshown" },
        { "SELECT id FROM computed WHERE %s > 1", "id", "z" },
        { "SELECT id FROM o WHERE %s", "n", "made" },
        { "SELECT id FROM o WHERE %s", "n = n", "doc = doc" },
        { "SELECT id FROM o WHERE %s IN (SELECT id FROM c)", "n", "made" },
        { "SELECT id FROM o WHERE COALESCE(n, %s) IS NULL", "c", "made" },
        { "SELECT id FROM o WHERE u %s 1 > 0", "+", "-" },
        { "SELECT id FROM o WHERE %s * 2 > 1", "total", "ratio" },
        { "SELECT id FROM o WHERE n / %s > 1", "c", "f" },
        { "SELECT id FROM o WHERE made + INTERVAL %s YEAR > NOW()", "9", "99999" },
        { "SELECT id FROM o WHERE made + INTERVAL %s YEAR > NOW()", "9", "(n > 1)" },
        { "SELECT id FROM o WHERE DATEDIFF(%s, made) = 1", "made", "body" },
        { "SELECT id FROM o WHERE DATE_FORMAT(made, '%s') = ''", "%M",
          repeated(*state, "%M%M%M%M%M", 900) },
        { "SELECT id FROM o WHERE CONCAT('%s', body) = ''", "a",
          repeated(*state, repeated(*state, "a", 999), 300) },
        { "SELECT id FROM o WHERE body LIKE 'a' ESCAPE %s", "'!'", "?" },
        { "SELECT id FROM o WHERE body LIKE '%s'", "%a", repeated(*state, "%a", 600) },
        { "SELECT id FROM o WHERE %s LIKE ?", "body", "note" },
        { "SELECT COUNT(%s big * big) FROM o", "", "DISTINCT" },
        { "SELECT GROUP_CONCAT(%s) FROM o", "big", "big * big" },
        { "SELECT %s big * big " JOINED, "", "DISTINCT" },
        { "SELECT n FROM o UNION SELECT %s FROM o", "c", "made" },
        { "SELECT n FROM o UNION SELECT id FROM c ORDER BY %s", "n", "EXP(n)" },
        { "SELECT id FROM o, (%s) e", "SELECT 1", "VALUES ROW(EXP(1))" },
        { "SELECT id FROM o %s", "", ", JSON_TABLE(body, '$' COLUMNS (z INT PATH '$')) j" },
    };

    expect_rules(*state, FENCE, rules, COUNT_OF(rules));
}

static void test_a_subquery_that_can_stall_is_fenced(void **state)
{
    const struct rule rules[] = {
        { "SELECT id FROM o WHERE c IN (SELECT id FROM c %s)", "", "GROUP BY id" },
        { "SELECT id FROM o WHERE c IN (SELECT id FROM c %s)", "", "HAVING id" },
        { "SELECT id FROM o WHERE c IN (SELECT id FROM c %s)", "", "LIMIT 1" },
        { "SELECT id FROM o WHERE n %s", " AND c IN (SELECT id FROM c)",
          repeated(*state, " AND c IN (SELECT id FROM c)", 16) },
        { "SELECT id FROM o WHERE n > %s", "1", "(SELECT MAX(id) FROM p)" },
        { "WITH RECURSIVE e (z) AS (SELECT 1 UNION SELECT 2 FROM %s) SELECT id FROM o, e", "p",
          "e" },
    };

    expect_rules(*state, FENCE, rules, COUNT_OF(rules));
}

static void test_the_table_of_a_sole_subquery_needs_no_fence(void **state)
{
    static const struct rule rules[] = {
        { "SELECT name FROM c WHERE NOT EXISTS (SELECT 1 FROM o WHERE o.c = c.id) %s", "",
          "AND EXISTS (SELECT 1 FROM p)" },
        { "SELECT name FROM c WHERE NOT EXISTS (SELECT 1 FROM o WHERE %s = c.id)", "n", "EXP(n)" },
        { "SELECT SUM(%s) FROM c WHERE city > (SELECT MAX(n) FROM o WHERE id > 5)", "city",
          "city * 1e0" },
        { "SELECT 1 FROM c WHERE %s (SELECT n FROM o)", "NOT EXISTS", "id NOT IN" },
        { "SELECT 1 FROM %s t WHERE NOT EXISTS (SELECT 1 FROM o WHERE o.c = t.id)", "c", "d" },
    };
    const char *sql = "SELECT 1 FROM c LEFT JOIN partial t ON t.id = c.id WHERE city = 4"
                      " AND t.n IS NULL AND c.id < t.id AND EXISTS (SELECT n FROM o)";

    expect_rules(*state, "`o`.`tenant` = _utf8mb4'agent')" FENCE, rules, COUNT_OF(rules));
    expect_printed(*state, sql, "'agent') AND (`city` = 4)" FENCE, true);
    expect_printed(*state, sql, "`partial`.`tenant` = _utf8mb4'agent')" FENCE, true);
    expect_printed(*state, "SELECT 1 FROM p WHERE id > (SELECT AVG(n) FROM o)", FENCE, false);
}

static void test_a_statement_whose_warnings_count_is_fenced(void **state)
{
    const struct rule rules[] = {
        { "SELECT REPEAT(body, 2) FROM o WHERE id = 1 AND body IN (0%s)", "",
          repeated(*state, ", 0", 70) },
        { "SELECT %s FROM warning WHERE id = 1", "CONCAT(body, 2)", "REPEAT(body, 2)" },
    };

    expect_rules(*state, FENCE, rules, COUNT_OF(rules));
}

static void test_a_plan_that_can_be_steered_and_would_show_is_fenced(void **state)
{
    static const struct rule rules[] = {
        { "SELECT SUM(ratio) FROM o WHERE id %s", "= 1", "IN (1, 2)" },
        { "SELECT SUM(ratio) FROM o WHERE code = %s", "'5'", "5" },
        { "SELECT SUM(ratio) FROM o %s WHERE id = 1", "", "FORCE INDEX (PRIMARY)" },
        { "SELECT SUM(ratio) " JOINED " %s", "", "WHERE n IS NULL" },
        { "SELECT SUM(ratio) " JOINED " WHERE %s", "n = c", "n" },
        { "SELECT SUM(ratio) " JOINED " WHERE NOT %s", "n = c", "n" },
        { "SELECT SUM(ratio) " JOINED " %s", "", "WHERE made > NOW()" },
        { "SELECT n AS z, SUM(ratio) FROM o GROUP BY 1 %s", "", "HAVING z > 1" },
        { "SELECT id FROM first %s", "", "WHERE city = 1" },
        { "SELECT %s FROM o WHERE id > 5", "EXP(n)", "RAND()" },
        { "SELECT %s(n) FROM o WHERE id > 5", "EXP", "ANY_VALUE" },
        { "SELECT %s FROM o WHERE id > 5 GROUP BY code", "code", "n" },
        { "SELECT n FROM o WHERE id > 5 GROUP BY n ORDER BY %s", "n", "c" },
        { "SELECT DISTINCT n FROM o WHERE id > 5 ORDER BY %s", "n", "c" },
        { "SELECT DISTINCT %s FROM o WHERE id > 5", "big", "big * big" },
        { "SELECT DISTINCT %s FROM o WHERE id > 5", "body", "note" },
        { "SELECT %s, COUNT(*) " JOINED " WHERE n = 1 GROUP BY big", "big", "big * big" },
        { "SELECT (SELECT %s FROM o WHERE id > 5) IS NULL", "MAX(n)", "n" },
        { "SELECT COUNT(*) FROM (SELECT DISTINCT IF(n, %s) AS z FROM o WHERE id > 5) e", "1, 2",
          "'a', 'A'" },
        { "SELECT COUNT(*) FROM (SELECT 1 FROM o WHERE id > 5 GROUP BY IF(n, %s)) e", "1, 2",
          "'a', 'A'" },
        { "SELECT COUNT(*) FROM (SELECT IF(n, 'a', 'A') FROM o WHERE id > 5 %s SELECT 'b') e",
          "UNION ALL", "UNION" },
    };

    expect_rules(*state, FENCE, rules, COUNT_OF(rules));
}

static void test_an_order_that_could_tell_is_made_total(void **state)
{
    static const struct rule rules[] = {
        { "SELECT id FROM %s", "o", "d" },
        { "SELECT id FROM %s", "computed", "indexed" },
        { "SELECT id FROM %s WHERE EXP(big) > 1", "o", "d" },
    };

    expect_rules(*state, "ORDER BY", rules, COUNT_OF(rules));
    expect_printed(*state, "SELECT n, SUM(big * big) FROM o WHERE id > 5 GROUP BY n",
                   "ORDER BY 1, 2", true);
    expect_printed(*state, "SELECT n FROM o RIGHT JOIN c ON c.id = o.c WHERE city = 4",
                   "`c`.`id` LIMIT", true);
    expect_printed(*state, "SELECT n FROM masked ORDER BY n", "email", false);
    expect_printed(*state, "SELECT RANK() OVER (ORDER BY n) FROM o ORDER BY n", "`id`", false);
}

static void test_a_condition_enters_the_fence_only_if_its_plan_tells_nothing(void **state)
{
    const struct rule rules[] = {
        { "SELECT 1 FROM %s t WHERE id > 2 AND EXP(id)", "exact", "o" },
        { "SELECT 1 FROM %s t WHERE n > 2 AND EXP(n)", "keyless", "partial" },
        { "SELECT 1 FROM %s t, p WHERE t.id = 2 AND EXP(t.id)", "d", "o" },
        { "SELECT 1 FROM %s t, p WHERE t.id = 2 AND EXP(t.id)", "failing", "o" },
        { "SELECT 1 FROM %s t, p WHERE n = 2 AND EXP(n)", "partial", "keyless" },
        { "SELECT 1 FROM o %s, p WHERE o.id = 2 AND EXP(n)", "IGNORE INDEX (PRIMARY)", "" },
        { "SELECT 1 FROM o, p WHERE o.%s IN ('1', '2') AND EXP(n)", "code", "id" },
        { "SELECT 1 FROM o, p WHERE o.id IN (0%s) AND EXP(n)", repeated(*state, ", 0", 999), "" },
    };

    expect_rules(*state, ") AND (", rules, COUNT_OF(rules));
}

static void test_a_join_has_one_fence_only_if_nothing_in_it_can_tell(void **state)
{
    static const struct rule rules[] = {
        { "SELECT n FROM p %s JOIN (o JOIN c ON o.c = c.id AND EXP(n)) ON p.id = n AND p.id > 4",
          "LEFT", "" },
        { "SELECT n FROM (o JOIN c ON o.c = c.id AND EXP(n)) %s JOIN p ON p.id = n AND p.id > 4",
          "RIGHT", "" },
        { "SELECT 1 FROM %s t JOIN p ON p.id = t.n WHERE t.id = 1 AND EXP(n)", "failing", "o" },
        { "SELECT id FROM %s WHERE id > 1 AND EXP(id)", "first", "computed" },
        { "SELECT %s FROM computed WHERE id > 1 AND EXP(id)", "z", "id" },
        { "SELECT %s FROM indexed WHERE id > 1 AND EXP(id)", "doc", "id" },
        { "SELECT 1 FROM p JOIN o ON o.id = p.id WHERE n = 1 AND %s", "MATCH (name) AGAINST ('a')",
          "EXP(n)" },
        { "SELECT 1 FROM hashed a JOIN hashed b ON b.id = a.id WHERE a.id > 1 AND EXP(a.id) %s",
          "AND a.token = b.token", "" },
    };

    expect_rules(*state, "joined", rules, COUNT_OF(rules));
}

static void test_a_fence_that_could_be_known_to_be_empty_is_veiled(void **state)
{
    static const struct rule rules[] = {
        { "SELECT id FROM %s WHERE EXP(n) > 1", "o", "exact" },
        { "SELECT %s FROM d WHERE EXISTS (SELECT 1 FROM p)", "big", "EXP(big)" },
    };

    expect_rules(*state, "veil", rules, COUNT_OF(rules));
}

static void test_all_tables_are_fenced_or_none(void **state)
{
    static const struct rule rule = { "SELECT 1 FROM c, hashed a JOIN hashed b ON %s",
                                      "a.id = b.id", "a.token = b.token" };

    expect_rules(*state, "`c`.`tenant` = _utf8mb4'agent')" FENCE, &rule, 1);
}

static void test_rows_with_ties_are_fenced(void **state)
{
    static const struct rule rule = { "SELECT n FROM o WHERE id > 5 ORDER BY n FETCH FIRST ROW %s",
                                      "ONLY", "WITH TIES" };

    expect_rules(*state, FENCE, &rule, 1);
}

static void test_the_rules_of_sqlite(void **state)
{
    static const struct rule fenced[] = {
        { "SELECT id FROM o WHERE %s(n) > 1", "round", "abs" },
        { "SELECT %s FROM o WHERE id > 5", "n", "abs(n)" },
        { "SELECT id FROM o LIMIT %s", "5", "abs(5)" },
        /* An index that it built for the join would sort by what the filter reads. */
        { "SELECT 1 FROM p, %s t", "o", "secret" },
        { "SELECT id FROM o WHERE c IN (%s)", "1", "SELECT id FROM c" },
        { "SELECT n FROM o WHERE id > 5 GROUP BY n HAVING %s > 1", "n", "c" },
        { "SELECT COUNT((SELECT %s FROM o WHERE id > 5)) FROM p", "MAX(n)", "n" },
    };
    /* Inside a fence, an alias would mean nothing. */
    static const struct rule inside[] = {
        { "SELECT n + 1 AS z FROM o WHERE %s + 0 > 7 AND abs(n)", "z", "n" },
    };
    static const struct rule inside_join[] = {
        { "SELECT n + 1 AS z " JOINED " WHERE city = 4 AND %s > 7 AND abs(n)", "z", "n" },
    };

    expect_rules(*state, "LIMIT -1 OFFSET 0", fenced, COUNT_OF(fenced));
    expect_rules(*state, "> 7) ", inside, COUNT_OF(inside));
    expect_rules(*state, "> 7 ORDER BY", inside_join, COUNT_OF(inside_join));
    expect_printed(*state, "SELECT 1 FROM p JOIN secret t ON t.id = p.id", "NOT INDEXED", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SAMPLE(test_an_expression_that_can_fail_is_fenced, TABLES),
        WITH_SAMPLE(test_a_subquery_that_can_stall_is_fenced, TABLES),
        WITH_SAMPLE(test_the_table_of_a_sole_subquery_needs_no_fence, TABLES),
        WITH_SAMPLE(test_a_statement_whose_warnings_count_is_fenced, TABLES),
        WITH_SAMPLE(test_a_plan_that_can_be_steered_and_would_show_is_fenced, TABLES),
        WITH_SAMPLE(test_an_order_that_could_tell_is_made_total, TABLES),
        WITH_SAMPLE(test_a_condition_enters_the_fence_only_if_its_plan_tells_nothing, TABLES),
        WITH_SAMPLE(test_a_join_has_one_fence_only_if_nothing_in_it_can_tell, TABLES),
        WITH_SAMPLE(test_a_fence_that_could_be_known_to_be_empty_is_veiled, TABLES),
        WITH_SAMPLE(test_all_tables_are_fenced_or_none, TABLES),
        WITH_SAMPLE_ON(mariadb, test_rows_with_ties_are_fenced, STORED),
        WITH_SAMPLE_ON(sqlite, test_the_rules_of_sqlite, STORED),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
