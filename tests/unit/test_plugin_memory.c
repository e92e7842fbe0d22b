/* Memory may run out at any allocation of a check. This program brings its own copy of the arena.
 */
#include "common/arena.h"

void *real_alloc_from_new_block(struct arena *arena, size_t size);
#define arena_alloc_from_new_block real_alloc_from_new_block
#include "common/arena.c" // NOLINT(bugprone-suspicious-include)
#undef arena_alloc_from_new_block

#include "plugin/core/check.h"
#include "tests/support/sample.h"
#include "tests/support/unit.h"

struct faults {
    const struct arena *arena; /* NULL while there are none */
    size_t countdown;
    size_t hidden_room;
};

static struct faults *faults(void)
{
    static struct faults state;

    return &state;
}

/* Hides the room in the block, so that each allocation comes here. */
void *arena_alloc_from_new_block(struct arena *arena, size_t size)
{
    if (arena != faults()->arena)
        return real_alloc_from_new_block(arena, size);
    if (faults()->countdown-- == 0) {
        arena->failed = true;
        return NULL;
    }
    arena->left = faults()->hidden_room;

    void *memory =
        size < arena->left ? arena_alloc(arena, size) : real_alloc_from_new_block(arena, size);
    faults()->hidden_room = arena->left;
    arena->left = 0;
    return memory;
}

/* Fails each allocation in turn, until the check needs no more. */
static void assert_survives(struct sample *sample, const char *sql)
{
    for (size_t count = 0;; count++) {
        readgate_plugin.workspace_free(sample->workspace);
        sample->workspace = readgate_plugin.workspace_new();
        *faults() = (struct faults){ .arena = &sample->workspace->arena, .countdown = count };

        const struct rg_statement *statement = sample_check(sample, text_of(sql));
        faults()->arena = NULL;
        if (faults()->countdown <= count) {
            assert_true(count > 0);
            return;
        }
        assert_null(statement);
        assert_int_equal(sample->error.code, RG_OUT_OF_MEMORY);
    }
}

static void test_each_allocation_may_fail(void **state)
{
    static const char *const statements[] = {
        "SELECT e, count(h) FROM g JOIN (SELECT a FROM t) d USING (a) WHERE a = 1 AND h = 'x' OR 1",
        "WITH RECURSIVE w (x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM w) SELECT * FROM w LIMIT ?",
        "SELECT sum(b) OVER k, rank() OVER (k ROWS 1 PRECEDING) FROM t WINDOW k AS (ORDER BY a)",
        "SELECT 1 FROM t JOIN t u JOIN (t v, t w) ON u.a = v.a LEFT JOIN t x ON 1 JOIN t y",
        "SELECT CASE WHEN a IN (1, (SELECT 2)) THEN cast(c AS CHAR(3)) END, min(a, b) FROM t",
        "SELECT -INTERVAL 1 DAY + a, INTERVAL(1, 2), 'a''b' 'c', _binary'\xFF' x FROM t",
        "SELECT {d '2020-01-01'} FROM t USE INDEX (PRIMARY)",
        "SELECT a IS TRUE COLLATE nocase, a IN t, 0x1F, \"x\" FROM t NOT INDEXED, json_each(c)",
        "SELECT k.* FROM JSON_TABLE('[]', '$' COLUMNS (n FOR ORDINALITY, x INT PATH '$')) k",
        "((SELECT group_concat(DISTINCT c ORDER BY 1) n FROM t) UNION (SELECT USER())) ORDER BY n",
        "SELECT table_name FROM information_schema.tables WHERE table_name LIKE CONCAT('t', '%')",
        "SHOW FULL COLUMNS FROM t WHERE Field = 'a'",
        "SET NAMES utf8mb4, sql_mode = CONCAT(@@sql_mode, ',ANSI')",
    };

    (void)state;
    for (enum rg_flavor flavor = RG_MARIADB; flavor <= RG_SQLITE; flavor++) {
        struct sample sample = { .catalog.flavor = flavor };

        assert_true(sample_open(&sample, "s t a:int b:int c:varchar\n"
                                         "s g a:int h:varchar:hash e:varchar:email WHERE a > 0"));
        for (size_t i = 0; i < COUNT_OF(statements); i++)
            assert_survives(&sample, statements[i]);
        sample_close(&sample);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_each_allocation_may_fail) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
