#include "plugin/guard/keys.h"

#include "plugin/core/directory.h"
#include "plugin/guard/table_guard.h"

enum {
    /* From this length on, MariaDB turns a list into a join. */
    LONGEST_LOOKUP_LIST = 999,
    MOST_TRIED_CONDITIONS = 16, /* in one ON */
};

const struct expr *find_conjunct(const struct expr *condition,
                                 bool (*wanted)(const struct expr *conjunct, void *context),
                                 void *context)
{
    const struct expr *found = NULL;

    if (condition == NULL || condition->kind != EXPR_OPERATOR)
        return NULL;
    if (condition->op != OP_AND)
        return wanted(condition, context) ? condition : NULL;
    for (const struct expr *part = condition->args; part != NULL && found == NULL;
         part = part->next)
        found = find_conjunct(part, wanted, context);
    return found;
}

const struct item *selected_item(const struct expr *column)
{
    const struct source *source = column->column.source;
    bool has_query =
        source->kind == SOURCE_DERIVED || (source->kind == SOURCE_CTE && !source->cte->recursive);

    return has_query && source->query->kind == QUERY_SELECT ? column->column.item : NULL;
}

static bool is_no_subquery(void *context, struct query *query)
{
    return query == context;
}

bool is_flat_select(const struct query *query)
{
    struct visitor visitor = { .context = (void *)query, .query = is_no_subquery };

    return query->kind == QUERY_SELECT && query->from != NULL &&
           visit_query((struct query *)query, &visitor);
}

bool is_single_table(const struct query *query)
{
    return query->from != NULL && query->from->kind == SOURCE_TABLE && is_flat_select(query);
}

bool is_comparison(const struct expr *expr)
{
    return expr->kind == EXPR_OPERATOR && ((expr->op >= OP_EQUAL && expr->op <= OP_GREATER_EQUAL) ||
                                           expr->op == OP_IN || expr->op == OP_BETWEEN);
}

bool is_column_named(const struct expr *expr, const struct source *source, const char *name)
{
    return expr->kind == EXPR_COLUMN && expr->column.source == source &&
           source->kind == SOURCE_TABLE && name != NULL &&
           expr->column.declared->mask == RG_MASK_NONE &&
           text_equal_ignoring_case(text_of(expr->column.declared->name), text_of(name));
}

const struct rg_table *indexed_table(const struct source *source)
{
    const struct guard *guard = source->table->guard;

    return guard != NULL && guard->stored != NULL ? guard->stored : source->table->table;
}

const struct rg_index *primary_index(const struct rg_table *table)
{
    for (size_t i = 0; i < table->index_count; i++) {
        if (table->indexes[i].primary)
            return &table->indexes[i];
    }
    return NULL;
}

bool is_pinned(const struct source *source, const char *name)
{
    const struct guard *guard = source->table->guard;

    for (size_t i = 0; guard != NULL && name != NULL && i < guard->pinned_count; i++) {
        if (text_equal_ignoring_case(text_of(guard->pinned[i]), text_of(name)))
            return true;
    }
    return false;
}

bool column_is_indexed(const struct expr *column)
{
    const struct rg_table *table = indexed_table(column->column.source);

    for (size_t i = 0; i < table->index_count; i++) {
        const struct rg_index *index = &table->indexes[i];
        for (size_t part = 0; part < index->part_count; part++) {
            const char *name = index->parts[part].column;
            if (name == NULL || is_column_named(column, column->column.source, name))
                return true;
        }
    }
    return table->index_count == 0 && column->column.source->table->table->is_view;
}

static bool is_unique(const struct rg_index *index)
{
    return index->unique && !index->partial && !index->ignored;
}

bool column_is_key(const struct expr *column)
{
    const struct source *source = column->column.source;

    if (source->kind != SOURCE_TABLE)
        return false;

    const struct rg_table *table = indexed_table(source);
    for (size_t i = 0; i < table->index_count; i++) {
        const struct rg_index *index = &table->indexes[i];
        size_t covered = 0;
        while (covered < index->part_count &&
               (is_column_named(column, source, index->parts[covered].column) ||
                is_pinned(source, index->parts[covered].column)))
            covered++;
        if (is_unique(index) && covered == index->part_count)
            return true;
    }
    return false;
}

static bool is_equality(const struct expr *expr)
{
    return expr->op == OP_EQUAL && (expr->flags & (EXPR_ANY | EXPR_ALL | EXPR_NEGATED)) == 0;
}

static bool holds(const struct source *tree, const struct source *leaf)
{
    while (tree->kind == SOURCE_JOIN) {
        if (holds(tree->right, leaf))
            return true;
        tree = tree->left;
    }
    return tree == leaf;
}

/* Compared with a number, a text key matches many rows. */
static bool is_key_for(const struct expr *key, const struct expr *other)
{
    if (!column_is_key(key))
        return false;

    enum value_type type = shape_of_column(RG_SQLITE, key->column.declared).type;
    return type == TYPE_INTEGER ||
           (other->column.source->kind == SOURCE_TABLE &&
            shape_of_column(RG_SQLITE, other->column.declared).type == type);
}

bool equates_key(const struct expr *condition)
{
    if (condition->kind != EXPR_OPERATOR || !is_equality(condition))
        return false;

    const struct expr *a = condition->args;
    const struct expr *b = a->next;
    return a->kind == EXPR_COLUMN && b->kind == EXPR_COLUMN &&
           (is_key_for(a, b) || is_key_for(b, a));
}

struct join_search {
    const struct source *join;
    size_t tried;
};

/* Also true when the search is given up. */
static bool joins_on_key(const struct expr *conjunct, void *context)
{
    struct join_search *search = context;
    const struct source *join = search->join;

    if (++search->tried > MOST_TRIED_CONDITIONS)
        return true;
    return equates_key(conjunct) && holds(join->right, conjunct->args->column.source) !=
                                        holds(join->right, conjunct->args->next->column.source);
}

struct key_join find_key_join(const struct source *join)
{
    struct join_search search = { .join = join };
    const struct expr *equality = find_conjunct(join->on, joins_on_key, &search);

    if (equality == NULL || search.tried > MOST_TRIED_CONDITIONS)
        return (struct key_join){ 0 };

    const struct expr *a = equality->args;
    const struct expr *b = a->next;
    if (is_key_for(a, b) && (!is_key_for(b, a) || holds(join->right, a->column.source)))
        return (struct key_join){ a->column.source, b->column.source };
    return (struct key_join){ b->column.source, a->column.source };
}

static bool is_given_value(const struct expr *expr)
{
    if (expr->kind == EXPR_OPERATOR && expr->op == OP_NEGATE)
        return expr->args->kind == EXPR_NUMBER;
    return expr->kind == EXPR_NUMBER || expr->kind == EXPR_STRING || expr->kind == EXPR_BYTES ||
           expr->kind == EXPR_PARAMETER;
}

struct key_part {
    const struct source *source;
    const char *name;
    bool takes_list;
};

static bool gives_part(const struct expr *conjunct, void *context)
{
    const struct key_part *part = context;
    const struct expr *first = conjunct->args;
    size_t count = 0;

    if (is_equality(conjunct))
        return (is_given_value(first->next) && is_column_named(first, part->source, part->name)) ||
               (is_given_value(first) && is_column_named(first->next, part->source, part->name));
    if (!part->takes_list || conjunct->op != OP_IN || (conjunct->flags & EXPR_NEGATED) != 0 ||
        !is_column_named(first, part->source, part->name))
        return false;
    for (const struct expr *value = first->next; value != NULL; value = value->next) {
        if (!is_given_value(value) || ++count > LONGEST_LOOKUP_LIST)
            return false;
    }
    return true;
}

static struct conditions lookup_by(struct check *check, const struct source *source,
                                   const struct rg_index *index)
{
    struct conditions lookup = { 0 };
    struct key_part part = { .source = source, .takes_list = index->primary };

    for (size_t i = 0; i < index->part_count; i++) {
        part.name = index->parts[i].column;
        if (is_pinned(source, part.name))
            continue;

        const struct expr *condition = find_conjunct(source->owner->where, gives_part, &part);
        if (condition != NULL && lookup.conditions == NULL)
            lookup.conditions = check_alloc(check, index->part_count * sizeof(struct expr *));
        if (condition == NULL || lookup.conditions == NULL)
            return (struct conditions){ 0 };
        lookup.conditions[lookup.count++] = condition;
        part.takes_list &= condition->op != OP_IN;
    }
    return lookup;
}

struct conditions find_lookup(struct check *check, const struct source *source)
{
    const struct rg_table *table = indexed_table(source);
    struct conditions lookup = { 0 };

    /* A hint may keep the server from the key. */
    if (source->hints != NULL)
        return lookup;
    for (size_t i = 0; i < table->index_count && lookup.count == 0; i++) {
        /* MariaDB enforces a long unique key by a hash, and does not look rows up in it. */
        if (is_unique(&table->indexes[i]) &&
            !text_equal(text_of(table->indexes[i].type), TEXT("HASH")))
            lookup = lookup_by(check, source, &table->indexes[i]);
    }
    return lookup;
}
