/* parts.h: a gateway as the files of this folder see it. */
#ifndef PROXY_GATEWAY_PARTS_H
#define PROXY_GATEWAY_PARTS_H

#include <stdatomic.h>

#include "proxy/gateway/gateway.h"

/* What the gateway keeps for each loop. */
struct station {
    struct gateway *gateway;
    size_t index;
    struct loop_task access_changed;
    atomic_bool change_posted;
};

struct gateway {
    struct services services;
    size_t count;
    struct loop **loops;
    struct worker **workers;
    struct station *stations;
    struct mysql_front *mysql_front; /* NULL unless it serves */
};

/* Like gateway_open. A gateway that `serves` is long-lived, and checks more before it starts. */
struct gateway *gateway_assemble(struct settings *settings, size_t worker_count, bool serves,
                                 struct rg_error *error);

#endif
