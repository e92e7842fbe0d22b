/* table_guard.h: what stands between a visible table and the stored data. */
#ifndef PLUGIN_GUARD_TABLE_GUARD_H
#define PLUGIN_GUARD_TABLE_GUARD_H

#include "plugin/guard/shape.h"

struct index_list {
    const struct rg_index **indexes;
    size_t count;
};

static inline bool index_is_listed(struct index_list list, const struct rg_index *index)
{
    for (size_t i = 0; i < list.count; i++) {
        if (list.indexes[i] == index)
            return true;
    }
    return false;
}

struct guard {
    /* A stored table. */
    const struct rg_table *stored;
    const struct rg_column *const *stored_columns; /* one for each visible column */
    const struct query *filter;                    /* its `from` and `where`; or NULL */
    const char **pinned;                           /* columns that the filter allows one value */
    size_t pinned_count;
    /* Reading through these would give away the order of hidden or masked values. */
    struct index_list ignored;

    /* A curated view. */
    const struct query *view;
    const struct shape *view_columns; /* of a view of the server's too, if we can follow it */

    /* Of the filter or the view. */
    unsigned hazards;     /* of enum hazard: what it may do on a row that it hides */
    unsigned settings;    /* of the session, on which its rows depend */
    bool is_plain;        /* it is a condition on the row alone, tested as the row is read */
    bool is_ordered;      /* the order in which it yields rows is part of its meaning */
    bool reads_concealed; /* it reads values that differ between visible rows and are not shown */
    bool may_cut;
    bool may_outgrow; /* see struct survey */

    /* Of the views of the server's that it reads. */
    const bool *view_column_is_stored; /* NULL if that is not known */
    bool drops_rows;                   /* one has a condition */
    bool hides_order; /* one may read a telling index, and takes no hint against it */

    /* The server computes something from hidden or masked values, and may quote them. */
    bool computes_hidden;
};

static inline bool guard_has_own_sql(const struct guard *guard)
{
    return guard != NULL && (guard->filter != NULL || guard->view != NULL);
}

/* Whether the optimizer counts rows that the agent must not learn of. */
static inline bool guard_hides_plan(const struct guard *guard)
{
    return guard_has_own_sql(guard) || guard->drops_rows;
}

/* What a view of the server's leaves out counts as hidden too. */
static inline bool guard_hides_rows(const struct guard *guard)
{
    return guard_has_own_sql(guard) || (guard != NULL && guard->stored->is_view);
}

#endif
