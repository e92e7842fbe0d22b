#include "proxy/monitor/monitor.h"

#include <event2/http.h>

#include "proxy/monitor/metrics.h"

static int write_metrics(void *context, struct buffer *body)
{
    metrics_write(context, body);
    return body->failed ? HTTP_INTERNAL : HTTP_OK;
}

static int write_health(void *context, struct buffer *body)
{
    (void)context;
    buffer_append_string(body, "ok\n");
    return HTTP_OK;
}

/* One usable datasource is enough: else a balancer would take away every gateway, and with them the
 * datasources that work, because of one that does not. */
static const char *obstacle(const struct monitor *monitor)
{
    const struct access *access = monitor->worker->access;

    if (monitor->draining)
        return "draining";
    if (!audit_is_available(monitor->worker->services->audit))
        return "the audit store cannot take records";
    for (size_t i = 0; i < access->datasource_count; i++) {
        if (datasource_is_usable(&access->datasources[i]))
            return NULL;
    }
    return "no datasource can take calls";
}

static int write_readiness(void *context, struct buffer *body)
{
    const char *reason = obstacle(context);

    if (reason == NULL) {
        buffer_append_string(body, "ready\n");
        return HTTP_OK;
    }
    buffer_printf(body, "not ready: %s\n", reason);
    return HTTP_SERVUNAVAIL;
}

const struct http_page monitor_pages[MONITOR_PAGE_COUNT] = {
    { "/metrics", "text/plain; version=0.0.4; charset=utf-8", write_metrics },
    { "/healthz", HTTP_PLAIN_TEXT, write_health },
    { "/readyz", HTTP_PLAIN_TEXT, write_readiness },
};
