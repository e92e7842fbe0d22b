#include "proxy/source/mysql/pool.h"

#include <stdlib.h>

#include "common/error.h"
#include "proxy/base/clock.h"
#include "proxy/base/log.h"
#include "proxy/source/mysql/health.h"
#include "proxy/source/mysql/queue.h"
#include "proxy/source/mysql/upstream.h"

enum {
    MAX_ATTEMPTS = 2
};

/* How long a host is avoided after a failure; by then its health check has an opinion. */
#define DOUBT_PERIOD (300 * MILLISECOND)

/* Only the hosts of the best standing that any has are used. */
enum standing {
    STANDING_GOOD,
    STANDING_DOUBTFUL,
    STANDING_LAST_RESORT,
    STANDING_PENDING,
    STANDING_BARRED,
};

/* The pool's connections to one host. */
struct berth {
    struct host *host;
    LIST_HEAD(, upstream) idle; /* the last used comes first, which keeps a small set warm */
    LIST_HEAD(, upstream) busy;
    size_t open_count;
    size_t busy_count;
    size_t dial_count;
    int64_t doubted_until; /* or 0 */
    enum standing standing;
};

struct pool {
    struct lender lender;
    struct servers *servers;
    size_t size;
    struct queue queue;
    struct loop_task close;
    struct loop_task review;
    bool starved;       /* a dial has found no memory since the last review */
    bool review_posted; /* under the lock of `servers` */
    size_t berth_count;
    struct berth berths[];
};

struct choice {
    struct berth *with_idle; /* the least busy of those that have an idle connection */
    struct berth *with_room; /* the same of those that have none, but may open one */
    size_t unlent;           /* connections that are idle or could be opened */
    size_t dial_count;
    enum standing standing;
};

static struct pool *pool_of(const struct upstream *upstream)
{
    return CONTAINER_OF(upstream->lender, struct pool, lender);
}

static struct berth *berth_of(struct pool *pool, const struct host *host)
{
    return &pool->berths[host - pool->servers->hosts];
}

static enum standing standing_of(const struct pool *pool, struct berth *berth)
{
    if (berth->doubted_until != 0 && clock_steady() >= berth->doubted_until)
        berth->doubted_until = 0;
    if (!health_is_watched(pool->servers))
        return STANDING_GOOD;

    enum health health = berth->host->health;
    if (health == HEALTH_UP)
        return berth->doubted_until == 0 ? STANDING_GOOD : STANDING_DOUBTFUL;
    if (health == HEALTH_UNKNOWN)
        return STANDING_PENDING;
    /* A host that has just come back may be far behind. */
    return pool->servers->settings.max_lag_s == 0 ? STANDING_LAST_RESORT : STANDING_BARRED;
}

static size_t load_of(const struct berth *berth)
{
    return berth->host->busy_connections + berth->dial_count;
}

static struct berth *less_busy(struct berth *a, struct berth *b)
{
    return a == NULL || load_of(b) < load_of(a) ? b : a;
}

static bool may_dial(const struct pool *pool, const struct berth *berth)
{
    size_t count = berth->open_count + berth->dial_count;

    /* A server that refuses more connections is not asked again for each job. */
    return count < pool->size && (count == 0 || berth->doubted_until == 0);
}

static struct choice choose(struct pool *pool)
{
    struct choice choice = { .standing = STANDING_BARRED };

    for (size_t i = 0; i < pool->berth_count; i++) {
        struct berth *berth = &pool->berths[i];
        berth->standing = standing_of(pool, berth);
        if (berth->standing < choice.standing)
            choice.standing = berth->standing;
    }
    for (size_t i = 0; i < pool->berth_count && choice.standing < STANDING_PENDING; i++) {
        struct berth *berth = &pool->berths[i];
        if (berth->standing != choice.standing)
            continue;
        choice.unlent += pool->size - berth->busy_count;
        choice.dial_count += berth->dial_count;
        if (!LIST_EMPTY(&berth->idle))
            choice.with_idle = less_busy(choice.with_idle, berth);
        else if (may_dial(pool, berth))
            choice.with_room = less_busy(choice.with_room, berth);
    }
    return choice;
}

static void lend(struct pool *pool, struct berth *berth, struct job *job)
{
    struct upstream *upstream;

    LIST_FOREACH(upstream, &berth->idle, in_pool) {
        if (LIST_NEXT(upstream, in_pool) == NULL || applied_suits(&upstream->exchange.applied, job))
            break;
    }
    LIST_REMOVE(upstream, in_pool);
    LIST_INSERT_HEAD(&berth->busy, upstream, in_pool);
    berth->busy_count++;
    berth->host->busy_connections++;
    queue_remove(&pool->queue, job);
    queue_count_lent(&pool->queue, job);
    job->attempts++;
    upstream_run(upstream, job);
}

static void on_dial_done(struct loop_task *task);

/* That says nothing about the host, so its health stays as it is. */
static void note_starved_dial(struct pool *pool)
{
    if (!pool->starved)
        log_error("datasource %s: out of memory or threads for a new connection",
                  pool->servers->settings.id);
    pool->starved = true;
    pool_review(pool->servers, pool->lender.loop->index);
}

static void dial(struct pool *pool, struct berth *berth)
{
    struct dial *dial = malloc(sizeof *dial);

    if (dial != NULL) {
        *dial = (struct dial){ .host = berth->host,
                               .loop = pool->lender.loop,
                               .done.run = on_dial_done };
        if (dial_start(dial)) {
            berth->dial_count++;
            return;
        }
    }
    free(dial);
    note_starved_dial(pool);
}

static bool should_dial(const struct pool *pool, const struct choice *choice)
{
    if (choice->with_room == NULL || pool->starved)
        return false;
    if (choice->with_idle == NULL)
        return choice->dial_count < pool->queue.length;
    return choice->with_room->dial_count == 0 &&
           load_of(choice->with_room) < load_of(choice->with_idle);
}

static void dispatch(struct pool *pool)
{
    while (pool->queue.length > 0) {
        struct choice choice = choose(pool);
        if (choice.standing == STANDING_BARRED)
            pool_review(pool->servers, pool->lender.loop->index);
        if (should_dial(pool, &choice))
            dial(pool, choice.with_room);

        struct job *job = queue_next(&pool->queue, choice.unlent == 1);
        if (job == NULL || choice.with_idle == NULL)
            return;
        lend(pool, choice.with_idle, job);
    }
}

static void fail_job(const struct pool *pool, struct job *job, const char *reason)
{
    struct rg_error error;

    error_set(&error, RG_UNAVAILABLE, "datasource '%s' is unavailable: %s",
              pool->servers->settings.id, reason);
    error_set_hint(&error, "try again shortly");
    job->sink->end(job, &(struct job_outcome){ .error = &error });
}

static void starve_job(struct job *job)
{
    struct rg_error error;

    error_out_of_memory(&error);
    job->sink->end(job, &(struct job_outcome){ .error = &error });
}

/* Without a `reason`, for lack of memory. */
static void fail_waiting_jobs(struct pool *pool, const char *reason)
{
    for (size_t left = pool->queue.length; left > 0 && pool->queue.length > 0; left--) {
        struct job *job = queue_next(&pool->queue, false);
        queue_remove(&pool->queue, job);
        if (reason != NULL)
            fail_job(pool, job, reason);
        else
            starve_job(job);
    }
}

static bool has_connections(const struct pool *pool)
{
    for (size_t i = 0; i < pool->berth_count; i++) {
        if (pool->berths[i].open_count + pool->berths[i].dial_count > 0)
            return true;
    }
    return false;
}

/* Whether a waiting job has anything left to wait for, now that `failed` cannot be reached. */
static bool has_hope(struct pool *pool, const struct berth *failed)
{
    for (size_t i = 0; i < pool->berth_count; i++) {
        struct berth *berth = &pool->berths[i];
        if (berth != failed && standing_of(pool, berth) == STANDING_GOOD)
            return true;
    }
    return has_connections(pool);
}

static void on_dial_failed(struct pool *pool, struct berth *berth, const struct rg_error *error)
{
    if (berth->doubted_until == 0)
        log_warning("datasource %s: %s", pool->servers->settings.id, error->message);
    berth->doubted_until = clock_steady() + DOUBT_PERIOD;
    if (has_hope(pool, berth))
        return;
    health_report(berth->host, false);
    fail_waiting_jobs(pool, "its server cannot be reached");
}

static void on_dial_done(struct loop_task *task)
{
    struct dial *dial = CONTAINER_OF(task, struct dial, done);
    struct pool *pool = dial->host->servers->pools[dial->loop->index];
    struct berth *berth = berth_of(pool, dial->host);
    struct upstream *upstream = NULL;

    berth->dial_count--;
    if (dial->link.mysql != NULL) {
        error_out_of_memory(&dial->error);
        upstream = upstream_new(&pool->lender, dial->host, &dial->link);
    }
    if (upstream != NULL) {
        LIST_INSERT_HEAD(&berth->idle, upstream, in_pool);
        berth->open_count++;
        berth->host->open_connections++;
        berth->doubted_until = 0;
        health_report(berth->host, true);
    } else if (dial->error.code == RG_OUT_OF_MEMORY) {
        note_starved_dial(pool);
    } else {
        on_dial_failed(pool, berth, &dial->error);
    }
    free(dial);
    dispatch(pool);
}

static void discard(struct berth *berth, struct upstream *upstream)
{
    LIST_REMOVE(upstream, in_pool);
    berth->open_count--;
    berth->host->open_connections--;
    upstream_free(upstream);
}

static void discard_idle(struct berth *berth)
{
    struct upstream *next;

    for (struct upstream *idle = LIST_FIRST(&berth->idle); idle != NULL; idle = next) {
        next = LIST_NEXT(idle, in_pool);
        discard(berth, idle);
    }
}

static void end_loan(struct pool *pool, struct berth *berth, struct job *job)
{
    berth->busy_count--;
    berth->host->busy_connections--;
    queue_count_returned(&pool->queue, job);
    job->state = NULL;
}

static void on_finished(struct upstream *upstream)
{
    struct pool *pool = pool_of(upstream);
    struct berth *berth = berth_of(pool, upstream->host);
    struct job *job = upstream->exchange.job;
    struct report report;

    exchange_end(&upstream->exchange, &report);
    end_loan(pool, berth, job);
    if (upstream->spent) {
        discard(berth, upstream);
    } else {
        LIST_REMOVE(upstream, in_pool);
        LIST_INSERT_HEAD(&berth->idle, upstream, in_pool);
    }
    dispatch(pool);
    job->sink->end(job, &report.outcome);
    arena_free(&report.arena);
}

static bool may_retry(const struct exchange *exchange)
{
    return !exchange->stopped && !exchange->delivered && exchange->job->attempts < MAX_ATTEMPTS;
}

static void on_lost(struct upstream *upstream)
{
    struct pool *pool = pool_of(upstream);
    struct berth *berth = berth_of(pool, upstream->host);
    struct job *job = upstream->exchange.job;
    bool starved = upstream->unread.failed || exchange_is_starved(&upstream->exchange);
    bool retry = job != NULL && !starved && may_retry(&upstream->exchange);

    discard(berth, upstream);
    if (job != NULL)
        end_loan(pool, berth, job);
    if (job != NULL && !starved) {
        /* What cut this connection has probably cut the idle ones too. */
        discard_idle(berth);
        berth->doubted_until = clock_steady() + DOUBT_PERIOD;
        retry = retry && queue_add(&pool->queue, job);
    }
    dispatch(pool);
    if (job != NULL && starved)
        starve_job(job);
    else if (job != NULL && !retry)
        fail_job(pool, job, "the connection to its server was lost");
}

/* A frozen host closes nothing, so its jobs are taken from it. */
static void leave_host(struct berth *berth, bool has_other_host)
{
    struct upstream *busy;

    discard_idle(berth);
    LIST_FOREACH(busy, &berth->busy, in_pool) {
        if (busy->exchange.stopped || (has_other_host && may_retry(&busy->exchange)))
            upstream_break(busy);
    }
}

static void on_review(struct loop_task *task)
{
    struct pool *pool = CONTAINER_OF(task, struct pool, review);

    pthread_mutex_lock(&pool->servers->lock);
    pool->review_posted = false;
    pthread_mutex_unlock(&pool->servers->lock);

    bool starved = pool->starved;
    pool->starved = false;

    enum standing best = choose(pool).standing;
    for (size_t i = 0; i < pool->berth_count; i++) {
        if (pool->berths[i].host->health == HEALTH_DOWN)
            leave_host(&pool->berths[i], best <= STANDING_DOUBTFUL);
    }
    if (best == STANDING_BARRED)
        fail_waiting_jobs(pool, "each of its servers is down or too far behind");
    /* Without a dispatch, which would dial again at once. The next free connection brings one. */
    if (starved && has_connections(pool))
        return;
    if (starved)
        fail_waiting_jobs(pool, NULL);
    dispatch(pool);
}

void pool_review(struct servers *servers, size_t pool_index)
{
    pthread_mutex_lock(&servers->lock);
    struct pool *pool = servers->closed ? NULL : servers->pools[pool_index];
    if (pool != NULL && !pool->review_posted) {
        pool->review_posted = true;
        loop_post(pool->lender.loop, &pool->review);
    }
    pthread_mutex_unlock(&servers->lock);
}

bool pool_start(struct pool *pool, struct job *job, struct rg_error *error)
{
    job->state = NULL;
    job->attempts = 0;
    if (!queue_add(&pool->queue, job))
        return error_out_of_memory(error);
    dispatch(pool);
    return true;
}

static void end_unstarted_job(struct loop_task *task)
{
    struct job *job = CONTAINER_OF(task, struct job, task);

    job->sink->end(job, &(struct job_outcome){ 0 });
}

void pool_stop(struct pool *pool, struct job *job)
{
    if (job->state != NULL) {
        upstream_stop(job->state);
        return;
    }
    queue_remove(&pool->queue, job);
    job->task.run = end_unstarted_job;
    loop_defer(job->loop, &job->task);
}

static void on_close(struct loop_task *task)
{
    struct pool *pool = CONTAINER_OF(task, struct pool, close);

    for (size_t i = 0; i < pool->berth_count; i++)
        discard_idle(&pool->berths[i]);
    queue_free(&pool->queue);
    servers_unref(pool->servers);
    free(pool->lender.scratch);
    free(pool);
}

void pool_close(struct pool *pool)
{
    loop_post(pool->lender.loop, &pool->close);
}

struct pool *pool_new(struct servers *servers, struct loop *loop, size_t size)
{
    size_t host_count = servers->settings.host_count;
    struct pool *pool = calloc(1, sizeof *pool + host_count * sizeof(struct berth));
    char *scratch = malloc(UPSTREAM_SCRATCH_SIZE);

    if (pool == NULL || scratch == NULL) {
        free(pool);
        free(scratch);
        return NULL;
    }
    pool->lender = (struct lender){ loop, scratch, on_finished, on_lost };
    pool->servers = servers_ref(servers);
    pool->size = size;
    queue_init(&pool->queue);
    pool->close.run = on_close;
    pool->review.run = on_review;
    pool->berth_count = host_count;
    for (size_t i = 0; i < host_count; i++)
        pool->berths[i].host = &servers->hosts[i];
    return pool;
}
