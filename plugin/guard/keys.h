/* keys.h: what unique keys say about the rows that a condition lets through. */
#ifndef PLUGIN_GUARD_KEYS_H
#define PLUGIN_GUARD_KEYS_H

#include "plugin/guard/plan.h"

/* The first operand of nested ANDs that `wanted` accepts, or NULL. `condition` may be NULL. */
const struct expr *find_conjunct(const struct expr *condition,
                                 bool (*wanted)(const struct expr *conjunct, void *context),
                                 void *context);

/* The item of a derived table or CTE that an EXPR_COLUMN reads, if it comes from one SELECT. */
const struct item *selected_item(const struct expr *column);

/* Whether it is one SELECT with a FROM, and no query inside it. */
bool is_flat_select(const struct query *query);
/* The same, from one table. */
bool is_single_table(const struct query *query);

/* IN with a list and BETWEEN too. */
bool is_comparison(const struct expr *expr);
/* Whether `expr` is the stored, unmasked column `name` of `source`. */
bool is_column_named(const struct expr *expr, const struct source *source, const char *name);

/* The table whose indexes serve a SOURCE_TABLE. */
const struct rg_table *indexed_table(const struct source *source);
/* NULL if it has none. */
const struct rg_index *primary_index(const struct rg_table *table);
/* Whether the filter of a SOURCE_TABLE allows the column one value. */
bool is_pinned(const struct source *source, const char *name);

/* These two take an EXPR_COLUMN. */
bool column_is_indexed(const struct expr *column);
/* Whether no two visible rows share a value of it. */
bool column_is_key(const struct expr *column);

/* Whether it is `a = b`, where one of the two columns is a key. */
bool equates_key(const struct expr *condition);

/* A join whose condition allows one row of `keyed` for each row of `referring`. */
struct key_join {
    const struct source *keyed; /* NULL if the join is not of this kind */
    const struct source *referring;
};

struct key_join find_key_join(const struct source *join);

/* The conditions in the WHERE around a SOURCE_TABLE, each `column = value` or `column IN (values)`,
 * that together name rows by a unique key. The count is 0 if there are none. */
struct conditions find_lookup(struct check *check, const struct source *source);

#endif
