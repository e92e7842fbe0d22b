/* http_transport.h: MCP's Streamable HTTP transport, with a bearer token of NAME:SECRET. Every
 * reply is one JSON object, since the tool has nothing to say before its result. */
#ifndef PROXY_MCP_HTTP_TRANSPORT_H
#define PROXY_MCP_HTTP_TRANSPORT_H

#include "proxy/http/connections.h"

struct http_transport;

/* NULL if out of memory. */
struct http_transport *http_transport_new(struct worker *worker);
/* After the connections have been closed. Accepts NULL. */
void http_transport_free(struct http_transport *transport);
/* Answers the connection's request, now or later. `context` is the transport. */
void http_transport_serve(void *context, struct http_connection *connection);

#endif
