/* limits.c: keeps a short text from standing for a huge statement. */
#include "plugin/bind/binder.h"

bool count_references(struct binder *binder, size_t count, uint32_t offset)
{
    binder->references += count;
    if (binder->references <= MAX_TABLE_REFERENCES)
        return true;
    return check_fail(binder->check, offset, RG_TOO_COMPLEX,
                      "the query has more than %d table references, with each CTE counted as "
                      "often as it is read",
                      MAX_TABLE_REFERENCES);
}

bool count_expansion(struct binder *binder, size_t nodes, uint32_t offset)
{
    binder->nodes += nodes;
    binder->expansion += nodes;
    if (binder->expansion <= MAX_EXPANSION)
        return true;
    return check_fail(binder->check, offset, RG_TOO_COMPLEX,
                      "the query grows by more than %d expressions when its stars, CTEs, "
                      "derived tables and aliases are written out",
                      MAX_EXPANSION);
}

static bool is_written_out(const struct binder *binder, const struct source *source)
{
    if (source->kind != SOURCE_DERIVED && source->kind != SOURCE_CTE)
        return false;
    /* What SQLite cannot merge, it still pushes conditions into. */
    return binder->dialect == RG_SQLITE ? source->query->limit == NULL : is_merged(binder, source);
}

/* Each layer of `SELECT x + x AS x FROM (...)` doubles the expression, without any table. */
bool count_copy(struct binder *binder, const struct expr *expr)
{
    const struct item *item = NULL;

    if (expr->kind == EXPR_ITEM)
        item = expr->item;
    else if (expr->kind == EXPR_COLUMN && is_written_out(binder, expr->column.source))
        item = expr->column.item;
    return item == NULL || item->weight <= 1 ||
           count_expansion(binder, item->weight - 1, expr->start);
}

bool fail_too_many_steps(struct binder *binder)
{
    return check_fail(binder->check, NO_OFFSET, RG_TOO_COMPLEX,
                      "the query repeats its names too often to resolve them");
}
