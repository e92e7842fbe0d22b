/* arguments.h: what a client passes to the `execute` tool. */
#ifndef PROXY_MCP_ARGUMENTS_H
#define PROXY_MCP_ARGUMENTS_H

#include "proxy/mcp/message.h"
#include "proxy/wire/row.h"

enum tool_action {
    ACTION_QUERY,
    ACTION_SCHEMA,
};

/* Borrows from the message. A text that is missing, null or empty is absent, except for `sql`. */
struct tool_arguments {
    enum tool_action action;
    struct rg_text sql;
    struct rg_text datasource;
    struct rg_text table;
    struct rg_text search;
    struct rg_text run_id;
    struct rg_text tool_call_id;
    const struct parameter *parameters;
    size_t parameter_count;
    uint64_t limit; /* 0 if there is none */
};

/* Reads a `tools/call` request. */
MUST_CHECK bool arguments_read(struct tool_arguments *arguments, struct mcp_message *message,
                               struct rpc_fault *fault);

#endif
