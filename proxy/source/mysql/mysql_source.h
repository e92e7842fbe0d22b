/* mysql_source.h: MySQL and MariaDB servers as a source. */
#ifndef PROXY_SOURCE_MYSQL_MYSQL_SOURCE_H
#define PROXY_SOURCE_MYSQL_MYSQL_SOURCE_H

#include "proxy/settings/settings.h"
#include "proxy/source/source.h"

/* Copies `settings` and does no I/O itself. NULL if out of memory. */
struct source *mysql_source_open(const struct datasource_settings *settings,
                                 struct loop *const *loops, size_t loop_count);

struct host_status {
    const char *address;
    bool healthy;
    int64_t lag_s; /* -1 if unknown */
    size_t open_connections;
    size_t busy_connections;
};

/* From any thread. `host` counts as in the settings. */
struct host_status mysql_source_status(struct source *source, size_t host);

#endif
