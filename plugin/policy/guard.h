/* guard.h: what stands between a visible table and the stored data. */
#ifndef PLUGIN_POLICY_GUARD_H
#define PLUGIN_POLICY_GUARD_H

#include <readgate/catalog.h>

struct guard {
    const struct rg_table *stored;                 /* NULL for a curated view */
    const struct rg_column *const *stored_columns; /* one for each visible column */
    /* Reading through these would give away the order of hidden or masked values. */
    const struct rg_index **ignored_indexes;
    size_t ignored_index_count;
    /* Rows are kept from the agent, by a filter, a curated view or a view of the server's. */
    bool hides_rows;
    /* The server computes something from hidden or masked values, and may quote them. */
    bool computes_hidden;
};

#endif
