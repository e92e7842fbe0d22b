#include "proxy/source/sqlite/confine.h"

#include <stdbool.h>
#include <stddef.h>

#include "proxy/driver/application_id.h"

enum {
    MEGABYTE = 1024 * 1024
};

static bool is_named(const char *name, const char *wanted)
{
    return sqlite3_stricmp(name, wanted) == 0;
}

/* The pool sets the first; the full-text and R*Tree modules ask for the others. */
static int authorize_pragma(const char *name, const char *value)
{
    bool allowed = value != NULL ? is_named(name, "query_only") && is_named(value, "on")
                                 : is_named(name, "data_version") || is_named(name, "page_size");

    return allowed ? SQLITE_OK : SQLITE_DENY;
}

static int authorize_read(const char *table, const char *column)
{
    if (sqlite3_strnicmp(table, "sqlite_", sizeof "sqlite_" - 1) != 0)
        return SQLITE_OK;
    /* Connecting a virtual table compiles these two reads, and can do with NULL. */
    return is_named(column, "rowid") || is_named(table, "sqlite_stat1") ? SQLITE_IGNORE
                                                                        : SQLITE_DENY;
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)context;
    (void)database;
    (void)view;
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_RECURSIVE:
        return SQLITE_OK;
    case SQLITE_READ:
        return authorize_read(first, second);
    case SQLITE_FUNCTION:
        return is_named(second, "load_extension") || is_named(second, "fts3_tokenizer")
                   ? SQLITE_DENY
                   : SQLITE_OK;
    case SQLITE_PRAGMA:
        return authorize_pragma(first, second);
    case SQLITE_INSERT:
    case SQLITE_UPDATE:
    case SQLITE_DELETE:
        /* Connecting a virtual table compiles writes too. None can run on a reader. */
        return SQLITE_IGNORE;
    default:
        return SQLITE_DENY;
    }
}

int confine_refuse_audit_store(sqlite3 *db)
{
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(db, "PRAGMA application_id", -1, &statement, NULL);

    if (status == SQLITE_OK)
        status = sqlite3_step(statement);
    if (status == SQLITE_ROW)
        status = sqlite3_column_int(statement, 0) == STORE_APPLICATION_ID ? SQLITE_PERM : SQLITE_OK;
    sqlite3_finalize(statement);
    return status;
}

int confine_connection(sqlite3 *db)
{
    /* The others, such as dbstat and sqlite_stmt, show pages and other agents' statements. */
    const char *kept_modules[] = {
        "fts3", "fts4", "fts5", "rtree", "rtree_i32", "json_each", "json_tree", NULL,
    };
    int status = sqlite3_drop_modules(db, kept_modules);

    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, MAX_SQLITE_VALUE_MB * MEGABYTE);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    return status != SQLITE_OK ? status : sqlite3_set_authorizer(db, authorize, NULL);
}
