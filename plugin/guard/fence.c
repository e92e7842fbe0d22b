#include "plugin/guard/fence.h"

#include "plugin/core/directory.h"
#include "plugin/guard/keys.h"
#include "plugin/guard/order.h"
#include "plugin/guard/survey.h"
#include "plugin/guard/table_guard.h"

enum {
    /* On one row, so few cannot fill the server's list of warnings. */
    FEW_NODES = 64
};

/* What the statement's guards have in common. */
struct guards {
    unsigned hazards;
    bool all_plain;
    bool any_ordered;
    bool any_hides_plan;
    bool any_telling_order;
};

/* Its rows may arrive in the order of another table, or of the hidden column that joins the two. */
static bool has_joining_filter(const struct guard *guard)
{
    return guard->filter != NULL && !guard->is_plain && !guard->stored->is_view;
}

static struct guards sum_guards(const struct check *check)
{
    struct guards sum = { .all_plain = true };

    for (const struct source *source = check->tables; source != NULL; source = source->next_table) {
        const struct guard *guard = source->table->guard;
        if (!guard_hides_rows(guard))
            continue;
        sum.hazards |= guard->hazards;
        sum.all_plain &= guard->is_plain;
        sum.any_ordered |= guard->is_ordered;
        sum.any_telling_order |= has_joining_filter(guard) || guard->hides_order;
        sum.any_hides_plan |= guard_hides_plan(guard) || guard->hides_order;
    }
    return sum;
}

unsigned telling_hazards(const struct check *check)
{
    return HAZARD_ERRORS | HAZARD_STALLS | (check->statement->server_may_cut ? HAZARD_WARNS : 0U);
}

/* A text key that is compared with a number, as a parameter may be, matches many rows. */
static bool names_one_value(const struct check *check, const struct expr *condition)
{
    bool column_is_first = condition->args->kind == EXPR_COLUMN;
    const struct expr *column = column_is_first ? condition->args : condition->args->next;
    const struct expr *value = column_is_first ? condition->args->next : condition->args;
    enum value_type type = shape_of_column(check->dialect, column->column.declared).type;

    if (condition->op != OP_EQUAL)
        return false;
    if (check->dialect == RG_SQLITE || type == TYPE_INTEGER)
        return true;
    return value->kind == EXPR_STRING || (value->kind == EXPR_BYTES && type == TYPE_BYTES);
}

static bool names_one_row(const struct check *check, struct conditions lookup)
{
    for (size_t i = 0; i < lookup.count; i++) {
        if (!names_one_value(check, lookup.conditions[i]))
            return false;
    }
    return lookup.count > 0;
}

static bool outputs_an_aggregate(const struct query *query)
{
    for (const struct item *item = query->items; item != NULL; item = item->next) {
        if (item->notes != NULL && item->notes->shape.aggregated)
            return true;
    }
    return false;
}

/* Which error comes would tell which row was read first. SQLite's estimates ignore the values that
 * a condition names, so they say little of hidden rows. */
static bool may_fail_in_two_ways(const struct survey *survey, enum tie_break how, bool sorts_late)
{
    bool outputs_in_order = how == TIES_BY_PRIMARY_KEYS && sorts_late;
    unsigned unordered =
        survey->sorting | survey->grouped | (outputs_in_order ? 0 : survey->output);

    return survey->check->dialect != RG_SQLITE && (unordered & HAZARD_FAILS) != 0;
}

/*
 * For a statement whose plan the agent can steer. Returns false if the plan would still show, in
 * the order of rows or in which of them a failing expression is run on before LIMIT is reached.
 */
static bool hide_plan(const struct survey *survey, struct query *query, bool sorts_late)
{
    unsigned telling = telling_hazards(survey->check) & ~(unsigned)HAZARD_STALLS;
    enum tie_break how = choose_tie_break(survey->check, query);
    bool is_one_group = query->aggregated && query->group_by == NULL;
    bool may_tell = ((survey->output | survey->sorting | survey->grouped) & telling) != 0;

    if (survey->order_matters || how == TIES_UNBREAKABLE ||
        may_fail_in_two_ways(survey, how, sorts_late))
        return false;
    if (may_tell && !is_one_group) {
        /* To sort by an aggregate, every plan computes every group. From one table, the servers
         * compute the select list only for the rows that they send. */
        if (how != TIES_IMPOSSIBLE && outputs_an_aggregate(query))
            how = TIES_BY_OUTPUTS;
        else if (how != TIES_BY_PRIMARY_KEYS || !sorts_late || survey->check->dialect == RG_SQLITE)
            return false;
    }
    if (how == TIES_BY_OUTPUTS && !sorts_late &&
        (survey->output & telling_hazards(survey->check)) != 0)
        return false;
    break_ties(survey->check, query, how);
    return true;
}

/* With a second subquery, the server could join the first and run the other for its hidden rows. */
static bool has_one_subquery(const struct survey *survey, const struct query *query)
{
    /* Whether MariaDB's NOT IN notices a NULL can depend on its plan. */
    if (survey->has_in_subquery && survey->check->dialect != RG_SQLITE)
        return false;
    for (const struct source *source = query->sources; source != NULL; source = source->next) {
        if (source->kind != SOURCE_TABLE)
            return false;
    }
    return survey->query_count == 2 && query->kind == QUERY_SELECT && query->ctes == NULL;
}

enum fencing choose_fencing(struct check *check, struct query *query)
{
    struct guards guards = sum_guards(check);
    struct survey survey = { .check = check };
    unsigned telling = telling_hazards(check);

    survey_query(&survey, query);

    bool is_single = survey.query_count == 1 && query->from->kind == SOURCE_TABLE;
    bool is_one_row =
        is_single && guards.all_plain && names_one_row(check, find_lookup(check, query->from));
    /* Otherwise the server may sort one table's rows before the others have dropped any. */
    bool sorts_late = is_single && guards.all_plain;
    if (is_one_row && survey.node_count <= FEW_NODES &&
        check->statement->suspicion != RG_SUSPECT_ANY_WARNING)
        telling &= ~(unsigned)HAZARD_WARNS;
    unsigned hazards =
        (survey.early | guards.hazards | (sorts_late ? 0 : survey.sorting)) & telling;
    enum fencing least = hazards == 0 ? FENCE_NONE : FENCE_OUTER;
    if (hazards != 0 &&
        (hazards != HAZARD_STALLS || !guards.all_plain || !has_one_subquery(&survey, query)))
        return FENCE_ALL;
    /* A huge join could be put between a hidden row and the test that drops it. */
    if (!guards.all_plain && survey.has_loose_join)
        return FENCE_ALL;

    bool is_steered = sorts_late ? survey.condition_has_indexed_column && !is_one_row
                                 : survey.condition_has_constant || guards.any_telling_order;
    /* Even a plan that follows from statistics alone is hidden where that costs nothing. */
    if (!is_steered && sorts_late && !is_one_row && query->order_by != NULL &&
        !survey.order_matters && choose_tie_break(check, query) == TIES_BY_PRIMARY_KEYS)
        break_ties(check, query, TIES_BY_PRIMARY_KEYS);
    if (!is_steered || !guards.any_hides_plan)
        return least;
    return !guards.any_ordered && hide_plan(&survey, query, sorts_late) ? least : FENCE_ALL;
}

bool needs_veils(struct check *check, struct query *query)
{
    struct survey survey = { .check = check };

    if (check->dialect == RG_SQLITE)
        return false;
    survey_query(&survey, query);
    return ((survey.early | survey.sorting | survey.output | survey.grouped) &
            telling_hazards(check) & ~(unsigned)HAZARD_STALLS) != 0;
}

/* Engines other than InnoDB count exactly, and skip the query if not even a hidden row matches. */
static bool only_estimates(const struct rg_table *stored)
{
    return text_equal(text_of(stored->engine), TEXT("InnoDB"));
}

bool may_show_emptiness(const struct guard *guard)
{
    return guard_hides_rows(guard) && (!guard->is_plain || !only_estimates(guard->stored));
}

/*
 * The optimizer takes a unique key to match one row without looking, so its plan tells nothing. If
 * one part of a key has a list or must be converted, it counts the rows that match the others.
 */
static struct conditions safe_lookup(struct check *check, const struct source *source)
{
    struct survey survey = { .check = check };
    struct conditions lookup = find_lookup(check, source);
    unsigned hazards = 0;

    for (size_t i = 0; i < lookup.count; i++)
        hazards |= survey_expr(&survey, lookup.conditions[i]).hazards;
    if (guard_hides_rows(source->table->guard) &&
        ((hazards & telling_hazards(check)) != 0 ||
         (lookup.count > 1 && !names_one_row(check, lookup))))
        return (struct conditions){ 0 };
    return lookup;
}

static bool is_stored_value(void *source, struct expr *expr, enum clause clause)
{
    (void)clause;
    return expr->kind != EXPR_ITEM &&
           (expr->kind != EXPR_COLUMN ||
            (expr->column.source == source && expr->column.declared->mask == RG_MASK_NONE));
}

static bool is_indexable(const struct expr *expr)
{
    if (expr->kind == EXPR_ITEM && expr->item->expr != NULL)
        expr = expr->item->expr;
    return expr->kind == EXPR_COLUMN || expr->kind == EXPR_ROW;
}

bool could_use_index(const struct expr *condition)
{
    if (condition == NULL)
        return false;

    bool is_list = condition->op == OP_AND || condition->op == OP_OR || condition->op == OP_NOT;
    bool is_equality = condition->op == OP_EQUAL || condition->op == OP_NULL_SAFE_EQUAL ||
                       condition->op == OP_NOT_EQUAL || condition->op == OP_IN ||
                       condition->op == OP_IS_NULL || condition->op == OP_BETWEEN;

    for (const struct expr *operand = condition->args; operand != NULL; operand = operand->next) {
        if (is_list ? could_use_index(operand) : is_equality && is_indexable(operand))
            return true;
    }
    return false;
}

bool is_safe_condition(struct survey *survey, const struct expr *condition)
{
    survey_condition(survey, condition);
    return (survey->early & telling_hazards(survey->check)) == 0;
}

struct narrowing {
    struct check *check;
    const struct source *source;
    struct conditions safe;
    bool is_steered;
    bool is_spoilt;
};

static bool copy_if_safe(const struct expr *conjunct, void *context)
{
    struct narrowing *narrowing = context;
    struct check *check = narrowing->check;
    struct survey survey = { .check = check };
    struct visitor visitor = { .context = (void *)narrowing->source, .expr = is_stored_value };
    struct conditions *safe = &narrowing->safe;

    if (!is_safe_condition(&survey, conjunct) ||
        !visit_expr((struct expr *)conjunct, CLAUSE_WHERE, &visitor)) {
        narrowing->is_spoilt |= could_use_index(conjunct);
        return false;
    }
    safe->conditions =
        arena_extend(check->arena, safe->conditions, safe->count, sizeof(struct expr *));
    if (safe->conditions == NULL) {
        safe->count = 0;
        return true;
    }
    narrowing->is_steered |= survey.condition_has_indexed_column;
    safe->conditions[safe->count++] = conjunct;
    return false;
}

/*
 * With one table there is no join for an estimate to reorder, so every safe condition can be tested
 * inside the fence. Sorting there by the primary key hides which index found the rows.
 */
static void narrow_single_table(struct check *check, const struct source *source,
                                struct source_plan *plan)
{
    const struct rg_table *stored = source->table->guard->stored;
    const struct rg_index *key = primary_index(stored);
    struct narrowing narrowing = { .check = check, .source = source };

    find_conjunct(source->owner->where, copy_if_safe, &narrowing);
    if (narrowing.is_steered &&
        (key == NULL || (check->dialect != RG_SQLITE && !only_estimates(stored))))
        return;
    if (!narrowing.is_spoilt && !could_use_index(source->owner->having)) {
        plan->copied = narrowing.safe;
        plan->sorted_by = narrowing.is_steered ? key : NULL;
    }
}

void narrow_fence(struct check *check, const struct source *source)
{
    const struct guard *guard = source->table->guard;
    struct source_plan *plan = source->guard_plan;

    if (has_joining_filter(guard))
        plan->sorted_by = primary_index(guard->stored);
    if (guard_hides_rows(guard) &&
        (!guard->is_plain || (guard->hazards & telling_hazards(check)) != 0))
        return;
    plan->copied = safe_lookup(check, source);
    if (plan->copied.count == 0 && plan->stands_alone)
        narrow_single_table(check, source, plan);
}

void narrow_outer_fence(struct check *check, const struct source *source)
{
    struct source_plan *plan = source->guard_plan;
    struct narrowing narrowing = { .check = check, .source = source };

    /* An outer join would put a row of NULLs in place of one that the fence drops. */
    if (!source->nullable)
        find_conjunct(source->owner->where, copy_if_safe, &narrowing);
    plan->copied = narrowing.safe;
}
