/*
 * directory.h: finds the schemas, tables and columns of a catalog by name, as the server would.
 *
 * An agent's SQL is bound against the directory of its visible catalog; filters and curated views
 * against that of the whole one.
 */
#ifndef PLUGIN_CORE_DIRECTORY_H
#define PLUGIN_CORE_DIRECTORY_H

#include <readgate/catalog.h>

#include "common/map.h"

struct directory {
    struct rg_catalog catalog;
    struct directory_table *tables; /* in the order of the catalog's */
    struct map schemas;
    struct map bare_names;
};

/* A name of the catalog, measured and quoted once rather than in each statement. */
struct directory_name {
    struct rg_text text;
    struct rg_text quoted;
    char sample[LANE_COUNT]; /* its last_lanes */
};

struct directory_table {
    const struct rg_table *table;
    /* If set, a reference to the table is printed by the guard pass, and not by name. */
    const struct guard *guard;
    /* The next table of this name, in another schema. */
    const struct directory_table *namesake;
    struct directory_name schema;
    struct directory_name name;
    uint64_t letters; /* of its name */
    const struct directory_name *column_names;
    /* A hash table. A slot holds a column's position, from 1; or 0. */
    const uint32_t *column_slots;
    size_t column_slot_mask;
    /* The stored table has more of these, which a plan could name. */
    bool hides_columns;
    bool hides_indexes;
};

/* Borrows what `catalog` points to. False if out of memory. */
MUST_CHECK bool directory_init(struct directory *directory, const struct rg_catalog *catalog,
                               struct arena *arena);

/* Sets the entry's `table`, and its names. False if out of memory. */
MUST_CHECK bool directory_name_table(struct directory_table *entry, const struct rg_table *table,
                                     struct arena *arena);

/* Each returns NULL if there is none. */
const struct rg_schema *directory_find_schema(const struct directory *directory,
                                              struct rg_text name);
const struct directory_table *directory_find_table(const struct directory *directory,
                                                   struct rg_text schema, struct rg_text name);
/* A table of this name in any schema. The name is ambiguous if the table has a `namesake`. */
const struct directory_table *directory_find_bare_table(const struct directory *directory,
                                                        struct rg_text name);
/* An element of `table->table->columns`. */
const struct rg_column *directory_find_column(const struct directory *directory,
                                              const struct directory_table *table,
                                              struct rg_text name);

#endif
