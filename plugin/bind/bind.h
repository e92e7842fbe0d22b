/* bind.h: resolves every name of a tree against `check->directory`, by the server's own rules. */
#ifndef PLUGIN_BIND_BIND_H
#define PLUGIN_BIND_BIND_H

#include "plugin/check.h"
#include "plugin/syntax/tree.h"

/* Also sets the statement's `server_may_cut`. */
MUST_CHECK bool bind_query(struct check *check, struct query *query);

/* Binds `condition` as the WHERE of a SELECT from `table` alone, which it returns without items.
 * The table's source is its `from`. NULL after an error. */
struct query *bind_condition(struct check *check, const struct directory_table *table,
                             struct expr *condition);

#endif
