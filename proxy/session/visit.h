/* visit.h: the session of a front that makes one call at a time and has no USE. */
#ifndef PROXY_SESSION_VISIT_H
#define PROXY_SESSION_VISIT_H

#include "proxy/session/session.h"

/* Sets the role in `grant`, whose access and agent are given: the one on `datasource`, or the
 * agent's first if that is absent. False, with the ids that there are, for an unknown one. */
MUST_CHECK bool visit_choose_role(struct grant *grant, struct rg_text datasource,
                                  struct rg_error *error);
/* If the role sees just one schema, the session starts in it. */
struct session *visit_open(const struct grant *grant, const struct session_origin *origin,
                           struct rg_error *error);

#endif
