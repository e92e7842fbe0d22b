#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "proxy/base/clock.h"
#include "proxy/driver/reader_pool.h"
#include "tests/support/scratch_store.h"
#include "tests/support/unit.h"

enum {
    AGENT_COUNT = 4
};

static const char endless_sql[] =
    "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";

struct query {
    struct reader_task task;
    const char *sql;
    int status;
    sem_t started;
    sem_t finished;
};

static void run_query(struct reader_task *task, struct sqlite_reader *reader,
                      const struct rg_error *error)
{
    struct query *query = CONTAINER_OF(task, struct query, task);

    sem_post(&query->started);
    query->status =
        error != NULL ? SQLITE_CANTOPEN : sqlite3_exec(reader->db, query->sql, NULL, NULL, NULL);
}

static void finish_query(struct reader_task *task)
{
    sem_post(&CONTAINER_OF(task, struct query, task)->finished);
}

static void submit(struct reader_pool *pool, struct query *query, const char *sql)
{
    *query = (struct query){ .task = { .run = run_query, .done = finish_query }, .sql = sql };
    sem_init(&query->started, 0, 0);
    sem_init(&query->finished, 0, 0);
    assert_true(reader_pool_submit(pool, &query->task));
}

static int status_of(struct query *query)
{
    sem_wait(&query->finished);
    return query->status;
}

static struct reader_pool *pool_of(const struct scratch_store *scratch)
{
    return reader_pool_new(&(struct reader_pool_config){ .path = scratch->path });
}

static void sqlite_itself_rejects_a_write_on_a_reader(void **state)
{
    static const char *const writes[] = {
        "DELETE FROM records",
        "CREATE TEMP TABLE scratch (id)",
        "PRAGMA user_version = 9",
        "PRAGMA query_only = OFF; DELETE FROM records",
    };
    struct scratch_store *scratch = *state;
    struct reader_pool *pool = pool_of(scratch);
    struct query query;

    scratch_open(scratch);
    for (size_t i = 0; i < COUNT_OF(writes); i++) {
        submit(pool, &query, writes[i]);
        assert_int_equal(status_of(&query), SQLITE_READONLY);
    }
    reader_pool_free(pool);
}

static void missing_file_is_an_error_until_it_appears(void **state)
{
    struct reader_pool *pool = pool_of(*state);
    struct query query;

    submit(pool, &query, "SELECT * FROM calls");
    assert_int_equal(status_of(&query), SQLITE_CANTOPEN);
    scratch_open(*state);
    submit(pool, &query, "SELECT * FROM calls");
    assert_int_equal(status_of(&query), SQLITE_OK);
    reader_pool_free(pool);
}

static void eight_run_at_once_and_the_rest_wait(void **state)
{
    struct reader_pool *pool = reader_pool_new(&(struct reader_pool_config){ 0 });
    struct query running[READER_POOL_SIZE];
    struct query withdrawn;
    struct query waiting;

    (void)state;
    for (size_t i = 0; i < READER_POOL_SIZE; i++) {
        submit(pool, &running[i], endless_sql);
        sem_wait(&running[i].started);
    }
    submit(pool, &withdrawn, "SELECT 1");
    submit(pool, &waiting, "SELECT 1");
    assert_true(reader_pool_interrupt(pool, &withdrawn.task));
    for (size_t i = 0; i < READER_POOL_SIZE; i++) {
        assert_false(reader_pool_interrupt(pool, &running[i].task));
        assert_int_equal(status_of(&running[i]), SQLITE_INTERRUPT);
    }
    assert_int_equal(status_of(&waiting), SQLITE_OK);
    reader_pool_free(pool);
    assert_int_not_equal(sem_trywait(&withdrawn.started), 0);
}

struct party {
    struct audit *audit;
    struct reader_pool *pool;
    size_t worker;
    int64_t deadline;
    pthread_t thread;
    uint64_t count;
    bool failed;
};

static void *record_calls(void *context)
{
    struct party *agent = context;
    struct audit_record record = scratch_record("run", "SELECT 1");
    struct rg_error error;

    do {
        agent->failed |= !audit_begin(agent->audit, agent->worker, &record, &error) ||
                         !audit_end(agent->audit, agent->worker, &record, &error);
        if (++agent->count % 50 == 0)
            sqlite3_sleep(1);
    } while (clock_steady() < agent->deadline);
    return NULL;
}

/* Without a busy handler, so that any lock in a reader's way is a failure. */
static void *read_calls(void *context)
{
    struct party *party = context;
    struct rg_error error;
    struct sqlite_reader *reader = reader_pool_borrow(party->pool, &error);

    party->failed = reader == NULL;
    if (reader == NULL)
        return NULL;
    sqlite3_busy_handler(reader->db, NULL, NULL);
    do {
        party->failed |= sqlite3_exec(reader->db,
                                      "SELECT * FROM calls WHERE stored_in = "
                                      "(SELECT max(id) FROM records)",
                                      NULL, NULL, NULL) != SQLITE_OK;
        sqlite3_sleep(1);
    } while (clock_steady() < party->deadline);
    reader_pool_return(party->pool, reader);
    return NULL;
}

static void four_agents_beside_eight_readers_never_find_the_store_busy(void **state)
{
    struct scratch_store *scratch = *state;
    struct party parties[AGENT_COUNT + READER_POOL_SIZE];
    struct reader_pool *pool = pool_of(scratch);
    uint64_t seconds = 1;
    uint64_t calls = 0;

    if (getenv("READGATE_LOAD_SECONDS") != NULL)
        assert_true(text_to_uint(text_of(getenv("READGATE_LOAD_SECONDS")), &seconds));
    scratch_open(scratch);
    for (size_t i = 0; i < COUNT_OF(parties); i++) {
        parties[i] = (struct party){ scratch->audit, pool, i,
                                     .deadline = clock_steady() + (int64_t)seconds * SECOND };
        assert_int_equal(pthread_create(&parties[i].thread, NULL,
                                        i < AGENT_COUNT ? record_calls : read_calls, &parties[i]),
                         0);
    }
    for (size_t i = 0; i < COUNT_OF(parties); i++)
        pthread_join(parties[i].thread, NULL);
    reader_pool_free(pool);
    for (size_t i = 0; i < COUNT_OF(parties); i++) {
        assert_false(parties[i].failed);
        calls += parties[i].count;
    }
    scratch_flush(scratch);
    assert_int_equal(strtoull(scratch_query(scratch, "SELECT count(*) FROM calls"), NULL, 10),
                     calls);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(sqlite_itself_rejects_a_write_on_a_reader),
        SCRATCH_TEST(missing_file_is_an_error_until_it_appears),
        cmocka_unit_test(eight_run_at_once_and_the_rest_wait),
        SCRATCH_TEST(four_agents_beside_eight_readers_never_find_the_store_busy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
