/* fence.h: decides whether the tables that hide rows must be fenced. */
#ifndef PLUGIN_GUARD_FENCE_H
#define PLUGIN_GUARD_FENCE_H

#include "plugin/guard/plan.h"

/* Whether it is one SELECT from one table, with no query inside it. */
bool is_single_table(const struct query *query);

/* False if the statement is safe without fences, for which `query` may have got more sort keys.
 * All are fenced or none: a fence keeps estimates of hidden rows out of the plan around it. */
bool needs_fences(struct check *check, struct query *query);

/* Plans which of the agent's conditions are also tested inside the fence of `source`, so that the
 * server need not read the whole table. */
void narrow_fence(struct check *check, const struct query *root, const struct source *source);

#endif
