#include "proxy/audit/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/utf8.h"
#include "proxy/driver/application_id.h"

enum {
    BUSY_PAUSE_MS = 2,
    BUSY_LIMIT_MS = 5000,
};

char *store_folder(const char *path, struct arena *arena)
{
    return arena_printf(arena, "%s.d", path);
}

void store_fail(struct store *store, int status, const char *format, ...)
{
    va_list arguments;

    if (store->status != SQLITE_OK)
        return;
    store->status = status;
    va_start(arguments, format);
    (void)vsnprintf(store->failure, sizeof store->failure, format, arguments);
    va_end(arguments);
}

static void note_status(struct store *store, int status)
{
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
        store_fail(store, status, "it is damaged (%s)", sqlite3_errmsg(store->db));
    else if (status != SQLITE_OK)
        store_fail(store, status, "%s", sqlite3_errmsg(store->db));
}

bool store_check(struct store *store, struct rg_error *error)
{
    if (store->status == SQLITE_OK)
        return true;
    store->status = SQLITE_OK;
    return error_set(error, RG_AUDIT_UNAVAILABLE, "audit store %s: %s",
                     sqlite3_db_filename(store->db, "main"), store->failure);
}

sqlite3_stmt *store_prepare(struct store *store, const char *sql)
{
    if (store->status != SQLITE_OK)
        return NULL;

    sqlite3_stmt *statement = map_get(&store->statements, text_of(sql));
    if (statement != NULL)
        return statement;
    note_status(
        store, sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL));
    if (statement != NULL && !map_put(&store->statements, text_of(sql), statement)) {
        sqlite3_finalize(statement);
        store_fail(store, SQLITE_NOMEM, "out of memory");
        return NULL;
    }
    return statement;
}

bool store_is_text(struct rg_text text)
{
    return text.len == 0 || (utf8_is_valid(text) && memchr(text.data, '\0', text.len) == NULL);
}

void store_bind_text(sqlite3_stmt *statement, int position, struct rg_text text)
{
    if (text.len == 0)
        sqlite3_bind_null(statement, position);
    else if (store_is_text(text))
        sqlite3_bind_text(statement, position, text.data, (int)text.len, SQLITE_STATIC);
    else
        sqlite3_bind_blob(statement, position, text.data, (int)text.len, SQLITE_STATIC);
}

void store_bind_buffer(struct store *store, sqlite3_stmt *statement, int position,
                       const struct buffer *buffer)
{
    if (buffer->failed)
        store_fail(store, SQLITE_NOMEM, "out of memory");
    store_bind_text(statement, position, buffer_text(buffer));
}

void store_bind_integers(sqlite3_stmt *statement, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sqlite3_bind_int64(statement, (int)i + 1, values[i]);
}

bool store_step(struct store *store, sqlite3_stmt *statement)
{
    if (store->status == SQLITE_OK) {
        int status = sqlite3_step(statement);
        if (status == SQLITE_ROW)
            return true;
        if (status != SQLITE_DONE)
            note_status(store, status);
    }
    sqlite3_reset(statement);
    return false;
}

struct rg_text store_column(sqlite3_stmt *statement, int column)
{
    const char *data = (const char *)sqlite3_column_text(statement, column);

    return (struct rg_text){ data, (size_t)sqlite3_column_bytes(statement, column) };
}

int64_t store_run(struct store *store, sqlite3_stmt *statement, const int64_t *values, size_t count)
{
    store_bind_integers(statement, values, count);
    if (!store_step(store, statement))
        return 0;

    int64_t value = sqlite3_column_int64(statement, 0);
    sqlite3_reset(statement);
    return value;
}

int64_t store_run_sql(struct store *store, const char *sql, const int64_t *values, size_t count)
{
    return store_run(store, store_prepare(store, sql), values, count);
}

static void execute(struct store *store, const char *sql)
{
    if (store->status == SQLITE_OK)
        note_status(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

/* Fails unless the file is empty, or a store that this program can use. */
static size_t read_version(struct store *store, const struct schema *schema)
{
    sqlite3_stmt *statement = store_prepare(
        store, "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema) "
               "FROM pragma_user_version, pragma_application_id");

    if (!store_step(store, statement))
        return 0;
    int64_t version = sqlite3_column_int64(statement, 0);
    int64_t application = sqlite3_column_int64(statement, 1);
    bool empty = version == 0 && application == 0 && sqlite3_column_int64(statement, 2) == 0;
    sqlite3_reset(statement);

    if (!empty && (application != STORE_APPLICATION_ID || version < 1))
        store_fail(store, SQLITE_ERROR, "it is some other database; set audit.path to a new file");
    else if ((uint64_t)version > schema->version)
        store_fail(store, SQLITE_ERROR,
                   "a newer readgate wrote it (format %" PRId64 "; this one knows up to %zu)",
                   version, schema->version);
    return (size_t)version;
}

void store_check_format(struct store *store, const struct schema *schema)
{
    size_t version = read_version(store, schema);

    if (version < schema->version)
        store_fail(store, SQLITE_ERROR, "it has format %zu; `readgate serve` will migrate it",
                   version);
}

void store_begin(struct store *store)
{
    store_run_sql(store, "BEGIN IMMEDIATE", NO_INTEGERS);
    if (store_run_sql(store, "PRAGMA user_version", NO_INTEGERS) != (int64_t)store->schema->version)
        store_fail(store, SQLITE_ERROR, "another version of readgate has changed its format");
}

bool store_commit(struct store *store)
{
    store_run_sql(store, "COMMIT", NO_INTEGERS);
    if (store->status != SQLITE_OK)
        (void)sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return store->status == SQLITE_OK;
}

/* A large store is only probed where the writer will touch it first. */
static void look_for_damage(struct store *store, int64_t checked_size)
{
    int64_t size = store_run_sql(store, "PRAGMA page_count", NO_INTEGERS) *
                   store_run_sql(store, "PRAGMA page_size", NO_INTEGERS);

    if (size > checked_size) {
        store_run_sql(store, "SELECT max(id) FROM records", NO_INTEGERS);
        return;
    }
    sqlite3_stmt *statement = store_prepare(store, "PRAGMA quick_check(1)");
    errno = 0; /* the check takes a page that it has no memory for as a damaged one */
    while (store_step(store, statement)) {
        if (text_equal(store_column(statement, 0), TEXT("ok")))
            continue;
        if (errno == ENOMEM)
            store_fail(store, SQLITE_NOMEM, "out of memory");
        else
            store_fail(store, SQLITE_CORRUPT, "it is damaged (it fails PRAGMA quick_check)");
    }
}

/* SQLite does not wait when two processes make this change at once. */
static void enter_wal_mode(struct store *store, bool is_new)
{
    const char *sql = is_new ? "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL"
                             : "PRAGMA journal_mode = WAL";
    int status = SQLITE_BUSY;

    for (int waited = 0; status == SQLITE_BUSY && waited < BUSY_LIMIT_MS; waited += BUSY_PAUSE_MS) {
        status = sqlite3_exec(store->db, sql, NULL, NULL, NULL);
        if (status == SQLITE_BUSY)
            sqlite3_sleep(BUSY_PAUSE_MS);
    }
    note_status(store, status);
}

static void migrate(struct store *store)
{
    const struct schema *schema = store->schema;
    char stamp[100];

    execute(store, "BEGIN IMMEDIATE");
    /* Another process may have been quicker. */
    for (size_t version = read_version(store, schema); version < schema->version; version++) {
        execute(store, schema->steps[version].tables);
        execute(store, schema->steps[version].views);
    }
    (void)snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %zu",
                   STORE_APPLICATION_ID, schema->version);
    execute(store, stamp);
    store_commit(store);
}

static void set_up(struct store *store, int64_t checked_size)
{
    size_t version = read_version(store, store->schema);

    if (version > 0)
        look_for_damage(store, checked_size);
    if (sqlite3_db_readonly(store->db, "main") == 1)
        store_fail(store, SQLITE_READONLY, "it is not writable");
    execute(store, "PRAGMA page_size = 8192; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512;"
                   "PRAGMA journal_size_limit = 16000000");
    /* An empty file may be the operator's, and a backup comes out of WAL mode. */
    if (store->status == SQLITE_OK && version == 0)
        (void)chmod(sqlite3_db_filename(store->db, "main"), 0600);
    if (store->status == SQLITE_OK)
        enter_wal_mode(store, version == 0);
    if (version < store->schema->version)
        migrate(store);
}

/* Closing the last connection would otherwise move the log's content into the file. */
static void close_untouched(struct store *store)
{
    struct stat log;

    if (stat(sqlite3_filename_wal(sqlite3_db_filename(store->db, "main")), &log) == 0 &&
        log.st_size > 0)
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    store_close(store);
}

static bool connect_to_file(struct store *store, const char *path, struct rg_error *error)
{
    /* SQLite gives its other files the mode of this one. */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);

    /* The absolute name is never taken for a URI. */
    char *file = fd >= 0 || errno == EEXIST ? realpath(path, NULL) : NULL;
    if (file == NULL)
        return error_set(error, RG_AUDIT_UNAVAILABLE, "cannot create the audit store %s: %s", path,
                         strerror(errno));
    int status =
        sqlite3_open_v2(file, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    free(file);
    if (status == SQLITE_OK)
        return true;
    error_set(error, RG_AUDIT_UNAVAILABLE, "cannot open the audit store %s: %s", path,
              status == SQLITE_NOMEM ? sqlite3_errstr(status)
                                     : strerror(sqlite3_system_errno(store->db)));
    store_close(store);
    return false;
}

bool store_open(struct store *store, const char *path, const struct schema *schema,
                int64_t checked_size, struct rg_error *error)
{
    *store = (struct store){ .schema = schema };
    if (!connect_to_file(store, path, error))
        return false;
    sqlite3_busy_timeout(store->db, BUSY_LIMIT_MS);
    set_up(store, checked_size);
    if (store_check(store, error))
        return true;
    close_untouched(store);
    return false;
}

void store_forget_statements(struct store *store)
{
    sqlite3_stmt *statement;

    for (size_t cursor = 0; (statement = map_next(&store->statements, &cursor)) != NULL;)
        sqlite3_finalize(statement);
    map_free(&store->statements);
}

void store_close(struct store *store)
{
    store_forget_statements(store);
    sqlite3_close(store->db);
    store->db = NULL;
}
