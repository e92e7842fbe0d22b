#include "common/buffer.h"
#include "tests/support/unit.h"

static void numbers_print_exactly_at_their_extremes(void **state)
{
    struct buffer buffer = { 0 };

    (void)state;
    buffer_append_int(&buffer, 0);
    buffer_append_int(&buffer, INT64_MIN);
    buffer_append_byte(&buffer, ' ');
    buffer_append_uint(&buffer, UINT64_MAX);
    buffer_append_byte(&buffer, ' ');
    buffer_append_hex(&buffer, TEXT("\0\x7f\xff"));
    assert_string_equal(buffer_string(&buffer),
                        "0-9223372036854775808 18446744073709551615 007fff");
    buffer_free(&buffer);
}

static void only_the_quote_is_doubled(void **state)
{
    struct buffer buffer = { 0 };

    (void)state;
    buffer_append_quoted(&buffer, TEXT("`a'\\`"), '`');
    buffer_append_quoted(&buffer, TEXT(""), '\'');
    assert_string_equal(buffer_string(&buffer), "```a'\\```''");
    buffer_free(&buffer);
}

static void content_survives_growing_and_dropping(void **state)
{
    struct buffer buffer = { 0 };

    (void)state;
    assert_text_equal(buffer_text(&buffer), "");
    for (int i = 0; i < 10000; i++)
        buffer_printf(&buffer, "%04d", i);
    buffer_drop(&buffer, 4 * 9998);
    assert_text_equal(buffer_text(&buffer), "99989999");
    buffer_free(&buffer);
}

static void a_failure_stays_until_the_buffer_is_cleared(void **state)
{
    struct buffer buffer = { 0 };

    (void)state;
    assert_null(buffer_reserve(&buffer, SIZE_MAX));
    buffer_append_string(&buffer, "incomplete");
    assert_null(buffer_string(&buffer));
    buffer_clear(&buffer);
    assert_string_equal(buffer_string(&buffer), "");
    buffer_free(&buffer);
}

static void recycling_keeps_only_a_small_allocation(void **state)
{
    struct buffer buffer = { 0 };

    (void)state;
    buffer_append_string(&buffer, "small");
    buffer_recycle(&buffer, 4096);
    assert_int_equal(buffer.len, 0);
    assert_non_null(buffer.data);
    assert_non_null(buffer_reserve(&buffer, 5000));
    buffer_recycle(&buffer, 4096);
    assert_null(buffer.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_print_exactly_at_their_extremes),
        cmocka_unit_test(only_the_quote_is_doubled),
        cmocka_unit_test(content_survives_growing_and_dropping),
        cmocka_unit_test(a_failure_stays_until_the_buffer_is_cleared),
        cmocka_unit_test(recycling_keeps_only_a_small_allocation),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
