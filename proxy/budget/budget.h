/* budget.h: what each run, and each agent in the last hour, has spent. Shared by all workers and by
 * all processes of a store. Everything is taken before it is used, so parallel calls cannot
 * overshoot. */
#ifndef PROXY_BUDGET_BUDGET_H
#define PROXY_BUDGET_BUDGET_H

#include "proxy/audit/audit.h"
#include "proxy/budget/accounts.h"

struct ledger;

/* One of a call's two budgets. */
struct budget_hold {
    struct account *account;         /* NULL if the agent has no such budget */
    uint64_t budget[RESOURCE_COUNT]; /* 0 is no limit */
    uint64_t base[RESOURCE_COUNT];   /* what the account had spent before the budget's period */
};

/* One call's hold on its budgets. */
struct ticket {
    bool counts_rows; /* budget_take_row is needed */
    bool counts_time; /* budget_take_time is needed */

    /* The ledger's own. */
    int64_t time_taken;
    struct budget_hold holds[2];
};

/* Borrows `audit`, which knows the cancelled runs and where the accounts are kept. NULL if out of
 * memory. */
struct ledger *ledger_new(struct audit *audit);
/* Accepts NULL. */
void ledger_free(struct ledger *ledger);
/* Replaces clock_wall, for tests. */
void ledger_set_clock(struct ledger *ledger, int64_t (*clock)(void));

/* Takes one call. False if a budget is spent (RG_OVER_BUDGET), the run has been cancelled
 * (RG_CANCELLED) or the accounts cannot be kept (RG_AUDIT_UNAVAILABLE). Close to free for an agent
 * without budgets. */
MUST_CHECK bool budget_open(struct ledger *ledger, const struct agent_settings *agent,
                            struct rg_text run_id, struct ticket *ticket, struct rg_error *error);
MUST_CHECK bool budget_take_row(struct ticket *ticket, uint64_t bytes, struct rg_error *error);
/* Takes a short slice of time and returns its length in microseconds; 0, with `error`, if there is
 * none left. The call asks again when the slice is over. */
int64_t budget_take_time(struct ticket *ticket, struct rg_error *error);
/* Ends every ticket that was opened, giving back the time that was taken and not used. */
void budget_close(struct ticket *ticket, int64_t duration);
/* In place of budget_close, for a call that never started: gives the call back too. */
void budget_withdraw(struct ticket *ticket);

#endif
