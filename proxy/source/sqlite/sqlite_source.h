/* sqlite_source.h: a SQLite database as a source. Statements run on a pool of readers, off the
 * loop. Nothing is opened until the first job. */
#ifndef PROXY_SOURCE_SQLITE_SQLITE_SOURCE_H
#define PROXY_SOURCE_SQLITE_SQLITE_SOURCE_H

#include <sqlite3.h>

#include "proxy/source/source.h"

/* What an in-memory database holds. Embed one in the object that it concerns. */
struct sqlite_content {
    /* Gives a new, empty connection its functions and, with sqlite3_deserialize, its tables.
     * Returns an SQLite code. Runs on the readers' threads, perhaps on several at once. */
    int (*fill)(struct sqlite_content *content, sqlite3 *db);
    /* After the last connection has been closed. */
    void (*free)(struct sqlite_content *content);
};

/* NULL if out of memory. */
struct source *sqlite_source_open(const char *path);
/* Takes `content`, unless it returns NULL for lack of memory. */
struct source *sqlite_source_in_memory(struct sqlite_content *content);

#endif
