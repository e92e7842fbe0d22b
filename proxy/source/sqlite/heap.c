#include "proxy/source/sqlite/heap.h"

#include <sqlite3.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These are global because SQLite's allocator is. */
// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
static sqlite3_mem_methods plain;
static _Atomic int64_t shared_bytes;
static _Thread_local struct {
    bool running;
    int64_t bytes; /* negative if it has freed what earlier ones left in a cache */
} query;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

static int64_t beyond_own(int64_t bytes)
{
    const int64_t own = (int64_t)OWN_HEAP_MB << 20;

    return bytes > own ? bytes - own : 0;
}

static void count(int64_t change)
{
    int64_t shared_change = beyond_own(query.bytes + change) - beyond_own(query.bytes);

    query.bytes += change;
    if (shared_change != 0)
        shared_bytes += shared_change;
}

static bool has_room(int64_t growth)
{
    return growth <= 0 || beyond_own(query.bytes + growth) == 0 ||
           shared_bytes + growth <= (int64_t)SHARED_HEAP_MB << 20;
}

static void *allocate(int size)
{
    if (!query.running)
        return plain.xMalloc(size);

    void *memory = has_room(size) ? plain.xMalloc(size) : NULL;
    if (memory != NULL)
        count(plain.xSize(memory));
    return memory;
}

static void *reallocate(void *memory, int size)
{
    if (!query.running)
        return plain.xRealloc(memory, size);

    int old_size = plain.xSize(memory);
    void *moved = has_room(size - old_size) ? plain.xRealloc(memory, size) : NULL;
    if (moved != NULL)
        count(plain.xSize(moved) - old_size);
    return moved;
}

static void release(void *memory)
{
    if (query.running)
        count(-plain.xSize(memory));
    plain.xFree(memory);
}

int heap_install(void)
{
    int status = sqlite3_config(SQLITE_CONFIG_GETMALLOC, &plain);
    sqlite3_mem_methods counting = plain;

    counting.xMalloc = allocate;
    counting.xRealloc = reallocate;
    counting.xFree = release;
    if (status == SQLITE_OK)
        status = sqlite3_config(SQLITE_CONFIG_MALLOC, &counting);
    /* Its own count takes a lock that all threads share, and nothing reads it. */
    return status == SQLITE_OK ? sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0) : status;
}

void heap_begin_query(void)
{
    query.running = true;
}

void heap_end_query(void)
{
    count(-query.bytes);
    query.running = false;
}
