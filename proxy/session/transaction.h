/* transaction.h: transactions hold nothing here, but drivers act on their state and errors. */
#ifndef PROXY_SESSION_TRANSACTION_H
#define PROXY_SESSION_TRANSACTION_H

#include "proxy/session/session.h"

MUST_CHECK bool transaction_step(struct session *session, const struct rg_session_action *action,
                                 struct rg_error *error);

#endif
