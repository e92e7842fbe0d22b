/* print.c: the SQL that takes the place of a guarded table. */
#include "plugin/guard/guard.h"
#include "plugin/guard/mask.h"
#include "plugin/guard/plan.h"
#include "plugin/policy/directory.h"
#include "plugin/policy/table_guard.h"

static void print_stored_column(struct printer *printer, const struct guard *guard, size_t index)
{
    print_name(printer, text_of(guard->stored->name));
    print_sql(printer, ".");
    print_name(printer, text_of(guard->stored_columns[index]->name));
}

static void print_columns(struct printer *printer, const struct source *source)
{
    const struct guard *guard = source->table->guard;
    const struct rg_table *visible = source->table->table;
    const struct item *item = guard->view != NULL ? guard->view->items : NULL;
    const char *separator = "";

    for (size_t i = 0; i < visible->column_count; i++, item = item != NULL ? item->next : NULL) {
        const struct rg_column *column = &visible->columns[i];
        if (!source->used[i])
            continue;
        print_sql(printer, separator);
        separator = ", ";
        if (item != NULL)
            print_item_name(printer, item);
        else if (column->mask != RG_MASK_NONE)
            print_masked(printer, guard->stored, guard->stored_columns[i], column->mask);
        else
            print_stored_column(printer, guard, i);
        if (item != NULL || column->mask != RG_MASK_NONE || printer->flavor == RG_SQLITE) {
            print_sql(printer, " AS ");
            print_name(printer, text_of(column->name));
        }
    }
    if (separator[0] == '\0')
        print_sql(printer, "1");
}

static void print_copy(struct printer *printer, const struct guard *guard,
                       const struct expr *condition)
{
    const struct expr *first = condition->args;
    const struct expr *column = first->kind == EXPR_COLUMN ? first : first->next;

    print_stored_column(printer, guard, column->column.index);
    if (condition->op == OP_EQUAL) {
        print_sql(printer, " = ");
        print_operand(printer, column == first ? first->next : first);
        return;
    }
    print_sql(printer, " IN (");
    for (const struct expr *value = first->next; value != NULL; value = value->next) {
        print_expr(printer, value);
        print_sql(printer, value->next != NULL ? ", " : ")");
    }
}

static void print_stored_rows(struct printer *printer, const struct guard *guard,
                              const struct source_plan *plan)
{
    print_table_name(printer, guard->stored);
    print_index_hints(printer, plan->hints);
    if (guard->filter != NULL) {
        print_sql(printer, " WHERE ");
        print_operand(printer, guard->filter->where);
    }
    for (size_t i = 0; i < plan->copied.count; i++) {
        print_sql(printer, i > 0 || guard->filter != NULL ? " AND " : " WHERE ");
        print_copy(printer, guard, plan->copied.conditions[i]);
    }
}

void guard_print_source(struct printer *printer, const struct source *source)
{
    const struct guard *guard = source->table->guard;
    const struct source_plan *plan = source->guard_plan;

    if (!guard_has_own_sql(guard) && !plan->reads_mask && !plan->fenced) {
        print_table_name(printer, guard->stored);
        print_sql(printer, " AS ");
        print_source_alias(printer, source);
        print_index_hints(printer, plan->hints);
        return;
    }
    print_sql(printer, "(SELECT ");
    print_columns(printer, source);
    print_sql(printer, " FROM ");
    if (guard->view != NULL) {
        print_sql(printer, "(");
        print_query(printer, guard->view);
        print_sql(printer, ") AS curated");
    } else {
        print_stored_rows(printer, guard, plan);
    }
    if (plan->fenced)
        print_sql(printer, printer->flavor == RG_SQLITE ? " LIMIT -1 OFFSET 0"
                                                        : " LIMIT 18446744073709551615");
    print_sql(printer, ") AS ");
    print_source_alias(printer, source);
}
