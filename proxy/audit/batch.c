#include "proxy/audit/batch.h"

#include "proxy/audit/entry.h"
#include "proxy/audit/journal.h"

enum {
    KEPT_CAPACITY = 512 << 10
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
    size_t count; /* of calls that are new to the store */
    size_t running;
    struct {
        int64_t number;
        int64_t first_record; /* 0 if there is none yet */
        int64_t last_record;
    } period;
};

static struct paired_entries *gathered_calls(const struct batch *batch)
{
    return (void *)batch->batcher->calls.data;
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
    int64_t number = started_at / PERIOD_LENGTH;

    if (batch->period.first_record == 0 || number != batch->period.number) {
        store_period(batch);
        batch->period.number = number;
        batch->period.first_record = record;
    }
    batch->period.last_record = record;
}

static void fill_in_end(struct packed_record *record, const struct end_entry *end)
{
    record->state = end->state;
    record->results = end->results;
    record->fields[FIELD_FLAGS].number = end->flags;
    record->fields[FIELD_DURATION].number = end->duration;
    record->fields[FIELD_ROW_COUNT].number = (int64_t)end->rows;
    record->fields[FIELD_BYTE_COUNT].number = (int64_t)end->bytes;
    record->fields[FIELD_ERROR_CODE].text = end->error_code;
    record->fields[FIELD_ERROR_MESSAGE].text = end->error_message;
}

static void add_call(struct batch *batch, int64_t id, const struct paired_entries *call)
{
    static const struct begin_entry unreadable = {
        .flags = FLAG_RECORD_CUT,
        .origin.data = "",
        .sql.data = "",
        .sql_run.data = "",
    };
    struct packed_record record;
    struct begin_entry begin;
    struct end_entry end;

    if (!begin_entry_read(call->begin, &begin))
        begin = unreadable;
    if (!end_entry_read(call->end, &end))
        end = (struct end_entry){ .state = CALL_RUNNING };
    fill_in_end(&record, &end);
    record.id = id;
    record.fields[FIELD_FLAGS].number |= begin.flags;
    record.fields[FIELD_STARTED_AT].number = begin.started_at;
    record.fields[FIELD_PARAMETERS].text = begin.parameters;
    record.fields[FIELD_TOOL_CALL_ID].text = begin.tool_call_id;
    if (shared_rows_use(&batch->batcher->shared, &begin, &record))
        pack_add(&batch->batcher->pack, batch->store, &record);
    else
        store_fail(batch->store, SQLITE_NOMEM, "out of memory");
    add_to_period(batch, id, begin.started_at);
}

static void insert_calls(struct batch *batch)
{
    struct batcher *batcher = batch->batcher;

    for (size_t i = 0; i < batch->count && batch->store->status == SQLITE_OK; i++) {
        add_call(batch, batch->first_id + (int64_t)i, &gathered_calls(batch)[i]);
        if (shared_rows_are_crowded(&batcher->shared))
            shared_rows_store(&batcher->shared, batch->store);
    }
    pack_store(&batcher->pack, batch->store);
    shared_rows_store(&batcher->shared, batch->store);
    store_period(batch);
}

int64_t next_record(struct store *store)
{
    return 1 + store_run_sql(store, "SELECT last_record FROM blocks ORDER BY id DESC LIMIT 1",
                             NO_INTEGERS);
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
    struct packed_record record = { .id = find_record(batch->store, batch->process, number) };
    struct end_entry end;

    if (!end_entry_read(entry, &end))
        return;
    fill_in_end(&record, &end);
    pack_store_end(&batch->batcher->pack, batch->store, &record);
}

/* False if the call did not begin in this batch. */
static bool pair_end(struct batch *batch, const struct frame *end)
{
    uint64_t position = end->number - (uint64_t)batch->first_number;

    if (position >= batch->count)
        return false;
    gathered_calls(batch)[position].end = end->entry;
    batch->running--;
    return true;
}

static void gather_call(struct batch *batch, const struct frame *begin)
{
    struct buffer *calls = &batch->batcher->calls;

    buffer_append(calls, &(struct paired_entries){ .begin = begin->entry },
                  sizeof(struct paired_entries));
    if (calls->failed) {
        store_fail(batch->store, SQLITE_NOMEM, "out of memory");
        return;
    }
    if (batch->count++ == 0)
        batch->first_number = (int64_t)begin->number;
    batch->running++;
}

/* Gathers the calls that are new to the store, and stores the other ends. */
static void pair_entries(struct batch *batch, struct rg_text frames)
{
    const struct foresight *seen = &batch->batcher->foresight;
    int64_t last_stored = store_run_sql(batch->store,
                                        "SELECT first_number + last_record - id FROM blocks "
                                        "WHERE process = ? ORDER BY first_number DESC LIMIT 1",
                                        INTEGERS(batch->process));
    struct rg_text rest = frames;
    struct frame frame;

    while (frame_next(&rest, &frame)) {
        int64_t number = (int64_t)frame.number;

        if (entry_is_begin(frame.entry)) {
            if (batch->count > 0 ? frame.number - (uint64_t)batch->first_number == batch->count
                                 : number > last_stored)
                gather_call(batch, &frame);
        } else if (!pair_end(batch, &frame) &&
                   (frames.len - rest.len > seen->len || number < seen->first_number)) {
            store_late_end(batch, number, frame.entry);
        }
    }
}

static struct foresight look_ahead(struct batch *batch, struct rg_text sequel)
{
    struct rg_text rest = sequel;
    struct frame frame;

    while (batch->running > 0 && frame_next(&rest, &frame)) {
        if (!entry_is_begin(frame.entry))
            pair_end(batch, &frame);
    }
    return (struct foresight){ sequel.len - rest.len, batch->first_number };
}

/* Extends the last block if no other process has written since. */
static void store_block(struct batch *batch)
{
    int64_t last_record = batch->first_id + (int64_t)batch->count - 1;

    store_run_sql(batch->store,
                  "UPDATE blocks SET last_record = ?2 WHERE id = (SELECT max(id) FROM blocks) "
                  "AND process = ?3 AND first_number + ?1 - id = ?4",
                  INTEGERS(batch->first_id, last_record, batch->process, batch->first_number));
    if (sqlite3_changes(batch->store->db) == 0)
        store_run_sql(batch->store, "INSERT INTO blocks VALUES (?,?,?,?)",
                      INTEGERS(batch->first_id, last_record, batch->process, batch->first_number));
}

bool batch_write(struct batcher *batcher, struct store *store, int64_t process,
                 struct rg_text frames, struct rg_text sequel)
{
    struct batch batch = { .batcher = batcher, .store = store, .process = process };

    store_begin(store);
    pair_entries(&batch, frames);
    struct foresight foresight = look_ahead(&batch, sequel);
    if (batch.count > 0) {
        batch.first_id = next_record(store);
        insert_calls(&batch);
        store_block(&batch);
    }

    buffer_recycle(&batcher->calls, KEPT_CAPACITY);
    if (!store_commit(store)) {
        shared_rows_free(&batcher->shared);
        return false;
    }
    batcher->foresight = foresight;
    return true;
}

void batcher_free(struct batcher *batcher)
{
    shared_rows_free(&batcher->shared);
    buffer_free(&batcher->calls);
    pack_free(&batcher->pack);
}
