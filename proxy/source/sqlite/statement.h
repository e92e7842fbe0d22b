/* statement.h: compiling a job's SQL on a reader, and binding its parameters. */
#ifndef PROXY_SOURCE_SQLITE_STATEMENT_H
#define PROXY_SOURCE_SQLITE_STATEMENT_H

#include "proxy/driver/reader_pool.h"
#include "proxy/source/source.h"

/* These return an SQLite code. A reader's `state` is its cache of compiled statements. */
int statement_cache_open(struct sqlite_reader *reader);
void statement_cache_close(struct sqlite_reader *reader);

/* Takes one query, and gives SQLITE_AUTH for anything else. */
int statement_take(struct sqlite_reader *reader, struct rg_text sql, sqlite3_stmt **statement);
/* Borrows the parameters' values until the statement is given back. */
int statement_bind(sqlite3_stmt *statement, const struct parameter *parameters, size_t count);
/* Accepts NULL. */
void statement_give_back(struct sqlite_reader *reader, sqlite3_stmt *statement);

#endif
