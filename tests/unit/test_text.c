#include "common/text.h"
#include "tests/support/unit.h"

static void absent_text_equals_empty_text(void **state)
{
    (void)state;
    assert_null(text_of(NULL).data);
    assert_true(text_equal(text_of(NULL), TEXT("")));
    assert_false(text_equal(TEXT("a\0b"), TEXT("a\0c")));
}

static void only_ascii_case_is_ignored(void **state)
{
    (void)state;
    assert_true(text_equal_ignoring_case(TEXT("Order_ID"), TEXT("oRDER_id")));
    assert_false(text_equal_ignoring_case(TEXT("id"), TEXT("ids")));
    assert_false(text_equal_ignoring_case(TEXT("É"), TEXT("é")));
    assert_false(text_equal_ignoring_case(TEXT("@["), TEXT("`{")));
}

static void numbers_are_digits_that_fit(void **state)
{
    static const char *const refused[] = {
        "", "-1", "+1", " 1", "1 ", "1.0", "0x1", "18446744073709551616", "184467440737095516150"
    };
    uint64_t value;

    (void)state;
    assert_true(text_to_uint(TEXT("007"), &value));
    assert_int_equal(value, 7);
    assert_true(text_to_uint(TEXT("18446744073709551615"), &value));
    assert_int_equal(value, UINT64_MAX);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(text_to_uint(text_of(refused[i]), &value));
}

static struct rg_text suggestion_for(const char *wanted)
{
    static const char *const names[] = { "max_rows", "max_cell_bytes", "timeout_ms", "max_row" };
    struct nearest nearest = { .wanted = text_of(wanted) };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        nearest_offer(&nearest, text_of(names[i]));
    return nearest.best;
}

static void only_a_close_name_is_suggested(void **state)
{
    (void)state;
    assert_text_equal(suggestion_for("timeot_ms"), "timeout_ms");
    assert_text_equal(suggestion_for("max_rowss"), "max_rows");
    assert_null(suggestion_for("password").data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_text_equals_empty_text),
        cmocka_unit_test(only_ascii_case_is_ignored),
        cmocka_unit_test(numbers_are_digits_that_fit),
        cmocka_unit_test(only_a_close_name_is_suggested),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
