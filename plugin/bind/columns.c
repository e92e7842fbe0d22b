/* columns.c: the columns of the sources in FROM. */
#include "common/information_schema.h"
#include "plugin/bind/binder.h"

struct column first_column(struct source *source)
{
    if (source->kind == SOURCE_TABLE)
        return (struct column){ .source = source, .declared = source->table->table->columns };
    return (struct column){ .source = source, .item = source->columns };
}

void next_column(struct column *column)
{
    column->index++;
    if (column->source->kind == SOURCE_TABLE)
        column->declared++;
    else
        column->item = column->item->next;
}

bool column_exists(const struct column *column)
{
    if (column->source->kind == SOURCE_TABLE)
        return column->index < column->source->table->table->column_count;
    return column->item != NULL;
}

size_t column_count(const struct source *source)
{
    size_t count = 0;

    if (source->kind == SOURCE_TABLE)
        return source->table->table->column_count;
    for (const struct item *item = source->columns; item != NULL; item = item->next)
        count++;
    return count;
}

struct rg_text column_name(const struct column *column)
{
    return column->source->kind == SOURCE_TABLE
               ? column->source->table->column_names[column->index].text
               : column->item->name;
}

bool source_has_name(struct binder *binder, const struct source *source,
                     const struct qualifier *qualifier)
{
    if (source->alias.len != qualifier->table.len)
        return false;
    if (source->kind != SOURCE_TABLE)
        return same_name(binder, binder->table_case, source->alias, qualifier->table) &&
               (qualifier->schema.data == NULL || binder->dialect == RG_MYSQL);

    struct rg_text schema = source->table->schema.text;
    bool is_metadata = binder->check->reads_metadata && information_schema_is_named(schema);
    enum name_case rule = is_metadata ? NAME_ASCII_FOLDED : binder->table_case;
    return same_name(binder, rule, source->alias, qualifier->table) &&
           (qualifier->schema.data == NULL || same_name(binder, rule, schema, qualifier->schema));
}

static NEVER_INLINE bool find_among_items(struct binder *binder, struct source *source,
                                          struct rg_text name, struct column *found)
{
    struct item_search search = source->kind == SOURCE_FUNCTION
                                    ? (struct item_search){ .unlisted = source->columns }
                                    : search_items(binder, source->query, name);
    for (struct item *item; (item = next_item(binder, &search)) != NULL;) {
        if (same_column_name(binder, item->name, name)) {
            *found = (struct column){ .source = source, .index = item->index, .item = item };
            return true;
        }
    }
    return false;
}

static inline bool find_in_source(struct binder *binder, struct source *source, struct rg_text name,
                                  struct column *found)
{
    if (source->kind != SOURCE_TABLE)
        return find_among_items(binder, source, name, found);

    const struct rg_column *declared =
        directory_find_column(binder->check->directory, source->table, name);
    if (declared == NULL)
        return false;
    found->source = source;
    found->index = (size_t)(declared - source->table->table->columns);
    found->declared = declared;
    found->item = NULL;
    return true;
}

static bool is_row_id(const struct binder *binder, struct rg_text name)
{
    if (binder->dialect != RG_SQLITE)
        return text_equal_ignoring_case(name, TEXT("_rowid"));
    return text_equal_ignoring_case(name, TEXT("rowid")) ||
           text_equal_ignoring_case(name, TEXT("_rowid_")) ||
           text_equal_ignoring_case(name, TEXT("oid"));
}

/* The row id is another name for an integer primary key, and so is visible where that is. */
static bool find_row_id(struct binder *binder, struct source *source, struct rg_text name,
                        struct column *found)
{
    const struct rg_table *table = source->kind == SOURCE_TABLE ? source->table->table : NULL;

    for (size_t i = 0; table != NULL && i < table->index_count; i++) {
        const struct rg_index *key = &table->indexes[i];
        if (key->primary && key->part_count == 1 && key->sqlite_name == NULL &&
            key->parts[0].column != NULL)
            return is_row_id(binder, name) &&
                   find_in_source(binder, source, text_of(key->parts[0].column), found) &&
                   strstr(found->declared->data_type, "int") != NULL &&
                   strstr(found->declared->data_type, "point") == NULL;
    }
    return false;
}

typedef bool column_finder(struct binder *binder, struct source *source, struct rg_text name,
                           struct column *found);

static inline enum lookup_result find_with(column_finder *find, struct binder *binder,
                                           struct source *first, const struct source *end,
                                           const struct qualifier *qualifier, struct rg_text name,
                                           struct column *found)
{
    enum lookup_result result = NOT_FOUND;
    struct column second;

    for (struct source *source = first; source != end && count_step(binder);
         source = source->next) {
        struct column *column = result == FOUND ? &second : found;

        if ((qualifier != NULL && !source_has_name(binder, source, qualifier)) ||
            !find(binder, source, name, column))
            continue;
        if (qualifier == NULL && source->merges != NULL &&
            source->merges[column->index].dropped_in != NULL)
            continue;
        if (result == FOUND)
            return AMBIGUOUS;
        result = FOUND;
    }
    return result;
}

enum lookup_result find_column(struct binder *binder, struct source *first,
                               const struct source *end, const struct qualifier *qualifier,
                               struct rg_text name, struct column *found)
{
    enum lookup_result result =
        find_with(find_in_source, binder, first, end, qualifier, name, found);

    if (result == NOT_FOUND && is_row_id(binder, name))
        return find_with(find_row_id, binder, first, end, qualifier, name, found);
    return result;
}

void set_column(struct expr *expr, const struct column *column)
{
    expr->kind = EXPR_COLUMN;
    expr->column.source = column->source;
    expr->column.index = column->index;
    expr->column.declared = column->declared;
    expr->column.item = column->item;
    if (column->source->kind == SOURCE_TABLE)
        column->source->used[column->index] = true;
}

void set_bare_column(struct expr *expr, const struct column *column)
{
    const struct merge *merges = column->source->merges;

    if (merges == NULL || merges[column->index].value == NULL)
        set_column(expr, column);
    else
        replace_expr(expr, merges[column->index].value);
}

void replace_expr(struct expr *expr, const struct expr *value)
{
    struct expr place = *expr;

    *expr = *value;
    expr->flags = place.flags;
    expr->start = place.start;
    expr->end = place.end;
    expr->next = place.next;
}
