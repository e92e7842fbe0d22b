/* loop.h: a libevent loop on one thread, and the way for other threads to reach it. */
#ifndef PROXY_BASE_LOOP_H
#define PROXY_BASE_LOOP_H

#include <event2/event.h>
#include <event2/event_struct.h>
#include <pthread.h>
#include <sys/queue.h>

/* Embed one in the object that it concerns. It may be posted again once `run` has been entered. */
struct loop_task {
    void (*run)(struct loop_task *task);
    STAILQ_ENTRY(loop_task) link;
};

struct loop {
    struct event_base *base; /* has no locks: use it only on the loop's thread */
    size_t index;            /* among the process's loops, from 0 */

    pthread_mutex_t lock;
    STAILQ_HEAD(loop_tasks, loop_task) posted;
    struct event wake_up;
    int wake_up_fd;
};

/* NULL if out of memory or descriptors. */
struct loop *loop_new(size_t index);
/* Accepts NULL. */
void loop_free(struct loop *loop);

/* From any thread: runs `task` soon on the loop's thread, in the order of posting. */
void loop_post(struct loop *loop, struct loop_task *task);
/* The same from the loop's own thread, where it takes no system call. */
void loop_defer(struct loop *loop, struct loop_task *task);
/* Runs what has been posted, for a loop that no longer dispatches. */
void loop_run_posted(struct loop *loop);

#endif
