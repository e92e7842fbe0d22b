#include "proxy/call/caps.h"

#include "common/error.h"
#include "common/utf8.h"
#include "proxy/call/level.h"

enum {
    KEPT_BUFFER_CAPACITY = 16 * 1024
};

static void recycle_buffers(struct caps *caps, size_t kept_capacity)
{
    buffer_recycle(&caps->source_rows, kept_capacity);
    buffer_recycle(&caps->cells, kept_capacity);
    buffer_recycle(&caps->widened, kept_capacity);
    buffer_recycle(&caps->converted, kept_capacity);
    buffer_recycle(&caps->rewritten, kept_capacity);
}

void caps_recycle(struct caps *caps)
{
    caps->allowance = (struct allowance){ 0 };
    caps->layout = NULL;
    caps->narrower = NULL;
    caps->rows = 0;
    caps->bytes = 0;
    caps->cut = false;
    caps->full = false;
    caps->source_rows_cut = false;
    recycle_buffers(caps, KEPT_BUFFER_CAPACITY);
}

void caps_free(struct caps *caps)
{
    recycle_buffers(caps, 0);
}

void caps_overflow(struct caps *caps, const struct rg_error *error)
{
    caps->overflow = *error;
    caps->cut = true;
}

static void stop_at(struct caps *caps, const char *cap, uint64_t limit, const char *unit,
                    const char *hint)
{
    error_set(&caps->overflow, RG_OVER_CAP, "the result has more than %llu %s (%s)",
              (unsigned long long)limit, unit, cap);
    error_set_hint(&caps->overflow, "%s", hint);
    caps->cut = true;
    caps->full = true;
}

static void stop_at_byte_cap(struct caps *caps)
{
    stop_at(caps, "max_result_bytes", caps->allowance.max_bytes, "bytes",
            "select fewer columns or rows, or shorten long values with LEFT()");
}

static void stop_at_failure(struct caps *caps, enum rg_code code, const char *message)
{
    error_set(&caps->overflow, code, "%s", message);
    caps->cut = true;
    caps->full = true;
    caps->allowance.truncate = false;
}

static void note_cut_cell(struct caps *caps, const struct column *column)
{
    enum {
        SHOWN_LABEL_BYTES = 40
    };

    caps->full = !caps->allowance.truncate;
    if (caps->cut)
        return;
    caps->cut = true;
    error_set(&caps->overflow, RG_OVER_CAP,
              "a value of column '%.*s' has more than %llu bytes (max_cell_bytes)",
              TEXT_ARGS(utf8_cut(column->names.label, SHOWN_LABEL_BYTES)),
              (unsigned long long)caps->allowance.max_cell_bytes);
    error_set_hint(&caps->overflow, "read it in parts with SUBSTR(), or leave the column out");
}

/* A number or a date that is cut would be another value, so only these are. */
static bool holds_string(const struct column *column, const struct row *row, size_t cell)
{
    uint8_t type = row->cell_types != NULL ? row->cell_types[cell] : column->type;

    return type_is_string(type) && type != MYSQL_TYPE_NEWDECIMAL && type != MYSQL_TYPE_DECIMAL &&
           type != MYSQL_TYPE_BIT;
}

static bool holds_text(const struct column *column, const struct row *row, size_t cell)
{
    if (row->cell_types != NULL)
        return row->cell_types[cell] == MYSQL_TYPE_VAR_STRING;
    return column->type == MYSQL_TYPE_JSON ||
           (type_is_string(column->type) && column->collation != COLLATION_BINARY);
}

static void convert_cells(struct caps *caps, const struct row *row, struct rg_text *cells)
{
    struct buffer *converted = &caps->converted;

    /* No text grows, so the buffer does not move under the cells. */
    buffer_clear(converted);
    if (buffer_reserve(converted, row->payload.len + 1) == NULL)
        return;
    for (size_t i = 0; i < caps->layout->column_count; i++) {
        if (cells[i].data == NULL || !holds_text(&caps->layout->columns[i], row, i))
            continue;
        size_t start = converted->len;
        charset_encode(converted, caps->allowance.charset, cells[i]);
        cells[i] = (struct rg_text){ converted->data + start, converted->len - start };
    }
}

static bool cut_cells(struct caps *caps, const struct row *row, struct rg_text *cells)
{
    const struct allowance *allowance = &caps->allowance;
    bool changed = false;

    for (size_t i = 0; i < caps->layout->column_count; i++) {
        const struct column *column = &caps->layout->columns[i];
        if (cells[i].len <= allowance->max_cell_bytes || !holds_string(column, row, i))
            continue;
        if (holds_text(column, row, i) && allowance->charset != CHARSET_LATIN1)
            cells[i] = utf8_cut(cells[i], allowance->max_cell_bytes);
        else
            cells[i].len = allowance->max_cell_bytes;
        note_cut_cell(caps, column);
        changed = true;
    }
    return changed;
}

static void fit_cells(struct caps *caps, struct row *row)
{
    struct rg_text *cells = (struct rg_text *)(void *)buffer_reserve(
        &caps->cells, caps->layout->column_count * sizeof *cells);

    if (cells != NULL && !row_split(caps->layout, row->payload, cells)) {
        stop_at_failure(caps, RG_UNAVAILABLE, "the server sent a malformed row");
        return;
    }
    if (cells != NULL && caps->allowance.converts)
        convert_cells(caps, row, cells);
    if (cells != NULL && (cut_cells(caps, row, cells) || caps->allowance.converts)) {
        buffer_clear(&caps->rewritten);
        row_join(&caps->rewritten, caps->layout, cells);
        row->payload = buffer_text(&caps->rewritten);
    }
    if (cells == NULL || caps->converted.failed || caps->rewritten.failed)
        stop_at_failure(caps, RG_OUT_OF_MEMORY, "out of memory");
}

static void keep_source_row(struct caps *caps, struct rg_text payload)
{
    struct buffer *kept = &caps->source_rows;
    size_t len = kept->len;
    uint8_t sequence = 0;

    if (len + PACKET_HEADER_SIZE + payload.len <= caps->allowance.max_source_bytes)
        packet_write(kept, payload, &sequence);
    if (kept->failed)
        kept->len = len;
    caps->source_rows_cut = kept->len == len;
}

static void widen(struct caps *caps, struct row *row)
{
    buffer_clear(&caps->widened);

    bool levelled = level_row(&caps->widened, caps->narrower, caps->layout, row->payload);
    if (caps->widened.failed)
        stop_at_failure(caps, RG_OUT_OF_MEMORY, "out of memory");
    else if (!levelled)
        stop_at_failure(caps, RG_UNAVAILABLE, "a row from the server could not be read");
    row->payload = buffer_text(&caps->widened);
}

void caps_columns(struct caps *caps, struct caller *caller, const struct row_layout *layout)
{
    caps->layout = layout;
    caps->bytes = caller->ops->columns(caller, layout);
    if (caps->bytes > caps->allowance.max_bytes)
        stop_at_byte_cap(caps);
}

void caps_row(struct caps *caps, struct caller *caller, const struct row *row)
{
    const struct allowance *allowance = &caps->allowance;
    struct row fitted = *row;

    if (caps->narrower != NULL)
        widen(caps, &fitted);
    if (caps_keeps_rows(caps))
        keep_source_row(caps, fitted.payload);
    if (caps->rows == allowance->max_rows && !caps->full)
        stop_at(caps, "max_rows", allowance->max_rows, "rows",
                "narrow it with WHERE, aggregate it, or page with ORDER BY, LIMIT and OFFSET");
    if ((fitted.payload.len > allowance->max_cell_bytes || allowance->converts) && !caps->full)
        fit_cells(caps, &fitted);
    if (caps->full)
        return;

    size_t room = allowance->max_bytes - caps->bytes;
    size_t size = caller->ops->row(caller, &fitted, room);
    if (size > room) {
        stop_at_byte_cap(caps);
    } else if (allowance->ticket != NULL &&
               !budget_take_row(allowance->ticket, size, &caps->overflow)) {
        caller->ops->row_undo(caller);
        caps->cut = true;
        caps->full = true;
    } else {
        caps->rows++;
        caps->bytes += size;
    }
}

bool caps_pass_run(struct caps *caps, struct caller *caller, const struct row_run *run)
{
    const struct allowance *allowance = &caps->allowance;
    bool needs_each_row = caller->ops->rows == NULL || allowance->converts ||
                          allowance->ticket != NULL || caps_keeps_rows(caps) ||
                          caps->narrower != NULL;

    if (needs_each_row || caps->full || run->count > allowance->max_rows - caps->rows ||
        run->packets.len > allowance->max_bytes - caps->bytes ||
        run->longest_payload > allowance->max_cell_bytes)
        return false;
    caller->ops->rows(caller, run);
    caps->rows += run->count;
    caps->bytes += run->packets.len;
    return true;
}

const struct rg_error *caps_error(const struct caps *caps)
{
    bool nothing_fits = caps->full && caps->rows == 0;

    return caps->cut && (!caps->allowance.truncate || nothing_fits) ? &caps->overflow : NULL;
}
