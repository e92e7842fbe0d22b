/* memory.h: for calling libraries that do not check their allocations. */
#ifndef PROXY_BASE_MEMORY_H
#define PROXY_BASE_MEMORY_H

#include <stdbool.h>
#include <stdlib.h>

/* Whether `size` bytes are free, and a margin for what other threads take meanwhile. */
static inline bool memory_has_room(size_t size)
{
    enum {
        MARGIN = 256 << 10
    };
    void *volatile room = malloc(size + MARGIN); /* or the compiler would drop the call */
    bool found = room != NULL;

    free(room);
    return found;
}

#endif
