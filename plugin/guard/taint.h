/* taint.h: follows masked values through a query, to where they would give a wrong answer. */
#ifndef PLUGIN_GUARD_TAINT_H
#define PLUGIN_GUARD_TAINT_H

#include "plugin/guard/plan.h"

/* Refuses such a use, and marks the query's items as `masked`. It is not what keeps the real values
 * in: they never leave the derived table that masks them. */
MUST_CHECK bool trace_masks(struct check *check, struct query *query);

#endif
