/*
 * order.h: makes the order of a result independent of the plan.
 *
 * The optimizer picks a plan by counting the index entries that match the agent's conditions, those
 * of hidden rows too. An order that is left open would show which plan it picked.
 */
#ifndef PLUGIN_GUARD_ORDER_H
#define PLUGIN_GUARD_ORDER_H

#include "plugin/guard/plan.h"

enum tie_break {
    TIES_IMPOSSIBLE,
    TIES_BY_PRIMARY_KEYS,
    TIES_BY_GROUP_KEYS,
    TIES_BY_OUTPUTS,
    TIES_UNBREAKABLE,
};

/* Takes a surveyed query. */
enum tie_break choose_tie_break(const struct check *check, const struct query *query);

/* Appends sort keys. TIES_BY_OUTPUTS may be used in place of TIES_BY_GROUP_KEYS. */
void break_ties(struct check *check, struct query *query, enum tie_break how);

#endif
