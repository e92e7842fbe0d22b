/* queries.c: the clauses of a query on information_schema. */
#include "plugin/metadata/translation.h"

struct typed_item {
    const struct item *item; /* its bytes are the key */
    struct value_type type;
};

static struct rg_text key_of(const struct item *const *item)
{
    return (struct rg_text){ (const char *)item, sizeof(const struct item *) };
}

static void set_item_type(struct translation *translation, const struct item *item,
                          struct value_type type)
{
    struct typed_item *typed = CHECK_NEW(translation->check, struct typed_item);

    if (typed == NULL)
        return;
    *typed = (struct typed_item){ item, type };
    if (!map_put(&translation->item_types, key_of(&typed->item), typed))
        check_out_of_memory(translation->check);
}

struct value_type type_of_item(struct translation *translation, const struct expr *reference,
                               const struct item *item)
{
    const struct typed_item *typed = map_get(&translation->item_types, key_of(&item));

    return typed != NULL ? typed->type
                         : refuse(translation, reference, TEXT("a forward reference"));
}

/* DISTINCT, sets and references to the item then need no collation of their own. */
static void finish_item(struct translation *translation, const struct item *item,
                        struct value_type type)
{
    struct check *check = translation->check;

    if (type.kind == VALUE_DECIMAL)
        wrap_in_call(check, item->expr, "round", new_integer(check, (int)type.scale));
    else
        make_sortable(translation, &(struct operand){ .expr = item->expr, .type = type });
    set_item_type(translation, item, type);
}

static void translate_source(struct translation *translation, struct source *source)
{
    if (source->kind == SOURCE_JOIN) {
        translate_source(translation, source->left);
        translate_source(translation, source->right);
        /* SQLite takes CROSS as an order to keep the tables as they stand. */
        if (source->join == JOIN_STRAIGHT || source->join == JOIN_CROSS)
            source->join = JOIN_INNER;
        if (source->on != NULL)
            translate_condition(translation, source->on);
    } else if (source->kind == SOURCE_FUNCTION || source->lateral) {
        refuse(translation, NULL, TEXT("JSON_TABLE or LATERAL"));
    } else if (source->kind == SOURCE_DERIVED) {
        translate_query(translation, source->query);
    }
}

static void translate_keys(struct translation *translation, struct expr *keys)
{
    for (struct expr *key = keys; key != NULL; key = key->next) {
        if (key->kind != EXPR_ITEM)
            make_sortable(translation, &(struct operand){
                                           .expr = key, .type = translate_expr(translation, key) });
    }
}

/* SQLite has no HAVING without groups, but its WHERE may name the items. */
static void move_having_to_where(struct translation *translation, struct query *query)
{
    if (query->windowed)
        refuse(translation, query->having, TEXT("HAVING with a window function"));
    if (query->where == NULL) {
        query->where = query->having;
    } else {
        wrap_in_operator(translation->check, query->where, OP_AND);
        chain(query->where->args, query->having);
    }
    query->having = NULL;
}

static void translate_select(struct translation *translation, struct query *query)
{
    if (query->from != NULL)
        translate_source(translation, query->from);
    for (const struct item *item = query->items; item != NULL; item = item->next)
        finish_item(translation, item, translate_expr(translation, item->expr));
    if (query->where != NULL)
        translate_condition(translation, query->where);
    for (const struct expr *key = query->group_by; key != NULL; key = key->next) {
        if (key->flags & EXPR_DESCENDING)
            refuse(translation, key, TEXT("GROUP BY ... DESC"));
    }
    translate_keys(translation, query->group_by);
    for (struct expr *window = query->windows; window != NULL; window = window->next)
        translate_expr(translation, window);
    if (query->having != NULL) {
        translate_expr(translation, query->having);
        if (query->group_by == NULL && !query->aggregated)
            move_having_to_where(translation, query);
    }
    query->straight_join = false;
}

static void give_column_types(struct translation *translation, const struct query *query,
                              const struct value_type *types)
{
    for (const struct query *arm = query->arms; arm != NULL; arm = arm->next)
        give_column_types(translation, arm, types);
    for (const struct item *item = query->items; item != NULL; item = item->next, types++) {
        if (query->kind == QUERY_SELECT && types->kind == VALUE_TEXT) {
            as_text(translation,
                    &(struct operand){ .expr = item->expr,
                                       .type = type_of_item(translation, NULL, item) });
            finish_item(translation, item, *types);
        } else {
            set_item_type(translation, item, *types);
        }
    }
}

static void translate_set(struct translation *translation, struct query *query)
{
    struct check *check = translation->check;
    struct value_type *types = check_alloc(check, query->item_count * sizeof *types);

    for (struct query *arm = query->arms; arm != NULL && !check->failed; arm = arm->next) {
        size_t index = 0;

        if (arm->set_op == SET_INTERSECT_ALL || arm->set_op == SET_EXCEPT_ALL)
            refuse(translation, NULL, TEXT("INTERSECT ALL or EXCEPT ALL"));
        /* MySQL takes INTERSECT first, and SQLite from left to right. */
        if (arm->set_op == SET_INTERSECT && arm != query->arms->next)
            refuse(translation, NULL, TEXT("INTERSECT after another set operator"));
        if (arm->item_count != query->item_count)
            check_fail(check, arm->start, RG_INVALID_QUERY,
                       "The used SELECT statements have a different number of columns");
        translate_query(translation, arm);
        for (const struct item *item = arm->items; item != NULL && !check->failed;
             item = item->next, index++)
            types[index] = merge_types(types[index], type_of_item(translation, NULL, item));
    }
    for (const struct expr *key = query->order_by; key != NULL; key = key->next) {
        if (key->kind != EXPR_ITEM)
            refuse(translation, key, TEXT("ordering a set by an expression"));
    }
    if (!check->failed)
        give_column_types(translation, query, types);
}

void translate_query(struct translation *translation, struct query *query)
{
    if (query->kind == QUERY_VALUES || query->rollup || query->with_ties)
        refuse(translation, NULL, TEXT("VALUES, WITH ROLLUP or WITH TIES"));
    for (struct cte *cte = query->ctes; cte != NULL; cte = cte->next) {
        if (cte->recursive)
            refuse(translation, NULL, TEXT("a recursive CTE"));
        translate_query(translation, cte->query);
    }
    if (translation->check->failed)
        return;
    if (query->kind == QUERY_SET)
        translate_set(translation, query);
    else
        translate_select(translation, query);
    translate_keys(translation, query->order_by);
}

/* (SELECT mysql_single_row(x) FROM (subquery)), where an aggregate cannot bind to an outer query.
 */
void demand_single_row(struct translation *translation, struct expr *subquery)
{
    struct check *check = translation->check;
    struct query *outer = CHECK_NEW(check, struct query);
    struct source *source = CHECK_NEW(check, struct source);
    struct item *item = CHECK_NEW(check, struct item);
    struct expr *value = CHECK_NEW(check, struct expr);

    if (check->failed)
        return;
    source->kind = SOURCE_DERIVED;
    source->owner = outer;
    source->name_id = ++check->generated_names;
    source->query = subquery->query;
    source->columns = subquery->query->items;
    value->kind = EXPR_COLUMN;
    value->column.source = source;
    value->column.item = source->columns;
    wrap_in_call(check, value, "mysql_single_row", NULL);
    *item = (struct item){ .expr = value, .name = TEXT("value") };
    *outer = (struct query){ .items = item, .item_count = 1, .from = source, .sources = source };
    set_item_type(translation, item, type_of_item(translation, subquery, source->columns));
    subquery->query = outer;
}
