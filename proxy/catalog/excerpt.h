/* excerpt.h: the tables of a catalog that one role may name. Compiling a role costs as much as the
 * catalog that it is given, so many small roles must not each get all of a large one. */
#ifndef PROXY_CATALOG_EXCERPT_H
#define PROXY_CATALOG_EXCERPT_H

#include "proxy/catalog/scope.h"

struct table_index {
    const struct rg_catalog *catalog;
    struct map by_word;             /* of struct indexed_table */
    struct indexed_table *unworded; /* those that any role may name */
    struct arena arena;
};

/* Borrows `catalog`. Free the index even if this fails, for lack of memory. */
MUST_CHECK bool table_index_init(struct table_index *index, const struct rg_catalog *catalog);
void table_index_free(struct table_index *index);

/* Lives in `arena`, and borrows from the catalog but not from the index. NULL if out of memory. */
const struct rg_catalog *catalog_excerpt(const struct table_index *index,
                                         const struct rg_role *role, struct arena *arena);

#endif
