#include "proxy/audit/entry.h"

#include <stdlib.h>

#include "common/error.h"
#include "common/utf8.h"
#include "proxy/result/json.h"

enum {
    KIND_BEGIN = 'b',
    KIND_END = 'e',
    LENGTH_WIDTH = 4,
    MAX_FIELD_OVERHEAD = 12, /* of a parameter or a name */
};

enum parameter_form {
    FORM_NULL,
    FORM_SIGNED,
    FORM_UNSIGNED,
};

struct begin_head {
    uint8_t kind;
    uint8_t flags;
    int64_t started_at;
} __attribute__((packed));

struct end_head {
    uint8_t kind;
    uint8_t flags;
    uint8_t state;
    uint64_t rows;
    uint64_t bytes;
    int64_t duration;
} __attribute__((packed));

/* A field is a length and that many bytes. Append them between field_open and field_close. */
static size_t field_open(struct buffer *out)
{
    write_uint(out, 0, LENGTH_WIDTH);
    return out->len;
}

static void field_close(struct buffer *out, size_t opened)
{
    if (!out->failed)
        uint_to_bytes(out->data + opened - LENGTH_WIDTH, out->len - opened, LENGTH_WIDTH);
}

static inline void write_field(struct buffer *out, struct rg_text text)
{
    uint32_t len = htole32((uint32_t)text.len);

    buffer_append(out, &len, sizeof len);
    buffer_append_text(out, text);
}

static inline struct rg_text read_field(struct reader *reader)
{
    struct rg_text bytes = reader_bytes(reader, LENGTH_WIDTH);
    uint32_t len = 0;

    if (!reader->failed)
        memcpy(&len, bytes.data, sizeof len);
    return reader_bytes(reader, le32toh(len));
}

static inline void write_bounded(struct buffer *out, struct rg_text text, size_t limit, bool *cut)
{
    if (text.len > limit) {
        text = utf8_cut(text, limit);
        *cut = true;
    }
    write_field(out, text);
}

static void write_origin(struct buffer *out, const struct audit_record *record, bool *cut)
{
    size_t opened = field_open(out);

    write_bounded(out, record->run_id, MAX_RECORDED_NAME, cut);
    write_bounded(out, record->agent, MAX_RECORDED_NAME, cut);
    write_bounded(out, record->datasource, MAX_RECORDED_NAME, cut);
    write_bounded(out, record->front, MAX_RECORDED_NAME, cut);
    write_bounded(out, record->client, MAX_RECORDED_NAME, cut);
    field_close(out, opened);
}

static void write_read(struct buffer *out, const struct rg_read *read)
{
    size_t opened = field_open(out);

    buffer_append_string(out, read->table->schema);
    buffer_append_byte(out, '.');
    buffer_append_string(out, read->table->name);
    field_close(out, opened);

    opened = field_open(out);
    for (size_t i = 0; i < read->column_count; i++)
        write_field(out, text_of(read->columns[i]));
    field_close(out, opened);
}

static void write_reads(struct buffer *out, const struct rg_statement *statement, bool *cut)
{
    size_t opened = field_open(out);

    for (size_t i = 0; statement != NULL && i < statement->read_count; i++) {
        size_t before = out->len;
        write_read(out, &statement->reads[i]);
        if (out->len - opened > MAX_RECORDED_TEXT) {
            out->len = before;
            *cut = true;
        }
    }
    field_close(out, opened);
}

static void write_parameters(struct buffer *out, const struct audit_record *record, bool *cut)
{
    size_t opened = field_open(out);

    for (size_t i = 0; i < record->parameter_count; i++) {
        const struct parameter *parameter = &record->parameters[i];
        enum parameter_form form = parameter->is_unsigned ? FORM_UNSIGNED : FORM_SIGNED;
        bool is_null = parameter->value.data == NULL;
        size_t taken = out->len - opened + MAX_FIELD_OVERHEAD;

        /* Only a string may be cut short. */
        if (taken + MAX_FIELD_OVERHEAD > MAX_RECORDED_TEXT) {
            *cut = true;
            break;
        }
        buffer_append_byte(out, parameter->type);
        buffer_append_byte(out, (int)(is_null ? FORM_NULL : form));
        write_bounded(out, is_null ? TEXT("") : parameter->value, MAX_RECORDED_TEXT - taken, cut);
    }
    field_close(out, opened);
}

void begin_entry_write(struct buffer *out, const struct audit_record *record)
{
    const struct rg_statement *statement = record->statement;
    struct begin_head head = { KIND_BEGIN, 0, record->started_at };
    size_t start = out->len;
    bool cut = false;

    buffer_append(out, &head, sizeof head);
    write_origin(out, record, &cut);
    write_bounded(out, record->tool_call_id, MAX_RECORDED_NAME, &cut);
    write_bounded(out, record->sql, MAX_RECORDED_TEXT, &cut);
    write_bounded(out, statement != NULL ? statement->shown_sql : TEXT(""), MAX_RECORDED_TEXT,
                  &cut);
    write_reads(out, statement, &cut);
    write_parameters(out, record, &cut);
    if (cut && !out->failed)
        out->data[start + offsetof(struct begin_head, flags)] = FLAG_RECORD_CUT;
}

static void write_results(struct buffer *out, const struct audit_record *record)
{
    const struct row_layout *layout = record->result_layout;

    buffer_append_byte(out, (int)layout->format);
    write_uint(out, layout->column_count, 2);
    for (size_t i = 0; i < layout->column_count; i++) {
        const struct column *column = &layout->columns[i];
        write_field(out, column->names.label);
        write_uint(out, column->length, 4);
        write_uint(out, column->collation, 2);
        write_uint(out, column->flags, 2);
        write_uint(out, column->type, 1);
        write_uint(out, column->decimals, 1);
    }
    buffer_append_text(out, record->result_rows);
}

void end_entry_write(struct buffer *out, const struct audit_record *record, bool with_results)
{
    bool has_results = record->result_layout != NULL;
    struct end_head head = {
        .kind = KIND_END,
        .state = (uint8_t)record->state,
        .rows = record->rows,
        .bytes = record->bytes,
        .duration = record->duration,
    };

    if (record->truncated)
        head.flags |= FLAG_TRUNCATED;
    if (has_results && (record->result_cut || !with_results))
        head.flags |= FLAG_RESULTS_CUT;
    buffer_append(out, &head, sizeof head);
    write_field(out,
                record->error != NULL ? text_of(error_code_name(record->error->code)) : TEXT(""));
    write_field(out, record->error != NULL ? text_of(record->error->message) : TEXT(""));
    if (has_results && with_results)
        write_results(out, record);
}

/* So that readers can add and subtract times. */
static bool is_plausible_time(int64_t microseconds)
{
    return microseconds >= 0 && microseconds < INT64_C(1) << 56;
}

bool entry_is_begin(struct rg_text entry)
{
    return entry.len > 0 && entry.data[0] == KIND_BEGIN;
}

/* Returns a reader of the rest. */
static inline struct reader read_head(struct rg_text entry, void *head, size_t size)
{
    struct reader reader = reader_of(entry);
    struct rg_text bytes = reader_bytes(&reader, size);

    if (!reader.failed)
        memcpy(head, bytes.data, size);
    return reader;
}

bool begin_entry_read(struct rg_text entry, struct begin_entry *begin)
{
    struct begin_head head = { 0 };
    struct reader reader = read_head(entry, &head, sizeof head);

    begin->started_at = head.started_at;
    begin->flags = head.flags;
    begin->origin = read_field(&reader);
    begin->tool_call_id = read_field(&reader);
    begin->sql = read_field(&reader);
    begin->sql_run = read_field(&reader);
    begin->reads = read_field(&reader);
    begin->parameters = read_field(&reader);
    return head.kind == KIND_BEGIN && is_plausible_time(head.started_at) && !reader.failed;
}

bool end_entry_read(struct rg_text entry, struct end_entry *end)
{
    struct end_head head = { 0 };
    struct reader reader = read_head(entry, &head, sizeof head);

    end->state = head.state;
    end->flags = head.flags;
    end->rows = head.rows;
    end->bytes = head.bytes;
    end->duration = head.duration;
    end->error_code = read_field(&reader);
    end->error_message = read_field(&reader);
    end->results = reader_rest(&reader);
    return head.kind == KIND_END && head.state < CALL_STATE_COUNT &&
           is_plausible_time(head.duration) && !reader.failed;
}

void origin_split(struct rg_text origin, struct rg_text fields[ORIGIN_FIELD_COUNT])
{
    struct reader reader = reader_of(origin);

    for (size_t i = 0; i < ORIGIN_FIELD_COUNT; i++)
        fields[i] = read_field(&reader);
}

void reads_to_json(struct buffer *out, struct rg_text reads)
{
    struct reader tables = reader_of(reads);

    buffer_append_byte(out, '{');
    while (tables.left > 0) {
        json_separate(out);
        json_append_string(out, read_field(&tables));

        struct reader columns = reader_of(read_field(&tables));
        buffer_append_string(out, ":[");
        while (columns.left > 0) {
            json_separate(out);
            json_append_string(out, read_field(&columns));
        }
        buffer_append_byte(out, ']');
    }
    buffer_append_byte(out, '}');
}

static enum cell_kind parameter_kind(const struct parameter *parameter, struct rg_text text)
{
    if (type_is_integer(parameter->type))
        return CELL_INTEGER;
    if (parameter->type == MYSQL_TYPE_DOUBLE || parameter->type == MYSQL_TYPE_FLOAT)
        return CELL_REAL;
    return utf8_is_valid(text) ? CELL_TEXT : CELL_STRAY_BYTES;
}

static void parameter_to_json(struct buffer *out, const struct parameter *parameter,
                              struct buffer *scratch)
{
    buffer_clear(scratch);
    append_value_as_text(scratch, parameter, NULL);

    struct rg_text text = buffer_text(scratch);
    json_append_cell(out, &(struct cell){ parameter_kind(parameter, text), text });
    out->failed |= scratch->failed;
}

void parameters_to_json(struct buffer *out, struct rg_text parameters, struct buffer *scratch)
{
    struct reader reader = reader_of(parameters);

    buffer_append_byte(out, '[');
    while (reader.left > 0) {
        uint8_t type = (uint8_t)reader_uint(&reader, 1);
        uint64_t form = reader_uint(&reader, 1);
        struct parameter parameter = { read_field(&reader), type, form == FORM_UNSIGNED };

        json_separate(out);
        if (form == FORM_NULL)
            buffer_append_string(out, "null");
        else
            parameter_to_json(out, &parameter, scratch);
    }
    buffer_append_byte(out, ']');
}

static void read_column(struct reader *reader, struct column *column)
{
    column->names.label = read_field(reader);
    column->length = (uint32_t)reader_uint(reader, 4);
    column->collation = (uint16_t)reader_uint(reader, 2);
    column->flags = (uint16_t)reader_uint(reader, 2);
    column->type = (uint8_t)reader_uint(reader, 1);
    column->decimals = (uint8_t)reader_uint(reader, 1);
}

static void rows_to_json(struct buffer *out, const struct row_layout *layout, struct reader *rows)
{
    struct row_decoder decoder = { 0 };

    while (rows->left > 0) {
        uint64_t len = reader_uint(rows, PACKET_HEADER_SIZE) & PACKET_MAX_PAYLOAD;
        struct row row = { reader_bytes(rows, len), NULL };
        const struct cell *cells = row_decode(&decoder, layout, &row);

        out->failed |= row_decoder_is_starved(&decoder);
        if (cells == NULL)
            break;
        json_separate(out);
        json_append_row(out, cells, layout->column_count);
    }
    row_decoder_free(&decoder);
}

void results_to_json(struct buffer *out, struct rg_text results)
{
    struct reader reader = reader_of(results);
    enum row_format format = reader_uint(&reader, 1) == ROW_BINARY ? ROW_BINARY : ROW_TEXT;
    size_t count = reader_uint(&reader, 2);
    struct column *columns = calloc(count + 1, sizeof *columns);

    if (columns == NULL) {
        out->failed = true;
        return;
    }
    buffer_append_string(out, "{\"columns\":[");
    for (size_t i = 0; i < count && !reader.failed; i++) {
        read_column(&reader, &columns[i]);
        json_separate(out);
        json_append_string(out, columns[i].names.label);
    }
    buffer_append_string(out, "],\"rows\":[");
    rows_to_json(out, &(struct row_layout){ columns, count, format }, &reader);
    buffer_append_string(out, "]}");
    free(columns);
}
