#include "proxy/source/mysql/queue.h"

struct lane {
    TAILQ_HEAD(, job) jobs;
    TAILQ_ENTRY(lane) turn;
    size_t connections;
};

static struct lane *lane_of(struct queue *queue, const struct job *job)
{
    return slots_at(&queue->lanes, job->agent_slot, sizeof(struct lane));
}

void queue_init(struct queue *queue)
{
    *queue = (struct queue){ 0 };
    TAILQ_INIT(&queue->turns);
}

void queue_free(struct queue *queue)
{
    slots_free(&queue->lanes);
}

bool queue_add(struct queue *queue, struct job *job)
{
    struct lane *lane = lane_of(queue, job);

    if (lane == NULL)
        return false;
    if (TAILQ_EMPTY(&lane->jobs)) {
        TAILQ_INIT(&lane->jobs);
        TAILQ_INSERT_TAIL(&queue->turns, lane, turn);
    }
    TAILQ_INSERT_TAIL(&lane->jobs, job, link);
    queue->length++;
    return true;
}

void queue_remove(struct queue *queue, struct job *job)
{
    struct lane *lane = lane_of(queue, job);

    TAILQ_REMOVE(&lane->jobs, job, link);
    TAILQ_REMOVE(&queue->turns, lane, turn);
    if (!TAILQ_EMPTY(&lane->jobs))
        TAILQ_INSERT_TAIL(&queue->turns, lane, turn);
    queue->length--;
}

struct job *queue_next(const struct queue *queue, bool last_connection)
{
    const struct lane *lane;

    TAILQ_FOREACH(lane, &queue->turns, turn) {
        struct job *job = TAILQ_FIRST(&lane->jobs);
        if (!last_connection || lane->connections == 0 || !job->has_rivals)
            return job;
    }
    return NULL;
}

void queue_count_lent(struct queue *queue, const struct job *job)
{
    lane_of(queue, job)->connections++;
}

void queue_count_returned(struct queue *queue, const struct job *job)
{
    lane_of(queue, job)->connections--;
}
