#include "proxy/call/record.h"

#include "common/error.h"
#include "common/utf8.h"
#include "proxy/base/clock.h"
#include "proxy/call/prepared.h"

/* A run that the client has not named is its connection. */
static struct rg_text connection_run_id(struct call *call)
{
    struct buffer *id = &call->worker->scratch;

    buffer_clear(id);
    buffer_append_string(id, call->session->front);
    buffer_append_text(id, buffer_text(&call->worker->run_infix));
    buffer_append_uint(id, call->session->connection_id);
    call->arena.failed |= id->failed;
    return buffer_text(id);
}

static struct rg_text given_or(struct rg_text given, const char *fallback)
{
    return given.len > 0 ? utf8_cut(given, MAX_RUN_ID_BYTES) : text_of(fallback);
}

static struct rg_text sql_as_sent(const struct call *call)
{
    const struct rg_statement *statement = call->turn.statement;

    if (call->request.prepared != NULL)
        return call->request.prepared->sql;
    return statement != NULL && call->all_checked ? statement->source : call->unread;
}

static void describe(struct call *call)
{
    const struct session *session = call->session;
    struct audit_record *record = &call->turn.record;
    struct rg_text run_id = given_or(call->request.run_id, session->run_id);

    record->run_id = arena_text(&call->arena, run_id.len > 0 ? run_id : connection_run_id(call));
    record->tool_call_id = given_or(call->request.tool_call_id, session->tool_call_id);
    record->agent = text_of(session->agent);
    record->datasource = text_of(session->datasource);
    record->front = text_of(session->front);
    record->client = text_of(session->client);
    record->sql = sql_as_sent(call);
    record->parameters = call->request.parameters;
    record->parameter_count = call->request.parameter_count;
    record->started_at = clock_wall();
    record->state = CALL_RUNNING;
}

bool record_begin(struct call *call, struct rg_error *error)
{
    const struct worker *worker = call->worker;
    const struct services *services = worker->services;
    struct turn *turn = &call->turn;

    describe(call);
    if (call->arena.failed)
        return error_out_of_memory(error);
    if (!budget_open(services->ledger, turn->grant.agent->settings, turn->record.run_id,
                     &turn->ticket, error))
        return false;
    turn->record.statement = turn->statement;
    turn->recording = audit_begin(services->audit, worker->loop->index, &turn->record, error);
    if (!turn->recording)
        budget_withdraw(&turn->ticket);
    return turn->recording;
}

static enum call_state state_after(const struct turn *turn, const struct rg_error *error)
{
    if (error == NULL)
        return CALL_SUCCEEDED;
    if (error->code == RG_TIMEOUT)
        return CALL_TIMED_OUT;
    if (turn->recording)
        return error->code == RG_CANCELLED ? CALL_CANCELLED : CALL_FAILED;
    return error->code == RG_UNAVAILABLE || error->code == RG_SERVER_ERROR ? CALL_FAILED
                                                                           : CALL_REJECTED;
}

static void describe_end(struct call *call, const struct rg_error *error)
{
    struct audit_record *record = &call->turn.record;
    const struct caps *caps = &call->caps;

    record->state = state_after(&call->turn, error);
    record->error = error;
    record->rows = caps->rows;
    record->bytes = caps->bytes;
    record->truncated = caps->cut;
    record->duration = clock_steady() - call->turn.started;
    record->result_layout = caps->allowance.max_source_bytes > 0 ? caps->layout : NULL;
    record->result_rows = buffer_text(&caps->source_rows);
    record->result_cut = caps->source_rows_cut;
}

/* A refused statement is a call too. False, with `failure`, if the agent may make no more. */
static bool charge_refusal(struct call *call, const struct rg_error *error,
                           struct rg_error *failure)
{
    struct turn *turn = &call->turn;
    bool is_the_statements_fault = state_after(turn, error) == CALL_REJECTED &&
                                   error->code != RG_OVER_BUDGET && error->code != RG_CANCELLED &&
                                   error->code != RG_AUDIT_UNAVAILABLE &&
                                   error->code != RG_OUT_OF_MEMORY;

    if (!is_the_statements_fault || turn->grant.agent == NULL)
        return true;
    if (!budget_open(call->worker->services->ledger, turn->grant.agent->settings,
                     turn->record.run_id, &turn->ticket, failure))
        return false;
    budget_close(&turn->ticket, 0);
    return true;
}

bool record_end(struct call *call, const struct rg_error *error, struct rg_error *failure)
{
    const struct services *services = call->worker->services;
    size_t worker = call->worker->loop->index;
    struct turn *turn = &call->turn;
    bool begun = turn->recording;
    bool charged = true;

    if (!begun) {
        describe(call);
        charged = charge_refusal(call, error, failure);
        turn->record.statement = NULL;
        begun = audit_begin(services->audit, worker, &turn->record, failure);
    }
    describe_end(call, charged ? error : failure);
    if (turn->recording)
        budget_close(&turn->ticket, turn->record.duration);
    turn->recording = false;
    if (turn->grant.agent != NULL)
        admission_count(services->admission, turn->grant.agent->slot, &turn->record);
    return begun && audit_end(services->audit, worker, &turn->record, failure) && charged;
}

void call_record_failed_login(struct worker *worker, const char *front, const char *client,
                              struct rg_text agent, const struct rg_error *reason)
{
    enum {
        MAX_NAME_BYTES = 256
    };
    struct audit *audit = worker->services->audit;
    struct rg_error failure;
    struct audit_record record = {
        .agent = utf8_cut(agent, MAX_NAME_BYTES),
        .front = text_of(front),
        .client = text_of(client),
        .started_at = clock_wall(),
        .state = CALL_REJECTED,
        .error = reason,
    };

    /* The login is refused either way, and the store logs its own trouble. */
    if (audit_begin(audit, worker->loop->index, &record, &failure))
        (void)!audit_end(audit, worker->loop->index, &record, &failure);
}
