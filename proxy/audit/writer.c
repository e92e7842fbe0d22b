#include "proxy/audit/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/error.h"
#include "proxy/audit/batch.h"
#include "proxy/audit/upkeep.h"
#include "proxy/base/clock.h"
#include "proxy/base/log.h"
#include "proxy/base/thread.h"

#define TICK (200 * MILLISECOND)
#define RECOVERY_INTERVAL (5 * SECOND)
#define LONGEST_DELAY SECOND
#define LINGER_TIME (20 * MILLISECOND)
#define TRIM_TIME (25 * MILLISECOND)
#define LOCK_PATIENCE (2 * SECOND) /* calls are still accepted while another holds the store */
#define GONE "one of its files has been moved or deleted; put it back, or restart readgate"

enum {
    BUSY_TIMEOUT_MS = 100,
    LAST_BUSY_TIMEOUT_MS = 2000,
    BUSY_BATCH_BYTES = 32 << 10,
    MIN_FREE_BYTES = 256 << 10,
};

struct writer {
    struct writer_config config;
    struct batcher batcher;
    pthread_t thread;
    atomic_bool stopping;

    int64_t last_cancellation;
    int64_t last_success;
    int64_t last_batch;
    uint64_t answered_prompts;
    bool frames_left_over;
    int64_t next_recovery;
    bool failing;
    bool upkeep_failing;
};

static void read_cancellations(struct writer *writer, bool are_new)
{
    struct store *store = writer->config.store;
    sqlite3_stmt *runs =
        store_prepare(store, "SELECT id, run_id FROM cancellations WHERE id > ? ORDER BY id");

    store_bind_integers(runs, INTEGERS(writer->last_cancellation));
    while (store_step(store, runs)) {
        const char *run_id = store_column(runs, 1).data;
        writer->last_cancellation = sqlite3_column_int64(runs, 0);
        if (run_id != NULL)
            writer->config.run_cancelled(writer->config.context, run_id, are_new);
    }
}

/* The records in a deleted log would end with this process, so they are moved into the file. */
static bool is_log_gone(const struct store *store)
{
    if (access(sqlite3_filename_wal(sqlite3_db_filename(store->db, "main")), F_OK) == 0)
        return false;
    sqlite3_wal_checkpoint(store->db, "main");
    return true;
}

/* Writes to an open file go on succeeding after these mishaps, or fail only once a call is in. */
static void check_store(const struct writer *writer)
{
    struct store *store = writer->config.store;
    const char *path = sqlite3_db_filename(store->db, "main");
    struct statvfs disk;
    int moved = 0;

    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved || is_log_gone(store))
        store_fail(store, SQLITE_IOERR, GONE);
    else if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        store_fail(store, SQLITE_READONLY, "it is not writable (%s)", strerror(errno));
    else if (statvfs(path, &disk) == 0 && disk.f_blocks > 0 &&
             disk.f_bavail * disk.f_frsize < MIN_FREE_BYTES)
        store_fail(store, SQLITE_FULL, "its disk is full");
}

/* Only after flushing: what a deleted journal holds must reach the store now, or never will. */
static void check_journal(const struct writer *writer)
{
    struct store *store = writer->config.store;
    int cause = journal_check_space(writer->config.journal);

    if (journal_is_deleted(writer->config.journal))
        store_fail(store, SQLITE_IOERR, GONE);
    else if (cause != 0)
        store_fail(store, SQLITE_FULL, "its journal cannot grow (%s)", strerror(cause));
}

static void store_oldest_frames(struct writer *writer)
{
    struct journal *journal = writer->config.journal;
    struct rg_text frames = journal_take(journal);

    if (frames.len == 0)
        return;
    writer->last_batch = clock_steady();
    writer->frames_left_over = !batch_write(&writer->batcher, writer->config.store,
                                            journal_token(journal), frames, journal_peek(journal));
    if (!writer->frames_left_over)
        journal_release(journal);
}

/* Stores all that was queued when it was called. */
static void flush(struct writer *writer)
{
    if (writer->frames_left_over)
        store_oldest_frames(writer);
    store_oldest_frames(writer);
}

/* Under load, larger batches cost less for each record. And most calls in flight are about to end:
 * waiting for that is far cheaper than updating their rows. */
static void flush_thriftily(struct writer *writer)
{
    struct journal *journal = writer->config.journal;
    const struct timespec linger = clock_timespec(LINGER_TIME);
    size_t queued = journal_peek(journal).len;

    if (queued < BUSY_BATCH_BYTES || writer->frames_left_over) {
        flush(writer);
    } else if (queued >= JOURNAL_WAKE_SIZE || clock_steady() - writer->last_batch > LONGEST_DELAY) {
        journal_take(journal);
        nanosleep(&linger, NULL);
        store_oldest_frames(writer);
    }
}

static void update_availability(struct writer *writer)
{
    bool locked = writer->config.store->status == SQLITE_BUSY;
    struct rg_error error;

    if (store_check(writer->config.store, &error)) {
        if (writer->failing)
            log_info("the audit store takes records again");
        writer->failing = false;
        writer->last_success = clock_steady();
        journal_set_accepting(writer->config.journal, true);
    } else if (!writer->failing &&
               (!locked || clock_steady() - writer->last_success > LOCK_PATIENCE)) {
        writer->failing = true;
        journal_set_accepting(writer->config.journal, false);
        log_error("refusing calls: %s", error.message);
    }
}

/* Returns whether there is more to do. A failure here stops no call. */
static bool keep_up(struct writer *writer)
{
    struct store *store = writer->config.store;
    int64_t now = clock_steady();
    struct rg_error error;

    if (now >= writer->next_recovery) {
        upkeep_recover(store, writer->config.folder);
        writer->next_recovery = now + RECOVERY_INTERVAL;
    }
    bool more = upkeep_trim(store, &writer->config.settings, now + TRIM_TIME);

    bool locked = store->status == SQLITE_BUSY;
    bool failing = !store_check(store, &error) && !locked;
    if (failing && !writer->upkeep_failing)
        log_warning("%s", error.message);
    writer->upkeep_failing = failing;
    return more;
}

static void *write_until_stopped(void *context)
{
    struct writer *writer = context;
    struct journal *journal = writer->config.journal;
    int64_t pause = TICK;
    struct rg_error error;

    sqlite3_busy_timeout(writer->config.store->db, BUSY_TIMEOUT_MS);
    for (;;) {
        uint64_t prompts = journal_sleep(journal, clock_steady() + pause);
        if (writer->stopping)
            break;
        read_cancellations(writer, true);
        check_store(writer);
        if (prompts == writer->answered_prompts && !journal_is_deleted(journal))
            flush_thriftily(writer);
        else
            flush(writer);

        bool flushed = writer->config.store->status == SQLITE_OK;
        check_journal(writer);
        update_availability(writer);
        if (flushed && prompts != writer->answered_prompts) {
            journal_answer_prompts(journal, prompts);
            writer->answered_prompts = prompts;
        }
        pause = keep_up(writer) ? TRIM_TIME : TICK;
    }

    sqlite3_busy_timeout(writer->config.store->db, LAST_BUSY_TIMEOUT_MS);
    check_store(writer);
    flush(writer);
    if (writer->config.store->status == SQLITE_OK)
        keep_up(writer);
    if (!store_check(writer->config.store, &error))
        log_warning("%s; the last records %s", error.message,
                    journal_is_deleted(journal) ? "are lost with their journal"
                                                : "stay in the journal until the next start");
    return NULL;
}

/* With signals blocked, a file size limit fails a write and does not end the process. */
static bool start_thread(struct writer *writer)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool started = thread_start(&writer->thread, STACK_DEEP, write_until_stopped, writer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

struct writer *writer_start(const struct writer_config *config, struct rg_error *error)
{
    struct writer *writer = calloc(1, sizeof *writer);

    if (writer == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    writer->config = *config;
    writer->last_success = clock_steady();
    writer->next_recovery = writer->last_success + RECOVERY_INTERVAL;
    read_cancellations(writer, false);
    if (store_check(config->store, error)) {
        upkeep_recover(config->store, config->folder);
        check_store(writer);
        check_journal(writer);
        update_availability(writer);
        if (start_thread(writer))
            return writer;
        error_set(error, RG_OUT_OF_MEMORY, "out of memory or threads for the audit writer");
    }
    free(writer);
    return NULL;
}

void writer_stop(struct writer *writer)
{
    if (writer == NULL)
        return;
    writer->stopping = true;
    journal_wake(writer->config.journal);
    pthread_join(writer->thread, NULL);
    batcher_free(&writer->batcher);
    free(writer);
}
