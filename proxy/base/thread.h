/* thread.h: starting threads, also once the heap has taken all that a cap on memory allows. */
#ifndef PROXY_BASE_THREAD_H
#define PROXY_BASE_THREAD_H

#include <pthread.h>

#include "common/text.h"

enum stack_size {
    STACK_SHALLOW = 512 << 10,
    STACK_DEEP = 8 << 20, /* for a thread that parses or runs SQL */
};

/* With a NULL `thread` it is detached. False if memory or the system's threads have run out. */
MUST_CHECK bool thread_start(pthread_t *thread, enum stack_size stack, void *(*routine)(void *),
                             void *argument);

#endif
