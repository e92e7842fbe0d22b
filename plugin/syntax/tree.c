#include "plugin/syntax/tree.h"

const char *const plan_words[PLAN_WORD_COUNT] = {
    [PLAN_BUFFER_RESULT] = "SQL_BUFFER_RESULT",
    [PLAN_BIG_RESULT] = "SQL_BIG_RESULT",
    [PLAN_SMALL_RESULT] = "SQL_SMALL_RESULT",
};

static bool visit_roots(struct expr *list, enum clause clause, const struct visitor *visitor)
{
    for (struct expr *expr = list; expr != NULL; expr = expr->next) {
        if (!visitor->expr(visitor->context, expr, clause))
            return false;
    }
    return true;
}

static bool visit_derived_tables(struct source *source, const struct visitor *visitor)
{
    if (source->kind == SOURCE_JOIN)
        return visit_derived_tables(source->left, visitor) &&
               visit_derived_tables(source->right, visitor);
    return source->kind != SOURCE_DERIVED || visitor->query(visitor->context, source->query);
}

static bool visit_inner_queries(struct query *query, const struct visitor *visitor)
{
    for (struct cte *cte = query->ctes; cte != NULL; cte = cte->next) {
        if (!visitor->query(visitor->context, cte->query))
            return false;
    }
    for (struct query *arm = query->arms; arm != NULL; arm = arm->next) {
        if (!visitor->query(visitor->context, arm))
            return false;
    }
    return query->from == NULL || visit_derived_tables(query->from, visitor);
}

static bool visit_sources(struct source *source, const struct visitor *visitor)
{
    return visitor->source(visitor->context, source) &&
           (source->kind != SOURCE_JOIN ||
            (visit_sources(source->left, visitor) && visit_sources(source->right, visitor)));
}

static bool visit_roots_in_from(struct source *source, const struct visitor *visitor)
{
    if (source->kind == SOURCE_JOIN)
        return visit_roots_in_from(source->left, visitor) &&
               visit_roots_in_from(source->right, visitor) &&
               visit_roots(source->on, CLAUSE_ON, visitor);
    return source->kind != SOURCE_FUNCTION || visit_roots(source->call, CLAUSE_FROM, visitor);
}

static bool visit_own_roots(struct query *query, const struct visitor *visitor)
{
    /* The items of a set or of VALUES only point to expressions that stand elsewhere. */
    for (struct item *item = query->kind == QUERY_SELECT ? query->items : NULL; item != NULL;
         item = item->next) {
        if (!visitor->expr(visitor->context, item->expr, CLAUSE_SELECT))
            return false;
    }
    return visit_roots(query->rows, CLAUSE_SELECT, visitor) &&
           (query->from == NULL || visit_roots_in_from(query->from, visitor)) &&
           visit_roots(query->where, CLAUSE_WHERE, visitor) &&
           visit_roots(query->group_by, CLAUSE_GROUP_BY, visitor) &&
           visit_roots(query->having, CLAUSE_HAVING, visitor) &&
           visit_roots(query->windows, CLAUSE_WINDOW, visitor) &&
           visit_roots(query->order_by, CLAUSE_ORDER_BY, visitor) &&
           visit_roots(query->limit, CLAUSE_LIMIT, visitor) &&
           visit_roots(query->offset, CLAUSE_LIMIT, visitor);
}

bool visit_children(struct query *query, const struct visitor *visitor)
{
    return (visitor->query == NULL || visit_inner_queries(query, visitor)) &&
           (visitor->source == NULL || query->from == NULL ||
            visit_sources(query->from, visitor)) &&
           (visitor->expr == NULL || visit_own_roots(query, visitor));
}

static bool descend_into_expr(void *visitor, struct expr *expr, enum clause clause)
{
    return visit_expr(expr, clause, visitor);
}

static bool descend_into_query(void *visitor, struct query *query)
{
    return visit_query(query, visitor);
}

static bool pass_on_source(void *context, struct source *source)
{
    const struct visitor *visitor = context;

    return visitor->source(visitor->context, source);
}

bool visit_query(struct query *query, const struct visitor *visitor)
{
    struct visitor descent = {
        .context = (void *)visitor,
        .expr = descend_into_expr,
        .source = visitor->source != NULL ? pass_on_source : NULL,
        .query = descend_into_query,
    };

    return (visitor->query == NULL || visitor->query(visitor->context, query)) &&
           visit_children(query, &descent);
}

bool visit_expr(struct expr *expr, enum clause clause, const struct visitor *visitor)
{
    if (visitor->expr != NULL && !visitor->expr(visitor->context, expr, clause))
        return false;
    for (struct expr *child = expr->args; child != NULL; child = child->next) {
        if (!visit_expr(child, clause, visitor))
            return false;
    }
    return expr->kind != EXPR_SUBQUERY || visit_query(expr->query, visitor);
}

void expr_set_value(struct expr *expr, struct rg_value value)
{
    if (value.type == RG_VALUE_TEXT)
        expr->kind = EXPR_STRING;
    else if (value.type == RG_VALUE_INTEGER || value.type == RG_VALUE_DECIMAL)
        expr->kind = EXPR_NUMBER;
    else
        expr->kind = EXPR_NULL;
    expr->op = OP_NONE;
    expr->args = NULL;
    expr->text = value.text;
    expr->prefix = (struct rg_text){ NULL, 0 };
}
