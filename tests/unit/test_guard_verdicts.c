/* What the guards refuse, and what they tell the host. */
#include "tests/support/sample_fixture.h"

#define TABLES                                                                 \
    "s m id:int code:int UNIQUE email:varchar:email\n"                         \
    "s o id:int m:int body:varchar doc:json\n"                                 \
    "s plain id:int body:varchar doc:json WHERE id > 0\n"                      \
    "s cutting id:int body:varchar WHERE REPEAT(body, 2) = 'aa'\n"             \
    "s risky id:int body:varchar IS SELECT id, body FROM o WHERE EXP(m) > 1\n" \
    "s unread id:int IS SELECT stored_function()\n"                            \
    "s folded id:int IS SELECT id FROM o WHERE m IN (SELECT z FROM (SELECT 1 z) e)\n"

#define INDEXED                                                       \
    "s unset id:int pin:varchar:email UNIQUE WHERE pin IS NULL\n"     \
    "s given id:int pin:varchar:email UNIQUE WHERE pin IS NOT NULL\n" \
    "s unset_view id:int IS SELECT id FROM given WHERE pin IS NULL\n" \
    "s given_view id:int IS SELECT id FROM given WHERE pin IS NOT NULL\n"

#define COLUMNS "s t id:int n:int body:varchar made:datetime stamp:timestamp WHERE "

static void expect_mask_refused(struct sample *sample, const char *sql)
{
    if (sample_check(sample, text_of(sql)) != NULL)
        fail_msg("%s is allowed", sql);
    assert_int_equal(sample->error.code, RG_MASKED_COLUMN);
}

static void test_a_mask_is_followed_into_every_clause(void **state)
{
    static const struct {
        const char *allowed;
        const char *refused;
    } pairs[] = {
        { "SELECT (VALUES ROW(id)) FROM m", "SELECT (VALUES ROW(email)) FROM m" },
        { "SELECT z FROM m, JSON_TABLE(code, '$' COLUMNS (z INT PATH '$')) j",
          "SELECT z FROM m, JSON_TABLE(email, '$' COLUMNS (z INT PATH '$')) j" },
        { "WITH RECURSIVE r (z) AS (SELECT '' UNION ALL SELECT id FROM m, r WHERE z > '') TABLE r",
          "WITH RECURSIVE r (z) AS (SELECT '' UNION ALL SELECT email FROM m, r WHERE z > '')"
          " TABLE r" },
        /* A key settles the masked value only if it names one row. */
        { "SELECT 1 FROM m GROUP BY id, email", "SELECT 1 FROM m GROUP BY code, email" },
        { "SELECT 1 FROM m GROUP BY id WITH ROLLUP",
          "SELECT 1 FROM m GROUP BY id, email WITH ROLLUP" },
        { "SELECT DISTINCT * FROM (SELECT id, email FROM m GROUP BY id) e",
          "SELECT DISTINCT * FROM (SELECT id, email FROM m GROUP BY id WITH ROLLUP) e" },
        { "SELECT DISTINCT o.m, email FROM o JOIN m ON m.id = o.m",
          "SELECT DISTINCT o.m, email FROM o RIGHT JOIN m ON m.id = o.m" },
        { "SELECT DISTINCT o.m, email FROM o LEFT JOIN m ON m.id = o.m",
          "SELECT DISTINCT o.m, email FROM m LEFT JOIN (o JOIN plain ON 1) ON o.m = m.id" },
    };
    struct sample *sample = *state;

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        expect_printed(sample, pairs[i].allowed, "SELECT", true);
        expect_mask_refused(sample, pairs[i].refused);
    }
}

static void test_a_mask_is_followed_into_a_limit(void **state)
{
    expect_mask_refused(*state, "SELECT id FROM m LIMIT (SELECT length(email) FROM m)");
    expect_mask_refused(*state, "SELECT id FROM m LIMIT 1 OFFSET (SELECT length(email) FROM m)");
}

static void test_the_host_learns_which_warnings_may_hide_a_cut(void **state)
{
    static const struct {
        const char *sql;
        enum rg_suspicion suspicion;
    } cases[] = {
        { "SELECT doc->>'$.a' FROM plain", RG_SUSPECT_FLOOD },
        { "SELECT id FROM unread", RG_SUSPECT_FLOOD },
        { "SELECT CONCAT(body, body) FROM risky", RG_SUSPECT_NEVER },
        { "SELECT REPEAT(body, 2) FROM risky", RG_SUSPECT_ANY_WARNING },
        { "SELECT id FROM cutting", RG_SUSPECT_ANY_WARNING },
    };
    struct sample *sample = *state;

    sample->request.session = NULL;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct rg_statement *statement = sample_check(sample, text_of(cases[i].sql));
        if (statement == NULL || !statement->server_may_cut ||
            statement->suspicion != cases[i].suspicion)
            fail_msg("%s", cases[i].sql);
    }
}

static void test_the_worst_is_assumed_of_a_view_that_cannot_be_read(void **state)
{
    struct sample *sample = *state;

    assert_null(sample_check(sample, TEXT("SELECT id FROM unread")));
    assert_int_equal(sample->error.code, RG_REFUSED);
    sample->request.session = NULL;
    assert_true(sample_check(sample, TEXT("SELECT id FROM unread"))->columns_show_plan);
    expect_printed(sample, "SELECT COUNT(*) FROM unread", FENCE, true);
    expect_printed(sample, "SELECT COUNT(*) FROM unread", "ORDER BY", false);
    expect_printed(sample, "SELECT id FROM unread", "ORDER BY 1" FENCE, true);
    /* MySQL would drop a condition of this one if it merged it. */
    expect_printed(sample, "SELECT COUNT(*) FROM folded", FENCE, true);
}

static void test_the_agent_does_not_choose_the_plan_of_a_guarded_statement(void **state)
{
    expect_printed(*state, "SELECT SQL_BIG_RESULT id FROM o", "SQL_BIG_RESULT", true);
    expect_printed(*state, "SELECT SQL_BIG_RESULT id FROM plain", "SQL_BIG_RESULT", false);
}

/* The context names the one setting that the session has changed. */
static bool read_setting(void *context, struct rg_text name, bool global, struct rg_value *value)
{
    bool is_changed = !global && text_equal(name, text_of(context));

    *value = (struct rg_value){ RG_VALUE_TEXT,
                                is_changed ? TEXT("NO_ZERO_DATE") : TEXT("utf8mb4_general_ci") };
    return true;
}

static bool is_read_under(const char *tables, const char *changed)
{
    struct sample sample = { .catalog = { .flavor = RG_MYSQL, .version = 80400 } };
    struct rg_session session = { .context = (void *)changed, .variable = read_setting };

    assert_true(sample_open(&sample, tables));
    sample.request.session = &session;

    bool is_read = sample_check(&sample, TEXT("SELECT id FROM t")) != NULL;
    sample_close(&sample);
    return is_read;
}

static void test_a_filter_is_read_only_under_the_settings_that_it_depends_on(void **state)
{
    static const struct {
        const char *tables;
        const char *setting;
    } cases[] = {
        { COLUMNS "made > body", "sql_mode" },
        { COLUMNS "WEEKDAY(made) = 1", "sql_mode" },
        { COLUMNS "n / 3 > 1", "div_precision_increment" },
        { COLUMNS "stamp > '2024-01-01'", "time_zone" },
        { COLUMNS "made > NOW()", "time_zone" },
        { COLUMNS "IF(n, 'a', 'b') = 'A'", "collation_connection" },
        { COLUMNS "'a' IN (SELECT 'A')", "collation_connection" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (is_read_under(cases[i].tables, cases[i].setting) ||
            !is_read_under(cases[i].tables, "lc_time_names"))
            fail_msg("%s", cases[i].tables);
    }
}

static void test_only_a_column_with_one_value_may_keep_its_index(void **state)
{
    expect_printed(*state, "SELECT id FROM unset", "IGNORE INDEX", false);
    expect_printed(*state, "SELECT id FROM given", "IGNORE INDEX", true);
    expect_printed(*state, "SELECT id FROM unset_view", "ORDER BY", false);
    expect_printed(*state, "SELECT id FROM given_view", "ORDER BY", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SAMPLE(test_a_mask_is_followed_into_every_clause, TABLES),
        WITH_SAMPLE_ON(sqlite, test_a_mask_is_followed_into_a_limit,
                       "s m id:int email:varchar:email"),
        WITH_SAMPLE(test_the_host_learns_which_warnings_may_hide_a_cut, TABLES),
        WITH_SAMPLE(test_the_worst_is_assumed_of_a_view_that_cannot_be_read, TABLES),
        WITH_SAMPLE(test_the_agent_does_not_choose_the_plan_of_a_guarded_statement, TABLES),
        WITH_SAMPLE(test_only_a_column_with_one_value_may_keep_its_index, INDEXED),
        cmocka_unit_test(test_a_filter_is_read_only_under_the_settings_that_it_depends_on),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
