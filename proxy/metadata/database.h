/* database.h: writes the tables of information_schema. */
#ifndef PROXY_METADATA_DATABASE_H
#define PROXY_METADATA_DATABASE_H

#include <readgate/catalog.h>
#include <sqlite3.h>

/* `db` is empty, and has the collations. Returns an SQLite code. */
int database_write(sqlite3 *db, const struct rg_catalog *listing);

#endif
