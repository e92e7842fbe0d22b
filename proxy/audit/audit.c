#include "proxy/audit/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/error.h"
#include "proxy/audit/entry.h"
#include "proxy/audit/ownership.h"
#include "proxy/audit/writer.h"
#include "proxy/driver/reader_pool.h"

enum {
    CHECKED_SIZE = 1 << 20,
    VERIFIED_SIZE = 256 << 20,
    KEPT_CAPACITY = 64 << 10,
    FILTER_BITS = 1 << 17,
    CACHE_LINE = 64,
};

struct scratch {
    struct buffer entry;
    char padding[CACHE_LINE]; /* keeps workers off each other's lines */
};

struct audit {
    struct audit_host host;
    struct arena memory;
    const char *ledger_path;
    struct scratch *scratches; /* one a worker */
    struct store store;
    struct journal *journal;
    struct writer *writer;
    struct reader_pool *readers;
    /* A run whose bit is clear has not been cancelled. For the others, the store is asked. */
    _Atomic uint8_t cancelled_filter[FILTER_BITS / 8];
};

const char *call_state_name(enum call_state state)
{
    static const char *const names[CALL_STATE_COUNT] = {
        [CALL_REJECTED] = "rejected",       [CALL_RUNNING] = "running",
        [CALL_SUCCEEDED] = "succeeded",     [CALL_FAILED] = "failed",
        [CALL_TIMED_OUT] = "timed_out",     [CALL_CANCELLED] = "cancelled",
        [CALL_INTERRUPTED] = "interrupted",
    };

    return names[state];
}

enum call_state call_state_of(struct rg_text name)
{
    enum call_state state = 0;

    while (state < CALL_STATE_COUNT && !text_equal(name, text_of(call_state_name(state))))
        state++;
    return state;
}

const char *evidence_status(bool failed, bool truncated, uint64_t rows)
{
    if (failed)
        return "ERROR";
    if (truncated)
        return "PARTIAL_EVIDENCE";
    return rows > 0 ? "EVIDENCE" : "NO_EVIDENCE";
}

static size_t filter_bit(struct rg_text run_id)
{
    return text_hash(run_id) % FILTER_BITS;
}

static void note_cancelled_run(void *context, const char *run_id, bool is_new)
{
    struct audit *audit = context;
    size_t bit = filter_bit(text_of(run_id));

    atomic_fetch_or(&audit->cancelled_filter[bit / 8], (uint8_t)(1U << bit % 8));
    if (is_new)
        audit->host.run_cancelled(audit->host.context, run_id);
}

static void adopt(int fd, const char *store_path)
{
    if (fd < 0)
        return;
    take_owner_from(fd, store_path);
    close(fd);
}

/* With an empty ledger in it. */
static bool make_folder(const char *folder, const char *ledger_path, const char *store_path)
{
    if (mkdir(folder, 0700) == 0)
        adopt(open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), store_path);
    else if (errno != EEXIST)
        return false;
    adopt(open(ledger_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), store_path);
    return true;
}

static bool open_parts(struct audit *audit, const struct audit_settings *settings,
                       struct rg_error *error)
{
    if (!store_open(&audit->store, settings->path, &audit_schema,
                    audit->host.verify_store ? VERIFIED_SIZE : CHECKED_SIZE, error))
        return false;

    /* Every process finds the same folder, through whichever link it names the store. */
    const char *path = sqlite3_db_filename(audit->store.db, "main");
    const char *folder = store_folder(path, &audit->memory);
    audit->ledger_path = folder != NULL ? arena_printf(&audit->memory, "%s/ledger", folder) : NULL;
    audit->scratches = ARENA_ARRAY(&audit->memory, struct scratch, audit->host.worker_count);
    audit->readers = reader_pool_new(&(struct reader_pool_config){ .path = path });
    if (folder == NULL || audit->ledger_path == NULL || audit->scratches == NULL ||
        audit->readers == NULL)
        return error_out_of_memory(error);
    if (!make_folder(folder, audit->ledger_path, path))
        return error_set(error, RG_AUDIT_UNAVAILABLE, "cannot create %s: %s", folder,
                         strerror(errno));

    audit->journal = journal_create(folder, error);
    if (audit->journal == NULL)
        return false;
    struct writer_config config = {
        .store = &audit->store,
        .journal = audit->journal,
        .folder = folder,
        .settings = *settings,
        .context = audit,
        .run_cancelled = note_cancelled_run,
    };
    config.settings.path = path;
    audit->writer = writer_start(&config, error);
    return audit->writer != NULL;
}

struct audit *audit_open(const struct audit_settings *settings, const struct audit_host *host,
                         struct rg_error *error)
{
    struct audit *audit = calloc(1, sizeof *audit);

    if (audit == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    audit->host = *host;
    if (open_parts(audit, settings, error))
        return audit;
    audit_close(audit);
    return NULL;
}

void audit_close(struct audit *audit)
{
    if (audit == NULL)
        return;
    writer_stop(audit->writer);
    journal_close(audit->journal);
    reader_pool_free(audit->readers);
    store_close(&audit->store);
    for (size_t i = 0; audit->scratches != NULL && i < audit->host.worker_count; i++)
        buffer_free(&audit->scratches[i].entry);
    arena_free(&audit->memory);
    free(audit);
}

/* The cause is in the log: it is for the operator, not the agent. */
static bool refuse(struct rg_error *error)
{
    error_set(error, RG_AUDIT_UNAVAILABLE, "the audit store cannot record this call");
    error_set_hint(error,
                   "Try again later; calls are refused until the store takes records again.");
    return false;
}

bool audit_begin(struct audit *audit, size_t worker, struct audit_record *record,
                 struct rg_error *error)
{
    struct buffer *entry = &audit->scratches[worker].entry;

    begin_entry_write(entry, record);

    bool whole = !entry->failed;
    record->number = whole ? journal_begin(audit->journal, buffer_text(entry)) : 0;
    buffer_recycle(entry, KEPT_CAPACITY);
    return record->number != 0 || (whole ? refuse(error) : error_out_of_memory(error));
}

static bool append_end(struct audit *audit, struct buffer *entry, const struct audit_record *record,
                       bool with_results)
{
    end_entry_write(entry, record, with_results);

    bool taken = !entry->failed && journal_end(audit->journal, record->number, buffer_text(entry));
    buffer_recycle(entry, KEPT_CAPACITY);
    return taken;
}

bool audit_end(struct audit *audit, size_t worker, const struct audit_record *record,
               struct rg_error *error)
{
    struct buffer *entry = &audit->scratches[worker].entry;

    return append_end(audit, entry, record, true) || append_end(audit, entry, record, false) ||
           refuse(error);
}

void audit_invocation_id(const struct audit *audit, uint64_t number, char id[INVOCATION_ID_SIZE])
{
    (void)snprintf(id, INVOCATION_ID_SIZE, "%016" PRIx64 "-%" PRIu64,
                   (uint64_t)journal_token(audit->journal), number);
}

bool audit_is_available(struct audit *audit)
{
    return journal_is_accepting(audit->journal);
}

uint64_t audit_backlog(struct audit *audit)
{
    return journal_backlog(audit->journal);
}

static bool check_run_in_store(struct audit *audit, struct rg_text run_id, struct rg_error *error)
{
    struct sqlite_reader *reader = reader_pool_borrow(audit->readers, error);

    if (reader == NULL)
        return refuse(error);

    struct store store = { .db = reader->db };
    sqlite3_stmt *query = store_prepare(&store, "SELECT 1 FROM cancellations WHERE run_id = ?");
    store_bind_text(query, 1, run_id);
    bool cancelled = store_run(&store, query, NO_INTEGERS) == 1;
    store_forget_statements(&store);
    reader_pool_return(audit->readers, reader);

    if (store.status != SQLITE_OK)
        return refuse(error);
    return !cancelled || error_set(error, RG_CANCELLED, "the operator has cancelled run '%.*s'",
                                   TEXT_ARGS(run_id));
}

bool audit_check_run(struct audit *audit, struct rg_text run_id, struct rg_error *error)
{
    size_t bit = filter_bit(run_id);

    return (audit->cancelled_filter[bit / 8] & 1U << bit % 8) == 0 ||
           check_run_in_store(audit, run_id, error);
}

const char *audit_ledger_path(const struct audit *audit)
{
    return audit->ledger_path;
}
