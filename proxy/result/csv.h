/* csv.h: comma-separated values that are safe to open in a spreadsheet. */
#ifndef PROXY_RESULT_CSV_H
#define PROXY_RESULT_CSV_H

#include "proxy/result/cell.h"

/* One line. NULL is an empty field and empty text is "". Bytes are 0x and hex digits. Text that a
 * spreadsheet would take for a formula gets an apostrophe in front. */
void csv_append_row(struct buffer *out, const struct cell *cells, size_t count);

#endif
