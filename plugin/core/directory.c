#include "plugin/core/directory.h"

#include <sys/param.h>

#include "common/buffer.h"
#include "plugin/core/names.h"

enum {
    /* Only SQLite allows a longer name, and such a one is found only as it is spelt. */
    LONGEST_FOLDED_NAME = 1024,
    /* Going through so few is quicker than hashing a name. */
    MOST_SCANNED_NAMESAKES = 4,
    SLOTS_PER_COLUMN = 3,
};

struct directory_schema {
    const struct rg_schema *schema;
    struct map tables;
};

static void *find_folded(const struct map *map, enum name_case rule, struct rg_text name)
{
    char folded[LONGEST_FOLDED_NAME];

    return map_get(map, name_fold(rule, name, folded));
}

static void *find(const struct map *map, enum name_case rule, struct rg_text name)
{
    if (rule == NAME_EXACT || name.len > LONGEST_FOLDED_NAME)
        return map_get(map, name);
    return find_folded(map, rule, name);
}

static bool add(struct map *map, enum name_case rule, const char *name, const void *value)
{
    struct rg_text key = text_of(name);

    if (rule != NAME_EXACT && key.len <= LONGEST_FOLDED_NAME) {
        char *folded = arena_alloc(map->arena, key.len + 1);
        if (folded == NULL)
            return false;
        key = name_fold(rule, key, folded);
    }
    return map_put(map, key, (void *)value);
}

static struct directory_name name_of(const char *name, struct arena *arena)
{
    struct buffer quoted = { 0 };

    buffer_append_quoted(&quoted, text_of(name), '`');
    arena->failed |= quoted.failed;

    struct directory_name made = { .text = text_of(name),
                                   .quoted = arena_text(arena, buffer_text(&quoted)) };
    if (made.text.len > 0)
        memcpy(made.sample, (lanes[]){ last_lanes(made.text) }, sizeof made.sample);
    buffer_free(&quoted);
    return made;
}

static ALWAYS_INLINE size_t hash_of_sum(lanes sum)
{
    lane_halves halves = (lane_halves)sum;

    return (halves[0] * UINT64_C(0x9E3779B97F4A7C15) + halves[1] * UINT64_C(0xC2B2AE3D27D4EB4F)) >>
           47;
}

static ALWAYS_INLINE size_t hash_of_folded(struct rg_text name)
{
    lanes sum = last_lanes(name) | 0x20;

    for (size_t at = 0; at + LANE_COUNT < name.len; at += LANE_COUNT)
        sum = (lanes)((lane_halves)sum * 31 + (lane_halves)(lanes_at(name.data + at) | 0x20));
    return hash_of_sum(sum);
}

static COLD size_t hash_beyond_ascii(struct rg_text name)
{
    char folded[LONGEST_FOLDED_NAME];

    name.len = MIN(name.len, sizeof folded);
    return hash_of_folded(name_fold(NAME_FOLDED, name, folded));
}

/* The same for names that are equal by any rule. Only the operator's names are stored by it. */
static ALWAYS_INLINE size_t column_hash(struct rg_text name)
{
    if (name.len == 0)
        return 0;
    return text_is_ascii(name) ? hash_of_folded(name) : hash_beyond_ascii(name);
}

static void index_columns(struct directory_table *entry, struct arena *arena)
{
    size_t count = entry->table->column_count;
    size_t mask = 0;

    while (mask < count * SLOTS_PER_COLUMN)
        mask = mask * 2 + 1;

    uint32_t *slots = ARENA_ARRAY(arena, uint32_t, mask + 1);
    for (size_t i = 0; i < count && !arena->failed; i++) {
        size_t slot = column_hash(entry->column_names[i].text);
        while (slots[slot & mask] != 0)
            slot++;
        slots[slot & mask] = (uint32_t)i + 1;
    }
    entry->column_slots = slots;
    entry->column_slot_mask = mask;
}

bool directory_name_table(struct directory_table *entry, const struct rg_table *table,
                          struct arena *arena)
{
    struct directory_name *names = ARENA_ARRAY(arena, struct directory_name, table->column_count);

    entry->table = table;
    entry->schema = name_of(table->schema, arena);
    entry->name = name_of(table->name, arena);
    entry->letters = letters_of(entry->name.text);
    entry->column_names = names;
    for (size_t i = 0; i < table->column_count && names != NULL; i++)
        names[i] = name_of(table->columns[i].name, arena);
    index_columns(entry, arena);
    return !arena->failed;
}

static bool add_table(struct directory *directory, struct directory_table *entry)
{
    const struct rg_table *table = entry->table;
    enum name_case rule = name_case_of_tables(&directory->catalog);
    struct directory_schema *schema = find(&directory->schemas, rule, text_of(table->schema));

    if (schema == NULL)
        return true;
    entry->namesake = find(&directory->bare_names, rule, text_of(table->name));
    return add(&schema->tables, rule, table->name, entry) &&
           add(&directory->bare_names, rule, table->name, entry);
}

bool directory_init(struct directory *directory, const struct rg_catalog *catalog,
                    struct arena *arena)
{
    struct directory_schema *schemas =
        ARENA_ARRAY(arena, struct directory_schema, catalog->schema_count);

    *directory = (struct directory){
        .catalog = *catalog,
        .tables = ARENA_ARRAY(arena, struct directory_table, catalog->table_count),
        .schemas.arena = arena,
        .bare_names.arena = arena,
    };
    if (arena->failed)
        return false;
    for (size_t i = 0; i < catalog->schema_count; i++) {
        const struct rg_schema *schema = &catalog->schemas[i];
        schemas[i] = (struct directory_schema){ .schema = schema, .tables.arena = arena };
        if (!add(&directory->schemas, name_case_of_tables(catalog), schema->name, &schemas[i]))
            return false;
    }
    for (size_t i = 0; i < catalog->table_count; i++) {
        if (!directory_name_table(&directory->tables[i], &catalog->tables[i], arena) ||
            !add_table(directory, &directory->tables[i]))
            return false;
    }
    return true;
}

const struct rg_schema *directory_find_schema(const struct directory *directory,
                                              struct rg_text name)
{
    const struct directory_schema *entry =
        find(&directory->schemas, name_case_of_tables(&directory->catalog), name);

    return entry != NULL ? entry->schema : NULL;
}

const struct directory_table *directory_find_table(const struct directory *directory,
                                                   struct rg_text schema, struct rg_text name)
{
    enum name_case rule = name_case_of_tables(&directory->catalog);
    const struct directory_table *table = find(&directory->bare_names, rule, name);

    for (size_t i = 0; i < MOST_SCANNED_NAMESAKES; i++, table = table->namesake) {
        if (table == NULL || name_equal(rule, table->schema.text, schema))
            return table;
    }

    const struct directory_schema *entry = find(&directory->schemas, rule, schema);
    return entry != NULL ? find(&entry->tables, rule, name) : NULL;
}

const struct directory_table *directory_find_bare_table(const struct directory *directory,
                                                        struct rg_text name)
{
    return find(&directory->bare_names, name_case_of_tables(&directory->catalog), name);
}

static NEVER_INLINE const struct rg_column *probe_for_column(const struct directory *directory,
                                                             const struct directory_table *table,
                                                             struct rg_text name)
{
    enum name_case rule = name_case_of_columns(&directory->catalog);

    for (size_t slot = column_hash(name);; slot++) {
        size_t position = table->column_slots[slot & table->column_slot_mask];
        if (position == 0)
            return NULL;
        if (name_equal(rule, table->column_names[position - 1].text, name))
            return &table->table->columns[position - 1];
    }
}

const struct rg_column *directory_find_column(const struct directory *directory,
                                              const struct directory_table *table,
                                              struct rg_text name)
{
    if (name.len == 0 || name.len > LANE_COUNT)
        return probe_for_column(directory, table, name);

    /* Nearly every name is short and in its first slot. One look at it is then enough. */
    lanes sample = last_lanes(name);
    size_t position = table->column_slots[hash_of_sum(sample | 0x20) & table->column_slot_mask];
    const struct directory_name *first = &table->column_names[position - (position > 0)];
    if (position > 0 && first->text.len == name.len &&
        !any_lane(differing_bits_but_case(sample, lanes_at(first->sample))))
        return &table->table->columns[position - 1];
    return probe_for_column(directory, table, name);
}
