/* health.h: a thread for each host, which checks that it answers and is not too far behind. */
#ifndef PROXY_SOURCE_MYSQL_HEALTH_H
#define PROXY_SOURCE_MYSQL_HEALTH_H

#include "proxy/source/mysql/servers.h"

/* Whether there is anything to decide: another host to turn to, or a limit on lag. */
static inline bool health_is_watched(const struct servers *servers)
{
    return servers->settings.host_count > 1 || servers->settings.max_lag_s > 0;
}

/* Starts the threads that are needed. They end when the source is closed. */
MUST_CHECK bool health_watch(struct servers *servers);
/* The outcome of a pool's login, which is all that is known of a host that is not watched. */
void health_report(struct host *host, bool reached);

#endif
