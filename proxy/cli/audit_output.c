/* audit_output.c: records as a table, in full, and as JSON. */
#include <ctype.h>
#include <inttypes.h>

#include "common/utf8.h"
#include "proxy/base/log.h"
#include "proxy/cli/audit.h"
#include "proxy/result/json.h"
#include "proxy/result/table.h"

enum {
    LISTED_SQL_BYTES = 70,
    NAME_WIDTH = 17,
    FLUSH_SIZE = 256 << 10,
    LISTED_COLUMN_COUNT = 9,
};

static const char all_columns[] =
    "invocation_id, run_id, tool_call_id, agent, datasource, front, client_address, sql, sql_run, "
    "parameters, tables, state, error_code, error_message, evidence_status, rows, bytes, "
    "truncated, started_at, finished_at, duration_us, record_cut, results, results_cut";

/* The SQL comes last. */
static const char listed_columns[] =
    "replace(substr(started_at, 1, 19), 'T', ' '), invocation_id, agent, run_id, state, "
    "error_code, rows, round(duration_us / 1000.0, 1), sql";
static const char *const listed_headings[LISTED_COLUMN_COUNT] = {
    "started (UTC)", "invocation_id", "agent", "run_id", "state", "error", "rows", "ms", "sql",
};

static int print_nothing_found(const struct search *search, const struct search_filter *filter)
{
    if (search_has_failed(search))
        return EXIT_FAILED;
    if (filter->invocation_id == NULL) {
        cli_note("no call matches");
        return EXIT_OK;
    }
    cli_note("no call has the invocation id '%s'; for a run, try 'readgate audit list --run'",
             filter->invocation_id);
    return EXIT_FAILED;
}

/* Its start, on one line. */
static struct rg_text abridge(struct buffer *out, struct rg_text sql)
{
    size_t at = 0;

    buffer_clear(out);
    for (; at < sql.len && out->len <= LISTED_SQL_BYTES; at++) {
        if (!isspace((unsigned char)sql.data[at]))
            buffer_append_byte(out, sql.data[at]);
        else if (out->len > 0 && out->data[out->len - 1] != ' ')
            buffer_append_byte(out, ' ');
    }
    if (out->len > LISTED_SQL_BYTES) {
        out->len = utf8_cut(buffer_text(out), LISTED_SQL_BYTES).len;
        buffer_append_string(out, "...");
    }
    return buffer_text(out);
}

static void list_record(struct buffer *lines, sqlite3_stmt *record, struct buffer *scratch)
{
    struct cell cells[LISTED_COLUMN_COUNT];

    for (int i = 0; i < LISTED_COLUMN_COUNT; i++) {
        int type = sqlite3_column_type(record, i + 1);
        bool number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
        cells[i] = (struct cell){ number ? CELL_REAL : CELL_TEXT, store_column(record, i + 1) };
    }
    cells[LISTED_COLUMN_COUNT - 1].text = abridge(scratch, cells[LISTED_COLUMN_COUNT - 1].text);
    table_append_row(lines, cells, LISTED_COLUMN_COUNT);
}

int print_record_table(struct search *search, const struct search_filter *filter)
{
    uint64_t count = search_find(search, filter, listed_columns, OLDEST_FIRST).count;
    struct cell headings[LISTED_COLUMN_COUNT];
    struct buffer lines = { 0 };
    struct buffer scratch = { 0 };
    struct buffer out = { 0 };
    sqlite3_stmt *record;

    if (count == 0)
        return print_nothing_found(search, filter);
    for (size_t i = 0; i < LISTED_COLUMN_COUNT; i++)
        headings[i] = (struct cell){ CELL_TEXT, text_of(listed_headings[i]) };
    table_append_row(&lines, headings, LISTED_COLUMN_COUNT);
    while ((record = search_next(search)) != NULL)
        list_record(&lines, record, &scratch);
    search_pause(search);

    out.failed = lines.failed || scratch.failed;
    if (!out.failed)
        table_format(&out, buffer_text(&lines));
    buffer_free(&lines);
    buffer_free(&scratch);

    int exit_code = cli_print(&out);
    if (count == filter->limit)
        cli_note("these are the newest %" PRIu64 "; --limit sets how many", count);
    return exit_code;
}

static bool is_flag(const char *name)
{
    return strcmp(name, "truncated") == 0 || strcmp(name, "record_cut") == 0 ||
           strcmp(name, "results_cut") == 0;
}

static bool is_json(const char *name)
{
    return strcmp(name, "parameters") == 0 || strcmp(name, "tables") == 0 ||
           strcmp(name, "results") == 0;
}

static struct rg_text value_of(sqlite3_stmt *record, int column)
{
    if (!is_flag(sqlite3_column_name(record, column)))
        return store_column(record, column);
    return sqlite3_column_int(record, column) != 0 ? TEXT("true") : TEXT("false");
}

/* Further lines are indented, so that none can pass for a field. */
static void append_detail(struct buffer *out, const char *name, struct rg_text value)
{
    for (;; name = "") {
        const char *end = memchr(value.data, '\n', value.len);
        size_t len = end != NULL ? (size_t)(end - value.data) : value.len;

        buffer_printf(out, "%-*s", NAME_WIDTH, name);
        append_printable(out, (struct rg_text){ value.data, len });
        buffer_append_byte(out, '\n');
        if (end == NULL)
            return;
        value = (struct rg_text){ end + 1, value.len - len - 1 };
    }
}

static void append_details(struct buffer *out, sqlite3_stmt *record)
{
    for (int column = 1; column < sqlite3_column_count(record); column++) {
        struct rg_text value = value_of(record, column);
        if (value.data != NULL)
            append_detail(out, sqlite3_column_name(record, column), value);
    }
}

static void append_member(struct buffer *out, sqlite3_stmt *record, int column)
{
    const char *name = sqlite3_column_name(record, column);
    int type = sqlite3_column_type(record, column);
    struct rg_text value = value_of(record, column);

    json_append_string(out, text_of(name));
    buffer_append_byte(out, ':');
    if (type == SQLITE_NULL) {
        buffer_append_string(out, "null");
    } else if (type == SQLITE_INTEGER || is_json(name)) {
        buffer_append_text(out, value);
    } else {
        json_append_string(out, value);
        /* A JSON string cannot hold these bytes, and the record is evidence. */
        if (!utf8_is_valid(value)) {
            buffer_printf(out, ",\"%s_base64\":", name);
            json_append_cell(out, &(struct cell){ CELL_BINARY, value });
        }
    }
}

static void append_object(struct buffer *out, sqlite3_stmt *record)
{
    for (int column = 1; column < sqlite3_column_count(record); column++) {
        buffer_append_byte(out, column == 1 ? '{' : ',');
        append_member(out, record, column);
    }
    buffer_append_string(out, "}\n");
}

static int print_each(struct search *search, const struct search_filter *filter,
                      void (*append)(struct buffer *out, sqlite3_stmt *record))
{
    struct buffer out = { 0 };
    sqlite3_stmt *record;
    bool found = false;

    search_find(search, filter, all_columns, OLDEST_FIRST);
    while ((record = search_next(search)) != NULL) {
        found = true;
        append(&out, record);
        if (out.len < FLUSH_SIZE)
            continue;
        search_pause(search);
        if (cli_print(&out) != EXIT_OK)
            return EXIT_FAILED;
    }
    search_pause(search);
    return found || filter->invocation_id == NULL ? cli_print(&out)
                                                  : print_nothing_found(search, filter);
}

int print_record_details(struct search *search, const struct search_filter *filter)
{
    return print_each(search, filter, append_details);
}

int print_record_json(struct search *search, const struct search_filter *filter)
{
    return print_each(search, filter, append_object);
}
