#include "proxy/catalog/builder.h"

#include <stdlib.h>

#include "common/utf8.h"

/* Makes room for one more element of a const array of the catalog. NULL if out of memory. */
#define APPEND(builder, array, count) append(builder, &(array), &(count), sizeof *(array))

/* `array` points to a pointer of any type. */
static void *append(struct builder *builder, void *array, size_t *count, size_t size)
{
    char *grown = NULL;

    memcpy(&grown, array, sizeof grown);
    grown = arena_extend(&builder->catalog->arena, grown, *count, size);
    if (grown == NULL)
        return NULL;
    memcpy(array, &grown, sizeof grown);
    return grown + (*count)++ * size;
}

/* A catalog holds only UTF-8, but a default value or a SQLite name can be any bytes. */
static const char *keep(struct builder *builder, const char *field)
{
    struct rg_text text = text_of(field);
    char *kept = field != NULL ? map_get(&builder->strings, text) : NULL;

    if (field == NULL || kept != NULL)
        return kept;
    kept = arena_string(&builder->catalog->arena, text);
    if (kept == NULL)
        return "";
    for (size_t at = 0; at < text.len; at++) {
        at += utf8_valid_prefix((struct rg_text){ kept + at, text.len - at });
        if (at < text.len)
            kept[at] = '?';
    }
    builder->failed |= !map_put(&builder->strings, text_of(kept), kept);
    return kept;
}

static const char *keep_name(struct builder *builder, const char *field)
{
    return keep(builder, field != NULL ? field : "");
}

static int64_t number(const char *field, int64_t absent)
{
    uint64_t value = 0;

    return text_to_uint(text_of(field), &value) && value <= INT64_MAX ? (int64_t)value : absent;
}

static bool flag(const char *field)
{
    return number(field, 0) != 0;
}

void builder_set_connected(const struct builder *builder, bool connected)
{
    if (builder->request->connected != NULL)
        *builder->request->connected = connected;
}

void builder_set_version(struct builder *builder, enum rg_flavor flavor, const char *version)
{
    struct rg_catalog *contents = &builder->catalog->contents;

    contents->flavor = flavor;
    contents->version_text = keep_name(builder, version);
    version = contents->version_text;
    builder->catalog->digest += text_hash(text_of(version));
    for (int part = 0; part < 3; part++) {
        char *end = NULL;
        contents->version = contents->version * 100 + (unsigned)(strtoul(version, &end, 10) % 100);
        version = *end == '.' ? end + 1 : end;
    }
}

bool builder_wants(const struct builder *builder, const char *schema, const char *table)
{
    const struct scope *scope = builder->request->scope;
    const struct scope *of_views = &builder->of_views;

    if (scope_has_table(scope, schema, table))
        return true;
    /* SQLite's views need not name the schema. */
    return of_views->words.count > 0 && scope_has_name(of_views, table) &&
           (scope_has_schema(scope, schema) || scope_has_name(of_views, schema));
}

void builder_follow_view(struct builder *builder, const char *definition)
{
    builder->failed |= !scope_add_words(&builder->of_views, definition);
}

static void add_schema(struct builder *builder, const char *const *row)
{
    struct rg_catalog *contents = &builder->catalog->contents;
    struct rg_schema *schema = APPEND(builder, contents->schemas, contents->schema_count);

    if (schema != NULL)
        *schema = (struct rg_schema){ keep_name(builder, row[0]), keep(builder, row[1]),
                                      keep(builder, row[2]) };
}

static void add_collation(struct builder *builder, const char *const *row)
{
    struct rg_catalog *contents = &builder->catalog->contents;
    struct rg_collation *collation =
        APPEND(builder, contents->collations, contents->collation_count);

    if (collation != NULL)
        *collation = (struct rg_collation){ keep_name(builder, row[0]), keep_name(builder, row[1]),
                                            (unsigned)number(row[2], 0), flag(row[3]) };
}

static void add_variable(struct builder *builder, const char *const *row)
{
    struct rg_catalog *contents = &builder->catalog->contents;
    struct rg_variable *variable = APPEND(builder, contents->variables, contents->variable_count);

    if (variable == NULL)
        return;
    *variable = (struct rg_variable){ keep_name(builder, row[0]), keep_name(builder, row[1]) };
    if (strcmp(variable->name, "lower_case_table_names") == 0)
        contents->lower_case_table_names = (unsigned)number(row[1], 0);
}

/* Valid until the next call. */
static struct rg_text row_key(struct builder *builder, const char *const *row, size_t field_count)
{
    buffer_clear(&builder->key);
    for (size_t i = 0; i < field_count; i++) {
        buffer_append_text(&builder->key, text_of(row[i]));
        buffer_append_byte(&builder->key, row[i] != NULL ? '\0' : 0xff);
    }
    builder->failed |= builder->key.failed;
    return buffer_text(&builder->key);
}

static void add_table(struct builder *builder, const char *const *row)
{
    struct rg_text key = row_key(builder, row, 2);
    struct rg_table *table = ARENA_NEW(&builder->scratch, struct rg_table);

    key.data = arena_string(&builder->scratch, key);
    if (builder->scratch.failed)
        return;
    *table = (struct rg_table){
        .schema = keep_name(builder, row[0]),
        .name = keep_name(builder, row[1]),
        .is_view = flag(row[2]),
        .engine = keep(builder, row[3]),
        .collation = keep(builder, row[4]),
        .comment = keep_name(builder, row[5]),
    };
    builder->failed |= !map_put(&builder->tables, key, table);
}

static void add_column(struct builder *builder, struct rg_table *table, const char *const *row)
{
    struct rg_column *column = APPEND(builder, table->columns, table->column_count);

    if (column == NULL)
        return;
    *column = (struct rg_column){
        .name = keep_name(builder, row[0]),
        .data_type = keep_name(builder, row[1]),
        .column_type = keep_name(builder, row[2]),
        .charset = keep(builder, row[3]),
        .collation = keep(builder, row[4]),
        .default_value = keep(builder, row[5]),
        .extra = keep_name(builder, row[6]),
        .generation_expression = keep(builder, row[7]),
        .comment = keep_name(builder, row[8]),
        .character_length = number(row[9], -1),
        .octet_length = number(row[10], -1),
        .numeric_precision = (int)number(row[11], -1),
        .numeric_scale = (int)number(row[12], -1),
        .datetime_precision = (int)number(row[13], -1),
        .nullable = flag(row[14]),
        .invisible = flag(row[15]),
        .generated = flag(row[16]),
    };
}

/* Equal strings that `keep` has returned are one pointer. */
static struct rg_index *index_named(struct builder *builder, struct rg_table *table,
                                    const char *name)
{
    for (size_t i = table->index_count; i > 0; i--) {
        if (table->indexes[i - 1].name == name)
            return (struct rg_index *)&table->indexes[i - 1];
    }
    return APPEND(builder, table->indexes, table->index_count);
}

static void add_index_part(struct builder *builder, struct rg_table *table, const char *const *row)
{
    const char *name = keep_name(builder, row[0]);
    struct rg_index *index = index_named(builder, table, name);
    struct rg_index_part *part =
        index != NULL ? APPEND(builder, index->parts, index->part_count) : NULL;

    if (part == NULL)
        return;
    index->name = name;
    index->primary = strcmp(name, "PRIMARY") == 0;
    index->type = keep_name(builder, row[1]);
    index->unique = flag(row[2]);
    index->ignored = flag(row[3]);
    index->partial = flag(row[4]);
    index->clustered = flag(row[5]);
    index->sqlite_name = keep(builder, row[6]);
    *part =
        (struct rg_index_part){ keep(builder, row[7]), (unsigned)number(row[8], 0), flag(row[9]) };
}

static struct rg_foreign_key *find_foreign_key(const struct rg_table *table, const char *name)
{
    for (size_t i = table->foreign_key_count; i > 0; i--) {
        if (table->foreign_keys[i - 1].name == name)
            return (struct rg_foreign_key *)&table->foreign_keys[i - 1];
    }
    return NULL;
}

static void add_foreign_key_part(struct builder *builder, struct rg_table *table,
                                 const char *const *row)
{
    const char *name = keep_name(builder, row[0]);
    struct rg_foreign_key *key = find_foreign_key(table, name);

    if (key == NULL &&
        (key = APPEND(builder, table->foreign_keys, table->foreign_key_count)) == NULL)
        return;
    key->name = name;
    key->referenced_schema = keep_name(builder, row[1]);
    key->referenced_table = keep_name(builder, row[2]);

    size_t referenced_count = key->column_count;
    const char **column = APPEND(builder, key->columns, key->column_count);
    const char **referenced = APPEND(builder, key->referenced_columns, referenced_count);
    if (column != NULL && referenced != NULL) {
        *column = keep_name(builder, row[3]);
        *referenced = keep_name(builder, row[4]);
    }
}

static void add_key_rules(struct builder *builder, const struct rg_table *table,
                          const char *const *row)
{
    struct rg_foreign_key *key = find_foreign_key(table, keep_name(builder, row[0]));

    if (key == NULL)
        return;
    key->referenced_index = keep(builder, row[1]);
    key->on_update = keep(builder, row[2]);
    key->on_delete = keep(builder, row[3]);
}

static bool add_table_part(struct builder *builder, enum row_kind kind, const char *const *row)
{
    struct rg_table *table = map_get(&builder->tables, row_key(builder, row, 2));

    if (table == NULL)
        return false;
    if (kind == VIEW_ROW)
        table->definition = keep(builder, row[2]);
    else if (kind == COLUMN_ROW)
        add_column(builder, table, row + 3);
    else if (kind == INDEX_ROW)
        add_index_part(builder, table, row + 2);
    else if (kind == FOREIGN_KEY_ROW)
        add_foreign_key_part(builder, table, row + 2);
    else
        add_key_rules(builder, table, row + 2);
    return true;
}

/* Returns whether the row is in scope. */
static bool add_row(struct builder *builder, enum row_kind kind, const char *const *row)
{
    const struct scope *scope = builder->request->scope;

    switch (kind) {
    case SCHEMA_ROW:
        if (!scope_has_schema(scope, row[0]))
            return false;
        add_schema(builder, row);
        return true;
    case COLLATION_ROW:
        add_collation(builder, row);
        return true;
    case VARIABLE_ROW:
        add_variable(builder, row);
        return true;
    case TABLE_ROW:
        if (row[1] == NULL || !builder_wants(builder, row[0], row[1]))
            return false;
        add_table(builder, row);
        return true;
    default:
        return add_table_part(builder, kind, row);
    }
}

void builder_add(struct builder *builder, enum row_kind kind, const char *const *row,
                 size_t field_count)
{
    const char *fields[MAX_ROW_FIELDS] = { 0 };

    for (size_t i = 0; i < field_count && i < MAX_ROW_FIELDS; i++)
        fields[i] = row[i];
    /* A sum, because a server may give the same rows in another order. */
    if (fields[0] != NULL && add_row(builder, kind, fields))
        builder->catalog->digest += text_hash(row_key(builder, row, field_count));
}

/* One without columns is a broken view, or was dropped while we read. */
static void gather_tables(struct builder *builder)
{
    struct rg_catalog *contents = &builder->catalog->contents;
    struct rg_table *tables =
        ARENA_ARRAY(&builder->catalog->arena, struct rg_table, builder->tables.count);
    const struct rg_table *table = NULL;
    size_t cursor = 0;

    if (tables == NULL)
        return;
    while ((table = map_next(&builder->tables, &cursor)) != NULL) {
        if (table->column_count > 0)
            tables[contents->table_count++] = *table;
    }
    sort_tables(tables, contents->table_count);
    contents->tables = tables;
}

bool builder_finish(struct builder *builder)
{
    gather_tables(builder);

    bool complete = !builder->failed && !builder->scratch.failed && !builder->catalog->arena.failed;
    map_free(&builder->tables);
    map_free(&builder->strings);
    scope_free(&builder->of_views);
    arena_free(&builder->scratch);
    buffer_free(&builder->key);
    return complete;
}
