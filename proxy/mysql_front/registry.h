/* registry.h: the clients of all workers by connection id, and KILL. Thread-safe. */
#ifndef PROXY_MYSQL_FRONT_REGISTRY_H
#define PROXY_MYSQL_FRONT_REGISTRY_H

#include <readgate/error.h>

#include "common/text.h"

struct client;
struct registry;

/* NULL if out of memory or randomness. */
struct registry *registry_new(void);
/* Accepts NULL. */
void registry_free(struct registry *registry);

/* Gives the client its id. False if out of memory. */
MUST_CHECK bool registry_add(struct registry *registry, struct client *client);
/* Call it before the client's call is abandoned. */
void registry_remove(struct registry *registry, struct client *client);
size_t registry_count(struct registry *registry);

/* Has the target's worker stop its query or close it. Another agent's connection gets the same
 * error as one that does not exist. */
MUST_CHECK bool registry_kill(struct registry *registry, const struct client *asker, uint64_t id,
                              bool query_only, struct rg_error *error);

#endif
