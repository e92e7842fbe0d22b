#include "common/error.h"
#include "common/utf8.h"
#include "tests/support/unit.h"

static void a_new_error_keeps_nothing_of_the_old_one(void **state)
{
    struct rg_error error;

    (void)state;
    error_set(&error, RG_SYNTAX_ERROR, "first");
    error_set_hint(&error, "a hint");
    error.position = 7;
    assert_false(error_set(&error, RG_NO_SUCH_TABLE, "no such table: %s", "payroll"));
    assert_string_equal(error_code_name(error.code), "NO_SUCH_TABLE");
    assert_int_equal(error.number, 1146);
    assert_string_equal(error.sqlstate, "42S02");
    assert_string_equal(error.message, "no such table: payroll");
    assert_string_equal(error.hint, "");
    assert_int_equal(error.position, 0);
}

static void messages_are_always_valid_utf8(void **state)
{
    struct rg_error error;

    (void)state;
    error_set(&error, RG_REFUSED, "%s", "a\xff\xc3 é");
    assert_string_equal(error.message, "a?? é");
    error_set(&error, RG_REFUSED, "%*s€", (int)sizeof error.message - 3, "");
    assert_true(utf8_is_valid(text_of(error.message)));
}

/* Drivers drop their connection on these numbers and states. */
static void no_code_looks_fatal_to_a_driver(void **state)
{
    static const uintmax_t fatal[] = { 1290, 1792, 1836 };
    struct rg_error error;

    (void)state;
    for (enum rg_code code = RG_SYNTAX_ERROR; code <= RG_OUT_OF_MEMORY; code++) {
        error_set(&error, code, "any");
        assert_non_null(error_code_name(code));
        assert_not_in_set(error.number, fatal, COUNT_OF(fatal));
        assert_memory_not_equal(error.sqlstate, "08", 2);
        assert_string_not_equal(error.sqlstate, "70100");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_error_keeps_nothing_of_the_old_one),
        cmocka_unit_test(messages_are_always_valid_utf8),
        cmocka_unit_test(no_code_looks_fatal_to_a_driver),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
