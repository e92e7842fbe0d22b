#include "proxy/metadata/listing.h"

#include <stdlib.h>

#include "common/information_schema.h"
#include "proxy/catalog/catalog.h"

static int compare_schemas(const void *a, const void *b)
{
    return strcmp(((const struct rg_schema *)a)->name, ((const struct rg_schema *)b)->name);
}

static bool list_schemas(struct rg_catalog *listing, struct arena *arena)
{
    size_t count = listing->schema_count;
    struct rg_schema *schemas = ARENA_ARRAY(arena, struct rg_schema, count + 1);

    if (schemas == NULL)
        return false;
    for (size_t i = 0; i < count; i++) {
        schemas[i] = listing->schemas[i];
        /* A schema that holds only curated views need not exist on the server. */
        if (schemas[i].charset == NULL || schemas[i].collation == NULL)
            schemas[i] = (struct rg_schema){ schemas[i].name, DEFAULT_CHARSET, DEFAULT_COLLATION };
    }
    schemas[count++] = (struct rg_schema){ INFORMATION_SCHEMA, INFORMATION_CHARSET,
                                           information_collation_name(INFO_COLLATE_GENERAL) };
    qsort(schemas, count, sizeof *schemas, compare_schemas);
    listing->schemas = schemas;
    listing->schema_count = count;
    return true;
}

static bool list_tables(struct rg_catalog *listing, struct arena *arena)
{
    size_t own_count;
    const struct information_table *own = information_tables(&own_count);
    size_t count = listing->table_count;
    struct rg_table *tables = ARENA_ARRAY(arena, struct rg_table, count + own_count);

    if (tables == NULL)
        return false;
    for (size_t i = 0; i < count; i++)
        tables[i] = listing->tables[i];
    for (size_t i = 0; i < own_count; i++) {
        const struct rg_table *described = information_describe(&own[i], listing, arena);

        if (described == NULL)
            return false;
        tables[count++] = *described;
    }
    sort_tables(tables, count);
    listing->tables = tables;
    listing->table_count = count;
    return true;
}

bool listing_make(struct rg_catalog *listing, const struct rg_catalog *visible, struct arena *arena)
{
    *listing = *visible;
    return list_schemas(listing, arena) && list_tables(listing, arena);
}
