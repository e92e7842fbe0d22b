/* A call from its start to its answer. */
#include "proxy/call/call.h"

#include "common/error.h"
#include "common/map.h"
#include "proxy/base/clock.h"
#include "proxy/call/check.h"
#include "proxy/call/local.h"
#include "proxy/call/prepared.h"
#include "proxy/call/record.h"
#include "proxy/call/run.h"

static bool take_grant(struct call *call, struct rg_error *error)
{
    struct grant grant;

    if (call->arena.failed)
        return error_out_of_memory(error);
    if (call->request.run_id.len > MAX_RUN_ID_BYTES ||
        call->request.tool_call_id.len > MAX_RUN_ID_BYTES)
        return error_set(error, RG_BAD_SETTING, "a run id or tool call id has at most %d bytes",
                         MAX_RUN_ID_BYTES);
    if (!session_grant(call->session, call->worker->access, &grant, error))
        return false;
    access_ref(grant.access);
    call->turn.grant = grant;
    return true;
}

static bool await_catalog(struct call *call, struct rg_error *error)
{
    if (!call->catalog_awaited)
        return run_wait_for_catalog(call, error);
    *error = call->turn.grant.role->datasource->unavailable;
    return false;
}

static bool start_lookup(struct call *call, struct rg_error *error)
{
    const struct access_role *role = call->turn.grant.role;

    if (role->settings->role.profile == RG_PROFILE_STRICT)
        return error_set(error, RG_REFUSED, "the strict profile allows no schema discovery");
    return role->datasource->ready ? run_lookup(call, error) : await_catalog(call, error);
}

static bool start_statement(struct call *call, struct rg_error *error)
{
    if (!take_grant(call, error))
        return false;
    if (call->request.is_lookup)
        return start_lookup(call, error);

    const struct access_datasource *datasource = call->turn.grant.role->datasource;
    bool approved = check_turn(call, error);
    /* Until the catalog is known, no table is, and a refusal may only mean that. */
    if (!datasource->ready && (!approved || carries_sql(call->turn.statement)))
        return await_catalog(call, error);
    if (!approved)
        return false;
    if (!carries_sql(call->turn.statement))
        return run_locally(call, error);
    if (call->prepares)
        return run_job(call, JOB_DESCRIBE, error);
    return session_begin_query(call->session, call->turn.statement, error) &&
           run_job(call, JOB_RUN, error);
}

static void take_turn(struct call *call)
{
    /* A statement that has waited for the catalog keeps its deadline. */
    bool again = call->turn.started != 0 && !call->turn.answered;
    int64_t started = again ? call->turn.started : clock_steady();
    struct rg_error error;

    if (call->turn.started != 0) {
        turn_clear(&call->turn);
        caps_recycle(&call->caps);
    }
    call->turn.started = started;
    if (!start_statement(call, &error))
        call_answer(call, &error);
    else if (call->wait == WAITS_FOR_NOTHING)
        call_answer(call, NULL);
}

void call_leave(struct call *call)
{
    while (call->depth == 1 && call->wait == WAITS_FOR_NOTHING && call->caller != NULL)
        take_turn(call);
    if (--call->depth == 0 && call->wait == WAITS_FOR_NOTHING)
        call_release(call);
}

static void set_warning(struct session *session, struct rg_text level, const struct rg_error *error)
{
    struct warning warning = { level, text_of(error->message), error->number };

    session_set_warnings(session, &warning, 1);
}

/* Returns the error that the statement really ends in, or NULL. */
static const struct rg_error *settle(struct call *call, const struct rg_error *error,
                                     struct rg_error *failure)
{
    struct turn *turn = &call->turn;

    turn->answered = true;
    run_stop(call);
    if (error == NULL)
        error = caps_error(&call->caps);
    if (error != NULL && turn->before != NULL)
        session_swap(call->session, turn->before);
    if ((error != NULL || turn->recording) && !record_end(call, error, failure))
        return failure;
    return error;
}

static void detach(struct call *call)
{
    call->caller->call = NULL;
    call->caller = NULL;
    call->session = NULL;
}

void call_answer(struct call *call, const struct rg_error *error)
{
    struct turn *turn = &call->turn;
    struct caller *caller = call->caller;
    struct rg_error failure;

    if (turn->answered)
        return;
    struct call_outcome outcome = { .error = settle(call, error, &failure),
                                    .rows = call->caps.rows };
    outcome.audit_number = turn->record.number;
    if (outcome.error != NULL) {
        set_warning(call->session, TEXT("Error"), outcome.error);
    } else if (call->caps.cut) {
        set_warning(call->session, TEXT("Warning"), &call->caps.overflow);
        outcome.truncation = call->caps.overflow.message;
    } else if (call->prepares) {
        outcome.prepared = prepared_ref(call->request.prepared);
        outcome.prepared->placeholder_count = turn->statement->placeholder_count;
    }
    outcome.more = outcome.error == NULL && turn->rest.len > 0;
    call->unread = turn->rest;
    if (!outcome.more)
        detach(call);
    caller->ops->end(caller, &outcome);
}

static void copy_request(struct call *call, const struct call_request *request)
{
    struct arena *arena = &call->arena;

    call->request = *request;
    call->request.sql = arena_text(arena, request->sql);
    call->request.prepared = prepared_ref(request->prepared);
    call->request.run_id = arena_text(arena, request->run_id);
    call->request.tool_call_id = arena_text(arena, request->tool_call_id);
    if (request->parameter_count > 0)
        call->request.parameters =
            parameters_copy(arena, request->parameters, request->parameter_count);
    if (arena->failed)
        call->request.parameter_count = 0;
    call->unread = call->request.sql;
}

static struct call *open_call(struct worker *worker, struct session *session,
                              const struct call_request *request)
{
    struct call *call = call_acquire(worker);

    if (call == NULL)
        return NULL;
    call->caller = NULL;
    call->session = session;
    call->prepares = false;
    call->all_checked = false;
    call->catalog_awaited = false;
    copy_request(call, request);
    call_enter(call);
    return call;
}

static void begin(struct call *call, struct caller *caller)
{
    struct rg_error error;

    if (call == NULL) {
        error_out_of_memory(&error);
        caller->ops->end(caller, &(struct call_outcome){ .error = &error });
        return;
    }
    call->caller = caller;
    caller->call = call;
    call_leave(call);
}

void call_start(struct worker *worker, struct caller *caller, struct session *session,
                const struct call_request *request)
{
    begin(open_call(worker, session, request), caller);
}

void call_prepare(struct worker *worker, struct caller *caller, struct session *session,
                  struct rg_text sql)
{
    struct call_request request = { .prepared = prepared_new(worker->access->plugin, session, sql),
                                    .format = ROW_BINARY };
    struct call *call = request.prepared != NULL ? open_call(worker, session, &request) : NULL;

    prepared_free(request.prepared);
    if (call != NULL)
        call->prepares = true;
    begin(call, caller);
}

uint64_t prepared_fingerprint(struct worker *worker, struct session *session,
                              struct prepared *prepared)
{
    struct call *call = open_call(worker, session, &(struct call_request){ .prepared = prepared });
    uint64_t fingerprint = 0;
    struct rg_error error;

    if (call == NULL)
        return 0;
    call->prepares = true;
    if (take_grant(call, &error) && check_turn(call, &error)) {
        const struct rg_statement *statement = call->turn.statement;
        /* Only a query's SQL holds all of the policy that bears on its rows. */
        fingerprint = statement->kind == RG_KIND_QUERY ? text_hash(statement->sql) | 1
                                                       : worker->access->generation;
    }
    call_leave(call);
    return fingerprint;
}

void call_cancel(struct caller *caller)
{
    struct call *call = caller->call;
    struct rg_error error;

    if (call == NULL)
        return;
    error_set(&error, RG_CANCELLED, "the query was cancelled");
    call_enter(call);
    call_answer(call, &error);
    call_leave(call);
}

void call_abandon(struct caller *caller)
{
    struct call *call = caller->call;
    struct rg_error error;
    struct rg_error failure;

    if (call == NULL)
        return;
    error_set(&error, RG_CANCELLED, "the client went away");
    call_enter(call);
    if (!call->turn.answered)
        settle(call, &error, &failure);
    detach(call);
    call_leave(call);
}
