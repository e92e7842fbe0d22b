#include <ctype.h>
#include <stdlib.h>

#include "common/map.h"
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

/* With nothing around it, so that a sanitizer sees a read past either end. */
static char *letters(size_t len)
{
    char *bytes = malloc(len);

    assert_non_null(bytes);
    for (size_t i = 0; i < len; i++)
        bytes[i] = (char)('a' + i % 26);
    return bytes;
}

static void assert_byte_is_seen(struct rg_text text, struct rg_text other, int byte, int was)
{
    assert_int_equal(text_equal(text, other), byte == was);
    assert_int_equal(text_equal_ignoring_case(text, other), tolower(byte) == was);
    assert_int_equal(text_equal_ignoring_case(other, text), tolower(byte) == was);
    assert_int_equal(text_is_ascii(other), byte < 0x80);
    assert_int_equal(text_is_plain(other), isalnum(byte) || byte == '_');
    assert_int_equal(text_hash(text) == text_hash(other), byte == was);
}

static void each_byte_counts_at_each_length(void **state)
{
    (void)state;
    for (size_t len = 1; len <= 3 * (size_t)LANE_COUNT + 1; len++) {
        char *original = letters(len);
        char *changed = letters(len);
        struct rg_text text = { original, len };

        for (size_t at = 0; at < len; at++) {
            for (int byte = 0; byte <= UINT8_MAX; byte++) {
                changed[at] = (char)byte;
                assert_byte_is_seen(text, (struct rg_text){ changed, len }, byte, original[at]);
            }
            changed[at] = original[at];
        }
        memset(changed, 0, len);
        assert_ptr_equal(text_copy(changed, text), changed + len);
        assert_memory_equal(changed, original, len);
        free(original);
        free(changed);
    }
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
        cmocka_unit_test(each_byte_counts_at_each_length),
        cmocka_unit_test(numbers_are_digits_that_fit),
        cmocka_unit_test(only_a_close_name_is_suggested),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
