/* upstream.h: one connection to a server, on one loop: moves an exchange's bytes, and stops a
 * query that nobody waits for. */
#ifndef PROXY_SOURCE_MYSQL_UPSTREAM_H
#define PROXY_SOURCE_MYSQL_UPSTREAM_H

#include "proxy/source/mysql/connector.h"
#include "proxy/source/mysql/exchange.h"

enum {
    UPSTREAM_SCRATCH_SIZE = 256 * 1024
};

struct upstream;

/* Whoever lends connections. Both calls come from the loop, never from a function below. */
struct lender {
    struct loop *loop;
    char *scratch; /* UPSTREAM_SCRATCH_SIZE bytes, which all its connections read into */
    /* The job is over: call exchange_end. */
    void (*finished)(struct upstream *upstream);
    /* Lent or not, the connection is gone: free it. */
    void (*lost)(struct upstream *upstream);
};

struct upstream {
    struct exchange exchange;
    struct lender *lender;
    struct host *host;
    struct link link;
    bool spent; /* a KILL may still be on its way, so it must not be lent again */
    LIST_ENTRY(upstream) in_pool;

    struct event readable;
    struct event writable;
    struct event patience;
    enum progress verdict; /* reached outside the read callback, which acts on it */
    bool paused;
    size_t output_sent;
    struct buffer unread;
    struct kill_order *kill_order;
};

/* Takes `link`, also on failure. */
struct upstream *upstream_new(struct lender *lender, struct host *host, struct link *link);
void upstream_free(struct upstream *upstream);

void upstream_run(struct upstream *upstream, struct job *job);
void upstream_resume(struct upstream *upstream);
void upstream_stop(struct upstream *upstream);
/* Gives the connection up; `lost` follows. */
void upstream_break(struct upstream *upstream);

#endif
