#include "proxy/source/mysql/requests.h"

#include "common/error.h"

enum {
    UNSIGNED_PARAMETER = 0x80
};

static size_t begin(struct exchange *exchange, enum enum_server_command command,
                    enum awaited awaited, enum purpose purpose)
{
    size_t packet = packet_begin(&exchange->output);

    write_uint(&exchange->output, command, 1);
    exchange->awaited = awaited;
    exchange->purpose = purpose;
    return packet;
}

static enum progress end(struct exchange *exchange, size_t packet)
{
    struct buffer *output = &exchange->output;
    uint8_t sequence = 0;

    if (output->failed)
        return PROGRESS_BROKEN;
    /* The server would hang up on it. */
    if (output->len - packet >= exchange->max_packet) {
        output->len = packet;
        applied_forget(&exchange->applied);
        exchange->failed = true;
        error_set(&exchange->error, RG_TOO_COMPLEX,
                  "the statement is over the server's max_allowed_packet of %llu bytes",
                  (unsigned long long)exchange->max_packet);
        return PROGRESS_FINISHED;
    }
    packet_end(output, packet, &sequence);
    return output->failed ? PROGRESS_BROKEN : PROGRESS_WAITING;
}

enum progress request_set(struct exchange *exchange)
{
    /* A prepared statement keeps the settings that it was prepared under. */
    if (!applied_has_settings(&exchange->applied, exchange->job))
        handles_clear(&exchange->handles, &exchange->output);

    size_t packet = begin(exchange, COM_QUERY, AWAIT_SET_REPLY, FOR_RESULT);
    applied_change(&exchange->applied, exchange->job, exchange->mariadb, &exchange->output);
    return end(exchange, packet);
}

enum progress request_query(struct exchange *exchange)
{
    size_t packet = begin(exchange, COM_QUERY, AWAIT_COLUMN_COUNT, FOR_RESULT);

    buffer_append_text(&exchange->output, exchange->job->sql);
    return end(exchange, packet);
}

enum progress request_prepare(struct exchange *exchange)
{
    size_t packet = begin(exchange, COM_STMT_PREPARE, AWAIT_PREPARE_REPLY, FOR_PREPARE);

    buffer_append_text(&exchange->output, exchange->job->sql);
    return end(exchange, packet);
}

static void write_parameters(struct buffer *output, const struct parameter *parameters,
                             size_t count)
{
    for (size_t first = 0; first < count; first += 8) {
        unsigned nulls = 0;
        for (size_t bit = 0; bit < 8 && first + bit < count; bit++)
            nulls |= (unsigned)(parameters[first + bit].value.data == NULL) << bit;
        write_uint(output, nulls, 1);
    }
    write_uint(output, 1, 1); /* the types follow */
    for (size_t i = 0; i < count; i++) {
        write_uint(output, parameters[i].type, 1);
        write_uint(output, parameters[i].is_unsigned ? UNSIGNED_PARAMETER : 0, 1);
    }
    for (size_t i = 0; i < count; i++) {
        if (parameters[i].value.data != NULL)
            write_value(output, parameters[i].type, parameters[i].value);
    }
}

enum progress request_execute(struct exchange *exchange)
{
    const struct job *job = exchange->job;
    struct buffer *output = &exchange->output;
    size_t packet = begin(exchange, COM_STMT_EXECUTE, AWAIT_COLUMN_COUNT, FOR_RESULT);

    handle_note_run(exchange->handle, job);
    write_uint(output, exchange->handle->id, 4);
    write_uint(output, CURSOR_TYPE_NO_CURSOR, 1);
    write_uint(output, 1, 4); /* iterations */
    if (job->parameter_count > 0)
        write_parameters(output, job->parameters, job->parameter_count);
    return end(exchange, packet);
}

enum progress request_show_warnings(struct exchange *exchange)
{
    size_t packet = begin(exchange, COM_QUERY, AWAIT_COLUMN_COUNT, FOR_WARNINGS);

    exchange->handle = NULL;
    buffer_append_string(&exchange->output, "SHOW WARNINGS");
    return end(exchange, packet);
}
