/* heap.h: bounds the memory of agents' SQLite queries.
 *
 * SQLite's own limit is for the whole process, so a query that reached it would also fail the audit
 * writer and every other query. This one fails only the queries that are large themselves. */
#ifndef PROXY_SOURCE_SQLITE_HEAP_H
#define PROXY_SOURCE_SQLITE_HEAP_H

enum {
    OWN_HEAP_MB = 16,      /* each query may always take this much */
    SHARED_HEAP_MB = 1024, /* for what all queries take beyond that */
};

/* Once, before any other use of SQLite. Returns an SQLite code. */
int heap_install(void);
/* Between these two, what SQLite allocates on this thread is one query's. */
void heap_begin_query(void);
void heap_end_query(void);

#endif
