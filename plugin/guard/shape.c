/* shape.c: types and bounds of columns, literals and operators. What is not known may fail. */
#include "plugin/guard/shape.h"

#include <sys/param.h>

enum {
    /* Results up to these sizes are well clear of the servers' overflow errors. */
    SAFE_INTEGER_BITS = 62,
    SAFE_DECIMAL_BITS = 190,
    SAFE_FLOAT_BITS = 1000,
    SMALLEST_DECIMAL_BITS = 127, /* 10^-38 */
    SHORT_INTERVAL_BITS = 11,    /* under 1,000 years */
    UNBOUNDED_BITS = 1024,
    /* LIKE recurses once for each `%` that it matches, and MySQL fails when its stack runs out. */
    SAFE_LIKE_BITS = 10,
};

const struct shape unknown_shape = { .hazards = HAZARD_FAILS, .forged = true };

static const struct stored_type {
    const char *name;
    enum value_type type;
    uint16_t bits; /* 0 if the column's own length or precision tells */
} stored_types[] = {
    { "int", TYPE_INTEGER, 31 },
    { "varchar", TYPE_TEXT, 0 },
    { "bigint", TYPE_INTEGER, 63 },
    { "decimal", TYPE_DECIMAL, 0 },
    { "datetime", TYPE_DATE, 0 },
    { "timestamp", TYPE_DATE, 0 },
    { "date", TYPE_DATE, 0 },
    { "text", TYPE_TEXT, 0 },
    { "char", TYPE_TEXT, 0 },
    { "enum", TYPE_TEXT, 0 },
    { "tinyint", TYPE_INTEGER, 7 },
    { "smallint", TYPE_INTEGER, 15 },
    { "mediumint", TYPE_INTEGER, 23 },
    { "integer", TYPE_INTEGER, 63 },
    { "double", TYPE_FLOAT, UNBOUNDED_BITS },
    { "real", TYPE_FLOAT, UNBOUNDED_BITS },
    { "numeric", TYPE_FLOAT, UNBOUNDED_BITS },
    { "float", TYPE_FLOAT, 128 },
    { "tinytext", TYPE_TEXT, 0 },
    { "mediumtext", TYPE_TEXT, 0 },
    { "longtext", TYPE_TEXT, 0 },
    { "set", TYPE_TEXT, 0 },
    { "binary", TYPE_BYTES, 0 },
    { "varbinary", TYPE_BYTES, 0 },
    { "time", TYPE_OPAQUE, 0 },
    { "year", TYPE_OPAQUE, 0 },
    { "bit", TYPE_OPAQUE, 0 },
    { "uuid", TYPE_OPAQUE, 0 },
    { "inet4", TYPE_OPAQUE, 0 },
    { "inet6", TYPE_OPAQUE, 0 },
};

static uint16_t bits_of(uint64_t value)
{
    return (uint16_t)(value > 0 ? 64 - __builtin_clzll(value) : 0);
}

static uint16_t bits_of_digits(size_t digits)
{
    return (uint16_t)(digits < UNBOUNDED_BITS ? digits * 10 / 3 + 1 : UNBOUNDED_BITS);
}

struct shape shape_of_column(enum rg_flavor flavor, const struct rg_column *column)
{
    struct shape shape = { .varies = true };

    for (size_t i = 0; i < COUNT_OF(stored_types) && shape.type == TYPE_UNKNOWN; i++) {
        if (column->data_type[0] == stored_types[i].name[0] &&
            strcmp(column->data_type, stored_types[i].name) == 0) {
            shape.type = (uint8_t)stored_types[i].type;
            shape.bits = stored_types[i].bits;
        }
    }
    if (shape.type == TYPE_DECIMAL)
        shape.bits = bits_of_digits((size_t)(column->numeric_precision - column->numeric_scale));
    if (shape.type == TYPE_TEXT || shape.type == TYPE_BYTES)
        shape.bits = bits_of((uint64_t)column->octet_length);
    if (flavor != RG_SQLITE && type_is_number(shape.type) &&
        strstr(column->column_type, "unsigned") != NULL) {
        shape.is_unsigned = shape.non_negative = true;
        shape.bits++;
    }
    /* A virtual column is an expression that we have not read. */
    if (column->generated && (column->extra == NULL || strstr(column->extra, "STORED") == NULL))
        shape.hazards = HAZARD_FAILS;
    return shape;
}

static struct shape shape_of_number(struct rg_text text)
{
    struct shape shape = { .type = TYPE_INTEGER,
                           .bits = bits_of_digits(text.len),
                           .non_negative = text.data[0] != '-' };

    for (size_t i = 0; i < text.len; i++) {
        if (ascii_lower(text.data[i]) == 'e')
            return (struct shape){ .type = TYPE_FLOAT, .bits = UNBOUNDED_BITS };
        if (text.data[i] == '.')
            shape.type = TYPE_DECIMAL;
    }
    return shape;
}

static struct shape shape_of_string(const struct expr *expr)
{
    if (expr->prefix.len == 0)
        return (struct shape){ .type = expr->kind == EXPR_BYTES ? TYPE_BYTES : TYPE_TEXT,
                               .bits = bits_of(expr->text.len) };
    if (text_equal_ignoring_case(expr->prefix, TEXT("DATE")) ||
        text_equal_ignoring_case(expr->prefix, TEXT("TIMESTAMP")))
        return (struct shape){ .type = TYPE_DATE };
    if (text_equal_ignoring_case(expr->prefix, TEXT("_binary")))
        return (struct shape){ .type = TYPE_BYTES };
    return (struct shape){ .type = TYPE_UNKNOWN };
}

struct shape shape_of_constant(const struct expr *expr)
{
    switch (expr->kind) {
    case EXPR_NULL:
        return (struct shape){ .type = TYPE_NULL, .non_negative = true };
    case EXPR_BOOLEAN:
        return (struct shape){ .type = TYPE_INTEGER, .bits = 1, .non_negative = true };
    case EXPR_NUMBER:
        return shape_of_number(expr->text);
    case EXPR_STRING:
    case EXPR_BYTES:
        return shape_of_string(expr);
    case EXPR_PARAMETER:
        return (struct shape){ .type = TYPE_PARAMETER, .bits = UNBOUNDED_BITS };
    case EXPR_ATTRIBUTE:
        return (struct shape){ .type = TYPE_ATTRIBUTE, .bits = SAFE_LIKE_BITS };
    default:
        return (struct shape){ .type = TYPE_UNKNOWN };
    }
}

struct shape shape_of_either(struct shape a, struct shape b)
{
    struct shape shape = {
        .type = a.type > b.type ? a.type : b.type,
        .bits = MAX(a.bits, b.bits),
        .is_unsigned = a.is_unsigned || b.is_unsigned,
        .non_negative = a.non_negative && b.non_negative,
        .varies = true,
    };
    bool alike = a.type == b.type || a.type == TYPE_NULL || b.type == TYPE_NULL ||
                 (type_is_number(a.type) && type_is_number(b.type));

    if (!alike || a.type == TYPE_UNKNOWN || b.type == TYPE_UNKNOWN || shape.type > TYPE_DATE) {
        shape.type = TYPE_UNKNOWN;
        shape.hazards = HAZARD_FAILS;
    }
    shape.forged = a.forged || b.forged ||
                   (shape.type != TYPE_NULL && shape.type != TYPE_INTEGER &&
                    shape.type != TYPE_DECIMAL && shape.type != TYPE_DATE);
    return shape;
}

static bool may_overflow(struct shape shape)
{
    if (shape.type == TYPE_INTEGER)
        return shape.bits > SAFE_INTEGER_BITS || (shape.is_unsigned && !shape.non_negative);
    return shape.bits > (shape.type == TYPE_DECIMAL ? SAFE_DECIMAL_BITS : SAFE_FLOAT_BITS);
}

struct shape shape_of_arithmetic(enum expr_op op, struct shape a, struct shape b)
{
    if ((op == OP_ADD || op == OP_SUBTRACT) && a.type == TYPE_DATE && b.type == TYPE_INTERVAL &&
        !b.varies && b.bits <= SHORT_INTERVAL_BITS)
        return (struct shape){ .type = TYPE_DATE,
                               .hazards = a.varies ? hazards_of_warning_on(a) : 0 };
    if (!type_is_number(a.type) || !type_is_number(b.type))
        return unknown_shape;

    struct shape shape = shape_of_either(a, b);
    shape.forged = shape.type == TYPE_FLOAT && (a.forged || b.forged || !a.varies || !b.varies);
    if (op == OP_MULTIPLY) {
        shape.bits = a.bits + b.bits;
    } else if (op == OP_DIVIDE) {
        shape.type = shape.type == TYPE_FLOAT ? TYPE_FLOAT : TYPE_DECIMAL;
        shape.bits = b.type == TYPE_INTEGER ? a.bits : a.bits + SMALLEST_DECIMAL_BITS;
    } else if (op == OP_ADD || op == OP_SUBTRACT) {
        shape.bits++;
        shape.non_negative &= op == OP_ADD;
    }
    if (op == OP_DIVIDE || op == OP_MODULO)
        shape.hazards = hazards_of_warning_on(b) | (b.type == TYPE_FLOAT ? HAZARD_OVERFLOWS : 0);
    if (may_overflow(shape)) {
        shape.hazards |= HAZARD_OVERFLOWS;
        shape.bits = UNBOUNDED_BITS;
    }
    return shape;
}

unsigned hazards_of_test(const struct check *check, struct shape condition)
{
    if (check->dialect == RG_SQLITE || condition.type == TYPE_NULL ||
        type_is_number(condition.type))
        return 0;
    return condition.type == TYPE_TEXT ? hazards_of_warning_on(condition) : HAZARD_FAILS;
}

static bool field_is_within(struct rg_text text, size_t at, size_t len, uint64_t least,
                            uint64_t most)
{
    uint64_t value;

    return at >= text.len || (text_to_uint((struct rg_text){ text.data + at, len }, &value) &&
                              value >= least && value <= most);
}

/* A date that every server reads without complaint, perhaps with a time of day. */
static bool is_plain_date(struct rg_text text)
{
    static const char form[] = "0000-00-00 00:00:00.000000";
    static const uint8_t month_days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

    if (text.len != 10 && text.len != 16 && text.len != 19 &&
        (text.len < 21 || text.len >= sizeof form))
        return false;
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.data[i];
        if (form[i] == '0' ? byte < '0' || byte > '9' : byte != form[i] && (i != 10 || byte != 'T'))
            return false;
    }
    if (!field_is_within(text, 0, 4, 1000, 9999) || !field_is_within(text, 5, 2, 1, 12))
        return false;

    int month = (text.data[5] - '0') * 10 + text.data[6] - '0';
    int year = (text.data[2] - '0') * 10 + text.data[3] - '0';
    bool leap_day = month == 2 && year % 4 == 0 && year != 0;
    return field_is_within(text, 8, 2, 1, month_days[month - 1] + (leap_day ? 1U : 0U)) &&
           field_is_within(text, 11, 2, 0, 23) && field_is_within(text, 14, 2, 0, 59) &&
           field_is_within(text, 17, 2, 0, 59);
}

struct shape shape_as_date(struct operand operand)
{
    bool is_date = operand.expr->kind == EXPR_STRING && operand.shape.type == TYPE_TEXT &&
                   is_plain_date(operand.expr->text);

    return is_date ? (struct shape){ .type = TYPE_DATE } : operand.shape;
}

struct shape shape_of_cast(struct operand value, struct rg_text type)
{
    struct shape number = value.shape;

    if (text_starts_with_ignoring_case(type, TEXT("DATE")) &&
        shape_as_date(value).type == TYPE_DATE)
        return (struct shape){ .type = TYPE_DATE, .hazards = HAZARD_WARNS };
    /* A value that does not fit is clipped. */
    if (text_starts_with_ignoring_case(type, TEXT("DECIMAL")) &&
        (number.type == TYPE_INTEGER || number.type == TYPE_DECIMAL))
        return (struct shape){ .type = TYPE_DECIMAL,
                               .hazards = hazards_of_warning_on(number),
                               .bits = (uint16_t)(number.bits + 1) };
    return unknown_shape;
}

/* MySQL fails on bytes that it cannot convert to the other side's character set. */
static unsigned hazards_with_parameter(const struct check *check, enum value_type other)
{
    bool takes_bytes = other == TYPE_BYTES || type_is_number(other);

    return check->request->binary_parameters && !takes_bytes ? HAZARD_FAILS : HAZARD_WARNS;
}

static unsigned hazards_with_text(struct operand text, enum value_type other)
{
    bool is_literal = text.expr->kind == EXPR_STRING;
    uint64_t number;

    if (type_is_number(other))
        return is_literal && text_to_uint(text.expr->text, &number)
                   ? 0
                   : hazards_of_warning_on(text.shape);
    if (!is_literal)
        return HAZARD_FAILS;
    if (other == TYPE_DATE)
        return is_plain_date(text.expr->text) ? 0 : HAZARD_FAILS;
    return other == TYPE_BYTES ? 0 : HAZARD_WARNS;
}

unsigned hazards_of_comparison(const struct check *check, struct operand a, struct operand b)
{
    enum value_type low = a.shape.type < b.shape.type ? a.shape.type : b.shape.type;
    enum value_type high = a.shape.type < b.shape.type ? b.shape.type : a.shape.type;

    if (check->dialect == RG_SQLITE)
        return 0;
    if (low == TYPE_UNKNOWN)
        return HAZARD_FAILS;
    if (high == TYPE_PARAMETER)
        return hazards_with_parameter(check, low);
    if (high == TYPE_ATTRIBUTE) /* policy_admits has checked it against a text or number column */
        return low <= TYPE_TEXT ? 0 : HAZARD_WARNS;
    if (low == TYPE_NULL || type_is_number(high))
        return 0;
    if (low == high)
        return low == TYPE_OPAQUE ? HAZARD_WARNS : 0;
    if (a.shape.type == TYPE_TEXT)
        return hazards_with_text(a, b.shape.type);
    if (b.shape.type == TYPE_TEXT)
        return hazards_with_text(b, a.shape.type);
    if (high == TYPE_DATE && b.expr->kind == EXPR_NUMBER && text_equal(b.expr->text, TEXT("0")))
        return HAZARD_WARNS;
    return low == TYPE_INTEGER && high == TYPE_OPAQUE ? HAZARD_WARNS : HAZARD_FAILS;
}

unsigned hazards_of_like(const struct check *check, struct operand value, struct operand pattern)
{
    enum value_type type = value.shape.type;
    bool is_given = pattern.expr->kind == EXPR_ATTRIBUTE ||
                    (pattern.expr->kind == EXPR_STRING && pattern.shape.type == TYPE_TEXT);
    bool is_short = is_given && pattern.shape.bits <= SAFE_LIKE_BITS;

    /* SQLite fails on a long pattern when it first has a row to try it on. */
    if (check->dialect == RG_SQLITE)
        return is_short ? 0 : HAZARD_FAILS;
    if (type != TYPE_TEXT && type != TYPE_DATE && !type_is_number(type))
        return HAZARD_FAILS;
    if (is_short)
        return type == TYPE_TEXT ? 0 : HAZARD_WARNS;
    if (pattern.shape.type == TYPE_PARAMETER && value.shape.bits <= SAFE_LIKE_BITS)
        return hazards_with_parameter(check, TYPE_TEXT);
    return HAZARD_FAILS;
}
