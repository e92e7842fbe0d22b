/* A server's bytes, through the exchange and the caps. The first byte picks the job and the second
 * the size of each read. */
#include <stdlib.h>

#include "proxy/call/caps.h"
#include "proxy/source/mysql/exchange.h"
#include "tests/support/fuzz.h"

enum {
    MAX_ROWS = 20,
    MAX_CELL_BYTES = 8,
    MAX_BYTES = 4000
};

struct run {
    struct job job;
    struct caller caller;
    struct caps caps;
    struct row_layout layout;
    struct buffer text;
};

static size_t take_columns(struct caller *caller, const struct row_layout *layout)
{
    (void)caller;
    return layout->column_count;
}

/* Decodes the row as the JSON fronts do. */
static size_t take_row(struct caller *caller, const struct row *row, size_t room)
{
    struct run *run = CONTAINER_OF(caller, struct run, caller);
    struct rg_text *cells = calloc(run->layout.column_count, sizeof *cells);
    bool decodes = cells != NULL && row_split(&run->layout, row->payload, cells) &&
                   run->layout.format == ROW_BINARY;

    (void)room;
    for (size_t i = 0; decodes && i < run->layout.column_count; i++) {
        const struct column *column = &run->layout.columns[i];
        if (cells[i].data != NULL)
            append_value_as_text(&run->text, &(struct parameter){ cells[i], column->type, false },
                                 column);
    }
    free(cells);
    return row->payload.len;
}

static void on_columns(struct job *job, const struct column *columns, size_t count)
{
    struct run *run = CONTAINER_OF(job, struct run, job);

    if (run->layout.columns != NULL)
        abort();
    run->layout = (struct row_layout){ columns, count, job->format };
    caps_columns(&run->caps, &run->caller, &run->layout);
}

static void on_row(struct job *job, const struct row *row)
{
    struct run *run = CONTAINER_OF(job, struct run, job);

    caps_row(&run->caps, &run->caller, row);
    if (run->caps.rows > MAX_ROWS || (run->caps.rows > 0 && run->caps.bytes > MAX_BYTES))
        abort();
}

static void on_rows(struct job *job, const struct row_run *rows)
{
    struct reader packets = reader_of(rows->packets);

    for (size_t i = 0; i < rows->count; i++) {
        struct row row = { .payload = reader_packet(&packets) };
        if (packets.failed || row.payload.len > rows->longest_payload)
            abort();
        on_row(job, &row);
    }
    if (packets.left > 0)
        abort();
}

static enum progress feed(struct exchange *exchange, struct reader *stream, size_t step)
{
    enum progress progress = PROGRESS_WAITING;
    struct buffer unread = { 0 };

    while (progress == PROGRESS_WAITING && stream->left > 0) {
        buffer_append_text(&unread,
                           reader_bytes(stream, step < stream->left ? step : stream->left));
        struct reader input = reader_of(buffer_text(&unread));
        progress = exchange_feed(exchange, &input);
        if (progress == PROGRESS_WAITING && input.left > EXCHANGE_MAX_UNREAD)
            abort();
        buffer_drop(&unread, unread.len - input.left);
    }
    buffer_free(&unread);
    return progress;
}

static enum progress run_job(struct exchange *exchange, struct reader *stream, uint64_t choice,
                             size_t step)
{
    static const struct job_sink sink = { .columns = on_columns, .row = on_row, .rows = on_rows };
    static const struct caller_ops ops = { .columns = take_columns, .row = take_row };
    static const struct server_settings settings = { 0 };
    struct run run = {
        .job = { .kind = choice & 1 ? JOB_DESCRIBE : JOB_RUN,
                 .sink = &sink,
                 .sql = TEXT("SELECT 1"),
                 .format = choice & 2 ? ROW_BINARY : ROW_TEXT,
                 .settings = &settings,
                 .wants_warnings = true,
                 .enough_bytes = MAX_BYTES,
                 .enough_cell_bytes = MAX_CELL_BYTES },
        .caller.ops = &ops,
        .caps.allowance = { MAX_ROWS, MAX_CELL_BYTES, MAX_BYTES, .truncate = true,
                            .charset = CHARSET_LATIN1, .converts = choice & 4,
                            .max_source_bytes = choice & 8 ? MAX_BYTES : 0 },
    };

    enum progress progress = exchange_begin(exchange, &run.job);
    if (progress == PROGRESS_WAITING)
        progress = feed(exchange, stream, step);
    if (progress == PROGRESS_FINISHED) {
        struct report report;
        exchange_end(exchange, &report);
        arena_free(&report.arena);
    }
    caps_free(&run.caps);
    buffer_free(&run.text);
    return progress;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reader stream = { (const char *)data, size, false };
    uint64_t choice = reader_uint(&stream, 1);
    size_t step = reader_uint(&stream, 1) + 1;
    struct exchange exchange;

    exchange_init(&exchange, choice & 16, PACKET_MAX_PAYLOAD);
    while (run_job(&exchange, &stream, choice, step) == PROGRESS_FINISHED)
        choice &= ~(uint64_t)1;
    exchange_clear(&exchange);
    return 0;
}
