#include "proxy/wire/row.h"

#include <stdlib.h>

enum {
    MAX_NUMBER_TEXT = 400
};

bool type_is_blob(uint8_t type)
{
    return type >= MYSQL_TYPE_TINY_BLOB && type <= MYSQL_TYPE_BLOB;
}

bool type_is_string(uint8_t type)
{
    /* The types from 242 up are MySQL's VECTOR, then JSON, DECIMAL, ENUM and all the strings. */
    return type >= 242 || type == MYSQL_TYPE_DECIMAL || type == MYSQL_TYPE_VARCHAR ||
           type == MYSQL_TYPE_BIT;
}

size_t type_width(uint8_t type)
{
    switch (type) {
    case MYSQL_TYPE_TINY:
        return 1;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR:
        return 2;
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_FLOAT:
        return 4;
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_DOUBLE:
        return 8;
    default:
        return 0;
    }
}

bool type_is_integer(uint8_t type)
{
    return type_width(type) > 0 && type != MYSQL_TYPE_FLOAT && type != MYSQL_TYPE_DOUBLE;
}

static bool is_temporal(uint8_t type, size_t len)
{
    if (type == MYSQL_TYPE_TIME)
        return len == 0 || len == 8 || len == 12;
    if (type == MYSQL_TYPE_DATE || type == MYSQL_TYPE_NEWDATE || type == MYSQL_TYPE_DATETIME ||
        type == MYSQL_TYPE_TIMESTAMP)
        return len == 0 || len == 4 || len == 7 || len == 11;
    return false;
}

struct rg_text reader_value(struct reader *reader, uint8_t type)
{
    size_t width = type_width(type);

    if (width > 0)
        return reader_bytes(reader, width);
    struct rg_text value = reader_text(reader);
    return type_is_string(type) || is_temporal(type, value.len) ? value
                                                                : reader_bytes(reader, UINT64_MAX);
}

void write_value(struct buffer *out, uint8_t type, struct rg_text value)
{
    if (type_width(type) == 0)
        write_length(out, value.len);
    buffer_append_text(out, value);
}

bool row_split(const struct row_layout *layout, struct rg_text payload, struct rg_text *cells)
{
    struct reader reader = reader_of(payload);
    bool binary = layout->format == ROW_BINARY;

    if (binary)
        reader_bytes(&reader, binary_row_header_size(layout->column_count));
    for (size_t i = 0; i < layout->column_count && !reader.failed; i++) {
        cells[i] = (struct rg_text){ NULL, 0 };
        if (binary) {
            if (!binary_row_is_null(payload.data, i))
                cells[i] = reader_value(&reader, layout->columns[i].type);
        } else if (reader.left > 0 && (unsigned char)reader.next[0] == MARK_NULL) {
            reader_bytes(&reader, 1);
        } else {
            cells[i] = reader_text(&reader);
        }
    }
    return !reader.failed && reader.left == 0;
}

static void write_binary_header(struct buffer *out, const struct rg_text *cells, size_t count)
{
    size_t size = binary_row_header_size(count);
    unsigned char *header = (unsigned char *)buffer_reserve(out, size);

    if (header == NULL)
        return;
    memset(header, 0, size);
    for (size_t i = 0; i < count; i++) {
        if (cells[i].data == NULL)
            header[1 + (i + 2) / 8] |= (unsigned char)(1U << ((i + 2) % 8));
    }
    out->len += size;
}

typedef void value_writer(struct buffer *out, uint8_t type, struct rg_text value);

static void join(struct buffer *out, const struct row_layout *layout, const struct rg_text *cells,
                 value_writer *write_binary)
{
    bool binary = layout->format == ROW_BINARY;

    if (binary)
        write_binary_header(out, cells, layout->column_count);
    for (size_t i = 0; i < layout->column_count; i++) {
        if (cells[i].data == NULL) {
            if (!binary)
                write_uint(out, MARK_NULL, 1);
        } else if (binary) {
            write_binary(out, layout->columns[i].type, cells[i]);
        } else {
            write_text(out, cells[i]);
        }
    }
}

void row_join(struct buffer *out, const struct row_layout *layout, const struct rg_text *cells)
{
    join(out, layout, cells, write_value);
}

static void write_value_from_text(struct buffer *out, uint8_t type, struct rg_text text)
{
    if (type_is_string(type)) {
        write_text(out, text);
        return;
    }

    char number[MAX_NUMBER_TEXT] = "";
    memcpy(number, text.data, text.len < sizeof number ? text.len : sizeof number - 1);
    if (type == MYSQL_TYPE_DOUBLE) {
        double value = strtod(number, NULL);
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        write_uint(out, bits, sizeof bits);
    } else {
        /* A negative number wraps round to its two's complement. */
        write_uint(out, strtoull(number, NULL, 10), type_width(type));
    }
}

void row_join_text(struct buffer *out, const struct row_layout *layout, const struct rg_text *cells)
{
    join(out, layout, cells, write_value_from_text);
}

struct parameter parameter_of_bits(uint64_t bits, uint8_t type, struct arena *arena)
{
    char bytes[sizeof bits];

    uint_to_bytes(bytes, bits, sizeof bytes);
    return (struct parameter){ arena_text(arena, (struct rg_text){ bytes, sizeof bytes }), type,
                               false };
}

const struct parameter *parameters_copy(struct arena *arena, const struct parameter *given,
                                        size_t count)
{
    struct parameter *copies = ARENA_ARRAY(arena, struct parameter, count);

    for (size_t i = 0; i < count && !arena->failed; i++) {
        copies[i] = given[i];
        copies[i].value = arena_text(arena, given[i].value);
    }
    return arena->failed ? NULL : copies;
}
