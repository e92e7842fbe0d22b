/* connector.h: what libmariadb does on helper threads, since it blocks: logging in, and KILL. */
#ifndef PROXY_SOURCE_MYSQL_CONNECTOR_H
#define PROXY_SOURCE_MYSQL_CONNECTOR_H

#include "proxy/base/stream.h"
#include "proxy/source/mysql/servers.h"

/* A logged-in session, whose packets are ours to write and read from here on. */
struct link {
    MYSQL *mysql; /* owns the socket and its TLS state */
    struct stream stream;
    uint64_t max_packet;
    uint64_t server_identity; /* one address may stand for several servers */
    bool mariadb;
};

/* `abruptly` if the server may be in the middle of something. */
void link_close(struct link *link, bool abruptly);

/* The caller allocates it with malloc and fills in the first three fields. */
struct dial {
    struct host *host;
    struct loop *loop;
    /* Posted when the attempt is over; frees the dial. If the source is closed by then, the dial
     * frees itself. */
    struct loop_task done;
    struct link link; /* `mysql` is NULL on failure */
    struct rg_error error;
};

MUST_CHECK bool dial_start(struct dial *dial);

struct kill_order;

/* Sends KILL QUERY for `link`, which must never be lent again. NULL if that cannot be started. */
struct kill_order *kill_order_new(struct host *host, const struct link *link);
/* The query has ended. Accepts NULL. */
void kill_order_withdraw(struct kill_order *order);

#endif
