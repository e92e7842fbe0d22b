#include "plugin/guard/server_faults.h"

#include "plugin/bind/bind.h"
#include "plugin/core/directory.h"
#include "plugin/core/policy.h"
#include "plugin/guard/keys.h"
#include "plugin/guard/survey.h"
#include "plugin/guard/table_guard.h"
#include "plugin/guard/zero_dates.h"
#include "plugin/vocabulary/vocabulary.h"

enum {
    MYSQL_WITH_RIGHT_LOOKUPS = 80400 /* the oldest that we have seen answer them rightly */
};

struct search {
    struct check *check;
    const struct query *grouped;
    const struct expr *subquery; /* of `grouped`, and computed for each group */
    bool is_correlated;
};

static void keep_from_merging(const struct source *source)
{
    if (source->kind == SOURCE_TABLE && source->table->guard != NULL) {
        struct source_plan *plan = source->guard_plan;
        plan->fenced |= plan->reads_mask || guard_has_own_sql(source->table->guard);
    }
}

static bool find_outer_reference(void *context, struct expr *expr, enum clause clause)
{
    struct search *search = context;

    (void)clause;
    if (expr->kind == EXPR_COLUMN && expr->column.source->owner == search->grouped) {
        search->is_correlated = true;
        keep_from_merging(expr->column.source);
    } else if (expr->kind == EXPR_ITEM) {
        search->is_correlated |= expr->item->start < search->subquery->start ||
                                 expr->item->start > search->subquery->end;
    }
    return true;
}

static bool is_no_aggregate(void *context, struct expr *expr, enum clause clause)
{
    struct visitor visitor = { .expr = is_no_aggregate };

    (void)context;
    if (expr->kind == EXPR_ITEM && expr->item->expr != NULL)
        return visit_expr(expr->item->expr, clause, &visitor);
    return expr->kind != EXPR_CALL || !call_is_aggregate(expr);
}

/* MariaDB and old MySQL look an aggregate up in the subquery before they have its value. */
static bool looks_up_aggregate(const struct check *check, struct expr *test)
{
    struct visitor visitor = { .expr = is_no_aggregate };
    bool is_faulty = check->dialect == RG_MARIADB ||
                     check->directory->catalog.version < MYSQL_WITH_RIGHT_LOOKUPS;

    return is_faulty && is_lookup(test) && !visit_expr(test->args, CLAUSE_HAVING, &visitor);
}

/* Where groups are gathered in a temporary table, a subquery may see the values of another one. */
static void check_group_value(struct search *search, struct expr *expr)
{
    struct visitor references = { .context = search, .expr = find_outer_reference };

    if (expr->kind == EXPR_CALL && call_is_aggregate(expr))
        return;
    if (expr->kind == EXPR_SUBQUERY) {
        search->subquery = expr;
        search->is_correlated = false;
        visit_query(expr->query, &references);
    }
    for (struct expr *operand = expr->args; operand != NULL; operand = operand->next)
        check_group_value(search, operand);
    /* Its subquery is its last operand. */
    if (!tests_membership(expr) || search->check->failed ||
        (!search->is_correlated && !looks_up_aggregate(search->check, expr)))
        return;
    check_fail(search->check, expr->start, RG_NOT_SUPPORTED,
               "this IN, ANY or ALL cannot be tested on the groups of a protected table: the "
               "server answers it wrongly under some plans");
    error_set_hint(search->check->error,
                   "Group in a derived table or a CTE, and test its columns outside.");
}

static bool check_clause(void *context, struct expr *expr, enum clause clause)
{
    if (clause == CLAUSE_SELECT || clause == CLAUSE_HAVING || clause == CLAUSE_ORDER_BY)
        check_group_value(context, expr);
    return true;
}

static bool check_groups(void *context, struct query *query)
{
    struct search *search = context;
    struct visitor visitor = { .context = search, .expr = check_clause };

    search->grouped = query;
    return query->group_by == NULL || visit_children(query, &visitor);
}

bool avoid_wrong_answers(struct check *check, struct query *root)
{
    struct search search = { .check = check };
    struct visitor visitor = { .context = &search, .query = check_groups };

    if (check->dialect != RG_SQLITE) {
        visit_query(root, &visitor);
        spell_out_zero_dates(check, root);
    }
    return !check->failed;
}

struct padding {
    struct check *check;
    bool has_padded;
};

static bool may_be_computed_apart(const struct source *source)
{
    if (source->kind != SOURCE_TABLE)
        return source->kind == SOURCE_DERIVED || source->kind == SOURCE_CTE;
    return source->table->table->is_view ||
           (source->table->guard != NULL &&
            ((const struct source_plan *)source->guard_plan)->fenced);
}

static void pad_query(struct padding *padding, struct query *query)
{
    for (struct query *arm = query->arms; arm != NULL; arm = arm->next)
        pad_query(padding, arm);
    if (query->from == NULL || !may_be_computed_apart(query->from))
        return;

    struct parts {
        struct source join, table;
        struct query query;
        struct item item;
        struct expr one;
    } *parts = CHECK_NEW(padding->check, struct parts);
    if (parts == NULL)
        return;
    parts->one = (struct expr){ .kind = EXPR_NUMBER, .text = TEXT("1") };
    parts->item = (struct item){ .expr = &parts->one };
    parts->query = (struct query){ .items = &parts->item, .item_count = 1 };
    parts->table = (struct source){ .kind = SOURCE_DERIVED,
                                    .alias = TEXT("one_row"),
                                    .name_id = ++padding->check->generated_names,
                                    .owner = query,
                                    .query = &parts->query };
    parts->join = (struct source){
        .kind = SOURCE_JOIN, .join = JOIN_INNER, .left = query->from, .right = &parts->table
    };
    query->from = &parts->join;
    padding->has_padded = true;
}

static bool pad_tested_query(void *context, struct expr *expr, enum clause clause)
{
    (void)clause;
    if (tests_membership(expr))
        pad_query(context, expr->args->next->query);
    else if (expr->kind == EXPR_OPERATOR && expr->op == OP_EXISTS)
        pad_query(context, expr->args->query);
    return true;
}

bool pad_sole_tables(struct check *check, struct query *root)
{
    struct padding padding = { .check = check };
    struct visitor visitor = { .context = &padding, .expr = pad_tested_query };

    if (check->dialect == RG_MYSQL)
        visit_query(root, &visitor);
    return padding.has_padded;
}

static bool may_be_extreme_of_floats(struct check *check, const struct expr *expr)
{
    struct survey survey = { .check = check };

    if (expr->kind != EXPR_CALL ||
        (!text_equal(expr->call.name, TEXT("MIN")) && !text_equal(expr->call.name, TEXT("MAX"))))
        return false;

    enum value_type type = survey_expr(&survey, expr).type;
    return type == TYPE_FLOAT || type == TYPE_UNKNOWN;
}

void pin_float_extremes(struct check *check, struct query *root)
{
    const struct rg_text name = TEXT("COALESCE");

    if (check->dialect != RG_MYSQL || root->kind != QUERY_SELECT)
        return;
    for (struct item *item = root->items; item != NULL; item = item->next) {
        struct expr *call =
            may_be_extreme_of_floats(check, item->expr) ? CHECK_NEW(check, struct expr) : NULL;
        if (call == NULL)
            continue;
        *call = (struct expr){
            .kind = EXPR_CALL,
            .args = item->expr,
            .call = { name, find_function(check->policy->vocabulary, name, IN_MYSQL) },
        };
        item->expr = call;
    }
}

/* An index then serves DISTINCT too, so that there is no temporary table. */
static bool sorts_one_column(const struct query *query)
{
    const struct expr *key = query->order_by;

    if (!is_single_table(query) || query->item_count > 1 || key->next != NULL ||
        query->aggregated || query->windowed || query->group_by != NULL)
        return false;

    const struct guard *guard = query->from->table->guard;
    return (!guard_hides_rows(guard) || guard->is_plain) &&
           (key->kind == EXPR_ITEM || is_same_column(key, query->items->expr));
}

bool may_lose_order(const struct query *root)
{
    return root->kind == QUERY_SELECT && !sorts_one_column(root);
}
