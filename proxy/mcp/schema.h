/* schema.h: the `schema` action, answered from the role's visible catalog. */
#ifndef PROXY_MCP_SCHEMA_H
#define PROXY_MCP_SCHEMA_H

#include "proxy/call/document.h"

struct schema_request {
    struct rg_text table;  /* or absent */
    struct rg_text search; /* or absent */
    uint64_t limit;        /* 0 if there is none */
};

/* Writes all of `document` but its end, so that the whole takes at most `room` bytes. Counts the
 * tables as the rows of `listing`. */
MUST_CHECK bool schema_list(struct document *document, const struct access_role *role,
                            const struct schema_request *request, size_t room,
                            struct lookup *listing, struct rg_error *error);
/* What the audit store shows in place of SQL. */
struct rg_text schema_describe_request(const struct schema_request *request, struct arena *arena);

#endif
