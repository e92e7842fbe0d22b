#include "proxy/result/csv.h"

#include "common/utf8.h"

/* Spreadsheets skip leading blanks, and some read the full-width signs like the plain ones. */
static bool starts_formula(struct rg_text text)
{
    static const uint32_t signs[] = { '=', '+', '-', '@', 0xff1d, 0xff0b, 0xff0d, 0xff20 };
    uint32_t first = 0;

    while (text.len > 0 && (unsigned char)text.data[0] <= ' ') {
        text.data++;
        text.len--;
    }
    utf8_decode(text, &first);
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (first == signs[i])
            return true;
    }
    return false;
}

/* In many locales a spreadsheet splits at `;`, which would let a formula start in mid-field. */
static bool needs_quotes(struct rg_text text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < ' ' || byte == ',' || byte == ';' || byte == '"')
            return true;
    }
    return text.len == 0 || text.data[0] == ' ' || text.data[text.len - 1] == ' ';
}

static void append_text(struct buffer *out, struct rg_text text)
{
    bool quoted = needs_quotes(text);

    buffer_append(out, "\"", quoted);
    buffer_append(out, "'", starts_formula(text));
    for (size_t i = 0; i < text.len; i++) {
        buffer_append(out, "\"", text.data[i] == '"');
        buffer_append_byte(out, text.data[i]);
    }
    buffer_append(out, "\"", quoted);
}

void csv_append_row(struct buffer *out, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = &cells[i];

        buffer_append(out, ",", i > 0);
        if (cell_is_number(cell)) {
            buffer_append_text(out, cell->text);
        } else if (cell_is_bytes(cell)) {
            buffer_append_string(out, "0x");
            buffer_append_hex(out, cell->text);
        } else if (cell->kind == CELL_TEXT) {
            append_text(out, cell->text);
        } else if (count == 1) {
            /* Readers skip an empty line, which would lose the row. */
            buffer_append_string(out, "\"\"");
        }
    }
    buffer_append_byte(out, '\n');
}
