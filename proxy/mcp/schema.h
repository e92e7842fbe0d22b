/* schema.h: the `schema` action, answered from the role's visible catalog. */
#ifndef PROXY_MCP_SCHEMA_H
#define PROXY_MCP_SCHEMA_H

#include "proxy/call/document.h"
#include "proxy/mcp/arguments.h"

struct schema_listing {
    uint64_t table_count;
    const char *truncation; /* NULL if no table is left out */
    struct rg_error error;  /* RG_OK unless there is nothing to show */
};

/* Writes all of `document` but its end, so that the whole takes at most `room` bytes. */
void schema_list(struct document *document, const struct access_role *role,
                 const struct tool_arguments *arguments, size_t room,
                 struct schema_listing *listing);
/* What the audit store shows in place of SQL. */
void schema_describe_request(struct buffer *out, const struct tool_arguments *arguments);

#endif
