#include "plugin/guard/join_fence.h"

#include "plugin/core/directory.h"
#include "plugin/guard/fence.h"
#include "plugin/guard/keys.h"
#include "plugin/guard/order.h"
#include "plugin/guard/survey.h"
#include "plugin/guard/table_guard.h"

enum {
    MOST_COLUMNS = 500, /* well below what a temporary table may have */
    MOST_LINKS = 256,
};

/* An AND that is being gathered. */
struct conjunction {
    struct expr *root;
    struct expr *last;
};

/* The two halves are made of copies, so that the query is as it was if they are given up. */
struct split {
    struct check *check;
    struct query *inner;
    struct source *joined; /* `inner`, as a derived table */
    struct conjunction inside;
    struct conjunction outside;
    const struct expr *links[MOST_LINKS]; /* the equalities inside that join on a key */
    size_t link_count;
    bool is_selective;
    bool is_given_up;
};

/* Takes an expression without subqueries. NULL if out of memory. */
static struct expr *copy_of(struct check *check, const struct expr *expr)
{
    struct expr *copy = CHECK_NEW(check, struct expr);

    if (copy == NULL)
        return NULL;
    *copy = *expr;
    copy->next = NULL;

    struct expr **end = &copy->args;
    for (const struct expr *operand = expr->args; operand != NULL; operand = operand->next) {
        *end = copy_of(check, operand);
        if (*end == NULL)
            return NULL;
        end = &(*end)->next;
    }
    return copy;
}

static void conjoin(struct check *check, struct conjunction *all, const struct expr *condition)
{
    struct expr *copy = copy_of(check, condition);

    if (all->root == NULL)
        all->root = CHECK_NEW(check, struct expr);
    if (copy == NULL || all->root == NULL)
        return;
    if (all->last == NULL)
        *all->root = (struct expr){ .kind = EXPR_OPERATOR, .op = OP_AND, .args = copy };
    else
        all->last->next = copy;
    all->last = copy;
}

static bool is_no_alias(void *context, struct expr *expr, enum clause clause)
{
    (void)context;
    (void)clause;
    return expr->kind != EXPR_ITEM;
}

/* Adds each operand of the ANDs that cannot fail to `inside`. Others go outside if they may. */
static void split_condition(struct split *split, struct expr *condition, struct conjunction *inside,
                            bool may_move)
{
    struct survey survey = { .check = split->check };
    struct visitor aliases = { .expr = is_no_alias };

    if (condition == NULL)
        return;
    if (condition->kind == EXPR_OPERATOR && condition->op == OP_AND) {
        for (struct expr *part = condition->args; part != NULL; part = part->next)
            split_condition(split, part, inside, may_move);
    } else if (is_safe_condition(&survey, condition) &&
               visit_expr(condition, CLAUSE_WHERE, &aliases)) {
        conjoin(split->check, inside, condition);
        split->is_selective |= survey.condition_has_constant;
        if (split->link_count < MOST_LINKS && equates_key(condition))
            split->links[split->link_count++] = condition;
    } else {
        conjoin(split->check, &split->outside, condition);
        split->is_given_up |= !may_move || could_use_index(condition);
    }
}

/* The condition of an inner join means the same in WHERE, unless its rows `may_be_missing`. */
static struct source *split_joins(struct split *split, struct source *tree, bool may_be_missing)
{
    struct source *copy = tree->kind == SOURCE_JOIN ? CHECK_NEW(split->check, struct source) : NULL;
    struct conjunction on = { 0 };

    if (copy == NULL)
        return tree;

    bool keeps_left = tree->join == JOIN_LEFT || tree->join == JOIN_FULL;
    bool keeps_right = tree->join == JOIN_RIGHT || tree->join == JOIN_FULL;
    *copy = *tree;
    copy->left = split_joins(split, tree->left, may_be_missing || keeps_right);
    copy->right = split_joins(split, tree->right, may_be_missing || keeps_left);
    split_condition(split, tree->on, &on, !may_be_missing && !keeps_left && !keeps_right);
    copy->on = on.root;
    return copy;
}

static bool links(const struct expr *equality, const struct source *a, const struct source *b)
{
    const struct source *left = equality->args->column.source;
    const struct source *right = equality->args->next->column.source;

    return (left == a && right == b) || (left == b && right == a);
}

/* All rows of the join are stored, so it must not be one that only the rest of the query bounds. */
static bool is_bounded(const struct split *split)
{
    const struct source *first = split->inner->sources;

    for (const struct source *source = first->next; source != NULL; source = source->next) {
        bool is_linked = false;
        for (const struct source *earlier = first; earlier != source; earlier = earlier->next) {
            for (size_t i = 0; i < split->link_count && !is_linked; i++)
                is_linked = links(split->links[i], earlier, source);
        }
        if (!is_linked)
            return false;
    }
    return true;
}

/* The item of the inner query that selects `value`. NULL if there can be no more. */
static struct item *item_for(struct split *split, const struct expr *value)
{
    struct item **end = &split->inner->items;

    for (; *end != NULL; end = &(*end)->next) {
        if (is_same_column((*end)->expr, value))
            return *end;
    }

    struct expr *copy = copy_of(split->check, value);
    if (copy != NULL && split->inner->item_count < MOST_COLUMNS)
        *end = CHECK_NEW(split->check, struct item);
    if (*end != NULL)
        **end = (struct item){ .expr = copy, .index = split->inner->item_count++ };
    return *end;
}

static bool select_column(void *context, struct expr *expr, enum clause clause)
{
    (void)clause;
    return expr->kind != EXPR_COLUMN || item_for(context, expr) != NULL;
}

static bool redirect_column(void *context, struct expr *expr, enum clause clause)
{
    struct split *split = context;

    (void)clause;
    if (expr->kind == EXPR_COLUMN && expr->column.source != split->joined) {
        struct item *item = item_for(split, expr);
        expr->column.source = split->joined;
        expr->column.index = item->index;
        expr->column.declared = NULL;
        expr->column.item = item;
    }
    return true;
}

static bool is_no_search(void *context, struct expr *expr, enum clause clause)
{
    (void)context;
    (void)clause;
    return expr->kind != EXPR_OPERATOR || expr->op != OP_MATCH;
}

static bool has_fit_tables(const struct check *check, const struct query *select)
{
    bool any_hides_rows = false;

    for (const struct source *source = select->sources; source != NULL; source = source->next) {
        if (source->kind != SOURCE_TABLE)
            return false;

        const struct guard *guard = source->table->guard;
        const struct source_plan *plan = source->guard_plan;
        if (guard != NULL &&
            (plan->fenced || guard->is_ordered || (guard->hazards & telling_hazards(check)) != 0))
            return false;
        any_hides_rows |= guard_hides_rows(guard);
    }
    return any_hides_rows;
}

/* Sets `outer` to what stays outside the fence. False if that, or the inside, would not do. */
static bool split_select(struct split *split, struct query *select, struct query *outer)
{
    static const struct expr one = { .kind = EXPR_NUMBER, .text = { "1", 1 } };
    struct check *check = split->check;
    struct query *inner = split->inner;
    struct visitor selector = { .context = split, .expr = select_column };
    struct survey survey = { .check = check };

    *inner = (struct query){ .sources = select->sources, .straight_join = select->straight_join };
    inner->from = split_joins(split, select->from, false);
    split_condition(split, select->where, &split->inside, true);
    inner->where = split->inside.root;
    *outer = *select;
    outer->from = NULL;
    outer->where = split->outside.root;
    if (split->is_given_up || !split->is_selective || !is_bounded(split) ||
        could_use_index(outer->having) || !visit_query(outer, &selector) ||
        (inner->items == NULL && item_for(split, &one) == NULL))
        return false;
    survey_query(&survey, inner);
    return !check->failed && ((survey.early | survey.output) & telling_hazards(check)) == 0 &&
           choose_tie_break(check, inner) != TIES_UNBREAKABLE;
}

static struct expr *new_number(struct check *check, struct rg_text digits)
{
    return copy_of(check, &(struct expr){ .kind = EXPR_NUMBER, .text = digits });
}

static void set_endless_limit(struct check *check, struct query *query)
{
    bool is_sqlite = check->dialect == RG_SQLITE;

    query->limit = new_number(check, is_sqlite ? TEXT(SQLITE_FENCE_LIMIT) : TEXT(FENCE_LIMIT));
    query->offset = is_sqlite ? new_number(check, TEXT(SQLITE_FENCE_OFFSET)) : NULL;
}

void fence_join(struct check *check, struct query *select, bool needs_veil)
{
    struct visitor searches = { .expr = is_no_search };
    struct query outer;

    if (!is_flat_select(select) || !has_fit_tables(check, select) ||
        !visit_query(select, &searches))
        return;

    struct split split = { .check = check,
                           .inner = CHECK_NEW(check, struct query),
                           .joined = CHECK_NEW(check, struct source) };
    struct visitor redirector = { .context = &split, .expr = redirect_column };
    if (check->failed || !split_select(&split, select, &outer))
        return;

    *split.joined = (struct source){ .kind = SOURCE_DERIVED,
                                     .alias = TEXT("joined"),
                                     .name_id = ++check->generated_names,
                                     .owner = select,
                                     .query = split.inner,
                                     .columns = split.inner->items };
    visit_query(&outer, &redirector);
    *select = outer;
    select->from = select->sources = split.joined;
    for (struct source *source = split.inner->sources; source != NULL; source = source->next) {
        source->owner = split.inner;
        if (source->table->guard != NULL)
            ((struct source_plan *)source->guard_plan)->enclosed = true;
    }
    break_ties(check, split.inner, choose_tie_break(check, split.inner));
    set_endless_limit(check, split.inner);
    split.inner->is_veiled = needs_veil;
}
