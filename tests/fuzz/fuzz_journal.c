/* Replays a journal of arbitrary entries, perhaps damaged as well. Whatever reaches the store must
 * be readable, since one bad record would spoil every search.
 *
 * The input is a series of steps, each a byte, a length and that many bytes. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proxy/audit/journal.h"
#include "proxy/audit/upkeep.h"
#include "proxy/report/report.h"
#include "tests/support/fuzz.h"
#include "tests/support/scratch_store.h"

enum {
    STEP_BEGIN = 0,
    STEP_DAMAGE_FRAMES = 253, /* the first byte says where */
    STEP_DAMAGE_HEADER = 254,
    STEP_SWAP_HALVES = 255,
    /* Any other byte is the number of a call to end. */

    FIRST_HALF = 64 << 10,
    REPORT_INTERVAL = 32,
};

/* Making a store costs far more than a replay, so all inputs share one. */
static struct scratch_store *scratch;
static struct store store;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool take_step(struct reader *input, uint64_t *kind, struct rg_text *bytes)
{
    *kind = reader_uint(input, 1);
    *bytes = reader_bytes(input, reader_uint(input, 1));
    return !input->failed;
}

static int64_t write_journal(struct reader input)
{
    struct rg_error error;
    struct journal *journal = journal_create(scratch->journals, &error);
    size_t open_calls = 0;
    struct rg_text bytes;
    uint64_t kind;

    require(journal != NULL);
    while (take_step(&input, &kind, &bytes)) {
        if (kind == STEP_BEGIN) {
            require(journal_begin(journal, bytes) != 0);
            open_calls++;
        } else if (kind == STEP_SWAP_HALVES) {
            journal_take(journal);
        } else if (kind < STEP_DAMAGE_FRAMES && open_calls > 0) {
            require(journal_end(journal, kind, bytes));
            open_calls--;
        }
    }
    int64_t token = journal_token(journal);
    journal_close(journal);
    return token;
}

static const char *journal_path(int64_t token)
{
    static char path[PATH_MAX + 32];

    (void)snprintf(path, sizeof path, "%s/%016" PRIx64 ".journal", scratch->journals,
                   (uint64_t)token);
    return path;
}

static void damage_journal(int64_t token, struct reader input)
{
    int fd = open(journal_path(token), O_WRONLY);
    struct rg_text bytes;
    uint64_t kind;

    if (fd < 0)
        return;
    while (take_step(&input, &kind, &bytes)) {
        if ((kind == STEP_DAMAGE_FRAMES || kind == STEP_DAMAGE_HEADER) && bytes.len > 1)
            require(pwrite(fd, bytes.data + 1, bytes.len - 1,
                           (kind == STEP_DAMAGE_FRAMES ? FIRST_HALF : 0) + (uint8_t)bytes.data[0]) >
                    0);
    }
    close(fd);
}

static void remove_store(void)
{
    void *state = scratch;

    store_close(&store);
    scratch_tear_down(&state);
}

static void make_store(void)
{
    struct rg_error error;
    void *state;

    scratch_set_up(&state);
    scratch = state;
    require(mkdir(scratch->journals, 0700) == 0);
    require(store_open(&store, scratch->path, &audit_schema, 0, &error));
    require(atexit(remove_store) == 0);
}

static void empty_store(void)
{
    require(sqlite3_exec(store.db,
                         "BEGIN; DELETE FROM records; DELETE FROM origins; DELETE FROM shapes;"
                         "DELETE FROM blocks; DELETE FROM periods; COMMIT",
                         NULL, NULL, NULL) == SQLITE_OK);
}

/* Returns whether any record has reached the store. */
static bool replay(void)
{
    struct rg_error error;

    upkeep_recover(&store, scratch->journals);
    require(store_run_sql(&store,
                          "SELECT count(*) = ifnull(max(id), 0) AND 0 = total(state = 'running' OR "
                          "NOT json_valid(parameters) OR NOT json_valid(tables) OR "
                          "NOT json_valid(ifnull(results, 0))) FROM calls",
                          NO_INTEGERS) == 1);
    bool stored = store_run_sql(&store, "SELECT count(*) FROM records", NO_INTEGERS) > 0;
    require(store_check(&store, &error));
    return stored;
}

/* A report costs as much as many replays. The first inputs all get one, so saved ones do. */
static bool is_report_due(void)
{
    static uint64_t count;

    return ++count < REPORT_INTERVAL || count % REPORT_INTERVAL == 0;
}

static void report(void)
{
    struct rg_error error;
    struct search *search = search_open(scratch->path, &error);
    struct buffer page = { 0 };

    require(search != NULL);
    report_write(&page, search, &(struct search_filter){ 0 });
    require(search_close(search, &error) && !page.failed);
    require(memmem(page.data, page.len, "<x", 2) == NULL);
    buffer_free(&page);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reader input = reader_of((struct rg_text){ (const char *)data, size });

    if (scratch == NULL)
        make_store();

    int64_t token = write_journal(input);
    damage_journal(token, input);
    if (replay() && is_report_due())
        report();
    empty_store();
    /* One that seems to be of another format is not replayed, and stays. */
    (void)unlink(journal_path(token));
    return 0;
}
