/* hash_function.h: the `hash` mask, which SQLite has no built-in function for. */
#ifndef PROXY_SOURCE_SQLITE_HASH_FUNCTION_H
#define PROXY_SOURCE_SQLITE_HASH_FUNCTION_H

#include <sqlite3.h>

/* Adds readgate_hash(key, value), which gives what the mask gives on a MySQL server:
 * LEFT(SHA2(CONCAT(key, SHA2(value, 256)), 256), 32). Returns an SQLite code. */
int hash_function_register(sqlite3 *db);

#endif
