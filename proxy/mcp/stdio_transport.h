/* stdio_transport.h: MCP as lines on a pair of descriptors. */
#ifndef PROXY_MCP_STDIO_TRANSPORT_H
#define PROXY_MCP_STDIO_TRANSPORT_H

#include "proxy/call/worker.h"

/* Serves the settings' one agent, running the worker's loop until the input has ended and all is
 * answered, the output is closed, or SIGINT or SIGTERM arrives. */
MUST_CHECK bool stdio_serve(struct worker *worker, int input, int output, struct rg_error *error);

#endif
