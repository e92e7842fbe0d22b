#include "proxy/call/level.h"

#include "proxy/wire/charset.h"

enum {
    NUMBER_LENGTH = 21,
    DECIMAL_LENGTH = 67,
    MOMENT_LENGTH = 26,
    STRING_LENGTH = 0xFFFFFF,
    LASTING_FLAGS = UNSIGNED_FLAG | ZEROFILL_FLAG | ENUM_FLAG | SET_FLAG,
};

static bool is_characters(uint8_t type)
{
    return type == MYSQL_TYPE_VAR_STRING || type == MYSQL_TYPE_STRING ||
           type == MYSQL_TYPE_VARCHAR || type_is_blob(type);
}

static bool is_moment(uint8_t type)
{
    return type == MYSQL_TYPE_DATE || type == MYSQL_TYPE_TIME || type == MYSQL_TYPE_DATETIME ||
           type == MYSQL_TYPE_TIMESTAMP;
}

static void level_computed(struct column *column)
{
    column->flags &= type_is_integer(column->type) ? UNSIGNED_FLAG : 0;
    if (is_characters(column->type)) {
        column->type = MYSQL_TYPE_VAR_STRING;
        column->length = STRING_LENGTH;
    } else if (column->type == MYSQL_TYPE_NEWDECIMAL) {
        column->length = DECIMAL_LENGTH;
    } else if (type_width(column->type) > 0) {
        column->type = type_is_integer(column->type) ? MYSQL_TYPE_LONGLONG : column->type;
        column->length = NUMBER_LENGTH;
    }
}

void level_column(struct column *column)
{
    column->flags &= LASTING_FLAGS;
    if (column->names.computed)
        level_computed(column);
    if (is_moment(column->type)) {
        column->collation = COLLATION_BINARY;
        column->length = MOMENT_LENGTH;
    } else if (type_is_blob(column->type) || column->type == MYSQL_TYPE_JSON) {
        column->length = STRING_LENGTH;
        column->flags |= BLOB_FLAG;
    }
    if (is_characters(column->type) || column->type == MYSQL_TYPE_JSON)
        column->decimals = 0;
    if (column->collation == COLLATION_BINARY)
        column->flags |= BINARY_FLAG;
}

static void write_widened(struct buffer *out, const struct column *sent, struct rg_text value)
{
    bool is_negative =
        (sent->flags & UNSIGNED_FLAG) == 0 && (value.data[value.len - 1] & 0x80) != 0;

    buffer_append_text(out, value);
    write_uint(out, is_negative ? UINT64_MAX : 0, sizeof(uint64_t) - value.len);
}

bool level_row(struct buffer *out, const struct column *sent, const struct row_layout *levelled,
               struct rg_text payload)
{
    struct reader reader = reader_of(payload);
    struct rg_text header = reader_bytes(&reader, binary_row_header_size(levelled->column_count));

    buffer_append_text(out, header);
    for (size_t i = 0; i < levelled->column_count && !reader.failed; i++) {
        if (binary_row_is_null(header.data, i))
            continue;

        struct rg_text value = reader_value(&reader, sent[i].type);
        if (!reader.failed && type_width(sent[i].type) < type_width(levelled->columns[i].type))
            write_widened(out, &sent[i], value);
        else
            write_value(out, sent[i].type, value);
    }
    return !reader.failed && !out->failed;
}
