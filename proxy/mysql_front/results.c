#include "proxy/mysql_front/results.h"

#include "proxy/mysql_front/bounds.h"
#include "proxy/mysql_front/client.h"
#include "proxy/mysql_front/reply.h"

static struct client *client_of(struct caller *caller)
{
    return CONTAINER_OF(caller, struct client, caller);
}

static size_t keep_columns(struct caller *caller, const struct row_layout *layout)
{
    client_of(caller)->result.layout = layout;
    return 0;
}

static size_t send_columns(struct caller *caller, const struct row_layout *layout)
{
    reply_result_header(client_of(caller), layout, 0);
    return keep_columns(caller, layout);
}

static size_t send_row(struct caller *caller, const struct row *row, size_t room)
{
    struct client *client = client_of(caller);
    size_t len = row->payload.len;
    size_t size = PACKET_HEADER_SIZE + len;

    if (size > room)
        return size;

    struct buffer *out = client_output(client);
    client->result.last_row_at = out->len;
    client->result.last_row_sequence = client->sequence;
    packet_write(out, row->payload, &client->sequence);
    return size;
}

static void send_rows(struct caller *caller, const struct row_run *run)
{
    struct client *client = client_of(caller);

    packets_copy(client_output(client), run->packets, run->count, &client->sequence);
}

static void unsend_row(struct caller *caller)
{
    struct client *client = client_of(caller);

    client->output.len = client->result.last_row_at;
    client->sequence = client->result.last_row_sequence;
}

static bool send_rows_at_hand(struct caller *caller)
{
    struct client *client = client_of(caller);

    if (client->output.len >= FLUSH_BYTES)
        client_flush(client);
    if (client->phase == PHASE_BROKEN)
        client_proceed(client);
    client->result.paused = client->blocked || client->phase == PHASE_BROKEN;
    return !client->result.paused;
}

void results_resume(struct client *client)
{
    if (client->result.paused) {
        client->result.paused = false;
        call_resume(&client->caller);
    }
}

static void between_statements(struct client *client)
{
    client->result.layout = NULL;
    if (client->output.len >= FLUSH_BYTES)
        client_flush(client);
    if (client->output.len > MAX_UNREAD_BYTES)
        client->phase = PHASE_BROKEN;
    if (client->phase == PHASE_BROKEN) {
        buffer_clear(&client->output);
        client_proceed(client);
    }
}

static void end_statement(struct caller *caller, const struct call_outcome *outcome)
{
    struct client *client = client_of(caller);
    uint16_t status = outcome->more ? SERVER_MORE_RESULTS_EXIST : 0;

    if (outcome->error != NULL)
        reply_error(client, outcome->error);
    else if (client->result.layout != NULL)
        reply_eof(client, status);
    else
        reply_ok(client, status);
    if (outcome->more)
        between_statements(client);
    else
        client_proceed(client);
}

static size_t gather_row(struct caller *caller, const struct row *row, size_t room)
{
    struct client *client = client_of(caller);
    size_t size = PACKET_HEADER_SIZE + row->payload.len;

    if (size <= room)
        cursor_add(&client->statements, client->result.cursor, row->payload);
    return size;
}

static void ungather_row(struct caller *caller)
{
    struct client *client = client_of(caller);

    cursor_undo(&client->statements, client->result.cursor);
}

static void end_cursor(struct caller *caller, const struct call_outcome *outcome)
{
    struct client *client = client_of(caller);
    struct result *result = &client->result;
    struct rg_error error;

    if (outcome->error != NULL || result->layout == NULL) {
        cursor_close(&client->statements, result->cursor);
        end_statement(caller, outcome);
        return;
    }
    if (cursor_open(&client->statements, result->cursor, client->session->warning_count, &error))
        reply_result_header(client, result->layout, SERVER_STATUS_CURSOR_EXISTS);
    else
        reply_error(client, &error);
    client_proceed(client);
}

static void end_prepare(struct caller *caller, const struct call_outcome *outcome)
{
    struct client *client = client_of(caller);
    struct rg_error error;

    if (outcome->error != NULL) {
        end_statement(caller, outcome);
        return;
    }

    const struct statement *statement =
        statements_add(&client->statements, outcome->prepared, &error);
    if (statement != NULL)
        reply_prepared(client, statement->id, statement->bindings.count, client->result.layout);
    else
        reply_error(client, &error);
    client_proceed(client);
}

/* Only a faulty server has rows for LIMIT 0. */
static size_t refuse_row(struct caller *caller, const struct row *row, size_t room)
{
    (void)caller;
    (void)row;
    (void)room;
    return SIZE_MAX;
}

static void end_field_list(struct caller *caller, const struct call_outcome *outcome)
{
    struct client *client = client_of(caller);

    if (outcome->error != NULL)
        reply_error(client, outcome->error);
    else if (client->result.layout != NULL)
        reply_field_list(client, client->result.layout);
    else
        reply_eof(client, 0);
    client_proceed(client);
}

static void end_login(struct caller *caller, const struct call_outcome *outcome)
{
    struct client *client = client_of(caller);

    if (outcome->error != NULL)
        client_fail(client, outcome->error);
    else
        reply_ok(client, 0);
    client_proceed(client);
}

static bool kill_connection(struct caller *caller, uint64_t id, bool query_only,
                            struct rg_error *error)
{
    struct client *client = client_of(caller);

    return registry_kill(client->shard->registry, client, id, query_only, error);
}

static void start(struct client *client, const struct caller_ops *ops, struct statement *cursor,
                  const struct call_request *request)
{
    client->caller.ops = ops;
    client->result = (struct result){ .cursor = cursor };
    call_start(client->shard->worker, &client->caller, client->session, request);
}

void results_run(struct client *client, const struct call_request *request)
{
    static const struct caller_ops ops = {
        .columns = send_columns,
        .row = send_row,
        .rows = send_rows,
        .row_undo = unsend_row,
        .idle = send_rows_at_hand,
        .end = end_statement,
        .kill = kill_connection,
    };

    start(client, &ops, NULL, request);
}

void results_open_cursor(struct client *client, struct statement *statement,
                         const struct call_request *request)
{
    static const struct caller_ops ops = {
        .columns = keep_columns,
        .row = gather_row,
        .row_undo = ungather_row,
        .end = end_cursor,
        .kill = kill_connection,
    };

    start(client, &ops, statement, request);
}

void results_prepare(struct client *client, struct rg_text sql)
{
    static const struct caller_ops ops = { .columns = keep_columns, .end = end_prepare };

    client->caller.ops = &ops;
    client->result = (struct result){ 0 };
    call_prepare(client->shard->worker, &client->caller, client->session, sql);
}

void results_list_fields(struct client *client, struct rg_text sql)
{
    static const struct caller_ops ops = {
        .columns = keep_columns,
        .row = refuse_row,
        .end = end_field_list,
    };

    start(client, &ops, NULL, &(struct call_request){ .sql = sql });
}

void results_finish_login(struct client *client, struct rg_text sql)
{
    static const struct caller_ops ops = { .end = end_login };

    start(client, &ops, NULL, &(struct call_request){ .sql = sql });
}
