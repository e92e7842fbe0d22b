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

/* False if the statement is safe without fences, for which `query` may have got more sort keys.
 * All are fenced or none: a fence keeps estimates of hidden rows out of the plan around it. */
bool needs_fences(struct check *check, struct query *query);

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

#endif
