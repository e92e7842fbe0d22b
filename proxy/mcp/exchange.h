/* exchange.h: one MCP request and its reply, on any transport. Use it on the worker's thread. */
#ifndef PROXY_MCP_EXCHANGE_H
#define PROXY_MCP_EXCHANGE_H

#include "proxy/call/document.h"
#include "proxy/mcp/message.h"
#include "proxy/mcp/schema.h"

/* Who asks. Borrowed only until exchange_start returns. */
struct mcp_client {
    const struct access_agent *agent; /* of the worker's current access */
    struct session_origin origin;
    struct rg_text run_id; /* for a request that names none; if absent, the connection */
};

/* Zero it, set `worker` and `answered`, and embed it in the transport's request. */
struct exchange {
    struct worker *worker;
    /* Called once, perhaps before exchange_start returns, and may free the exchange. */
    void (*answered)(struct exchange *exchange);

    struct buffer id; /* as JSON */
    struct buffer
        reply; /* a whole message without a line break, once answered, unless it has failed */
    enum rpc_code fault; /* RPC_OK if the reply is a result */
    bool modern;

    struct caller caller;
    struct session *session;
    struct document document;
    struct schema_request schema_request;
    struct arena arena;
};

/* `message` is a request. Its id is taken, and the rest is borrowed only until this returns. */
void exchange_start(struct exchange *exchange, const struct mcp_client *client,
                    struct mcp_message *message);
/* Stops the query, if there is one, and answers with the error CANCELLED. */
void exchange_cancel(struct exchange *exchange);
/* Stops the query, if there is one, without an answer. */
void exchange_free(struct exchange *exchange);

#endif
