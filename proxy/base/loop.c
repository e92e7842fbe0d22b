#include "proxy/base/loop.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

void loop_run_posted(struct loop *loop)
{
    struct loop_tasks tasks = STAILQ_HEAD_INITIALIZER(tasks);

    pthread_mutex_lock(&loop->lock);
    STAILQ_CONCAT(&tasks, &loop->posted);
    pthread_mutex_unlock(&loop->lock);

    while (!STAILQ_EMPTY(&tasks)) {
        struct loop_task *task = STAILQ_FIRST(&tasks);
        STAILQ_REMOVE_HEAD(&tasks, link);
        task->run(task);
    }
}

/* Edge-triggered, so the counter need never be read. */
static void on_wake_up(evutil_socket_t fd, short what, void *loop)
{
    (void)fd;
    (void)what;
    loop_run_posted(loop);
}

static struct event_base *new_base(void)
{
    struct event_config *config = event_config_new();

    if (config == NULL)
        return NULL;
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    event_config_require_features(config, EV_FEATURE_ET);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

struct loop *loop_new(size_t index)
{
    struct loop *loop = calloc(1, sizeof *loop);
    struct event_base *base = new_base();
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    if (loop == NULL || base == NULL || fd < 0) {
        if (base != NULL)
            event_base_free(base);
        if (fd >= 0)
            close(fd);
        free(loop);
        return NULL;
    }
    loop->base = base;
    loop->index = index;
    loop->wake_up_fd = fd;
    pthread_mutex_init(&loop->lock, NULL);
    STAILQ_INIT(&loop->posted);
    event_assign(&loop->wake_up, base, fd, EV_READ | EV_PERSIST | EV_ET, on_wake_up, loop);
    if (event_add(&loop->wake_up, NULL) != 0) {
        loop_free(loop);
        return NULL;
    }
    return loop;
}

void loop_free(struct loop *loop)
{
    if (loop == NULL)
        return;
    event_del(&loop->wake_up);
    close(loop->wake_up_fd);
    event_base_free(loop->base);
    pthread_mutex_destroy(&loop->lock);
    free(loop);
}

void loop_post(struct loop *loop, struct loop_task *task)
{
    pthread_mutex_lock(&loop->lock);
    /* Under the lock, since the loop may be freed as soon as the task has run. */
    if (STAILQ_EMPTY(&loop->posted))
        eventfd_write(loop->wake_up_fd, 1);
    STAILQ_INSERT_TAIL(&loop->posted, task, link);
    pthread_mutex_unlock(&loop->lock);
}

void loop_defer(struct loop *loop, struct loop_task *task)
{
    pthread_mutex_lock(&loop->lock);
    STAILQ_INSERT_TAIL(&loop->posted, task, link);
    pthread_mutex_unlock(&loop->lock);
    event_active(&loop->wake_up, EV_READ, 0);
}
