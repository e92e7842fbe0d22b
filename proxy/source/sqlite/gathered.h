/* gathered.h: a statement's whole result. SQLite has types only on values, so the columns' types
 * are known only after the last row; gathering also frees the reader however slow the client is. */
#ifndef PROXY_SOURCE_SQLITE_GATHERED_H
#define PROXY_SOURCE_SQLITE_GATHERED_H

#include <sqlite3.h>

#include "common/arena.h"
#include "proxy/source/source.h"

/* Zero it first. */
struct gathered {
    struct row_layout layout;
    uint64_t row_count;
    bool too_big; /* rows are missing, because there were far more bytes than the job wants */

    struct arena arena;
    struct rg_text *cells;
    struct buffer rows; /* each as its size, its cells' types, and a text row's payload */
    size_t taken;
    struct buffer scratch;
};

/* Runs the statement as far as the job wants. Returns an SQLite code. */
int gather(struct gathered *result, sqlite3_stmt *statement, const struct job *job);

static inline bool gathered_has_rows_left(const struct gathered *result)
{
    return result->taken < result->rows.len;
}

/* The next row, in the job's format and valid until the next call. False if out of memory. */
MUST_CHECK bool gathered_take_row(struct gathered *result, struct row *row);
void gathered_free(struct gathered *result);

#endif
