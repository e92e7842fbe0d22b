/* worker.h: what the calls on one event loop share. */
#ifndef PROXY_CALL_WORKER_H
#define PROXY_CALL_WORKER_H

#include "proxy/access/keeper.h"
#include "proxy/audit/audit.h"
#include "proxy/budget/budget.h"

/* What all workers share. Each is thread-safe. */
struct services {
    struct keeper *keeper;
    struct audit *audit;
    struct ledger *ledger;
    struct admission *admission;
    struct throttle *throttle; /* of logins, on every front */
};

struct worker {
    struct loop *loop;
    const struct services *services;
    /* Replaced between callbacks; take a reference to keep it for longer. */
    const struct access *access;

    /* The call path's own. */
    LIST_HEAD(, call) active_calls;
    LIST_HEAD(, call) spare_calls;
    size_t spare_call_count;
    struct buffer run_infix; /* random, so that unnamed runs differ between processes */
    struct buffer scratch;
};

/* NULL if out of memory. */
struct worker *worker_new(struct loop *loop, const struct services *services);
/* No call may be left. Accepts NULL. */
void worker_free(struct worker *worker);

/* Takes up the keeper's newest access. */
void worker_update_access(struct worker *worker);
void worker_cancel_run(struct worker *worker, const char *run_id);
/* Also counts calls that were answered while their query is still being stopped. */
bool worker_has_calls(const struct worker *worker);
/* Stops waiting for servers to end the queries that were stopped. */
void worker_give_up_calls(struct worker *worker);

#endif
