/* expr.c: expressions other than operators. */
#include "plugin/print/parts.h"

void print_list(struct printer *printer, const struct expr *list)
{
    for (; list != NULL; list = list->next) {
        print_expr(printer, list);
        if (list->next != NULL)
            print_sql(printer, ", ");
    }
}

void print_direction(struct printer *printer, const struct expr *key)
{
    if ((key->flags & EXPR_DESCENDING) != 0)
        print_sql(printer, " DESC");
    if ((key->flags & (EXPR_NULLS_FIRST | EXPR_NULLS_LAST)) != 0)
        print_sql(printer, (key->flags & EXPR_NULLS_FIRST) != 0 ? " NULLS FIRST" : " NULLS LAST");
}

/* Words that only delimit let any expression stand between them. */
static void print_phrase(struct printer *printer, const struct expr *parts, bool words_delimit)
{
    for (const struct expr *part = parts; part != NULL; part = part->next) {
        bool is_words = part->kind == EXPR_WORDS;
        bool precedes_words = part->next != NULL && part->next->kind == EXPR_WORDS;

        if (is_words && part->prefix.data != NULL) {
            print_name(printer, part->prefix);
            print_sql(printer, " ");
        }
        if (is_words)
            buffer_append_text(printer->out, part->text);
        else if (words_delimit)
            print_expr(printer, part);
        else
            print_operand(printer, part);
        print_direction(printer, part);
        if (part->next != NULL)
            print_sql(printer, is_words || precedes_words ? " " : ", ");
    }
}

static NEVER_INLINE void print_call(struct printer *printer, const struct expr *call)
{
    buffer_append_text(printer->out, call->call.name);
    if ((call->flags & EXPR_NO_PARENS) != 0)
        return;
    print_sql(printer, "(");
    /* The IN of POSITION(a IN b) could be read as part of `a`. */
    print_phrase(printer, call->args, !text_equal(call->call.name, TEXT("POSITION")));
    print_sql(printer, ")");
}

void print_window(struct printer *printer, const struct expr *window)
{
    if ((window->flags & EXPR_NO_PARENS) != 0) {
        print_name(printer, window->text);
        return;
    }
    print_sql(printer, "(");
    if (window->text.data != NULL) {
        print_name(printer, window->text);
        print_sql(printer, window->args != NULL ? " " : "");
    }
    print_phrase(printer, window->args, false);
    print_sql(printer, ")");
}

static NEVER_INLINE void print_compound(struct printer *printer, const struct expr *expr)
{
    switch (expr->kind) {
    case EXPR_CAST:
        print_sql(printer, "CAST(");
        print_expr(printer, expr->args);
        print_sql(printer, " AS ");
        buffer_append_text(printer->out, expr->text);
        print_sql(printer, ")");
        break;
    case EXPR_CASE:
        print_sql(printer, "CASE ");
        print_phrase(printer, expr->args, true);
        print_sql(printer, " END");
        break;
    case EXPR_ROW:
        print_sql(printer, "(");
        print_list(printer, expr->args);
        print_sql(printer, ")");
        break;
    case EXPR_INTERVAL:
        print_sql(printer, "INTERVAL ");
        print_operand(printer, expr->args);
        print_sql(printer, " ");
        buffer_append_text(printer->out, expr->text);
        break;
    case EXPR_OVER:
        print_expr(printer, expr->args);
        print_sql(printer, " OVER ");
        print_window(printer, expr->args->next);
        break;
    default:
        check_fail(printer->check, NO_OFFSET, RG_NOT_SUPPORTED,
                   "this expression is not supported here");
        break;
    }
}

void print_expr(struct printer *printer, const struct expr *expr)
{
    switch (expr->kind) {
    case EXPR_NULL:
    case EXPR_BOOLEAN:
    case EXPR_NUMBER:
    case EXPR_STRING:
    case EXPR_BYTES:
    case EXPR_ATTRIBUTE:
        print_literal(printer, expr);
        break;
    case EXPR_PARAMETER:
        print_parameter(printer, expr, RG_PARAMETER_VALUE);
        break;
    case EXPR_COLUMN:
        print_column(printer, expr);
        break;
    case EXPR_ITEM:
        print_item_name(printer, expr->item);
        break;
    case EXPR_STAR:
        print_sql(printer, "*");
        break;
    case EXPR_OPERATOR:
        print_operator(printer, expr);
        break;
    case EXPR_CALL:
        print_call(printer, expr);
        break;
    case EXPR_SUBQUERY:
        print_subquery(printer, expr->query);
        break;
    default:
        print_compound(printer, expr);
        break;
    }
}
