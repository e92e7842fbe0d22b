#include "proxy/call/local.h"

#include "common/error.h"
#include "proxy/call/record.h"
#include "proxy/call/result.h"
#include "proxy/call/run.h"

static bool send_reply(struct call *call, const struct session_reply *reply, struct rg_error *error)
{
    struct buffer *payload = &call->worker->scratch;

    if (reply->column_count == 0)
        return true;
    result_allow(call, false);
    if (!result_begin(call, reply->columns, reply->column_count, error))
        return false;
    for (size_t i = 0; i < reply->row_count && !call->prepares; i++) {
        buffer_clear(payload);
        row_join_text(payload, &call->turn.layout, reply->cells + i * reply->column_count);
        if (payload->failed)
            return error_out_of_memory(error);
        caps_row(&call->caps, call->caller, &(struct row){ .payload = buffer_text(payload) });
    }
    return true;
}

static bool kill_connection(struct call *call, struct rg_error *error)
{
    const struct rg_session_action *action = &call->turn.statement->session;
    struct caller *caller = call->caller;

    if (caller->ops->kill == NULL)
        return error_set(error, RG_NOT_SUPPORTED, "KILL works only over the MySQL protocol");
    session_set_warnings(call->session, NULL, 0);
    return caller->ops->kill(caller, action->connection_id, action->query_only, error);
}

static bool has_result(enum rg_kind kind)
{
    return kind == RG_KIND_VALUES || kind == RG_KIND_SHOW_WARNINGS ||
           kind == RG_KIND_SHOW_VARIABLES || kind == RG_KIND_SHOW_STATUS;
}

bool run_locally(struct call *call, struct rg_error *error)
{
    struct turn *turn = &call->turn;
    struct rg_statement statement = *turn->statement;
    struct session_reply reply;

    if (call->prepares && !has_result(statement.kind))
        return true;
    if (statement.kind == RG_KIND_KILL)
        return kill_connection(call, error);
    if (statement.kind == RG_KIND_SET) {
        turn->before = session_copy(call->session);
        if (turn->before == NULL)
            return error_out_of_memory(error);
    } else {
        /* Those of SET STATEMENT must not outlast it. */
        statement.session.assignment_count = 0;
    }
    if (!session_apply(call->session, &turn->grant, &statement, &call->arena, &reply, error))
        return false;
    if (reply.needs_server_check)
        return run_job(call, JOB_CONFIGURE, error);
    return send_reply(call, &reply, error);
}

bool run_lookup(struct call *call, struct rg_error *error)
{
    struct turn *turn = &call->turn;
    struct caps *caps = &call->caps;
    struct lookup lookup = { 0 };

    if (!record_begin(call, error) ||
        !call->caller->ops->look_up(call->caller, &turn->grant, &lookup, error))
        return false;
    if (turn->ticket.counts_rows && !budget_take_row(&turn->ticket, lookup.bytes, error))
        return false;
    caps->rows = lookup.rows;
    caps->bytes = lookup.bytes;
    caps->allowance.truncate = true;
    caps->cut = lookup.truncation != NULL;
    if (caps->cut)
        error_set(&caps->overflow, RG_OVER_CAP, "%s", lookup.truncation);
    return true;
}
