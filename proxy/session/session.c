#include "proxy/session/session.h"

#include <stdlib.h>

#include "common/information_schema.h"
#include "proxy/session/collation.h"
#include "proxy/session/sql_mode.h"
#include "proxy/session/state.h"

enum {
    OWNED_STRING_COUNT = 8 + SETTING_COUNT,
    MAX_SCHEMA_BYTES = 256,
};

struct owned_strings {
    const char **fields[OWNED_STRING_COUNT];
};

static struct owned_strings owned_strings(struct session *session)
{
    struct owned_strings owned = { { &session->client, &session->agent, &session->datasource,
                                     &session->schema, &session->run_id, &session->tool_call_id,
                                     &session->refused_mode, &session->user } };

    for (size_t i = 0; i < SETTING_COUNT; i++)
        owned.fields[OWNED_STRING_COUNT - 1 - i] = &session->server_settings.values[i];
    return owned;
}

static bool set_login_collation(struct session *session, const struct grant *grant,
                                enum charset charset)
{
    struct rg_collation collation = collation_by_id(grant, session->origin.collation_id, charset);

    if (session->results_charset == charset)
        session->results_collation = collation_mark(collation.id);
    return state_set_quoted(session, SETTING_COLLATION_CONNECTION, text_of(collation.name));
}

/* Agents may log in from anywhere, as an account at '%' may. */
static bool set_user(struct session *session)
{
    struct buffer user = { 0 };

    buffer_append_string(&user, session->agent);
    buffer_append_string(&user, "@%");
    bool done = !user.failed && state_set_string(&session->user, buffer_text(&user));
    buffer_free(&user);
    return done;
}

static bool set_login_values(struct session *session, const struct grant *grant, const char *client)
{
    const char *agent = grant->agent->settings->identity.agent;
    const char *datasource = grant->role->datasource->settings->id;
    const char *schema = grant_flavor(grant) == RG_SQLITE ? "main" : NULL;
    const char *charset = charset_name(session->client_charset);
    uint64_t asked_modes = session->origin.modes & SQL_MODE_LEXICAL;

    return state_set_string(&session->client, text_of(client)) &&
           state_set_string(&session->agent, text_of(agent)) && set_user(session) &&
           state_set_string(&session->datasource, text_of(datasource)) &&
           state_set_string(&session->schema, text_of(schema)) &&
           state_set_quoted(session, SETTING_CHARACTER_SET_RESULTS, text_of(charset)) &&
           set_login_collation(session, grant, session->client_charset) &&
           state_set_default_sql_mode(session, grant) &&
           (asked_modes == 0 || state_set_sql_mode(session, session->sql_mode | asked_modes));
}

struct session *session_new(const struct grant *grant, const struct session_origin *origin,
                            struct rg_error *error)
{
    enum charset charset;

    if (!collation_charset_by_id(grant, origin->collation_id, &charset)) {
        error_set(error, RG_BAD_SETTING, "the character set of collation %u is not supported",
                  origin->collation_id);
        error_set_number(error, 1115, "42000");
        error_set_hint(error, "use utf8mb4, utf8mb3, latin1, ascii or binary");
        return NULL;
    }
    struct session *session = malloc(sizeof *session);
    if (session == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    *session = (struct session){
        .front = origin->front,
        .connection_id = origin->connection_id,
        .client_charset = charset,
        .results_charset = charset,
        .select_limit = RG_NO_LIMIT,
        .status = SERVER_STATUS_AUTOCOMMIT,
        .origin = *origin,
        .grant = *grant,
        .generation = grant->access->generation,
        .has_server_defaults = grant->role->datasource->ready,
    };
    session->origin.client = NULL;
    for (size_t i = 0; i < KEPT_COUNT; i++)
        session->kept[i] = -1;
    if (!set_login_values(session, grant, origin->client)) {
        session_free(session);
        error_out_of_memory(error);
        return NULL;
    }
    return session;
}

void session_free(struct session *session)
{
    if (session == NULL)
        return;

    struct owned_strings owned = owned_strings(session);
    for (size_t i = 0; i < OWNED_STRING_COUNT; i++)
        free((char *)*owned.fields[i]);
    buffer_free(&session->savepoints);
    buffer_free(&session->warnings);
    free(session);
}

static bool unshare_buffer(struct buffer *buffer)
{
    struct rg_text shared = buffer_text(buffer);

    *buffer = (struct buffer){ 0 };
    if (shared.len > 0)
        buffer_append_text(buffer, shared);
    return !buffer->failed;
}

struct session *session_copy(const struct session *session)
{
    struct session *copy = malloc(sizeof *copy);

    if (copy == NULL)
        return NULL;
    *copy = *session;

    bool complete = unshare_buffer(&copy->savepoints);
    complete &= unshare_buffer(&copy->warnings);
    struct owned_strings owned = owned_strings(copy);
    for (size_t i = 0; i < OWNED_STRING_COUNT; i++) {
        struct rg_text shared = text_of(*owned.fields[i]);

        *owned.fields[i] = NULL;
        complete &= state_set_string(owned.fields[i], shared);
    }
    if (!complete) {
        session_free(copy);
        return NULL;
    }
    return copy;
}

void session_swap(struct session *a, struct session *b)
{
    struct session held = *a;

    *a = *b;
    *b = held;
}

bool session_reset(struct session *session, const struct grant *grant, struct rg_error *error)
{
    struct session_origin origin = session->origin;

    origin.client = session->client;
    struct session *fresh = session_new(grant, &origin, error);
    if (fresh == NULL)
        return false;

    bool done = state_set_string(&fresh->schema, text_of(session->schema));
    if (done)
        session_swap(session, fresh);
    session_free(fresh);
    return done || error_out_of_memory(error);
}

/* For a session that began before its server's catalog was read. The lexical flags stay, since the
 * client has been quoting its strings by them. */
static bool take_server_defaults(struct session *session, const struct grant *grant)
{
    uint64_t lexical = session->sql_mode & SQL_MODE_LEXICAL;
    enum charset charset;

    if (!session->chose_sql_mode &&
        (!state_set_default_sql_mode(session, grant) ||
         !state_set_sql_mode(session, (session->sql_mode & ~SQL_MODE_LEXICAL) | lexical)))
        return false;
    if (!session->chose_collation &&
        collation_charset_by_id(grant, session->origin.collation_id, &charset) &&
        !set_login_collation(session, grant, charset))
        return false;
    session->has_server_defaults = true;
    return true;
}

static bool renew_grant(struct session *session, const struct access *access,
                        struct rg_error *error)
{
    struct grant grant = { access, access_find_agent(access, text_of(session->agent)), NULL };

    if (grant.agent != NULL)
        grant.role = access_find_role(grant.agent, text_of(session->datasource));
    if (grant.role == NULL)
        return error_set(error, RG_ACCESS_DENIED, "agent '%s' no longer has access to '%s'",
                         session->agent, session->datasource);
    if (!session->has_server_defaults && grant.role->datasource->ready &&
        !take_server_defaults(session, &grant))
        return error_out_of_memory(error);
    session->grant = grant;
    session->generation = access->generation;
    return true;
}

bool session_grant(struct session *session, const struct access *access, struct grant *grant,
                   struct rg_error *error)
{
    if (session->generation != access->generation && !renew_grant(session, access, error))
        return false;
    *grant = session->grant;
    return true;
}

/* Its name as the catalog spells it, or absent. */
static struct rg_text find_schema(const struct grant *grant, struct rg_text name)
{
    const struct rg_catalog *visible = grant->role->visible;

    if (information_schema_is_named(name))
        return TEXT(INFORMATION_SCHEMA);
    /* Nothing can be told yet, and the name alone gives access to nothing. */
    if (!grant->role->datasource->ready)
        return name.len > 0 && name.len <= MAX_SCHEMA_BYTES ? name : (struct rg_text){ 0 };

    bool any_case = visible->flavor == RG_SQLITE || visible->lower_case_table_names != 0;
    for (size_t i = 0; i < visible->schema_count; i++) {
        struct rg_text schema = text_of(visible->schemas[i].name);

        if (any_case ? text_equal_ignoring_case(schema, name) : text_equal(schema, name))
            return schema;
    }
    return (struct rg_text){ 0 };
}

bool session_use(struct session *session, const struct grant *grant, struct rg_text schema,
                 struct rg_error *error)
{
    struct rg_text found = find_schema(grant, schema);

    if (found.data == NULL)
        return error_set(error, RG_NO_SUCH_SCHEMA, "Unknown database '%.*s'", TEXT_ARGS(schema));
    if (!state_set_string(&session->schema, found))
        return error_out_of_memory(error);
    return true;
}

bool session_begin_query(struct session *session, const struct rg_statement *statement,
                         struct rg_error *error)
{
    if (session->refused_mode != NULL) {
        error_set(error, RG_BAD_SETTING,
                  "the server's default sql_mode holds %s, which is not supported",
                  session->refused_mode);
        error_set_hint(error, "SET sql_mode without it, or have it taken out of the default");
        return false;
    }
    if (!(session->status & SERVER_STATUS_AUTOCOMMIT) && statement->read_count > 0)
        session->status |= SERVER_STATUS_IN_TRANS;
    return true;
}

const char *session_greeting_version(const struct access *access)
{
    for (size_t i = 0; i < access->datasource_count; i++) {
        const struct access_datasource *datasource = &access->datasources[i];

        if (datasource->settings->sqlite == NULL && datasource->ready)
            return datasource->catalog->version_text;
    }
    return "8.0.40-readgate";
}
