/* result.h: what a statement's result may be, and the columns that the client is shown. */
#ifndef PROXY_CALL_RESULT_H
#define PROXY_CALL_RESULT_H

#include "proxy/call/state.h"

/* Sets the caps for the turn's statement, whose rows come in the client's character set or else in
 * UTF-8. */
void result_allow(struct call *call, bool in_client_charset);

/* Gives the front the source's columns under the statement's own names. */
MUST_CHECK bool result_begin(struct call *call, const struct column *columns, size_t count,
                             struct rg_error *error);

#endif
