/*
 * join.c: turns USING and NATURAL into conditions, and stars into columns.
 *
 * The server would take hidden columns into account for each of them, so none is ever printed.
 */
#include "plugin/bind/binder.h"
#include "plugin/vocabulary/functions.h"

struct merged_column {
    struct column kept;
    struct column dropped;
    const struct expr *value; /* that of `kept`, just after this join */
    struct merged_column *next;
};

/* Is told each column of a star, in order. */
struct listener {
    bool (*column)(struct listener *listener, const struct column *column);
    struct binder *binder;
    bool with_invisible;
};

struct merger {
    struct listener listener;
    struct source *join;
    struct merged_column **end;
};

struct expander {
    struct listener listener;
    const struct item *star;
    struct item **end;
};

static const struct function coalesce = { .name = "COALESCE", .traits = IN_SQLITE };

/* MySQL and MariaDB read a RIGHT JOIN as a LEFT JOIN from its other side when they merge. */
static bool is_reversed(const struct binder *binder, const struct source *join)
{
    return join->join == JOIN_RIGHT && binder->dialect != RG_SQLITE && merges_columns(join);
}

static struct merge merge_of(const struct column *column)
{
    const struct merge *merges = column->source->merges;

    return merges != NULL ? merges[column->index] : (struct merge){ 0 };
}

static bool list_leaf(struct listener *listener, struct source *leaf, bool with_merged)
{
    bool stays_in_place = listener->binder->dialect == RG_SQLITE;

    for (struct column column = first_column(leaf); column_exists(&column); next_column(&column)) {
        struct merge merge = merge_of(&column);
        if (!with_merged && (merge.dropped_in != NULL || (merge.join != NULL && !stays_in_place)))
            continue;
        if (column.declared != NULL && column.declared->invisible && !listener->with_invisible)
            continue;
        if (!listener->column(listener, &column))
            return false;
    }
    return true;
}

/* Within a join that merges, MySQL lists every RIGHT JOIN from its other side. */
static bool list_tree(struct listener *listener, struct source *tree, bool in_merge)
{
    if (tree->kind != SOURCE_JOIN)
        return list_leaf(listener, tree, false);
    for (const struct merged_column *merged = tree->merged;
         merged != NULL && listener->binder->dialect != RG_SQLITE; merged = merged->next) {
        struct merge merge = merge_of(&merged->kept);
        if (merge.join == tree && merge.dropped_in == NULL &&
            !listener->column(listener, &merged->kept))
            return false;
    }

    bool reversed = is_reversed(listener->binder, tree) ||
                    (in_merge && tree->join == JOIN_RIGHT &&
                     is_mysql_since(listener->binder, MYSQL_SWAPS_RIGHT_JOINS));
    in_merge |= merges_columns(tree);
    return list_tree(listener, reversed ? tree->right : tree->left, in_merge) &&
           list_tree(listener, reversed ? tree->left : tree->right, in_merge);
}

/* SQLite takes the first of several. It then mixes up those of a join in parentheses. */
static enum lookup_result find_in_side(struct binder *binder, const struct source *join,
                                       struct source *side, struct rg_text name,
                                       struct column *found)
{
    enum lookup_result result =
        find_column(binder, first_leaf(side), leaf_after(side), NULL, name, found);

    if (result == AMBIGUOUS && (binder->dialect != RG_SQLITE || side == join->right))
        check_fail(binder->check, join->start, RG_AMBIGUOUS_NAME,
                   "column '%.*s' is ambiguous: more than one table on one side of the join has it",
                   TEXT_ARGS(name));
    return result;
}

static bool is_joined_on(struct binder *binder, const struct source *join, struct rg_text name)
{
    for (const struct item *using = join->using; using != NULL && count_step(binder);
         using = using->next) {
        if (same_column_name(binder, using->label, name))
            return true;
    }
    return join->natural;
}

static bool find_partner(struct listener *listener, const struct column *column)
{
    struct merger *merger = CONTAINER_OF(listener, struct merger, listener);
    struct binder *binder = listener->binder;
    struct source *join = merger->join;
    bool reversed = is_reversed(binder, join);
    struct rg_text name = column_name(column);
    struct merged_column pair = { 0 };

    if (!is_joined_on(binder, join, name) ||
        find_in_side(binder, join, reversed ? join->left : join->right, name, &pair.dropped) ==
            NOT_FOUND ||
        find_in_side(binder, join, reversed ? join->right : join->left, name, &pair.kept) ==
            NOT_FOUND)
        return !is_failed(binder);
    if (pair.kept.source != column->source ||
        (join->natural && pair.dropped.declared != NULL && pair.dropped.declared->invisible))
        return !is_failed(binder);

    struct merged_column *merged = CHECK_NEW(binder->check, struct merged_column);
    if (merged == NULL)
        return false;
    *merged = pair;
    *merger->end = merged;
    merger->end = &merged->next;
    return !is_failed(binder);
}

static bool check_using(struct binder *binder, struct source *join)
{
    struct column column;

    for (const struct item *using = join->using; using != NULL; using = using->next) {
        bool is_left = find_in_side(binder, join, join->left, using->label, &column) != NOT_FOUND;
        if (!is_left || find_in_side(binder, join, join->right, using->label, &column) == NOT_FOUND)
            return check_fail(binder->check, join->start, RG_NO_SUCH_COLUMN,
                              "no such column: %.*s, on the %s side of a join with USING",
                              TEXT_ARGS(using->label), is_left ? "right" : "left");
    }
    return !is_failed(binder);
}

static struct merge *edit_merge(struct binder *binder, const struct column *column)
{
    struct source *source = column->source;

    if (source->merges == NULL) {
        size_t count = column_count(source);
        if (count_expansion(binder, count, source->start))
            source->merges = check_alloc(binder->check, count * sizeof *source->merges);
    }
    return source->merges != NULL ? &source->merges[column->index] : NULL;
}

/* A node over the two columns, of no kind yet. */
static struct expr *new_pair(struct binder *binder, const struct source *join,
                             const struct column *left, const struct column *right)
{
    struct expr *nodes = check_alloc(binder->check, 3 * sizeof *nodes);

    if (nodes == NULL)
        return NULL;
    for (size_t i = 0; i < 3; i++)
        nodes[i].start = nodes[i].end = join->start;
    set_bare_column(&nodes[1], left);
    set_bare_column(&nodes[2], right);
    nodes[0].args = &nodes[1];
    nodes[1].next = &nodes[2];
    return nodes;
}

/* Returns the comparison that joins the two, or NULL. */
static struct expr *merge_pair(struct binder *binder, const struct source *join,
                               struct merged_column *pair)
{
    struct expr *equal = new_pair(binder, join, &pair->kept, &pair->dropped);
    struct merge *kept = edit_merge(binder, &pair->kept);
    struct merge *dropped = edit_merge(binder, &pair->dropped);

    if (equal == NULL || kept == NULL || dropped == NULL ||
        !count_expansion(binder, 3, join->start))
        return NULL;
    equal->kind = EXPR_OPERATOR;
    equal->op = OP_EQUAL;
    if (binder->dialect == RG_SQLITE && join->join == JOIN_RIGHT)
        kept->value = equal->args->next;
    if (join->join == JOIN_FULL) {
        struct expr *either = new_pair(binder, join, &pair->kept, &pair->dropped);
        if (either == NULL)
            return NULL;
        either->kind = EXPR_CALL;
        either->call.name = text_of(coalesce.name);
        either->call.function = &coalesce;
        kept->value = either;
    }
    if (kept->join == NULL)
        kept->first_join = join;
    if (dropped->join == NULL)
        dropped->first_join = join;
    kept->join = dropped->join = join;
    dropped->dropped_in = pair;
    pair->value = kept->value;
    return equal;
}

bool merge_columns(struct binder *binder, struct source *join)
{
    struct merger merger = { { find_partner, binder, !join->natural }, join, &join->merged };
    struct expr **end = &join->on;

    binder->has_merges = true;
    if (!check_using(binder, join) ||
        !list_tree(&merger.listener, is_reversed(binder, join) ? join->right : join->left, true))
        return false;
    for (struct merged_column *pair = join->merged; pair != NULL; pair = pair->next) {
        *end = merge_pair(binder, join, pair);
        if (*end == NULL)
            return false;
        end = &(*end)->next;
    }
    if (join->on == NULL || join->on->next == NULL)
        return true;

    struct expr *all = CHECK_NEW(binder->check, struct expr);
    if (all == NULL)
        return false;
    *all = (struct expr){ .kind = EXPR_OPERATOR, .op = OP_AND, .args = join->on };
    all->start = all->end = join->start;
    join->on = all;
    return true;
}

static bool add_item(struct listener *listener, const struct column *column)
{
    struct expander *expander = CONTAINER_OF(listener, struct expander, listener);
    struct binder *binder = listener->binder;
    struct item *item = CHECK_NEW(binder->check, struct item);
    struct expr *expr = CHECK_NEW(binder->check, struct expr);

    if (item == NULL || expr == NULL || !count_expansion(binder, 1, expander->star->start))
        return false;
    item->start = expr->start = expander->star->start;
    item->end = expr->end = expander->star->end;
    /* On SQLite a later RIGHT or FULL JOIN that merges the name fills in this side too. */
    const struct merged_column *pair = merge_of(column).dropped_in;
    bool is_filled_in = pair != NULL && merge_of(&pair->kept).value != pair->value;
    set_bare_column(expr, is_filled_in ? &pair->kept : column);
    item->expr = expr;
    item->label = column_name(column);
    if (binder->has_nests && expr->kind == EXPR_COLUMN)
        item->label = sqlite_label(binder, expr, item->label);
    /* SQLite lets ORDER BY name these as it does aliases. */
    item->aliased = binder->dialect == RG_SQLITE;
    *expander->end = item;
    expander->end = &item->next;
    return true;
}

static bool expand_star(struct expander *expander, struct query *query)
{
    struct binder *binder = expander->listener.binder;
    const struct qualifier *qualifier = expander->star->expr->name.qualifier;
    bool found = false;

    if (query->from == NULL)
        return fail_invalid(binder, expander->star->start, 1096, "* needs a table in FROM");
    if (qualifier == NULL)
        return list_tree(&expander->listener, query->from, false);
    for (struct source *source = query->sources; source != NULL; source = source->next) {
        if (!source_has_name(binder, source, qualifier))
            continue;
        if (found && binder->dialect == RG_SQLITE)
            return check_fail(binder->check, expander->star->start, RG_AMBIGUOUS_NAME,
                              "two tables in FROM are both named '%.*s'",
                              TEXT_ARGS(qualifier->table));
        if (!list_leaf(&expander->listener, source, true))
            return false;
        found = true;
    }
    return found || check_fail(binder->check, expander->star->start, RG_NO_SUCH_TABLE,
                               "no such table in FROM: %.*s", TEXT_ARGS(qualifier->table));
}

bool expand_stars(struct binder *binder, struct query *query)
{
    struct expander expander = { { add_item, binder, false }, NULL, &query->items };

    while (*expander.end != NULL) {
        struct item *item = *expander.end;
        if (item->expr->kind != EXPR_STAR) {
            expander.end = &item->next;
            continue;
        }
        expander.star = item;
        if (!expand_star(&expander, query))
            return false;
        *expander.end = item->next;
    }
    return query->items != NULL ||
           fail_invalid(binder, query->start, 1149, "* stands for no column here; name them");
}
