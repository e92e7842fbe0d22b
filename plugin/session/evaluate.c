/* evaluate.c: the expressions that drivers and scripts write in SET. No server sees them. */
#include <inttypes.h>

#include "plugin/session/statements.h"
#include "plugin/vocabulary/functions.h"

enum {
    MAX_VALUE_BYTES = 4096,
};

struct operands {
    struct rg_value *values;
    size_t count;
    bool any_null;
};

static bool cannot_evaluate(struct check *check, const struct expr *expr)
{
    if (!check->failed) {
        check_fail(check, expr->start, RG_NOT_SUPPORTED, "this expression is not supported here");
        error_set_hint(check->error, "use literals, @@variables, CONCAT, CONCAT_WS, REPLACE, "
                                     "IFNULL, COALESCE, NULLIF, + - and *");
    }
    return false;
}

/* NULL after an error. */
static const struct operands *evaluate_operands(struct check *check, const struct expr *expr)
{
    size_t count = 0;

    for (const struct expr *arg = expr->args; arg != NULL; arg = arg->next)
        count++;

    struct operands *operands = CHECK_NEW(check, struct operands);
    if (operands == NULL)
        return NULL;
    operands->values = check_alloc(check, (count + 1) * sizeof *operands->values);
    for (const struct expr *arg = expr->args; arg != NULL; arg = arg->next) {
        if (operands->values == NULL || !evaluate(check, arg, &operands->values[operands->count]))
            return NULL;
        operands->any_null |= operands->values[operands->count++].type == RG_VALUE_NULL;
    }
    return check->failed ? NULL : operands;
}

static void join(struct buffer *out, const struct rg_value *values, size_t count,
                 struct rg_text separator)
{
    bool first = true;

    for (size_t i = 0; i < count && out->len <= MAX_VALUE_BYTES; i++) {
        if (values[i].type == RG_VALUE_NULL)
            continue;
        if (!first)
            buffer_append_text(out, separator);
        buffer_append_text(out, values[i].text);
        first = false;
    }
}

static void replace(struct buffer *out, struct rg_text text, struct rg_text from, struct rg_text to)
{
    while (from.len > 0 && out->len <= MAX_VALUE_BYTES) {
        const char *found = memmem(text.data, text.len, from.data, from.len);
        if (found == NULL)
            break;

        size_t before = (size_t)(found - text.data);
        buffer_append(out, text.data, before);
        buffer_append_text(out, to);
        text = (struct rg_text){ found + from.len, text.len - before - from.len };
    }
    buffer_append_text(out, text);
}

/* Takes the buffer. */
static bool give_text(struct check *check, const struct expr *expr, struct buffer *text,
                      struct rg_value *value)
{
    if (text->len > MAX_VALUE_BYTES)
        check_fail(check, expr->start, RG_TOO_COMPLEX, "the value is longer than %d bytes",
                   MAX_VALUE_BYTES);
    else
        *value = (struct rg_value){ RG_VALUE_TEXT, arena_text(check->arena, buffer_text(text)) };
    if (text->failed || check->arena->failed)
        check_out_of_memory(check);
    buffer_free(text);
    return !check->failed;
}

static bool evaluate_call(struct check *check, const struct expr *expr, const struct operands *args,
                          struct rg_value *value)
{
    const struct rg_value *values = args->values;
    struct rg_text name = expr->call.name;
    struct buffer text = { 0 };

    *value = (struct rg_value){ .type = RG_VALUE_NULL };
    if (text_equal(name, TEXT("COALESCE")) || text_equal(name, TEXT("IFNULL"))) {
        for (size_t i = 0; i < args->count && value->type == RG_VALUE_NULL; i++)
            *value = values[i];
        return true;
    }
    if (text_equal(name, TEXT("NULLIF")) && args->count == 2) {
        if (args->any_null || !text_equal_ignoring_case(values[0].text, values[1].text))
            *value = values[0];
        return true;
    }
    if (text_equal(name, TEXT("CONCAT_WS")) && args->count > 1) {
        if (values[0].type == RG_VALUE_NULL)
            return true;
        join(&text, values + 1, args->count - 1, values[0].text);
    } else if (text_equal(name, TEXT("CONCAT")) && args->count > 0) {
        if (args->any_null)
            return true;
        join(&text, values, args->count, TEXT(""));
    } else if (text_equal(name, TEXT("REPLACE")) && args->count == 3) {
        if (args->any_null)
            return true;
        replace(&text, values[0].text, values[1].text, values[2].text);
    } else {
        return cannot_evaluate(check, expr);
    }
    return give_text(check, expr, &text, value);
}

static bool to_integer(const struct rg_value *value, int64_t *number)
{
    bool negative = value->type == RG_VALUE_INTEGER && value->text.data[0] == '-';
    uint64_t magnitude;

    if (value->type != RG_VALUE_INTEGER ||
        !text_to_uint((struct rg_text){ value->text.data + negative, value->text.len - negative },
                      &magnitude) ||
        magnitude > INT64_MAX)
        return false;
    *number = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

static bool calculate(enum expr_op op, int64_t left, int64_t right, int64_t *result)
{
    switch (op) {
    case OP_NEGATE:
        return !__builtin_sub_overflow(0, left, result);
    case OP_ADD:
        return !__builtin_add_overflow(left, right, result);
    case OP_SUBTRACT:
        return !__builtin_sub_overflow(left, right, result);
    case OP_MULTIPLY:
        return !__builtin_mul_overflow(left, right, result);
    default:
        return false;
    }
}

static bool evaluate_operator(struct check *check, const struct expr *expr,
                              const struct operands *args, struct rg_value *value)
{
    int64_t left;
    int64_t right = 0;
    int64_t result;

    if (args->count == 0 || !to_integer(&args->values[0], &left) ||
        (args->count > 1 && !to_integer(&args->values[1], &right)) ||
        !calculate(expr->op, left, right, &result))
        return cannot_evaluate(check, expr);

    const char *digits = arena_printf(check->arena, "%" PRId64, result);
    *value = (struct rg_value){ RG_VALUE_INTEGER, text_of(digits) };
    return digits != NULL || check_out_of_memory(check);
}

bool evaluate(struct check *check, const struct expr *expr, struct rg_value *value)
{
    if (read_literal(expr, value))
        return true;
    if (expr->kind == EXPR_VARIABLE || expr->kind == EXPR_USER_VARIABLE ||
        (expr->kind == EXPR_CALL && (expr->call.function->traits & FUNCTION_SESSION)))
        return read_session(check, expr, value);
    if (expr->kind == EXPR_SUBQUERY && query_is_bare_select(expr->query) &&
        expr->query->limit == NULL && expr->query->items->next == NULL)
        return evaluate(check, expr->query->items->expr, value);
    if (expr->kind != EXPR_CALL && expr->kind != EXPR_OPERATOR)
        return cannot_evaluate(check, expr);

    const struct operands *args = evaluate_operands(check, expr);
    if (args == NULL)
        return false;
    return expr->kind == EXPR_CALL ? evaluate_call(check, expr, args, value)
                                   : evaluate_operator(check, expr, args, value);
}
