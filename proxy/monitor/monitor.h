/* monitor.h: /metrics, /healthz and /readyz. */
#ifndef PROXY_MONITOR_MONITOR_H
#define PROXY_MONITOR_MONITOR_H

#include "proxy/http/http_front.h"
#include "proxy/mysql_front/mysql_front.h"

/* The context of the pages, which are written on the worker's thread. */
struct monitor {
    struct worker *worker;
    struct mysql_front *mysql_front;
    bool draining;
};

enum {
    MONITOR_PAGE_COUNT = 3
};

extern const struct http_page monitor_pages[MONITOR_PAGE_COUNT];

#endif
