/* expr.c: walks an expression to its names, and notes what it calls. */
#include "plugin/bind/binder.h"
#include "plugin/session/session.h"
#include "plugin/vocabulary/functions.h"

static void note_may_cut(struct binder *binder, struct expr *expr, bool may_cut)
{
    if (!may_cut || binder->dialect == RG_SQLITE)
        return;
    expr->flags |= EXPR_MAY_BE_CUT;
    binder->check->statement->server_may_cut = true;
}

void keep_from_being_positions(struct expr *phrase)
{
    bool is_key = false;

    for (struct expr *part = phrase; part != NULL; part = part->next) {
        struct expr *value = part;
        if (part->kind == EXPR_WORDS)
            is_key = text_equal(part->text, TEXT("ORDER BY")) ||
                     text_equal(part->text, TEXT("PARTITION BY"));
        while (value->kind == EXPR_OPERATOR && value->op == OP_NEGATE)
            value = value->args;
        if (is_key && value->kind == EXPR_NUMBER && (value->flags & EXPR_FROM_SESSION) != 0)
            value->kind = EXPR_STRING;
    }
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
    if (binder->check->statement->reads_session)
        keep_from_being_positions(call->args);
    return bound;
}

bool bind_call(struct binder *binder, struct scope *scope, struct expr *call, bool over_window)
{
    unsigned traits = call->call.function->traits;

    if ((traits & FUNCTION_SESSION) != 0)
        return session_resolve(binder->check, call);
    note_may_cut(binder, call, (traits & (FUNCTION_MAY_BE_CUT | FUNCTION_ADDED)) != 0);
    if ((traits & FUNCTION_VOLATILE) != 0 && binder->dialect == RG_MARIADB)
        scope->query->unmergeable |= !text_equal(call->call.name, TEXT("SYSDATE"));
    if (!over_window && call_is_aggregate(call))
        return bind_aggregate(binder, scope, call);
    return bind_list(binder, scope, call->args);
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

/* Or none, under a LIMIT. */
static bool is_one_value(const struct query *query)
{
    return query->kind == QUERY_SELECT && query->from == NULL && query->items->next == NULL &&
           query->where == NULL && query->group_by == NULL && query->having == NULL;
}

/* MariaDB 10.11 replaces `(SELECT column + 1)` by its item, and `x IN (SELECT 1)` by `x = 1`. A
 * prepared statement may then fail, or crash the server, and so may any that groups by such an IN.
 * A condition keeps the subquery. */
static void prevent_folding(struct binder *binder, struct query *query)
{
    if (binder->dialect != RG_MARIADB || !is_one_value(query))
        return;
    query->where = CHECK_NEW(binder->check, struct expr);
    if (query->where != NULL)
        *query->where = (struct expr){ .kind = EXPR_NUMBER, .text = TEXT("1") };
}

/* Under IN, ANY or ALL, the server would now lose the value's NULL. One row needs none of them. */
static bool bind_test_of_one_value(struct binder *binder, struct scope *scope, struct expr *test)
{
    if (!bind_list(binder, scope, test->args))
        return false;
    /* Only a folded subquery reads the alias of a window rightly. */
    if (!scope->query->windowed)
        prevent_folding(binder, test->args->next->query);
    if (test->args->next->query->where == NULL)
        return true;
    if (test->op == OP_IN_QUERY)
        test->op = (test->flags & EXPR_NEGATED) != 0 ? OP_NOT_EQUAL : OP_EQUAL;
    test->flags &= (uint16_t) ~(EXPR_NEGATED | EXPR_ANY | EXPR_ALL);
    return true;
}

/* Under EXISTS, a star needs no table. */
static void replace_star_of_nothing(struct query *query)
{
    struct expr *first = query->kind == QUERY_SELECT ? query->items->expr : NULL;

    if (first != NULL && query->from == NULL && first->kind == EXPR_STAR &&
        first->name.qualifier == NULL)
        expr_set_value(first, (struct rg_value){ RG_VALUE_INTEGER, TEXT("1") });
}

/* SQLite puts an alias's expression in its place, so that IS before an alias of TRUE is IS TRUE. */
static bool bind_sqlite_is(struct binder *binder, struct scope *scope, struct expr *is)
{
    if (!bind_list(binder, scope, is->args))
        return false;

    const struct expr *right = is->args->next;
    if (right->kind == EXPR_ITEM && right->item->expr->kind == EXPR_BOOLEAN) {
        is->op = text_equal(right->item->expr->text, TEXT("TRUE")) ? OP_IS_TRUE : OP_IS_FALSE;
        is->args->next = NULL;
    }
    return true;
}

static bool bind_operator(struct binder *binder, struct scope *scope, struct expr *expr)
{
    bool is_sqlite = binder->dialect == RG_SQLITE;

    note_may_cut(binder, expr,
                 expr->op == OP_REGEXP || expr->op == OP_CONCAT || expr->op == OP_JSON_EXTRACT ||
                     expr->op == OP_JSON_UNQUOTE);
    if (expr->op == OP_EXISTS && !is_sqlite)
        replace_star_of_nothing(expr->args->query);
    if (expr->op == OP_LIKE)
        drop_default_escape(binder, expr);
    if (is_sqlite && expr->op == OP_NULL_SAFE_EQUAL)
        return bind_sqlite_is(binder, scope, expr);
    if (is_sqlite && (expr->op == OP_IS_TRUE || expr->op == OP_IS_FALSE))
        return bind_list(binder, scope, expr->args) && resolve_truth(binder, scope, expr);
    if (tests_membership(expr) && is_one_value(expr->args->next->query) &&
        expr->args->next->query->limit == NULL && expr->args->next->query->offset == NULL)
        return bind_test_of_one_value(binder, scope, expr);
    return bind_list(binder, scope, expr->args);
}

static bool bind_subquery(struct binder *binder, struct scope *scope, struct query *query)
{
    scope->has_subquery = true;
    if (!bind_inner_query(binder, scope, query))
        return false;
    if (binder->check->request->allow_parameters)
        prevent_folding(binder, query);
    return true;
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
        return bind_subquery(binder, scope, expr->query);
    case EXPR_OVER:
        return bind_over(binder, scope, expr);
    case EXPR_WINDOW:
        return bind_window(binder, scope, expr);
    case EXPR_OPERATOR:
        return bind_operator(binder, scope, expr);
    case EXPR_CAST:
        note_may_cut(binder, expr, is_huge_type(expr->text));
        break;
    default:
        break;
    }
    return expr->args == NULL || bind_list(binder, scope, expr->args);
}

bool bind_list(struct binder *binder, struct scope *scope, struct expr *list)
{
    binder->depth++;
    for (; list != NULL; list = list->next) {
        /* A long list is mostly of these, which have nothing to bind. */
        if (list->kind == EXPR_NUMBER || list->kind == EXPR_STRING)
            binder->nodes++;
        else if (!bind_expr(binder, scope, list))
            break;
    }
    binder->depth--;
    return list == NULL;
}
