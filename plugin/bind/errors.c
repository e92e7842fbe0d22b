/*
 * errors.c: says which name is wrong, and what may have been meant.
 *
 * The directory holds nothing hidden, so a hidden name gets the very answer that a missing one
 * does.
 */
#include "common/information_schema.h"
#include "plugin/bind/binder.h"

enum {
    /* Keeps a failing statement cheap, however wide its tables are. */
    MOST_OFFERED_COLUMNS = 5000,
    LONGEST_CORRECTED_NAME = 80,
};

bool fail_invalid(struct binder *binder, uint32_t offset, uint16_t number, const char *format, ...)
{
    va_list arguments;

    if (is_failed(binder))
        return false;
    va_start(arguments, format);
    check_fail_list(binder->check, offset, RG_INVALID_QUERY, format, arguments);
    va_end(arguments);
    error_set_number(binder->check->error, number, "42000");
    return false;
}

/* Nothing comes near a name that is too long for the comparison to be quick. */
static struct nearest nearest_to(struct rg_text name)
{
    return (struct nearest){ .wanted = name.len <= LONGEST_CORRECTED_NAME ? name : TEXT("") };
}

static bool suggest(struct binder *binder, const struct nearest *nearest)
{
    if (nearest->best.data != NULL)
        error_set_hint(binder->check->error, "Did you mean %.*s?", TEXT_ARGS(nearest->best));
    return nearest->best.data != NULL;
}

static void offer_tables(const struct binder *binder, struct rg_text schema,
                         struct nearest *nearest)
{
    const struct directory *directory = binder->check->directory;
    size_t count;

    if (information_schema_is_named(schema)) {
        const struct information_table *tables = information_tables(&count);
        for (size_t i = 0; i < count; i++)
            nearest_offer(nearest, text_of(tables[i].name));
        return;
    }
    for (size_t i = 0; i < directory->catalog.table_count; i++) {
        const struct directory_table *table = &directory->tables[i];
        if (nearest_may_be(nearest, table->name.text.len, table->letters) &&
            (schema.data == NULL || name_equal(binder->table_case, table->schema.text, schema)))
            nearest_offer(nearest, table->name.text);
    }
}

bool fail_no_table(struct binder *binder, const struct source *source)
{
    struct check *check = binder->check;
    bool is_bare = source->schema.data == NULL;
    struct nearest nearest = nearest_to(source->name);

    if (is_failed(binder))
        return false;
    check_fail(check, source->start, RG_NO_SUCH_TABLE, "no such table: %.*s%s%.*s",
               TEXT_ARGS(source->schema), is_bare ? "" : ".", TEXT_ARGS(source->name));

    const struct directory_table *other = directory_find_bare_table(check->directory, source->name);
    if (other != NULL) {
        error_set_hint(check->error, "Did you mean %s.%s?", other->table->schema,
                       other->table->name);
        return false;
    }
    for (const struct with *with = binder->with; with != NULL && is_bare; with = with->outer) {
        for (const struct cte *cte = with->query->ctes; cte != with->end; cte = cte->next)
            nearest_offer(&nearest, cte->name);
        if (with->end != NULL && text_equal(with->end->name, source->name) &&
            !with->query->recursive) {
            error_set_hint(check->error, "A CTE that reads itself needs WITH RECURSIVE.");
            return false;
        }
    }
    offer_tables(binder, is_bare ? text_of(check->request->schema) : source->schema, &nearest);
    suggest(binder, &nearest);
    return false;
}

/* Whether the name would resolve in another place of the same query. */
static bool explain_place(struct binder *binder, const struct scope *scope, const struct expr *expr)
{
    struct rg_error *error = binder->check->error;
    struct rg_text name = expr->name.column;
    struct column column;
    struct item *item;

    if (scope->clause == CLAUSE_HAVING &&
        find_column(binder, scope->first, scope->end, expr->name.qualifier, name, &column) !=
            NOT_FOUND) {
        error_set_hint(error, "Outside an aggregate, HAVING sees only what is selected or grouped "
                              "by. To filter rows, use WHERE.");
        return true;
    }
    if (scope->query->kind == QUERY_SET) {
        error_set_hint(error, "A set operation is sorted by the names of its first SELECT, without "
                              "a table, or by position.");
        return true;
    }
    if (expr->name.qualifier == NULL && scope->query->item_count > 0 &&
        find_item(binder, scope->query, name, &item) == FOUND && item->aliased) {
        error_set_hint(error,
                       "%.*s is an alias of the select list, which cannot be used here. Repeat "
                       "its expression, or select it in a derived table.",
                       TEXT_ARGS(name));
        return true;
    }
    return false;
}

/* Whether the qualifier is what is wrong. */
static bool explain_qualifier(struct binder *binder, const struct scope *scope,
                              const struct qualifier *qualifier)
{
    struct rg_error *error = binder->check->error;
    struct nearest nearest = nearest_to(qualifier->table);

    for (const struct scope *at = scope; at != NULL; at = at->outer) {
        for (const struct source *source = at->first; source != at->end; source = source->next) {
            if (source_has_name(binder, source, qualifier))
                return false;
            nearest_offer(&nearest, source->alias);
        }
    }
    for (const struct source *source = scope->query->sources; source != NULL;
         source = source->next) {
        if (name_equal(binder->table_case, source->alias, qualifier->table)) {
            error_set_hint(error,
                           "%.*s is out of sight here. ON sees only the two sides of its own "
                           "join, and JOIN binds more tightly than a comma.",
                           TEXT_ARGS(source->alias));
            return true;
        }
        if (name_equal(binder->table_case, source->name, qualifier->table)) {
            error_set_hint(error, "Table %.*s goes by its alias %.*s.", TEXT_ARGS(source->name),
                           TEXT_ARGS(source->alias));
            return true;
        }
    }
    if (!suggest(binder, &nearest))
        error_set_hint(error, "No table in FROM is named %.*s.", TEXT_ARGS(qualifier->table));
    return true;
}

static void suggest_column(struct binder *binder, const struct scope *scope,
                           const struct expr *expr)
{
    const struct qualifier *qualifier = expr->name.qualifier;
    struct nearest nearest = nearest_to(expr->name.column);
    size_t offered = 0;
    struct column column;

    if (qualifier != NULL && find_column(binder, scope->first, scope->end, NULL, expr->name.column,
                                         &column) != NOT_FOUND) {
        error_set_hint(binder->check->error, "Did you mean %.*s.%.*s?",
                       TEXT_ARGS(column.source->alias), TEXT_ARGS(expr->name.column));
        return;
    }
    for (const struct scope *at = scope; at != NULL; at = at->outer) {
        for (struct source *source = at->first; source != at->end; source = source->next) {
            if (qualifier != NULL && !source_has_name(binder, source, qualifier))
                continue;
            for (column = first_column(source);
                 column_exists(&column) && offered++ < MOST_OFFERED_COLUMNS; next_column(&column))
                nearest_offer(&nearest, column_name(&column));
        }
    }
    for (const struct item *item = scope->query->items;
         item != NULL && qualifier == NULL && scope->clause >= CLAUSE_GROUP_BY; item = item->next) {
        if (item->aliased && offered++ < MOST_OFFERED_COLUMNS)
            nearest_offer(&nearest, item->label);
    }
    suggest(binder, &nearest);
}

bool fail_no_column(struct binder *binder, const struct scope *scope, const struct expr *expr)
{
    const struct qualifier *qualifier = expr->name.qualifier;
    struct qualifier typed = qualifier != NULL ? *qualifier : (struct qualifier){ 0 };

    if (is_failed(binder))
        return false;
    check_fail(binder->check, expr->start, RG_NO_SUCH_COLUMN, "no such column: %.*s%s%.*s%s%.*s",
               TEXT_ARGS(typed.schema), typed.schema.data != NULL ? "." : "",
               TEXT_ARGS(typed.table), qualifier != NULL ? "." : "", TEXT_ARGS(expr->name.column));
    if (!explain_place(binder, scope, expr) &&
        (qualifier == NULL || !explain_qualifier(binder, scope, qualifier)))
        suggest_column(binder, scope, expr);
    return false;
}

bool fail_ambiguous(struct binder *binder, const struct scope *scope, const struct expr *expr)
{
    struct rg_text name = expr->name.column;
    struct column first;
    struct column second;

    if (is_failed(binder))
        return false;
    check_fail(binder->check, expr->start, RG_AMBIGUOUS_NAME, "column '%.*s' is ambiguous",
               TEXT_ARGS(name));
    if (expr->name.qualifier == NULL &&
        find_column(binder, scope->first, scope->end, NULL, name, &first) == AMBIGUOUS &&
        find_column(binder, first.source->next, scope->end, NULL, name, &second) != NOT_FOUND)
        error_set_hint(binder->check->error, "Write %.*s.%.*s or %.*s.%.*s.",
                       TEXT_ARGS(first.source->alias), TEXT_ARGS(name),
                       TEXT_ARGS(second.source->alias), TEXT_ARGS(name));
    else
        error_set_hint(binder->check->error, "Give each an alias of its own.");
    return false;
}
