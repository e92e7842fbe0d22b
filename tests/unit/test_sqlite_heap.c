/* The memory is never touched, so the test takes little of it. */
#include <pthread.h>
#include <sqlite3.h>

#include "proxy/source/sqlite/heap.h"
#include "tests/support/unit.h"

enum {
    MEGABYTE = 1 << 20,
    PIECE_MB = 2 * OWN_HEAP_MB,
    MOST_PIECES = SHARED_HEAP_MB / PIECE_MB,
};

struct neighbour {
    bool is_query;
    int megabytes;
    bool served;
};

static void *ask(void *context)
{
    struct neighbour *neighbour = context;

    if (neighbour->is_query)
        heap_begin_query();
    void *memory = sqlite3_malloc(neighbour->megabytes * MEGABYTE);
    neighbour->served = memory != NULL;
    sqlite3_free(memory);
    heap_end_query();
    return NULL;
}

static bool another_thread_gets(int megabytes, bool is_query)
{
    struct neighbour neighbour = { is_query, megabytes, false };
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, ask, &neighbour), 0);
    pthread_join(thread, NULL);
    return neighbour.served;
}

static void a_heavy_query_starves_only_other_heavy_ones(void **state)
{
    void *pieces[MOST_PIECES + 1];
    size_t count = 0;

    (void)state;
    heap_begin_query();
    while (count <= MOST_PIECES && (pieces[count] = sqlite3_malloc(PIECE_MB * MEGABYTE)) != NULL)
        count++;
    assert_int_equal(count, MOST_PIECES);
    assert_null(sqlite3_realloc(pieces[0], 2 * PIECE_MB * MEGABYTE));

    assert_true(another_thread_gets(2 * PIECE_MB, false));
    assert_true(another_thread_gets(OWN_HEAP_MB - 1, true));
    assert_false(another_thread_gets(2 * PIECE_MB, true));

    heap_end_query();
    assert_true(another_thread_gets(2 * PIECE_MB, true));
    while (count > 0)
        sqlite3_free(pieces[--count]);
}

static void what_a_query_frees_it_can_take_again(void **state)
{
    (void)state;
    heap_begin_query();
    for (size_t i = 0; i < (size_t)2 * MOST_PIECES; i++) {
        void *piece = sqlite3_realloc(sqlite3_malloc(MEGABYTE), PIECE_MB * MEGABYTE);

        assert_non_null(piece);
        sqlite3_free(piece);
    }
    heap_end_query();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_heavy_query_starves_only_other_heavy_ones),
        cmocka_unit_test(what_a_query_frees_it_can_take_again),
    };

    return heap_install() != SQLITE_OK || cmocka_run_group_tests(tests, NULL, NULL);
}
