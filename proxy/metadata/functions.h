/* functions.h: MySQL's functions that SQLite lacks, or has with another meaning. */
#ifndef PROXY_METADATA_FUNCTIONS_H
#define PROXY_METADATA_FUNCTIONS_H

#include <locale.h>
#include <readgate/catalog.h>
#include <sqlite3.h>

/* All functions and collations. Returns an SQLite code. The arguments must outlive `db`. */
int functions_register(sqlite3 *db, const struct rg_catalog *listing, locale_t letters);

/* Its parts in other files. */
int group_concat_register(sqlite3 *db, locale_t letters);
int definitions_register(sqlite3 *db, const struct rg_catalog *listing);

#endif
