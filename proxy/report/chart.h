/* chart.h: calls over time as stacked bars. */
#ifndef PROXY_REPORT_CHART_H
#define PROXY_REPORT_CHART_H

#include "proxy/report/page.h"
#include "proxy/report/summary.h"

/* For a summary of at least one call. */
void chart_put(struct page *page, const struct summary *summary);

#endif
