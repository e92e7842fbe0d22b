/* table.h: aligned columns for a terminal. No value can move the cursor or break a line. */
#ifndef PROXY_RESULT_TABLE_H
#define PROXY_RESULT_TABLE_H

#include "proxy/result/cell.h"

/* Gather lines in a buffer with this, the heading first. All have the same count of cells. */
void table_append_row(struct buffer *lines, const struct cell *cells, size_t count);
/* Lays out the gathered lines. */
void table_format(struct buffer *out, struct rg_text lines);

#endif
