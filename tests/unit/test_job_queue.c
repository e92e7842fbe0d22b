#include "proxy/source/mysql/queue.h"
#include "tests/support/unit.h"

static struct job *lend_next(struct queue *queue, bool last_connection)
{
    struct job *job = queue_next(queue, last_connection);

    if (job != NULL) {
        queue_remove(queue, job);
        queue_count_lent(queue, job);
    }
    return job;
}

static void agents_take_turns(void **state)
{
    struct job jobs[] = { { .agent_slot = 0 },
                          { .agent_slot = 0 },
                          { .agent_slot = 0 },
                          { .agent_slot = 900 },
                          { .agent_slot = 900 } };
    static const size_t order[] = { 0, 3, 1, 4, 2 };
    struct queue queue;

    (void)state;
    queue_init(&queue);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_true(queue_add(&queue, &jobs[i]));
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_ptr_equal(lend_next(&queue, false), &jobs[order[i]]);
    assert_null(lend_next(&queue, false));
    queue_free(&queue);
}

static void the_last_connection_is_kept_for_an_agent_that_has_none(void **state)
{
    struct job first = { .has_rivals = true };
    struct job second = { .has_rivals = true };
    struct job rival = { .agent_slot = 1, .has_rivals = true };
    struct queue queue;

    (void)state;
    queue_init(&queue);
    assert_true(queue_add(&queue, &first) && queue_add(&queue, &second));
    assert_ptr_equal(lend_next(&queue, true), &first);
    assert_null(lend_next(&queue, true));
    assert_true(queue_add(&queue, &rival));
    assert_ptr_equal(lend_next(&queue, true), &rival);
    queue_count_returned(&queue, &first);
    assert_ptr_equal(lend_next(&queue, true), &second);
    queue_free(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agents_take_turns),
        cmocka_unit_test(the_last_connection_is_kept_for_an_agent_that_has_none),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
