#include "proxy/audit/batch.h"

#include "proxy/audit/entry.h"
#include "proxy/audit/journal.h"
#include "proxy/base/clock.h"

enum {
    SHARED_ROWS_MEMORY = 512 << 10,
    KEPT_CAPACITY = 256 << 10,
    KEPT_PARAMETERS_CAPACITY = 4 << 10,
};

enum record_column {
    COLUMN_ID = 1,
    COLUMN_ORIGIN,
    COLUMN_PREVIOUS,
    COLUMN_READS,
    COLUMN_STARTED_AT,
    COLUMN_DURATION,
    COLUMN_STATE,
    COLUMN_FLAGS,
    COLUMN_ROW_COUNT,
    COLUMN_BYTE_COUNT,
    COLUMN_TOOL_CALL_ID,
    COLUMN_PARAMETERS,
    COLUMN_SQL,
    COLUMN_SQL_RUN,
    COLUMN_COUNT = COLUMN_SQL_RUN,
};

/* OR FAIL spares SQLite the journal that could undo half a statement. */
#define INSERT "INSERT OR FAIL INTO records VALUES "
#define ROW "(?,?,?,?,?,?,?,?,?,?,?,?,?,?)"
#define FOUR(rows) rows "," rows "," rows "," rows

struct shared_row {
    struct rg_text content;
    int64_t id;
    int64_t last_record;
    bool stored;
    bool changed;
    struct shared_row *next_changed;
};

struct paired_entries {
    struct rg_text begin;
    struct rg_text end; /* absent while the call runs */
};

struct batch {
    struct batcher *batcher;
    struct store *store;
    int64_t process;
    int64_t first_id;
    int64_t first_number;
    struct {
        int64_t number;
        int64_t first_record; /* 0 if there is none yet */
        int64_t last_record;
    } period;
};

static struct shared_row *use_shared_row(struct batch *batch, struct shared_rows *rows,
                                         struct rg_text content, int64_t record)
{
    struct batcher *batcher = batch->batcher;
    struct shared_row *row = map_get(&rows->by_content, content);

    if (row == NULL) {
        const char *copy = arena_string(&batcher->memory, content);
        row = copy != NULL ? ARENA_NEW(&batcher->memory, struct shared_row) : NULL;
        if (row == NULL)
            return NULL;
        *row = (struct shared_row){ .content = { copy, content.len },
                                    .id = record,
                                    .last_record = record };
        if (!map_put(&rows->by_content, row->content, row))
            return NULL;
        batcher->memory_used += content.len + sizeof *row + 4 * sizeof(struct map_entry);
    }
    if (!row->changed) {
        row->changed = true;
        row->next_changed = rows->changed;
        rows->changed = row;
    }
    return row;
}

static struct shared_row *take_changed(struct shared_rows *rows)
{
    struct shared_row *row = rows->changed;

    if (row != NULL) {
        rows->changed = row->next_changed;
        row->changed = false;
    }
    return row;
}

/* False if the row is not in the store: it is new, or retention has removed it. */
static bool update_shared_row(struct store *store, const char *sql, struct shared_row *row)
{
    if (!row->stored) {
        row->stored = true;
        return false;
    }
    store_run_sql(store, sql, INTEGERS(row->id, row->last_record));
    return sqlite3_changes(store->db) > 0;
}

static struct rg_text checked_json(struct store *store, const struct buffer *json)
{
    if (json->failed)
        store_fail(store, SQLITE_NOMEM, "out of memory");
    return buffer_text(json);
}

static void store_origins(struct batch *batch)
{
    struct store *store = batch->store;
    struct shared_row *row;

    while ((row = take_changed(&batch->batcher->origins)) != NULL) {
        if (update_shared_row(store, "UPDATE origins SET last_record = ?2 WHERE id = ?1", row))
            continue;

        sqlite3_stmt *insert =
            store_prepare(store, "INSERT OR FAIL INTO origins VALUES (?,?,?,?,?,?,?)");
        struct rg_text fields[ORIGIN_FIELD_COUNT];
        origin_split(row->content, fields);
        for (int i = 0; i < ORIGIN_FIELD_COUNT; i++)
            store_bind_text(insert, 3 + i, fields[i]);
        store_run(store, insert, INTEGERS(row->id, row->last_record));
    }
}

static void store_reads(struct batch *batch)
{
    struct store *store = batch->store;
    struct buffer *json = &batch->batcher->json;
    struct shared_row *row;

    while ((row = take_changed(&batch->batcher->reads)) != NULL) {
        if (update_shared_row(store, "UPDATE reads SET last_record = ?2 WHERE id = ?1", row))
            continue;

        sqlite3_stmt *insert = store_prepare(store, "INSERT INTO reads VALUES (?,?,?)");
        buffer_clear(json);
        reads_to_json(json, row->content);
        store_bind_text(insert, 3, checked_json(store, json));
        store_run(store, insert, INTEGERS(row->id, row->last_record));
    }
}

/* A row that is used again afterwards is stored a second time, which costs only space. */
static void forget_shared_rows(struct batcher *batcher)
{
    map_free(&batcher->origins.by_content);
    map_free(&batcher->reads.by_content);
    batcher->origins.changed = NULL;
    batcher->reads.changed = NULL;
    arena_reset(&batcher->memory);
    batcher->memory_used = 0;
}

static void store_period(struct batch *batch)
{
    if (batch->period.first_record != 0)
        store_run_sql(
            batch->store,
            "INSERT INTO periods VALUES (?1, ?2, ?3) "
            "ON CONFLICT DO UPDATE SET last_record = ?3",
            INTEGERS(batch->period.number, batch->period.first_record, batch->period.last_record));
}

static void add_to_period(struct batch *batch, int64_t record, int64_t started_at)
{
    int64_t number = started_at / (PERIOD_SECONDS * SECOND);

    if (batch->period.first_record == 0 || number != batch->period.number) {
        store_period(batch);
        batch->period.number = number;
        batch->period.first_record = record;
    }
    batch->period.last_record = record;
}

static void store_details(struct batch *batch, int64_t record, const struct end_entry *end)
{
    if (end->error_code.len == 0 && end->results.len == 0)
        return;

    struct store *store = batch->store;
    struct buffer *json = &batch->batcher->json;
    sqlite3_stmt *insert = store_prepare(store, "INSERT OR REPLACE INTO details VALUES (?,?,?,?)");
    buffer_clear(json);
    if (end->results.len > 0)
        results_to_json(json, end->results);
    store_bind_text(insert, 2, end->error_code);
    store_bind_text(insert, 3, end->error_message);
    store_bind_text(insert, 4, checked_json(store, json));
    store_run(store, insert, INTEGERS(record));
}

static void bind_context(struct batch *batch, sqlite3_stmt *insert, int base, int64_t id,
                         const struct begin_entry *begin)
{
    struct shared_row *origin = use_shared_row(batch, &batch->batcher->origins, begin->origin, id);
    struct shared_row *reads = use_shared_row(batch, &batch->batcher->reads, begin->reads, id);

    if (origin == NULL || reads == NULL) {
        store_fail(batch->store, SQLITE_NOMEM, "out of memory");
        return;
    }
    sqlite3_bind_int64(insert, base + COLUMN_ORIGIN, origin->id);
    sqlite3_bind_int64(insert, base + COLUMN_PREVIOUS, id - origin->last_record);
    sqlite3_bind_int64(insert, base + COLUMN_READS, reads->id);
    origin->last_record = id;
    reads->last_record = id;
}

/* Fills in one row of `insert`. */
static void bind_call(struct batch *batch, sqlite3_stmt *insert, int row, int64_t id,
                      const struct paired_entries *call)
{
    struct buffer *parameters = &batch->batcher->parameters[row];
    int base = row * COLUMN_COUNT;
    struct begin_entry begin;
    struct end_entry end;

    if (!begin_entry_read(call->begin, &begin))
        begin =
            (struct begin_entry){ .flags = FLAG_RECORD_CUT, .origin = TEXT(""), .reads = TEXT("") };
    if (end_entry_read(call->end, &end)) {
        sqlite3_bind_int64(insert, base + COLUMN_DURATION, end.duration);
    } else {
        end = (struct end_entry){ .state = CALL_RUNNING };
        sqlite3_bind_null(insert, base + COLUMN_DURATION);
    }
    buffer_clear(parameters);
    if (begin.parameters.len > 0)
        parameters_to_json(parameters, begin.parameters);

    bind_context(batch, insert, base, id, &begin);
    sqlite3_bind_int64(insert, base + COLUMN_ID, id);
    sqlite3_bind_int64(insert, base + COLUMN_STARTED_AT, begin.started_at);
    sqlite3_bind_int64(insert, base + COLUMN_STATE, end.state);
    sqlite3_bind_int64(insert, base + COLUMN_FLAGS, begin.flags | end.flags);
    sqlite3_bind_int64(insert, base + COLUMN_ROW_COUNT, (int64_t)end.rows);
    sqlite3_bind_int64(insert, base + COLUMN_BYTE_COUNT, (int64_t)end.bytes);
    store_bind_text(insert, base + COLUMN_TOOL_CALL_ID, begin.tool_call_id);
    store_bind_text(insert, base + COLUMN_PARAMETERS, checked_json(batch->store, parameters));
    store_bind_text(insert, base + COLUMN_SQL, begin.sql);
    store_bind_text(insert, base + COLUMN_SQL_RUN, begin.sql_run);
    store_details(batch, id, &end);
    add_to_period(batch, id, begin.started_at);
}

static void insert_calls(struct batch *batch, const struct paired_entries *calls, size_t count)
{
    struct batcher *batcher = batch->batcher;
    sqlite3_stmt *wide =
        count >= ROWS_PER_INSERT ? store_prepare(batch->store, INSERT FOUR(FOUR(ROW))) : NULL;
    sqlite3_stmt *narrow = store_prepare(batch->store, INSERT ROW);

    for (size_t done = 0; done < count && batch->store->status == SQLITE_OK;) {
        int rows = count - done >= ROWS_PER_INSERT ? ROWS_PER_INSERT : 1;
        sqlite3_stmt *insert = rows > 1 ? wide : narrow;

        for (int row = 0; row < rows; row++, done++)
            bind_call(batch, insert, row, batch->first_id + (int64_t)done, &calls[done]);
        store_run(batch->store, insert, NO_INTEGERS);

        bool crowded = batcher->memory_used > SHARED_ROWS_MEMORY;
        if (crowded || done == count) {
            store_origins(batch);
            store_reads(batch);
        }
        if (crowded)
            forget_shared_rows(batcher);
    }
    store_period(batch);
}

int64_t find_record(struct store *store, int64_t process, int64_t number)
{
    return store_run_sql(
        store,
        "SELECT iif(?2 - first_number <= last_record - id, id + ?2 - first_number, 0) "
        "FROM blocks WHERE process = ?1 AND first_number <= ?2 "
        "ORDER BY first_number DESC LIMIT 1",
        INTEGERS(process, number));
}

/* For a call whose beginning came in an earlier batch. */
static void store_late_end(struct batch *batch, int64_t number, struct rg_text entry)
{
    struct store *store = batch->store;
    int64_t record = find_record(store, batch->process, number);
    struct end_entry end;

    if (!end_entry_read(entry, &end))
        return;
    store_run_sql(store,
                  "UPDATE OR FAIL records SET state = ?2, flags = flags | ?3, duration = ?4, "
                  "row_count = ?5, byte_count = ?6 WHERE id = ?1",
                  INTEGERS(record, end.state, end.flags, end.duration, (int64_t)end.rows,
                           (int64_t)end.bytes));
    if (sqlite3_changes(store->db) > 0)
        store_details(batch, record, &end);
}

/* Gathers the calls that are new to the store in `batcher->calls`, and stores the other ends. */
static size_t pair_entries(struct batch *batch, struct rg_text frames)
{
    struct buffer *calls = &batch->batcher->calls;
    int64_t last_stored = store_run_sql(batch->store,
                                        "SELECT first_number + last_record - id FROM blocks "
                                        "WHERE process = ? ORDER BY first_number DESC LIMIT 1",
                                        INTEGERS(batch->process));
    struct frame frame;
    size_t count = 0;

    while (frame_next(&frames, &frame) && !calls->failed) {
        int64_t number = (int64_t)frame.number;
        uint64_t position = frame.number - (uint64_t)batch->first_number;

        if (!entry_is_begin(frame.entry)) {
            if (position < count)
                ((struct paired_entries *)(void *)calls->data)[position].end = frame.entry;
            else
                store_late_end(batch, number, frame.entry);
        } else if (count > 0 ? position == count : number > last_stored) {
            if (count++ == 0)
                batch->first_number = number;
            buffer_append(calls, &(struct paired_entries){ .begin = frame.entry },
                          sizeof(struct paired_entries));
        }
    }
    if (calls->failed)
        store_fail(batch->store, SQLITE_NOMEM, "out of memory");
    return calls->failed ? 0 : count;
}

/* Extends the last block if no other process has written since. */
static void store_block(struct batch *batch, size_t count)
{
    int64_t last_record = batch->first_id + (int64_t)count - 1;

    store_run_sql(batch->store,
                  "UPDATE blocks SET last_record = ?2 WHERE id = (SELECT max(id) FROM blocks) "
                  "AND process = ?3 AND first_number + ?1 - id = ?4",
                  INTEGERS(batch->first_id, last_record, batch->process, batch->first_number));
    if (sqlite3_changes(batch->store->db) == 0)
        store_run_sql(batch->store, "INSERT INTO blocks VALUES (?,?,?,?)",
                      INTEGERS(batch->first_id, last_record, batch->process, batch->first_number));
}

bool batch_write(struct batcher *batcher, struct store *store, int64_t process,
                 struct rg_text frames)
{
    struct batch batch = { .batcher = batcher, .store = store, .process = process };

    store_begin(store);
    size_t count = pair_entries(&batch, frames);
    if (count > 0) {
        batch.first_id =
            1 + store_run_sql(store, "SELECT last_record FROM blocks ORDER BY id DESC LIMIT 1",
                              NO_INTEGERS);
        insert_calls(&batch, (const void *)batcher->calls.data, count);
        store_block(&batch, count);
    }

    buffer_recycle(&batcher->calls, KEPT_CAPACITY);
    buffer_recycle(&batcher->json, KEPT_CAPACITY);
    for (size_t i = 0; i < ROWS_PER_INSERT; i++)
        buffer_recycle(&batcher->parameters[i], KEPT_PARAMETERS_CAPACITY);
    if (store_commit(store))
        return true;
    forget_shared_rows(batcher);
    return false;
}

void batcher_free(struct batcher *batcher)
{
    forget_shared_rows(batcher);
    arena_free(&batcher->memory);
    buffer_free(&batcher->calls);
    buffer_free(&batcher->json);
    for (size_t i = 0; i < ROWS_PER_INSERT; i++)
        buffer_free(&batcher->parameters[i]);
}
