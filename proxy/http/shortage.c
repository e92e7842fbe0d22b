#include "proxy/http/shortage.h"

#include <stdlib.h>

enum {
    SPARE_SIZE = 160, /* holds an evbuffer, and not a request */
    SPARE_COUNT = 8,
};

/* Global, because libevent's allocator is. */
// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
static _Thread_local struct {
    struct event *alarm;
    bool happened;
    void *spares[SPARE_COUNT];
    size_t spare_count;
} watch;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void shortage_note(void)
{
    watch.happened = true;
    event_active(watch.alarm, EV_READ, 0);
}

static bool stock_up(void)
{
    while (watch.spare_count < SPARE_COUNT) {
        watch.spares[watch.spare_count] = malloc(SPARE_SIZE);
        if (watch.spares[watch.spare_count] == NULL)
            return false;
        watch.spare_count++;
    }
    return true;
}

/* evhttp crashes if it gets the object of a connection or a request, and then none for its small
 * parts. So a larger block is given only while small ones are in hand. */
static void *allocate(size_t size)
{
    if (watch.alarm == NULL)
        return malloc(size);

    void *memory = !watch.happened && stock_up() ? malloc(size) : NULL;
    if (memory == NULL && size <= SPARE_SIZE && watch.spare_count > 0)
        memory = watch.spares[--watch.spare_count];
    if (memory == NULL)
        shortage_note();
    return memory;
}

static void *reallocate(void *memory, size_t size)
{
    void *moved = realloc(memory, size);

    if (moved == NULL && watch.alarm != NULL)
        shortage_note();
    return moved;
}

void shortage_watch(struct event *alarm)
{
    event_set_mem_functions(allocate, reallocate, free);
    watch.alarm = alarm;
}

void shortage_end_watch(void)
{
    while (watch.spare_count > 0)
        free(watch.spares[--watch.spare_count]);
    watch.alarm = NULL;
}

bool shortage_happened(void)
{
    return watch.happened;
}

void shortage_forget(void)
{
    watch.happened = false;
}
