/* map.h: a hash table from text to pointers. A zeroed map is ready for use. */
#ifndef COMMON_MAP_H
#define COMMON_MAP_H

#include "common/arena.h"

struct map_entry {
    struct rg_text key;
    uint64_t hash;
    void *value; /* NULL in a free slot */
};

struct map {
    struct arena *arena; /* if set, memory comes from there and map_free is not needed */
    struct map_entry *entries;
    size_t capacity;
    size_t count;
};

/* Seeded by the address space's random layout, so that a client cannot choose keys that collide. */
uint64_t text_hash(struct rg_text text);
/* The same in every process and version: files depend on it. */
uint64_t text_hash_seeded(struct rg_text text, uint64_t seed);

void *map_get(const struct map *map, struct rg_text key);
/* Borrows `key`, and replaces an equal one's entry. `value` is not NULL. False if out of memory. */
MUST_CHECK bool map_put(struct map *map, struct rg_text key, void *value);
/* Returns the value that it held, or NULL. */
void *map_remove(struct map *map, struct rg_text key);
/* Gives each value in turn, then NULL. Start `cursor` at 0, and leave the map alone meanwhile. */
void *map_next(const struct map *map, size_t *cursor);
void map_free(struct map *map);

#endif
