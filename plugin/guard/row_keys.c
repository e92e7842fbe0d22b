#include "plugin/guard/row_keys.h"

#include "plugin/guard/keys.h"
#include "plugin/guard/shape.h"

enum {
    MOST_KEYS = 256 /* keeps the search linear; further ones are overlooked */
};

void row_keys_add(struct row_keys *keys, const struct expr *value)
{
    if (value->kind != EXPR_COLUMN || keys->count == MOST_KEYS)
        return;

    const struct expr **columns =
        arena_extend(keys->check->arena, keys->columns, keys->count, sizeof(struct expr *));
    if (columns == NULL) {
        check_out_of_memory(keys->check);
        return;
    }
    columns[keys->count++] = value;
    keys->columns = columns;
}

/* Other types may be equal to several values of a key, by a collation or a conversion. */
static bool is_stored_integer(const struct row_keys *keys, const struct expr *expr)
{
    return expr->kind == EXPR_COLUMN && expr->column.source->kind == SOURCE_TABLE &&
           shape_of_column(keys->check->dialect, expr->column.declared).type == TYPE_INTEGER;
}

static bool has_column(const struct row_keys *keys, const struct expr *column)
{
    for (size_t i = 0; i < keys->count; i++) {
        if (is_same_column(keys->columns[i], column))
            return true;
    }
    return false;
}

static bool equates_integers(const struct row_keys *keys, const struct expr *condition)
{
    return condition != NULL && condition->kind == EXPR_OPERATOR && condition->op == OP_EQUAL &&
           is_stored_integer(keys, condition->args) &&
           is_stored_integer(keys, condition->args->next);
}

static bool add_partner(const struct expr *conjunct, void *context)
{
    struct row_keys *keys = context;

    if (!equates_integers(keys, conjunct))
        return false;

    const struct expr *left = conjunct->args;
    bool has_left = has_column(keys, left);
    if (has_left != has_column(keys, left->next))
        row_keys_add(keys, has_left ? left->next : left);
    return false;
}

/* An outer join settles only the side that may be missing, and only if it asks nothing else. */
static void add_outer_partner(struct row_keys *keys, const struct source *join)
{
    if (!equates_integers(keys, join->on))
        return;

    const struct expr *first = join->on->args;
    const struct expr *outer = first->column.source == join->right ? first : first->next;
    if (outer->column.source == join->right &&
        has_column(keys, outer == first ? first->next : first))
        row_keys_add(keys, outer);
}

static void add_join_partners(struct row_keys *keys, const struct source *tree)
{
    if (tree->kind != SOURCE_JOIN)
        return;
    add_join_partners(keys, tree->left);
    add_join_partners(keys, tree->right);
    if (tree->join == JOIN_LEFT)
        add_outer_partner(keys, tree);
    else if (tree->join != JOIN_RIGHT && tree->join != JOIN_FULL)
        find_conjunct(tree->on, add_partner, keys);
}

/* Follows the two through derived tables and CTEs, as long as they come from one row. */
static bool names_row_of(const struct expr *key, const struct expr *value)
{
    if (key->kind != EXPR_COLUMN || value->kind != EXPR_COLUMN ||
        key->column.source != value->column.source)
        return false;
    if (key->column.source->kind == SOURCE_TABLE)
        return column_is_key(key) && !key->column.declared->nullable;
    return selected_item(key) != NULL && !key->column.source->query->rollup &&
           names_row_of(selected_item(key)->expr, selected_item(value)->expr);
}

bool row_keys_settle(struct row_keys *keys, const struct expr *value)
{
    if (!keys->has_partners && keys->query->from != NULL) {
        add_join_partners(keys, keys->query->from);
        find_conjunct(keys->query->where, add_partner, keys);
    }
    keys->has_partners = true;
    for (size_t i = 0; i < keys->count; i++) {
        if (names_row_of(keys->columns[i], value))
            return true;
    }
    return false;
}
