/* windows.c: the keys of a window, which on MariaDB and MySQL may name select items. */
#include "plugin/bind/binder.h"

/* A window of the select list, whose keys may name any item. */
struct late_window {
    struct expr *over; /* an EXPR_OVER */
    struct late_window *next;
};

/* Looks for a key among the expressions that MariaDB adds to the select list unseen. */
struct unseen_search {
    struct binder *binder;
    const struct scope *scope;
    const struct expr *key;
    bool is_found;
    struct expr found;
};

/* GROUP BY and ORDER BY are not bound yet. */
static void offer(struct unseen_search *search, const struct expr *expr)
{
    struct expr bound = *expr;
    struct column column;

    if (expr->kind == EXPR_NAME &&
        find_column(search->binder, search->scope->first, search->scope->end, expr->name.qualifier,
                    expr->name.column, &column) == FOUND)
        set_column(&bound, &column);
    if (!search->is_found && is_written_as(search->binder, search->key, &bound)) {
        search->is_found = true;
        search->found = bound;
    }
}

static void offer_those_before(struct unseen_search *search, const struct expr *list, uint32_t end)
{
    for (; list != NULL && count_step(search->binder); list = list->next) {
        if (list->start < end)
            offer(search, list);
    }
}

/* An expression is taken apart around its windows and aggregates. Returns whether it has any. */
static bool offer_parts(struct unseen_search *search, const struct expr *expr)
{
    bool is_split = false;

    if (expr->kind == EXPR_CALL && call_is_aggregate(expr))
        return true;
    if (is_bare_name(expr)) {
        struct item *item;
        return find_item(search->binder, search->scope->query, expr->name.column, &item) == FOUND &&
               item->expr->kind == EXPR_OVER;
    }
    if (expr->kind == EXPR_OVER) {
        offer_those_before(search, expr->args->args, UINT32_MAX);
        offer_those_before(search, expr->args->next->args, search->key->start);
        return true;
    }
    for (const struct expr *part = expr->args; part != NULL && count_step(search->binder);
         part = part->next)
        is_split |= offer_parts(search, part);
    if (is_split)
        offer_those_before(search, expr->args, UINT32_MAX);
    return is_split;
}

static void match_with_unseen(struct binder *binder, const struct scope *scope, struct expr *key)
{
    struct unseen_search search = { .binder = binder, .scope = scope, .key = key };
    const struct query *query = scope->query;

    for (const struct item *item = query->items; item != NULL && count_step(binder);
         item = item->next)
        offer_parts(&search, item->expr);
    for (const struct expr *window = query->windows; window != NULL && count_step(binder);
         window = window->next)
        offer_those_before(&search, window->args, key->start);
    for (const struct expr *sorted = query->order_by; sorted != NULL && count_step(binder);
         sorted = sorted->next)
        offer_parts(&search, sorted);
    offer_those_before(&search, query->group_by, UINT32_MAX);
    offer_those_before(&search, query->order_by, UINT32_MAX);
    if (search.is_found)
        take_columns(key, &search.found);
}

/* It stands for a key of `clause`. */
static bool bind_key(struct binder *binder, struct scope *scope, enum clause clause,
                     struct expr *key)
{
    bool is_mysql = binder->dialect == RG_MYSQL;
    struct item *item;

    if (!find_key_item(binder, scope, is_mysql ? CLAUSE_GROUP_BY : clause, key, &item))
        return false;
    /* On MySQL a bare key cannot be an alias, though a name within an expression can. */
    if (item != NULL && is_mysql &&
        !same_column_name(binder, item_column_name(item), key->name.column))
        return fail_no_column(binder, scope, key);
    if (item != NULL)
        return refer_to_item(binder, scope, key, item);
    if (has_doubtful_name(binder, scope, key)) {
        bool is_selected = is_bare_name(key)
                               ? find_selected_column(binder, scope->query, key, &item) != NOT_FOUND
                               : match_with_item(binder, scope, key);
        if (!is_selected && !is_mysql)
            match_with_unseen(binder, scope, key);
    }
    return bind_expr(binder, scope, key);
}

/* `keys_of` is what the parts before any words are: keys of that clause, or for CLAUSE_WINDOW none.
 */
static bool bind_phrase(struct binder *binder, struct scope *scope, enum clause keys_of,
                        struct expr *phrase)
{
    for (struct expr *part = phrase; part != NULL; part = part->next) {
        if (part->kind == EXPR_WORDS)
            keys_of = text_equal(part->text, TEXT("PARTITION BY")) ? CLAUSE_GROUP_BY
                      : text_equal(part->text, TEXT("ORDER BY"))   ? CLAUSE_ORDER_BY
                                                                   : CLAUSE_WINDOW;
        else if (!(keys_of == CLAUSE_WINDOW ? bind_expr(binder, scope, part)
                                            : bind_key(binder, scope, keys_of, part)))
            return false;
    }
    keep_from_being_positions(phrase);
    return true;
}

bool bind_window(struct binder *binder, struct scope *scope, struct expr *window)
{
    if (binder->dialect == RG_SQLITE)
        return bind_list(binder, scope, window->args);
    return bind_phrase(binder, scope, CLAUSE_WINDOW, window->args);
}

static bool is_median(const struct expr *call)
{
    return text_equal(call->call.name, TEXT("MEDIAN"));
}

/* What MariaDB's percentiles sort by is its window's sort key, though it is written in the call. */
static bool holds_sort_key(const struct expr *call)
{
    return is_median(call) || call->call.function->form == FORM_PERCENTILE;
}

static bool bind_keys_of(struct binder *binder, struct scope *scope, struct expr *over)
{
    struct expr *call = over->args;
    enum clause clause = scope->clause;

    scope->clause = CLAUSE_WINDOW;

    bool bound =
        bind_window(binder, scope, call->next) &&
        (!holds_sort_key(call) ||
         bind_phrase(binder, scope, is_median(call) ? CLAUSE_ORDER_BY : CLAUSE_WINDOW, call->args));
    scope->clause = clause;
    return bound;
}

static bool bind_sqlite_over(struct binder *binder, struct scope *scope, struct expr *over)
{
    struct expr *call = over->args;

    if (call->kind == EXPR_OPERATOR) {
        call = call->args;
        if (!bind_expr(binder, scope, call->next))
            return false;
    }
    return bind_call(binder, scope, call, true) && bind_window(binder, scope, over->args->next);
}

bool bind_over(struct binder *binder, struct scope *scope, struct expr *over)
{
    scope->query->windowed = true;
    if (binder->dialect == RG_SQLITE)
        return bind_sqlite_over(binder, scope, over);
    if (!holds_sort_key(over->args) && !bind_call(binder, scope, over->args, true))
        return false;
    if (scope->clause >= CLAUSE_HAVING)
        return bind_keys_of(binder, scope, over);
    if (scope->clause != CLAUSE_SELECT) {
        fail_invalid(binder, over->args->next->start, 3593,
                     "a window function can stand only in the select list and in ORDER BY");
        error_set_hint(binder->check->error, "Select it in a derived table, and filter that.");
        return false;
    }

    struct late_window *late = CHECK_NEW(binder->check, struct late_window);
    if (late == NULL)
        return false;
    *late = (struct late_window){ over, late };
    if (scope->late_windows != NULL) {
        late->next = scope->late_windows->next;
        scope->late_windows->next = late;
    }
    scope->late_windows = late;
    return true;
}

bool bind_late_windows(struct binder *binder, struct scope *scope)
{
    const struct late_window *late = scope->late_windows;

    do {
        late = late->next;
        if (!bind_keys_of(binder, scope, late->over))
            return false;
    } while (late != scope->late_windows);
    return true;
}
