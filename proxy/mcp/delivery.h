/* delivery.h: what a client sends in one piece, a message or a JSON-RPC batch, and the one reply to
 * it. Use it on the worker's thread. */
#ifndef PROXY_MCP_DELIVERY_H
#define PROXY_MCP_DELIVERY_H

#include "proxy/mcp/exchange.h"

struct open_request;

/* Zero it, set the first three members, and embed it in the transport's own state. */
struct delivery {
    struct worker *worker;
    /* Called once, perhaps before delivery_start returns, and may free the delivery. */
    void (*answered)(struct delivery *delivery);
    /* A notification in it cancels the request with this id, which may be of any delivery. */
    void (*cancels)(struct delivery *delivery, struct rg_text id);

    struct buffer reply; /* without a line break; empty if nothing is to be answered */
    struct buffer id;    /* of the request that `reply` answers; empty for a batch */
    enum rpc_code fault; /* RPC_OK for a result, and for a batch */
    bool modern;
    bool had_request;

    /* The rest is for delivery.c. */
    bool is_batch;
    bool held; /* it is being worked on, and must not be freed */
    LIST_HEAD(, open_request) requests;
};

/* `message` is borrowed only until this returns. */
void delivery_start(struct delivery *delivery, const struct mcp_client *client,
                    struct mcp_message *message);
/* Stops its request with this id, which gets no answer. False if it has none. */
bool delivery_withdraw(struct delivery *delivery, struct rg_text id);
/* Stops its queries, and answers each with the error CANCELLED. */
void delivery_cancel(struct delivery *delivery);
/* Stops its queries without an answer. */
void delivery_free(struct delivery *delivery);

#endif
