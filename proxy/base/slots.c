#include "proxy/base/slots.h"

#include <stdlib.h>

void *slots_add(struct slots *slots, size_t slot, size_t size)
{
    if (slot >= slots->count) {
        size_t count = 2 * slot + 1;
        void **objects = reallocarray(slots->objects, count, sizeof *objects);
        if (objects == NULL)
            return NULL;
        while (slots->count < count)
            objects[slots->count++] = NULL;
        slots->objects = objects;
    }
    slots->objects[slot] = calloc(1, size);
    return slots->objects[slot];
}

void slots_free(struct slots *slots)
{
    for (size_t i = 0; i < slots->count; i++)
        free(slots->objects[i]);
    free(slots->objects);
    *slots = (struct slots){ 0 };
}
