/* tool.h: how the `execute` tool presents itself to an agent. */
#ifndef PROXY_MCP_TOOL_H
#define PROXY_MCP_TOOL_H

#include "common/buffer.h"
#include "proxy/access/access.h"

/* The tool's entry in `tools/list`, with this agent's datasources and caps. */
void tool_append_definition(struct buffer *out, const struct access_agent *agent);
/* Such as "MariaDB 10.11". */
void append_dialect(struct buffer *out, const struct access_datasource *datasource);

#endif
