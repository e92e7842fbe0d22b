#include "proxy/audit/search.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/error.h"
#include "proxy/audit/batch.h"
#include "proxy/audit/journal.h"
#include "proxy/driver/reader_pool.h"
#include "proxy/result/json.h"

/* Parameters 1 and 2 of every statement are the first and the last id that can match. */
#define ROW_OF(id) "(SELECT ifnull(max(id), 0) FROM records WHERE id <= " id ")"
#define IN_RANGE "r.stored_in BETWEEN " ROW_OF("?1") " AND ?2 AND r.id BETWEEN ?1 AND ?2"
#define LINK_OF_CHAIN \
    "chain c CROSS JOIN unpacked r ON r.stored_in = " ROW_OF("c.id") " AND r.id = c.id"
#define READS_TABLE "(tables LIKE '%\"' || ?7 ESCAPE '!' OR tables LIKE '%.' || ?7 ESCAPE '!')"

/* SQLite sorts all that a statement finds before it gives the newest, so ask for this many ids at
 * a time. */
enum {
    WINDOW = 4096
};

enum {
    PARAMETER_SINCE = 3,
    PARAMETER_UNTIL,
    PARAMETER_RUN,
    PARAMETER_AGENT,
    PARAMETER_TABLE,
};

static const char scan_sql[] = "SELECT r.id, r.started_at FROM unpacked r WHERE " IN_RANGE;
/* Follows `previous` from each origin of the run. The queue's order gives the newest first;
 * without a LIMIT, SQLite 3.40 drops that order. */
static const char chain_sql[] =
    "WITH RECURSIVE chain (id) AS ("
    "SELECT last_record FROM origins WHERE run_id = ?5 AND id <= ?2 UNION ALL "
    "SELECT r.id - r.previous FROM " LINK_OF_CHAIN " WHERE r.previous > 0 AND c.id > ?1 "
    "ORDER BY 1 DESC LIMIT -1) "
    "SELECT r.id, r.started_at FROM " LINK_OF_CHAIN " WHERE r.id BETWEEN ?1 AND ?2";

struct id_range {
    int64_t first;
    int64_t last;
};

struct search {
    struct reader_pool *pool;
    struct sqlite_reader *reader;
    struct store store;
    struct arena memory;

    struct id_range *found; /* the newest first */
    size_t found_count;
    size_t begun_count;
    struct id_range rest;   /* of the range that was begun last */
    struct id_range unread; /* of the window that was taken from it last */
    enum search_order order;
    sqlite3_stmt *reading;
};

static bool borrow_reader(struct search *search, const char *path, struct rg_error *error)
{
    if (access(path, R_OK) != 0)
        return error_set(error, RG_AUDIT_UNAVAILABLE, "cannot read the audit store %s: %s", path,
                         strerror(errno));
    search->pool = reader_pool_new(&(struct reader_pool_config){ .path = path });
    if (search->pool == NULL)
        return error_out_of_memory(error);
    search->reader = reader_pool_borrow(search->pool, error);
    if (search->reader == NULL)
        return false;
    search->store.db = search->reader->db;
    return true;
}

static void free_search(struct search *search)
{
    store_forget_statements(&search->store);
    if (search->reader != NULL)
        reader_pool_return(search->pool, search->reader);
    reader_pool_free(search->pool);
    arena_free(&search->memory);
    free(search);
}

struct search *search_open(const char *path, struct rg_error *error)
{
    struct search *search = calloc(1, sizeof *search);

    if (search == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    if (borrow_reader(search, path, error)) {
        store_check_format(&search->store, &audit_schema);
        if (store_check(&search->store, error))
            return search;
    }
    free_search(search);
    return NULL;
}

bool search_close(struct search *search, struct rg_error *error)
{
    bool sound =
        search->memory.failed ? error_out_of_memory(error) : store_check(&search->store, error);

    free_search(search);
    return sound;
}

bool search_has_failed(const struct search *search)
{
    return search->memory.failed || search->store.status != SQLITE_OK;
}

const char *search_path(const struct search *search)
{
    return sqlite3_db_filename(search->store.db, "main");
}

static sqlite3_stmt *prepare(struct search *search, const char *sql)
{
    return search->memory.failed ? NULL : store_prepare(&search->store, sql);
}

/* The end of a LIKE pattern that finds the name among the keys of `tables`. */
static struct rg_text table_pattern(struct search *search, const char *table)
{
    struct buffer json = { 0 };
    struct buffer pattern = { 0 };

    json_append_string(&json, text_of(table));
    for (size_t i = 1; i < json.len; i++) {
        if (strchr("%_!", json.data[i]) != NULL)
            buffer_append_byte(&pattern, '!');
        buffer_append_byte(&pattern, json.data[i]);
    }
    buffer_append_string(&pattern, ":[%");

    struct rg_text copy = arena_text(&search->memory, buffer_text(&pattern));
    search->memory.failed |= json.failed || pattern.failed;
    buffer_free(&json);
    buffer_free(&pattern);
    return copy;
}

static void bind_filter(struct search *search, sqlite3_stmt *statement,
                        const struct search_filter *filter)
{
    sqlite3_bind_int64(statement, PARAMETER_SINCE, filter->since);
    sqlite3_bind_int64(statement, PARAMETER_UNTIL, filter->until);
    store_bind_text(statement, PARAMETER_RUN, text_of(filter->run_id));
    store_bind_text(statement, PARAMETER_AGENT, text_of(filter->agent));
    if (filter->table != NULL)
        store_bind_text(statement, PARAMETER_TABLE, table_pattern(search, filter->table));
}

/* `sql` gives the first and the last id that can match, or NULLs. */
static void narrow(struct search *search, const struct search_filter *filter, const char *sql,
                   struct id_range *range)
{
    sqlite3_stmt *statement = prepare(search, sql);

    bind_filter(search, statement, filter);
    while (store_step(&search->store, statement)) {
        int64_t first = sqlite3_column_int64(statement, 0);
        int64_t last = sqlite3_column_int64(statement, 1);
        range->first = first > range->first ? first : range->first;
        range->last = last < range->last ? last : range->last;
    }
}

/* 0 if there is none. */
static int64_t find_invocation(struct store *store, const char *invocation_id)
{
    char *end;
    int64_t process = strtoll(invocation_id, &end, 16);
    uint64_t number;

    if (end != invocation_id + TOKEN_DIGITS || *end != '-' ||
        !text_to_uint(text_of(end + 1), &number))
        return 0;
    return find_record(store, process, (int64_t)number);
}

static struct id_range possible_ids(struct search *search, const struct search_filter *filter)
{
    struct id_range range = {
        store_run_sql(&search->store, "SELECT min(id) FROM records", NO_INTEGERS),
        next_record(&search->store) - 1,
    };
    /* Only then is a pass over the shared rows likely to save more than it costs. */
    bool wide = filter->since == 0 && filter->run_id == NULL;

    if (filter->invocation_id != NULL)
        range.first = range.last = find_invocation(&search->store, filter->invocation_id);
    if (filter->since != 0 || filter->until != 0)
        narrow(search, filter,
               arena_printf(&search->memory,
                            "SELECT min(first_record), max(last_record) FROM periods "
                            "WHERE period BETWEEN ?3 / %d AND iif(?4, ?4 / %d, 1 << 62)",
                            PERIOD_LENGTH, PERIOD_LENGTH),
               &range);
    if (wide && filter->agent != NULL)
        narrow(search, filter, "SELECT min(id), max(last_record) FROM origins WHERE agent = ?6",
               &range);
    if (wide && filter->table != NULL)
        narrow(search, filter, "SELECT min(id), max(last_record) FROM shapes WHERE " READS_TABLE,
               &range);
    return range;
}

static const char *finding_sql(struct search *search, const struct search_filter *filter)
{
    struct buffer sql = { 0 };
    enum call_state state = call_state_of(text_of(filter->state));

    buffer_append_string(&sql, filter->run_id != NULL ? chain_sql : scan_sql);
    if (filter->since != 0)
        buffer_append_string(&sql, " AND r.started_at >= ?3");
    if (filter->until != 0)
        buffer_append_string(&sql, " AND r.started_at < ?4");
    if (filter->agent != NULL)
        buffer_append_string(&sql, " AND (SELECT agent = ?6 FROM origins WHERE id = r.origin)");
    if (filter->table != NULL)
        buffer_append_string(&sql, " AND (SELECT " READS_TABLE " FROM shapes WHERE id = r.shape)");
    if (filter->state != NULL)
        buffer_printf(&sql, " AND r.state = %d", (int)state);
    /* This lets SQLite use the partial index. */
    if (filter->state != NULL && state != CALL_SUCCEEDED)
        buffer_printf(&sql, " AND r.state <> %d", CALL_SUCCEEDED);
    if (filter->run_id == NULL)
        buffer_append_string(&sql, " ORDER BY r.id DESC");

    const char *copy = arena_string(&search->memory, buffer_text(&sql));
    search->memory.failed |= sql.failed;
    buffer_free(&sql);
    return copy;
}

static bool note_found(struct search *search, int64_t id)
{
    size_t count = search->found_count;

    if (count > 0 && search->found[count - 1].first - 1 == id) {
        search->found[count - 1].first = id;
        return true;
    }
    struct id_range *found = arena_extend(&search->memory, search->found, count, sizeof *found);
    if (found == NULL)
        return false;
    found[search->found_count++] = (struct id_range){ id, id };
    search->found = found;
    return true;
}

static sqlite3_stmt *prepare_reading(struct search *search, const char *first_column,
                                     const char *columns, const char *order)
{
    return prepare(search,
                   arena_printf(&search->memory, "SELECT %s%s FROM calls r WHERE " IN_RANGE "%s",
                                first_column, columns, order));
}

static bool is_empty(struct id_range range)
{
    return range.first > range.last;
}

/* Takes ids off one end of `range`. */
static struct id_range take_window(struct id_range *range, enum search_order order, int64_t size)
{
    struct id_range window = *range;

    if (window.last - window.first >= size && order == NEWEST_FIRST)
        window.first = window.last - size + 1;
    else if (window.last - window.first >= size)
        window.last = window.first + size - 1;
    if (order == NEWEST_FIRST)
        range->last = window.first - 1;
    else
        range->first = window.last + 1;
    return window;
}

static void find_in(struct search *search, sqlite3_stmt *finding, struct id_range window,
                    uint64_t limit, struct search_result *result)
{
    store_bind_integers(finding, INTEGERS(window.first, window.last));
    while (result->count < limit && store_step(&search->store, finding) &&
           note_found(search, sqlite3_column_int64(finding, 0))) {
        int64_t time = sqlite3_column_int64(finding, 1);
        result->count++;
        result->first_time = time < result->first_time ? time : result->first_time;
        result->last_time = time > result->last_time ? time : result->last_time;
    }
    sqlite3_reset(finding);
}

struct search_result search_find(struct search *search, const struct search_filter *filter,
                                 const char *columns, enum search_order order)
{
    struct search_result result = { 0, INT64_MAX, INT64_MIN };
    uint64_t limit = filter->limit > 0 ? filter->limit : UINT64_MAX;
    int64_t window_size = filter->run_id != NULL ? INT64_MAX : WINDOW;

    store_run_sql(&search->store, "BEGIN", NO_INTEGERS);
    struct id_range range = possible_ids(search, filter);
    sqlite3_stmt *finding = prepare(search, finding_sql(search, filter));
    bind_filter(search, finding, filter);
    while (!is_empty(range) && result.count < limit && !search_has_failed(search))
        find_in(search, finding, take_window(&range, NEWEST_FIRST, window_size), limit, &result);

    search->order = order;
    search->rest = search->unread = (struct id_range){ 1, 0 };
    /* The followers in a row come in order, so that the oldest first needs no sorting. */
    search->reading =
        prepare_reading(search, "id, ", columns,
                        order == NEWEST_FIRST ? " ORDER BY r.id DESC" : " ORDER BY r.stored_in");
    return result;
}

static bool begin_next_window(struct search *search)
{
    size_t count = search->found_count;

    if (is_empty(search->rest)) {
        if (search->begun_count == count)
            return false;
        size_t next = search->begun_count++;
        search->rest = search->found[search->order == NEWEST_FIRST ? next : count - 1 - next];
    }
    search->unread = take_window(&search->rest, search->order, WINDOW);
    return true;
}

sqlite3_stmt *search_next(struct search *search)
{
    sqlite3_stmt *reading = search->reading;
    struct id_range *unread = &search->unread;

    for (;;) {
        if (!sqlite3_stmt_busy(reading))
            store_bind_integers(reading, INTEGERS(unread->first, unread->last));
        if (!is_empty(*unread) && store_step(&search->store, reading))
            break;
        sqlite3_reset(reading);
        if (!begin_next_window(search))
            return NULL;
    }
    if (search->order == NEWEST_FIRST)
        unread->last = sqlite3_column_int64(reading, 0) - 1;
    else
        unread->first = sqlite3_column_int64(reading, 0) + 1;
    return reading;
}

void search_pause(struct search *search)
{
    sqlite3_reset(search->reading);
    store_run_sql(&search->store, "COMMIT", NO_INTEGERS);
    store_run_sql(&search->store, "BEGIN", NO_INTEGERS);
}

sqlite3_stmt *search_prepare_fetch(struct search *search, const char *columns)
{
    return prepare_reading(search, "", columns, "");
}

bool search_fetch(struct search *search, sqlite3_stmt *statement, int64_t id)
{
    sqlite3_reset(statement);
    store_bind_integers(statement, INTEGERS(id, id));
    return store_step(&search->store, statement);
}
