#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "proxy/base/clock.h"
#include "proxy/budget/budget.h"
#include "tests/support/scratch_store.h"
#include "tests/support/unit.h"

#define MINUTE (60 * SECOND)

enum {
    THREAD_COUNT = 4
};

/* The ledger's clock takes no context. */
static int64_t *fake_time(void)
{
    static int64_t time = 30000000 * MINUTE;

    return &time;
}

static int64_t fake_clock(void)
{
    return *fake_time();
}

static struct ledger *open_ledger(struct scratch_store *scratch)
{
    if (scratch->audit == NULL)
        scratch_open(scratch);

    struct ledger *ledger = ledger_new(scratch->audit);
    ledger_set_clock(ledger, fake_clock);
    return ledger;
}

/* How many of `count` calls are let in. */
static int try_calls(struct ledger *ledger, const struct agent_settings *agent, const char *run_id,
                     int count, struct rg_error *error)
{
    struct ticket ticket;
    int accepted = 0;

    for (int i = 0; i < count; i++) {
        if (budget_open(ledger, agent, text_of(run_id), &ticket, error)) {
            budget_close(&ticket, 0);
            accepted++;
        }
    }
    return accepted;
}

static void assert_spent(const struct rg_error *error, const char *budget)
{
    assert_int_equal(error->code, RG_OVER_BUDGET);
    if (strstr(error->message, budget) == NULL)
        fail_msg("\"%s\" does not name %s", error->message, budget);
}

static void each_run_of_each_agent_has_its_own_budget_for_good(void **state)
{
    struct agent_settings agent = { .identity.agent = "a", .run_budget.calls = 3 };
    struct agent_settings other = { .identity.agent = "b", .run_budget.calls = 3 };
    struct ledger *ledger = open_ledger(*state);
    struct rg_error error;

    assert_int_equal(try_calls(ledger, &agent, "run", 2, &error), 2);
    ledger_free(ledger);
    scratch_open(*state);
    *fake_time() += 10000 * MINUTE;

    ledger = open_ledger(*state);
    assert_int_equal(try_calls(ledger, &agent, "run", 5, &error), 1);
    assert_spent(&error, "run_budget.calls = 3");
    assert_int_equal(try_calls(ledger, &agent, "next", 5, &error), 3);
    assert_int_equal(try_calls(ledger, &other, "run", 5, &error), 3);
    agent.run_budget.calls = 4;
    assert_int_equal(try_calls(ledger, &agent, "run", 5, &error), 1);
    ledger_free(ledger);
}

static void hourly_budget_spans_runs_and_slides(void **state)
{
    const struct agent_settings agent = { .identity.agent = "a", .hourly_budget.calls = 10 };
    struct ledger *ledger = open_ledger(*state);
    struct rg_error error;

    assert_int_equal(try_calls(ledger, &agent, "one", 6, &error), 6);
    *fake_time() += 30 * MINUTE;
    assert_int_equal(try_calls(ledger, &agent, "two", 20, &error), 4);
    assert_spent(&error, "hourly_budget.calls = 10");
    *fake_time() += 30 * MINUTE;
    assert_int_equal(try_calls(ledger, &agent, "three", 20, &error), 0);
    *fake_time() += MINUTE;
    assert_int_equal(try_calls(ledger, &agent, "four", 20, &error), 6);
    *fake_time() += 30 * MINUTE;
    assert_int_equal(try_calls(ledger, &agent, "five", 20, &error), 4);
    *fake_time() += 1000 * MINUTE;
    assert_int_equal(try_calls(ledger, &agent, "six", 20, &error), 10);
    ledger_free(ledger);
}

static void refused_or_withdrawn_call_costs_nothing(void **state)
{
    const struct agent_settings agent = { .identity.agent = "a",
                                          .run_budget.calls = 2,
                                          .hourly_budget.calls = 3 };
    struct ledger *ledger = open_ledger(*state);
    struct rg_error error;
    struct ticket ticket;

    assert_true(budget_open(ledger, &agent, TEXT("one"), &ticket, &error));
    budget_withdraw(&ticket);
    assert_int_equal(try_calls(ledger, &agent, "one", 9, &error), 2);
    assert_int_equal(try_calls(ledger, &agent, "two", 9, &error), 1);
    *fake_time() += 61 * MINUTE;
    assert_int_equal(try_calls(ledger, &agent, "two", 9, &error), 1);
    ledger_free(ledger);
}

static void row_that_does_not_fit_is_not_charged(void **state)
{
    const struct agent_settings agent = { .identity.agent = "a",
                                          .run_budget = { .rows = 2, .bytes = 100 } };
    struct ledger *ledger = open_ledger(*state);
    struct rg_error error;
    struct ticket ticket;

    assert_true(budget_open(ledger, &agent, TEXT("run"), &ticket, &error));
    assert_true(budget_take_row(&ticket, 60, &error));
    assert_false(budget_take_row(&ticket, 41, &error));
    assert_spent(&error, "run_budget.bytes = 100");
    assert_true(budget_take_row(&ticket, 10, &error));
    assert_false(budget_take_row(&ticket, 10, &error));
    budget_close(&ticket, 0);
    assert_int_equal(try_calls(ledger, &agent, "run", 1, &error), 0);
    assert_spent(&error, "run_budget.rows = 2");
    ledger_free(ledger);
}

static void time_comes_in_slices_and_the_unused_part_goes_back(void **state)
{
    const struct agent_settings agent = { .identity.agent = "a", .run_budget.time_ms = 1000 };
    struct ledger *ledger = open_ledger(*state);
    struct rg_error error;
    struct ticket ticket;
    int64_t total = 0;
    int64_t slice;

    assert_true(budget_open(ledger, &agent, TEXT("run"), &ticket, &error));
    assert_in_range(budget_take_time(&ticket, &error), MILLISECOND, 100 * MILLISECOND);
    budget_close(&ticket, 250);

    assert_true(budget_open(ledger, &agent, TEXT("run"), &ticket, &error));
    while ((slice = budget_take_time(&ticket, &error)) > 0)
        total += slice;
    assert_int_equal(total, SECOND - 250);
    assert_spent(&error, "run_budget.time_ms = 1000");
    ledger_free(ledger);
}

struct spender {
    struct ledger *ledger;
    pthread_t thread;
    int calls;
    int rows;
};

static void *spend(void *context)
{
    static const struct agent_settings agent = { .identity.agent = "a",
                                                 .run_budget.calls = 30000,
                                                 .hourly_budget.rows = 59999 };
    struct spender *spender = context;
    struct rg_error error;
    struct ticket ticket;

    while (budget_open(spender->ledger, &agent, TEXT("run"), &ticket, &error)) {
        spender->calls++;
        spender->rows += budget_take_row(&ticket, 1, &error);
        spender->rows += budget_take_row(&ticket, 1, &error);
        budget_close(&ticket, 0);
    }
    return NULL;
}

/* Each has its own mapping of the file, as a process would. */
static void parallel_calls_spend_exactly_the_budget(void **state)
{
    struct spender spenders[THREAD_COUNT] = { 0 };
    int calls = 0;
    int rows = 0;

    for (size_t i = 0; i < THREAD_COUNT; i++) {
        spenders[i].ledger = open_ledger(*state);
        assert_int_equal(pthread_create(&spenders[i].thread, NULL, spend, &spenders[i]), 0);
    }
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        pthread_join(spenders[i].thread, NULL);
        calls += spenders[i].calls;
        rows += spenders[i].rows;
    }
    for (size_t i = 0; i < THREAD_COUNT; i++)
        ledger_free(spenders[i].ledger);
    assert_int_equal(calls, 30000);
    assert_int_equal(rows, 59999);
}

static void growing_ledger_forgets_no_run(void **state)
{
    const struct agent_settings agent = { .identity.agent = "a", .run_budget.calls = 1 };
    struct ledger *ledger = open_ledger(*state);
    struct rg_error error;
    char run_id[32];

    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 30000; i++) {
            (void)snprintf(run_id, sizeof run_id, "run-%d", i);
            assert_int_equal(try_calls(ledger, &agent, run_id, 1, &error), round == 0);
        }
    }
    ledger_free(ledger);
}

/* The ledger is full from about 1,400,000 runs on. */
static void invented_runs_displace_no_hourly_budget(void **state)
{
    const struct agent_settings idle = { .identity.agent = "a", .hourly_budget.calls = 2 };
    const struct agent_settings flooding = { .identity.agent = "b", .run_budget.calls = 1 };
    struct ledger *ledger = open_ledger(*state);
    const char *wanted = getenv("READGATE_INVENTED_RUNS");
    uint64_t count = 5000;
    struct rg_error error;
    char run_id[32];

    assert_true(wanted == NULL || text_to_uint(text_of(wanted), &count));
    assert_int_equal(try_calls(ledger, &idle, "run", 3, &error), 2);
    *fake_time() += MINUTE;
    for (uint64_t i = 0; i < count; i++) {
        (void)snprintf(run_id, sizeof run_id, "%llu", (unsigned long long)i);
        assert_int_equal(try_calls(ledger, &flooding, run_id, 2, &error), 1);
    }
    assert_int_equal(try_calls(ledger, &idle, "run", 1, &error), 0);
    ledger_free(ledger);
}

static void damaged_ledger_refuses_only_agents_with_budgets(void **state)
{
    struct scratch_store *scratch = *state;
    struct agent_settings agent = { .identity.agent = "a" };
    struct ledger *ledger = open_ledger(scratch);
    FILE *file = fopen(audit_ledger_path(scratch->audit), "w");
    struct rg_error error;
    const uint64_t header[] = { 12345, 6, 7, 1 }; /* plausible, but for the mark of its format */

    assert_true(fwrite(header, sizeof header, 1, file) == 1 && fclose(file) == 0);
    assert_int_equal(try_calls(ledger, &agent, "run", 1, &error), 1);
    agent.run_budget.calls = 5;
    assert_int_equal(try_calls(ledger, &agent, "run", 1, &error), 0);
    assert_int_equal(error.code, RG_AUDIT_UNAVAILABLE);
    ledger_free(ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(each_run_of_each_agent_has_its_own_budget_for_good),
        SCRATCH_TEST(hourly_budget_spans_runs_and_slides),
        SCRATCH_TEST(refused_or_withdrawn_call_costs_nothing),
        SCRATCH_TEST(row_that_does_not_fit_is_not_charged),
        SCRATCH_TEST(time_comes_in_slices_and_the_unused_part_goes_back),
        SCRATCH_TEST(parallel_calls_spend_exactly_the_budget),
        SCRATCH_TEST(growing_ledger_forgets_no_run),
        SCRATCH_TEST(invented_runs_displace_no_hourly_budget),
        SCRATCH_TEST(damaged_ledger_refuses_only_agents_with_budgets),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
