/* admission.h: each agent's `max_concurrent`, first come first served, and a tally of its calls.
 * Shared by all workers. Agents are known by their slot. */
#ifndef PROXY_CALL_ADMISSION_H
#define PROXY_CALL_ADMISSION_H

#include "proxy/audit/audit.h"
#include "proxy/base/loop.h"

struct admission;

struct applicant {
    struct loop *loop;
    struct loop_task admitted; /* run when its turn has come, if it had to wait */
    size_t slot;
    uint64_t max_concurrent;
    size_t bytes; /* that it holds while it waits */

    bool waiting;
    TAILQ_ENTRY(applicant) link;
};

enum admission_answer {
    ADMITTED,
    ADMISSION_QUEUED,
    ADMISSION_QUEUE_FULL,
    ADMISSION_OUT_OF_MEMORY,
};

enum {
    MAX_WAITING_MB = 256, /* held by the calls in one agent's queue */
    LATENCY_BUCKETS = 14,
};

struct tally {
    uint64_t running;
    uint64_t waiting;
    uint64_t calls[CALL_STATE_COUNT];
    uint64_t rows;
    uint64_t bytes;
    uint64_t latencies[LATENCY_BUCKETS]; /* each call is in one bucket */
    int64_t total_duration;              /* in microseconds */
};

/* NULL if out of memory. */
struct admission *admission_new(void);
/* Accepts NULL. */
void admission_free(struct admission *admission);

/* These three run on the applicant's loop. Whoever has been admitted must leave. */
enum admission_answer admission_enter(struct admission *admission, struct applicant *applicant);
/* False if it is too late: the `admitted` task is on its way. */
bool admission_withdraw(struct admission *admission, struct applicant *applicant);
void admission_leave(struct admission *admission, const struct applicant *applicant);

void admission_count(struct admission *admission, size_t slot, const struct audit_record *ended);
struct tally admission_tally(struct admission *admission, size_t slot);
/* The longest duration in a bucket, in microseconds; INT64_MAX for the last. */
int64_t latency_bucket_limit(size_t bucket);

#endif
