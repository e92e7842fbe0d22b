/* budget.h: what each run, and each agent in an hour, has spent. Shared by all workers. Everything
 * is taken before it is used, so parallel calls cannot overshoot. */
#ifndef PROXY_BUDGET_BUDGET_H
#define PROXY_BUDGET_BUDGET_H

#include "proxy/audit/audit.h"

struct ledger;

/* One call's hold on its budgets. */
struct ticket {
    bool counts_rows; /* budget_take_row is needed */
    bool counts_time; /* budget_take_time is needed */
};

/* Borrows `audit`, from which it learns what was spent before. NULL if out of memory. */
struct ledger *ledger_new(struct audit *audit);
/* Accepts NULL. */
void ledger_free(struct ledger *ledger);

/* Takes one call. False if a budget is spent (RG_OVER_BUDGET) or the run has been cancelled
 * (RG_CANCELLED). Close to free for an agent without budgets. */
MUST_CHECK bool budget_open(struct ledger *ledger, const struct agent_settings *agent,
                            struct rg_text run_id, struct ticket *ticket, struct rg_error *error);
MUST_CHECK bool budget_take_row(struct ledger *ledger, struct ticket *ticket, uint64_t bytes,
                                struct rg_error *error);
/* Takes a short slice of time and returns its length in microseconds; 0, with `error`, if there is
 * none left. The call asks again when the slice is over. */
int64_t budget_take_time(struct ledger *ledger, struct ticket *ticket, struct rg_error *error);
/* Ends every ticket that was opened, giving back the time that was taken and not used. */
void budget_close(struct ledger *ledger, struct ticket *ticket, int64_t duration);

#endif
