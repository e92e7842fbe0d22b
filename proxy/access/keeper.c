#include "proxy/access/keeper.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/error.h"
#include "proxy/access/draft.h"
#include "proxy/access/watch.h"
#include "proxy/base/clock.h"
#include "proxy/base/log.h"
#include "proxy/base/thread.h"

#define LONGEST_SLEEP (3600 * SECOND)
#define PAUSE_WITHOUT_MEMORY SECOND

struct waiter {
    struct loop *loop;
    struct loop_task *done;
    struct waiter *next;
};

/* What the keeper knows of one datasource. */
struct post {
    struct watch watch;
    /* Under the lock. */
    bool outdated; /* a reading that has already begun will not do */
    struct waiter *waiters;
};

struct keeper {
    struct keeper_host host;
    struct snapshot_maker maker;
    pthread_t thread;
    bool started;
    atomic_bool stopping;
    atomic_bool reload_wanted;
    atomic_uint_fast64_t reloads;
    atomic_uint_fast64_t failed_reloads;
    atomic_bool last_reload_failed;

    /* Only the keeper's thread changes these two, and it reads them without the lock. */
    pthread_mutex_t lock;
    struct snapshot *current;
    struct post *posts; /* by datasource of `current` */
};

static void wake(struct waiter *waiter)
{
    while (waiter != NULL) {
        struct waiter *next = waiter->next;
        loop_post(waiter->loop, waiter->done);
        free(waiter);
        waiter = next;
    }
}

static void wake_waiters(struct keeper *keeper, struct post *post)
{
    pthread_mutex_lock(&keeper->lock);
    struct waiter *waiters = post->waiters;
    post->waiters = NULL;
    pthread_mutex_unlock(&keeper->lock);
    wake(waiters);
}

static struct post *find_post(const struct keeper *keeper, const char *datasource)
{
    const struct part *part = snapshot_find_part(keeper->current, datasource);

    return part != NULL ? &keeper->posts[part - keeper->current->parts] : NULL;
}

static void close_posts(struct post *posts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        reading_release(posts[i].watch.reading);
        wake(posts[i].waiters);
    }
    free(posts);
}

/* A reading under way was made for the old rules, so each post starts afresh. */
static void inherit(struct post *post, struct post *old)
{
    post->watch.earliest = post->watch.due = old->watch.earliest;
    post->watch.retry_pause = old->watch.retry_pause;
    post->watch.logged_failure = old->watch.logged_failure;
    post->watch.logged_privilege = old->watch.logged_privilege;
    post->waiters = old->waiters;
    old->waiters = NULL;
}

/* `posts` is NULL if the datasources are the same as before. */
static void publish(struct keeper *keeper, struct snapshot *snapshot, struct post *posts)
{
    struct snapshot *previous = keeper->current;
    struct post *previous_posts = keeper->posts;

    pthread_mutex_lock(&keeper->lock);
    for (size_t i = 0; posts != NULL && i < snapshot->access.datasource_count; i++) {
        struct post *old = find_post(keeper, snapshot->access.datasources[i].settings->id);
        if (old != NULL)
            inherit(&posts[i], old);
    }
    keeper->current = snapshot;
    keeper->posts = posts != NULL ? posts : previous_posts;
    pthread_mutex_unlock(&keeper->lock);
    if (previous == NULL)
        return;

    keeper->host.changed(keeper->host.context);
    for (size_t i = 0; i < snapshot->access.datasource_count; i++) {
        const struct policies *policies = snapshot->parts[i].policies;
        const struct part *old = snapshot_find_part(previous, policies->datasource->id);
        log_new_findings(policies, old != NULL ? old->policies : NULL);
    }
    if (posts != NULL)
        close_posts(previous_posts, previous->access.datasource_count);
    access_unref(&previous->access);
}

static bool publish_draft(struct keeper *keeper, struct draft *draft, struct rg_error *error)
{
    size_t count = draft->edition->settings->datasource_count;
    struct post *posts = calloc(count + 1, sizeof *posts);
    struct snapshot *snapshot = posts != NULL ? snapshot_new(&keeper->maker, draft->edition,
                                                             draft->policies, draft->running)
                                              : NULL;

    if (snapshot == NULL) {
        free(posts);
        return error_out_of_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        posts[i].watch.reading = draft->readings[i];
        draft->readings[i] = NULL;
    }
    publish(keeper, snapshot, posts);
    return true;
}

/* Takes `settings`. */
static bool adopt(struct keeper *keeper, struct settings *settings, struct rg_error *error)
{
    const struct snapshot *running = keeper->current;
    struct draft draft = {
        .edition = edition_new(settings, running != NULL ? running->access.plugin : NULL, error),
        .running = running,
        .bell = keeper->maker.bell,
        .stopping = &keeper->stopping,
    };

    if (draft.edition == NULL)
        return false;

    bool adopted = draft_compile(&draft, error) && publish_draft(keeper, &draft, error);
    draft_free(&draft);
    return adopted;
}

static void reload(struct keeper *keeper)
{
    const struct settings *running = keeper->current->access.settings;
    struct rg_error error;
    struct settings *wanted = settings_load(running->path, &error);
    const char *fixed_key = wanted != NULL ? settings_restart_key(running, wanted) : NULL;

    if (fixed_key != NULL) {
        settings_error(wanted, 0, &error, "a change of '%s' needs a restart", fixed_key);
        settings_free(wanted);
        wanted = NULL;
    }

    bool reloaded = wanted != NULL && adopt(keeper, wanted, &error);
    keeper->last_reload_failed = !reloaded;
    atomic_fetch_add(reloaded ? &keeper->reloads : &keeper->failed_reloads, 1);
    if (reloaded)
        log_info("reloaded %s", wanted->path);
    else
        log_error("reload failed, so the old configuration stays: %s", error.message);
}

static bool recompile(struct keeper *keeper, size_t index, struct catalog *catalog)
{
    const struct snapshot *running = keeper->current;
    struct policies **policies =
        calloc(running->access.datasource_count, sizeof(struct policies *));
    struct snapshot *snapshot = NULL;

    if (policies == NULL)
        return false;
    policies[index] =
        policies_new(running->edition, running->access.datasources[index].settings, catalog);
    if (policies[index] != NULL)
        snapshot = snapshot_new(&keeper->maker, running->edition, policies, running);
    policies_unref(policies[index]);
    free(policies);
    if (snapshot != NULL)
        publish(keeper, snapshot, NULL);
    return snapshot != NULL;
}

static void take_reading(struct keeper *keeper, size_t index)
{
    struct post *post = &keeper->posts[index];
    const struct policies *policies = keeper->current->parts[index].policies;
    const struct catalog *known = policies->catalog;
    struct catalog *read = post->watch.reading->catalog;

    if (read != NULL && (known == NULL || known->digest != read->digest)) {
        if (!recompile(keeper, index, read))
            log_error("datasource '%s': out of memory for its catalog", policies->datasource->id);
        else if (known != NULL && settings_have_listeners(policies->edition->settings))
            log_info("datasource '%s': its catalog has changed", policies->datasource->id);
    }
    watch_conclude(&post->watch, keeper->current->parts[index].policies);
    wake_waiters(keeper, post);
}

/* Returns when the datasource next needs attention, unless the bell rings before. */
static int64_t tend(struct keeper *keeper, size_t index)
{
    struct post *post = &keeper->posts[index];
    struct watch *watch = &post->watch;

    if (watch->reading != NULL && !watch->reading->finished)
        return INT64_MAX;
    if (watch->reading != NULL)
        take_reading(keeper, index);

    pthread_mutex_lock(&keeper->lock);
    bool asked = post->outdated || post->waiters != NULL;
    int64_t start = asked && watch->earliest < watch->due ? watch->earliest : watch->due;
    bool starts = start <= clock_steady();
    post->outdated &= !starts;
    pthread_mutex_unlock(&keeper->lock);
    if (!starts)
        return start;

    const struct access *access = &keeper->current->access;
    watch->reading = reading_start(access->settings, access->datasources[index].settings,
                                   watch->host, keeper->maker.bell);
    if (watch->reading != NULL)
        return INT64_MAX;
    wake_waiters(keeper, post);
    watch->earliest = watch->due = clock_steady() + PAUSE_WITHOUT_MEMORY;
    return watch->due;
}

static int64_t tend_all(struct keeper *keeper)
{
    int64_t next = clock_steady() + LONGEST_SLEEP;

    for (size_t i = 0; i < keeper->current->access.datasource_count; i++) {
        int64_t time = tend(keeper, i);
        next = time < next ? time : next;
    }
    return next;
}

static void *keep(void *argument)
{
    struct keeper *keeper = argument;

    while (!keeper->stopping) {
        if (atomic_exchange(&keeper->reload_wanted, false)) {
            reload(keeper);
            /* It may have slept through the bell. */
            eventfd_write(keeper->maker.bell, 1);
        }

        int64_t next = tend_all(keeper);
        if (snapshot_maker_sweep(&keeper->maker))
            malloc_trim(0);
        wait_for_bell(keeper->maker.bell, next);
    }
    return NULL;
}

struct keeper *keeper_new(struct settings *settings, const struct keeper_host *host,
                          struct rg_error *error)
{
    struct keeper *keeper = calloc(1, sizeof *keeper);
    int bell = keeper != NULL ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;

    if (bell < 0) {
        free(keeper);
        settings_free(settings);
        error_out_of_memory(error);
        return NULL;
    }
    keeper->host = *host;
    keeper->maker.host = &keeper->host;
    keeper->maker.bell = bell;
    pthread_mutex_init(&keeper->lock, NULL);
    if (adopt(keeper, settings, error)) {
        /* So that what there is to say about the databases comes first in the log. */
        tend_all(keeper);
        keeper->started = thread_start(&keeper->thread, STACK_DEEP, keep, keeper);
        if (keeper->started)
            return keeper;
        error_set(error, RG_OUT_OF_MEMORY, "out of memory or threads");
    }
    keeper_free(keeper);
    return NULL;
}

void keeper_stop(struct keeper *keeper)
{
    keeper->stopping = true;
    if (!keeper->started)
        return;
    keeper->started = false;
    eventfd_write(keeper->maker.bell, 1);
    pthread_join(keeper->thread, NULL);
    for (size_t i = 0; i < keeper->current->access.datasource_count; i++)
        wake_waiters(keeper, &keeper->posts[i]);
}

void keeper_free(struct keeper *keeper)
{
    if (keeper == NULL)
        return;
    keeper_stop(keeper);
    if (keeper->current != NULL) {
        close_posts(keeper->posts, keeper->current->access.datasource_count);
        access_unref(&keeper->current->access);
    }
    snapshot_maker_free(&keeper->maker);
    close(keeper->maker.bell);
    pthread_mutex_destroy(&keeper->lock);
    free(keeper);
}

const struct access *keeper_current(struct keeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    const struct access *access = access_ref(&keeper->current->access);
    pthread_mutex_unlock(&keeper->lock);
    return access;
}

void keeper_reload(struct keeper *keeper)
{
    keeper->reload_wanted = true;
    eventfd_write(keeper->maker.bell, 1);
}

struct reload_counts keeper_reload_counts(const struct keeper *keeper)
{
    return (struct reload_counts){ keeper->reloads, keeper->failed_reloads,
                                   keeper->last_reload_failed };
}

void keeper_refresh(struct keeper *keeper, const char *datasource, struct loop *loop,
                    struct loop_task *done)
{
    struct waiter *waiter = done != NULL ? malloc(sizeof *waiter) : NULL;

    pthread_mutex_lock(&keeper->lock);
    struct post *post = keeper->stopping ? NULL : find_post(keeper, datasource);
    bool waits = post != NULL && waiter != NULL;
    if (waits) {
        *waiter = (struct waiter){ loop, done, post->waiters };
        post->waiters = waiter;
    } else if (post != NULL) {
        post->outdated = true;
    }
    pthread_mutex_unlock(&keeper->lock);
    eventfd_write(keeper->maker.bell, 1);
    if (done != NULL && !waits) {
        free(waiter);
        loop_post(loop, done);
    }
}
