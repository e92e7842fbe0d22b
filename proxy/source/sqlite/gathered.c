#include "proxy/source/sqlite/gathered.h"

#include "common/affinity.h"

enum {
    ROW_SIZE_WIDTH = 8,
    /* A row can shrink on its way to a client: numbers in binary, text in a narrower charset. */
    MAX_SHRINKING = 4,
    NUMBER_LENGTH = 22,
    TEXT_LENGTH = 4 * 16383,
};

/* What a column's values have been, as bits. */
enum seen {
    SEEN_INTEGER = 1 << 0,
    SEEN_WIDE_INTEGER = 1 << 1, /* one that a double cannot hold */
    SEEN_REAL = 1 << 2,
    SEEN_TEXT = 1 << 3,
    SEEN_BLOB = 1 << 4,
};

static unsigned seen_by_declaration(const char *type)
{
    static const unsigned seen[] = {
        [AFFINITY_INTEGER] = SEEN_INTEGER, [AFFINITY_TEXT] = SEEN_TEXT,
        [AFFINITY_BLOB] = SEEN_BLOB,       [AFFINITY_REAL] = SEEN_REAL,
        [AFFINITY_NUMERIC] = SEEN_TEXT,
    };

    return seen[affinity_of(text_of(type))];
}

/* The narrowest type that loses none of the values. */
static struct column column_for(unsigned seen)
{
    struct column column = { .length = NUMBER_LENGTH,
                             .collation = COLLATION_BINARY,
                             .flags = BINARY_FLAG };

    if ((seen & ~(unsigned)(SEEN_INTEGER | SEEN_WIDE_INTEGER)) == 0) {
        column.type = MYSQL_TYPE_LONGLONG;
    } else if ((seen & ~(unsigned)(SEEN_INTEGER | SEEN_REAL)) == 0) {
        column.type = MYSQL_TYPE_DOUBLE;
        column.decimals = DECIMALS_NOT_FIXED;
    } else if (seen == SEEN_BLOB) {
        column.type = MYSQL_TYPE_BLOB;
        column.length = UINT32_MAX;
        column.flags |= BLOB_FLAG;
    } else {
        column = (struct column){ .type = MYSQL_TYPE_VAR_STRING,
                                  .length = TEXT_LENGTH,
                                  .collation = COLLATION_UTF8MB4 };
    }
    return column;
}

static bool describe(struct gathered *result, sqlite3_stmt *statement, const unsigned *seen)
{
    size_t count = result->layout.column_count;
    struct column *columns = ARENA_ARRAY(&result->arena, struct column, count);

    for (size_t i = 0; columns != NULL && i < count; i++) {
        const char *label =
            arena_string(&result->arena, text_of(sqlite3_column_name(statement, (int)i)));
        if (label == NULL)
            return false;
        columns[i] = column_for(
            seen[i] != 0 ? seen[i]
                         : seen_by_declaration(sqlite3_column_decltype(statement, (int)i)));
        columns[i].names.label = text_of(label);
    }
    result->layout.columns = columns;
    return columns != NULL;
}

/* A number's text is short enough for a one-byte length, which is filled in afterwards. */
static uint8_t append_number(struct buffer *rows, sqlite3_value *value, unsigned *seen)
{
    const int64_t widest = INT64_C(1) << 53;
    bool is_integer = sqlite3_value_type(value) == SQLITE_INTEGER;
    size_t start = rows->len;

    buffer_append_byte(rows, 0);
    if (is_integer) {
        int64_t integer = sqlite3_value_int64(value);
        *seen |= integer < -widest || integer > widest ? SEEN_WIDE_INTEGER : SEEN_INTEGER;
        buffer_append_int(rows, integer);
    } else {
        *seen |= SEEN_REAL;
        append_double(rows, sqlite3_value_double(value));
    }
    if (!rows->failed)
        rows->data[start] = (char)(rows->len - start - 1);
    return is_integer ? MYSQL_TYPE_LONGLONG : MYSQL_TYPE_DOUBLE;
}

static uint8_t append_string(struct buffer *rows, sqlite3_value *value, unsigned *seen,
                             uint64_t enough_bytes)
{
    bool is_text = sqlite3_value_type(value) == SQLITE_TEXT;
    const void *data = is_text ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    size_t len = (size_t)sqlite3_value_bytes(value);

    *seen |= is_text ? SEEN_TEXT : SEEN_BLOB;
    if (data == NULL && (is_text || len > 0))
        rows->failed = true;
    else
        write_text(rows, (struct rg_text){ data, len > enough_bytes ? enough_bytes + 1 : len });
    return is_text ? MYSQL_TYPE_VAR_STRING : MYSQL_TYPE_BLOB;
}

static bool append_row(struct gathered *result, sqlite3_stmt *statement, unsigned *seen,
                       uint64_t enough_cell_bytes)
{
    struct buffer *rows = &result->rows;
    size_t count = result->layout.column_count;
    size_t start = rows->len;

    if (buffer_reserve(rows, ROW_SIZE_WIDTH + count) == NULL)
        return false;
    rows->len += ROW_SIZE_WIDTH + count;
    for (size_t i = 0; i < count; i++) {
        sqlite3_value *value = sqlite3_column_value(statement, (int)i);
        int storage = sqlite3_value_type(value);
        uint8_t type = MYSQL_TYPE_VAR_STRING;

        if (storage == SQLITE_NULL)
            write_uint(rows, MARK_NULL, 1);
        else if (storage == SQLITE_INTEGER || storage == SQLITE_FLOAT)
            type = append_number(rows, value, &seen[i]);
        else
            type = append_string(rows, value, &seen[i], enough_cell_bytes);
        rows->data[start + ROW_SIZE_WIDTH + i] = (char)type;
    }
    uint_to_bytes(rows->data + start, rows->len - start - ROW_SIZE_WIDTH - count, ROW_SIZE_WIDTH);
    result->row_count++;
    return !rows->failed;
}

static int append_rows(struct gathered *result, sqlite3_stmt *statement, unsigned *seen,
                       const struct job *job)
{
    size_t row_overhead = ROW_SIZE_WIDTH + result->layout.column_count;

    while (result->row_count <= job->enough_rows) {
        int status = sqlite3_step(statement);
        if (status != SQLITE_ROW)
            return status == SQLITE_DONE ? SQLITE_OK : status;

        size_t payload_bytes = result->rows.len - result->row_count * row_overhead;
        result->too_big = payload_bytes / MAX_SHRINKING > job->enough_bytes;
        if (result->too_big)
            break;
        if (!append_row(result, statement, seen, job->enough_cell_bytes))
            return SQLITE_NOMEM;
    }
    return SQLITE_OK;
}

int gather(struct gathered *result, sqlite3_stmt *statement, const struct job *job)
{
    size_t count = (size_t)sqlite3_column_count(statement);
    unsigned *seen = ARENA_ARRAY(&result->arena, unsigned, count);

    result->layout = (struct row_layout){ .column_count = count, .format = job->format };
    result->cells = ARENA_ARRAY(&result->arena, struct rg_text, count);
    if (result->arena.failed)
        return SQLITE_NOMEM;

    int status = job->kind == JOB_RUN ? append_rows(result, statement, seen, job) : SQLITE_OK;
    if (status == SQLITE_OK && !describe(result, statement, seen))
        return SQLITE_NOMEM;
    return status;
}

bool gathered_take_row(struct gathered *result, struct row *row)
{
    struct row_layout as_text = { result->layout.columns, result->layout.column_count, ROW_TEXT };
    struct reader reader = { result->rows.data + result->taken, result->rows.len - result->taken,
                             false };
    uint64_t size = reader_uint(&reader, ROW_SIZE_WIDTH);

    row->cell_types = (const uint8_t *)reader_bytes(&reader, as_text.column_count).data;
    row->payload = reader_bytes(&reader, size);
    result->taken = result->rows.len - reader.left;
    if (result->layout.format == ROW_TEXT)
        return true;

    if (!row_split(&as_text, row->payload, result->cells))
        return false;
    buffer_clear(&result->scratch);
    row_join_text(&result->scratch, &result->layout, result->cells);
    row->payload = buffer_text(&result->scratch);
    return !result->scratch.failed;
}

void gathered_free(struct gathered *result)
{
    arena_free(&result->arena);
    buffer_free(&result->rows);
    buffer_free(&result->scratch);
}
