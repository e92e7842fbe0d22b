/* shape.h: what can be known of an expression without running it, and what running it may do. */
#ifndef PLUGIN_GUARD_SHAPE_H
#define PLUGIN_GUARD_SHAPE_H

#include "plugin/core/check.h"
#include "plugin/syntax/tree.h"

/* The ways in which an evaluation can show, other than by its value. */
enum hazard {
    HAZARD_WARNS = 1 << 0,
    HAZARD_STALLS = 1 << 1,    /* it can be made to outlast the time limit */
    HAZARD_OVERFLOWS = 1 << 2, /* it can fail, but only with the one error of arithmetic */
    HAZARD_FAILS = 1 << 3,
    HAZARD_ERRORS = HAZARD_OVERFLOWS | HAZARD_FAILS,
    /* Beside HAZARD_WARNS: it is known to, on values that tables often hold, such as zero. */
    HAZARD_OFTEN_WARNS = 1 << 4,
};

enum value_type {
    TYPE_UNKNOWN, /* JSON and geometry too */
    TYPE_NULL,
    TYPE_INTEGER,
    TYPE_DECIMAL,
    TYPE_FLOAT,
    TYPE_TEXT,
    TYPE_BYTES,
    TYPE_DATE,   /* with or without a time of day */
    TYPE_OPAQUE, /* TIME, BIT, UUID and the like, which we only compare */
    TYPE_INTERVAL,
    TYPE_PARAMETER,
    TYPE_ATTRIBUTE,
};

struct shape {
    uint8_t type;    /* enum value_type */
    uint8_t hazards; /* of the parts that can run before rows are grouped */
    uint16_t bits;   /* 2^bits bounds a number's magnitude, or a string's bytes */
    bool is_unsigned;
    bool non_negative;
    bool varies;     /* with the row */
    bool aggregated; /* it is computed from an aggregate */
    /* Its writer can make values that compare equal yet differ, or sums that depend on order. */
    bool forged;
};

extern const struct shape unknown_shape;

static inline bool type_is_number(enum value_type type)
{
    return type == TYPE_INTEGER || type == TYPE_DECIMAL || type == TYPE_FLOAT;
}

/* Of a step that warns on some ordinary values of `operand`. */
static inline uint8_t hazards_of_warning_on(struct shape operand)
{
    return HAZARD_WARNS | (operand.varies ? HAZARD_OFTEN_WARNS : 0);
}

struct shape shape_of_column(enum rg_flavor flavor, const struct rg_column *column);
/* Of a leaf that is no column. */
struct shape shape_of_constant(const struct expr *expr);
/* Of a value that is one of the two. */
struct shape shape_of_either(struct shape a, struct shape b);
/* Of `a op b` on MySQL and MariaDB, with the hazards of that step alone. */
struct shape shape_of_arithmetic(enum expr_op op, struct shape a, struct shape b);

/* An expression, and what is known of it. */
struct operand {
    const struct expr *expr;
    struct shape shape;
};

/* Its shape where a date is expected, as which a plain string may be read. */
struct shape shape_as_date(struct operand operand);
/* Of CAST on MySQL and MariaDB, with the hazards of that step alone. */
struct shape shape_of_cast(struct operand value, struct rg_text type);

/* The hazards of that step alone. */
unsigned hazards_of_test(const struct check *check, struct shape condition);
unsigned hazards_of_comparison(const struct check *check, struct operand a, struct operand b);
unsigned hazards_of_like(const struct check *check, struct operand value, struct operand pattern);

/* Of a call, from its first arguments; with the hazards of that step alone. */
enum {
    MOST_KNOWN_ARGUMENTS = 8
};
struct shape shape_of_call(const struct check *check, const struct expr *call,
                           const struct operand *arguments, size_t count);

#endif
