#include "proxy/result/cell.h"

#include <stdlib.h>

#include "common/utf8.h"

enum {
    TYPE_VECTOR = 242 /* MySQL's; libmariadb has no name for it */
};

static const struct type_facts {
    const char *name;
    const char *binary_name; /* if the binary collation makes another type of it */
    enum cell_kind kind;
} types[UINT8_MAX + 1] = {
    [MYSQL_TYPE_NULL] = { "null", NULL, CELL_TEXT },
    [MYSQL_TYPE_TINY] = { "tinyint", NULL, CELL_INTEGER },
    [MYSQL_TYPE_SHORT] = { "smallint", NULL, CELL_INTEGER },
    [MYSQL_TYPE_INT24] = { "mediumint", NULL, CELL_INTEGER },
    [MYSQL_TYPE_LONG] = { "int", NULL, CELL_INTEGER },
    [MYSQL_TYPE_LONGLONG] = { "bigint", NULL, CELL_INTEGER },
    [MYSQL_TYPE_YEAR] = { "year", NULL, CELL_INTEGER },
    [MYSQL_TYPE_FLOAT] = { "float", NULL, CELL_REAL },
    [MYSQL_TYPE_DOUBLE] = { "double", NULL, CELL_REAL },
    [MYSQL_TYPE_DECIMAL] = { "decimal", NULL, CELL_DECIMAL },
    [MYSQL_TYPE_NEWDECIMAL] = { "decimal", NULL, CELL_DECIMAL },
    [MYSQL_TYPE_DATE] = { "date", NULL, CELL_TEXT },
    [MYSQL_TYPE_NEWDATE] = { "date", NULL, CELL_TEXT },
    [MYSQL_TYPE_TIME] = { "time", NULL, CELL_TEXT },
    [MYSQL_TYPE_DATETIME] = { "datetime", NULL, CELL_TEXT },
    [MYSQL_TYPE_TIMESTAMP] = { "timestamp", NULL, CELL_TEXT },
    [MYSQL_TYPE_JSON] = { "json", NULL, CELL_TEXT },
    [MYSQL_TYPE_ENUM] = { "enum", NULL, CELL_TEXT },
    [MYSQL_TYPE_SET] = { "set", NULL, CELL_TEXT },
    [MYSQL_TYPE_STRING] = { "char", "binary", CELL_TEXT },
    [MYSQL_TYPE_VARCHAR] = { "varchar", "varbinary", CELL_TEXT },
    [MYSQL_TYPE_VAR_STRING] = { "varchar", "varbinary", CELL_TEXT },
    [MYSQL_TYPE_TINY_BLOB] = { "text", "blob", CELL_TEXT },
    [MYSQL_TYPE_BLOB] = { "text", "blob", CELL_TEXT },
    [MYSQL_TYPE_MEDIUM_BLOB] = { "text", "blob", CELL_TEXT },
    [MYSQL_TYPE_LONG_BLOB] = { "text", "blob", CELL_TEXT },
    [MYSQL_TYPE_BIT] = { "bit", NULL, CELL_BINARY },
    [MYSQL_TYPE_GEOMETRY] = { "geometry", NULL, CELL_BINARY },
    [TYPE_VECTOR] = { "vector", NULL, CELL_BINARY },
};

static bool holds_binary_strings(const struct column *column)
{
    const struct type_facts *facts = &types[column->type];

    return facts->name == NULL ||
           (facts->binary_name != NULL && column->collation == COLLATION_BINARY);
}

const char *column_type_name(const struct column *column)
{
    const struct type_facts *facts = &types[column->type];

    if (holds_binary_strings(column))
        return facts->name != NULL ? facts->binary_name : "blob";
    if (column->type == MYSQL_TYPE_STRING && (column->flags & (ENUM_FLAG | SET_FLAG)) != 0)
        return (column->flags & ENUM_FLAG) != 0 ? "enum" : "set";
    return facts->name;
}

static enum cell_kind kind_of(const struct column *column, const uint8_t *cell_type,
                              struct rg_text value)
{
    if (value.data == NULL)
        return CELL_NULL;
    if (holds_binary_strings(column))
        return CELL_BINARY;
    if (cell_type != NULL && *cell_type == MYSQL_TYPE_BLOB)
        return CELL_STRAY_BYTES;

    enum cell_kind kind = types[cell_type != NULL ? *cell_type : column->type].kind;
    return kind == CELL_TEXT && !utf8_is_valid(value) ? CELL_STRAY_BYTES : kind;
}

static bool make_room(struct row_decoder *decoder, size_t count)
{
    if (count < decoder->capacity)
        return true;

    row_decoder_free(decoder);
    decoder->cells = calloc(count + 1, sizeof *decoder->cells);
    decoder->values = calloc(count + 1, sizeof *decoder->values);
    if (decoder->cells == NULL || decoder->values == NULL)
        return false;
    decoder->capacity = count + 1;
    return true;
}

static bool needs_spelling(const struct column *column, struct rg_text value)
{
    return value.data != NULL && !type_is_string(column->type);
}

/* Replaces a binary row's numbers and dates by their text. */
static bool spell_values(struct row_decoder *decoder, const struct row_layout *layout)
{
    struct buffer *texts = &decoder->texts;

    buffer_clear(texts);
    for (size_t i = 0; i < layout->column_count; i++) {
        const struct column *column = &layout->columns[i];
        struct parameter value = { decoder->values[i], column->type,
                                   (column->flags & UNSIGNED_FLAG) != 0 };
        size_t start = texts->len;

        if (!needs_spelling(column, value.value))
            continue;
        append_value_as_text(texts, &value, column);
        decoder->values[i].len = texts->len - start;
    }

    /* Only now has the buffer stopped moving. */
    const char *next = buffer_text(texts).data;
    for (size_t i = 0; i < layout->column_count; i++) {
        if (!needs_spelling(&layout->columns[i], decoder->values[i]))
            continue;
        decoder->values[i].data = next;
        next += decoder->values[i].len;
    }
    return !texts->failed;
}

const struct cell *row_decode(struct row_decoder *decoder, const struct row_layout *layout,
                              const struct row *row)
{
    if (!make_room(decoder, layout->column_count) ||
        !row_split(layout, row->payload, decoder->values))
        return NULL;
    if (layout->format == ROW_BINARY && !spell_values(decoder, layout))
        return NULL;

    for (size_t i = 0; i < layout->column_count; i++) {
        const uint8_t *cell_type = row->cell_types != NULL ? &row->cell_types[i] : NULL;
        struct rg_text value = decoder->values[i];

        decoder->cells[i] = (struct cell){ kind_of(&layout->columns[i], cell_type, value), value };
    }
    return decoder->cells;
}

bool row_decoder_is_starved(const struct row_decoder *decoder)
{
    return decoder->capacity == 0 || decoder->texts.failed;
}

void row_decoder_free(struct row_decoder *decoder)
{
    free(decoder->cells);
    free(decoder->values);
    buffer_free(&decoder->texts);
    *decoder = (struct row_decoder){ 0 };
}
