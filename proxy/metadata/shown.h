/* shown.h: the parts of a visible table, in the terms that a MySQL client expects. */
#ifndef PROXY_METADATA_SHOWN_H
#define PROXY_METADATA_SHOWN_H

#include <readgate/catalog.h>

#include "common/arena.h"

#define SHOWN_DEFINER "readgate"

/* The column itself, or for SQLite a copy with a MySQL type. Its default is then as MariaDB writes
 * one. Check `arena->failed` afterwards. */
struct rg_column shown_column(const struct rg_catalog *catalog, const struct rg_column *column,
                              struct arena *arena);
/* The default as SHOW COLUMNS has it, which is without quotes; or NULL. */
const char *shown_default(const struct rg_catalog *catalog, const struct rg_column *column,
                          struct arena *arena);
/* "PRI", "UNI", "MUL" or empty. */
const char *shown_key(const struct rg_table *table, const struct rg_column *column);

/* The catalog does not hold the expressions of an index, so one that has any is left out. */
bool index_is_shown(const struct rg_index *index);

static inline bool index_is_unique(const struct rg_index *index)
{
    return index->unique && !index->partial;
}

/* NULL if there is none. */
const struct rg_column *table_column(const struct rg_table *table, const char *name);
const struct rg_collation *catalog_collation(const struct rg_catalog *catalog, const char *name);

/* NULL for a view. */
const char *shown_table_collation(const struct rg_catalog *catalog, const struct rg_table *table);

#endif
