/* record.h: a statement's audit record and its hold on the budgets. */
#ifndef PROXY_CALL_RECORD_H
#define PROXY_CALL_RECORD_H

#include "proxy/call/state.h"

/* For an approved statement, before anything runs. */
MUST_CHECK bool record_begin(struct call *call, struct rg_error *error);

/* Ends the record, or makes one for a statement that was refused. `error` is NULL on success. If
 * this fails, nothing but `failure` may be sent. */
MUST_CHECK bool record_end(struct call *call, const struct rg_error *error,
                           struct rg_error *failure);

#endif
