/* catalog.h: reading the shape of a datasource's database. */
#ifndef PROXY_CATALOG_CATALOG_H
#define PROXY_CATALOG_CATALOG_H

#include <stdatomic.h>

#include "proxy/catalog/scope.h"
#include "proxy/settings/settings.h"

struct catalog {
    struct rg_catalog contents;  /* no system schema; tables sorted by schema and name */
    uint64_t digest;             /* equal, within a process, for equal contents */
    size_t host;                 /* which of the datasource's hosts gave it */
    const char *write_privilege; /* one that the account has and does not need, or NULL */

    struct arena arena;
    atomic_size_t references;
};

/* A format, for the account and its `write_privilege`. */
#define WRITE_PRIVILEGE_WARNING \
    "the account '%s' can write (it has %s); it needs only SELECT and SHOW VIEW"

struct catalog_request {
    const struct datasource_settings *datasource;
    const struct scope *scope;
    size_t first_host;
    atomic_bool *connected; /* if not NULL, true while a database is answering */
};

/* Blocks, and tries each host in turn. NULL, in words for the operator, if none gave it. */
struct catalog *catalog_read(const struct catalog_request *request, struct rg_error *error);
/* Stands in for the catalog of a datasource that has not answered yet. Static. */
const struct rg_catalog *catalog_placeholder(enum rg_flavor flavor);

/* By schema and name. */
void sort_tables(struct rg_table *tables, size_t count);
/* Both accept NULL. */
struct catalog *catalog_ref(struct catalog *catalog);
void catalog_unref(struct catalog *catalog);

#endif
