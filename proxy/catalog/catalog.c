#include "proxy/catalog/catalog.h"

#include <stdlib.h>

#include "common/error.h"
#include "proxy/catalog/builder.h"

static struct catalog *read_from(const struct catalog_request *request, size_t host,
                                 struct rg_error *error)
{
    struct builder builder = { .catalog = calloc(1, sizeof(struct catalog)), .request = request };

    if (builder.catalog == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    builder.catalog->references = 1;
    builder.catalog->host = host;

    bool read = request->datasource->sqlite != NULL ? read_sqlite_catalog(&builder, error)
                                                    : read_server_catalog(&builder, error);
    if (!builder_finish(&builder) && read)
        read = error_out_of_memory(error);
    if (read)
        return builder.catalog;
    builder_set_connected(&builder, false);
    catalog_unref(builder.catalog);
    return NULL;
}

struct catalog *catalog_read(const struct catalog_request *request, struct rg_error *error)
{
    size_t host_count = request->datasource->host_count;
    struct catalog *catalog = read_from(request, request->first_host, error);

    for (size_t i = 1; catalog == NULL && i < host_count; i++) {
        struct rg_error earlier = *error;
        struct rg_error latest;

        catalog = read_from(request, (request->first_host + i) % host_count, &latest);
        if (catalog == NULL) {
            error_set(error, latest.code, "%s; %s", earlier.message, latest.message);
            error_set_hint(error, "%s", latest.hint[0] != '\0' ? latest.hint : earlier.hint);
        }
    }
    return catalog;
}

const struct rg_catalog *catalog_placeholder(enum rg_flavor flavor)
{
    static const struct rg_catalog placeholders[] = {
        [RG_MARIADB] = { .flavor = RG_MARIADB,
                         .version = 101100,
                         .version_text = "10.11.0-MariaDB" },
        [RG_MYSQL] = { .flavor = RG_MYSQL, .version = 80400, .version_text = "8.4.0" },
        [RG_SQLITE] = { .flavor = RG_SQLITE, .version = 34000, .version_text = "3.40.0" },
    };

    return &placeholders[flavor];
}

struct catalog *catalog_ref(struct catalog *catalog)
{
    if (catalog != NULL)
        catalog->references++;
    return catalog;
}

void catalog_unref(struct catalog *catalog)
{
    if (catalog == NULL || --catalog->references > 0)
        return;
    arena_free(&catalog->arena);
    free(catalog);
}

static int compare_tables(const void *left, const void *right)
{
    const struct rg_table *a = left;
    const struct rg_table *b = right;
    int order = strcmp(a->schema, b->schema);

    return order != 0 ? order : strcmp(a->name, b->name);
}

void sort_tables(struct rg_table *tables, size_t count)
{
    qsort(tables, count, sizeof *tables, compare_tables);
}
