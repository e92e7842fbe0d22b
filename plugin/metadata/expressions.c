/* expressions.c: literals, columns, operators and CASE. */
#include "plugin/core/directory.h"
#include "plugin/metadata/translation.h"

static struct value_type number_type(struct translation *translation, const struct expr *number)
{
    struct rg_text digits = number->text;
    uint64_t magnitude;
    const char *point = memchr(digits.data, '.', digits.len);

    if (memchr(digits.data, 'e', digits.len) || memchr(digits.data, 'E', digits.len))
        return type_of_kind(VALUE_DOUBLE);
    if (point == NULL && digits.data[0] != '-' &&
        (!text_to_uint(digits, &magnitude) || magnitude > INT64_MAX))
        return refuse(translation, number, TEXT("a number beyond BIGINT"));
    if (point == NULL)
        return type_of_kind(VALUE_INTEGER);
    return (struct value_type){ .kind = VALUE_DECIMAL,
                                .scale = (unsigned)(digits.data + digits.len - point - 1) };
}

static struct value_type translate_string(struct translation *translation, struct expr *expr)
{
    static const char *const neutral_prefixes[] = { "", "N", "_utf8", "_utf8mb3", "_utf8mb4" };

    for (size_t i = 0; i < COUNT_OF(neutral_prefixes); i++) {
        if (text_equal_ignoring_case(expr->prefix, text_of(neutral_prefixes[i]))) {
            expr->prefix = (struct rg_text){ 0 };
            return type_of_kind(VALUE_TEXT);
        }
    }
    return refuse(translation, expr, expr->prefix);
}

static struct value_type column_type(const struct rg_column *column)
{
    struct value_type type = { .kind = VALUE_TEXT, .origin = FROM_COLUMN };

    if (column->collation == NULL)
        return type_of_kind(VALUE_INTEGER);
    while (strcmp(information_collation_name(type.collation), column->collation) != 0)
        type.collation++;
    return type;
}

static const struct rg_column *declared_column(const struct expr *expr)
{
    return expr->kind == EXPR_COLUMN && expr->column.source->kind == SOURCE_TABLE
               ? expr->column.declared
               : NULL;
}

static size_t list_length(const struct expr *first)
{
    size_t count = 0;

    for (; first != NULL; first = first->next)
        count++;
    return count;
}

/* Room for `count`, and none yet. */
static struct operands new_operands(struct translation *translation, size_t count)
{
    return (struct operands){ check_alloc(translation->check, (count + 1) * sizeof(struct operand)),
                              0 };
}

struct operands translate_operands(struct translation *translation, const struct expr *expr)
{
    struct operands operands = new_operands(translation, list_length(expr->args));
    struct rg_text words = TEXT("");

    for (struct expr *arg = expr->args; arg != NULL && operands.list != NULL; arg = arg->next) {
        if (arg->kind == EXPR_WORDS)
            words = arg->text;
        else
            operands.list[operands.count++] =
                (struct operand){ arg, translate_expr(translation, arg), words };
    }
    return translation->check->failed ? (struct operands){ 0 } : operands;
}

/* One side of a comparison: the values of a row or of a subquery, or a single value. */
static struct operands translate_side(struct translation *translation, struct expr *side,
                                      bool is_table)
{
    if (side->kind == EXPR_ROW)
        return translate_operands(translation, side);

    struct operands values = new_operands(translation, is_table ? side->query->item_count : 1);
    if (values.list == NULL)
        return values;
    if (!is_table) {
        values.list[values.count++] =
            (struct operand){ .expr = side, .type = translate_expr(translation, side) };
        return values;
    }
    translate_query(translation, side->query);
    for (struct item *item = side->query->items; item != NULL; item = item->next)
        values.list[values.count++] =
            (struct operand){ .expr = item->expr, .type = type_of_item(translation, side, item) };
    return values;
}

static bool looks_up(const struct translation *translation, const struct expr *column,
                     const struct expr *value)
{
    const struct rg_column *declared = declared_column(column);

    return declared != NULL &&
           information_is_looked_up(&translation->check->directory->catalog, declared->name) &&
           !(value->kind == EXPR_STRING && information_schema_is_named(value->text));
}

static void translate_comparison(struct translation *translation, struct expr *expr, bool is_lookup)
{
    struct check *check = translation->check;
    size_t count = list_length(expr->args);
    struct operands *sides = check_alloc(check, count * sizeof *sides);
    struct operands place = new_operands(translation, count);

    if (expr->flags & (EXPR_ANY | EXPR_ALL))
        refuse(translation, expr, TEXT("ANY or ALL"));
    for (struct expr *arg = expr->args; arg != NULL && !check->failed; arg = arg->next) {
        sides[place.count] =
            translate_side(translation, arg, expr->op == OP_IN_QUERY && place.count > 0);
        if (sides[place.count++].count != sides[0].count)
            check_fail(check, arg->start, RG_INVALID_QUERY, "Operand should contain %zu column(s)",
                       sides[0].count);
    }
    for (size_t column = 0; !check->failed && column < sides[0].count; column++) {
        for (size_t i = 0; i < count; i++)
            place.list[i] = sides[i].list[column];
        /* The first arm of a set would be converted alone. */
        if (expr->op == OP_IN_QUERY && place.list[1].type.kind == VALUE_TEXT &&
            place.list[0].type.kind > VALUE_PARAMETER && place.list[0].type.kind != VALUE_TEXT)
            refuse(translation, expr, TEXT("looking for a number among texts"));
        for (size_t i = 0; is_lookup && i < count; i++) {
            if (place.list[i].type.origin == FROM_COLUMN)
                place.list[i].type.collation = INFO_COLLATE_EXACT;
        }
        make_comparable(translation, place);
    }
}

static struct value_type translate_arithmetic(struct translation *translation, struct expr *expr)
{
    struct operands operands = translate_operands(translation, expr);
    struct value_type type = type_of_kind(VALUE_INTEGER);
    unsigned sum_of_scales = 0;

    for (size_t i = 0; i < operands.count; i++) {
        as_number(translation, &operands.list[i]);
        type = merge_types(type, operands.list[i].type);
        sum_of_scales += operands.list[i].type.scale;
    }
    if (operands.count == 0)
        return type;
    if (expr->op == OP_MULTIPLY) {
        type.scale = sum_of_scales;
    } else if (expr->op == OP_DIVIDE) {
        wrap_in_cast(translation->check, expr->args, "REAL");
        type = merge_types(type, type_of_kind(VALUE_DECIMAL));
        type.scale = scale_after_division(translation, operands.list[0].type.scale);
    } else if (expr->op == OP_INTEGER_DIVIDE || expr->op == OP_MODULO) {
        if (type.kind != VALUE_INTEGER)
            return refuse(translation, expr, TEXT("DIV or MOD of anything but whole numbers"));
        expr->op = expr->op == OP_MODULO ? OP_MODULO : OP_DIVIDE;
    }
    return type;
}

static void translate_xor(struct translation *translation, struct expr *expr)
{
    struct operands operands = translate_operands(translation, expr);

    for (size_t i = 0; i < operands.count; i++)
        wrap_in_operator(translation->check, operands.list[i].expr, OP_NOT);
    expr->op = OP_NOT_EQUAL;
}

static bool ends_with(struct rg_text text, struct rg_text end)
{
    return text.len >= end.len &&
           text_equal_ignoring_case((struct rg_text){ text.data + text.len - end.len, end.len },
                                    end);
}

static struct value_type translate_collate(struct translation *translation, struct expr *expr)
{
    struct value_type type = { VALUE_TEXT, 0, INFO_COLLATE_BYTES, FROM_COLLATE };
    struct operand operand = { .expr = expr->args,
                               .type = translate_expr(translation, expr->args) };

    if (expr->op == OP_COLLATE) {
        if (ends_with(expr->text, TEXT("_bin")))
            type.collation = INFO_COLLATE_EXACT;
        else if (ends_with(expr->text, TEXT("_tolower_ci")))
            type.collation = INFO_COLLATE_LOWERED;
        else if (ends_with(expr->text, TEXT("_general_ci")))
            type.collation = INFO_COLLATE_GENERAL;
        else
            return refuse(translation, expr, expr->text);
    }
    as_text(translation, &operand);
    unwrap(expr, operand.expr);
    return type;
}

struct value_type translate_texts(struct translation *translation, const struct expr *expr)
{
    struct operands operands = translate_operands(translation, expr);

    for (size_t i = 0; i < operands.count; i++)
        as_text(translation, &operands.list[i]);
    return unify_results(translation, operands);
}

static struct rg_text as_typed(const struct translation *translation, const struct expr *expr)
{
    const size_t longest = 60;
    size_t len = expr->end - expr->start;

    return len <= longest ? (struct rg_text){ translation->check->text.data + expr->start, len }
                          : TEXT("this expression");
}

static void translate_predicate(struct translation *translation, struct expr *expr)
{
    switch (expr->op) {
    case OP_IS_UNKNOWN:
        expr->op = OP_IS_NULL;
        translate_operands(translation, expr);
        break;
    case OP_OR:
    case OP_AND:
    case OP_NOT:
    case OP_IS_NULL:
    case OP_IS_TRUE:
    case OP_IS_FALSE:
        translate_operands(translation, expr);
        break;
    case OP_XOR:
        translate_xor(translation, expr);
        break;
    case OP_EQUAL:
    case OP_NULL_SAFE_EQUAL:
    case OP_NOT_EQUAL:
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_GREATER:
    case OP_GREATER_EQUAL:
    case OP_IN:
    case OP_IN_QUERY:
    case OP_BETWEEN:
        translate_comparison(translation, expr, false);
        break;
    case OP_LIKE:
        translate_like(translation, expr);
        break;
    case OP_REGEXP:
        translate_regexp(translation, expr);
        break;
    case OP_EXISTS:
        translate_query(translation, expr->args->query);
        break;
    default:
        refuse(translation, expr, as_typed(translation, expr));
    }
}

static struct value_type translate_operator(struct translation *translation, struct expr *expr)
{
    switch (expr->op) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_INTEGER_DIVIDE:
    case OP_MODULO:
    case OP_NEGATE:
        return translate_arithmetic(translation, expr);
    case OP_CONCAT:
        return translate_texts(translation, expr);
    case OP_BINARY:
    case OP_COLLATE:
        return translate_collate(translation, expr);
    default:
        translate_predicate(translation, expr);
        return type_of_kind(VALUE_INTEGER);
    }
}

static struct value_type translate_case(struct translation *translation, struct expr *expr)
{
    struct operands all = translate_operands(translation, expr);
    struct operands tests = new_operands(translation, all.count);
    struct operands results = new_operands(translation, all.count);

    for (size_t i = 0; i < all.count && !translation->check->failed; i++) {
        struct rg_text words = all.list[i].words;
        struct operands *group =
            words.len == 0 || text_equal(words, TEXT("WHEN")) ? &tests : &results;

        group->list[group->count++] = all.list[i];
    }
    if (expr->args->kind != EXPR_WORDS)
        make_comparable(translation, tests);
    return unify_results(translation, results);
}

static void translate_window(struct translation *translation, const struct expr *window)
{
    struct operands operands = translate_operands(translation, window);

    for (size_t i = 0; i < operands.count; i++)
        make_sortable(translation, &operands.list[i]);
}

static struct value_type translate_scalar_query(struct translation *translation, struct expr *expr)
{
    struct query *query = expr->query;
    bool single = query->kind == QUERY_SELECT && query->group_by == NULL &&
                  (query->aggregated || query->from == NULL);
    bool limited = query->limit != NULL && query->limit->kind == EXPR_NUMBER &&
                   text_equal(query->limit->text, TEXT("1"));

    if (query->item_count != 1)
        return refuse(translation, expr, TEXT("a subquery of several columns"));
    translate_query(translation, query);
    if (!single && !limited)
        demand_single_row(translation, expr);
    return type_of_item(translation, expr, query->items);
}

struct value_type translate_expr(struct translation *translation, struct expr *expr)
{
    switch (translation->check->failed ? EXPR_NULL : expr->kind) {
    case EXPR_NULL:
    case EXPR_STAR:
        return type_of_kind(VALUE_NULL);
    case EXPR_BOOLEAN:
        expr->kind = EXPR_NUMBER;
        expr->text = text_equal(expr->text, TEXT("TRUE")) ? TEXT("1") : TEXT("0");
        return type_of_kind(VALUE_INTEGER);
    case EXPR_NUMBER:
        return number_type(translation, expr);
    case EXPR_STRING:
        return translate_string(translation, expr);
    case EXPR_PARAMETER:
        return type_of_kind(VALUE_PARAMETER);
    case EXPR_COLUMN:
        return declared_column(expr) != NULL ? column_type(expr->column.declared)
                                             : type_of_item(translation, expr, expr->column.item);
    case EXPR_ITEM:
        return type_of_item(translation, expr, expr->item);
    case EXPR_OPERATOR:
        return translate_operator(translation, expr);
    case EXPR_CALL:
        return translate_call(translation, expr);
    case EXPR_CAST:
        return translate_cast(translation, expr);
    case EXPR_CASE:
        return translate_case(translation, expr);
    case EXPR_SUBQUERY:
        return translate_scalar_query(translation, expr);
    case EXPR_OVER:
        translate_window(translation, expr->args->next);
        return translate_call(translation, expr->args);
    case EXPR_WINDOW:
        translate_window(translation, expr);
        return type_of_kind(VALUE_NULL);
    default:
        return refuse(translation, expr, as_typed(translation, expr));
    }
}

void translate_condition(struct translation *translation, struct expr *condition)
{
    enum expr_op op = condition->kind == EXPR_OPERATOR ? condition->op : OP_NONE;

    if (op == OP_AND) {
        for (struct expr *term = condition->args; term != NULL; term = term->next)
            translate_condition(translation, term);
    } else if (op == OP_EQUAL) {
        const struct expr *left = condition->args;

        translate_comparison(translation, condition,
                             looks_up(translation, left, left->next) ||
                                 looks_up(translation, left->next, left));
    } else {
        translate_expr(translation, condition);
    }
}
