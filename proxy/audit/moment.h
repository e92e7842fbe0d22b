/* moment.h: a point in time as an operator types it. */
#ifndef PROXY_AUDIT_MOMENT_H
#define PROXY_AUDIT_MOMENT_H

#include "common/text.h"

/* Takes an age such as "90s", "15m", "1h", "7d" or "2w", or an ISO 8601 date with an optional time
 * and zone; without a zone it is UTC. `now` and `moment` are as from clock_wall, and `moment` is
 * at least 1. */
MUST_CHECK bool moment_parse(const char *text, int64_t now, int64_t *moment);

#endif
