/* keys.c: a key of GROUP BY or ORDER BY may be a select item's position or name. */
#include "plugin/bind/binder.h"

static bool is_operator(const struct expr *expr, enum expr_op op)
{
    return expr->kind == EXPR_OPERATOR && expr->op == op;
}

/* MariaDB and SQLite work out the signs before a number first. */
static bool read_position(const struct binder *binder, const struct expr *key, int64_t *position)
{
    uint64_t largest = binder->dialect == RG_SQLITE ? INT32_MAX : INT64_MAX;
    uint64_t number;
    int64_t sign = 1;

    for (;
         binder->dialect != RG_MYSQL && (is_operator(key, OP_NEGATE) || is_operator(key, OP_PLUS));
         key = key->args)
        sign = key->op == OP_NEGATE ? -sign : sign;
    if (key->kind != EXPR_NUMBER || !text_to_uint(key->text, &number) || number > largest)
        return false;
    *position = sign * (int64_t)number;
    return true;
}

static bool set_item(struct binder *binder, struct expr *key, struct item *item)
{
    key->kind = EXPR_ITEM;
    key->op = OP_NONE;
    key->args = NULL;
    key->item = item;
    return binder->dialect != RG_SQLITE || count_copy(binder, key);
}

static bool bind_position(struct binder *binder, struct query *query, struct expr *key,
                          int64_t position)
{
    if (position < 1 || position > query->item_count)
        return check_fail(binder->check, key->start, RG_NO_SUCH_COLUMN,
                          "no such column: position %lld; the select list has %u",
                          (long long)position, query->item_count);
    return set_item(binder, key, item_at(binder, query, (size_t)position - 1)) &&
           !is_failed(binder);
}

/* If FROM begins with a join that merges columns, the servers count both sides of each here. */
static enum lookup_result find_grouped_column(struct binder *binder, const struct scope *scope,
                                              struct rg_text name, struct column *found)
{
    enum lookup_result result = find_column(binder, scope->first, scope->end, NULL, name, found);
    const struct source *tree = scope->query->from;

    if (result != FOUND || binder->dialect == RG_SQLITE || found->source->merges == NULL ||
        found->source->merges[found->index].join == NULL)
        return result;
    while (tree->kind == SOURCE_JOIN && !merges_columns(tree))
        tree = tree->left;
    return tree->kind == SOURCE_JOIN ? AMBIGUOUS : FOUND;
}

/* GROUP BY prefers a column to an alias, and ORDER BY the reverse. SQLite's GROUP BY is read as any
 * expression is. Leaves `found` NULL for a key that is to be bound as an expression. */
static bool find_key_item(struct binder *binder, struct scope *scope, enum clause clause,
                          const struct expr *key, struct item **found)
{
    struct column column;

    *found = NULL;
    if (key->kind != EXPR_NAME || key->name.qualifier != NULL)
        return true;
    if (find_item(binder, scope->query, key->name.column, found) == AMBIGUOUS)
        return fail_ambiguous(binder, scope, key);
    if (*found == NULL || clause == CLAUSE_ORDER_BY)
        return true;

    enum lookup_result result = find_grouped_column(binder, scope, key->name.column, &column);
    const struct expr *selected = (*found)->expr;
    bool is_selected = result == FOUND && selected->kind == EXPR_COLUMN &&
                       selected->column.source == column.source &&
                       selected->column.index == column.index;
    if ((result == FOUND && !is_selected) || (result == AMBIGUOUS && binder->dialect == RG_SQLITE))
        *found = NULL;
    return true;
}

/* Whether a key that is not bound would come out as the bound `value`. */
static bool is_written_as(struct binder *binder, const struct expr *key, const struct item *value)
{
    const struct expr *expr = value->expr;

    if (key->kind == EXPR_NAME)
        return expr->kind == EXPR_COLUMN &&
               same_column_name(binder, key->name.column, item_column_name(value)) &&
               (key->name.qualifier == NULL ||
                source_has_name(binder, expr->column.source, key->name.qualifier));
    if (!count_step(binder) || key->kind != expr->kind || key->op != expr->op ||
        ((key->flags ^ expr->flags) & EXPR_NEGATED) != 0 || key->kind == EXPR_SUBQUERY ||
        key->kind == EXPR_PARAMETER || !text_equal(key->text, expr->text))
        return false;

    struct item operand = { .expr = expr->args };
    for (key = key->args; key != NULL && operand.expr != NULL; key = key->next) {
        if (!is_written_as(binder, key, &operand))
            return false;
        operand.expr = operand.expr->next;
    }
    return key == NULL && operand.expr == NULL;
}

/* SQLite sorts a set by whichever arm first has the key, as an alias or as an expression. */
static struct item *find_in_arms(struct binder *binder, const struct query *set,
                                 const struct expr *key)
{
    for (struct query *arm = set->arms; arm != NULL; arm = arm->next) {
        struct item *item = NULL;
        if (key->kind == EXPR_NAME && key->name.qualifier == NULL &&
            find_item(binder, arm, key->name.column, &item) == FOUND)
            return item;
        for (item = arm->items; item != NULL && count_step(binder); item = item->next) {
            if (is_written_as(binder, key, item))
                return item;
        }
    }
    return NULL;
}

static bool bind_sqlite_set_key(struct binder *binder, struct query *set, struct expr *key)
{
    const struct item *item = find_in_arms(binder, set, key);

    if (item != NULL)
        return bind_position(binder, set, key, item->index + 1);
    return check_fail(binder->check, key->start, RG_NO_SUCH_COLUMN,
                      "no such column: a set operation can be sorted only by what it selects");
}

static bool bind_key(struct binder *binder, struct scope *scope, struct expr *key)
{
    struct expr *bare = key;
    struct item *item;
    int64_t position;

    while (binder->dialect == RG_SQLITE && is_operator(bare, OP_COLLATE))
        bare = bare->args;
    if (read_position(binder, bare, &position))
        return bind_position(binder, scope->query, bare, position);
    if (binder->dialect == RG_SQLITE && scope->query->kind == QUERY_SET)
        return bind_sqlite_set_key(binder, scope->query, bare);
    if (!find_key_item(binder, scope, scope->clause, bare, &item))
        return false;
    return item != NULL ? set_item(binder, bare, item) : bind_expr(binder, scope, key);
}

bool bind_keys(struct binder *binder, struct scope *scope, enum clause clause, struct expr *keys)
{
    scope->clause = clause;
    for (struct expr *key = keys; key != NULL; key = key->next) {
        if (!bind_key(binder, scope, key))
            return false;
    }
    return true;
}

bool bind_window_key(struct binder *binder, struct scope *scope, enum clause clause,
                     struct expr *key)
{
    struct item *item;

    if (!find_key_item(binder, scope, binder->dialect == RG_MYSQL ? CLAUSE_GROUP_BY : clause, key,
                       &item))
        return false;
    if (item == NULL)
        return bind_expr(binder, scope, key);
    /* On MySQL a bare key cannot be an alias, though a name within an expression can. */
    if (binder->dialect == RG_MYSQL &&
        !same_column_name(binder, item_column_name(item), key->name.column))
        return fail_no_column(binder, scope, key);
    return refer_to_item(binder, scope, key, item);
}
