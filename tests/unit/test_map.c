#include <stdlib.h>

#include "common/map.h"
#include "tests/support/unit.h"

enum {
    KEY_COUNT = 500,
    STEPS = 50000
};

/* Random puts and removals, compared with an array after each one. */
static void compare_with_an_array(struct map *map)
{
    struct arena names = { 0 };
    struct rg_text keys[KEY_COUNT];
    void *expected[KEY_COUNT] = { 0 };
    unsigned short seed[3] = { 1, 2, 3 };

    for (int i = 0; i < KEY_COUNT; i++)
        keys[i] = text_of(arena_printf(&names, "%*d", i % 20, i));
    for (int step = 0; step < STEPS; step++) {
        long key = nrand48(seed) % KEY_COUNT;

        assert_ptr_equal(map_get(map, keys[key]), expected[key]);
        if (nrand48(seed) % 2 == 0) {
            expected[key] = &keys[step % KEY_COUNT];
            assert_true(map_put(map, keys[key], expected[key]));
        } else {
            assert_ptr_equal(map_remove(map, keys[key]), expected[key]);
            expected[key] = NULL;
        }
    }

    size_t present = 0;
    size_t visited = 0;
    for (int i = 0; i < KEY_COUNT; i++)
        present += expected[i] != NULL;
    for (size_t cursor = 0; map_next(map, &cursor) != NULL;)
        visited++;
    assert_int_equal(map->count, present);
    assert_int_equal(visited, present);
    arena_free(&names);
}

static void behaves_like_an_array_on_the_heap(void **state)
{
    struct map map = { 0 };

    (void)state;
    compare_with_an_array(&map);
    map_free(&map);
}

static void behaves_like_an_array_in_an_arena(void **state)
{
    struct arena arena = { 0 };
    struct map map = { .arena = &arena };

    (void)state;
    compare_with_an_array(&map);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(behaves_like_an_array_on_the_heap),
        cmocka_unit_test(behaves_like_an_array_in_an_arena),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
