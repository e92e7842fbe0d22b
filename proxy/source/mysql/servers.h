/* servers.h: what the threads of one MySQL source share: its hosts and their health. */
#ifndef PROXY_SOURCE_MYSQL_SERVERS_H
#define PROXY_SOURCE_MYSQL_SERVERS_H

#include <stdatomic.h>

#include "common/arena.h"
#include "proxy/source/mysql/mysql_source.h"

enum health {
    HEALTH_UNKNOWN, /* its lag matters, and has not been read yet */
    HEALTH_UP,
    HEALTH_DOWN,
    HEALTH_LAGGING,
};

struct host {
    struct servers *servers;
    const struct address *address;
    _Atomic enum health health;
    _Atomic int64_t lag_s;
    atomic_size_t open_connections;
    atomic_size_t busy_connections;
};

/* Threads that wait on a server may outlive the source, so each holds a reference. */
struct servers {
    struct source source;
    struct arena arena;
    struct datasource_settings settings;
    struct host *hosts;
    struct pool **pools; /* one a loop */
    size_t pool_count;
    atomic_size_t references;
    int closed_fd; /* readable once closed */

    pthread_mutex_t lock;
    bool closed; /* nothing more may be posted to a pool */
};

struct servers *servers_ref(struct servers *servers);
void servers_unref(struct servers *servers);

#endif
