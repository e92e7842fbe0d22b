#include "proxy/driver/reader_pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/error.h"
#include "proxy/base/thread.h"

enum {
    STEPS_BETWEEN_CHECKS = 1000,
    BUSY_PAUSE_MS = 2,
    BUSY_LIMIT_MS = 5000,
};

struct slot {
    struct sqlite_reader reader;
    const struct reader_task *task; /* that is running on it, or NULL */
    uint64_t generation;            /* the pool's, when the connection was opened */
    bool lent;
};

struct reader_pool {
    struct reader_pool_config config;
    char *file_name;

    pthread_mutex_t lock;
    pthread_cond_t task_queued;
    pthread_cond_t slot_returned;
    struct slot slots[READER_POOL_SIZE];
    uint64_t generation;
    TAILQ_HEAD(, reader_task) queue;
    TAILQ_HEAD(, reader_task) running;
    size_t task_count; /* in both */
    pthread_t threads[READER_POOL_SIZE];
    size_t thread_count;
    bool closing;
};

/* sqlite3_interrupt is lost if it comes between two statements; this is not. */
static int is_interrupted(void *context)
{
    const struct slot *slot = context;

    return slot->task != NULL && atomic_load(&slot->task->interrupted);
}

static int wait_for_writer(void *context, int attempts)
{
    const struct slot *slot = context;

    if (slot->task != NULL ? is_interrupted(context) : attempts >= BUSY_LIMIT_MS / BUSY_PAUSE_MS)
        return 0;
    sqlite3_sleep(BUSY_PAUSE_MS);
    return 1;
}

static void close_connection(const struct reader_pool *pool, struct slot *slot)
{
    if (slot->reader.db != NULL && pool->config.tear_down != NULL)
        pool->config.tear_down(pool->config.context, &slot->reader);
    sqlite3_close_v2(slot->reader.db);
    slot->reader = (struct sqlite_reader){ 0 };
}

static bool open_connection(const struct reader_pool *pool, struct slot *slot,
                            struct rg_error *error)
{
    errno = 0; /* SQLite reports some failed allocations with another status */

    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX;
    int status = sqlite3_open_v2(pool->file_name, &slot->reader.db, flags, NULL);
    sqlite3 *db = slot->reader.db;

    if (status == SQLITE_OK) {
        sqlite3_busy_handler(db, wait_for_writer, slot);
        sqlite3_progress_handler(db, STEPS_BETWEEN_CHECKS, is_interrupted, slot);
        if (pool->config.set_up != NULL)
            status = pool->config.set_up(pool->config.context, &slot->reader);
    }
    if (status == SQLITE_OK)
        status = sqlite3_exec(db, "PRAGMA query_only = ON", NULL, NULL, NULL);
    if (status == SQLITE_OK)
        return true;

    bool starved = status == SQLITE_NOMEM || errno == ENOMEM;
    error_set(error, starved ? RG_OUT_OF_MEMORY : RG_UNAVAILABLE, "cannot open %s: %s",
              pool->file_name,
              sqlite3_errcode(db) == status ? sqlite3_errmsg(db) : sqlite3_errstr(status));
    close_connection(pool, slot);
    return false;
}

struct reader_pool *reader_pool_new(const struct reader_pool_config *config)
{
    struct reader_pool *pool = calloc(1, sizeof *pool);

    if (pool == NULL)
        return NULL;
    pool->config = *config;
    /* SQLite gives "file:..." and ":memory:" a meaning of their own, which "./" takes away. */
    if (config->path == NULL)
        pool->file_name = sqlite3_mprintf(":memory:");
    else
        pool->file_name = sqlite3_mprintf("%s%s", config->path[0] == '/' ? "" : "./", config->path);
    if (pool->file_name == NULL) {
        free(pool);
        return NULL;
    }
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->task_queued, NULL);
    pthread_cond_init(&pool->slot_returned, NULL);
    TAILQ_INIT(&pool->queue);
    TAILQ_INIT(&pool->running);
    return pool;
}

void reader_pool_free(struct reader_pool *pool)
{
    if (pool == NULL)
        return;

    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->task_queued);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);

    for (size_t i = 0; i < READER_POOL_SIZE; i++)
        close_connection(pool, &pool->slots[i]);
    pthread_cond_destroy(&pool->slot_returned);
    pthread_cond_destroy(&pool->task_queued);
    pthread_mutex_destroy(&pool->lock);
    sqlite3_free(pool->file_name);
    free(pool);
}

/* Always the first, so that a light load needs only one connection. */
static struct slot *find_free_slot(struct reader_pool *pool)
{
    for (size_t i = 0; i < READER_POOL_SIZE; i++) {
        if (!pool->slots[i].lent)
            return &pool->slots[i];
    }
    return NULL;
}

static struct sqlite_reader *borrow(struct reader_pool *pool, const struct reader_task *task,
                                    struct rg_error *error)
{
    struct slot *slot;

    pthread_mutex_lock(&pool->lock);
    while ((slot = find_free_slot(pool)) == NULL)
        pthread_cond_wait(&pool->slot_returned, &pool->lock);
    slot->lent = true;
    slot->task = task;
    bool outdated = slot->generation != pool->generation;
    slot->generation = pool->generation;
    pthread_mutex_unlock(&pool->lock);

    if (outdated)
        close_connection(pool, slot);
    if (slot->reader.db == NULL && !open_connection(pool, slot, error)) {
        reader_pool_return(pool, &slot->reader);
        return NULL;
    }
    return &slot->reader;
}

struct sqlite_reader *reader_pool_borrow(struct reader_pool *pool, struct rg_error *error)
{
    return borrow(pool, NULL, error);
}

void reader_pool_return(struct reader_pool *pool, struct sqlite_reader *reader)
{
    struct slot *slot = CONTAINER_OF(reader, struct slot, reader);

    pthread_mutex_lock(&pool->lock);
    slot->task = NULL;
    slot->lent = false;
    pthread_cond_signal(&pool->slot_returned);
    pthread_mutex_unlock(&pool->lock);
}

void reader_pool_reopen(struct reader_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->generation++;
    pthread_mutex_unlock(&pool->lock);
}

/* The queued task whose turn it is, or NULL. */
static struct reader_task *choose_task(const struct reader_pool *pool)
{
    struct reader_task *chosen = NULL;
    size_t fewest = SIZE_MAX;

    for (struct reader_task *task = TAILQ_FIRST(&pool->queue); task != NULL && fewest > 0;
         task = TAILQ_NEXT(task, link)) {
        const struct reader_task *other;
        size_t all = 0;
        size_t own = 0;

        TAILQ_FOREACH(other, &pool->running, link) {
            all++;
            own += other->owner == task->owner;
        }
        if (own < fewest && (own == 0 || !task->has_rivals || all < READER_POOL_SIZE - 1)) {
            chosen = task;
            fewest = own;
        }
    }
    return chosen;
}

/* NULL once the pool is closing and nothing is left for this thread. */
static struct reader_task *take_task(struct reader_pool *pool)
{
    struct reader_task *task;

    pthread_mutex_lock(&pool->lock);
    while ((task = choose_task(pool)) == NULL && !pool->closing)
        pthread_cond_wait(&pool->task_queued, &pool->lock);
    if (task != NULL) {
        TAILQ_REMOVE(&pool->queue, task, link);
        TAILQ_INSERT_TAIL(&pool->running, task, link);
        task->queued = false;
    }
    /* The end of this thread's last task may have given more than one its turn. */
    if (!TAILQ_EMPTY(&pool->queue))
        pthread_cond_signal(&pool->task_queued);
    pthread_mutex_unlock(&pool->lock);
    return task;
}

static void run_task(struct reader_pool *pool, struct reader_task *task)
{
    struct rg_error error;
    struct sqlite_reader *reader = borrow(pool, task, &error);

    pthread_mutex_lock(&pool->lock);
    task->reader = reader;
    pthread_mutex_unlock(&pool->lock);

    task->run(task, reader, reader != NULL ? NULL : &error);

    pthread_mutex_lock(&pool->lock);
    task->reader = NULL;
    TAILQ_REMOVE(&pool->running, task, link);
    pool->task_count--;
    pthread_mutex_unlock(&pool->lock);
    if (reader != NULL)
        reader_pool_return(pool, reader);
    task->done(task);
}

static void *run_tasks(void *context)
{
    struct reader_pool *pool = context;
    struct reader_task *task;

    while ((task = take_task(pool)) != NULL)
        run_task(pool, task);
    return NULL;
}

bool reader_pool_submit(struct reader_pool *pool, struct reader_task *task)
{
    pthread_mutex_lock(&pool->lock);
    if (pool->task_count >= pool->thread_count && pool->thread_count < READER_POOL_SIZE &&
        thread_start(&pool->threads[pool->thread_count], STACK_DEEP, run_tasks, pool))
        pool->thread_count++;

    bool accepted = pool->thread_count > 0;
    if (accepted) {
        atomic_store(&task->interrupted, false);
        task->reader = NULL;
        task->queued = true;
        TAILQ_INSERT_TAIL(&pool->queue, task, link);
        pool->task_count++;
    }
    pthread_mutex_unlock(&pool->lock);
    if (accepted)
        pthread_cond_signal(&pool->task_queued);
    return accepted;
}

bool reader_pool_interrupt(struct reader_pool *pool, struct reader_task *task)
{
    pthread_mutex_lock(&pool->lock);
    bool taken_back = task->queued;
    atomic_store(&task->interrupted, true);
    if (taken_back) {
        TAILQ_REMOVE(&pool->queue, task, link);
        task->queued = false;
        pool->task_count--;
    } else if (task->reader != NULL) {
        sqlite3_interrupt(task->reader->db);
    }
    pthread_mutex_unlock(&pool->lock);
    return taken_back;
}
