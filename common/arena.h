/* arena.h: memory that is freed all at once. A zeroed arena is ready for use. */
#ifndef COMMON_ARENA_H
#define COMMON_ARENA_H

#include <stdalign.h>

#include "common/text.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
    bool failed; /* some allocation since the last reset returned NULL */
};

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_array(arena, count, sizeof(type)))

enum {
    ARENA_ALIGNMENT = alignof(uint64_t)
};

/* The slow half of arena_alloc. */
COLD void *arena_alloc_from_new_block(struct arena *arena, size_t size);

/* Zeroed memory, or NULL. Blocks are cleared whole, which is quicker than piece by piece. */
static ALWAYS_INLINE void *arena_alloc(struct arena *arena, size_t size)
{
    if (size >= arena->left)
        return arena_alloc_from_new_block(arena, size);

    size_t step = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    void *memory = arena->next;
    arena->next += step;
    arena->left -= step;
    return memory;
}

void *arena_array(struct arena *arena, size_t count, size_t size);

/* Makes room for element `count` of an array that only ever grew through this call, doubling it
 * when it is full. Returns the array, perhaps moved, or NULL. */
MUST_CHECK void *arena_extend(struct arena *arena, void *array, size_t count, size_t size);

/* A NUL-terminated copy. NULL for absent text too. */
char *arena_string(struct arena *arena, struct rg_text text);
/* The same as text, which is absent if `text` is or if memory has run out. */
struct rg_text arena_text(struct arena *arena, struct rg_text text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* The bytes that it holds, used or not. */
size_t arena_size(const struct arena *arena);
/* Forgets every allocation, and keeps a modest block for the next use. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif
