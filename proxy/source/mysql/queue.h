/* queue.h: the jobs that wait for a connection. Agents take turns. */
#ifndef PROXY_SOURCE_MYSQL_QUEUE_H
#define PROXY_SOURCE_MYSQL_QUEUE_H

#include "proxy/base/slots.h"
#include "proxy/source/source.h"

struct queue {
    struct slots lanes;       /* one an agent */
    TAILQ_HEAD(, lane) turns; /* the lanes in which some job waits */
    size_t length;
};

void queue_init(struct queue *queue);
void queue_free(struct queue *queue);

/* False if out of memory. */
MUST_CHECK bool queue_add(struct queue *queue, struct job *job);
void queue_remove(struct queue *queue, struct job *job);
/* Whose turn it is, or NULL. The last connection is kept from an agent that has one already, so
 * that one agent's slow queries never make another wait. */
struct job *queue_next(const struct queue *queue, bool last_connection);

/* Counts the connections that a job's agent holds. The job must have been added before. */
void queue_count_lent(struct queue *queue, const struct job *job);
void queue_count_returned(struct queue *queue, const struct job *job);

#endif
