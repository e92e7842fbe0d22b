/* query.c: binds the clauses of a query, in the order in which they come into each other's sight.
 */
#include "plugin/bind/binder.h"

enum {
    BASE_STEPS = 4 * 1000 * 1000,
    STEPS_PER_BYTE = 32,
    CALLS_PER_QUERY = 10,
    MAX_COLUMNS = UINT16_MAX, /* all that the protocol can describe */
};

static bool bind_clause(struct binder *binder, struct scope *scope, enum clause clause,
                        struct expr *list)
{
    scope->clause = clause;
    return list == NULL || bind_list(binder, scope, list);
}

bool prepare_items(struct binder *binder, struct query *query)
{
    if (query->item_count > 0)
        return true;
    for (struct item *item = query->items; item != NULL; item = item->next) {
        item->index = query->item_count++;
        label_item(binder, item);
    }
    if (query->item_count > MAX_COLUMNS)
        check_fail(binder->check, query->start, RG_TOO_COMPLEX,
                   "a SELECT may have at most %d columns", MAX_COLUMNS);
    return !is_failed(binder);
}

static bool bind_items(struct binder *binder, struct scope *scope)
{
    scope->clause = CLAUSE_SELECT;
    for (struct item *item = scope->query->items; item != NULL; item = item->next) {
        size_t nodes = binder->nodes;
        const struct late_window *windows = scope->late_windows;
        scope->has_subquery = scope->reads_column = false;
        if (!bind_expr(binder, scope, item->expr))
            return false;
        item->has_subquery = scope->has_subquery;
        item->has_window = scope->late_windows != windows;
        if (scope->has_subquery && scope->reads_column && binder->dialect == RG_MYSQL)
            scope->query->unmergeable = true;
        relabel_item(binder, item);
        item->weight = (uint32_t)(binder->nodes - nodes);
        scope->bound_items++;
    }
    return scope->late_windows == NULL || bind_late_windows(binder, scope);
}

static bool bind_select(struct binder *binder, struct scope *scope)
{
    struct query *query = scope->query;

    if (query->from != NULL && !bind_from(binder, scope))
        return false;
    if (!expand_stars(binder, query) || !prepare_items(binder, query) || !bind_items(binder, scope))
        return false;
    if (binder->dialect == RG_SQLITE && query->from != NULL &&
        !bind_late_conditions(binder, scope, query->from))
        return false;
    return bind_clause(binder, scope, CLAUSE_WHERE, query->where) &&
           bind_keys(binder, scope, CLAUSE_GROUP_BY, query->group_by) &&
           bind_clause(binder, scope, CLAUSE_HAVING, query->having) &&
           bind_clause(binder, scope, CLAUSE_WINDOW, query->windows);
}

static NEVER_INLINE bool bind_values(struct binder *binder, struct scope *scope)
{
    struct query *query = scope->query;
    struct item **end = &query->items;

    for (struct expr *value = query->rows->args; value != NULL; value = value->next) {
        struct item *item = CHECK_NEW(binder->check, struct item);
        if (item == NULL)
            return false;
        *item = (struct item){
            .expr = value, .start = value->start, .end = value->end, .index = query->item_count++
        };
        label_value(binder, item);
        *end = item;
        end = &item->next;
    }
    for (const struct expr *row = query->rows; row != NULL; row = row->next) {
        size_t count = 0;
        for (const struct expr *value = row->args; value != NULL; value = value->next)
            count++;
        if (count == 0 || count != query->item_count)
            return fail_invalid(binder, row->start, 1136,
                                "all rows of VALUES must have the same number of values");
    }
    if (!bind_clause(binder, scope, CLAUSE_FROM, query->rows))
        return false;
    scope->bound_items = query->item_count;
    return true;
}

/* The items of the first arm stand for those of all. */
static void add_weights(struct item *items, const struct query *arm)
{
    for (const struct item *item = arm->items; item != NULL; item = item->next) {
        if (item->weight > items->weight)
            items->weight = item->weight;
        items = items->next;
    }
}

static bool bind_set(struct binder *binder, struct scope *scope)
{
    struct query *query = scope->query;
    struct query *first = query->arms;

    if (!bind_inner_query(binder, scope->outer, first))
        return false;
    query->items = first->items;
    query->item_count = scope->bound_items = first->item_count;
    for (struct query *arm = first->next; arm != NULL; arm = arm->next) {
        if (!bind_inner_query(binder, scope->outer, arm))
            return false;
        if (arm->item_count != first->item_count)
            return fail_invalid(binder, arm->start, 1222,
                                "each SELECT of a set operation must have the same number of "
                                "columns: the first has %u, and this one has %u",
                                first->item_count, arm->item_count);
        add_weights(first->items, arm);
    }
    if (query->order_by != NULL && first->next != NULL && binder->dialect == RG_MARIADB)
        label_as_cte(binder, query);
    return true;
}

/* No column is in sight of SQLite's expressions here. */
static bool bind_limit(struct binder *binder, struct query *query)
{
    struct scope scope = { .query = query };

    return bind_clause(binder, &scope, CLAUSE_LIMIT, query->limit) &&
           bind_clause(binder, &scope, CLAUSE_LIMIT, query->offset);
}

static bool bind_body(struct binder *binder, struct scope *outer, struct query *query)
{
    struct scope scope = { .outer = outer,
                           .query = query,
                           .level = outer != NULL ? outer->level + 1 : 0 };
    bool bound = query->kind == QUERY_SELECT ? bind_select(binder, &scope)
                 : query->kind == QUERY_SET  ? bind_set(binder, &scope)
                                             : bind_values(binder, &scope);

    return bound && bind_keys(binder, &scope, CLAUSE_ORDER_BY, query->order_by) &&
           bind_limit(binder, query);
}

bool bind_inner_query(struct binder *binder, struct scope *outer, struct query *query)
{
    struct with with = { .outer = binder->with, .query = query, .scope = outer };
    bool bound;

    binder->depth += CALLS_PER_QUERY;
    if (query->ctes == NULL) {
        bound = bind_body(binder, outer, query);
    } else {
        binder->with = &with;
        bound = bind_ctes(binder, &with) && bind_body(binder, outer, query) &&
                settle_unread_ctes(binder, query);
        binder->with = with.outer;
    }
    binder->depth -= CALLS_PER_QUERY;
    return bound && !is_failed(binder);
}

static struct binder new_binder(struct check *check, struct rg_text aliases[MOST_KEPT_ALIASES])
{
    const struct rg_catalog *catalog = &check->directory->catalog;

    return (struct binder){
        .check = check,
        .dialect = check->dialect,
        .column_case = name_case_of_columns(catalog),
        .table_case = name_case_of_tables(catalog),
        .schema = text_of(check->request->schema),
        .last_table = &check->tables,
        .steps = BASE_STEPS + STEPS_PER_BYTE * (int64_t)check->text.len,
        .aliases = aliases,
    };
}

bool bind_query(struct check *check, struct query *query)
{
    struct rg_text aliases[MOST_KEPT_ALIASES];
    struct binder binder = new_binder(check, aliases);

    return bind_inner_query(&binder, NULL, query) && describe_statement(check, query);
}

struct query *bind_condition(struct check *check, const struct directory_table *table,
                             struct expr *condition)
{
    struct rg_text aliases[MOST_KEPT_ALIASES];
    struct binder binder = new_binder(check, aliases);
    struct query *query = CHECK_NEW(check, struct query);
    struct source *source = CHECK_NEW(check, struct source);

    if (query == NULL || source == NULL)
        return NULL;
    source->name = source->alias = text_of(table->table->name);
    source->owner = query;
    aliases[binder.alias_count++] = source->alias;
    *query = (struct query){ .from = source, .sources = source, .where = condition };

    struct scope scope = { .query = query, .first = source };
    if (!adopt_table(&binder, source, table) ||
        !bind_clause(&binder, &scope, CLAUSE_WHERE, condition))
        return NULL;
    return check->failed ? NULL : query;
}
