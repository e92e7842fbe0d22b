#include "proxy/metadata/shown.h"

#include <strings.h>

#define SQLITE_CHARSET "utf8mb4"
#define SQLITE_COLLATION "utf8mb4_bin"

/* What may follow a type's name. */
enum type_suffix {
    NO_SUFFIX,
    LENGTH,
    PRECISION,
};

struct mysql_type {
    const char *declared;
    const char *data_type;
    const char *column_type;
    enum type_suffix suffix;
};

/* SQLite takes any words as a type. Those that are not here go by their affinity, which is. */
static const struct mysql_type *find_mysql_type(struct rg_text declared)
{
    static const struct mysql_type types[] = {
        { "integer", "bigint", "bigint", NO_SUFFIX },
        { "real", "double", "double", NO_SUFFIX },
        { "text", "text", "text", NO_SUFFIX },
        { "blob", "blob", "blob", NO_SUFFIX },
        { "numeric", "decimal", "decimal(65,30)", PRECISION },
        { "decimal", "decimal", "decimal(65,30)", PRECISION },
        { "varchar", "text", "text", LENGTH },
        { "nvarchar", "text", "text", LENGTH },
        { "bool", "tinyint", "tinyint(1)", NO_SUFFIX },
        { "boolean", "tinyint", "tinyint(1)", NO_SUFFIX },
        { "date", "date", "date", NO_SUFFIX },
        { "datetime", "datetime", "datetime", NO_SUFFIX },
        { "timestamp", "datetime", "datetime", NO_SUFFIX },
        { "json", "json", "json", NO_SUFFIX },
        { "", "text", "text", NO_SUFFIX },
    };

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (text_equal_ignoring_case(declared, text_of(types[i].declared)))
            return &types[i];
    }
    return NULL;
}

/* Moves past the next run of digits. 0 if there is none, or if it is too long to be a size. */
static int next_size(const char **rest)
{
    const char *start = *rest + strcspn(*rest, "0123456789");
    struct rg_text digits = { start, strspn(start, "0123456789") };
    uint64_t size = 0;

    *rest = start + digits.len;
    return text_to_uint(digits, &size) && size <= UINT16_MAX ? (int)size : 0;
}

static void give_mysql_type(struct rg_column *column, struct arena *arena)
{
    const char *declared = column->column_type;
    struct rg_text word = { declared, strcspn(declared, " (") };
    const struct mysql_type *type = find_mysql_type(word);
    const char *rest = declared + word.len;
    int size = next_size(&rest);

    if (type == NULL)
        type = find_mysql_type(text_of(column->data_type));
    if (type == NULL)
        type = find_mysql_type(TEXT("text"));
    column->data_type = type->data_type;
    column->column_type = type->column_type;
    if (type->suffix == LENGTH && size > 0) {
        column->data_type = "varchar";
        column->column_type = arena_printf(arena, "varchar(%d)", size);
        column->character_length = size;
    } else if (type->suffix == PRECISION && size > 0) {
        column->numeric_precision = size;
        column->numeric_scale = next_size(&rest);
        column->column_type = arena_printf(arena, "decimal(%d,%d)", size, column->numeric_scale);
    }
    if (type->suffix == LENGTH || strcmp(type->data_type, "text") == 0) {
        column->charset = SQLITE_CHARSET;
        column->collation = SQLITE_COLLATION;
    }
}

static const char *with_doubled_backslashes(const char *text, struct arena *arena)
{
    char *doubled = arena_alloc(arena, 2 * strlen(text) + 1);
    char *end = doubled;

    for (; doubled != NULL && *text != '\0'; text++) {
        if (*text == '\\')
            *end++ = '\\';
        *end++ = *text;
    }
    return doubled;
}

struct rg_column shown_column(const struct rg_catalog *catalog, const struct rg_column *column,
                              struct arena *arena)
{
    struct rg_column shown = *column;

    if (catalog->flavor != RG_SQLITE)
        return shown;
    give_mysql_type(&shown, arena);
    if (shown.default_value != NULL)
        shown.default_value = with_doubled_backslashes(shown.default_value, arena);
    return shown;
}

static char unescaped(char letter)
{
    switch (letter) {
    case '0':
        return '\0';
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    default:
        return letter;
    }
}

const char *shown_default(const struct rg_catalog *catalog, const struct rg_column *column,
                          struct arena *arena)
{
    const char *literal = column->default_value;

    if (literal == NULL || catalog->flavor == RG_MYSQL)
        return literal;
    if (strcasecmp(literal, "NULL") == 0)
        return NULL;

    char *value = literal[0] == '\'' ? arena_alloc(arena, strlen(literal)) : NULL;
    char *end = value;
    for (const char *next = literal + 1; value != NULL && *next != '\0'; next++) {
        if (*next == '\'' && next[1] != '\'')
            return next[1] == '\0' ? value : literal;
        if ((*next == '\'' || *next == '\\') && next[1] != '\0')
            *end++ = unescaped(*++next);
        else
            *end++ = *next;
    }
    return literal;
}

const struct rg_column *table_column(const struct rg_table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (strcasecmp(table->columns[i].name, name) == 0)
            return &table->columns[i];
    }
    return NULL;
}

bool index_is_shown(const struct rg_index *index)
{
    for (size_t i = 0; i < index->part_count; i++) {
        if (index->parts[i].column == NULL)
            return false;
    }
    return index->part_count > 0;
}

static bool can_be_primary(const struct rg_table *table, const struct rg_index *index)
{
    if (!index_is_unique(index) || !index_is_shown(index))
        return false;
    for (size_t i = 0; i < index->part_count; i++) {
        const struct rg_column *column = table_column(table, index->parts[i].column);

        if (column == NULL || column->nullable || index->parts[i].prefix_length > 0)
            return false;
    }
    return true;
}

/* Without a primary key, the servers report the first key that could be one. */
static const struct rg_index *acting_primary_key(const struct rg_table *table)
{
    const struct rg_index *first = NULL;

    for (size_t i = 0; i < table->index_count; i++) {
        const struct rg_index *index = &table->indexes[i];

        if (index->primary && index_is_shown(index))
            return index;
        if (first == NULL && can_be_primary(table, index))
            first = index;
    }
    return first;
}

const char *shown_key(const struct rg_table *table, const struct rg_column *column)
{
    const struct rg_index *primary = acting_primary_key(table);
    const char *key = "";

    for (size_t i = 0; primary != NULL && i < primary->part_count; i++) {
        if (strcasecmp(primary->parts[i].column, column->name) == 0)
            return "PRI";
    }
    for (size_t i = 0; i < table->index_count; i++) {
        const struct rg_index *index = &table->indexes[i];

        if (!index_is_shown(index) || strcasecmp(index->parts[0].column, column->name) != 0)
            continue;
        if (index_is_unique(index) && index->part_count == 1)
            return "UNI";
        key = "MUL";
    }
    return key;
}

const struct rg_collation *catalog_collation(const struct rg_catalog *catalog, const char *name)
{
    for (size_t i = 0; name != NULL && i < catalog->collation_count; i++) {
        if (strcmp(catalog->collations[i].name, name) == 0)
            return &catalog->collations[i];
    }
    return NULL;
}

const char *shown_table_collation(const struct rg_catalog *catalog, const struct rg_table *table)
{
    return catalog->flavor == RG_SQLITE && !table->is_view ? SQLITE_COLLATION : table->collation;
}
