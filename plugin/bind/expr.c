/* expr.c: walks an expression to its names, and notes what it calls. */
#include "plugin/bind/binder.h"
#include "plugin/session/session.h"
#include "plugin/vocabulary/functions.h"

/* A window of the select list, whose keys may name any item. */
struct late_window {
    struct expr *window;
    struct late_window *next;
};

static void note_may_cut(struct binder *binder, bool may_cut)
{
    binder->check->statement->server_may_cut |= may_cut && binder->dialect != RG_SQLITE;
}

/* An aggregate of nothing but outer columns belongs to the outer query, if it can stand there. */
static bool bind_aggregate(struct binder *binder, struct scope *scope, struct expr *call)
{
    struct aggregate *enclosing = scope->aggregate;
    struct aggregate aggregate = { 0 };

    scope->aggregate = &aggregate;

    bool bound = bind_list(binder, scope, call->args);
    struct scope *owner = aggregate.innermost;
    scope->aggregate = enclosing;
    if (owner == NULL || (owner->clause != CLAUSE_SELECT && owner->clause < CLAUSE_HAVING))
        owner = scope;
    owner->query->aggregated = true;
    return bound;
}

static bool bind_call(struct binder *binder, struct scope *scope, struct expr *call,
                      bool over_window)
{
    unsigned traits = call->call.function->traits;

    if ((traits & FUNCTION_SESSION) != 0)
        return session_resolve(binder->check, call);
    note_may_cut(binder, (traits & (FUNCTION_MAY_BE_CUT | FUNCTION_ADDED)) != 0);
    if ((traits & FUNCTION_VOLATILE) != 0 && binder->dialect == RG_MARIADB)
        scope->query->unmergeable |= !text_equal(call->call.name, TEXT("SYSDATE"));
    if (!over_window && call_is_aggregate(call))
        return bind_aggregate(binder, scope, call);
    return bind_list(binder, scope, call->args);
}

static bool bind_over(struct binder *binder, struct scope *scope, struct expr *over)
{
    struct expr *call = over->args;

    scope->query->windowed = true;
    if (call->kind == EXPR_OPERATOR) {
        call = call->args;
        if (!bind_expr(binder, scope, call->next))
            return false;
    }
    return bind_call(binder, scope, call, true) && bind_expr(binder, scope, over->args->next);
}

static bool bind_window_keys(struct binder *binder, struct scope *scope, struct expr *window)
{
    enum clause keys_of = CLAUSE_WINDOW;

    for (struct expr *part = window->args; part != NULL; part = part->next) {
        if (part->kind == EXPR_WORDS)
            keys_of = text_equal(part->text, TEXT("PARTITION BY")) ? CLAUSE_GROUP_BY
                      : text_equal(part->text, TEXT("ORDER BY"))   ? CLAUSE_ORDER_BY
                                                                   : CLAUSE_WINDOW;
        else if (!(keys_of == CLAUSE_WINDOW ? bind_expr(binder, scope, part)
                                            : bind_window_key(binder, scope, keys_of, part)))
            return false;
    }
    return true;
}

static bool bind_window(struct binder *binder, struct scope *scope, struct expr *window)
{
    enum clause clause = scope->clause;

    if (binder->dialect == RG_SQLITE)
        return bind_list(binder, scope, window->args);
    if (clause == CLAUSE_SELECT) {
        struct late_window *late = CHECK_NEW(binder->check, struct late_window);
        if (late == NULL)
            return false;
        *late = (struct late_window){ window, scope->late_windows };
        scope->late_windows = late;
        return true;
    }
    if (clause < CLAUSE_HAVING) {
        fail_invalid(binder, window->start, 3593,
                     "a window function can stand only in the select list and in ORDER BY");
        error_set_hint(binder->check->error, "Select it in a derived table, and filter that.");
        return false;
    }
    scope->clause = CLAUSE_WINDOW;

    bool bound = bind_window_keys(binder, scope, window);
    scope->clause = clause;
    return bound;
}

bool bind_late_windows(struct binder *binder, struct scope *scope)
{
    scope->clause = CLAUSE_WINDOW;
    for (const struct late_window *late = scope->late_windows; late != NULL; late = late->next) {
        if (!bind_window(binder, scope, late->window))
            return false;
    }
    return true;
}

/* A value that is padded beyond max_allowed_packet becomes NULL. */
static bool is_huge_type(struct rg_text type)
{
    size_t digits = 0;

    for (size_t i = 0; i < type.len && digits < 4; i++)
        digits = type.data[i] >= '0' && type.data[i] <= '9' ? digits + 1 : 0;
    return digits == 4;
}

/* In this mode MySQL's LIKE has no escape character, but the mode is cleared on the server. */
static void drop_default_escape(struct binder *binder, struct expr *like)
{
    struct expr *pattern = like->args->next;

    if (binder->dialect != RG_MYSQL || pattern->next != NULL ||
        (binder->check->request->modes & RG_MODE_NO_BACKSLASH_ESCAPES) == 0)
        return;
    pattern->next = CHECK_NEW(binder->check, struct expr);
    if (pattern->next != NULL)
        *pattern->next = (struct expr){
            .kind = EXPR_STRING, .start = pattern->end, .end = pattern->end, .text = TEXT("")
        };
}

/* MariaDB 10.11 crashes when it folds `x IN (SELECT column)` away in a prepared statement, if the
 * column is of a merged table, as those of guarded tables are. A condition keeps the subquery. */
static void prevent_folding(struct binder *binder, struct query *query)
{
    if (query->kind != QUERY_SELECT || query->from != NULL || query->where != NULL)
        return;
    query->where = CHECK_NEW(binder->check, struct expr);
    if (query->where != NULL)
        *query->where = (struct expr){ .kind = EXPR_NUMBER, .text = TEXT("1") };
}

static void note_operator(struct binder *binder, struct scope *scope, struct expr *expr)
{
    bool tests_subquery = expr->op == OP_IN_QUERY || (expr->flags & (EXPR_ANY | EXPR_ALL)) != 0;

    note_may_cut(binder, expr->op == OP_REGEXP || expr->op == OP_CONCAT);
    if (tests_subquery && binder->dialect == RG_MYSQL && scope->clause == CLAUSE_SELECT)
        scope->query->unmergeable = true;
    if (tests_subquery && binder->dialect == RG_MARIADB)
        prevent_folding(binder, expr->args->next->query);
    if (expr->op == OP_LIKE)
        drop_default_escape(binder, expr);
}

bool bind_expr(struct binder *binder, struct scope *scope, struct expr *expr)
{
    binder->nodes++;
    switch (expr->kind) {
    case EXPR_NAME:
        return resolve_name(binder, scope, expr) && count_copy(binder, expr);
    case EXPR_COLUMN:
        return count_copy(binder, expr);
    case EXPR_BOOLEAN:
        return binder->dialect != RG_SQLITE || resolve_truth(binder, scope, expr);
    case EXPR_VARIABLE:
    case EXPR_USER_VARIABLE:
        return session_resolve(binder->check, expr);
    case EXPR_CALL:
        return bind_call(binder, scope, expr, false);
    case EXPR_SUBQUERY:
        return bind_inner_query(binder, scope, expr->query);
    case EXPR_OVER:
        return bind_over(binder, scope, expr);
    case EXPR_WINDOW:
        return bind_window(binder, scope, expr);
    case EXPR_OPERATOR:
        note_operator(binder, scope, expr);
        if (binder->dialect == RG_SQLITE && (expr->op == OP_IS_TRUE || expr->op == OP_IS_FALSE))
            return bind_list(binder, scope, expr->args) && resolve_truth(binder, scope, expr);
        break;
    case EXPR_CAST:
        note_may_cut(binder, is_huge_type(expr->text));
        break;
    default:
        break;
    }
    return expr->args == NULL || bind_list(binder, scope, expr->args);
}

bool bind_list(struct binder *binder, struct scope *scope, struct expr *list)
{
    binder->depth++;
    while (list != NULL && bind_expr(binder, scope, list))
        list = list->next;
    binder->depth--;
    return list == NULL;
}
