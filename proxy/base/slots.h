/* slots.h: objects of one type, found by a small number and made on demand. They never move. */
#ifndef PROXY_BASE_SLOTS_H
#define PROXY_BASE_SLOTS_H

#include <stddef.h>

/* Zeroed, it is ready for use. */
struct slots {
    void **objects;
    size_t count;
};

/* The slow half of slots_at. */
void *slots_add(struct slots *slots, size_t slot, size_t size);

/* A new object is zeroed. NULL if out of memory. */
static inline void *slots_at(struct slots *slots, size_t slot, size_t size)
{
    if (slot < slots->count && slots->objects[slot] != NULL)
        return slots->objects[slot];
    return slots_add(slots, slot, size);
}

void slots_free(struct slots *slots);

#endif
