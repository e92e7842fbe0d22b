/* row_keys.h: beside its table's key, a masked column joins no rows that the real one would keep
 * apart. So GROUP BY and DISTINCT may have it there. */
#ifndef PLUGIN_GUARD_ROW_KEYS_H
#define PLUGIN_GUARD_ROW_KEYS_H

#include "plugin/core/check.h"
#include "plugin/syntax/tree.h"

/* The columns that have one value in each group of `query`. */
struct row_keys {
    struct check *check;
    const struct query *query;
    const struct expr **columns;
    size_t count;
    bool has_partners; /* those that a join makes equal to the others have been added */
};

void row_keys_add(struct row_keys *keys, const struct expr *value);
/* Whether `value` is a stored column, of a row that one of the keys names. */
bool row_keys_settle(struct row_keys *keys, const struct expr *value);

#endif
