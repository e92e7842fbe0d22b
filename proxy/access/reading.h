/* reading.h: one attempt to read a datasource's catalog, on a thread of its own, so that a silent
 * server holds up nothing else. */
#ifndef PROXY_ACCESS_READING_H
#define PROXY_ACCESS_READING_H

#include "proxy/catalog/catalog.h"

struct reading {
    atomic_bool connected; /* a database is answering */
    atomic_bool finished;
    /* Valid once it has finished. */
    struct catalog *catalog; /* or NULL, with `error` */
    struct rg_error error;
    int64_t duration;

    struct datasource_settings datasource;
    struct scope scope;
    size_t first_host;
    int bell;
    atomic_int references;
};

/* Reads what the datasource's roles need, and then writes to the eventfd `bell`. It borrows
 * nothing. NULL if out of memory, descriptors or threads. */
struct reading *reading_start(const struct settings *settings,
                              const struct datasource_settings *datasource, size_t first_host,
                              int bell);
/* One that has already finished with `catalog`. NULL if out of memory. */
struct reading *reading_of(struct catalog *catalog);
/* One that has not finished is left to end by itself. Accepts NULL. */
void reading_release(struct reading *reading);

#endif
