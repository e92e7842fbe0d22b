/* functions.h: MySQL's functions that SQLite lacks, or has with another meaning. */
#ifndef PROXY_METADATA_FUNCTIONS_H
#define PROXY_METADATA_FUNCTIONS_H

#include <locale.h>
#include <sqlite3.h>

/* These return an SQLite code. `letters` must outlive the connection. */
int functions_register(sqlite3 *db, locale_t letters);
int group_concat_register(sqlite3 *db, locale_t letters);

#endif
