#include "proxy/source/mysql/shortener.h"

#include <sys/param.h>

/* More than a cell can shrink by when it is cut at a character or written as text. */
enum {
    SLACK_PER_CELL = 32
};

void shortener_start(struct shortener *shortener, const struct row_layout *layout,
                     uint64_t max_cell_bytes, uint64_t max_row_bytes)
{
    buffer_clear(&shortener->row);
    *shortener = (struct shortener){
        .row = shortener->row,
        .layout = *layout,
        .max_cell_bytes = max_cell_bytes,
        .max_row_bytes = max_row_bytes + SLACK_PER_CELL * layout->column_count,
        .to_keep = layout->format == ROW_BINARY ? binary_row_header_size(layout->column_count) : 0,
    };
}

/* Numbers and dates are short, and must stay whole. */
static uint64_t length_to_keep(const struct shortener *shortener, uint64_t len)
{
    enum {
        LONGEST_NUMBER = 512
    };

    if (len <= LONGEST_NUMBER)
        return len;
    if (shortener->row.len > shortener->max_row_bytes)
        return 0;
    return MIN(len, MIN(shortener->max_cell_bytes, shortener->max_row_bytes) + 1);
}

/* Takes one byte of the next cell's length. False if that cannot be a length. */
static bool take_length_byte(struct shortener *shortener, struct reader *piece)
{
    shortener->length[shortener->length_len++] = (char)reader_uint(piece, 1);

    struct reader length = reader_of((struct rg_text){ shortener->length, shortener->length_len });
    uint64_t len = reader_length(&length);
    if (shortener->layout.format == ROW_TEXT && (unsigned char)shortener->length[0] == MARK_NULL) {
        write_uint(&shortener->row, MARK_NULL, 1);
    } else if (length.failed) {
        return shortener->length_len < sizeof shortener->length;
    } else {
        shortener->to_keep = length_to_keep(shortener, len);
        shortener->to_skip = len - shortener->to_keep;
        write_length(&shortener->row, shortener->to_keep);
        /* At once, since growing by steps would copy a large cell again and again. */
        buffer_reserve(&shortener->row, shortener->to_keep);
    }
    shortener->length_len = 0;
    shortener->next_cell++;
    return true;
}

static bool begin_cell(struct shortener *shortener, struct reader *piece)
{
    const struct row_layout *layout = &shortener->layout;
    size_t cell = shortener->next_cell;

    if (cell == layout->column_count || shortener->row.failed)
        return false;
    if (layout->format == ROW_BINARY) {
        bool null = binary_row_is_null(shortener->row.data, cell);
        shortener->to_keep = null ? 0 : type_width(layout->columns[cell].type);
        if (null || shortener->to_keep > 0) {
            shortener->next_cell++;
            return true;
        }
    }
    return take_length_byte(shortener, piece);
}

static bool take_payload(struct shortener *shortener, struct rg_text payload)
{
    struct reader piece = reader_of(payload);

    while (piece.left > 0) {
        if (shortener->to_keep > 0) {
            struct rg_text kept = reader_bytes(&piece, MIN(shortener->to_keep, piece.left));
            buffer_append_text(&shortener->row, kept);
            shortener->to_keep -= kept.len;
        } else if (shortener->to_skip > 0) {
            shortener->to_skip -= reader_bytes(&piece, MIN(shortener->to_skip, piece.left)).len;
        } else if (!begin_cell(shortener, &piece)) {
            return false;
        }
    }
    return true;
}

static void take_packet_header_byte(struct shortener *shortener, struct reader *input)
{
    shortener->packet_header[shortener->packet_header_len++] = (char)reader_uint(input, 1);
    if (shortener->packet_header_len < PACKET_HEADER_SIZE)
        return;
    shortener->packet_header_len = 0;
    shortener->packet_left = packet_payload_len(shortener->packet_header);
    shortener->last_packet = shortener->packet_left < PACKET_MAX_PAYLOAD;
}

enum shortener_state shortener_feed(struct shortener *shortener, struct reader *input)
{
    while (shortener->packet_left > 0 || !shortener->last_packet) {
        if (input->left == 0)
            return SHORTENER_WANTS_MORE;
        if (shortener->packet_left == 0) {
            take_packet_header_byte(shortener, input);
            continue;
        }
        struct rg_text payload = reader_bytes(input, MIN(shortener->packet_left, input->left));
        shortener->packet_left -= payload.len;
        if (!take_payload(shortener, payload))
            return SHORTENER_MALFORMED;
    }

    bool inside_cell =
        shortener->to_keep > 0 || shortener->to_skip > 0 || shortener->length_len > 0;
    return inside_cell || shortener->row.failed ? SHORTENER_MALFORMED : SHORTENER_DONE;
}
