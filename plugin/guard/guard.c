#include "plugin/guard/guard.h"

#include "plugin/core/directory.h"
#include "plugin/guard/cuts.h"
#include "plugin/guard/fence.h"
#include "plugin/guard/hints.h"
#include "plugin/guard/join_fence.h"
#include "plugin/guard/keys.h"
#include "plugin/guard/server_faults.h"
#include "plugin/guard/settings.h"
#include "plugin/guard/taint.h"

static bool reads_mask(const struct source *source)
{
    const struct rg_table *table = source->table->table;

    for (size_t i = 0; i < table->column_count; i++) {
        if (source->used[i] && table->columns[i].mask != RG_MASK_NONE)
            return true;
    }
    return false;
}

/*
 * For a join or a subquery, SQLite may build an index of its own, sorted by every stored column
 * that the statement reads. A hint prevents that; a fence lets it sort only what the agent sees.
 */
static void plan_sqlite_access(struct check *check, const struct source *source,
                               struct source_plan *plan)
{
    const struct guard *guard = source->table->guard;
    bool by_equality = false;

    if (guard->view == NULL && !guard->stored->is_view) {
        const struct index_hint *hint =
            sqlite_fixed_access(check, source, guard->ignored, &by_equality);
        if (by_equality)
            plan->hints = hint;
    }
    plan->fenced |= !by_equality;
}

static bool any_fence(const struct check *check)
{
    for (const struct source *source = check->tables; source != NULL; source = source->next_table) {
        const struct source_plan *plan = source->guard_plan;
        if (guard_hides_rows(source->table->guard) && plan->fenced)
            return true;
    }
    return false;
}

static void plan_source(struct check *check, const struct query *root, const struct source *source,
                        enum fencing fencing, bool veils)
{
    const struct guard *guard = source->table->guard;
    struct source_plan *plan = source->guard_plan;

    plan->hints = hints_avoiding(check, source, guard->ignored);
    if (plan->enclosed)
        return;
    if (fencing == FENCE_OUTER && source->owner == root && guard_hides_rows(guard)) {
        plan->fenced = true;
        narrow_outer_fence(check, source);
        return;
    }
    plan->fenced |= fencing == FENCE_ALL && guard_hides_rows(guard);
    plan->is_veiled = veils && may_show_emptiness(guard);
    if (check->dialect == RG_SQLITE && !plan->fenced &&
        (plan->reads_mask || guard->reads_concealed) && !is_single_table(root))
        plan_sqlite_access(check, source, plan);
    if (plan->fenced)
        narrow_fence(check, source);
}

/* The servers plan each arm of a set by itself, and run them in turn. */
static void fence_selects(struct check *check, struct query *query, bool veils)
{
    for (struct query *arm = query->arms; arm != NULL; arm = arm->next)
        fence_selects(check, arm, veils);

    const struct guard *guard = is_single_table(query) ? query->from->table->guard : NULL;
    if (guard != NULL && guard->is_plain)
        ((struct source_plan *)query->from->guard_plan)->stands_alone = true;
    else
        fence_join(check, query, veils);
}

/* Relevance is computed from all rows, and a derived table has no full-text index. */
static bool check_match(void *context, struct expr *expr, enum clause clause)
{
    (void)clause;
    if (expr->kind != EXPR_OPERATOR || expr->op != OP_MATCH || expr->args->kind != EXPR_COLUMN)
        return true;

    struct check *check = context;
    const struct source *source = expr->args->column.source;
    if (source->kind != SOURCE_TABLE || guard_hides_rows(source->table->guard)) {
        check_fail(check, expr->start, RG_NOT_SUPPORTED,
                   "MATCH is not available here: full-text search needs a table whose rows are "
                   "all visible");
        error_set_hint(check->error, "Use LIKE.");
    } else if (source->table->guard != NULL &&
               ((const struct source_plan *)source->guard_plan)->reads_mask) {
        check_fail(check, expr->start, RG_NOT_SUPPORTED,
                   "MATCH cannot search a table while a masked column is read from it");
        error_set_hint(check->error, "Join the table to itself by its key, search one side and "
                                     "read the masked column from the other.");
    }
    return !check->failed;
}

/* Through derived tables and views, but not through a set, whose arms decide the type together. */
static bool is_stored(const struct item *item)
{
    const struct expr *expr = item != NULL ? item->expr : NULL;

    if (expr == NULL || expr->kind != EXPR_COLUMN)
        return false;
    if (expr->column.source->kind != SOURCE_TABLE)
        return is_stored(selected_item(expr));

    const struct guard *guard = expr->column.source->table->guard;
    if (guard != NULL && guard->view == NULL && guard->stored->is_view &&
        (guard->view_column_is_stored == NULL || !guard->view_column_is_stored[expr->column.index]))
        return false;
    if (guard == NULL || guard->view == NULL)
        return expr->column.declared->mask == RG_MASK_NONE;
    item = guard->view->items;
    for (size_t i = 0; i < expr->column.index; i++)
        item = item->next;
    return guard->view->kind == QUERY_SELECT && is_stored(item);
}

static void note_computed_outputs(struct check *check, const struct query *query)
{
    struct rg_output *outputs = (struct rg_output *)check->statement->outputs;

    for (const struct item *item = query->items; item != NULL; item = item->next)
        outputs[item->index].computed = query->kind != QUERY_SELECT || !is_stored(item);
}

bool guard_query(struct check *check, struct query *query)
{
    struct visitor match_finder = { .context = check, .expr = check_match };
    bool any_mask = false;
    bool any_hidden_rows = false;

    check->statement->guarded = true;
    for (struct source *source = check->tables; source != NULL; source = source->next_table) {
        const struct guard *guard = source->table->guard;
        if (guard == NULL)
            continue;

        struct source_plan *plan = CHECK_NEW(check, struct source_plan);
        if (plan == NULL || !require_default_settings(check, source, guard->settings))
            return false;
        source->guard_plan = plan;
        plan->reads_mask = reads_mask(source);
        any_mask |= plan->reads_mask;
        any_hidden_rows |= guard_hides_rows(guard);
        check->statement->columns_show_plan |=
            guard_hides_plan(guard) && check->dialect != RG_SQLITE;
        check->statement->server_may_cut |= guard->may_cut;
    }
    if ((any_mask && !trace_masks(check, query)) || !visit_query(query, &match_finder) ||
        !choose_suspicion(check, query) || !avoid_wrong_answers(check, query))
        return false;

    enum fencing fencing = FENCE_NONE;
    if (any_hidden_rows)
        fencing = any_fence(check) ? FENCE_ALL : choose_fencing(check, query);

    bool veils = fencing == FENCE_ALL && needs_veils(check, query);
    if (fencing == FENCE_ALL)
        fence_selects(check, query, veils);
    for (struct source *source = check->tables; source != NULL; source = source->next_table) {
        if (source->table->guard != NULL)
            plan_source(check, query, source, fencing, veils);
    }
    pad_sole_tables(check, query);
    if (check->statement->columns_show_plan) {
        pin_float_extremes(check, query);
        note_computed_outputs(check, query);
    }
    return !check->failed;
}
