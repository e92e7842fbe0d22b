#include "proxy/base/thread.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool can_map(size_t size)
{
    void *probe = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return probe != MAP_FAILED && munmap(probe, size) == 0;
}

/* A stack is not part of the heap, and the heap keeps its address space while one block at its end
 * is in use. So a free stretch is taken out of it for good. The C library reuses the stack. */
static bool trade_heap_for_stack(size_t stack_size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = stack_size + page; /* with its guard */
    void *stretch = can_map(size) ? NULL : aligned_alloc(page, size);

    return stretch != NULL && munmap(stretch, size) == 0;
}

bool thread_start(pthread_t *thread, enum stack_size stack, void *(*routine)(void *),
                  void *argument)
{
    pthread_attr_t attributes;
    pthread_t detached;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack);
    if (thread == NULL) {
        thread = &detached;
        pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    }
    int status = pthread_create(thread, &attributes, routine, argument);
    if (status != 0 && trade_heap_for_stack(stack))
        status = pthread_create(thread, &attributes, routine, argument);
    pthread_attr_destroy(&attributes);
    return status == 0;
}
