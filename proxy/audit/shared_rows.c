#include "proxy/audit/shared_rows.h"

#include "proxy/audit/outline.h"

enum {
    MAX_MEMORY = 1 << 20,
    MAP_BYTES_PER_ROW = 4 * sizeof(struct map_entry),
};

struct shared_row {
    struct rg_text key;
    int64_t id; /* that of its first record */
    int64_t last_record;
    bool stored;
    bool changed;
    struct shared_row *next_changed;
};

/* Its key is a `growth`, then the reads. */
struct shape {
    struct shared_row row;
    struct outline sql;
    struct outline sql_run;
};

/* How much longer the SQL as run is than the SQL as sent. Other values in a statement rarely change
 * that, and another statement nearly always does. */
typedef uint32_t growth;

/* `size` is that of a struct that starts with the row. */
static void *add_row(struct shared_rows *rows, struct row_set *set, struct rg_text key,
                     int64_t record, size_t size)
{
    struct shared_row *row = arena_alloc(&rows->memory, size);

    key = arena_text(&rows->memory, key);
    if (rows->memory.failed || !map_put(&set->by_key, key, row))
        return NULL;
    *row = (struct shared_row){ .key = key, .id = record, .last_record = record };
    rows->memory_used += size + key.len + MAP_BYTES_PER_ROW;
    return row;
}

static void note_use(struct row_set *set, struct shared_row *row, int64_t record)
{
    row->last_record = record;
    if (!row->changed) {
        row->changed = true;
        row->next_changed = set->changed;
        set->changed = row;
    }
}

static struct shared_row *find_origin(struct shared_rows *rows, struct rg_text key, int64_t record)
{
    struct shared_row *origin = map_get(&rows->origins.by_key, key);

    return origin != NULL ? origin : add_row(rows, &rows->origins, key, record, sizeof *origin);
}

/* A shape that does not fit gets a successor with smaller outlines. */
static struct shape *find_shape(struct shared_rows *rows, const struct begin_entry *begin,
                                int64_t record)
{
    struct buffer *key = &rows->scratch;
    growth difference = (growth)(begin->sql_run.len - begin->sql.len);

    buffer_clear(key);
    buffer_append(key, &difference, sizeof difference);
    buffer_append_text(key, begin->reads);
    if (key->failed)
        return NULL;

    struct shape *known = map_get(&rows->shapes.by_key, buffer_text(key));
    if (known != NULL && outline_fits(&known->sql, begin->sql) &&
        outline_fits(&known->sql_run, begin->sql_run))
        return known;

    struct shape *shape = add_row(rows, &rows->shapes, buffer_text(key), record, sizeof *shape);
    if (shape == NULL)
        return NULL;
    if (known != NULL) {
        shape->sql = known->sql;
        shape->sql_run = known->sql_run;
        outline_shrink(&shape->sql, begin->sql);
        outline_shrink(&shape->sql_run, begin->sql_run);
    } else {
        shape->sql = outline_of(begin->sql, &rows->memory);
        shape->sql_run = outline_of(begin->sql_run, &rows->memory);
        rows->memory_used += shape->sql.sample.len + shape->sql_run.sample.len;
    }
    return rows->memory.failed ? NULL : shape;
}

bool shared_rows_use(struct shared_rows *rows, const struct begin_entry *begin,
                     struct packed_record *record)
{
    struct shared_row *origin = find_origin(rows, begin->origin, record->id);
    struct shape *shape = find_shape(rows, begin, record->id);

    if (origin == NULL || shape == NULL)
        return false;
    record->fields[FIELD_ORIGIN].number = origin->id;
    record->fields[FIELD_PREVIOUS].number = record->id - origin->last_record;
    record->fields[FIELD_SHAPE].number = shape->row.id;
    record->fields[FIELD_SQL].text = outline_middle(&shape->sql, begin->sql);
    record->fields[FIELD_SQL_RUN].text = outline_middle(&shape->sql_run, begin->sql_run);
    note_use(&rows->origins, origin, record->id);
    note_use(&rows->shapes, &shape->row, record->id);
    return true;
}

bool shared_rows_are_crowded(const struct shared_rows *rows)
{
    return rows->memory_used > MAX_MEMORY;
}

/* Runs `update` for changed rows until it meets one that the store lacks, because it is new or
 * retention has removed it. Returns that one, or NULL. */
static struct shared_row *update_until_missing(struct row_set *set, struct store *store,
                                               sqlite3_stmt *update)
{
    struct shared_row *row;

    while ((row = set->changed) != NULL) {
        bool stored = row->stored;

        set->changed = row->next_changed;
        row->changed = false;
        row->stored = true;
        if (stored)
            store_run(store, update, INTEGERS(row->id, row->last_record));
        if (!stored || sqlite3_changes(store->db) == 0)
            break;
    }
    return row;
}

static void store_origins(struct shared_rows *rows, struct store *store)
{
    sqlite3_stmt *update =
        store_prepare(store, "UPDATE OR FAIL origins SET last_record = ?2 WHERE id = ?1");
    sqlite3_stmt *insert =
        store_prepare(store, "INSERT OR FAIL INTO origins VALUES (?,?,?,?,?,?,?)");
    struct rg_text fields[ORIGIN_FIELD_COUNT];
    const struct shared_row *row;

    while ((row = update_until_missing(&rows->origins, store, update)) != NULL) {
        origin_split(row->key, fields);
        for (int i = 0; i < ORIGIN_FIELD_COUNT; i++)
            store_bind_text(insert, 3 + i, fields[i]);
        store_run(store, insert, INTEGERS(row->id, row->last_record));
    }
}

static void store_shapes(struct shared_rows *rows, struct store *store)
{
    sqlite3_stmt *update =
        store_prepare(store, "UPDATE OR FAIL shapes SET last_record = ?2 WHERE id = ?1");
    sqlite3_stmt *insert =
        store_prepare(store, "INSERT OR FAIL INTO shapes VALUES (?,?,?,?,?,?,?)");
    struct shared_row *row;

    while ((row = update_until_missing(&rows->shapes, store, update)) != NULL) {
        const struct shape *shape = CONTAINER_OF(row, struct shape, row);
        struct rg_text reads = { row->key.data + sizeof(growth), row->key.len - sizeof(growth) };

        buffer_clear(&rows->scratch);
        reads_to_json(&rows->scratch, reads);
        store_bind_buffer(store, insert, 3, &rows->scratch);
        store_bind_text(insert, 4, outline_head(&shape->sql));
        store_bind_text(insert, 5, outline_tail(&shape->sql));
        store_bind_text(insert, 6, outline_head(&shape->sql_run));
        store_bind_text(insert, 7, outline_tail(&shape->sql_run));
        store_run(store, insert, INTEGERS(row->id, row->last_record));
    }
}

void shared_rows_store(struct shared_rows *rows, struct store *store)
{
    store_origins(rows, store);
    store_shapes(rows, store);
    if (shared_rows_are_crowded(rows))
        shared_rows_free(rows);
}

void shared_rows_free(struct shared_rows *rows)
{
    map_free(&rows->origins.by_key);
    map_free(&rows->shapes.by_key);
    arena_free(&rows->memory);
    buffer_free(&rows->scratch);
    *rows = (struct shared_rows){ 0 };
}
