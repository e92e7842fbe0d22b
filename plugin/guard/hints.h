/* hints.h: keeps the server away from indexes whose order would give something away. */
#ifndef PLUGIN_GUARD_HINTS_H
#define PLUGIN_GUARD_HINTS_H

#include "plugin/guard/table_guard.h"

/* The hints of a SOURCE_TABLE, changed so that none of `ignored` is read. */
struct index_hint *hints_avoiding(struct check *check, const struct source *source,
                                  struct index_list ignored);

/* The index that a range in the conditions would search, or NULL if another kind serves better. */
const struct rg_index *range_index(const struct source *source, struct index_list ignored);

/* SQLite has no hint against one index. This names the one to use, or none at all, and so also
 * rules out an automatic index. `by_equality` tells whether a condition can search it. */
struct index_hint *sqlite_fixed_access(struct check *check, const struct source *source,
                                       struct index_list ignored, bool *by_equality);

#endif
