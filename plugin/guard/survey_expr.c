/* survey_expr.c: the shape of an expression, from its leaves up. */
#include "plugin/bind/bind.h"
#include "plugin/core/directory.h"
#include "plugin/guard/keys.h"
#include "plugin/guard/plan.h"
#include "plugin/guard/settings.h"
#include "plugin/guard/survey.h"
#include "plugin/guard/table_guard.h"
#include "plugin/vocabulary/functions.h"

static const struct shape truth = { .type = TYPE_INTEGER, .bits = 1, .non_negative = true };

/* The operands of one node, and what it takes over from them. */
struct operands {
    struct survey *survey;
    unsigned hazards;
    bool varies;
    bool aggregated;
};

static struct operand take(struct operands *operands, const struct expr *expr)
{
    struct shape shape = survey_expr(operands->survey, expr);

    operands->hazards |= shape.hazards;
    operands->varies |= shape.varies;
    operands->aggregated |= shape.aggregated;
    return (struct operand){ expr, shape };
}

static struct shape take_all(struct operands *operands, const struct expr *list, struct shape shape)
{
    for (; list != NULL; list = list->next) {
        if (list->kind != EXPR_WORDS)
            take(operands, list);
    }
    return shape;
}

static struct shape with_hazards(struct shape shape, unsigned hazards)
{
    shape.hazards = (uint8_t)hazards;
    return shape;
}

static struct shape shape_of_item(const struct item *item)
{
    return item != NULL && item->notes != NULL ? item->notes->shape : unknown_shape;
}

static struct shape column_shape(struct survey *survey, const struct expr *expr)
{
    const struct source *source = expr->column.source;

    if (source->kind != SOURCE_TABLE) {
        struct shape shape = shape_of_item(expr->column.item);
        /* The optimizer reads a table of one row first, and plans with its values. */
        survey->condition_has_constant |= survey->in_condition;
        shape.varies = true;
        shape.aggregated = false;
        return shape;
    }
    if (survey->in_condition && !survey->condition_has_indexed_column)
        survey->condition_has_indexed_column = column_is_indexed(expr);
    if (source->table->guard != NULL && source->table->guard->view_columns != NULL)
        return source->table->guard->view_columns[expr->column.index];
    return shape_of_column(survey->check->dialect, expr->column.declared);
}

/* Of a subquery that may have any number of rows. */
static struct shape rows_shape(struct survey *survey, struct query *query)
{
    survey_query(survey, query);

    struct shape shape = query->item_count == 1 ? shape_of_item(query->items) : unknown_shape;
    shape.varies = true;
    shape.aggregated = false;
    return with_hazards(shape, HAZARD_STALLS);
}

static struct shape subquery_shape(struct survey *survey, struct query *query)
{
    struct shape shape = rows_shape(survey, query);

    if (query->kind == QUERY_SELECT && query->aggregated && query->group_by == NULL)
        return shape;
    /* Of several rows, SQLite takes the first and the servers refuse. */
    survey->order_matters |= survey->check->dialect == RG_SQLITE;
    return with_hazards(shape, HAZARD_STALLS | HAZARD_FAILS);
}

static struct operand take_rows(struct operands *operands, const struct expr *subquery)
{
    if (subquery != operands->survey->semi_join)
        operands->hazards |= HAZARD_STALLS;
    operands->varies = true;
    return (struct operand){ subquery, rows_shape(operands->survey, subquery->query) };
}

static struct shape membership_shape(struct operands *operands, const struct expr *expr)
{
    struct operand value = take(operands, expr->args);
    struct operand members = take_rows(operands, expr->args->next);

    operands->survey->has_in_subquery = true;
    return with_hazards(truth, hazards_of_comparison(operands->survey->check, value, members));
}

static struct shape comparison_shape(struct operands *operands, const struct expr *expr)
{
    struct operand left = take(operands, expr->args);
    unsigned hazards = 0;

    for (const struct expr *right = expr->args->next; right != NULL; right = right->next)
        hazards |= hazards_of_comparison(operands->survey->check, left, take(operands, right));
    return with_hazards(truth, hazards);
}

unsigned survey_test(struct survey *survey, struct operand test)
{
    /* The servers read `NOT n` as `n = 0`. */
    survey->condition_has_constant |= survey->in_condition && test.expr->kind == EXPR_COLUMN;
    return hazards_of_test(survey->check, test.shape);
}

static struct shape logic_shape(struct operands *operands, const struct expr *expr)
{
    unsigned hazards = 0;

    for (const struct expr *operand = expr->args; operand != NULL; operand = operand->next)
        hazards |= survey_test(operands->survey, take(operands, operand));
    return with_hazards(truth, hazards);
}

static struct shape like_shape(struct operands *operands, const struct expr *expr)
{
    struct operand value = take(operands, expr->args);
    struct operand pattern = take(operands, expr->args->next);
    const struct expr *escape = pattern.expr->next;

    if (escape != NULL && (escape->kind != EXPR_STRING || escape->prefix.len > 0 ||
                           escape->text.len != 1 || escape->text.data[0] == '\0'))
        return take_all(operands, escape, with_hazards(truth, HAZARD_FAILS));
    return with_hazards(truth, hazards_of_like(operands->survey->check, value, pattern));
}

static struct shape arithmetic_shape(struct operands *operands, const struct expr *expr)
{
    struct operand first = take(operands, expr->args);
    struct shape left = shape_as_date(first);
    struct shape shape;

    if (expr->op == OP_NEGATE) {
        left.is_unsigned = false;
        shape = shape_of_arithmetic(OP_SUBTRACT, truth, left);
        /* A sign is part of the literal. */
        if (expr->args->kind == EXPR_NUMBER)
            shape.hazards = 0;
    } else {
        shape = shape_of_arithmetic(expr->op, left, take(operands, expr->args->next).shape);
    }
    /* SQLite goes over to floating point instead of failing. */
    return operands->survey->check->dialect == RG_SQLITE ? with_hazards(shape, 0) : shape;
}

static struct shape operator_shape(struct operands *operands, const struct expr *expr)
{
    if (is_comparison(expr))
        return comparison_shape(operands, expr);
    switch (expr->op) {
    case OP_OR:
    case OP_AND:
    case OP_XOR:
    case OP_NOT:
    case OP_IS_TRUE:
    case OP_IS_FALSE:
        return logic_shape(operands, expr);
    case OP_IN_QUERY:
        return membership_shape(operands, expr);
    case OP_IS_NULL:
    case OP_IS_UNKNOWN:
        operands->survey->condition_has_constant |= operands->survey->in_condition;
        return take_all(operands, expr->args, truth);
    case OP_EXISTS:
        take_rows(operands, expr->args);
        return truth;
    case OP_LIKE:
    case OP_GLOB:
        return like_shape(operands, expr);
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_MODULO:
    case OP_NEGATE:
        return arithmetic_shape(operands, expr);
    default:
        return take_all(operands, expr->args, unknown_shape);
    }
}

static struct shape case_shape(struct operands *operands, const struct expr *expr)
{
    const struct check *check = operands->survey->check;
    struct shape shape = { .type = TYPE_NULL, .non_negative = true };
    struct operand subject = { 0 };
    unsigned hazards = 0;
    bool is_when = false;

    for (const struct expr *part = expr->args; part != NULL; part = part->next) {
        if (part->kind == EXPR_WORDS) {
            is_when = text_equal(part->text, TEXT("WHEN"));
            continue;
        }

        struct operand operand = take(operands, part);
        if (part == expr->args) {
            subject = operand;
        } else if (!is_when) {
            shape = shape_of_either(shape, operand.shape);
            hazards |= shape.hazards;
        } else {
            hazards |= subject.expr != NULL ? hazards_of_comparison(check, subject, operand)
                                            : hazards_of_test(check, operand.shape);
        }
    }
    return with_hazards(shape, check->dialect == RG_SQLITE ? 0 : hazards);
}

static struct shape call_shape(struct operands *operands, const struct expr *expr)
{
    struct survey *survey = operands->survey;
    unsigned traits = expr->call.function->traits;
    struct operand arguments[MOST_KNOWN_ARGUMENTS];
    size_t count = 0;

    for (const struct expr *argument = expr->args; argument != NULL; argument = argument->next) {
        if (argument->kind == EXPR_WORDS)
            continue;

        struct operand operand = take(operands, argument);
        if (count < MOST_KNOWN_ARGUMENTS)
            arguments[count] = operand;
        count++;
    }

    struct shape shape = shape_of_call(survey->check, expr, arguments, count);
    survey->condition_has_constant |= survey->in_condition && count == 0;
    survey->order_matters |= (traits & (FUNCTION_VOLATILE | FUNCTION_ADDED)) != 0 ||
                             text_equal(expr->call.name, TEXT("ANY_VALUE"));
    if (call_is_aggregate(expr) && survey->current != NULL && survey->current->aggregated) {
        survey->order_matters |= shape.type == TYPE_UNKNOWN || shape.forged;
        /* The servers compute these while they plan, even from a row that they have yet to drop. */
        if ((expr->flags & (EXPR_DISTINCT | EXPR_MAY_BE_CUT)) != 0 &&
            survey->check->dialect != RG_SQLITE)
            survey->early |= operands->hazards;
        shape.hazards |= (uint8_t)operands->hazards;
        operands->hazards = 0;
        operands->aggregated = true;
    }
    return shape;
}

static struct shape interval_shape(struct operands *operands, const struct expr *expr)
{
    struct shape count = take(operands, expr->args).shape;

    if (count.type != TYPE_INTEGER)
        return unknown_shape;
    return (struct shape){ .type = TYPE_INTERVAL, .bits = count.bits };
}

/* With the hazards of this node alone. */
static struct shape own_shape(struct operands *operands, const struct expr *expr)
{
    struct survey *survey = operands->survey;

    switch (expr->kind) {
    case EXPR_OPERATOR:
        return operator_shape(operands, expr);
    case EXPR_CALL:
        return call_shape(operands, expr);
    case EXPR_CASE:
        return case_shape(operands, expr);
    case EXPR_INTERVAL:
        return interval_shape(operands, expr);
    case EXPR_CAST:
        if (survey->check->dialect != RG_SQLITE)
            return shape_of_cast(take(operands, expr->args), expr->text);
        return take_all(operands, expr->args, with_hazards(unknown_shape, 0));
    default:
        return take_all(operands, expr->args, unknown_shape);
    }
}

/* Unless `**` repeats what is nested, the parts of a JSON document are no longer than the whole. */
static bool extracts_parts(const struct expr *expr)
{
    bool is_extraction = expr->kind == EXPR_CALL
                             ? text_equal(expr->call.name, TEXT("JSON_EXTRACT"))
                             : expr->op == OP_JSON_EXTRACT || expr->op == OP_JSON_UNQUOTE;
    const struct expr *path = is_extraction && expr->args != NULL ? expr->args->next : NULL;

    return path != NULL && path->next == NULL && path->kind == EXPR_STRING &&
           path->prefix.len == 0 && !text_mentions(path->text, TEXT("**"));
}

static bool may_outgrow(const struct check *check, const struct expr *expr, struct shape shape)
{
    if ((expr->flags & EXPR_MAY_BE_CUT) == 0 || shape.type == TYPE_TEXT)
        return false;
    /* MySQL fails where MariaDB gives up. */
    if (expr->kind == EXPR_OPERATOR && expr->op == OP_REGEXP)
        return check->dialect == RG_MARIADB;
    return !extracts_parts(expr);
}

static struct shape branch_shape(struct survey *survey, const struct expr *expr)
{
    struct operands operands = { .survey = survey };
    struct shape shape = own_shape(&operands, expr);

    if (may_outgrow(survey->check, expr, shape))
        survey_note_outgrowing(survey, expr->start);
    if (operands.aggregated) {
        *(survey->current == survey->root ? &survey->grouped : &survey->early) |= shape.hazards;
        shape.hazards = 0;
    }
    shape.hazards |= (uint8_t)operands.hazards;
    shape.varies = operands.varies || operands.aggregated;
    shape.aggregated = operands.aggregated;
    return shape;
}

struct shape survey_expr(struct survey *survey, const struct expr *expr)
{
    survey->node_count++;
    switch (expr->kind) {
    case EXPR_COLUMN:
        return column_shape(survey, expr);
    case EXPR_ITEM:
        /* HAVING may be pushed down to the table, and an alias may stand for anything. */
        survey->condition_has_indexed_column |= survey->in_condition;
        survey->condition_has_constant |= survey->in_condition;
        return shape_of_item(expr->item);
    case EXPR_SUBQUERY:
        return subquery_shape(survey, expr->query);
    case EXPR_STAR:
        return truth;
    case EXPR_NULL:
    case EXPR_BOOLEAN:
    case EXPR_NUMBER:
    case EXPR_STRING:
    case EXPR_BYTES:
    case EXPR_PARAMETER:
    case EXPR_ATTRIBUTE:
        survey->condition_has_constant |= survey->in_condition;
        return is_sent_as_bytes(survey->check, expr) ? unknown_shape : shape_of_constant(expr);
    default:
        return branch_shape(survey, expr);
    }
}
