/* calls.c: the functions that are known not to fail, and on which arguments. */
#include "plugin/guard/shape.h"
#include "plugin/vocabulary/functions.h"

enum {
    CALENDAR_BITS = 24,
    MICROSECONDS_BITS = 59, /* in 10,000 years */
    NAME_BITS = 7,
    LENGTH_BITS = 32,
    FORMATTED_BITS = 6, /* of a number or a date as text, or of one format specifier */
    COUNT_BITS = 48,
    ROUNDING_BITS = 4,
    SAFE_STRING_BITS = 19, /* well below any max_allowed_packet in use */
};

enum rule {
    CLOCK,
    DATE_TO_DATE,
    END_OF_MONTH,
    DATE_TO_INTEGER,
    DATE_TO_LARGE_INTEGER,
    DAYS_BETWEEN,
    DATE_TO_NAME,
    DATE_TO_TEXT,
    DATE_SHIFT,
    TEXT_TO_TEXT,
    TEXT_TO_INTEGER,
    JOINED_TEXT,
    SEPARATED_TEXT,
    REPLACED_TEXT,
    ROUNDING,
    FIRST_PRESENT,
    BRANCH,
    NULL_IF,
    TALLY,
    EXTREME,
    TOTAL,
    SQLITE_TEXT,
    SQLITE_NUMBER,
};

enum {
    SERVERS = IN_MARIADB | IN_MYSQL,
    ANYWHERE = SERVERS | IN_SQLITE,
};

static const struct known_function {
    const char *name;
    enum rule rule;
    unsigned cannot_fail_in; /* of enum function_trait */
} known_functions[] = {
    { "COUNT", TALLY, ANYWHERE },
    { "SUM", TOTAL, SERVERS },
    { "AVG", TOTAL, ANYWHERE },
    { "TOTAL", TOTAL, IN_SQLITE },
    { "MIN", EXTREME, ANYWHERE },
    { "MAX", EXTREME, ANYWHERE },
    { "COALESCE", FIRST_PRESENT, ANYWHERE },
    { "IFNULL", FIRST_PRESENT, ANYWHERE },
    { "GREATEST", FIRST_PRESENT, SERVERS },
    { "LEAST", FIRST_PRESENT, SERVERS },
    { "IF", BRANCH, SERVERS },
    { "IIF", BRANCH, IN_SQLITE },
    { "NULLIF", NULL_IF, ANYWHERE },
    { "ROUND", ROUNDING, ANYWHERE },
    { "FLOOR", ROUNDING, ANYWHERE },
    { "CEIL", ROUNDING, ANYWHERE },
    { "CEILING", ROUNDING, ANYWHERE },
    { "ABS", ROUNDING, SERVERS },
    { "LOWER", TEXT_TO_TEXT, ANYWHERE },
    { "UPPER", TEXT_TO_TEXT, ANYWHERE },
    { "TRIM", TEXT_TO_TEXT, ANYWHERE },
    { "LTRIM", TEXT_TO_TEXT, ANYWHERE },
    { "RTRIM", TEXT_TO_TEXT, ANYWHERE },
    { "SUBSTR", TEXT_TO_TEXT, ANYWHERE },
    { "SUBSTRING", TEXT_TO_TEXT, ANYWHERE },
    { "LEFT", TEXT_TO_TEXT, SERVERS },
    { "RIGHT", TEXT_TO_TEXT, SERVERS },
    { "LENGTH", TEXT_TO_INTEGER, ANYWHERE },
    { "CHAR_LENGTH", TEXT_TO_INTEGER, SERVERS },
    { "CONCAT", JOINED_TEXT, SERVERS },
    { "CONCAT_WS", SEPARATED_TEXT, 0 },
    { "REPLACE", REPLACED_TEXT, 0 },
    { "NOW", CLOCK, SERVERS },
    { "CURDATE", CLOCK, SERVERS },
    { "CURRENT_DATE", CLOCK, ANYWHERE },
    { "CURRENT_TIMESTAMP", CLOCK, ANYWHERE },
    { "UTC_DATE", CLOCK, SERVERS },
    { "UTC_TIMESTAMP", CLOCK, SERVERS },
    { "DATE", DATE_TO_DATE, ANYWHERE },
    { "DATETIME", DATE_TO_DATE, IN_SQLITE },
    { "DATE_ADD", DATE_SHIFT, SERVERS },
    { "DATE_SUB", DATE_SHIFT, SERVERS },
    { "DATE_FORMAT", DATE_TO_TEXT, SERVERS },
    { "STRFTIME", SQLITE_TEXT, IN_SQLITE },
    { "YEAR", DATE_TO_INTEGER, SERVERS },
    { "QUARTER", DATE_TO_INTEGER, SERVERS },
    { "MONTH", DATE_TO_INTEGER, SERVERS },
    { "DAY", DATE_TO_INTEGER, SERVERS },
    { "DAYOFMONTH", DATE_TO_INTEGER, SERVERS },
    { "DAYOFWEEK", DATE_TO_INTEGER, SERVERS },
    { "WEEKDAY", DATE_TO_INTEGER, SERVERS },
    { "HOUR", DATE_TO_INTEGER, SERVERS },
    { "MINUTE", DATE_TO_INTEGER, SERVERS },
    { "SECOND", DATE_TO_INTEGER, SERVERS },
    { "DAYOFYEAR", DATE_TO_INTEGER, SERVERS },
    { "WEEK", DATE_TO_INTEGER, SERVERS },
    { "YEARWEEK", DATE_TO_INTEGER, SERVERS },
    { "EXTRACT", DATE_TO_LARGE_INTEGER, SERVERS },
    { "TIMESTAMPDIFF", DATE_TO_LARGE_INTEGER, SERVERS },
    { "DATEDIFF", DAYS_BETWEEN, SERVERS },
    { "LAST_DAY", END_OF_MONTH, SERVERS },
    { "DAYNAME", DATE_TO_NAME, SERVERS },
    { "MONTHNAME", DATE_TO_NAME, SERVERS },
    { "JULIANDAY", SQLITE_NUMBER, IN_SQLITE },
    { "UNIXEPOCH", SQLITE_NUMBER, IN_SQLITE },
    { "INSTR", SQLITE_NUMBER, IN_SQLITE },
};

static const struct known_function *find_known(const struct expr *call)
{
    for (size_t i = 0; i < COUNT_OF(known_functions); i++) {
        const char *name = known_functions[i].name;
        if (call->call.name.data[0] == name[0] && text_equal(call->call.name, text_of(name)))
            return &known_functions[i];
    }
    return NULL;
}

/* Whether each argument after the first is a literal of this kind. */
static bool rest_are(const struct operand *arguments, size_t count, enum expr_kind kind,
                     enum value_type type)
{
    for (size_t i = 1; i < count; i++) {
        if (arguments[i].expr->kind != kind || arguments[i].shape.type != type)
            return false;
    }
    return true;
}

static struct shape shape_of_date_call(enum rule rule, const struct operand *arguments,
                                       size_t count)
{
    struct shape date = shape_as_date(arguments[0]);
    struct shape last =
        rule == DATE_TO_TEXT ? arguments[count - 1].shape : shape_as_date(arguments[count - 1]);
    /* A stored date may be zero, which some of these warn about. */
    uint8_t hazards = date.varies || last.varies ? HAZARD_WARNS : 0;

    if (date.type != TYPE_DATE)
        return unknown_shape;
    if (rule == DATE_SHIFT)
        return shape_of_arithmetic(OP_ADD, date, last);
    if (rule == DATE_TO_TEXT && rest_are(arguments, count, EXPR_STRING, TYPE_TEXT) &&
        last.bits + FORMATTED_BITS <= SAFE_STRING_BITS)
        return (struct shape){ .type = TYPE_TEXT,
                               .hazards = hazards,
                               .bits = last.bits + FORMATTED_BITS };
    if (rule == DATE_TO_TEXT || last.type != TYPE_DATE)
        return unknown_shape;
    if (rule == DATE_TO_DATE)
        return (struct shape){ .type = TYPE_DATE, .hazards = hazards };
    if (rule == END_OF_MONTH)
        return (struct shape){ .type = TYPE_DATE,
                               .hazards = date.varies ? hazards_of_warning_on(date) : 0 };
    if (rule == DATE_TO_NAME)
        return (struct shape){ .type = TYPE_TEXT, .hazards = hazards, .bits = NAME_BITS };
    return (struct shape){
        .type = TYPE_INTEGER,
        .hazards = hazards,
        .bits = rule == DATE_TO_LARGE_INTEGER ? MICROSECONDS_BITS : CALENDAR_BITS,
        .is_unsigned = rule == DATE_TO_INTEGER,
        .non_negative = rule == DATE_TO_INTEGER,
    };
}

/* The first argument may stand in it up to `repeats` times. */
static struct shape shape_of_joined_text(const struct operand *arguments, size_t count,
                                         uint64_t repeats)
{
    struct shape shape = { .type = TYPE_TEXT, .forged = true };
    uint64_t bytes = 0;

    for (size_t i = 0; i < count; i++) {
        struct shape part = arguments[i].shape;
        if (part.type == TYPE_TEXT && part.bits < SAFE_STRING_BITS)
            bytes += UINT64_C(1) << part.bits;
        else if (part.type == TYPE_INTEGER || part.type == TYPE_DECIMAL || part.type == TYPE_DATE)
            bytes += 2U << FORMATTED_BITS;
        else
            return unknown_shape;
        bytes *= i == 0 ? repeats : 1;
    }
    while (UINT64_C(1) << shape.bits < bytes)
        shape.bits++;
    return shape.bits <= SAFE_STRING_BITS ? shape : unknown_shape;
}

/* At worst, each byte is replaced. */
static struct shape shape_of_replaced_text(const struct operand *arguments, size_t count)
{
    struct shape replacement = arguments[count - 1].shape;

    if (replacement.type != TYPE_TEXT || replacement.bits >= SAFE_STRING_BITS ||
        arguments[count / 2].shape.type != TYPE_TEXT)
        return unknown_shape;
    return shape_of_joined_text(arguments, 1, UINT64_C(1) << replacement.bits);
}

static struct shape shape_of_choice(const struct check *check, enum rule rule,
                                    const struct operand *arguments, size_t count)
{
    struct shape shape = { .type = TYPE_NULL, .non_negative = true };
    unsigned hazards = rule == BRANCH ? hazards_of_test(check, arguments[0].shape) : 0;

    if (rule == NULL_IF) {
        shape = arguments[0].shape;
        shape.hazards = (uint8_t)hazards_of_comparison(check, arguments[0], arguments[count - 1]);
        return shape;
    }
    for (size_t i = rule == BRANCH ? 1 : 0; i < count; i++) {
        shape = shape_of_either(shape, arguments[i].shape);
        hazards |= shape.hazards;
    }
    shape.hazards = (uint8_t)hazards;
    return shape;
}

static struct shape shape_of_number_call(const struct check *check, enum rule rule,
                                         const struct operand *arguments, size_t count)
{
    struct shape number = arguments[0].shape;
    struct shape factor = { .type = rule == TOTAL ? TYPE_DECIMAL : TYPE_INTEGER,
                            .bits = rule == TOTAL ? COUNT_BITS : ROUNDING_BITS,
                            .non_negative = true,
                            .varies = true };

    if (!rest_are(arguments, count, EXPR_NUMBER, TYPE_INTEGER))
        return unknown_shape;

    struct shape shape = shape_of_arithmetic(OP_MULTIPLY, number, factor);
    /* Its last digits depend on the order of its terms. */
    shape.forged |= rule == TOTAL && shape.type == TYPE_FLOAT && check->dialect != RG_SQLITE;
    return shape;
}

static struct shape shape_by_rule(const struct check *check, enum rule rule,
                                  const struct operand *arguments, size_t count)
{
    struct shape first = arguments[0].shape;

    first.hazards = 0;
    switch (rule) {
    case TALLY:
        return (struct shape){ .type = TYPE_INTEGER, .bits = COUNT_BITS };
    case EXTREME:
        return first.type != TYPE_UNKNOWN && count == 1 ? first : unknown_shape;
    case TOTAL:
    case ROUNDING:
        return shape_of_number_call(check, rule, arguments, count);
    case FIRST_PRESENT:
    case BRANCH:
    case NULL_IF:
        return shape_of_choice(check, rule, arguments, count);
    case JOINED_TEXT:
        return shape_of_joined_text(arguments, count, 1);
    case SEPARATED_TEXT:
        return shape_of_joined_text(arguments, count, count);
    case REPLACED_TEXT:
        return shape_of_replaced_text(arguments, count);
    case TEXT_TO_TEXT:
        return first.type == TYPE_TEXT && rest_are(arguments, count, EXPR_NUMBER, TYPE_INTEGER)
                   ? first
                   : unknown_shape;
    case TEXT_TO_INTEGER:
        return first.type == TYPE_TEXT ? (struct shape){ .type = TYPE_INTEGER,
                                                         .bits = LENGTH_BITS,
                                                         .is_unsigned = true }
                                       : unknown_shape;
    default:
        return shape_of_date_call(rule, arguments, count);
    }
}

/* SQLite converts any value to any type in silence, and its dates are text that compares exactly.
 */
static struct shape shape_in_sqlite(const struct check *check, enum rule rule,
                                    const struct operand *arguments, size_t count)
{
    if (rule == SQLITE_TEXT && hazards_of_like(check, arguments[0], arguments[0]) != 0)
        return unknown_shape;
    if (rule == SQLITE_NUMBER)
        return (struct shape){ .type = TYPE_DECIMAL, .bits = COUNT_BITS };
    if (rule == SQLITE_TEXT || rule == DATE_TO_DATE)
        return (struct shape){ .type = TYPE_TEXT };

    struct shape shape = shape_by_rule(check, rule, arguments, count);
    shape.hazards = 0;
    return shape;
}

struct shape shape_of_call(const struct check *check, const struct expr *call,
                           const struct operand *arguments, size_t count)
{
    const struct known_function *known = find_known(call);

    if (known == NULL || count > MOST_KNOWN_ARGUMENTS || (count == 0 && known->rule != CLOCK))
        return unknown_shape;
    if (known->rule == CLOCK)
        return (struct shape){ .type = TYPE_DATE };

    struct shape shape = check->dialect == RG_SQLITE
                             ? shape_in_sqlite(check, known->rule, arguments, count)
                             : shape_by_rule(check, known->rule, arguments, count);
    if ((known->cannot_fail_in & (1U << check->dialect)) == 0)
        shape.hazards = HAZARD_FAILS;
    return shape;
}
