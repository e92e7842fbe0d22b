/* nodes.c: making and reshaping the nodes of a tree. */
#include "plugin/metadata/translation.h"
#include "plugin/vocabulary/functions.h"

enum {
    SORT_FLAGS = EXPR_DESCENDING | EXPR_NULLS_FIRST | EXPR_NULLS_LAST
};

static struct expr *new_literal(struct check *check, enum expr_kind kind, struct rg_text text)
{
    struct expr *expr = CHECK_NEW(check, struct expr);

    if (expr != NULL) {
        expr->kind = (uint8_t)kind;
        expr->text = text;
    }
    return expr;
}

struct expr *new_null(struct check *check)
{
    return new_literal(check, EXPR_NULL, TEXT(""));
}

struct expr *new_integer(struct check *check, int value)
{
    const char *digits = arena_printf(check->arena, "%d", value);

    if (digits == NULL)
        check_out_of_memory(check);
    return new_literal(check, EXPR_NUMBER, text_of(digits));
}

struct expr *new_string(struct check *check, struct rg_text value)
{
    return new_literal(check, EXPR_STRING, value);
}

struct expr *copy_node(struct check *check, const struct expr *expr)
{
    struct expr *copy = CHECK_NEW(check, struct expr);

    if (copy != NULL) {
        *copy = *expr;
        copy->next = NULL;
        copy->flags &= (uint16_t)~SORT_FLAGS;
    }
    return copy;
}

struct expr *chain(struct expr *first, struct expr *rest)
{
    if (first != NULL)
        first->next = rest;
    return first;
}

static void become(struct expr *expr, enum expr_kind kind, struct expr *args)
{
    *expr = (struct expr){
        .kind = (uint8_t)kind,
        .flags = expr->flags & SORT_FLAGS,
        .start = expr->start,
        .end = expr->end,
        .args = args,
        .next = expr->next,
    };
}

void become_call(struct expr *expr, const char *name, struct expr *args)
{
    static const struct function of_the_host = { .name = "", .traits = IN_SQLITE };

    become(expr, EXPR_CALL, args);
    expr->call.name = text_of(name);
    expr->call.function = &of_the_host;
}

void wrap_in_call(struct check *check, struct expr *expr, const char *name, struct expr *more_args)
{
    become_call(expr, name, chain(copy_node(check, expr), more_args));
}

void wrap_in_cast(struct check *check, struct expr *expr, const char *type)
{
    become(expr, EXPR_CAST, copy_node(check, expr));
    expr->text = text_of(type);
}

void wrap_in_operator(struct check *check, struct expr *expr, enum expr_op op)
{
    become(expr, EXPR_OPERATOR, copy_node(check, expr));
    expr->op = (uint8_t)op;
}

void wrap_in_collation(struct check *check, struct expr *expr, enum information_collation collation)
{
    if (expr->kind != EXPR_OPERATOR || expr->op != OP_COLLATE)
        wrap_in_operator(check, expr, OP_COLLATE);
    expr->text = text_of(information_collation_name(collation));
}

void unwrap(struct expr *expr, const struct expr *child)
{
    struct expr *next = expr->next;
    uint16_t sort_flags = expr->flags & SORT_FLAGS;

    *expr = *child;
    expr->next = next;
    expr->flags |= sort_flags;
}
