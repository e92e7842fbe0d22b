/* row.h: columns, rows and parameters. Every source and front uses the MySQL protocol's encoding of
 * them, so that a server's rows reach a MySQL client without being decoded. */
#ifndef PROXY_WIRE_ROW_H
#define PROXY_WIRE_ROW_H

#include <readgate/statement.h>

#include "common/arena.h"
#include "proxy/wire/codec.h"

enum {
    COLLATION_UTF8MB4 = 45,
    COLLATION_BINARY = 63,
    DECIMALS_NOT_FIXED = 31,
};

struct column {
    struct rg_output names; /* in UTF-8 */
    uint32_t length;
    uint16_t collation;
    uint16_t flags;
    uint8_t type; /* an enum enum_field_types */
    uint8_t decimals;
};

enum row_format {
    ROW_TEXT,
    ROW_BINARY, /* that of prepared statements */
};

struct row_layout {
    const struct column *columns;
    size_t column_count;
    enum row_format format;
};

struct row {
    struct rg_text payload;
    /* NULL, except from SQLite, where a cell may have another type than its column: one a cell, of
     * MYSQL_TYPE_LONGLONG, _DOUBLE, _VAR_STRING (text) and _BLOB (bytes). */
    const uint8_t *cell_types;
};

/* Consecutive rows as the server sent them: one packet each, numbered in sequence. */
struct row_run {
    struct rg_text packets;
    size_t count;
    size_t longest_payload;
};

/* A value to bind, as the binary protocol has it but without a length in front. */
struct parameter {
    struct rg_text value; /* absent for NULL; text is UTF-8, and other bytes are MYSQL_TYPE_BLOB */
    uint8_t type;
    bool is_unsigned;
};

/* A signed MYSQL_TYPE_LONGLONG, or the bits of a MYSQL_TYPE_DOUBLE, in `arena`. */
struct parameter parameter_of_bits(uint64_t bits, uint8_t type, struct arena *arena);
/* A deep copy. NULL if out of memory. */
const struct parameter *parameters_copy(struct arena *arena, const struct parameter *given,
                                        size_t count);

/* Whether the binary protocol sends a value of this type as a string, as the text protocol does. */
bool type_is_string(uint8_t type);
bool type_is_integer(uint8_t type);
bool type_is_blob(uint8_t type);
/* The size of a binary value, or 0 if a length comes before it. */
size_t type_width(uint8_t type);

/* One binary value that is not NULL, without its length. An unknown type fails the reader. */
struct rg_text reader_value(struct reader *reader, uint8_t type);
void write_value(struct buffer *out, uint8_t type, struct rg_text value);

/* Appends a binary value as the text protocol would have it. `column` may be NULL. */
void append_value_as_text(struct buffer *out, const struct parameter *value,
                          const struct column *column);
/* The shortest text that reads back as the same number. */
void append_double(struct buffer *out, double value);

/* A binary row starts with a zero byte and a bit for each NULL. */
static inline size_t binary_row_header_size(size_t column_count)
{
    return 1 + (column_count + 9) / 8;
}

static inline bool binary_row_is_null(const char *header, size_t column)
{
    return ((unsigned char)header[1 + (column + 2) / 8] >> ((column + 2) % 8)) & 1;
}

/* Points each of `cells` into the payload, or makes it absent for NULL. False if malformed. */
MUST_CHECK bool row_split(const struct row_layout *layout, struct rg_text payload,
                          struct rg_text *cells);
/* The reverse: appends a payload. */
void row_join(struct buffer *out, const struct row_layout *layout, const struct rg_text *cells);
/* Like row_join, from cells in text form whatever the layout's format. Every column is a string,
 * MYSQL_TYPE_LONGLONG or MYSQL_TYPE_DOUBLE, or else holds only NULL. */
void row_join_text(struct buffer *out, const struct row_layout *layout,
                   const struct rg_text *cells);

#endif
