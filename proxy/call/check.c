#include "proxy/call/check.h"

#include "common/error.h"
#include "proxy/call/parameters.h"
#include "proxy/call/prepared.h"

enum {
    MAX_STATEMENTS = 1000
};

static bool has_binary_parameter(const struct call *call)
{
    const struct call_request *request = &call->request;

    for (size_t i = 0; i < request->parameter_count; i++) {
        if (parameter_is_bytes(&request->parameters[i], call->session->modes))
            return true;
    }
    return false;
}

static const struct rg_statement *ask_plugin(const struct call *call, const struct session *session,
                                             struct rg_text sql, struct rg_workspace *workspace,
                                             struct rg_error *error)
{
    const struct grant *grant = &call->turn.grant;
    const struct prepared *prepared = call->request.prepared;
    struct session_view view;

    session_view_init(&view, session, grant);
    struct rg_request request = {
        .sql = prepared != NULL ? prepared->sql : sql,
        .identity = &grant->agent->settings->identity,
        .schema = prepared != NULL ? prepared->schema : session->schema,
        .session = &view.plugin,
        .modes = prepared != NULL ? prepared->modes : session->modes,
        .max_rows = caps_max_rows(&grant->agent->settings->limits, call->request.max_rows),
        .select_limit = session->select_limit,
        .allow_multiple = call->request.allow_multiple,
        /* Where a front takes parameters with the SQL, a missing one is a wrong count. */
        .allow_parameters =
            prepared != NULL || call->request.queries_only || call->request.parameter_count > 0,
        .binary_parameters = has_binary_parameter(call),
    };
    return grant->access->plugin->check(grant->role->policy, &request, workspace, error);
}

/* The kept check serves while nothing that it depends on has changed. */
static const struct rg_statement *check_prepared(const struct call *call, struct rg_error *error)
{
    struct prepared *prepared = call->request.prepared;
    const struct session *session = call->session;
    uint64_t generation = call->turn.grant.access->generation;
    bool current = prepared->statement != NULL && prepared->generation == generation &&
                   prepared->select_limit == session->select_limit;
    bool binary = has_binary_parameter(call);

    if (current && !prepared->statement->reads_session && !(binary && prepared->statement->guarded))
        return prepared->statement;
    /* An earlier execution that is still being stopped may be using the kept one. */
    if (current || binary || prepared->references > 2)
        return ask_plugin(call, session, prepared->sql, call->workspace, error);

    prepared->generation = generation;
    prepared->select_limit = session->select_limit;
    prepared->statement = ask_plugin(call, session, prepared->sql, prepared->workspace, error);
    return prepared->statement;
}

/* SET STATEMENT: returns a copy of the session with the statement's assignments. */
static struct session *apply_overrides(struct call *call, const struct session *session,
                                       const struct rg_statement *statement, struct rg_error *error)
{
    struct rg_statement set = { .kind = RG_KIND_SET, .session = statement->session };
    struct session *copy = session_copy(session);
    struct session_reply reply;

    if (copy == NULL) {
        error_out_of_memory(error);
    } else if (!session_apply(copy, &call->turn.grant, &set, &call->arena, &reply, error)) {
        session_free(copy);
        copy = NULL;
    }
    return copy;
}

static bool has_overrides(const struct rg_statement *statement)
{
    return statement->kind != RG_KIND_SET && statement->session.assignment_count > 0;
}

/* A statement may change how the next is read, so each takes effect on `trial`. */
static bool try_statement(struct call *call, struct session *trial,
                          const struct rg_statement *statement, struct rg_error *error)
{
    struct session_reply reply;

    if (has_overrides(statement)) {
        struct session *overrides = apply_overrides(call, trial, statement, error);
        session_free(overrides);
        return overrides != NULL;
    }
    if (statement->kind != RG_KIND_SET && statement->kind != RG_KIND_USE)
        return true;
    return session_apply(trial, &call->turn.grant, statement, &call->arena, &reply, error);
}

static bool check_all(struct call *call, struct rg_error *error)
{
    struct session *trial = session_copy(call->session);
    struct rg_text sql = call->unread;
    bool passed = true;

    if (trial == NULL)
        return error_out_of_memory(error);
    for (size_t count = 0; passed && sql.len > 0; count++) {
        const struct rg_statement *statement = ask_plugin(call, trial, sql, call->workspace, error);
        passed = statement != NULL && try_statement(call, trial, statement, error);
        if (passed && count == MAX_STATEMENTS)
            passed = error_set(error, RG_TOO_COMPLEX, "a request may hold at most %d statements",
                               MAX_STATEMENTS);
        if (passed)
            sql = statement->rest;
    }
    session_free(trial);
    call->all_checked = passed;
    return passed;
}

static const struct rg_statement *check_next(struct call *call, struct rg_error *error)
{
    const struct session *session = call->session;

    if (call->request.prepared != NULL)
        return check_prepared(call, error);

    const struct rg_statement *statement =
        ask_plugin(call, session, call->unread, call->workspace, error);
    if (statement == NULL || statement->rest.len == 0 || call->all_checked)
        return statement;
    if (!check_all(call, error))
        return NULL;
    return ask_plugin(call, session, call->unread, call->workspace, error);
}

static bool suits_front(const struct call *call, const struct rg_statement *statement,
                        struct rg_error *error)
{
    enum rg_kind kind = statement->kind;
    bool changes_session = kind == RG_KIND_SET || kind == RG_KIND_USE ||
                           kind == RG_KIND_TRANSACTION || kind == RG_KIND_KILL;

    if (call->request.queries_only && changes_session)
        return error_set(error, RG_REFUSED, "only SELECT statements allowed, and SHOW or DESCRIBE");
    if (!call->prepares && statement->placeholder_count != call->request.parameter_count)
        return error_set(error, RG_PARAMETER_MISMATCH,
                         "the statement has %zu placeholders, but %zu parameters were given",
                         statement->placeholder_count, call->request.parameter_count);
    return true;
}

bool check_turn(struct call *call, struct rg_error *error)
{
    struct turn *turn = &call->turn;
    const struct session *session = call->session;
    const struct rg_statement *statement = check_next(call, error);

    if (statement == NULL || !suits_front(call, statement, error))
        return false;
    if (has_overrides(statement)) {
        turn->overrides = apply_overrides(call, session, statement, error);
        if (turn->overrides == NULL)
            return false;
    }
    turn->statement = statement;
    turn->rest = statement->rest;
    return true;
}
