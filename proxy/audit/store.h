/* store.h: a connection to the audit store, for one thread at a time. The first failure sticks and
 * turns what follows into nothing, so run statements freely and check once. */
#ifndef PROXY_AUDIT_STORE_H
#define PROXY_AUDIT_STORE_H

#include <readgate/error.h>
#include <sqlite3.h>

#include "common/buffer.h"
#include "common/map.h"
#include "proxy/audit/schema.h"

/* Zero it and set `db` to use a reader's connection. */
struct store {
    sqlite3 *db;
    int status; /* an SQLite code */
    char failure[256];

    const struct schema *schema;
    struct map statements;
};

/* The two last arguments of store_run and store_run_sql. */
#define INTEGERS(...) \
    (const int64_t[]){ __VA_ARGS__ }, sizeof((const int64_t[]){ __VA_ARGS__ }) / sizeof(int64_t)
#define NO_INTEGERS NULL, 0

/* The folder beside the store that holds journals and the ledger. NULL if out of memory. */
char *store_folder(const char *path, struct arena *arena);

/* Opens the store for writing; creates or migrates it if need be. A file that is damaged, newer or
 * something else is left as it is. Pages are checked if it has at most `checked_size` bytes. */
MUST_CHECK bool store_open(struct store *store, const char *path, const struct schema *schema,
                           int64_t checked_size, struct rg_error *error);
void store_close(struct store *store);
/* For a connection that store_open did not make: fails unless the store has this schema. */
void store_check_format(struct store *store, const struct schema *schema);
void store_forget_statements(struct store *store);

void store_fail(struct store *store, int status, const char *format, ...) PRINTF_LIKE(3, 4);
/* True if nothing has failed. Otherwise sets `error`, and forgets the failure. */
MUST_CHECK bool store_check(struct store *store, struct rg_error *error);

/* `sql` is prepared once and must outlive the store. NULL after a failure, which the functions
 * below and sqlite3_bind_* accept. */
sqlite3_stmt *store_prepare(struct store *store, const char *sql);
/* Whether it is UTF-8 without NUL, which is all that SQLite's functions on text can take. */
bool store_is_text(struct rg_text text);
/* Borrows `text`. Empty text is NULL, and bytes that are not text are a blob. */
void store_bind_text(sqlite3_stmt *statement, int position, struct rg_text text);
/* The same, but a buffer that has failed fails the store. */
void store_bind_buffer(struct store *store, sqlite3_stmt *statement, int position,
                       const struct buffer *buffer);
void store_bind_integers(sqlite3_stmt *statement, const int64_t *values, size_t count);
/* Whether there is another row. If not, the statement has been reset. */
bool store_step(struct store *store, sqlite3_stmt *statement);
/* Absent for NULL. */
struct rg_text store_column(sqlite3_stmt *statement, int column);
/* Binds the first parameters, and returns the first value of the result; 0 if there is none. */
int64_t store_run(struct store *store, sqlite3_stmt *statement, const int64_t *values,
                  size_t count);
int64_t store_run_sql(struct store *store, const char *sql, const int64_t *values, size_t count);

void store_begin(struct store *store);
/* Rolls back after a failure. Returns whether it committed. */
bool store_commit(struct store *store);

#endif
