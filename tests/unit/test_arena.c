#include "common/arena.h"
#include "tests/support/unit.h"

static void allocations_are_zeroed_aligned_and_apart(void **state)
{
    enum {
        COUNT = 300
    };
    struct arena arena = { 0 };
    unsigned char *blocks[COUNT];

    (void)state;
    /* The second round reuses memory that the first has written. */
    for (int round = 0; round < 2; round++) {
        for (size_t size = 0; size < COUNT; size++) {
            blocks[size] = arena_alloc(&arena, size);
            assert_non_null(blocks[size]);
            assert_int_equal((uintptr_t)blocks[size] % ARENA_ALIGNMENT, 0);
            for (size_t i = 0; i < size; i++)
                assert_int_equal(blocks[size][i], 0);
            memset(blocks[size], (unsigned char)size, size);
        }
        for (size_t size = 0; size < COUNT; size++)
            for (size_t i = 0; i < size; i++)
                assert_int_equal(blocks[size][i], (unsigned char)size);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

static void an_impossible_size_fails_until_the_reset(void **state)
{
    struct arena arena = { 0 };

    (void)state;
    assert_null(arena_array(&arena, SIZE_MAX / 2 + 2, 2));
    assert_null(arena_array(&arena, SIZE_MAX, 1));
    assert_true(arena.failed);
    arena_reset(&arena);
    assert_false(arena.failed);
    arena_free(&arena);
}

static void an_extended_array_keeps_its_elements(void **state)
{
    struct arena arena = { 0 };
    size_t *numbers = NULL;

    (void)state;
    for (size_t count = 0; count < 5000; count++) {
        numbers = arena_extend(&arena, numbers, count, sizeof *numbers);
        numbers[count] = count;
        memset(arena_alloc(&arena, 8), 0xff, 8);
    }
    for (size_t i = 0; i < 5000; i++)
        assert_int_equal(numbers[i], i);
    arena_free(&arena);
}

static void strings_are_terminated_copies(void **state)
{
    struct arena arena = { 0 };

    (void)state;
    assert_string_equal(arena_string(&arena, (struct rg_text){ "abcdef", 3 }), "abc");
    assert_string_equal(arena_string(&arena, TEXT("")), "");
    assert_null(arena_string(&arena, text_of(NULL)));
    assert_int_equal(strlen(arena_printf(&arena, "%10000d", 1)), 10000);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_zeroed_aligned_and_apart),
        cmocka_unit_test(an_impossible_size_fails_until_the_reset),
        cmocka_unit_test(an_extended_array_keeps_its_elements),
        cmocka_unit_test(strings_are_terminated_copies),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
