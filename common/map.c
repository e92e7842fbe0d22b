#include "common/map.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 16
};

static uint64_t mix(uint64_t value)
{
    __extension__ typedef unsigned __int128 wide;
    wide product = (wide)value * UINT64_C(0x9e3779b97f4a7c15);

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t mix_lanes(uint64_t hash, lanes bytes)
{
    lane_halves halves = (lane_halves)bytes;

    return mix(mix(hash ^ halves[0]) ^ halves[1]);
}

uint64_t text_hash_seeded(struct rg_text text, uint64_t seed)
{
    uint64_t hash = mix(seed ^ text.len);

    for (size_t at = 0; at + LANE_COUNT < text.len; at += LANE_COUNT)
        hash = mix_lanes(hash, lanes_at(text.data + at));
    return text.len > 0 ? mix_lanes(hash, last_lanes(text)) : hash;
}

uint64_t text_hash(struct rg_text text)
{
    static const char seed;

    return text_hash_seeded(text, (uintptr_t)&seed);
}

/* The entry that holds `key`, or the free one where it belongs. */
static struct map_entry *find(const struct map *map, struct rg_text key, uint64_t hash)
{
    for (size_t slot = hash;; slot++) {
        struct map_entry *entry = &map->entries[slot & (map->capacity - 1)];
        if (entry->value == NULL || (entry->hash == hash && text_equal(entry->key, key)))
            return entry;
    }
}

static bool grow(struct map *map)
{
    struct map larger = *map;

    larger.capacity = map->capacity > 0 ? map->capacity * 2 : FIRST_CAPACITY;
    if (map->arena != NULL)
        larger.entries = ARENA_ARRAY(map->arena, struct map_entry, larger.capacity);
    else
        larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (larger.entries == NULL)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const struct map_entry *entry = &map->entries[i];
        if (entry->value != NULL)
            *find(&larger, entry->key, entry->hash) = *entry;
    }
    struct map smaller = *map;
    *map = larger;
    map_free(&smaller);
    return true;
}

void *map_get(const struct map *map, struct rg_text key)
{
    return map->count > 0 ? find(map, key, text_hash(key))->value : NULL;
}

bool map_put(struct map *map, struct rg_text key, void *value)
{
    if (map->count >= map->capacity / 2 && !grow(map))
        return false;

    uint64_t hash = text_hash(key);
    struct map_entry *entry = find(map, key, hash);
    map->count += entry->value == NULL;
    *entry = (struct map_entry){ key, hash, value };
    return true;
}

void *map_remove(struct map *map, struct rg_text key)
{
    if (map->count == 0)
        return NULL;

    struct map_entry *entry = find(map, key, text_hash(key));
    void *value = entry->value;
    if (value == NULL)
        return NULL;
    entry->value = NULL;
    map->count--;

    /* The entries behind it may have been pushed past the slot that is now free. */
    for (size_t slot = (size_t)(entry - map->entries) + 1;; slot++) {
        entry = &map->entries[slot & (map->capacity - 1)];
        if (entry->value == NULL)
            return value;
        struct map_entry moved = *entry;
        entry->value = NULL;
        *find(map, moved.key, moved.hash) = moved;
    }
}

void *map_next(const struct map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->entries[(*cursor)++].value;
        if (value != NULL)
            return value;
    }
    return NULL;
}

void map_free(struct map *map)
{
    if (map->arena == NULL)
        free(map->entries);
    *map = (struct map){ .arena = map->arena };
}
