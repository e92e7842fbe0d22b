#include "proxy/http/http_front.h"

#include <openssl/ssl.h>
#include <stdlib.h>

#include "common/error.h"
#include "proxy/http/connections.h"
#include "proxy/http/site.h"

struct http_front {
    struct worker *worker;
    struct http_routes routes;
    struct evhttp *http;
    struct connections *connections;
    bool draining;
};

static void serve_page(const struct http_front *front, struct http_connection *connection,
                       const struct http_page *page)
{
    enum evhttp_cmd_type method = evhttp_request_get_command(connection->request);
    struct buffer body = { 0 };

    if (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_HEAD) {
        http_add_header(connection, "Allow", "GET, HEAD");
        http_reply(connection, HTTP_BADMETHOD, HTTP_PLAIN_TEXT, TEXT("this page takes only GET\n"));
        return;
    }

    int status = page->write(front->routes.page_context, &body);
    if (body.failed)
        http_reply_out_of_memory(connection);
    else
        http_reply(connection, status, page->content_type, buffer_text(&body));
    buffer_free(&body);
}

static void route(const struct http_front *front, struct http_connection *connection)
{
    struct rg_text path =
        text_of(evhttp_uri_get_path(evhttp_request_get_evhttp_uri(connection->request)));

    if (text_equal(path, TEXT("/mcp")) || text_equal(path, TEXT("/mcp/"))) {
        if (front->draining)
            http_reply(connection, HTTP_SERVUNAVAIL, HTTP_PLAIN_TEXT,
                       TEXT("the gateway is stopping\n"));
        else
            front->routes.serve_mcp(front->routes.mcp_context, connection);
        return;
    }
    for (size_t i = 0; i < front->routes.page_count; i++) {
        if (text_equal(path, text_of(front->routes.pages[i].path))) {
            serve_page(front, connection, &front->routes.pages[i]);
            return;
        }
    }
    http_reply(connection, HTTP_NOTFOUND, HTTP_PLAIN_TEXT, TEXT("no such page; MCP is at /mcp\n"));
}

static void on_request(struct evhttp_request *request, void *context)
{
    const struct http_front *front = context;
    struct http_connection *connection = connections_take_request(front->connections, request);

    if (connection == NULL)
        return;
    if (front->draining)
        http_add_header(connection, "Connection", "close");

    X509 *certificate = connection->tls != NULL ? SSL_get_certificate(connection->tls) : NULL;
    struct arena arena = { 0 };
    if (site_admits(front->worker->access->settings, certificate, http_header(connection, "Host"),
                    http_header(connection, "Origin"), &arena))
        route(front, connection);
    else if (arena.failed)
        http_reply_out_of_memory(connection);
    else
        http_reply(connection, HTTP_FORBIDDEN, HTTP_PLAIN_TEXT,
                   TEXT("Host or Origin names another site; list your own in http_hosts\n"));
    arena_free(&arena);
}

struct http_front *http_front_open(struct worker *worker, const struct http_routes *routes,
                                   struct rg_error *error)
{
    struct http_front *front = calloc(1, sizeof *front);

    error_out_of_memory(error);
    if (front == NULL)
        return NULL;
    *front = (struct http_front){
        .worker = worker,
        .routes = *routes,
        .http = evhttp_new(worker->loop->base),
    };
    if (front->http != NULL)
        front->connections = connections_open(worker, front->http, error);
    if (front->connections == NULL) {
        http_front_close(front);
        return NULL;
    }
    evhttp_set_allowed_methods(front->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST |
                                                EVHTTP_REQ_PUT | EVHTTP_REQ_PATCH |
                                                EVHTTP_REQ_DELETE | EVHTTP_REQ_OPTIONS);
    evhttp_set_default_content_type(front->http, NULL);
    evhttp_set_gencb(front->http, on_request, front);
    return front;
}

void http_front_drain(struct http_front *front)
{
    front->draining = true;
}

bool http_front_is_busy(const struct http_front *front)
{
    return connections_are_busy(front->connections);
}

void http_front_close(struct http_front *front)
{
    if (front == NULL)
        return;
    if (front->http != NULL)
        evhttp_free(front->http);
    connections_free(front->connections);
    free(front);
}
