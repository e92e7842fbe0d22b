/* mysql_front.h: the MySQL protocol's server side, over all workers. */
#ifndef PROXY_MYSQL_FRONT_MYSQL_FRONT_H
#define PROXY_MYSQL_FRONT_MYSQL_FRONT_H

#include "proxy/call/worker.h"

struct mysql_front;

/* Listens on the settings' addresses. Call it before any loop runs. Borrows `workers`. */
struct mysql_front *mysql_front_open(struct worker *const *workers, size_t worker_count,
                                     struct rg_error *error);
/* On the thread of `worker`, after its access has changed: closes what has been revoked. */
void mysql_front_access_changed(struct mysql_front *front, struct worker *worker);
/* On the thread of `worker`: accepts no more, and closes each client once it has its answer. */
void mysql_front_drain(struct mysql_front *front, struct worker *worker);
/* From any thread. */
size_t mysql_front_client_count(struct mysql_front *front);
/* Once no loop runs: abandons the clients that are left. Accepts NULL. */
void mysql_front_close(struct mysql_front *front);

#endif
