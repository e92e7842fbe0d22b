/* shortener.h: takes a long row piece by piece and keeps only as much of it as a job can use, so
 * that no row that a query builds can exhaust the gateway's memory. */
#ifndef PROXY_SOURCE_MYSQL_SHORTENER_H
#define PROXY_SOURCE_MYSQL_SHORTENER_H

#include "proxy/wire/row.h"

enum shortener_state {
    SHORTENER_WANTS_MORE,
    SHORTENER_DONE,
    SHORTENER_MALFORMED,
};

struct shortener {
    struct buffer row; /* the payload so far */
    struct row_layout layout;
    uint64_t max_cell_bytes;
    uint64_t max_row_bytes;

    size_t packet_left;
    bool last_packet;
    char packet_header[PACKET_HEADER_SIZE];
    size_t packet_header_len;

    size_t next_cell;
    char length[9];
    size_t length_len;
    uint64_t to_keep;
    uint64_t to_skip;
};

/* A cell or a row that was over its bound is still over it afterwards. */
void shortener_start(struct shortener *shortener, const struct row_layout *layout,
                     uint64_t max_cell_bytes, uint64_t max_row_bytes);
/* Takes the row's packets, headers and all, from `input`. */
enum shortener_state shortener_feed(struct shortener *shortener, struct reader *input);

#endif
