/* What the integration tests cannot reach on loopback, or only by waiting. */
#include "proxy/base/clock.h"
#include "proxy/net/throttle.h"
#include "tests/support/front_rig.h"
#include "tests/support/unit.h"

static const struct peer here = { .machine = 1 };
static const struct peer elsewhere = { .machine = 2 };

static int64_t attempt(struct throttle *throttle, const struct peer *peer, const char *name,
                       bool succeeded, int64_t now)
{
    struct rg_error error;

    return throttle_login(throttle, peer, text_of(name), succeeded, now, &error);
}

static struct throttle *after_free_failures(void)
{
    struct throttle *throttle = throttle_new();

    for (int i = 0; i < THROTTLE_FREE_FAILURES; i++)
        assert_int_equal(attempt(throttle, &here, "agent", false, SECOND), 0);
    return throttle;
}

static void address_that_needs_tls_refuses_the_right_secret_without_it(void **state)
{
    struct visit visit;

    (void)state;
    visit_begin(&visit, true);
    visit_log_in(&visit, COLLATION_UTF8MB4);
    assert_null(visit_client(&visit));
    assert_non_null(memmem(visit.received.data, visit.received.len, "use TLS", 7));
    visit_end(&visit);
}

static void failures_count_against_one_machine_and_name_for_a_while(void **state)
{
    struct throttle *throttle = after_free_failures();

    (void)state;
    assert_true(attempt(throttle, &here, "agent", true, SECOND) > 0);
    assert_int_equal(attempt(throttle, &here, "other", true, SECOND), 0);
    assert_int_equal(attempt(throttle, &elsewhere, "agent", true, SECOND), 0);
    assert_int_equal(attempt(throttle, &here, "agent", true, 3 * SECOND), 0);
    throttle_free(throttle);
}

static void delay_does_not_tell_the_verdict(void **state)
{
    struct throttle *right = after_free_failures();
    struct throttle *wrong = after_free_failures();

    (void)state;
    assert_int_equal(attempt(right, &here, "agent", true, SECOND),
                     attempt(wrong, &here, "agent", false, SECOND));
    throttle_free(right);
    throttle_free(wrong);
}

static void parallel_guesses_get_fifty_verdicts_a_second(void **state)
{
    struct throttle *throttle = after_free_failures();
    int verdicts = 0;

    (void)state;
    for (int64_t now = SECOND; now < 101 * SECOND; now += MILLISECOND) {
        int64_t delay = attempt(throttle, &here, "agent", false, now);
        assert_true(delay <= 5 * SECOND);
        verdicts += delay != THROTTLE_REFUSED;
    }
    assert_in_range(verdicts, 100, 105 * 50);
    throttle_free(throttle);
}

static void other_names_do_not_crowd_out_a_record(void **state)
{
    struct throttle *throttle = after_free_failures();
    struct arena names = { 0 };

    (void)state;
    for (int i = 0; i < 50000; i++)
        attempt(throttle, &here, arena_printf(&names, "name%d", i), false, SECOND);
    assert_true(attempt(throttle, &here, "agent", true, SECOND) > 0);
    arena_free(&names);
    throttle_free(throttle);
}

static void failures_under_ever_new_names_are_limited(void **state)
{
    struct throttle *throttle = throttle_new();
    struct arena names = { 0 };
    int verdicts = 0;

    (void)state;
    for (int i = 0; i < 5 * THROTTLE_MACHINE_FAILURES; i++)
        verdicts += attempt(throttle, &here, arena_printf(&names, "name%d", i), false, SECOND) >= 0;
    assert_int_equal(verdicts, THROTTLE_MACHINE_FAILURES);
    assert_int_equal(attempt(throttle, &here, "agent", true, SECOND), 0);
    assert_int_equal(attempt(throttle, &elsewhere, "agent", false, SECOND), 0);
    arena_free(&names);
    throttle_free(throttle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(address_that_needs_tls_refuses_the_right_secret_without_it),
        cmocka_unit_test(failures_count_against_one_machine_and_name_for_a_while),
        cmocka_unit_test(delay_does_not_tell_the_verdict),
        cmocka_unit_test(parallel_guesses_get_fifty_verdicts_a_second),
        cmocka_unit_test(other_names_do_not_crowd_out_a_record),
        cmocka_unit_test(failures_under_ever_new_names_are_limited),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
