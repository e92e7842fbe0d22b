/* http_headers.h: what MCP asks of a request's HTTP headers. */
#ifndef PROXY_MCP_HTTP_HEADERS_H
#define PROXY_MCP_HTTP_HEADERS_H

#include "proxy/http/connections.h"
#include "proxy/mcp/message.h"

/* Both texts are empty unless the request has a token of the right form. */
struct bearer_token {
    struct rg_text agent;
    struct rg_text secret;
    bool present;
};

struct bearer_token headers_token(const struct http_connection *connection);
bool headers_announce_json(const struct http_connection *connection);
/* The stateless generation repeats parts of the body in headers, for those who route by them. */
MUST_CHECK bool headers_match(const struct http_connection *connection, struct mcp_message *message,
                              struct rpc_fault *fault);

#endif
