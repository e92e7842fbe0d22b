/* local.h: the statements that the gateway answers by itself. */
#ifndef PROXY_CALL_LOCAL_H
#define PROXY_CALL_LOCAL_H

#include "proxy/call/state.h"

/* Carries out the turn's statement, or only gives its columns if the call prepares it. A new
 * setting may leave the call waiting for the server's verdict. */
MUST_CHECK bool run_locally(struct call *call, struct rg_error *error);
/* Has the front answer a lookup, and charges that to the budgets. */
MUST_CHECK bool run_lookup(struct call *call, struct rg_error *error);

#endif
