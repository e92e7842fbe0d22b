/* report.h: one self-contained HTML page about recorded calls. It has no script and loads nothing.
 */
#ifndef PROXY_REPORT_REPORT_H
#define PROXY_REPORT_REPORT_H

#include "proxy/audit/search.h"

void report_write(struct buffer *out, struct search *search, const struct search_filter *filter);

#endif
