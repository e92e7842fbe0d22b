#include "plugin/guard/hints.h"

#include "plugin/core/directory.h"
#include "plugin/guard/keys.h"

enum usefulness {
    USELESS,
    FOR_FILTER,
    FOR_ORDER,
    FOR_RANGE,
    FOR_JOIN,
    FOR_VALUE,
};

struct search {
    const struct source *source;
    const char *column;
    enum usefulness best;
};

static struct index_hint *new_hint(struct check *check, const char *action)
{
    struct index_hint *hint = CHECK_NEW(check, struct index_hint);

    if (hint != NULL)
        *hint = (struct index_hint){ .action = action, .purpose = "" };
    return hint;
}

static void add_index(struct check *check, struct index_hint *hint, const char *name)
{
    struct item *item = hint != NULL ? CHECK_NEW(check, struct item) : NULL;

    if (item != NULL) {
        *item = (struct item){ .label = text_of(name), .next = hint->indexes };
        hint->indexes = item;
    }
}

static bool rate_conjunct(const struct expr *conjunct, void *context)
{
    struct search *search = context;
    enum usefulness found = USELESS;

    for (const struct expr *operand = conjunct->args; operand != NULL; operand = operand->next) {
        if (!is_column_named(operand, search->source, search->column))
            continue;

        const struct expr *other = operand == conjunct->args ? operand->next : conjunct->args;
        if (conjunct->op == OP_EQUAL || conjunct->op == OP_IN || conjunct->op == OP_IN_QUERY)
            found = other != NULL && other->kind == EXPR_COLUMN ? FOR_JOIN : FOR_VALUE;
        else if ((conjunct->op >= OP_LESS && conjunct->op <= OP_GREATER_EQUAL) ||
                 conjunct->op == OP_BETWEEN)
            found = FOR_RANGE;
    }
    if (found > search->best && (conjunct->flags & EXPR_NEGATED) == 0)
        search->best = found;
    return false;
}

static void rate_joins(const struct source *tree, struct search *search)
{
    for (; tree->kind == SOURCE_JOIN; tree = tree->left) {
        find_conjunct(tree->on, rate_conjunct, search);
        rate_joins(tree->right, search);
    }
}

static enum usefulness rate_index(const struct source *source, const struct rg_index *index)
{
    const struct expr *order = source->owner->order_by;
    size_t first = 0;

    while (first < index->part_count && is_pinned(source, index->parts[first].column))
        first++;

    struct search search = { .source = source, .best = first > 0 ? FOR_FILTER : USELESS };
    if (first == index->part_count)
        return search.best;
    search.column = index->parts[first].column;
    if (order != NULL && order->kind == EXPR_ITEM)
        order = order->item->expr;
    if (order != NULL && is_column_named(order, source, search.column))
        search.best = FOR_ORDER;
    find_conjunct(source->owner->where, rate_conjunct, &search);
    rate_joins(source->owner->from, &search);
    return search.best;
}

static const struct rg_index *choose_index(const struct source *source, struct index_list ignored,
                                           enum usefulness *usefulness_of_chosen)
{
    const struct rg_table *table = indexed_table(source);
    const struct rg_index *chosen = NULL;
    enum usefulness best = USELESS;

    for (size_t i = 0; i < table->index_count; i++) {
        const struct rg_index *index = &table->indexes[i];
        if (index->partial || index_is_listed(ignored, index))
            continue;

        enum usefulness usefulness = rate_index(source, index);
        /* NOT INDEXED means nothing to a table without rowid. */
        if (usefulness > best ||
            (usefulness == best && index->primary && (best > USELESS || index->clustered))) {
            chosen = index;
            best = usefulness;
        }
    }
    *usefulness_of_chosen = best;
    return chosen;
}

const struct rg_index *range_index(const struct source *source, struct index_list ignored)
{
    enum usefulness best;
    const struct rg_index *chosen = choose_index(source, ignored, &best);

    return best == FOR_RANGE ? chosen : NULL;
}

struct index_hint *sqlite_fixed_access(struct check *check, const struct source *source,
                                       struct index_list ignored, bool *by_equality)
{
    enum usefulness best;
    const struct rg_index *chosen = choose_index(source, ignored, &best);

    *by_equality = best >= FOR_JOIN;
    if (source->hints != NULL && source->hints->indexes != NULL)
        return source->hints;

    const char *name = chosen == NULL ? NULL : chosen->primary ? chosen->sqlite_name : chosen->name;
    struct index_hint *hint = new_hint(check, name != NULL ? "INDEXED BY" : "NOT INDEXED");
    if (name != NULL)
        add_index(check, hint, name);
    return hint;
}

struct index_hint *hints_avoiding(struct check *check, const struct source *source,
                                  struct index_list ignored)
{
    bool by_equality;

    if (ignored.count == 0)
        return source->hints;
    if (check->dialect == RG_SQLITE)
        return sqlite_fixed_access(check, source, ignored, &by_equality);

    struct index_hint *hint = new_hint(check, "IGNORE");
    for (size_t i = 0; i < ignored.count; i++)
        add_index(check, hint, ignored.indexes[i]->name);
    if (hint != NULL)
        hint->next = source->hints;
    return hint;
}
