/* No accepted record is lost or doubled, whatever happens to the process or the disk. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proxy/audit/batch.h"
#include "proxy/audit/journal.h"
#include "proxy/audit/operator.h"
#include "proxy/base/clock.h"
#include "tests/support/scratch_store.h"
#include "tests/support/unit.h"
#include "tests/support/whole_file.h"

enum {
    CALLS_IN_FLIGHT = 8,
    CALLS_PER_THREAD = 20000,
};

struct progress {
    _Atomic uint64_t begun;
    _Atomic uint64_t ended;
};

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){ 0, 1000000 }, NULL);
}

static void wait_for_availability(const struct scratch_store *scratch, bool available)
{
    int64_t deadline = clock_steady() + 30 * SECOND;

    while (audit_is_available(scratch->audit) != available && clock_steady() < deadline)
        pause_briefly();
    assert_int_equal(audit_is_available(scratch->audit), available);
}

/* Call n has the SQL "n", and ends with n rows. */
static void call_until_killed(struct scratch_store *scratch, const char *run_id,
                              struct progress *progress)
{
    struct audit_record records[CALLS_IN_FLIGHT];
    char sql[32];

    scratch_open(scratch);
    alarm(60);
    for (uint64_t number = 1;; number++) {
        struct audit_record *record = &records[number % CALLS_IN_FLIGHT];
        if (number > CALLS_IN_FLIGHT) {
            scratch_end(scratch, record);
            progress->ended++;
        }
        (void)snprintf(sql, sizeof sql, "%llu", (unsigned long long)number);
        *record = scratch_record(run_id, sql);
        record->rows = number;
        scratch_begin(scratch, record);
        progress->begun++;
    }
}

static void kill_child(pid_t child)
{
    int status;

    kill(child, SIGKILL);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static uint64_t count_calls(struct scratch_store *scratch, const char *run_id, const char *what)
{
    char sql[400];

    (void)snprintf(sql, sizeof sql, "SELECT %s FROM calls WHERE run_id = '%s'", what, run_id);
    return strtoull(scratch_query(scratch, sql), NULL, 10);
}

/* The process may have died between a record and its count. */
static void assert_recovered(struct scratch_store *scratch, const char *run_id,
                             const struct progress *progress)
{
    uint64_t calls = count_calls(scratch, run_id, "count(*)");
    uint64_t ended = count_calls(scratch, run_id,
                                 "sum(state = 'succeeded' AND sql = CAST(rows AS TEXT) "
                                 "AND substr(invocation_id, 18) = sql)");

    assert_in_range(calls, progress->begun, progress->begun + 1);
    assert_in_range(ended, progress->ended, progress->ended + 1);
    assert_int_equal(count_calls(scratch, run_id, "count(DISTINCT sql)"), calls);
    assert_int_equal(count_calls(scratch, run_id, "sum(state = 'interrupted')"), calls - ended);
}

static void processes_killed_under_load_lose_and_double_nothing(void **state)
{
    static const char *const run_ids[] = { "a", "b", "c" };
    struct scratch_store *scratch = *state;
    size_t size = COUNT_OF(run_ids) * sizeof(struct progress);
    struct progress *progress =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t children[COUNT_OF(run_ids)];
    int64_t deadline = clock_steady() + 30 * SECOND;

    for (size_t i = 0; i < COUNT_OF(run_ids); i++) {
        children[i] = fork();
        assert_true(children[i] >= 0);
        if (children[i] == 0)
            call_until_killed(scratch, run_ids[i], &progress[i]);
    }
    for (size_t i = 0; i < COUNT_OF(run_ids); i++) {
        while (progress[i].ended < 12000 * (i + 1) && clock_steady() < deadline)
            pause_briefly();
        kill_child(children[i]);
    }
    scratch_open(scratch);
    for (size_t i = 0; i < COUNT_OF(run_ids); i++) {
        assert_true(progress[i].ended > 0);
        assert_recovered(scratch, run_ids[i], &progress[i]);
    }
    munmap(progress, size);
}

static uint64_t journal_a_beginning(struct journal *journal, const char *sql)
{
    struct audit_record record = scratch_record("run", sql);
    struct buffer entry = { 0 };

    begin_entry_write(&entry, &record);
    uint64_t number = journal_begin(journal, buffer_text(&entry));
    buffer_free(&entry);
    return number;
}

static void journal_an_end(struct journal *journal, uint64_t number)
{
    struct audit_record record = { .state = CALL_SUCCEEDED, .rows = number };
    struct buffer entry = { 0 };

    end_entry_write(&entry, &record, false);
    assert_true(journal_end(journal, number, buffer_text(&entry)));
    buffer_free(&entry);
}

/* One that has no writer. */
static struct journal *create_journal(struct scratch_store *scratch)
{
    struct rg_error error;

    scratch_open(scratch);
    scratch_close(scratch);
    return journal_create(scratch->journals, &error);
}

static const char *outcomes(struct scratch_store *scratch)
{
    return scratch_query(scratch, "SELECT sql, state, rows FROM calls");
}

static void frames_that_were_stored_just_before_a_kill_are_not_doubled(void **state)
{
    struct scratch_store *scratch = *state;
    struct journal *journal = create_journal(scratch);
    struct batcher batcher = { 0 };
    struct rg_error error;
    struct store store;

    journal_an_end(journal, journal_a_beginning(journal, "a"));
    uint64_t slow = journal_a_beginning(journal, "b");
    assert_true(store_open(&store, scratch->path, &audit_schema, 0, &error));
    assert_true(
        batch_write(&batcher, &store, journal_token(journal), journal_take(journal), TEXT("")));
    store_close(&store);
    batcher_free(&batcher);
    assert_string_equal(outcomes(scratch), "a|succeeded|1 b|running|0");

    journal_an_end(journal, slow);
    journal_a_beginning(journal, "c");
    journal_close(journal);
    scratch_open(scratch);
    assert_string_equal(outcomes(scratch), "a|succeeded|1 b|succeeded|2 c|interrupted|0");
}

static void store_next_batch(struct batcher *batcher, struct store *store, struct journal *journal)
{
    struct rg_text frames = journal_take(journal);

    assert_true(batch_write(batcher, store, journal_token(journal), frames, journal_peek(journal)));
    journal_release(journal);
}

static void looking_ahead_misses_no_end(void **state)
{
    struct scratch_store *scratch = *state;
    struct journal *journal = create_journal(scratch);
    struct batcher batcher = { 0 };
    struct rg_error error;
    struct store store;

    assert_true(store_open(&store, scratch->path, &audit_schema, 0, &error));
    uint64_t old = journal_a_beginning(journal, "old");
    store_next_batch(&batcher, &store, journal);
    uint64_t quick = journal_a_beginning(journal, "quick");
    uint64_t slow = journal_a_beginning(journal, "slow");
    journal_take(journal);
    journal_an_end(journal, old);
    journal_an_end(journal, quick);
    store_next_batch(&batcher, &store, journal);
    assert_string_equal(outcomes(scratch), "old|running|0 quick|succeeded|2 slow|running|0");

    journal_an_end(journal, slow);
    store_next_batch(&batcher, &store, journal);
    assert_string_equal(outcomes(scratch), "old|succeeded|1 quick|succeeded|2 slow|succeeded|3");
    store_close(&store);
    batcher_free(&batcher);
    journal_close(journal);
}

static void find_journal(const struct scratch_store *scratch, glob_t *found)
{
    char pattern[PATH_MAX + 16];

    (void)snprintf(pattern, sizeof pattern, "%s/*.journal", scratch->journals);
    assert_int_equal(glob(pattern, 0, NULL, found), 0);
}

static void torn_journal_is_replayed_as_far_as_it_is_sound(void **state)
{
    struct scratch_store *scratch = *state;
    struct journal *journal = create_journal(scratch);
    glob_t found;
    size_t len;

    journal_an_end(journal, journal_a_beginning(journal, "sound"));
    journal_an_end(journal, journal_a_beginning(journal, "torn"));
    journal_close(journal);
    find_journal(scratch, &found);
    char *bytes = whole_file(found.gl_pathv[0], &len);
    int fd = open(found.gl_pathv[0], O_WRONLY);
    assert_int_equal(pwrite(fd, "w", 1, (char *)memmem(bytes, len, "torn", 4) - bytes), 1);
    close(fd);
    free(bytes);

    scratch_flush(scratch);
    assert_string_equal(outcomes(scratch), "sound|succeeded|1");
    assert_int_not_equal(access(found.gl_pathv[0], F_OK), 0);
    globfree(&found);
}

static void journal_of_another_format_is_left_alone(void **state)
{
    struct scratch_store *scratch = *state;
    struct journal *journal = create_journal(scratch);
    glob_t found;

    journal_a_beginning(journal, "SELECT 1");
    journal_close(journal);
    find_journal(scratch, &found);

    FILE *file = fopen(found.gl_pathv[0], "r+");
    assert_true(fputs("rgjrnl-2", file) >= 0 && fclose(file) == 0);
    scratch_flush(scratch);
    assert_string_equal(outcomes(scratch), "");
    assert_int_equal(access(found.gl_pathv[0], F_OK), 0);
    globfree(&found);
}

static void entry_that_could_take_the_room_of_open_calls_is_refused(void **state)
{
    struct journal *journal = create_journal(*state);
    char *entry = calloc(1, JOURNAL_MAX_ENTRY + 1);

    assert_int_equal(journal_begin(journal, (struct rg_text){ entry, JOURNAL_MAX_ENTRY + 1 }), 0);
    assert_int_equal(journal_begin(journal, (struct rg_text){ entry, JOURNAL_MAX_ENTRY }), 1);
    journal_close(journal);
    free(entry);
}

static void running_call_of_a_live_process_is_not_interrupted(void **state)
{
    struct scratch_store *scratch = *state;
    struct audit_record record = scratch_record("run", "slow");
    struct rg_error error;

    scratch_open(scratch);
    scratch_begin(scratch, &record);
    scratch_flush(scratch);
    audit_close(audit_open(&scratch->settings, &(struct audit_host){ .worker_count = 1 }, &error));
    assert_string_equal(outcomes(scratch), "slow|running|0");
}

static void limit_file_size(rlim_t size)
{
    struct rlimit limit;

    (void)signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = size < limit.rlim_max ? size : limit.rlim_max;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void failing_writes_refuse_new_calls_and_lose_none(void **state)
{
    struct scratch_store *scratch = *state;
    struct audit_record running = scratch_record("run", "running");
    struct audit_record refused = scratch_record("run", "refused");
    struct rg_error error;

    scratch_open(scratch);
    scratch_begin(scratch, &running);
    scratch_flush(scratch);
    scratch_add(scratch, scratch_record("run", "first"));
    scratch_flush(scratch);
    limit_file_size(1);
    scratch_add(scratch, scratch_record("run", "queued"));
    wait_for_availability(scratch, false);
    bool taken = audit_begin(scratch->audit, 0, &refused, &error);
    scratch_end(scratch, &running);
    limit_file_size(RLIM_INFINITY);
    assert_false(taken);
    assert_int_equal(error.code, RG_AUDIT_UNAVAILABLE);

    wait_for_availability(scratch, true);
    scratch_flush(scratch);
    assert_string_equal(outcomes(scratch),
                        "running|succeeded|0 first|succeeded|0 queued|succeeded|0");
}

static void journal_that_cannot_grow_makes_the_store_unavailable(void **state)
{
    struct scratch_store *scratch = *state;
    struct buffer sql = { 0 };
    struct rg_error error;

    buffer_printf(&sql, "%*s", 500000, "");
    struct audit_record record = scratch_record("run", buffer_string(&sql));
    scratch_open(scratch);
    /* The second half, which this makes the active one, is at the file's end. */
    scratch_add(scratch, scratch_record("run", "first"));
    scratch_flush(scratch);
    limit_file_size(400000);
    bool taken = audit_begin(scratch->audit, 0, &record, &error);
    wait_for_availability(scratch, false);
    limit_file_size(RLIM_INFINITY);
    assert_false(taken);
    wait_for_availability(scratch, true);
    scratch_add(scratch, record);
    buffer_free(&sql);
}

static void moved_store_refuses_calls_until_it_is_back(void **state)
{
    struct scratch_store *scratch = *state;
    char elsewhere[PATH_MAX];

    (void)snprintf(elsewhere, sizeof elsewhere, "%s/moved", scratch->folder);
    scratch_open(scratch);
    assert_int_equal(rename(scratch->path, elsewhere), 0);
    wait_for_availability(scratch, false);
    assert_int_equal(rename(elsewhere, scratch->path), 0);
    wait_for_availability(scratch, true);
}

static void deleted_journal_refuses_calls(void **state)
{
    struct scratch_store *scratch = *state;
    glob_t found;

    scratch_open(scratch);
    find_journal(scratch, &found);
    assert_int_equal(unlink(found.gl_pathv[0]), 0);
    globfree(&found);
    wait_for_availability(scratch, false);
}

struct caller {
    struct audit *audit;
    size_t worker;
    pthread_t thread;
    bool failed;
};

static void *make_calls(void *context)
{
    struct caller *caller = context;
    struct audit_record record = scratch_record("run", "SELECT 1");
    struct rg_error error;

    record.rows = caller->worker;
    for (int i = 0; i < CALLS_PER_THREAD && !caller->failed; i++)
        caller->failed = !audit_begin(caller->audit, caller->worker, &record, &error) ||
                         !audit_end(caller->audit, caller->worker, &record, &error);
    return NULL;
}

static void workers_share_a_journal(void **state)
{
    struct scratch_store *scratch = *state;
    struct caller callers[SCRATCH_WORKERS];

    scratch_open(scratch);
    for (size_t i = 0; i < SCRATCH_WORKERS; i++) {
        callers[i] = (struct caller){ .audit = scratch->audit, .worker = i };
        assert_int_equal(pthread_create(&callers[i].thread, NULL, make_calls, &callers[i]), 0);
    }
    for (size_t i = 0; i < SCRATCH_WORKERS; i++) {
        pthread_join(callers[i].thread, NULL);
        assert_false(callers[i].failed);
    }
    scratch_close(scratch);
    assert_string_equal(scratch_query(scratch, "SELECT rows, count(*) FROM calls GROUP BY 1"),
                        "0|20000 1|20000 2|20000 3|20000");
}

static void cancelled_run_is_announced_and_stays_refused(void **state)
{
    struct scratch_store *scratch = *state;
    struct cancel_outcome outcome;
    struct rg_error error;

    scratch_open(scratch);
    scratch_add(scratch, scratch_record("doomed", "SELECT 1"));
    assert_true(operator_cancel(scratch->path, TEXT("doomed"), &outcome, &error));
    assert_true(outcome.confirmed && outcome.run_is_known);
    for (int restart = 0; restart < 2; restart++) {
        assert_int_equal(scratch->cancellations, 1);
        assert_true(audit_check_run(scratch->audit, TEXT("other"), &error));
        assert_false(audit_check_run(scratch->audit, TEXT("doomed"), &error));
        assert_int_equal(error.code, RG_CANCELLED);
        scratch_open(scratch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(processes_killed_under_load_lose_and_double_nothing),
        SCRATCH_TEST(frames_that_were_stored_just_before_a_kill_are_not_doubled),
        SCRATCH_TEST(looking_ahead_misses_no_end),
        SCRATCH_TEST(torn_journal_is_replayed_as_far_as_it_is_sound),
        SCRATCH_TEST(journal_of_another_format_is_left_alone),
        SCRATCH_TEST(entry_that_could_take_the_room_of_open_calls_is_refused),
        SCRATCH_TEST(running_call_of_a_live_process_is_not_interrupted),
        SCRATCH_TEST(failing_writes_refuse_new_calls_and_lose_none),
        SCRATCH_TEST(journal_that_cannot_grow_makes_the_store_unavailable),
        SCRATCH_TEST(moved_store_refuses_calls_until_it_is_back),
        SCRATCH_TEST(deleted_journal_refuses_calls),
        SCRATCH_TEST(workers_share_a_journal),
        SCRATCH_TEST(cancelled_run_is_announced_and_stays_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
