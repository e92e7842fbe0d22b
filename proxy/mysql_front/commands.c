#include "proxy/mysql_front/commands.h"

#include <inttypes.h>
#include <mysqld_error.h>
#include <stdio.h>

#include "common/error.h"
#include "proxy/base/clock.h"
#include "proxy/mysql_front/reply.h"

enum {
    OPTION_MULTI_STATEMENTS_ON = 0,
    OPTION_MULTI_STATEMENTS_OFF = 1,
};

static void reply_out_of_memory(struct client *client)
{
    struct rg_error error;

    error_out_of_memory(&error);
    reply_error(client, &error);
}

static void refuse_unknown(struct client *client, const char *what, uint64_t number)
{
    struct rg_error error;

    error_set(&error, RG_NOT_SUPPORTED, "%s %" PRIu64 " is not supported", what, number);
    error_set_number(&error, ER_UNKNOWN_COM_ERROR, "HY000");
    reply_error(client, &error);
}

/* Closes the client if they are not. */
static bool well_formed(struct client *client, const struct reader *arguments)
{
    if (arguments->failed)
        client_fail_malformed(client);
    return !arguments->failed;
}

/* In UTF-8. Absent, and answered, if memory ran out. */
static struct rg_text read_sql(struct client *client, struct reader *arguments)
{
    struct buffer *scratch = &client->shard->sql;
    struct rg_text sql =
        charset_decode(scratch, client->session->client_charset, reader_rest(arguments));

    if (!scratch->failed)
        return sql;
    reply_out_of_memory(client);
    return (struct rg_text){ NULL, 0 };
}

struct rg_text sql_around_name(struct client *client, const char *before, struct rg_text name,
                               const char *after)
{
    struct buffer *sql = &client->shard->sql;
    struct buffer scratch = { 0 };

    buffer_clear(sql);
    buffer_append_string(sql, before);
    buffer_append_quoted(sql, charset_decode(&scratch, client->session->client_charset, name), '`');
    buffer_append_string(sql, after);
    bool failed = sql->failed || scratch.failed;
    buffer_free(&scratch);
    return failed ? (struct rg_text){ NULL, 0 } : buffer_text(sql);
}

static void handle_quit(struct client *client, struct reader *arguments)
{
    (void)arguments;
    client->phase = PHASE_CLOSING;
}

static void handle_ping(struct client *client, struct reader *arguments)
{
    (void)arguments;
    reply_ok(client, 0);
}

static void handle_query(struct client *client, struct reader *arguments)
{
    const struct call_request request = {
        .sql = read_sql(client, arguments),
        .format = ROW_TEXT,
        .allow_multiple = client->allow_multiple,
    };

    if (request.sql.data != NULL)
        results_run(client, &request);
}

static void handle_init_db(struct client *client, struct reader *arguments)
{
    struct rg_text sql = sql_around_name(client, "USE ", reader_rest(arguments), "");

    if (sql.data == NULL)
        reply_out_of_memory(client);
    else
        results_run(client, &(struct call_request){ .sql = sql });
}

/* Some clients end the pattern with a NUL. */
static bool matches_all(struct rg_text pattern)
{
    for (size_t i = 0; i < pattern.len && pattern.data[i] != '\0'; i++) {
        if (pattern.data[i] != '%')
            return false;
    }
    return true;
}

static void handle_field_list(struct client *client, struct reader *arguments)
{
    struct rg_text table = reader_string(arguments);
    struct rg_text pattern = reader_rest(arguments);
    struct rg_error error;

    if (!well_formed(client, arguments))
        return;
    if (!matches_all(pattern)) {
        error_set(&error, RG_NOT_SUPPORTED, "COM_FIELD_LIST with a pattern is not supported");
        error_set_hint(&error, "use SHOW COLUMNS ... LIKE");
        reply_error(client, &error);
        return;
    }

    struct rg_text sql = sql_around_name(client, "SELECT * FROM ", table, " LIMIT 0");
    if (sql.data == NULL)
        reply_out_of_memory(client);
    else
        results_list_fields(client, sql);
}

static void handle_process_kill(struct client *client, struct reader *arguments)
{
    char sql[sizeof "KILL 4294967295"];

    (void)snprintf(sql, sizeof sql, "KILL %" PRIu32, (uint32_t)reader_uint(arguments, 4));
    if (well_formed(client, arguments))
        results_run(client, &(struct call_request){ .sql = text_of(sql) });
}

/* Counts only this connection: what other agents do is not its business. */
static void handle_statistics(struct client *client, struct reader *arguments)
{
    struct buffer *out = client_output(client);
    size_t begun = packet_begin(out);

    (void)arguments;
    buffer_printf(out, "Uptime: %" PRId64 "  Threads: 1  Questions: %" PRIu64,
                  (clock_steady() - client->shard->started_at) / SECOND,
                  atomic_load(&client->command_count));
    packet_end(out, begun, &client->sequence);
}

static void handle_set_option(struct client *client, struct reader *arguments)
{
    uint64_t option = reader_uint(arguments, 2);

    if (!well_formed(client, arguments))
        return;
    if (option != OPTION_MULTI_STATEMENTS_ON && option != OPTION_MULTI_STATEMENTS_OFF) {
        refuse_unknown(client, "option", option);
        return;
    }
    client->allow_multiple = option == OPTION_MULTI_STATEMENTS_ON;
    reply_eof(client, 0);
}

static void handle_reset_connection(struct client *client, struct reader *arguments)
{
    struct grant grant;
    struct rg_error error;

    (void)arguments;
    statements_clear(&client->statements);
    if (session_grant(client->session, client->shard->worker->access, &grant, &error) &&
        session_reset(client->session, &grant, &error))
        reply_ok(client, 0);
    else
        client_fail(client, &error);
}

static void handle_prepare(struct client *client, struct reader *arguments)
{
    struct rg_text sql = read_sql(client, arguments);

    client->statements.newest_id = 0;
    if (sql.data != NULL)
        results_prepare(client, sql);
}

/* NULL, and answered, if the packet is malformed or there is no such statement. */
static struct statement *require_statement(struct client *client, const struct reader *arguments,
                                           uint64_t id)
{
    struct rg_error error;

    if (!well_formed(client, arguments))
        return NULL;

    struct statement *statement = statements_find(&client->statements, (uint32_t)id);
    if (statement == NULL) {
        error_set(&error, RG_INVALID_QUERY, "Unknown prepared statement handler (%" PRIu64 ")", id);
        error_set_number(&error, ER_UNKNOWN_STMT_HANDLER, "HY000");
        reply_error(client, &error);
    }
    return statement;
}

static uint64_t fingerprint_of(struct client *client, const struct statement *statement)
{
    return prepared_fingerprint(client->shard->worker, client->session, statement->prepared);
}

static void open_cursor(struct client *client, struct statement *statement,
                        const struct call_request *request)
{
    statement->cursor.generation = client->shard->worker->access->generation;
    statement->cursor.fingerprint = fingerprint_of(client, statement);
    results_open_cursor(client, statement, request);
}

static void handle_execute(struct client *client, struct reader *arguments)
{
    uint64_t id = reader_uint(arguments, 4);
    bool wants_cursor = (reader_uint(arguments, 1) & CURSOR_TYPE_READ_ONLY) != 0;
    struct rg_error error;

    reader_bytes(arguments, 4); /* the iteration count, always 1 */
    struct statement *statement = require_statement(client, arguments, id);
    if (statement == NULL)
        return;

    struct call_request request = {
        .prepared = statement->prepared,
        .parameters = bindings_read(&statement->bindings, arguments,
                                    client->session->client_charset, &client->shard->arena, &error),
        .parameter_count = statement->bindings.count,
        .format = ROW_BINARY,
    };
    cursor_close(&client->statements, statement);
    if (!long_data_check(statement, &error) || request.parameters == NULL)
        reply_error(client, &error);
    else if (wants_cursor)
        open_cursor(client, statement, &request);
    else
        results_run(client, &request);
    long_data_drop(&client->statements, statement);
}

/* Rows that were gathered under an earlier policy are given only if it would give them now. */
static bool check_cursor(struct client *client, struct statement *statement, struct rg_error *error)
{
    struct cursor *cursor = &statement->cursor;
    uint64_t generation = client->shard->worker->access->generation;

    if (!cursor->open) {
        error_set(error, RG_INVALID_QUERY, "The statement (%" PRIu32 ") has no open cursor",
                  statement->id);
        error_set_number(error, ER_STMT_HAS_NO_OPEN_CURSOR, "HY000");
        return false;
    }
    if (cursor->generation != generation &&
        (cursor->fingerprint == 0 || cursor->fingerprint != fingerprint_of(client, statement))) {
        error_set(error, RG_REFUSED, "the policy has changed since the cursor was opened");
        error_set_hint(error, "execute the statement again");
        return false;
    }
    cursor->generation = generation;
    return true;
}

static void handle_fetch(struct client *client, struct reader *arguments)
{
    uint64_t id = reader_uint(arguments, 4);
    uint64_t wanted = reader_uint(arguments, 4);
    struct statement *statement = require_statement(client, arguments, id);
    struct rg_error error;

    if (statement == NULL)
        return;
    if (!check_cursor(client, statement, &error)) {
        cursor_close(&client->statements, statement);
        reply_error(client, &error);
        return;
    }

    uint16_t warning_count = statement->cursor.warning_count;
    for (; wanted > 0; wanted--) {
        struct rg_text row = cursor_next(&statement->cursor);
        if (row.data == NULL) {
            cursor_close(&client->statements, statement);
            reply_eof_with_warnings(client, warning_count, SERVER_STATUS_LAST_ROW_SENT);
            return;
        }
        packet_write(client_output(client), row, &client->sequence);
    }
    reply_eof_with_warnings(client, 0, SERVER_STATUS_CURSOR_EXISTS);
}

static void handle_long_data(struct client *client, struct reader *arguments)
{
    struct statement *statement =
        statements_find(&client->statements, (uint32_t)reader_uint(arguments, 4));
    size_t index = reader_uint(arguments, 2);

    if (well_formed(client, arguments) && statement != NULL)
        long_data_add(&client->statements, statement, index, reader_rest(arguments),
                      client->shard->worker->access->settings->max_request_bytes);
}

static void handle_statement_reset(struct client *client, struct reader *arguments)
{
    uint64_t id = reader_uint(arguments, 4);
    struct statement *statement = require_statement(client, arguments, id);

    if (statement == NULL)
        return;
    long_data_drop(&client->statements, statement);
    cursor_close(&client->statements, statement);
    reply_ok(client, 0);
}

static void handle_statement_close(struct client *client, struct reader *arguments)
{
    struct statement *statement =
        statements_find(&client->statements, (uint32_t)reader_uint(arguments, 4));

    if (well_formed(client, arguments) && statement != NULL)
        statements_remove(&client->statements, statement);
}

static void (*const handlers[])(struct client *client, struct reader *arguments) = {
    [COM_QUIT] = handle_quit,
    [COM_INIT_DB] = handle_init_db,
    [COM_QUERY] = handle_query,
    [COM_FIELD_LIST] = handle_field_list,
    [COM_STATISTICS] = handle_statistics,
    [COM_PROCESS_KILL] = handle_process_kill,
    [COM_PING] = handle_ping,
    [COM_CHANGE_USER] = login_change_user,
    [COM_STMT_PREPARE] = handle_prepare,
    [COM_STMT_EXECUTE] = handle_execute,
    [COM_STMT_SEND_LONG_DATA] = handle_long_data,
    [COM_STMT_CLOSE] = handle_statement_close,
    [COM_STMT_RESET] = handle_statement_reset,
    [COM_SET_OPTION] = handle_set_option,
    [COM_STMT_FETCH] = handle_fetch,
    [COM_RESET_CONNECTION] = handle_reset_connection,
};

void commands_run(struct client *client, struct rg_text payload)
{
    struct reader arguments = reader_of(payload);
    uint64_t command = reader_uint(&arguments, 1);

    if (!well_formed(client, &arguments))
        return;
    /* Only this thread writes it, so it needs no locked instruction. */
    atomic_store_explicit(&client->command_count, client->command_count + 1, memory_order_relaxed);
    if (command < COUNT_OF(handlers) && handlers[command] != NULL)
        handlers[command](client, &arguments);
    else
        refuse_unknown(client, "command", command);
    shard_forget_command(client->shard);
}
