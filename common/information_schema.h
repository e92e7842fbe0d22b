/*
 * information_schema.h: the tables that RG_KIND_METADATA statements read.
 *
 * The plugin binds against these definitions, and the host builds a SQLite database from them. That
 * database has every column, whatever the flavour, the collations below, and the
 * functions of proxy/metadata.
 */
#ifndef COMMON_INFORMATION_SCHEMA_H
#define COMMON_INFORMATION_SCHEMA_H

#include <readgate/catalog.h>

#include "common/arena.h"

#define INFORMATION_SCHEMA "information_schema"
#define INFORMATION_CHARSET "utf8mb3"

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
    INFO_LOWERED = 1 << 7, /* compared in lower case on MySQL */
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

/* Where two meet, the later wins. All but the last ignore trailing spaces. */
enum information_collation {
    INFO_COLLATE_GENERAL, /* in upper case, and without accents */
    INFO_COLLATE_LOWERED,
    INFO_COLLATE_EXACT,
    INFO_COLLATE_BYTES,
};

static inline bool information_schema_is_named(struct rg_text schema)
{
    return text_equal_ignoring_case(schema, TEXT(INFORMATION_SCHEMA));
}

const struct information_table *information_tables(size_t *count);
/* In any letter case. NULL if there is none. */
const struct information_table *information_find_table(struct rg_text name);

bool information_flavor_has(enum rg_flavor flavor, unsigned traits);
const char *information_collation_name(enum information_collation collation);
enum information_collation information_collation_of(const struct rg_catalog *catalog,
                                                    unsigned traits);
/* MariaDB sorts and matches names in any case, but looks some up for `=` as they are spelt. */
bool information_is_looked_up(const struct rg_catalog *catalog, const char *column);

/* A nullable column without a name, of which only the type is known. */
struct rg_column plain_column(const char *type);
struct rg_column information_describe_column(const struct information_column *column,
                                             const struct rg_catalog *catalog);
/* The table as a client of this catalog's server sees it. NULL if out of memory. */
struct rg_table *information_describe(const struct information_table *table,
                                      const struct rg_catalog *catalog, struct arena *arena);

#endif
