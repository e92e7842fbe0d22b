#include "proxy/result/table.h"

#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

#include "common/utf8.h"
#include "proxy/base/log.h"

/* A gathered cell is its alignment, its printable text, and then a tab or the line's end. */
enum {
    ALIGN_LEFT = '<',
    ALIGN_RIGHT = '>',
    MAX_PADDED_WIDTH = 100, /* one long value does not stretch every line */
};

struct gathered_cell {
    struct rg_text text;
    size_t width;
    bool right_aligned;
    bool ends_line;
};

void table_append_row(struct buffer *lines, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = &cells[i];

        buffer_append_byte(lines, cell_is_number(cell) ? ALIGN_RIGHT : ALIGN_LEFT);
        if (cell_is_bytes(cell)) {
            buffer_append_string(lines, "0x");
            buffer_append_hex(lines, cell->text);
        } else {
            append_printable(lines, cell->kind == CELL_NULL ? TEXT("NULL") : cell->text);
        }
        buffer_append_byte(lines, i + 1 < count ? '\t' : '\n');
    }
}

static struct gathered_cell take_cell(struct rg_text *lines)
{
    struct gathered_cell cell = { .right_aligned = lines->data[0] == ALIGN_RIGHT };
    size_t at = 1;

    while (lines->data[at] != '\t' && lines->data[at] != '\n') {
        uint32_t code_point = 0;
        at += utf8_decode((struct rg_text){ lines->data + at, lines->len - at }, &code_point);
        int width = wcwidth((wchar_t)code_point);
        cell.width += width >= 0 ? (size_t)width : 1;
    }
    cell.text = (struct rg_text){ lines->data + 1, at - 1 };
    cell.ends_line = lines->data[at] == '\n';
    *lines = (struct rg_text){ lines->data + at + 1, lines->len - at - 1 };
    return cell;
}

static size_t count_columns(struct rg_text lines)
{
    size_t count = 1;

    while (!take_cell(&lines).ends_line)
        count++;
    return count;
}

static void measure(struct rg_text lines, size_t *widths, size_t count)
{
    while (lines.len > 0) {
        for (size_t i = 0; i < count; i++) {
            size_t width = take_cell(&lines).width;
            if (width > widths[i])
                widths[i] = width < MAX_PADDED_WIDTH ? width : MAX_PADDED_WIDTH;
        }
    }
}

static void append_repeated(struct buffer *out, char byte, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_append_byte(out, byte);
}

static void append_line(struct buffer *out, struct rg_text *lines, const size_t *widths,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct gathered_cell cell = take_cell(lines);
        size_t padding = widths[i] > cell.width ? widths[i] - cell.width : 0;

        append_repeated(out, ' ', cell.right_aligned ? padding : 0);
        buffer_append_text(out, cell.text);
        append_repeated(out, ' ', cell.right_aligned || cell.ends_line ? 0 : padding);
        buffer_append_string(out, cell.ends_line ? "\n" : " | ");
    }
}

static void lay_out(struct buffer *out, struct rg_text lines)
{
    if (lines.len == 0)
        return;

    size_t count = count_columns(lines);
    size_t *widths = calloc(count, sizeof *widths);
    if (widths == NULL) {
        out->failed = true;
        return;
    }
    measure(lines, widths, count);
    append_line(out, &lines, widths, count);
    for (size_t i = 0; i < count; i++) {
        append_repeated(out, '-', widths[i]);
        buffer_append_string(out, i + 1 < count ? "-+-" : "\n");
    }
    while (lines.len > 0)
        append_line(out, &lines, widths, count);
    free(widths);
}

/* Tables are UTF-8 whatever the user's locale, and wcwidth must know it. */
void table_format(struct buffer *out, struct rg_text lines)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);

    lay_out(out, lines);
    uselocale(previous);
    if (utf8 != NULL)
        freelocale(utf8);
}
