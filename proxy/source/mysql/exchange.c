#include "proxy/source/mysql/exchange.h"

#include <mysqld_error.h>

#include "common/error.h"
#include "proxy/source/mysql/requests.h"

enum {
    EOF_PACKET_MAX_LEN = 8,
    DEFINITION_TAIL_LEN = 12,
    MAX_COLUMNS = UINT16_MAX,
    MAX_WARNINGS = 1024,
    KEPT_BUFFER_CAPACITY = 16 * 1024,
    PROGRESS_REPORT = 0xffff,
    MYSQL_CLIENT_INTERACTION_TIMEOUT = 4031,
};

void exchange_init(struct exchange *exchange, bool mariadb, uint64_t max_packet)
{
    *exchange = (struct exchange){ .mariadb = mariadb, .max_packet = max_packet };
    handles_init(&exchange->handles);
}

void exchange_clear(struct exchange *exchange)
{
    handles_clear(&exchange->handles, &exchange->output);
    applied_forget(&exchange->applied);
    buffer_free(&exchange->output);
    buffer_free(&exchange->definitions);
    buffer_free(&exchange->columns);
    buffer_free(&exchange->shortener.row);
    arena_free(&exchange->arena);
}

static enum progress run_job(struct exchange *exchange)
{
    const struct job *job = exchange->job;

    if (exchange->stopped || job->kind == JOB_CONFIGURE)
        return PROGRESS_FINISHED;
    if (job->kind == JOB_DESCRIBE)
        return request_prepare(exchange);
    if (job->format == ROW_TEXT)
        return request_query(exchange);
    exchange->handle = handles_find(&exchange->handles, job);
    return exchange->handle != NULL ? request_execute(exchange) : request_prepare(exchange);
}

enum progress exchange_begin(struct exchange *exchange, struct job *job)
{
    exchange->job = job;
    exchange->stopped = false;
    exchange->delivered = false;
    exchange->failed = false;
    exchange->warning_count = 0;
    exchange->reported_warning_count = 0;
    return applied_suits(&exchange->applied, job) ? run_job(exchange) : request_set(exchange);
}

void exchange_end(struct exchange *exchange, struct report *report)
{
    size_t listed = exchange->warning_count;
    size_t reported = exchange->reported_warning_count;

    report->outcome = (struct job_outcome){ NULL, exchange->warnings, listed,
                                            reported > listed ? reported - listed : 0 };
    if (exchange->failed) {
        report->error = exchange->error;
        report->outcome.error = &report->error;
    }
    report->arena = exchange->arena;
    exchange->arena = (struct arena){ 0 };
    exchange->warnings = NULL;
    exchange->job = NULL;
    exchange->handle = NULL;
    exchange->awaited = AWAIT_NOTHING;
    handles_trim(&exchange->handles, &exchange->output);
    buffer_recycle(&exchange->definitions, KEPT_BUFFER_CAPACITY);
    buffer_recycle(&exchange->shortener.row, 0);
}

bool exchange_is_starved(const struct exchange *exchange)
{
    return exchange->output.failed || exchange->definitions.failed || exchange->columns.failed ||
           exchange->shortener.row.failed || exchange->arena.failed ||
           (exchange->handle != NULL && exchange->handle->definitions.failed);
}

static bool is_eof(struct rg_text payload)
{
    return (unsigned char)payload.data[0] == MARK_EOF && payload.len <= EOF_PACKET_MAX_LEN;
}

/* The server's last words before it closes the connection. */
static bool is_farewell(uint16_t number)
{
    return number == ER_SERVER_SHUTDOWN || number == ER_CONNECTION_KILLED ||
           number == MYSQL_CLIENT_INTERACTION_TIMEOUT ||
           (number >= ER_ABORTING_CONNECTION && number <= ER_NET_WRITE_INTERRUPTED);
}

static enum progress on_error(struct exchange *exchange, struct rg_text payload)
{
    struct reader fields = reader_of(payload);

    reader_uint(&fields, 1);
    uint16_t number = (uint16_t)reader_uint(&fields, 2);
    if (number == PROGRESS_REPORT)
        return PROGRESS_WAITING;
    reader_uint(&fields, 1);
    struct rg_text sqlstate = reader_bytes(&fields, SQLSTATE_LENGTH);
    struct rg_text message = reader_rest(&fields);
    if (fields.failed || is_farewell(number) || exchange->awaited == AWAIT_NOTHING)
        return PROGRESS_BROKEN;

    bool of_settings = exchange->awaited == AWAIT_SET_REPLY;
    exchange->failed = true;
    error_set(&exchange->error, of_settings ? RG_BAD_SETTING : RG_SERVER_ERROR, "%.*s",
              TEXT_ARGS(message));
    error_set_number(&exchange->error, number, sqlstate.data);
    if (of_settings)
        applied_forget(&exchange->applied);
    /* MariaDB may count definitions as sent that the error replaced. */
    if (exchange->handle != NULL || number == ER_MAX_PREPARED_STMT_COUNT_REACHED)
        handles_clear(&exchange->handles, &exchange->output);
    return PROGRESS_FINISHED;
}

static struct buffer *definitions_of(struct exchange *exchange)
{
    return exchange->handle != NULL ? &exchange->handle->definitions : &exchange->definitions;
}

/* MariaDB puts extended metadata in the middle, so the fixed fields are found from the end. */
static bool read_definition(struct rg_text definition, struct column *column)
{
    if (definition.len < DEFINITION_TAIL_LEN)
        return false;

    struct reader names = reader_of(definition);
    struct reader tail = { definition.data + definition.len - DEFINITION_TAIL_LEN,
                           DEFINITION_TAIL_LEN, false };
    for (int before_label = 0; before_label < 4; before_label++)
        reader_text(&names);
    *column = (struct column){ .names.label = reader_text(&names) };
    column->collation = (uint16_t)reader_uint(&tail, 2);
    column->length = (uint32_t)reader_uint(&tail, 4);
    column->type = (uint8_t)reader_uint(&tail, 1);
    column->flags = (uint16_t)reader_uint(&tail, 2);
    column->decimals = (uint8_t)reader_uint(&tail, 1);
    return !names.failed;
}

static struct column *columns_of(const struct exchange *exchange)
{
    return (struct column *)(void *)exchange->columns.data;
}

static bool read_definitions(struct exchange *exchange)
{
    const struct buffer *saved = definitions_of(exchange);
    struct reader definitions = reader_of(buffer_text(saved));

    if (saved->failed ||
        buffer_reserve(&exchange->columns, exchange->column_count * sizeof(struct column)) == NULL)
        return false;
    for (size_t i = 0; i < exchange->column_count; i++) {
        if (!read_definition(reader_text(&definitions), &columns_of(exchange)[i]))
            return false;
    }
    return definitions.left == 0;
}

/* As late as possible, since until then the job can still move to another host. */
static void deliver_columns(struct exchange *exchange)
{
    if (exchange->delivered || exchange->stopped)
        return;
    exchange->delivered = true;
    exchange->job->sink->columns(exchange->job, columns_of(exchange), exchange->column_count);
}

static enum progress on_prepare_reply(struct exchange *exchange, struct rg_text payload)
{
    const struct job *job = exchange->job;
    struct reader fields = reader_of(payload);
    uint64_t mark = reader_uint(&fields, 1);
    uint32_t id = (uint32_t)reader_uint(&fields, 4);

    exchange->column_count = reader_uint(&fields, 2);
    size_t parameter_count = reader_uint(&fields, 2);
    if (fields.failed || mark != MARK_OK || exchange->column_count == 0)
        return PROGRESS_BROKEN;
    exchange->awaited =
        parameter_count > 0 ? AWAIT_PARAMETER_DEFINITIONS : AWAIT_COLUMN_DEFINITIONS;
    if (job->kind == JOB_RUN && parameter_count != job->parameter_count)
        return PROGRESS_BROKEN;
    /* What a client has had described, it is about to run. One handle is enough for that. */
    if (job->kind == JOB_DESCRIBE && handles_find(&exchange->handles, job) != NULL) {
        write_statement_close(&exchange->output, id);
        return PROGRESS_WAITING;
    }
    exchange->handle = handles_add(&exchange->handles, job->sql, id, parameter_count);
    exchange->arena.failed |= exchange->handle == NULL;
    return exchange->handle != NULL ? PROGRESS_WAITING : PROGRESS_BROKEN;
}

static enum progress on_column_count(struct exchange *exchange, struct rg_text payload)
{
    struct reader fields = reader_of(payload);

    exchange->column_count = reader_length(&fields);
    bool definitions_follow = fields.left == 0 || reader_uint(&fields, 1) != 0;
    if (fields.failed || exchange->column_count == 0 || exchange->column_count > MAX_COLUMNS)
        return PROGRESS_BROKEN;
    if (definitions_follow)
        buffer_clear(definitions_of(exchange));
    exchange->awaited = AWAIT_COLUMN_DEFINITIONS;
    return PROGRESS_WAITING;
}

static enum progress on_definition(struct exchange *exchange, struct rg_text payload)
{
    if (!is_eof(payload)) {
        write_text(definitions_of(exchange), payload);
        return definitions_of(exchange)->len <= PACKET_MAX_PAYLOAD ? PROGRESS_WAITING
                                                                   : PROGRESS_BROKEN;
    }
    if (!read_definitions(exchange))
        return PROGRESS_BROKEN;
    if (exchange->purpose != FOR_PREPARE) {
        exchange->awaited = AWAIT_ROWS;
        return PROGRESS_WAITING;
    }
    if (exchange->job->kind == JOB_RUN)
        return exchange->stopped ? PROGRESS_FINISHED : request_execute(exchange);
    deliver_columns(exchange);
    return PROGRESS_FINISHED;
}

static enum progress on_warning(struct exchange *exchange, struct rg_text payload)
{
    struct reader cells = reader_of(payload);
    struct arena *arena = &exchange->arena;
    uint64_t number;

    if (exchange->warning_count == MAX_WARNINGS)
        return PROGRESS_WAITING;
    struct rg_text level = arena_text(arena, reader_text(&cells));
    bool numbered = text_to_uint(reader_text(&cells), &number);
    struct rg_text message = arena_text(arena, reader_text(&cells));
    exchange->warnings =
        arena_extend(arena, exchange->warnings, exchange->warning_count, sizeof(struct warning));
    if (cells.failed || !numbered || arena->failed)
        return PROGRESS_BROKEN;
    exchange->warnings[exchange->warning_count++] =
        (struct warning){ level, message, (uint16_t)number };
    return PROGRESS_WAITING;
}

static enum progress on_end_of_rows(struct exchange *exchange, struct rg_text payload)
{
    struct reader fields = reader_of(payload);

    if (exchange->purpose == FOR_WARNINGS)
        return PROGRESS_FINISHED;
    reader_uint(&fields, 1);
    exchange->reported_warning_count = reader_uint(&fields, 2);
    if (fields.failed)
        return PROGRESS_BROKEN;
    deliver_columns(exchange);
    if (exchange->reported_warning_count > 0 && exchange->job->wants_warnings && !exchange->stopped)
        return request_show_warnings(exchange);
    return PROGRESS_FINISHED;
}

static enum progress on_row(struct exchange *exchange, struct rg_text payload)
{
    if (exchange->purpose == FOR_WARNINGS)
        return on_warning(exchange, payload);
    deliver_columns(exchange);
    if (!exchange->stopped)
        exchange->job->sink->row(exchange->job, &(struct row){ .payload = payload });
    return PROGRESS_WAITING;
}

static enum progress on_packet(struct exchange *exchange, struct rg_text payload)
{
    if (payload.len == 0)
        return PROGRESS_BROKEN;
    if ((unsigned char)payload.data[0] == MARK_ERROR)
        return on_error(exchange, payload);
    if (exchange->awaited == AWAIT_ROWS)
        return is_eof(payload) ? on_end_of_rows(exchange, payload) : on_row(exchange, payload);

    switch (exchange->awaited) {
    case AWAIT_SET_REPLY:
        return payload.data[0] == MARK_OK ? run_job(exchange) : PROGRESS_BROKEN;
    case AWAIT_PREPARE_REPLY:
        return on_prepare_reply(exchange, payload);
    case AWAIT_PARAMETER_DEFINITIONS:
        if (is_eof(payload))
            exchange->awaited = AWAIT_COLUMN_DEFINITIONS;
        return PROGRESS_WAITING;
    case AWAIT_COLUMN_COUNT:
        return on_column_count(exchange, payload);
    case AWAIT_COLUMN_DEFINITIONS:
        return on_definition(exchange, payload);
    default:
        return PROGRESS_BROKEN;
    }
}

static enum progress begin_long_row(struct exchange *exchange)
{
    const struct job *job = exchange->job;

    if (exchange->awaited != AWAIT_ROWS || exchange->purpose != FOR_RESULT)
        return PROGRESS_BROKEN;
    struct row_layout layout = { columns_of(exchange), exchange->column_count, job->format };
    shortener_start(&exchange->shortener, &layout, job->enough_cell_bytes, job->enough_bytes);
    exchange->awaited = AWAIT_REST_OF_LONG_ROW;
    return PROGRESS_WAITING;
}

static enum progress continue_long_row(struct exchange *exchange, struct reader *input)
{
    enum shortener_state state = shortener_feed(&exchange->shortener, input);

    if (state != SHORTENER_DONE)
        return state == SHORTENER_WANTS_MORE ? PROGRESS_WAITING : PROGRESS_BROKEN;
    exchange->awaited = AWAIT_ROWS;
    return on_row(exchange, buffer_text(&exchange->shortener.row));
}

/* The size of the packet at the start of `input`, if all of it is there and it is not long. */
static size_t whole_packet_size(struct reader input)
{
    if (input.left < PACKET_HEADER_SIZE)
        return 0;

    size_t size = PACKET_HEADER_SIZE + packet_payload_len(input.next);
    return size <= input.left && size <= EXCHANGE_MAX_UNREAD ? size : 0;
}

/* Hands over the rows at the start of `input` together. A short row starts with neither mark. */
static void take_rows(struct exchange *exchange, struct reader *input)
{
    struct row_run run = { .packets.data = input->next };
    struct reader rest = *input;
    size_t size;

    while ((size = whole_packet_size(rest)) > PACKET_HEADER_SIZE &&
           (unsigned char)rest.next[PACKET_HEADER_SIZE] < MARK_EOF) {
        rest.next += size;
        rest.left -= size;
        run.count++;
        if (size - PACKET_HEADER_SIZE > run.longest_payload)
            run.longest_payload = size - PACKET_HEADER_SIZE;
    }
    if (run.count == 0)
        return;
    run.packets.len = input->left - rest.left;
    *input = rest;
    deliver_columns(exchange);
    if (!exchange->stopped)
        exchange->job->sink->rows(exchange->job, &run);
}

enum progress exchange_feed(struct exchange *exchange, struct reader *input)
{
    enum progress progress = PROGRESS_WAITING;

    while (progress == PROGRESS_WAITING && input->left > 0) {
        if (exchange->awaited == AWAIT_REST_OF_LONG_ROW) {
            progress = continue_long_row(exchange, input);
            continue;
        }
        if (exchange->awaited == AWAIT_ROWS && exchange->purpose == FOR_RESULT)
            take_rows(exchange, input);
        if (whole_packet_size(*input) > 0)
            progress = on_packet(exchange, reader_packet(input));
        else if (input->left >= PACKET_HEADER_SIZE &&
                 PACKET_HEADER_SIZE + packet_payload_len(input->next) > EXCHANGE_MAX_UNREAD)
            progress = begin_long_row(exchange);
        else
            break;
    }
    /* A server never speaks out of turn, except to say farewell. */
    return progress == PROGRESS_FINISHED && input->left > 0 ? PROGRESS_BROKEN : progress;
}
