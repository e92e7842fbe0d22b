/* The plugin's interface: statements, placeholders, roles' functions, and the limits on a shape. */
#include "tests/support/sample_fixture.h"

#include "common/buffer.h"
#include "plugin/syntax/limits.h"

#define TABLES "s t a:int b:int c:varchar\ns u a:int d:int\n"

static const struct rg_statement *approved(struct sample *sample, const char *sql)
{
    const struct rg_statement *statement = sample_check(sample, text_of(sql));

    if (statement == NULL)
        fail_msg("%.200s: %s", sql, sample->error.message);
    return statement;
}

static void test_a_request_is_cut_into_statements(void **state)
{
    struct sample *sample = *state;

    sample->request.allow_multiple = true;
    const struct rg_statement *first = approved(sample, "SELECT ';' ; ;\n/* 2; */ SELECT 2;");
    assert_text_equal(first->source, "SELECT ';' ");
    assert_text_equal(first->rest, "/* 2; */ SELECT 2;");

    sample->request.allow_multiple = false;
    assert_text_equal(approved(sample, "\xEF\xBB\xBFSELECT 1;; -- done\r\n")->rest, "");
    assert_null(sample_check(sample, TEXT(" /* nothing */ ;")));
    assert_int_equal(sample->error.number, 1065);
    assert_null(sample_check(sample, (struct rg_text){ NULL, 0 }));
    assert_int_equal(sample->error.number, 1065);
}

static void test_placeholders_are_counted_outside_strings(void **state)
{
    struct sample *sample = *state;
    const char *sql = "SELECT '?', ? /* ? */ FROM t WHERE a = INTERVAL ? DAY + ?";
    const struct rg_statement *statement = approved(sample, sql);

    assert_int_equal(statement->placeholder_count, 3);
    assert_int_equal(statement->parameter_count, 3);
    assert_int_equal(statement->parameters[1].source, 2);
    assert_int_equal(statement->parameters[2].source, 1);

    sample->request.allow_parameters = false;
    assert_null(sample_check(sample, text_of(sql)));
    assert_int_equal(sample->error.code, RG_PARAMETER_MISMATCH);
}

static void test_the_strict_profile_takes_a_plain_select(void **state)
{
    static const struct rg_name allowed[] = { { "hex", 1 }, { "regexp", 1 } };
    struct sample sample = { .role = { .profile = RG_PROFILE_STRICT,
                                       .allowed_functions = allowed,
                                       .allowed_function_count = COUNT_OF(allowed) } };

    (void)state;
    assert_true(sample_open(&sample, TABLES));
    approved(&sample, "SELECT DISTINCT c, COUNT(*), SUM(CASE WHEN b IS NULL THEN 1 END), HEX(c)"
                      " FROM t JOIN u USING (a) LEFT JOIN u x ON x.d BETWEEN b AND b + ?"
                      " WHERE c LIKE 'a%' AND b IN (1, 2) OR NOT LOWER(c) REGEXP ?"
                      " GROUP BY c HAVING COUNT(*) > 1 ORDER BY 2 DESC LIMIT ? OFFSET 1");
    assert_int_equal(approved(&sample, "SELECT @@version_comment LIMIT 1")->kind, RG_KIND_VALUES);
    assert_null(sample_check(&sample, TEXT("SELECT table_name FROM information_schema.tables")));
    assert_int_equal(sample.error.code, RG_REFUSED);
    assert_null(sample_check(&sample, TEXT("SHOW TABLES")));
    assert_int_equal(sample.error.code, RG_REFUSED);
    sample_close(&sample);
}

static void test_a_denial_spares_the_operators_own_sql(void **state)
{
    static const struct rg_name allowed[] = { { "My_Udf", 1 } };
    static const struct rg_name denied[] = { { "abs", 1 }, { "sleep", 1 } };
    struct sample sample = { .role = { .allowed_functions = allowed,
                                       .allowed_function_count = COUNT_OF(allowed),
                                       .denied_functions = denied,
                                       .denied_function_count = COUNT_OF(denied) } };

    (void)state;
    assert_true(sample_open(&sample, "s t a:int WHERE ABS(a) > 1"));

    const char *sql = approved(&sample, "SELECT `MY_UDF`(a) FROM t")->sql.data;
    assert_non_null(strstr(sql, "My_Udf("));
    assert_non_null(strstr(sql, "ABS("));
    assert_null(sample_check(&sample, TEXT("SELECT ABS(a) FROM t")));
    sample_close(&sample);
}

static void assert_role_is_wrong(const char *allowed, const char *denied, const char *told)
{
    struct rg_name names[] = { { allowed, 1 }, { denied, 2 } };
    struct sample sample = { .role = { .allowed_functions = &names[0],
                                       .allowed_function_count = 1,
                                       .denied_functions = &names[1],
                                       .denied_function_count = 1 } };

    assert_false(sample_open(&sample, TABLES));
    if (strstr(sample.finding, told) == NULL)
        fail_msg("%s", sample.finding);
    sample_close(&sample);
}

static void test_wrong_lists_of_functions_are_errors(void **state)
{
    (void)state;
    assert_role_is_wrong("f", "grop_concat", "did you mean GROUP_CONCAT?");
    assert_role_is_wrong("f", "", "no built-in");
    assert_role_is_wrong("s.f", "abs", "stored functions");
    assert_role_is_wrong("f(1)--", "abs", "bare name");
    assert_role_is_wrong("ucase", "UPPER", "both allowed and denied");
}

/* `before`, `count` times `opening`, `middle`, and `count` times `closing`. */
struct shape {
    const char *before;
    const char *opening;
    const char *middle;
    const char *closing;
};

static bool shape_is_approved(struct sample *sample, const struct shape *shape, size_t count)
{
    struct buffer sql = { 0 };

    buffer_append_string(&sql, shape->before);
    for (size_t i = 0; i < count; i++)
        buffer_append_string(&sql, shape->opening);
    buffer_append_string(&sql, shape->middle);
    for (size_t i = 0; i < count; i++)
        buffer_append_string(&sql, shape->closing);

    bool is_approved = sample_check(sample, buffer_text(&sql)) != NULL;
    buffer_free(&sql);
    return is_approved;
}

static void assert_limit(struct sample *sample, const struct shape *shape, size_t most,
                         size_t too_many)
{
    if (!shape_is_approved(sample, shape, most))
        fail_msg("%zu of %s%s: %s", most, shape->opening, shape->closing, sample->error.message);
    if (shape_is_approved(sample, shape, too_many) || sample->error.code != RG_TOO_COMPLEX)
        fail_msg("%zu of %s%s: %s", too_many, shape->opening, shape->closing,
                 sample->error.message);
}

static void test_no_recursion_is_unbounded(void **state)
{
    static const struct shape shapes[] = {
        { "SELECT ", "(", "1", ")" },
        { "SELECT ", "- ", "1", "" },
        { "SELECT ", "+", "1", "" },
        { "SELECT ", "NOT ", "1", "" },
        { "SELECT ", "abs(", "1", ")" },
        { "SELECT ", "{x ", "1", "}" },
        { "SELECT ", "(SELECT ", "1", ")" },
        { "SELECT ", "CASE WHEN 1 THEN ", "1", " END" },
        { "SELECT ", "INTERVAL ", "1", " DAY + 1" },
        { "SELECT ", "INTERVAL(1, ", "1", ")" },
        { "SELECT ", "1 BETWEEN 1 AND ", "1", "" },
        { "SELECT ", "1 IN (", "1", ")" },
        { "SELECT ", "", "1", " + 1" },
        { "SELECT ", "", "1", " IS NULL" },
        { "SELECT ", "", "'a'", " COLLATE utf8mb4_bin" },
        { "", "(", "SELECT 1", ")" },
        { "", "(", "SELECT 1", " LIMIT 1)" },
        { "", "SELECT * FROM (", "SELECT 1", ") d" },
        { "", "WITH w AS (", "SELECT 1", ") SELECT 1" },
        { "SELECT 1 FROM ", "(", "t", ")" },
        { "SELECT 1 FROM ", "{oj ", "t", "}" },
    };

    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_limit(*state, &shapes[i], 50, 100000);
}

static void test_the_stated_limits_are_exact(void **state)
{
    struct sample *sample = *state;
    struct shape joins = { "SELECT 1 FROM t", " LEFT JOIN t", "", " ON 1" };

    assert_limit(sample, &(struct shape){ "SELECT ", "(", "1", ")" }, MAX_NESTING - 2,
                 MAX_NESTING - 1);
    assert_limit(sample, &(struct shape){ "SELECT ", "1+", "1", "" }, MAX_HEIGHT - 1, MAX_HEIGHT);
    assert_limit(sample, &(struct shape){ "SELECT 1 IN (", "?,", "?)", "" }, MAX_PARAMETERS - 1,
                 MAX_PARAMETERS);
    assert_limit(sample, &(struct shape){ "SELECT ", "'' ", "", "" }, MAX_TOKENS - 1, MAX_TOKENS);
    assert_limit(sample, &(struct shape){ "SELECT 1", "        ", "", "" },
                 RG_MAX_SQL_BYTES / 8 - 1, RG_MAX_SQL_BYTES / 8);
    assert_false(shape_is_approved(sample, &joins, MAX_JOINED_TABLES));
    assert_int_equal(sample->error.code, RG_TOO_COMPLEX);
}

static void test_height_adds_up_across_subqueries(void **state)
{
    struct buffer closing = { 0 };

    buffer_append_string(&closing, ")");
    for (size_t i = 0; i < MAX_HEIGHT / 3; i++)
        buffer_append_string(&closing, "+1");
    assert_limit(*state, &(struct shape){ "SELECT ", "(SELECT ", "1", buffer_string(&closing) }, 2,
                 4);
    buffer_free(&closing);
}

static void test_memory_is_linear_and_given_back(void **state)
{
    static const struct shape shapes[] = {
        { "SELECT a FROM t WHERE a IN (", "12345,", "1)", "" },
        { "SELECT a FROM t WHERE ", "c = 'x' OR ", "1", "" },
        { "SELECT CASE ", "WHEN a THEN b ", "END FROM t", "" },
    };
    struct sample *sample = *state;

    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        assert_true(shape_is_approved(sample, &shapes[i], 10000));
        size_t small = readgate_plugin.workspace_size(sample->workspace);
        assert_true(shape_is_approved(sample, &shapes[i], 100000));
        assert_in_range(readgate_plugin.workspace_size(sample->workspace), small, 12 * small);
        approved(sample, "SELECT 1");
        assert_in_range(readgate_plugin.workspace_size(sample->workspace), 1, 256 * 1024);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SAMPLE(test_a_request_is_cut_into_statements, TABLES),
        WITH_SAMPLE(test_placeholders_are_counted_outside_strings, TABLES),
        cmocka_unit_test(test_the_strict_profile_takes_a_plain_select),
        cmocka_unit_test(test_a_denial_spares_the_operators_own_sql),
        cmocka_unit_test(test_wrong_lists_of_functions_are_errors),
        WITH_SAMPLE(test_no_recursion_is_unbounded, TABLES),
        WITH_SAMPLE(test_the_stated_limits_are_exact, TABLES),
        WITH_SAMPLE(test_height_adds_up_across_subqueries, TABLES),
        WITH_SAMPLE(test_memory_is_linear_and_given_back, TABLES),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
