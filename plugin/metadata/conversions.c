/* conversions.c: MySQL's implicit conversions and collations, written out. */
#include "plugin/metadata/translation.h"

enum {
    DEFAULT_DIVISION_DIGITS = 4,
    MAX_SCALE = 30,
    /* Beyond these digits, a decimal that was computed in doubles holds only their error. */
    RELIABLE_SCALE = 12,
};

struct value_type refuse(struct translation *translation, const struct expr *expr,
                         struct rg_text what)
{
    struct check *check = translation->check;

    if (!check->failed) {
        check_fail(check, expr != NULL ? expr->start : NO_OFFSET, RG_NOT_SUPPORTED,
                   "%.*s is not supported in a query on information_schema", TEXT_ARGS(what));
        error_set_hint(check->error, "select the plain columns, and work out the rest yourself");
    }
    return type_of_kind(VALUE_NULL);
}

/* Absent if there is no session. */
static struct rg_text session_setting(struct translation *translation, struct rg_text name)
{
    const struct rg_session *session = translation->check->request->session;
    struct rg_value value = { 0 };

    if (session == NULL || !session->variable(session->context, name, false, &value))
        return (struct rg_text){ 0 };
    translation->check->statement->reads_session = true;
    return value.text;
}

unsigned scale_after_division(struct translation *translation, unsigned scale)
{
    uint64_t digits;

    if (!text_to_uint(session_setting(translation, TEXT("div_precision_increment")), &digits))
        digits = DEFAULT_DIVISION_DIGITS;
    return scale + digits < MAX_SCALE ? scale + (unsigned)digits : MAX_SCALE;
}

enum information_collation collation_of(struct translation *translation, struct value_type type)
{
    if (type.origin != FROM_CONNECTION)
        return type.collation;

    struct rg_text name = session_setting(translation, TEXT("collation_connection"));
    bool ignores_case = name.len < 3 || memcmp(name.data + name.len - 3, "_ci", 3) == 0;
    return ignores_case ? INFO_COLLATE_GENERAL : INFO_COLLATE_EXACT;
}

struct value_type merge_types(struct value_type a, struct value_type b)
{
    bool b_collates = b.origin != a.origin ? b.origin > a.origin : b.collation > a.collation;
    struct value_type merged = b_collates ? b : a;

    merged.kind = a.kind > b.kind ? a.kind : b.kind;
    merged.scale = a.scale > b.scale ? a.scale : b.scale;
    return merged;
}

void as_text(struct translation *translation, struct operand *operand)
{
    struct check *check = translation->check;
    struct value_type type = operand->type;

    if (type.kind == VALUE_TEXT)
        return;
    if (type.kind == VALUE_DOUBLE)
        refuse(translation, operand->expr, TEXT("a floating-point number as text"));
    else if (type.kind == VALUE_DECIMAL)
        wrap_in_call(check, operand->expr, "mysql_decimal_text",
                     new_integer(check, (int)type.scale));
    else if (type.kind != VALUE_NULL)
        wrap_in_cast(check, operand->expr, "TEXT");
    operand->type = type_of_kind(VALUE_TEXT);
}

void as_number(struct translation *translation, struct operand *operand)
{
    enum value_kind kind = operand->type.kind;

    if (kind == VALUE_TEXT || kind == VALUE_PARAMETER) {
        wrap_in_cast(translation->check, operand->expr, kind == VALUE_TEXT ? "REAL" : "NUMERIC");
        operand->type = type_of_kind(VALUE_DOUBLE);
    }
}

void round_to_digits(struct translation *translation, struct operand *number, unsigned digits)
{
    wrap_in_call(translation->check, number->expr,
                 number->type.kind == VALUE_DOUBLE ? "mysql_round_double" : "round",
                 new_integer(translation->check, (int)digits));
}

void as_integer(struct translation *translation, struct operand *operand)
{
    enum value_kind kind = operand->type.kind;

    if (kind == VALUE_DECIMAL || kind == VALUE_DOUBLE)
        round_to_digits(translation, operand, 0);
    if (kind != VALUE_INTEGER)
        wrap_in_cast(translation->check, operand->expr, "INTEGER");
    operand->type = type_of_kind(VALUE_INTEGER);
}

static struct value_type merged_type(struct operands operands)
{
    struct value_type type = type_of_kind(VALUE_NULL);

    for (size_t i = 0; i < operands.count; i++)
        type = merge_types(type, operands.list[i].type);
    return type;
}

struct value_type unify_results(struct translation *translation, struct operands operands)
{
    struct value_type type = merged_type(operands);

    for (size_t i = 0; i < operands.count && type.kind == VALUE_TEXT; i++)
        as_text(translation, &operands.list[i]);
    return type;
}

void make_sortable(struct translation *translation, struct operand *operand)
{
    struct check *check = translation->check;

    if (operand->type.kind == VALUE_TEXT)
        wrap_in_collation(check, operand->expr, collation_of(translation, operand->type));
    else if (operand->type.kind == VALUE_DECIMAL && operand->expr->kind != EXPR_NUMBER)
        wrap_in_call(check, operand->expr, "round", new_integer(check, RELIABLE_SCALE));
}

static bool is_number(struct value_type type)
{
    return type.kind >= VALUE_INTEGER && type.kind <= VALUE_DOUBLE;
}

static struct value_type compare_as_numbers(struct translation *translation,
                                            struct operands operands)
{
    bool first_is_text = operands.list[0].type.kind == VALUE_TEXT;

    for (size_t i = 0; i < operands.count; i++) {
        if (i > 0 && first_is_text && operands.list[i].type.kind == VALUE_TEXT)
            refuse(translation, operands.list[i].expr,
                   TEXT("comparing text with both text and numbers"));
        as_number(translation, &operands.list[i]);
        make_sortable(translation, &operands.list[i]);
    }
    return merged_type(operands);
}

struct value_type make_comparable(struct translation *translation, struct operands operands)
{
    for (size_t i = 0; i < operands.count; i++) {
        if (is_number(operands.list[i].type))
            return compare_as_numbers(translation, operands);
    }
    for (size_t i = 0; i < operands.count; i++)
        as_text(translation, &operands.list[i]);

    /* SQLite takes the collation from the first operand that names one. */
    struct value_type type = merged_type(operands);
    if (operands.count > 0)
        wrap_in_collation(translation->check, operands.list[0].expr,
                          collation_of(translation, type));
    return type;
}
