/* gateway.h: puts the parts together: loops, workers, access, audit store and budgets. */
#ifndef PROXY_GATEWAY_GATEWAY_H
#define PROXY_GATEWAY_GATEWAY_H

#include "proxy/call/worker.h"

struct gateway;

/* Takes `settings`. Starts no loop and no listener. `query` and `mcp` ask for one worker and
 * dispatch its loop themselves. */
struct gateway *gateway_open(struct settings *settings, size_t worker_count,
                             struct rg_error *error);
struct worker *gateway_worker(struct gateway *gateway, size_t index);
/* Every call must have ended or been abandoned, and no other thread may still run a loop. Waits
 * briefly for stopped queries to end. Accepts NULL. */
void gateway_close(struct gateway *gateway);

/* `readgate serve`: takes `settings`, listens, and returns once SIGTERM or SIGINT has drained it.
 */
MUST_CHECK bool gateway_serve(struct settings *settings, struct rg_error *error);

#endif
