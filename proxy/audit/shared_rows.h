/* shared_rows.h: what many records have in common, and the store therefore holds once. An origin is
 * a run on one connection. A shape is a set of tables and columns, with the outlines of the SQL. */
#ifndef PROXY_AUDIT_SHARED_ROWS_H
#define PROXY_AUDIT_SHARED_ROWS_H

#include "proxy/audit/pack.h"

struct row_set {
    struct map by_key;
    struct shared_row *changed; /* a list of those whose last record is not in the store yet */
};

/* The rows that recent records have used. Zero it. */
struct shared_rows {
    struct arena memory;
    size_t memory_used;
    struct row_set origins;
    struct row_set shapes;
    struct buffer scratch;
};

/* Finds or makes the shared rows of the record with this id, and sets its fields that depend on
 * them. False if out of memory. */
MUST_CHECK bool shared_rows_use(struct shared_rows *rows, const struct begin_entry *begin,
                                struct packed_record *record);
/* Whether shared_rows_store is due, to keep memory bounded. */
bool shared_rows_are_crowded(const struct shared_rows *rows);
/* Belongs in the transaction of the records that have used them. */
void shared_rows_store(struct shared_rows *rows, struct store *store);
/* Forgets them all. One that is used again is stored a second time, which costs only space. */
void shared_rows_free(struct shared_rows *rows);

#endif
