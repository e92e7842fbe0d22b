/* resolve.c: what a name in an expression means, scope by scope from the inside. */
#include "plugin/bind/binder.h"

/* The select items that a name matches, as MySQL and MariaDB go through them. */
struct matches {
    struct item *item;
    bool ambiguous;
};

bool is_plain_column(const struct binder *binder, const struct expr *expr)
{
    while (binder->dialect == RG_MYSQL && expr->kind == EXPR_COLUMN &&
           expr->column.source->kind != SOURCE_TABLE && is_merged(binder, expr->column.source))
        expr = expr->column.item->expr;
    return expr->kind == EXPR_COLUMN;
}

static void add_column_match(struct matches *matches, struct item *item)
{
    if (matches->item == NULL)
        matches->item = item;
    else if (!is_same_column(matches->item->expr, item->expr))
        matches->ambiguous = true;
}

static enum lookup_result result_of(struct matches matches, struct item **found)
{
    *found = matches.item;
    return matches.ambiguous ? AMBIGUOUS : matches.item != NULL ? FOUND : NOT_FOUND;
}

/* The first expression of that name wins, even over columns. The items of a set are all columns. */
enum lookup_result find_item(struct binder *binder, struct query *query, struct rg_text name,
                             struct item **found)
{
    struct item_search search = search_items(binder, query, name);
    struct matches matches = { 0 };
    bool is_sqlite = binder->dialect == RG_SQLITE;

    for (struct item *item; !matches.ambiguous && (item = next_item(binder, &search)) != NULL;) {
        if (!same_column_name(binder, item->label, name) || (is_sqlite && !item->aliased))
            continue;
        if (is_sqlite || (query->kind == QUERY_SELECT && !is_plain_column(binder, item->expr))) {
            *found = item;
            return FOUND;
        }
        matches.ambiguous = query->kind != QUERY_SELECT && matches.item != NULL;
        add_column_match(&matches, item);
    }
    return result_of(matches, found);
}

enum lookup_result find_selected_column(struct binder *binder, struct query *query,
                                        const struct expr *name, struct item **found)
{
    const struct qualifier *qualifier = name->name.qualifier;
    struct item_search search = search_items(binder, query, name->name.column);
    struct matches matches = { 0 };

    for (struct item *item; !matches.ambiguous && (item = next_item(binder, &search)) != NULL;) {
        if (item->expr->kind == EXPR_COLUMN &&
            same_column_name(binder, item_column_name(item), name->name.column) &&
            (qualifier == NULL || source_has_name(binder, item->expr->column.source, qualifier)))
            add_column_match(&matches, item);
    }
    return result_of(matches, found);
}

/* The keys of GROUP BY that are columns, as a list that can be searched. NULL after an error. */
static struct query *list_group_keys(struct binder *binder, const struct query *query)
{
    struct query *keys = CHECK_NEW(binder->check, struct query);

    for (struct expr *key = query->group_by; key != NULL && keys != NULL; key = key->next) {
        struct expr *value = key->kind == EXPR_ITEM ? key->item->expr : key;
        if (!is_plain_column(binder, value))
            continue;

        struct item *item = CHECK_NEW(binder->check, struct item);
        if (item == NULL)
            return NULL;
        item->expr = value;
        item->next = keys->items;
        keys->items = item;
        keys->item_count++;
    }
    return keys;
}

static enum lookup_result find_group_key(struct binder *binder, struct scope *scope,
                                         const struct expr *name, struct item **found)
{
    if (scope->clause != CLAUSE_HAVING || scope->query->group_by == NULL)
        return NOT_FOUND;
    if (scope->group_keys == NULL)
        scope->group_keys = list_group_keys(binder, scope->query);
    if (scope->group_keys == NULL)
        return NOT_FOUND;

    /* The servers give up on a qualified name at a key of that name from another table. */
    struct expr bare = { .kind = EXPR_NAME, .name.column = name->name.column };
    if (name->name.qualifier != NULL &&
        find_selected_column(binder, scope->group_keys, &bare, found) == AMBIGUOUS)
        return NOT_FOUND;
    return find_selected_column(binder, scope->group_keys, name, found);
}

static const struct query *leading_query(const struct query *query)
{
    while (query->kind == QUERY_SET)
        query = query->arms;
    return query;
}

/* Whether the item's column can be written in place of its name. */
static bool can_be_copied(const struct binder *binder, const struct scope *scope,
                          const struct item *item)
{
    if (scope->query->kind != QUERY_SELECT || item->expr->kind != EXPR_COLUMN)
        return false;

    const struct source *source = item->expr->column.source;
    if (binder->dialect == RG_SQLITE || scope->clause == CLAUSE_WINDOW)
        return !item->aliased || source->owner == scope->query;
    if (source->owner != scope->query)
        return !item->aliased || scope->clause != CLAUSE_HAVING;
    /* MySQL's HAVING cannot find a constant of a merged table by its qualified name. */
    return !item->aliased && (source->kind == SOURCE_TABLE || binder->dialect != RG_MYSQL ||
                              scope->clause != CLAUSE_HAVING);
}

bool refer_to_item(struct binder *binder, struct scope *scope, struct expr *expr, struct item *item)
{
    if (item->index >= scope->bound_items)
        return fail_invalid(binder, expr->start, 1247,
                            "'%.*s' is used before the select list defines it",
                            TEXT_ARGS(item->label));
    if (leading_query(scope->query)->kind == QUERY_VALUES)
        return check_fail(binder->check, expr->start, RG_NOT_SUPPORTED,
                          "VALUES can be sorted only by a column's name or position");
    if (can_be_copied(binder, scope, item)) {
        replace_expr(expr, item->expr);
        return true;
    }
    if (!item->referenced)
        item->name_id = ++binder->check->generated_names;
    item->referenced = true;
    expr->kind = EXPR_ITEM;
    expr->flags |= EXPR_BY_NAME;
    expr->item = item;
    return true;
}

static bool sees_select_list(const struct binder *binder, const struct scope *scope,
                             bool from_subquery)
{
    switch (scope->clause) {
    case CLAUSE_GROUP_BY:
    case CLAUSE_HAVING:
    case CLAUSE_ORDER_BY:
        return true;
    case CLAUSE_ON:
    case CLAUSE_WHERE:
        return binder->dialect == RG_SQLITE;
    case CLAUSE_SELECT:
        return binder->dialect != RG_SQLITE && from_subquery;
    case CLAUSE_WINDOW:
        return binder->dialect != RG_SQLITE;
    default:
        return false;
    }
}

/* The servers look for an expression's alias by the label of the name, which is not the name if it
 * is a whole item with an alias. They look for a column's by the name. */
static enum lookup_result find_item_from(struct binder *binder, const struct scope *origin,
                                         struct query *query, const struct expr *name,
                                         struct item **found)
{
    enum lookup_result result = find_item(binder, query, name->name.column, found);

    if (origin->clause != CLAUSE_SELECT || binder->dialect == RG_SQLITE ||
        (result != NOT_FOUND && item_column_name(*found).data != NULL))
        return result;

    const struct item *own = item_at(binder, origin->query, origin->bound_items);
    if (own->expr != name || !own->aliased)
        return result;
    if (find_item(binder, query, own->label, found) == FOUND &&
        item_column_name(*found).data == NULL)
        return FOUND;
    *found = NULL;
    return NOT_FOUND;
}

/* MariaDB 10.11 may crash when it plans the subquery's sort. It gives a wrong value in one without
 * tables that we keep from being folded. */
static bool misreads_window(const struct binder *binder, const struct query *subquery)
{
    return binder->dialect == RG_MARIADB &&
           (subquery->order_by != NULL ||
            (subquery->from == NULL && binder->check->request->allow_parameters));
}

static void refuse_outer_window(struct binder *binder, const struct expr *name,
                                const struct item *item)
{
    check_fail(binder->check, name->start, RG_NOT_SUPPORTED,
               "'%.*s' has a window function, so this subquery cannot use it",
               TEXT_ARGS(item->label));
    error_set_hint(binder->check->error, "Select it in a derived table, and use that column.");
}

/* A column that is grouped by goes before a select item of the same name. */
static NEVER_INLINE enum lookup_result resolve_in_select_list(struct binder *binder,
                                                              const struct scope *origin,
                                                              struct scope *scope,
                                                              struct expr *expr)
{
    bool has_columns = binder->dialect != RG_SQLITE && scope->query->kind == QUERY_SELECT;
    enum lookup_result result = NOT_FOUND;
    struct item *item = NULL;
    struct item *key = NULL;

    if (expr->name.qualifier == NULL)
        result = find_item_from(binder, origin, scope->query, expr, &item);
    if (result == NOT_FOUND && has_columns) {
        result = find_selected_column(binder, scope->query, expr, &item);
        key = item;
    }
    if (result == AMBIGUOUS)
        return result;

    struct item *grouped = NULL;
    enum lookup_result in_groups =
        has_columns ? find_group_key(binder, scope, expr, &grouped) : NOT_FOUND;
    if (in_groups == AMBIGUOUS && result == NOT_FOUND)
        return AMBIGUOUS;
    if (in_groups == FOUND && (item == NULL || !is_same_column(item->expr, grouped->expr)))
        key = grouped;
    if (key != NULL)
        replace_expr(expr, key->expr);
    else if (item != NULL && item->has_window && origin != scope &&
             misreads_window(binder, origin->query))
        refuse_outer_window(binder, expr, item);
    else if (item != NULL)
        refer_to_item(binder, scope, expr, item);
    return key != NULL ? FOUND : result;
}

/* `inner` is the scope that was searched before, or NULL. From the ON of a subquery in an ON,
 * MariaDB sees the tables outside that join too. */
static enum lookup_result resolve_in_sources(struct binder *binder, const struct scope *inner,
                                             const struct scope *scope, struct expr *expr)
{
    const struct qualifier *qualifier = expr->name.qualifier;
    bool sees_all = inner != NULL && inner->clause == CLAUSE_ON && scope->clause == CLAUSE_ON &&
                    binder->dialect == RG_MARIADB;
    struct source *first = sees_all ? scope->query->sources : scope->first;
    struct column column;
    enum lookup_result result =
        find_column(binder, first, scope->end, qualifier, expr->name.column, &column);

    if (result == FOUND && qualifier != NULL)
        set_column(expr, &column);
    else if (result == FOUND)
        set_bare_column(expr, &column);
    return result;
}

/* Tells the aggregates that the name stands in which scope it reads from. */
static void note_read(struct scope *from, struct scope *read)
{
    for (; from != read->outer; from = from->outer) {
        struct aggregate *aggregate = from->aggregate;
        from->reads_column = true;
        if (aggregate != NULL &&
            (aggregate->innermost == NULL || aggregate->innermost->level < read->level))
            aggregate->innermost = read;
    }
}

static bool is_selected_later(struct binder *binder, const struct scope *scope,
                              const struct expr *column)
{
    struct rg_text name = expr_column_name(column);
    struct item_search search = search_items(binder, scope->query, name);

    for (const struct item *item; (item = next_item(binder, &search)) != NULL;) {
        if (item->index >= scope->bound_items &&
            same_column_name(binder, item_column_name(item), name))
            return true;
    }
    return false;
}

/* A subquery's HAVING looks in the select list around it first, and fails if it finds the column in
 * a later item. It would there, since we qualify that item. `(SELECT column)` looks in FROM. On
 * MariaDB the error is left, as that nesting can spoil the values of other subqueries. */
static void avoid_later_items(struct binder *binder, const struct scope *scope, struct expr *expr)
{
    if (expr->kind != EXPR_COLUMN || !is_selected_later(binder, scope, expr))
        return;

    struct query *query = CHECK_NEW(binder->check, struct query);
    struct item *item = CHECK_NEW(binder->check, struct item);
    struct expr *column = CHECK_NEW(binder->check, struct expr);
    if (query == NULL || item == NULL || column == NULL || !count_copy(binder, expr))
        return;
    column->start = item->start = query->start = expr->start;
    column->end = item->end = expr->end;
    replace_expr(column, expr);
    item->expr = column;
    query->items = item;
    query->item_count = 1;
    replace_expr(expr, &(struct expr){ .kind = EXPR_SUBQUERY, .query = query });
}

/* In an ORDER BY after parentheses, some versions of MySQL see only the labels, and others the
 * columns first. */
static bool has_one_reading(struct binder *binder, const struct scope *scope,
                            const struct expr *expr)
{
    struct rg_text name = expr->name.column;
    struct column column;
    struct item *item;

    if (scope->clause != CLAUSE_ORDER_BY || !is_bare_name(expr) ||
        find_item(binder, scope->query, name, &item) != FOUND ||
        find_column(binder, scope->first, scope->end, NULL, name, &column) != FOUND ||
        is_column(item->expr, &column))
        return true;
    check_fail(binder->check, expr->start, RG_AMBIGUOUS_NAME,
               "'%.*s' is both a column and an alias, and MySQL's versions differ on which this is",
               TEXT_ARGS(name));
    error_set_hint(binder->check->error, "Move ORDER BY inside the parentheses.");
    return false;
}

/* From a name in the HAVING of `origin`: its own, and on MySQL those of a grouped HAVING. */
static bool hides_sources(const struct binder *binder, const struct scope *origin,
                          const struct scope *scope)
{
    return scope == origin || (binder->dialect == RG_MYSQL && scope->clause == CLAUSE_HAVING &&
                               (scope->query->group_by != NULL || scope->query->aggregated ||
                                scope->aggregate != NULL));
}

/* Outside an aggregate, the HAVING of MySQL and MariaDB sees only what is selected or grouped. */
static enum lookup_result resolve(struct binder *binder, struct scope *scope, struct expr *expr)
{
    bool in_having =
        scope->clause == CLAUSE_HAVING && scope->aggregate == NULL && binder->dialect != RG_SQLITE;
    const struct scope *inner = NULL;

    for (struct scope *at = scope; at != NULL && count_step(binder); inner = at, at = at->outer) {
        bool sees_items = sees_select_list(binder, at, at != scope);
        enum lookup_result result = NOT_FOUND;

        if (sees_items && at->query->sorted_outside && !has_one_reading(binder, at, expr))
            return AMBIGUOUS;
        if (in_having && sees_items)
            result = resolve_in_select_list(binder, scope, at, expr);
        if (result == NOT_FOUND && !(in_having && hides_sources(binder, scope, at)))
            result = resolve_in_sources(binder, inner, at, expr);
        if (result == NOT_FOUND && !in_having && sees_items)
            result = resolve_in_select_list(binder, scope, at, expr);
        if (result == AMBIGUOUS) {
            fail_ambiguous(binder, at, expr);
            return result;
        }
        if (result == FOUND) {
            note_read(scope, at);
            if (expr->kind == EXPR_COLUMN && expr->column.item != NULL)
                scope->has_subquery |=
                    expr->column.item->has_subquery && is_merged(binder, expr->column.source);
            if (in_having && at->clause == CLAUSE_SELECT && binder->dialect == RG_MYSQL)
                avoid_later_items(binder, at, expr);
            return result;
        }
    }
    return NOT_FOUND;
}

bool resolve_name(struct binder *binder, struct scope *scope, struct expr *expr)
{
    if (resolve(binder, scope, expr) != NOT_FOUND)
        return !is_failed(binder);
    if ((expr->flags & EXPR_DOUBLE_QUOTED) == 0 || expr->name.qualifier != NULL)
        return fail_no_column(binder, scope, expr);
    expr_set_value(expr, (struct rg_value){ RG_VALUE_TEXT, expr->name.column });
    return !is_failed(binder);
}

/* If so, `place` now reads it. */
static bool names_something(struct binder *binder, struct scope *scope, struct expr *place,
                            struct rg_text word)
{
    struct expr name = { .kind = EXPR_NAME,
                         .flags = place->flags,
                         .start = place->start,
                         .end = place->end,
                         .next = place->next,
                         .name.column = word };

    if (resolve(binder, scope, &name) != FOUND)
        return false;
    *place = name;
    return count_copy(binder, place);
}

bool resolve_truth(struct binder *binder, struct scope *scope, struct expr *expr)
{
    if (expr->kind == EXPR_BOOLEAN) {
        names_something(binder, scope, expr, expr->text);
        return !is_failed(binder);
    }

    struct expr *operand = CHECK_NEW(binder->check, struct expr);
    if (operand == NULL)
        return false;
    operand->start = operand->end = expr->end;
    if (names_something(binder, scope, operand,
                        expr->op == OP_IS_TRUE ? TEXT("TRUE") : TEXT("FALSE"))) {
        expr->op = OP_NULL_SAFE_EQUAL;
        expr->args->next = operand;
    }
    return !is_failed(binder);
}
