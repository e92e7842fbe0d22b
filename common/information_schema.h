/*
 * information_schema.h: the tables that RG_KIND_METADATA statements read.
 *
 * The plugin binds against these definitions, and the host builds a SQLite database from them. That
 * database has every column, whatever the flavour.
 */
#ifndef COMMON_INFORMATION_SCHEMA_H
#define COMMON_INFORMATION_SCHEMA_H

#include <readgate/catalog.h>

#include "common/arena.h"

#define INFORMATION_SCHEMA "information_schema"
#define INFORMATION_CHARSET "utf8mb3"
#define INFORMATION_COLLATION "utf8mb3_general_ci"
#define INFORMATION_EXACT_COLLATION "utf8mb3_bin"

/* What is reported where there is no server to ask. */
#define DEFAULT_CHARSET "utf8mb4"
#define DEFAULT_COLLATION "utf8mb4_general_ci"

enum information_trait {
    INFO_TEXT = 0,
    INFO_NUMBER = 1 << 0,
    INFO_NAME = 1 << 1,  /* of a schema or a table, which may be case-sensitive */
    INFO_EXACT = 1 << 2, /* case-sensitive on MySQL */
    INFO_INDEXED = 1 << 3,
    INFO_MARIADB = 1 << 4, /* only there */
    INFO_MYSQL = 1 << 5,   /* only there, and for SQLite */
    INFO_PRIVATE = 1 << 6, /* only SHOW statements read it */
};

struct information_column {
    const char *name;
    unsigned traits; /* of enum information_trait */
};

struct information_table {
    const char *name;
    const struct information_column *columns;
    size_t column_count;
};

enum name_comparison {
    COMPARE_FOLDED,
    COMPARE_EXACT,
    /* MariaDB sorts and matches names in any case, but looks one up for `=` as it is spelt. */
    COMPARE_FOLDED_BUT_FOR_EQUALITY,
};

static inline bool information_schema_is_named(struct rg_text schema)
{
    return text_equal_ignoring_case(schema, TEXT(INFORMATION_SCHEMA));
}

const struct information_table *information_tables(size_t *count);
/* In any letter case. NULL if there is none. */
const struct information_table *information_find_table(struct rg_text name);

bool information_flavor_has(enum rg_flavor flavor, unsigned traits);
enum name_comparison information_comparison(const struct rg_catalog *catalog, unsigned traits);

/* The table as a client of this catalog's server sees it. NULL if out of memory. */
struct rg_table *information_describe(const struct information_table *table,
                                      const struct rg_catalog *catalog, struct arena *arena);

#endif
