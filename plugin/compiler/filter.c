/* filter.c: the row filter of a table rule. */
#include "plugin/bind/bind.h"
#include "plugin/compiler/telling_indexes.h"
#include "plugin/guard/keys.h"

static bool is_fixed_value(const struct expr *expr)
{
    return expr->kind == EXPR_ATTRIBUTE || expr->kind == EXPR_STRING || expr->kind == EXPR_NUMBER ||
           expr->kind == EXPR_BOOLEAN;
}

static bool pin_column(const struct expr *conjunct, void *context)
{
    struct grant *grant = context;
    const struct expr *column = conjunct->args;

    if (conjunct->op == OP_EQUAL && is_fixed_value(column))
        column = column->next;
    else if (conjunct->op != OP_EQUAL || !is_fixed_value(column->next))
        return false;
    if (column->kind == EXPR_COLUMN && !grant->columns[column->column.index].pinned) {
        grant->columns[column->column.index].pinned = true;
        grant->guard->pinned[grant->guard->pinned_count++] = column->column.declared->name;
    }
    return false;
}

/* Many rows may be NULL in a unique key, so such a column has one value but names no row. */
static bool pin_null(const struct expr *conjunct, void *context)
{
    struct grant *grant = context;

    if (conjunct->op == OP_IS_NULL && (conjunct->flags & EXPR_NEGATED) == 0 &&
        conjunct->args->kind == EXPR_COLUMN)
        grant->columns[conjunct->args->column.index].pinned = true;
    return false;
}

static bool pin_columns(struct compiler *compiler, struct grant *grant)
{
    const struct query *filter = grant->guard->filter;
    size_t count = grant->stored->table->column_count;

    grant->guard->pinned = ARENA_ARRAY(&compiler->policy->arena, const char *, count);
    if (grant->guard->pinned == NULL)
        return false;
    find_conjunct(filter->where, pin_column, grant);
    find_conjunct(filter->where, pin_null, grant);
    for (size_t i = 0; i < count; i++) {
        const struct column_grant *column = &grant->columns[i];
        grant->guard->reads_concealed |=
            filter->from->used[i] && column_is_concealed(column) && !column->pinned;
    }
    return true;
}

bool grant_filter(struct compiler *compiler, struct grant *grant, bool has_columns)
{
    const struct rg_table_rule *rule = grant->rule;
    struct trusted_sql sql = {
        .compiler = compiler,
        .subject =
            arena_printf(&compiler->scratch, "the filter of %s.%s", rule->schema, rule->table),
        .origin = rule->filter_origin,
    };

    if (!trusted_start(&sql, rule->filter, rule->schema))
        return false;

    struct query unbound = { .where = parse_expr(&sql.parser) };
    if (!trusted_parsed(&sql, &unbound) || !has_columns)
        return false;

    struct query *filter = bind_condition(&sql.check, grant->stored, unbound.where);
    if (!trusted_bound(&sql, filter, grant->guard))
        return false;
    if (filter->aggregated || filter->windowed)
        return report(compiler, RG_FINDING_ERROR, sql.origin,
                      "%s is tested on one row at a time; put aggregates and window functions in "
                      "a subquery",
                      sql.subject);
    grant->guard->filter = filter;
    /* With a key, the guard pass sorts the rows, whatever order the subqueries give them. */
    if (primary_index(grant->stored->table) == NULL)
        ignore_telling_indexes(&sql, filter, filter->from, grant->guard);
    return pin_columns(compiler, grant);
}
