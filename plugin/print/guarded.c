/* guarded.c: the SQL that takes the place of a guarded table. */
#include "plugin/core/directory.h"
#include "plugin/guard/plan.h"
#include "plugin/guard/table_guard.h"
#include "plugin/print/parts.h"

static void print_stored_column(struct printer *printer, const struct guard *guard,
                                const char *name)
{
    print_name(printer, text_of(guard->stored->name));
    print_sql(printer, ".");
    print_name(printer, text_of(name));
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
            print_stored_column(printer, guard, column->name);
        if (item != NULL || column->mask != RG_MASK_NONE || printer->flavor == RG_SQLITE) {
            print_sql(printer, " AS ");
            print_name(printer, text_of(column->name));
        }
    }
    if (separator[0] == '\0')
        print_sql(printer, "1");
}

static void print_sort_by_columns(struct printer *printer, const struct source *source)
{
    size_t count = 0;

    for (size_t i = 0; i < source->table->table->column_count; i++) {
        if (!source->used[i])
            continue;
        print_sql(printer, count > 0 ? ", " : " ORDER BY ");
        buffer_append_uint(printer->out, ++count);
    }
}

static void print_stored_rows(struct printer *printer, const struct source *source)
{
    const struct guard *guard = source->table->guard;
    const struct source_plan *plan = source->guard_plan;

    print_table_name(printer, guard->stored);
    print_index_hints(printer, plan->hints);
    if (guard->filter != NULL) {
        print_sql(printer, " WHERE ");
        print_operand(printer, guard->filter->where);
    }
    /* Without their alias, the source's columns name the stored ones here. */
    printer->sole_source = source;
    for (size_t i = 0; i < plan->copied.count; i++) {
        print_sql(printer, i > 0 || guard->filter != NULL ? " AND " : " WHERE ");
        print_operand(printer, plan->copied.conditions[i]);
    }
    printer->sole_source = NULL;
    for (size_t i = 0; plan->sorted_by != NULL && i < plan->sorted_by->part_count; i++) {
        print_sql(printer, i > 0 ? ", " : " ORDER BY ");
        print_stored_column(printer, guard, plan->sorted_by->parts[i].column);
    }
}

/*
 * MySQL never fills a LATERAL table while it plans. MariaDB has none, but does not fill a union
 * either, and an outer join from that has a row whatever the fence has.
 */
void print_veil_start(struct printer *printer)
{
    print_sql(printer, "SELECT veiled.* FROM ");
    print_sql(printer, printer->flavor == RG_MYSQL
                           ? "(SELECT 1 AS n) AS `#veil` JOIN LATERAL ("
                           : "(SELECT 1 AS n UNION SELECT 1) AS `#veil` LEFT JOIN (");
}

void print_veil_item(struct printer *printer)
{
    print_sql(printer, printer->flavor == RG_MYSQL ? ", `#veil`.n" : ", 1");
    print_sql(printer, " AS `#found`");
}

/* The server cannot tell from this test that the outer join is an inner one. */
void print_veil_end(struct printer *printer)
{
    print_sql(printer, ") AS veiled ON 1");
    if (printer->flavor != RG_MYSQL)
        print_sql(printer, " WHERE (veiled.`#found` IS NULL) < `#veil`.n");
    print_sql(printer, " LIMIT " FENCE_LIMIT);
}

void print_guarded(struct printer *printer, const struct source *source)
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
    print_sql(printer, "(");
    if (plan->is_veiled)
        print_veil_start(printer);
    print_sql(printer, "SELECT ");
    print_columns(printer, source);
    if (plan->is_veiled)
        print_veil_item(printer);
    print_sql(printer, " FROM ");
    if (guard->view != NULL) {
        print_sql(printer, "(");
        print_query(printer, guard->view);
        print_sql(printer, ") AS curated");
    } else {
        print_stored_rows(printer, source);
    }
    if (plan->fenced && guard->hides_order && plan->sorted_by == NULL)
        print_sort_by_columns(printer, source);
    if (plan->fenced)
        print_sql(printer, printer->flavor == RG_SQLITE ? " LIMIT " SQLITE_FENCE_LIMIT
                                                          " OFFSET " SQLITE_FENCE_OFFSET
                                                        : " LIMIT " FENCE_LIMIT);
    if (plan->is_veiled)
        print_veil_end(printer);
    print_sql(printer, ") AS ");
    print_source_alias(printer, source);
}
