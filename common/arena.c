#include "common/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_BLOCK_SIZE = 4096,
    LARGEST_KEPT_BLOCK = 64 * 1024,
    LARGEST_DOUBLED_BLOCK = 4 * 1024 * 1024,
    FIRST_ARRAY_CAPACITY = 4,
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    char memory[];
};

static void *fail(struct arena *arena)
{
    arena->failed = true;
    return NULL;
}

static void use_block(struct arena *arena, struct arena_block *block)
{
    arena->blocks = block;
    arena->next = block->memory;
    arena->left = block->size;
}

void *arena_alloc_from_new_block(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 4)
        return fail(arena);

    size_t step = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    size_t block_size = arena->blocks != NULL ? arena->blocks->size * 2 : FIRST_BLOCK_SIZE;
    if (block_size > LARGEST_DOUBLED_BLOCK)
        block_size = LARGEST_DOUBLED_BLOCK;
    if (block_size < step)
        block_size = step;

    struct arena_block *block = calloc(1, sizeof *block + block_size);
    if (block == NULL)
        return fail(arena);
    block->older = arena->blocks;
    block->size = block_size;
    use_block(arena, block);
    arena->next += step;
    arena->left -= step;
    return block->memory;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    size_t total;

    if (__builtin_mul_overflow(count, size, &total))
        return fail(arena);
    return arena_alloc(arena, total);
}

void *arena_extend(struct arena *arena, void *array, size_t count, size_t size)
{
    if (count == 0)
        return arena_array(arena, FIRST_ARRAY_CAPACITY, size);

    bool full = count >= FIRST_ARRAY_CAPACITY && (count & (count - 1)) == 0;
    if (!full)
        return array;
    void *larger = arena_array(arena, count * 2, size);
    return larger != NULL ? memcpy(larger, array, count * size) : NULL;
}

char *arena_string(struct arena *arena, struct rg_text text)
{
    if (text.data == NULL)
        return NULL;

    char *copy = arena_alloc(arena, text.len + 1);
    return copy != NULL ? memcpy(copy, text.data, text.len) : NULL;
}

struct rg_text arena_text(struct arena *arena, struct rg_text text)
{
    const char *copy = arena_string(arena, text);

    return (struct rg_text){ copy, copy != NULL ? text.len : 0 };
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int len = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *string = len >= 0 ? arena_alloc(arena, (size_t)len + 1) : fail(arena);
    if (string == NULL)
        return NULL;
    va_start(arguments, format);
    (void)vsnprintf(string, (size_t)len + 1, format, arguments);
    va_end(arguments);
    return string;
}

size_t arena_size(const struct arena *arena)
{
    size_t size = 0;

    for (const struct arena_block *block = arena->blocks; block != NULL; block = block->older)
        size += sizeof *block + block->size;
    return size;
}

void arena_reset(struct arena *arena)
{
    struct arena_block *kept = NULL;
    struct arena_block *older;
    size_t unused = 0;

    for (struct arena_block *block = arena->blocks; block != NULL; block = older) {
        older = block->older;
        if (kept == NULL && block->size <= LARGEST_KEPT_BLOCK) {
            kept = block;
            unused = block == arena->blocks ? arena->left : 0;
        } else {
            free(block);
        }
    }
    *arena = (struct arena){ 0 };
    if (kept != NULL) {
        memset(kept->memory, 0, kept->size - unused);
        kept->older = NULL;
        use_block(arena, kept);
    }
}

void arena_free(struct arena *arena)
{
    struct arena_block *older;

    for (struct arena_block *block = arena->blocks; block != NULL; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (struct arena){ 0 };
}
