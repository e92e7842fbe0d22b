/* telling_indexes.h: the indexes by which a filter or a view could sort rows on what it hides. */
#ifndef PLUGIN_COMPILER_TELLING_INDEXES_H
#define PLUGIN_COMPILER_TELLING_INDEXES_H

#include "plugin/compiler/trusted.h"

/* Keeps the tables of a bound tree, other than `exempt`, from yielding rows in a telling order. */
void ignore_telling_indexes(struct trusted_sql *sql, struct query *query,
                            const struct source *exempt, struct guard *guard);

/* Such an index in a view of the server's, which takes no hints; or NULL. `grant` says which of the
 * view's columns are shown and which indexes are allowed. Without one, none are. */
const struct rg_index *find_telling_index(struct trusted_sql *sql, struct query *query,
                                          const struct grant *grant);

#endif
