/* confine.h: the backstop behind the policy: what any statement on a reader may do and use. */
#ifndef PROXY_SOURCE_SQLITE_CONFINE_H
#define PROXY_SOURCE_SQLITE_CONFINE_H

#include <sqlite3.h>

enum {
    MAX_SQLITE_VALUE_MB = 64
};

/* SQLITE_PERM if the file is an audit store, by whatever name it was reached. */
int confine_refuse_audit_store(sqlite3 *db);
/* Leaves nothing but reading the database's own tables. Returns an SQLite code. */
int confine_connection(sqlite3 *db);

#endif
