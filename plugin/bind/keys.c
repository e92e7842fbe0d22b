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

/* GROUP BY walks from the first table to the next, and takes a join that merges columns for one
 * table only if it steps onto it from a table outside any other. */
struct group_walk {
    const struct binder *binder;
    const struct source *join;
    bool is_entered;
};

/* `enters`: the walk comes to the first leaf itself. Returns the same for whatever comes next. */
static bool walk_tables(struct group_walk *walk, const struct source *tree, bool enters,
                        bool ends_merge)
{
    if (tree->kind != SOURCE_JOIN)
        return ends_merge;
    if (merges_columns(tree) && !enters)
        return false;

    bool is_swapped =
        tree->join == JOIN_RIGHT && is_mysql_since(walk->binder, MYSQL_SWAPS_RIGHT_JOINS);
    walk->is_entered |= tree == walk->join;
    enters = walk_tables(walk, is_swapped ? tree->right : tree->left, enters, false);
    return walk_tables(walk, is_swapped ? tree->left : tree->right, enters,
                       ends_merge || merges_columns(tree));
}

/* Within a join that the walk enters, the servers count both sides of a merged column. */
static enum lookup_result find_grouped_column(struct binder *binder, const struct scope *scope,
                                              struct rg_text name, struct column *found)
{
    enum lookup_result result = find_column(binder, scope->first, scope->end, NULL, name, found);

    if (result != FOUND || binder->dialect == RG_SQLITE || found->source->merges == NULL)
        return result;

    struct group_walk walk = { binder, found->source->merges[found->index].join, false };
    walk_tables(&walk, scope->query->from, true, false);
    return walk.is_entered ? AMBIGUOUS : FOUND;
}

/* The servers sort by a selected column of the key's name, even if that has another label and the
 * name alone means the other side of a join. */
static struct item *find_behind_alias(struct binder *binder, const struct scope *scope,
                                      const struct expr *key)
{
    struct column column;
    struct item *item;

    if (binder->dialect == RG_SQLITE ||
        find_column(binder, scope->first, scope->end, NULL, key->name.column, &column) != FOUND ||
        find_selected_column(binder, scope->query, key, &item) != FOUND)
        return NULL;
    return is_plain_column(binder, item->expr) ? item : NULL;
}

/* GROUP BY prefers a column to an alias, and ORDER BY the reverse. SQLite's GROUP BY is read as any
 * expression is. */
bool find_key_item(struct binder *binder, struct scope *scope, enum clause clause,
                   const struct expr *key, struct item **found)
{
    struct column column;

    *found = NULL;
    if (!is_bare_name(key))
        return true;
    if (find_item(binder, scope->query, key->name.column, found) == AMBIGUOUS)
        return fail_ambiguous(binder, scope, key);
    if (*found == NULL && clause == CLAUSE_ORDER_BY && binder->has_merges)
        *found = find_behind_alias(binder, scope, key);
    if (*found == NULL || clause == CLAUSE_ORDER_BY)
        return true;

    enum lookup_result result = find_grouped_column(binder, scope, key->name.column, &column);
    if ((result == FOUND && !is_column((*found)->expr, &column)) ||
        (result == AMBIGUOUS && binder->dialect == RG_SQLITE))
        *found = NULL;
    return true;
}

bool is_written_as(struct binder *binder, const struct expr *key, const struct expr *expr)
{
    if (key->kind == EXPR_NAME)
        return is_plain_column(binder, expr) &&
               same_column_name(binder, key->name.column, expr_column_name(expr)) &&
               (key->name.qualifier == NULL ||
                source_has_name(binder, expr->column.source, key->name.qualifier));
    if (!count_step(binder) || key->kind != expr->kind || key->op != expr->op ||
        ((key->flags ^ expr->flags) & EXPR_NEGATED) != 0 || key->kind == EXPR_SUBQUERY ||
        key->kind == EXPR_PARAMETER || !text_equal(key->text, expr->text))
        return false;
    if (binder->dialect == RG_MARIADB && key->kind == EXPR_CALL && call_is_aggregate(key))
        return false;
    for (key = key->args, expr = expr->args; key != NULL && expr != NULL;
         key = key->next, expr = expr->next) {
        if (!is_written_as(binder, key, expr))
            return false;
    }
    return key == NULL && expr == NULL;
}

void take_columns(struct expr *key, const struct expr *expr)
{
    if (key->kind == EXPR_NAME) {
        replace_expr(key, expr);
        return;
    }
    for (key = key->args, expr = expr->args; key != NULL; key = key->next, expr = expr->next)
        take_columns(key, expr);
}

bool has_doubtful_name(struct binder *binder, const struct scope *scope, const struct expr *key)
{
    struct column column;

    if (is_bare_name(key)) {
        enum lookup_result result =
            find_column(binder, scope->first, scope->end, NULL, key->name.column, &column);
        return result == AMBIGUOUS || (result == FOUND && column.source->merges != NULL);
    }
    for (const struct expr *part = key->args; part != NULL; part = part->next) {
        if (has_doubtful_name(binder, scope, part))
            return true;
    }
    return false;
}

bool match_with_item(struct binder *binder, const struct scope *scope, struct expr *key)
{
    if (is_mysql_since(binder, MYSQL_BINDS_KEYS_FIRST) &&
        !(key->kind == EXPR_CALL && call_is_aggregate(key)))
        return false;
    for (const struct item *item = scope->query->items; item != NULL && !is_failed(binder);
         item = item->next) {
        if (is_written_as(binder, key, item->expr)) {
            take_columns(key, item->expr);
            return true;
        }
    }
    return false;
}

/* SQLite sorts a set by whichever arm first has the key, as an alias or as an expression. */
static struct item *find_in_arms(struct binder *binder, const struct query *set,
                                 const struct expr *key)
{
    for (struct query *arm = set->arms; arm != NULL; arm = arm->next) {
        struct item *item = NULL;
        if (is_bare_name(key) && find_item(binder, arm, key->name.column, &item) == FOUND)
            return item;
        for (item = arm->items; item != NULL && count_step(binder); item = item->next) {
            if (is_written_as(binder, key, item->expr))
                return item;
        }
    }
    return NULL;
}

static NEVER_INLINE bool bind_sqlite_set_key(struct binder *binder, struct query *set,
                                             struct expr *key)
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
    if (item != NULL)
        return set_item(binder, bare, item);
    if (key->args != NULL && binder->dialect != RG_SQLITE && scope->first != NULL &&
        scope->first->next != NULL && has_doubtful_name(binder, scope, key))
        match_with_item(binder, scope, key);
    return bind_expr(binder, scope, key);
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
