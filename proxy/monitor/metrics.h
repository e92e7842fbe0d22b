/* metrics.h: the gateway's counters, in Prometheus's text format. */
#ifndef PROXY_MONITOR_METRICS_H
#define PROXY_MONITOR_METRICS_H

#include "proxy/monitor/monitor.h"

void metrics_write(const struct monitor *monitor, struct buffer *out);
/* Whether its catalog is known, and one of its hosts can take calls. */
bool datasource_is_usable(const struct access_datasource *datasource);

#endif
