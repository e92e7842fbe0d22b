/* message.h: JSON-RPC messages as MCP has them, in both of its generations. */
#ifndef PROXY_MCP_MESSAGE_H
#define PROXY_MCP_MESSAGE_H

#include "common/buffer.h"
#include "proxy/mcp/json_input.h"

#define MCP_MODERN_VERSION "2026-07-28"
#define MCP_SERVER_INFO "{\"name\":\"readgate\",\"version\":\"" READGATE_VERSION "\"}"

enum {
    MAX_REQUEST_ID_BYTES = 256,
    MAX_BATCH_MESSAGES = 32,
};

enum rpc_code {
    RPC_OK = 0,
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
    RPC_HEADER_MISMATCH = -32020,
    RPC_UNSUPPORTED_VERSION = -32022,
};

struct rpc_fault {
    enum rpc_code code;
    char message[512];
    struct rg_text requested_version; /* with RPC_UNSUPPORTED_VERSION */
};

struct mcp_message {
    struct buffer id;      /* as JSON; empty unless this is a request */
    struct rg_text method; /* absent in a response, which is never awaited and is ignored */
    const cJSON *params;   /* an object, or NULL */
    const cJSON *meta;
    struct rg_text version; /* that `_meta` names, or absent */
    bool modern;            /* of the stateless generation, or of a later one */
    const cJSON *batch;     /* the first member, if this is a batch; then nothing above is set */
    cJSON *root;
    struct arena arena;
};

/* Free the message whatever this returns: a fault's reply needs its id. */
MUST_CHECK bool message_read(struct mcp_message *message, struct rg_text text,
                             struct rpc_fault *fault);
/* The same for a member of a batch, which must outlive `message`. */
MUST_CHECK bool message_read_member(struct mcp_message *message, const cJSON *member,
                                    struct rpc_fault *fault);
void message_free(struct mcp_message *message);

/* Appends the id of the request that `message` cancels, and returns whether there is one. */
bool message_cancels(struct mcp_message *message, struct buffer *id);

/* Whether `version` is one of those that begin with `initialize`. */
bool version_has_handshake(struct rg_text version);
/* The answer to a client that offers `version` in `initialize`. */
struct rg_text version_negotiate(struct rg_text version);
/* A JSON array. */
void append_supported_versions(struct buffer *out);

/* These return false. */
bool fault_set(struct rpc_fault *fault, enum rpc_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);
bool fault_out_of_memory(struct rpc_fault *fault);
bool fault_unsupported_version(struct rpc_fault *fault, struct rg_text version);
/* The start of a client's text, for a fault to quote. */
struct rg_text fault_excerpt(struct rg_text text);

/* `id` is empty if it could not be read. */
void reply_fault(struct buffer *out, struct rg_text id, const struct rpc_fault *fault);
/* Write the result's members between these two. */
void reply_begin(struct buffer *out, struct rg_text id, bool modern);
void reply_end(struct buffer *out);

#endif
