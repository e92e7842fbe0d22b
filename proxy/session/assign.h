/* assign.h: SET. Each assignment is honoured, or refused by name. */
#ifndef PROXY_SESSION_ASSIGN_H
#define PROXY_SESSION_ASSIGN_H

#include "proxy/session/session.h"

/* May leave the session half changed if it fails. */
MUST_CHECK bool session_assign(struct session *session, const struct grant *grant,
                               const struct rg_assignment *assignment, struct session_reply *reply,
                               struct rg_error *error);

#endif
