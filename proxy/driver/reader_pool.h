/* reader_pool.h: up to eight read-only, `query_only` connections to one SQLite database, and
 * threads that run tasks on them. Both are made on demand. Every function may be called from any
 * thread. */
#ifndef PROXY_DRIVER_READER_POOL_H
#define PROXY_DRIVER_READER_POOL_H

#include <readgate/error.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "common/text.h"

enum {
    READER_POOL_SIZE = 8
};

struct reader_pool;

/* Used by one thread at a time. Its progress and busy handlers are the pool's. */
struct sqlite_reader {
    sqlite3 *db;
    void *state; /* for the pool's owner, such as cached statements; NULL at first */
};

struct reader_pool_config {
    const char *path; /* a file name, never a URI; NULL for an empty in-memory database */
    void *context;
    /* On each new connection, before `query_only` is set: add functions, an authorizer (which must
     * allow that pragma), or content with sqlite3_deserialize. Returns an SQLite code. Or NULL. */
    int (*set_up)(void *context, struct sqlite_reader *reader);
    /* Before a connection is closed, even if `set_up` failed. Or NULL. */
    void (*tear_down)(void *context, struct sqlite_reader *reader);
};

/* Embed one in the object that it concerns. */
struct reader_task {
    /* On a thread of the pool. `reader` is NULL, and `error` says why (in words for the operator),
     * if no connection could be opened. Leave no statement running. */
    void (*run)(struct reader_task *task, struct sqlite_reader *reader,
                const struct rg_error *error);
    /* Next, on the same thread. The pool is finished with the task, which may now be freed. */
    void (*done)(struct reader_task *task);
    size_t owner;
    bool has_rivals; /* so its owner may take the last reader only if it has no other */

    /* The pool's own. */
    atomic_bool interrupted;
    bool queued;
    struct sqlite_reader *reader;
    TAILQ_ENTRY(reader_task) link;
};

/* Copies `config` and its path, and opens nothing yet. NULL if out of memory. */
struct reader_pool *reader_pool_new(const struct reader_pool_config *config);
/* Waits for the tasks; every borrowed reader must be back. Not from a task. Accepts NULL. */
void reader_pool_free(struct reader_pool *pool);

/* Lends a connection to the calling thread, waiting if all are in use. NULL, with RG_UNAVAILABLE,
 * if it cannot be opened. */
struct sqlite_reader *reader_pool_borrow(struct reader_pool *pool, struct rg_error *error);
void reader_pool_return(struct reader_pool *pool, struct sqlite_reader *reader);
/* Has each connection opened anew before its next use, for a file that has been replaced. */
void reader_pool_reopen(struct reader_pool *pool);

/* The owner with the fewest running tasks goes first, and each owner's tasks start in the order of
 * submission. A task waits for a writer until it is interrupted. False if no thread could be
 * started. */
MUST_CHECK bool reader_pool_submit(struct reader_pool *pool, struct reader_task *task);
/* True if the task had not started: it is taken back, and neither `run` nor `done` is called.
 * Otherwise its statements fail with SQLITE_INTERRUPT (or SQLITE_BUSY) from now on. Harmless after
 * `done`. */
MUST_CHECK bool reader_pool_interrupt(struct reader_pool *pool, struct reader_task *task);

#endif
