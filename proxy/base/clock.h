/* clock.h: time, in microseconds. */
#ifndef PROXY_BASE_CLOCK_H
#define PROXY_BASE_CLOCK_H

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define MILLISECOND INT64_C(1000)
#define SECOND INT64_C(1000000)

static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

/* For deadlines and durations. */
static inline int64_t clock_steady(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* Since 1970, UTC. */
static inline int64_t clock_wall(void)
{
    return clock_read(CLOCK_REALTIME);
}

static inline struct timeval clock_timeval(int64_t duration)
{
    if (duration < 0)
        duration = 0;
    return (struct timeval){ duration / SECOND, duration % SECOND };
}

static inline struct timespec clock_timespec(int64_t time)
{
    return (struct timespec){ time / SECOND, time % SECOND * 1000 };
}

#endif
