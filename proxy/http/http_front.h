/* http_front.h: the HTTP listener, on one worker. Others supply what it serves. */
#ifndef PROXY_HTTP_HTTP_FRONT_H
#define PROXY_HTTP_HTTP_FRONT_H

#include "proxy/call/worker.h"

#define HTTP_PLAIN_TEXT "text/plain; charset=utf-8"

struct http_connection;
struct http_front;

/* Answers GET without a token. */
struct http_page {
    const char *path;
    const char *content_type;
    /* Returns the HTTP status. */
    int (*write)(void *context, struct buffer *body);
};

struct http_routes {
    const struct http_page *pages;
    size_t page_count;
    void *page_context;
    /* Answers a request for /mcp, now or later. */
    void (*serve_mcp)(void *context, struct http_connection *connection);
    void *mcp_context;
};

/* Listens on the settings' `http` address. Borrows what `routes` points to. Use it only on the
 * worker's thread. */
struct http_front *http_front_open(struct worker *worker, const struct http_routes *routes,
                                   struct rg_error *error);
/* Takes no more calls. */
void http_front_drain(struct http_front *front);
/* Whether some request has not had all of its answer. */
bool http_front_is_busy(const struct http_front *front);
/* Abandons what is left. Accepts NULL. */
void http_front_close(struct http_front *front);

#endif
