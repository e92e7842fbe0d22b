/* fence.h: decides whether the tables that hide rows must be fenced. */
#ifndef PLUGIN_GUARD_FENCE_H
#define PLUGIN_GUARD_FENCE_H

#include "plugin/guard/plan.h"
#include "plugin/guard/survey.h"
#include "plugin/guard/table_guard.h"

/* The hazards that the agent would notice. Warnings show only where the host counts them. */
unsigned telling_hazards(const struct check *check);
/* Whether it may be tested on hidden rows. Takes a new survey. */
bool is_safe_condition(struct survey *survey, const struct expr *condition);
/* The server may index the fenced rows for such a condition, if it expects many of them. Accepts
 * NULL. */
bool could_use_index(const struct expr *condition);

enum fencing {
    FENCE_NONE,
    /* Nothing can fail and the plan does not show, but the one subquery must not be run for a
     * hidden row of the tables around it. */
    FENCE_OUTER,
    /* A fence also keeps estimates of hidden rows out of the plan around it. */
    FENCE_ALL,
};

/* Short of FENCE_ALL, `query` may have got more sort keys. */
enum fencing choose_fencing(struct check *check, struct query *query);

/*
 * A server reads the rows that a unique key names before it plans, so it may know that a fence is
 * empty for a missing row, and not for a hidden one. If it knows, it skips all that is around the
 * fence, constants that fail too. A veil is a query around the fence that keeps it from knowing.
 */
bool needs_veils(struct check *check, struct query *query);
/* Whether the fence of this one table could be known to be empty for a hidden reason. */
bool may_show_emptiness(const struct guard *guard);

/* Plans which of the agent's conditions are also tested inside the fence of `source`, so that the
 * server need not read the whole table. */
void narrow_fence(struct check *check, const struct source *source);
/* The same under FENCE_OUTER, where every safe condition on the table may be. */
void narrow_outer_fence(struct check *check, const struct source *source);

#endif
