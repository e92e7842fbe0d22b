/* survey.c: sorts the hazards of a query by when the server may run into them. */
#include "plugin/guard/survey.h"

#include "plugin/bind/bind.h"
#include "plugin/core/directory.h"
#include "plugin/guard/keys.h"
#include "plugin/guard/plan.h"

enum {
    MOST_COMPARED_GROUP_KEYS = 16,
    MOST_COMPARED_OUTPUTS = 100,
    MOST_SEMI_JOINED_TABLES = 16, /* near their limit on a join, the servers leave subqueries be */
};

void survey_note_outgrowing(struct survey *survey, uint32_t start)
{
    survey->may_outgrow = true;
    survey->outgrowing_at = start;
}

void survey_condition(struct survey *survey, const struct expr *condition)
{
    if (condition == NULL)
        return;
    survey->in_condition = true;

    struct shape shape = survey_expr(survey, condition);
    survey->early |= shape.hazards | survey_test(survey, (struct operand){ condition, shape });
    survey->in_condition = false;
}

/* One that both servers always turn into a join. SQLite computes it when a row first needs it. */
static bool is_semi_join(const struct survey *survey, const struct expr *condition)
{
    if (condition->kind != EXPR_OPERATOR || condition->op != OP_IN_QUERY ||
        (condition->flags & EXPR_NEGATED) != 0 || survey->check->dialect == RG_SQLITE)
        return false;

    const struct query *root = survey->root;
    const struct query *query = condition->args->next->query;
    size_t table_count = 0;
    for (const struct source *source = survey->check->tables;
         source != NULL && table_count <= MOST_SEMI_JOINED_TABLES; source = source->next_table)
        table_count++;
    return table_count <= MOST_SEMI_JOINED_TABLES && root->from != NULL && !root->straight_join &&
           is_single_table(query) && !query->straight_join && !query->aggregated &&
           !query->windowed && query->group_by == NULL && query->having == NULL &&
           query->order_by == NULL && query->limit == NULL && query->offset == NULL;
}

/* A joined table is read only for rows that have passed their filter, so it cannot stall on others.
 */
static void survey_root_condition(struct survey *survey, const struct expr *condition)
{
    if (condition != NULL && condition->kind == EXPR_OPERATOR && condition->op == OP_AND) {
        for (const struct expr *part = condition->args; part != NULL; part = part->next)
            survey_root_condition(survey, part);
        return;
    }
    if (condition != NULL && is_semi_join(survey, condition)) {
        survey->semi_join = condition->args->next;
        survey->has_loose_join = true;
    }
    survey_condition(survey, condition);
}

static unsigned survey_list(struct survey *survey, const struct expr *list)
{
    unsigned hazards = 0;

    for (; list != NULL; list = list->next)
        hazards |= survey_expr(survey, list).hazards;
    return hazards;
}

static void survey_source(struct survey *survey, struct source *source)
{
    switch (source->kind) {
    case SOURCE_JOIN:
        survey_source(survey, source->left);
        survey_source(survey, source->right);
        survey_condition(survey, source->on);
        survey->has_loose_join |= find_key_join(source).keyed == NULL;
        break;
    case SOURCE_FUNCTION:
        survey->early |= survey_list(survey, source->call);
        break;
    case SOURCE_DERIVED:
        survey_query(survey, source->query);
        break;
    case SOURCE_CTE:
    case SOURCE_TABLE:
        break;
    }
}

static bool is_group_key(const struct survey *survey, const struct query *query,
                         const struct expr *expr)
{
    const char *sql = survey->check->text.data;
    struct rg_text text = { sql + expr->start, expr->end - expr->start };

    for (const struct expr *key = query->group_by; key != NULL; key = key->next) {
        const struct expr *value = key->kind == EXPR_ITEM ? key->item->expr : key;
        if (value == expr)
            return true;
        if (value->kind == EXPR_COLUMN && expr->kind == EXPR_COLUMN) {
            if (value->column.source == expr->column.source &&
                (value->column.index == expr->column.index ||
                 (column_is_key(value) && !value->column.declared->nullable)))
                return true;
        } else if (value->kind == expr->kind && value->end - value->start == text.len &&
                   memcmp(sql + value->start, text.data, text.len) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether a group has one value for it. Of several, servers may take the first that they read. */
static bool is_settled(const struct survey *survey, const struct query *query,
                       const struct expr *expr)
{
    if (expr->kind == EXPR_CALL && call_is_aggregate(expr))
        return true;
    if (expr->kind == EXPR_WORDS || is_group_key(survey, query, expr))
        return true;
    for (const struct expr *operand = expr->args; operand != NULL; operand = operand->next) {
        if (!is_settled(survey, query, operand))
            return false;
    }
    return expr->kind != EXPR_COLUMN && expr->kind != EXPR_SUBQUERY;
}

static bool groups_are_settled(const struct survey *survey, const struct query *query)
{
    size_t key_count = 0;

    for (const struct expr *key = query->group_by; key != NULL; key = key->next) {
        if (++key_count > MOST_COMPARED_GROUP_KEYS)
            return false;
    }
    for (const struct item *item = query->items; item != NULL; item = item->next) {
        if (!is_settled(survey, query, item->expr))
            return false;
    }
    for (const struct expr *key = query->order_by; key != NULL; key = key->next) {
        if (!is_settled(survey, query, key))
            return false;
    }
    return query->having == NULL || is_settled(survey, query, query->having);
}

/* Returns the hazards of the select list. */
static unsigned survey_items(struct survey *survey, struct query *query)
{
    unsigned hazards = 0;

    for (struct item *item = query->items; item != NULL; item = item->next) {
        struct shape shape = survey_expr(survey, item->expr);
        if (notes_of(survey->check, item) != NULL)
            item->notes->shape = shape;
        hazards |= shape.hazards;
        survey->order_matters |= query->distinct && shape.forged;
    }
    return hazards;
}

/* DISTINCT keeps the first row that it reads, and so that row's value for any other sort key. */
static bool sorts_by_outputs(const struct query *query)
{
    for (const struct expr *key = query->order_by; key != NULL; key = key->next) {
        const struct item *item = key->kind == EXPR_COLUMN ? query->items : NULL;
        while (item != NULL && !is_same_column(item->expr, key))
            item = item->index < MOST_COMPARED_OUTPUTS ? item->next : NULL;
        if (item == NULL && key->kind != EXPR_ITEM)
            return false;
    }
    return true;
}

static void survey_select(struct survey *survey, struct query *query)
{
    bool is_root = query == survey->root;

    if (query->from != NULL)
        survey_source(survey, query->from);

    unsigned output = survey_items(survey, query);
    unsigned sorting = survey_list(survey, query->windows) | survey_list(survey, query->order_by);
    for (const struct expr *key = query->group_by; key != NULL; key = key->next) {
        struct shape shape = survey_expr(survey, key);
        sorting |= shape.hazards;
        survey->order_matters |= shape.forged;
    }
    if (query->distinct || query->windowed)
        sorting |= output;
    *(is_root ? &survey->output : &survey->early) |= output;
    *(is_root ? &survey->sorting : &survey->early) |= sorting;
    if (is_root)
        survey_root_condition(survey, query->where);
    else
        survey_condition(survey, query->where);
    survey_condition(survey, query->having);
    survey->order_matters |= query->windowed || (query->distinct && !sorts_by_outputs(query));
    if (query->aggregated || query->group_by != NULL)
        survey->order_matters |= !groups_are_settled(survey, query);
}

static void merge_arm(struct survey *survey, struct query *set, const struct query *arm)
{
    const struct item *from = arm->items;

    for (struct item *to = set->items; to != NULL && from != NULL; to = to->next) {
        if (to->notes == NULL || from->notes == NULL)
            return;

        struct shape *shape = &to->notes->shape;
        bool forged = shape->forged || from->notes->shape.forged;
        *shape = shape_of_either(*shape, from->notes->shape);
        shape->forged = forged;
        survey->early |= survey->check->dialect == RG_SQLITE ? 0U : shape->hazards;
        survey->order_matters |= forged && arm->set_op != SET_UNION_ALL;
        from = from->next;
    }
}

static void survey_set(struct survey *survey, struct query *query)
{
    for (struct query *arm = query->arms; arm != NULL; arm = arm->next) {
        survey_query(survey, arm);
        if (arm != query->arms)
            merge_arm(survey, query, arm);
    }
    survey->early |= survey_list(survey, query->order_by);
}

void survey_query(struct survey *survey, struct query *query)
{
    const struct query *outer = survey->current;
    bool in_condition = survey->in_condition;

    if (survey->query_count++ == 0)
        survey->root = query;
    survey->current = query;
    survey->in_condition = false;
    for (struct cte *cte = query->ctes; cte != NULL; cte = cte->next) {
        survey->early |= cte->recursive ? HAZARD_STALLS | HAZARD_FAILS : 0U;
        if (cte->recursive && survey->check->dialect == RG_MARIADB)
            survey_note_outgrowing(survey, cte->start);
        survey_query(survey, cte->query);
    }
    if (query->kind == QUERY_SELECT)
        survey_select(survey, query);
    else if (query->kind == QUERY_SET)
        survey_set(survey, query);
    else
        survey->early |= survey_list(survey, query->rows);
    survey->early |= survey_list(survey, query->limit) | survey_list(survey, query->offset);
    survey->order_matters |=
        query->with_ties ||
        (query != survey->root && (query->limit != NULL || query->order_by != NULL));
    survey->current = outer;
    survey->in_condition = in_condition;
}
