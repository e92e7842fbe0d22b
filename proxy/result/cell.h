/* cell.h: a row's values as text with a kind, which is what JSON, tables and CSV are made from. */
#ifndef PROXY_RESULT_CELL_H
#define PROXY_RESULT_CELL_H

#include "proxy/wire/row.h"

enum cell_kind {
    CELL_NULL,
    CELL_INTEGER,
    CELL_REAL,
    CELL_DECIMAL,
    CELL_TEXT,        /* UTF-8; dates and times too */
    CELL_BINARY,      /* of a binary column */
    CELL_STRAY_BYTES, /* bytes that are not text, in a column that is not binary */
};

struct cell {
    enum cell_kind kind;
    struct rg_text text;
};

/* A zeroed decoder is ready for use. */
struct row_decoder {
    struct cell *cells;
    struct rg_text *values;
    size_t capacity;
    struct buffer texts; /* of a binary row's numbers and dates */
};

/* One cell a column, valid until the next call and while the row is. NULL if the row is malformed
 * or memory ran out. */
const struct cell *row_decode(struct row_decoder *decoder, const struct row_layout *layout,
                              const struct row *row);
/* After row_decode: whether it found no memory. */
bool row_decoder_is_starved(const struct row_decoder *decoder);
void row_decoder_free(struct row_decoder *decoder);

static inline bool cell_is_number(const struct cell *cell)
{
    return cell->kind == CELL_INTEGER || cell->kind == CELL_REAL || cell->kind == CELL_DECIMAL;
}

static inline bool cell_is_bytes(const struct cell *cell)
{
    return cell->kind == CELL_BINARY || cell->kind == CELL_STRAY_BYTES;
}

/* As SQL spells it, in lower case and without a length: "int", "varchar", "blob". */
const char *column_type_name(const struct column *column);

#endif
