/* state.h: the steps that change a session. Those that return false ran out of memory. */
#ifndef PROXY_SESSION_STATE_H
#define PROXY_SESSION_STATE_H

#include "common/error.h"
#include "proxy/session/session.h"

static inline const struct rg_catalog *grant_catalog(const struct grant *grant)
{
    return grant->role->datasource->catalog;
}

static inline enum rg_flavor grant_flavor(const struct grant *grant)
{
    return grant->role->datasource->settings->sqlite != NULL ? RG_SQLITE
                                                             : grant_catalog(grant)->flavor;
}

/* Whether there is a server, and its variables and collations are known. */
static inline bool grant_knows_server(const struct grant *grant)
{
    return grant->role->datasource->ready && grant_flavor(grant) != RG_SQLITE;
}

/* The global value on the server, or NULL. */
const char *server_variable(const struct grant *grant, const char *name);

/* Makes a field that the session owns a copy of `text`, or NULL if that is absent. */
MUST_CHECK bool state_set_string(const char **field, struct rg_text text);
/* `word` needs no escaping. */
MUST_CHECK bool state_set_quoted(struct session *session, enum server_setting setting,
                                 struct rg_text word);
/* A setting without its quotes; absent for the server's default. */
struct rg_text state_setting(const struct session *session, enum server_setting setting);

MUST_CHECK bool state_set_sql_mode(struct session *session, uint64_t mode);
MUST_CHECK bool state_set_default_sql_mode(struct session *session, const struct grant *grant);
void state_end_transaction(struct session *session);

#endif
