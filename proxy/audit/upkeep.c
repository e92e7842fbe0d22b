#include "proxy/audit/upkeep.h"

#include "proxy/audit/batch.h"
#include "proxy/audit/journal.h"
#include "proxy/base/clock.h"

enum {
    MAX_DELETED_AT_ONCE = 4096,
    ROW_OVERHEAD = 200,
    SECONDS_PER_DAY = 24 * 60 * 60,
    MEGABYTE = 1000 * 1000,
};

/* `state <> 2` lets SQLite use the partial index. */
#define RUNNING "FROM records r WHERE state = 1 AND state <> 2"
#define PROCESS "(SELECT process FROM blocks b WHERE b.id <= r.id ORDER BY b.id DESC LIMIT 1)"

static const char sizes_sql[] =
    "SELECT r.id, followers, parameters, sql, sql_run, results, tool_call_id, error_message, "
    "tables, sql_head, sql_tail, run_head, run_tail, run_id FROM records r "
    "LEFT JOIN shapes s ON s.id = r.id LEFT JOIN origins o ON o.id = r.id ORDER BY r.id";

struct recovery {
    struct store *store;
    const char *folder;
    struct batcher batcher;
};

static bool store_frames(void *context, int64_t token, struct rg_text frames)
{
    struct recovery *recovery = context;

    return batch_write(&recovery->batcher, recovery->store, token, frames, TEXT(""));
}

static void replay_if_dead(void *context, int64_t token)
{
    const struct recovery *recovery = context;

    journal_replay(recovery->folder, token, store_frames, context);
}

/* A process that has running calls and no journal; -1 if there is none. */
static int64_t find_gone_process(struct store *store, const char *folder)
{
    sqlite3_stmt *processes =
        store_prepare(store, "SELECT DISTINCT " PROCESS " " RUNNING " AND " PROCESS " NOT NULL");

    while (store_step(store, processes)) {
        int64_t process = sqlite3_column_int64(processes, 0);
        if (journal_is_missing(folder, process)) {
            sqlite3_reset(processes);
            return process;
        }
    }
    return -1;
}

void upkeep_recover(struct store *store, const char *folder)
{
    struct recovery recovery = { .store = store, .folder = folder };
    int64_t process;

    journal_list(folder, replay_if_dead, &recovery);
    batcher_free(&recovery.batcher);

    while ((process = find_gone_process(store, folder)) >= 0) {
        store_begin(store);
        store_run_sql(store,
                      "UPDATE records SET state = 6 WHERE id IN (SELECT id " RUNNING " AND " PROCESS
                      " = ?)",
                      INTEGERS(process));
        store_commit(store);
    }
}

/* Both take the ids from `first` to just before `end`, and give the first record to keep. */

static int64_t first_young_record(struct store *store, uint64_t max_age_days, int64_t first,
                                  int64_t end)
{
    int64_t oldest_time = clock_wall() - (int64_t)max_age_days * SECONDS_PER_DAY * SECOND;

    return store_run_sql(store,
                         "SELECT ifnull((SELECT id FROM records WHERE id >= ?1 OR started_at >= ?2 "
                         "ORDER BY id LIMIT 1), ?3)",
                         INTEGERS(first + MAX_DELETED_AT_ONCE, oldest_time, end));
}

static int64_t first_fitting_record(struct store *store, uint64_t max_size_mb, int64_t first,
                                    int64_t end)
{
    int64_t size = (store_run_sql(store, "PRAGMA page_count", NO_INTEGERS) -
                    store_run_sql(store, "PRAGMA freelist_count", NO_INTEGERS)) *
                   store_run_sql(store, "PRAGMA page_size", NO_INTEGERS);
    int64_t excess = size - (int64_t)max_size_mb * MEGABYTE;

    if (excess <= 0)
        return first;

    /* Old records may be far larger than the average, so measure those that are to go. Their
     * pages may be half empty, so go only half the way. */
    excess = (excess + 1) / 2;
    sqlite3_stmt *sizes = store_prepare(store, sizes_sql);
    while (store_step(store, sizes)) {
        int64_t id = sqlite3_column_int64(sizes, 0);
        if (excess <= 0 || id >= first + MAX_DELETED_AT_ONCE) {
            sqlite3_reset(sizes);
            return id;
        }
        excess -= ROW_OVERHEAD;
        for (int column = 1; column < sqlite3_column_count(sizes); column++)
            excess -= sqlite3_column_bytes(sizes, column);
    }
    return end;
}

static void delete_records_before(struct store *store, int64_t kept)
{
    static const char *const deletions[] = {
        "DELETE FROM records WHERE id < ?1",
        "DELETE FROM origins WHERE id < ?1 AND last_record < ?1",
        "DELETE FROM shapes WHERE id < ?1 AND last_record < ?1",
        /* The last block stays: it says which id comes next. */
        ("DELETE FROM blocks WHERE id < (SELECT max(id) FROM blocks WHERE id <= ?1)"),
        ("DELETE FROM periods WHERE period < (SELECT period FROM periods WHERE last_record >= ?1 "
         "ORDER BY period LIMIT 1)"),
    };

    for (size_t i = 0; i < COUNT_OF(deletions); i++)
        store_run_sql(store, deletions[i], INTEGERS(kept));
}

/* New records reuse free pages, so the file is shrunk only by what they will not soon need. */
static bool shrink_file(struct store *store)
{
    int64_t free_pages = store_run_sql(store, "PRAGMA freelist_count", NO_INTEGERS);

    if (free_pages <= store_run_sql(store, "PRAGMA page_count", NO_INTEGERS) / 16)
        return false;

    store_begin(store);
    sqlite3_stmt *vacuum = store_prepare(store, "PRAGMA incremental_vacuum(256)");
    while (store_step(store, vacuum))
        continue;
    return store_commit(store) &&
           store_run_sql(store, "PRAGMA freelist_count", NO_INTEGERS) < free_pages;
}

/* Returns whether it changed anything. */
static bool trim_once(struct store *store, const struct audit_settings *limits)
{
    int64_t first = store_run_sql(store, "SELECT min(id) FROM records", NO_INTEGERS);
    int64_t end = next_record(store);
    int64_t kept = first;

    if (first > 0 && limits->max_age_days > 0)
        kept = first_young_record(store, limits->max_age_days, first, end);
    if (first > 0 && kept == first && limits->max_size_mb > 0)
        kept = first_fitting_record(store, limits->max_size_mb, first, end);
    if (kept <= first)
        return shrink_file(store);

    store_begin(store);
    delete_records_before(store, kept);
    return store_commit(store);
}

bool upkeep_trim(struct store *store, const struct audit_settings *limits, int64_t deadline)
{
    if (limits->max_age_days == 0 && limits->max_size_mb == 0)
        return false;
    while (trim_once(store, limits)) {
        if (clock_steady() >= deadline)
            return true;
    }
    return false;
}
