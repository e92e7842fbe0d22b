/* connections.h: the HTTP listener's connections, and the bounds on them that evhttp lacks: how
 * many there are, how long a client may take, and how much unfinished requests may hold. */
#ifndef PROXY_HTTP_CONNECTIONS_H
#define PROXY_HTTP_CONNECTIONS_H

#include <event2/http.h>

#include "common/buffer.h"
#include "proxy/call/worker.h"
#include "proxy/net/peer.h"

enum {
    HTTP_MAX_HEADER_BYTES = 16 * 1024,
    /* To send a whole request, or take a reply: before the first good token, and after it. */
    HTTP_STRANGER_TIMEOUT_S = 10,
    HTTP_TIMEOUT_S = 60,
    HTTP_MAX_HELD_BYTES = 64 * 1024 * 1024, /* by the unfinished requests of all connections */
};

/* The statuses that evhttp has no name for. */
enum {
    HTTP_ACCEPTED = 202,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_UNSUPPORTED_MEDIA_TYPE = 415,
    HTTP_TOO_MANY_REQUESTS = 429,
};

struct connections;

/* Embed one in whatever will answer a request later. */
struct http_waiter {
    /* The client has gone, and its connection and request with it. */
    void (*abandoned)(struct http_waiter *waiter);
};

enum http_reply_state {
    REPLY_NONE,
    REPLY_SOUND,
    REPLY_SPOILT, /* memory ran out while evhttp made it, or read its request */
};

struct http_connection {
    struct peer peer;
    uint32_t id;
    struct ssl_st *tls;             /* NULL in plain text */
    struct evhttp_request *request; /* that awaits its reply, or NULL */
    bool trusted;                   /* it has shown a good token */

    /* The rest is for connections.c. */
    struct connections *owner;
    struct evhttp_connection *evhttp;
    struct bufferevent *events;
    struct evbuffer_cb_entry *input_watch;
    struct http_waiter *waiter;
    int64_t waiting_since; /* for the client */
    size_t held_bytes;
    enum http_reply_state reply; /* to the newest request */
    struct event pause_over;
    int64_t pause; /* between evhttp's looks at a long input; 0 for a short one */
    TAILQ_ENTRY(http_connection) link;
};

/* Has `http` listen on the settings' address. */
struct connections *connections_open(struct worker *worker, struct evhttp *http,
                                     struct rg_error *error);
/* Only after evhttp_free. Accepts NULL. */
void connections_free(struct connections *connections);
/* Whether some request has not had all of its answer. */
bool connections_are_busy(const struct connections *connections);

/* The connection of a request that has just arrived. If it is NULL, memory had run out and the
 * request is refused. */
struct http_connection *connections_take_request(struct connections *connections,
                                                 struct evhttp_request *request);

/* NULL if the request has none. */
const char *http_header(const struct http_connection *connection, const char *name);
void http_add_header(const struct http_connection *connection, const char *name, const char *value);
/* Watches for the client's leaving until the reply. */
void http_wait(struct http_connection *connection, struct http_waiter *waiter);
/* `content_type` is NULL for an empty body. */
void http_reply(struct http_connection *connection, int status, const char *content_type,
                struct rg_text body);
void http_reply_out_of_memory(struct http_connection *connection);

#endif
