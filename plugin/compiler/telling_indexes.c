#include "plugin/compiler/telling_indexes.h"

#include "plugin/guard/hints.h"
#include "plugin/guard/keys.h"

/* Columns whose order tells nothing: those that are shown as they are, or matched for equality. */
struct open_columns {
    const struct source *source;
    bool *open;
};

static void mark_open(struct open_columns *columns, const struct expr *expr);

static void mark_result_column(struct open_columns *columns, const struct query *query,
                               size_t index)
{
    const struct item *item = query->kind == QUERY_SELECT ? query->items : NULL;

    for (const struct query *arm = query->arms; arm != NULL; arm = arm->next)
        mark_result_column(columns, arm, index);
    while (item != NULL && item->index < index)
        item = item->next;
    if (item != NULL)
        mark_open(columns, item->expr);
}

static void mark_open(struct open_columns *columns, const struct expr *expr)
{
    if (expr == NULL)
        return;
    if (expr->kind == EXPR_SUBQUERY)
        mark_result_column(columns, expr->query, 0);
    else if (is_stored_column(expr) && expr->column.source == columns->source)
        columns->open[expr->column.index] = true;
    else if (expr->kind == EXPR_COLUMN && selected_item(expr) != NULL)
        mark_open(columns, selected_item(expr)->expr);
}

static bool mark_matched(void *context, struct expr *expr, enum clause clause)
{
    (void)clause;
    if (expr->kind == EXPR_OPERATOR &&
        (expr->op == OP_EQUAL || expr->op == OP_IN_QUERY || expr->op == OP_IS_NULL) &&
        (expr->flags & EXPR_NEGATED) == 0) {
        mark_open(context, expr->args);
        mark_open(context, expr->args->next);
    }
    return true;
}

/* Marks those that are matched. `open` is NULL if out of memory. */
static struct open_columns matched_columns(struct trusted_sql *sql, struct query *query,
                                           const struct source *source)
{
    size_t count = source->table->table->column_count;
    struct open_columns columns = { source, ARENA_ARRAY(&sql->compiler->scratch, bool, count) };
    struct visitor visitor = { .context = &columns, .expr = mark_matched };

    if (columns.open != NULL)
        visit_query(query, &visitor);
    return columns;
}

static const char *closed_part(const struct trusted_sql *sql, const struct open_columns *columns,
                               const struct rg_index *index)
{
    const struct directory *whole = &sql->compiler->whole;
    const struct rg_table *table = columns->source->table->table;
    const struct directory_table *entry = &whole->tables[table - whole->catalog.tables];

    for (size_t i = 0; i < index->part_count && index_orders_rows(index) && !index->primary; i++) {
        const char *name = index->parts[i].column;
        const struct rg_column *column =
            name != NULL ? directory_find_column(whole, entry, text_of(name)) : NULL;
        if (column == NULL || !columns->open[column - table->columns])
            return name != NULL ? name : "an expression";
    }
    return NULL;
}

/* One aggregate row has no order. */
static bool has_order(const struct source *source)
{
    return !source->owner->aggregated || source->owner->group_by != NULL;
}

static void guard_source(struct trusted_sql *sql, struct query *query, struct source *source,
                         struct guard *guard)
{
    const struct rg_table *table = source->table->table;
    struct arena *scratch = &sql->compiler->scratch;
    struct open_columns columns = matched_columns(sql, query, source);
    struct index_list ignored = { ARENA_ARRAY(scratch, const struct rg_index *, table->index_count),
                                  0 };

    if (scratch->failed)
        return;
    for (size_t i = 0; i < query->item_count; i++)
        mark_result_column(&columns, query, i);
    for (size_t i = 0; i < table->column_count; i++)
        guard->reads_concealed |= source->used[i] && !columns.open[i];
    for (size_t i = 0; i < table->index_count && source->hints == NULL; i++) {
        const char *column = closed_part(sql, &columns, &table->indexes[i]);
        if (column == NULL)
            continue;
        ignored.indexes[ignored.count++] = &table->indexes[i];
        report(sql->compiler, RG_FINDING_NOTE, sql->origin,
               "%s ignores index '%s' of %s.%s, which would give away the order of %s; an index "
               "hint of your own on the table permits it",
               sql->subject, table->indexes[i].name, table->schema, table->name, column);
    }
    source->hints = hints_avoiding(&sql->check, source, ignored);
}

void ignore_telling_indexes(struct trusted_sql *sql, struct query *query,
                            const struct source *exempt, struct guard *guard)
{
    for (struct source *source = sql->check.tables; source != NULL; source = source->next_table) {
        if (source != exempt && has_order(source))
            guard_source(sql, query, source, guard);
    }
}

const struct rg_index *find_telling_index(struct trusted_sql *sql, struct query *query,
                                          const struct grant *grant)
{
    for (struct source *source = sql->check.tables; source != NULL; source = source->next_table) {
        const struct rg_table *table = source->table->table;
        struct open_columns columns = matched_columns(sql, query, source);

        if (columns.open == NULL || !has_order(source))
            continue;
        for (size_t i = 0; grant != NULL && i < query->item_count; i++) {
            if (!column_is_concealed(&grant->columns[i]))
                mark_result_column(&columns, query, i);
        }
        for (size_t i = 0; i < table->index_count; i++) {
            const struct rg_index *index = &table->indexes[i];
            if (closed_part(sql, &columns, index) != NULL &&
                (grant == NULL || !index_is_allowed(sql->compiler, grant->rule, index)))
                return index;
        }
    }
    return NULL;
}
