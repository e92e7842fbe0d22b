/* describe.c: tells the host what a bound query returns, and what it reads. */
#include "plugin/bind/binder.h"

static bool is_unkeyed(const struct expr *expr)
{
    if (expr == NULL || expr->kind != EXPR_COLUMN)
        return false;

    const struct source *source = expr->column.source;
    if (source->kind != SOURCE_TABLE)
        return source->kind != SOURCE_FUNCTION && source->query->kind == QUERY_SELECT &&
               (source->kind != SOURCE_CTE || !source->cte->recursive) &&
               is_unkeyed(expr->column.item->expr);

    const struct rg_table *table = source->table->table;
    for (size_t i = 0; i < table->index_count && source->table->hides_indexes; i++) {
        for (size_t part = 0; part < table->indexes[i].part_count; part++) {
            if (text_equal(text_of(table->indexes[i].parts[part].column),
                           text_of(expr->column.declared->name)))
                return false;
        }
    }
    return source->table->hides_indexes;
}

static void describe_output(struct rg_output *output, const struct query *query,
                            const struct item *item)
{
    output->label = item->label;
    if (query->kind != QUERY_SELECT || item->expr->kind != EXPR_COLUMN)
        return;

    const struct source *source = item->expr->column.source;
    output->table_alias = output->table = source->alias;
    output->column = item_column_name(item);
    output->unkeyed = is_unkeyed(item->expr);
    if (source->kind == SOURCE_TABLE) {
        output->schema = source->table->schema.text;
        output->table = source->table->name.text;
    }
}

static bool describe_outputs(struct check *check, const struct query *query)
{
    struct rg_output *outputs = check_alloc(check, query->item_count * sizeof *outputs);

    if (outputs == NULL)
        return false;
    for (const struct item *item = query->items; item != NULL; item = item->next)
        describe_output(&outputs[item->index], query, item);
    check->statement->outputs = outputs;
    check->statement->output_count = query->item_count;
    return true;
}

void note_masked_outputs(struct check *check, const struct query *query)
{
    struct rg_output *outputs = (struct rg_output *)check->statement->outputs;

    for (const struct item *item = query->items; item != NULL; item = item->next)
        outputs[item->index].masked = item->masked;
}

/* Takes the first source of its table. */
static bool describe_read(struct check *check, struct rg_read *read, const struct source *first)
{
    const struct rg_table *table = first->table->table;
    size_t width = table->column_count;
    const char **columns = check_alloc(check, (width + 1) * (sizeof *columns + sizeof(bool)));
    size_t count = 0;

    if (columns == NULL)
        return false;

    const bool *used = first->used;
    bool *merged = (bool *)(columns + width + 1);
    for (const struct source *other = first->next_table; other != NULL; other = other->next_table) {
        if (other->table->table != table)
            continue;
        for (size_t i = 0; i < width; i++)
            merged[i] = used[i] | other->used[i];
        used = merged;
    }
    /* Without a branch, which could not be predicted. */
    for (size_t i = 0; i < width; i++) {
        columns[count] = first->table->column_names[i].text.data;
        count += used[i];
    }
    *read = (struct rg_read){ table, columns, count };
    return true;
}

static bool describe_reads(struct check *check)
{
    size_t count = 0;

    for (const struct source *source = check->tables; source != NULL; source = source->next_table)
        count++;

    struct rg_read *reads = check_alloc(check, (count + 1) * sizeof *reads);
    if (reads == NULL)
        return false;
    count = 0;
    for (const struct source *source = check->tables; source != NULL; source = source->next_table) {
        size_t known = 0;
        while (known < count && reads[known].table != source->table->table)
            known++;
        if (known == count && !describe_read(check, &reads[count++], source))
            return false;
    }
    check->statement->reads = reads;
    check->statement->read_count = count;
    return true;
}

bool describe_statement(struct check *check, const struct query *query)
{
    return describe_outputs(check, query) && describe_reads(check);
}
