#include "common/utf8.h"
#include "tests/support/unit.h"

static void every_character_survives_a_round_trip(void **state)
{
    (void)state;
    for (uint32_t code_point = 0; code_point <= 0x10ffff; code_point++) {
        char bytes[UTF8_MAX_BYTES];
        struct rg_text text = { bytes, utf8_encode(code_point, bytes) };
        bool surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
        uint32_t decoded = code_point;

        assert_int_equal(utf8_decode(text, &decoded), surrogate ? 0 : text.len);
        assert_int_equal(decoded, code_point);
    }
}

static void the_valid_prefix_ends_at_the_first_fault(void **state)
{
    static const char *const faults[] = {
        "\x80",             /* no lead byte */
        "\xc0\xa7",         /* an overlong quote */
        "\xe0\x80\xa7",     /* and again */
        "\xf0\x80\x80\xa7", /* and again */
        "\xc3'",            /* a lead byte that would swallow a quote */
        "\xe2\x82",         /* cut short */
        "\xf4\x90\x80\x80", /* past U+10FFFF */
        "\xff",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        /* At each place within the words that are checked at once. */
        for (size_t at = 0; at < 20; at++) {
            char bytes[32];

            memset(bytes, 'a', sizeof bytes);
            memcpy(bytes + at, faults[i], strlen(faults[i]));
            assert_int_equal(utf8_valid_prefix((struct rg_text){ bytes, sizeof bytes }), at);
        }
    }
    assert_false(utf8_is_valid((struct rg_text){ "€", 2 }));
}

static void a_cut_splits_no_character(void **state)
{
    static const size_t kept[] = { 0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 10 };
    struct rg_text text = TEXT("aé€😀");

    (void)state;
    assert_true(utf8_is_valid(text));
    assert_int_equal(utf8_count(text), 4);
    for (size_t max_len = 0; max_len < COUNT_OF(kept); max_len++)
        assert_int_equal(utf8_cut(text, max_len).len, kept[max_len]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_character_survives_a_round_trip),
        cmocka_unit_test(the_valid_prefix_ends_at_the_first_fault),
        cmocka_unit_test(a_cut_splits_no_character),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
