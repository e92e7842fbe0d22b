#include <stdlib.h>

#include "proxy/source/mysql/shortener.h"
#include "tests/support/unit.h"

enum {
    COLUMNS = 5,
    CELL_BOUND = 1000
};

static const struct column columns[COLUMNS] = {
    { .type = MYSQL_TYPE_LONG },     { .type = MYSQL_TYPE_BLOB },       { .type = MYSQL_TYPE_BLOB },
    { .type = MYSQL_TYPE_LONGLONG }, { .type = MYSQL_TYPE_VAR_STRING },
};

static struct buffer packets_of_row(const struct row_layout *layout, size_t long_len)
{
    char *bytes = malloc(long_len);
    struct buffer packets = { 0 };
    uint8_t sequence = 0;

    assert_non_null(bytes);
    memset(bytes, 'x', long_len);
    struct rg_text cells[COLUMNS] = {
        TEXT("1234"), { bytes, long_len }, { NULL, 0 }, TEXT("12345678"), TEXT("last")
    };
    size_t packet = packet_begin(&packets);
    row_join(&packets, layout, cells);
    packet_end(&packets, packet, &sequence);
    buffer_append_string(&packets, "next");
    free(bytes);
    return packets;
}

static void check_row(enum row_format format, size_t long_len, size_t step)
{
    struct row_layout layout = { columns, COLUMNS, format };
    struct buffer packets = packets_of_row(&layout, long_len);
    struct reader stream = reader_of(buffer_text(&packets));
    struct shortener shortener = { 0 };
    enum shortener_state state = SHORTENER_WANTS_MORE;
    struct reader piece = { 0 };
    struct rg_text cells[COLUMNS];

    shortener_start(&shortener, &layout, CELL_BOUND, 100000);
    while (state == SHORTENER_WANTS_MORE && stream.left > 0) {
        piece = reader_of(reader_bytes(&stream, step < stream.left ? step : stream.left));
        state = shortener_feed(&shortener, &piece);
    }
    assert_int_equal(state, SHORTENER_DONE);
    assert_int_equal(piece.left + stream.left, strlen("next"));
    assert_true(row_split(&layout, buffer_text(&shortener.row), cells));
    assert_text_equal(cells[0], "1234");
    assert_int_equal(cells[1].len, long_len > CELL_BOUND ? CELL_BOUND + 1 : long_len);
    assert_null(cells[2].data);
    assert_text_equal(cells[3], "12345678");
    assert_text_equal(cells[4], "last");
    buffer_free(&packets);
    buffer_free(&shortener.row);
}

static void keeps_one_byte_over_the_bound_however_the_row_arrives(void **state)
{
    static const size_t lengths[] = { 250, 251, CELL_BOUND, CELL_BOUND + 1, 65536, 70000 };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        for (size_t step = 1; step < 100000; step = step * 3 + 1) {
            check_row(ROW_TEXT, lengths[i], step);
            check_row(ROW_BINARY, lengths[i], step);
        }
    }
}

static void follows_a_row_across_packets(void **state)
{
    (void)state;
    /* One of these fills its first packet exactly, which an empty one must follow. */
    for (size_t len = PACKET_MAX_PAYLOAD - 26; len < PACKET_MAX_PAYLOAD - 21; len++)
        check_row(ROW_TEXT, len, 250000);
    check_row(ROW_BINARY, (size_t)PACKET_MAX_PAYLOAD + 5, 250000);
}

static void a_row_over_its_bound_stays_over_it_but_near(void **state)
{
    static const struct column blobs[100] = { 0 };
    static char bytes[CELL_BOUND];
    struct row_layout layout = { blobs, COUNT_OF(blobs), ROW_TEXT };
    struct shortener shortener = { 0 };
    struct buffer packets = { 0 };
    uint8_t sequence = 0;

    (void)state;
    size_t packet = packet_begin(&packets);
    for (size_t i = 0; i < COUNT_OF(blobs); i++)
        write_text(&packets, (struct rg_text){ bytes, sizeof bytes });
    packet_end(&packets, packet, &sequence);
    struct reader input = reader_of(buffer_text(&packets));
    shortener_start(&shortener, &layout, CELL_BOUND, 10000);
    assert_int_equal(shortener_feed(&shortener, &input), SHORTENER_DONE);
    assert_in_range(shortener.row.len, 10001, 15000);
    buffer_free(&packets);
    buffer_free(&shortener.row);
}

static void refuses_a_row_that_ends_inside_a_cell(void **state)
{
    struct row_layout layout = { columns, 1, ROW_TEXT };
    struct reader input = reader_of(TEXT("\3\0\0\1\5ab"));
    struct shortener shortener = { 0 };

    (void)state;
    shortener_start(&shortener, &layout, CELL_BOUND, CELL_BOUND);
    assert_int_equal(shortener_feed(&shortener, &input), SHORTENER_MALFORMED);
    buffer_free(&shortener.row);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_one_byte_over_the_bound_however_the_row_arrives),
        cmocka_unit_test(follows_a_row_across_packets),
        cmocka_unit_test(a_row_over_its_bound_stays_over_it_but_near),
        cmocka_unit_test(refuses_a_row_that_ends_inside_a_cell),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
