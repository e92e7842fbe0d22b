#include "proxy/call/admission.h"

#include <stdlib.h>

#include "proxy/base/clock.h"
#include "proxy/base/slots.h"

struct gate {
    TAILQ_HEAD(, applicant) queue;
    size_t waiting_bytes;
    struct tally tally;
};

struct admission {
    pthread_mutex_t lock;
    struct slots gates;
};

int64_t latency_bucket_limit(size_t bucket)
{
    static const int64_t limits[LATENCY_BUCKETS] = {
        250,
        500,
        MILLISECOND,
        2500,
        5 * MILLISECOND,
        10 * MILLISECOND,
        25 * MILLISECOND,
        100 * MILLISECOND,
        250 * MILLISECOND,
        SECOND,
        2500 * MILLISECOND,
        5 * SECOND,
        30 * SECOND,
        INT64_MAX,
    };

    return limits[bucket];
}

struct admission *admission_new(void)
{
    struct admission *admission = calloc(1, sizeof *admission);

    if (admission != NULL)
        pthread_mutex_init(&admission->lock, NULL);
    return admission;
}

void admission_free(struct admission *admission)
{
    if (admission == NULL)
        return;
    slots_free(&admission->gates);
    pthread_mutex_destroy(&admission->lock);
    free(admission);
}

static struct gate *gate_of(struct admission *admission, size_t slot)
{
    struct gate *gate = slots_at(&admission->gates, slot, sizeof *gate);

    if (gate != NULL && TAILQ_EMPTY(&gate->queue))
        TAILQ_INIT(&gate->queue);
    return gate;
}

enum admission_answer admission_enter(struct admission *admission, struct applicant *applicant)
{
    enum admission_answer answer = ADMISSION_OUT_OF_MEMORY;

    pthread_mutex_lock(&admission->lock);
    struct gate *gate = gate_of(admission, applicant->slot);
    if (gate != NULL && gate->tally.waiting == 0 &&
        gate->tally.running < applicant->max_concurrent) {
        gate->tally.running++;
        answer = ADMITTED;
    } else if (gate != NULL && gate->waiting_bytes >= (size_t)MAX_WAITING_MB << 20) {
        answer = ADMISSION_QUEUE_FULL;
    } else if (gate != NULL) {
        TAILQ_INSERT_TAIL(&gate->queue, applicant, link);
        gate->waiting_bytes += applicant->bytes;
        gate->tally.waiting++;
        applicant->waiting = true;
        answer = ADMISSION_QUEUED;
    }
    pthread_mutex_unlock(&admission->lock);
    return answer;
}

static void dequeue(struct gate *gate, struct applicant *applicant)
{
    TAILQ_REMOVE(&gate->queue, applicant, link);
    gate->waiting_bytes -= applicant->bytes;
    gate->tally.waiting--;
    applicant->waiting = false;
}

static void admit_waiting(struct gate *gate, const struct loop *own_loop)
{
    struct applicant *next;

    while ((next = TAILQ_FIRST(&gate->queue)) != NULL &&
           gate->tally.running < next->max_concurrent) {
        dequeue(gate, next);
        gate->tally.running++;
        if (next->loop == own_loop)
            loop_defer(next->loop, &next->admitted);
        else
            loop_post(next->loop, &next->admitted);
    }
}

bool admission_withdraw(struct admission *admission, struct applicant *applicant)
{
    pthread_mutex_lock(&admission->lock);
    bool was_waiting = applicant->waiting;
    if (was_waiting) {
        struct gate *gate = gate_of(admission, applicant->slot);
        dequeue(gate, applicant);
        admit_waiting(gate, applicant->loop);
    }
    pthread_mutex_unlock(&admission->lock);
    return was_waiting;
}

void admission_leave(struct admission *admission, const struct applicant *applicant)
{
    pthread_mutex_lock(&admission->lock);
    struct gate *gate = gate_of(admission, applicant->slot);
    gate->tally.running--;
    admit_waiting(gate, applicant->loop);
    pthread_mutex_unlock(&admission->lock);
}

void admission_count(struct admission *admission, size_t slot, const struct audit_record *ended)
{
    size_t bucket = 0;

    while (ended->duration > latency_bucket_limit(bucket))
        bucket++;
    pthread_mutex_lock(&admission->lock);
    struct gate *gate = gate_of(admission, slot);
    if (gate != NULL) {
        gate->tally.calls[ended->state]++;
        gate->tally.rows += ended->rows;
        gate->tally.bytes += ended->bytes;
        gate->tally.latencies[bucket]++;
        gate->tally.total_duration += ended->duration;
    }
    pthread_mutex_unlock(&admission->lock);
}

struct tally admission_tally(struct admission *admission, size_t slot)
{
    pthread_mutex_lock(&admission->lock);
    const struct gate *gate = gate_of(admission, slot);
    struct tally tally = gate != NULL ? gate->tally : (struct tally){ 0 };
    pthread_mutex_unlock(&admission->lock);
    return tally;
}
