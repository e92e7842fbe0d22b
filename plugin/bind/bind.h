/* bind.h: resolves every name of a tree against `check->directory`, by the server's own rules. */
#ifndef PLUGIN_BIND_BIND_H
#define PLUGIN_BIND_BIND_H

#include "plugin/core/check.h"
#include "plugin/syntax/tree.h"
#include "plugin/vocabulary/functions.h"

enum {
    /* In one statement, with each CTE counted as often as it is read. */
    MAX_TABLE_REFERENCES = 2000,
    /* Expressions that stars, and what the server copies, may add to a statement. */
    MAX_EXPANSION = 500000,
};

/* Also sets the statement's `outputs`, `reads` and `server_may_cut`. */
MUST_CHECK bool bind_query(struct check *check, struct query *query);

/* Binds `condition` as the WHERE of a SELECT from `table` alone, which it returns without items.
 * The table's source is its `from`. NULL after an error. */
struct query *bind_condition(struct check *check, const struct directory_table *table,
                             struct expr *condition);

/* Copies the `masked` of the root's items to the statement's outputs. */
void note_masked_outputs(struct check *check, const struct query *query);

/* Takes an EXPR_CALL. */
static inline bool call_is_aggregate(const struct expr *call)
{
    return (call->call.function->traits & FUNCTION_AGGREGATE) != 0;
}

#endif
