#include "proxy/session/visit.h"

#include "common/error.h"
#include "common/utf8.h"

bool visit_choose_role(struct grant *grant, struct rg_text datasource, struct rg_error *error)
{
    enum {
        SHOWN_ID_BYTES = 64
    };
    struct buffer ids = { 0 };

    grant->role = access_find_role(grant->agent, datasource);
    if (grant->role != NULL)
        return true;

    for (size_t i = 0; i < grant->agent->role_count; i++)
        buffer_printf(&ids, "%s%s", i > 0 ? ", " : "",
                      grant->agent->roles[i]->datasource->settings->id);
    error_set(error, RG_BAD_CONFIGURATION, "unknown datasource '%.*s'; this agent has: %.*s",
              TEXT_ARGS(utf8_cut(datasource, SHOWN_ID_BYTES)), TEXT_ARGS(buffer_text(&ids)));
    buffer_free(&ids);
    return false;
}

struct session *visit_open(const struct grant *grant, const struct session_origin *origin,
                           struct rg_error *error)
{
    const struct rg_catalog *visible = grant->role->visible;
    struct session *session = session_new(grant, origin, error);

    if (session == NULL || session->schema != NULL || visible->schema_count != 1 ||
        session_use(session, grant, text_of(visible->schemas[0].name), error))
        return session;
    session_free(session);
    return NULL;
}
