#include "proxy/audit/operator.h"

#include "common/error.h"
#include "proxy/audit/journal.h"
#include "proxy/audit/upkeep.h"
#include "proxy/base/clock.h"

#define PATIENCE (3 * SECOND)

struct roll_call {
    const char *folder;
    int64_t deadline;
    bool some_are_dead;
    bool some_are_silent;
};

static void call_process(void *context, int64_t token)
{
    struct roll_call *roll = context;

    roll->some_are_silent |= !journal_prompt(roll->folder, token, roll->deadline);
    roll->some_are_dead |= !journal_is_alive(roll->folder, token);
}

/* The first round waits for nobody, so that all are at work at once. */
static struct roll_call call_processes(const char *folder)
{
    struct roll_call roll = { .folder = folder, .deadline = clock_steady() + PATIENCE };

    journal_list(folder, call_process, &(struct roll_call){ .folder = folder });
    journal_list(folder, call_process, &roll);
    return roll;
}

static bool recover(const char *path, const char *folder, struct rg_error *error)
{
    struct store store;

    if (!store_open(&store, path, &audit_schema, 0, error))
        return false;
    upkeep_recover(&store, folder);

    bool recovered = store_check(&store, error);
    store_close(&store);
    return recovered;
}

static bool catch_up(const char *path, const char *folder, struct rg_error *error)
{
    struct roll_call roll = call_processes(folder);

    if (roll.some_are_dead && !recover(path, folder, error))
        return false;
    return !roll.some_are_silent ||
           error_set(error, RG_AUDIT_UNAVAILABLE, "a running readgate has not stored its queue");
}

bool operator_catch_up(const char *path, struct rg_error *error)
{
    struct arena memory = { 0 };
    const char *folder = store_folder(path, &memory);
    bool caught_up = folder != NULL ? catch_up(path, folder, error) : error_out_of_memory(error);

    arena_free(&memory);
    return caught_up;
}

static int64_t run_for(struct store *store, const char *sql, struct rg_text run_id)
{
    sqlite3_stmt *statement = store_prepare(store, sql);

    store_bind_text(statement, 1, run_id);
    return store_run(store, statement, NO_INTEGERS);
}

bool operator_cancel(const char *path, struct rg_text run_id, struct cancel_outcome *outcome,
                     struct rg_error *error)
{
    struct arena memory = { 0 };
    struct store store;

    if (!store_open(&store, path, &audit_schema, 0, error))
        return false;

    const char *folder = store_folder(sqlite3_db_filename(store.db, "main"), &memory);
    if (folder == NULL)
        store_fail(&store, SQLITE_NOMEM, "out of memory");
    store_begin(&store);
    run_for(&store,
            "INSERT OR IGNORE INTO cancellations (run_id, cancelled_at) "
            "VALUES (?, strftime('%Y-%m-%dT%H:%M:%fZ'))",
            run_id);
    if (store_commit(&store)) {
        outcome->confirmed = !call_processes(folder).some_are_silent;
        outcome->run_is_known = run_for(&store, "SELECT 1 FROM origins WHERE run_id = ?", run_id);
    }

    bool cancelled = store_check(&store, error);
    store_close(&store);
    arena_free(&memory);
    return cancelled;
}
