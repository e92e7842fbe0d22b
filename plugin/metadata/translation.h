/*
 * translation.h: turns a bound tree of MySQL's dialect into one that means the same to SQLite.
 *
 * Every expression gets a type, and every conversion and collation that MySQL would apply by itself
 * is written into the tree. Nodes change in place. After an error the functions go on harmlessly,
 * so callers look at `check->failed` once.
 */
#ifndef PLUGIN_METADATA_TRANSLATION_H
#define PLUGIN_METADATA_TRANSLATION_H

#include "common/information_schema.h"
#include "common/map.h"
#include "plugin/core/check.h"
#include "plugin/syntax/tree.h"

/* Where two meet in a result, the later wins. */
enum value_kind {
    VALUE_NULL,
    VALUE_PARAMETER,
    VALUE_INTEGER,
    VALUE_DECIMAL, /* a double in SQLite, which is rounded to its scale when it is shown */
    VALUE_DOUBLE,
    VALUE_TEXT,
};

/* Where a text's collation comes from. The later wins. */
enum collation_origin {
    FROM_CONNECTION,
    FROM_COLUMN,
    FROM_COLLATE,
};

struct value_type {
    enum value_kind kind;
    unsigned scale;
    enum information_collation collation;
    enum collation_origin origin;
};

struct operand {
    struct expr *expr;
    struct value_type type;
    struct rg_text words; /* in a phrase, the last keywords before it */
};

struct operands {
    struct operand *list;
    size_t count;
};

struct translation {
    struct check *check;
    struct map item_types;
};

static inline struct value_type type_of_kind(enum value_kind kind)
{
    return (struct value_type){ .kind = kind };
}

/* queries.c */
void translate_query(struct translation *translation, struct query *query);
/* Makes a translated subquery fail on a second row, where SQLite would take the first. */
void demand_single_row(struct translation *translation, struct expr *subquery);
struct value_type type_of_item(struct translation *translation, const struct expr *reference,
                               const struct item *item);

/* expressions.c */
struct value_type translate_expr(struct translation *translation, struct expr *expr);
/* Its children, but for keywords. None after an error. */
struct operands translate_operands(struct translation *translation, const struct expr *expr);
/* Makes each of its children text, and returns their common type. */
struct value_type translate_texts(struct translation *translation, const struct expr *expr);
/* A WHERE or an ON. */
void translate_condition(struct translation *translation, struct expr *condition);

/* calls.c */
struct value_type translate_call(struct translation *translation, struct expr *call);
struct value_type translate_cast(struct translation *translation, struct expr *cast);

/* patterns.c */
void translate_like(struct translation *translation, struct expr *expr);
void translate_regexp(struct translation *translation, struct expr *expr);

/* conversions.c */
struct value_type refuse(struct translation *translation, const struct expr *expr,
                         struct rg_text what);
/* The scale of a quotient or an average. */
unsigned scale_after_division(struct translation *translation, unsigned scale);
struct value_type merge_types(struct value_type a, struct value_type b);
enum information_collation collation_of(struct translation *translation, struct value_type type);
void as_text(struct translation *translation, struct operand *operand);
void as_number(struct translation *translation, struct operand *operand);
void round_to_digits(struct translation *translation, struct operand *number, unsigned digits);
void as_integer(struct translation *translation, struct operand *operand);
/* For alternatives of which one becomes the value: all become text if one is. Returns the type. */
struct value_type unify_results(struct translation *translation, struct operands operands);
/* So that SQLite compares the first with each of the others as MySQL would. */
struct value_type make_comparable(struct translation *translation, struct operands operands);
/* So that SQLite sorts and groups it as MySQL would. */
void make_sortable(struct translation *translation, struct operand *operand);

/* nodes.c. Those that return a node give NULL if out of memory, and the others then do nothing. */
struct expr *new_null(struct check *check);
struct expr *new_integer(struct check *check, int value);
struct expr *new_string(struct check *check, struct rg_text value);
/* A copy that is in no list, and shares the children. */
struct expr *copy_node(struct check *check, const struct expr *expr);
/* These keep the node's place in its list, and its direction as a sort key. */
void become_call(struct expr *expr, const char *name, struct expr *args);
void wrap_in_call(struct check *check, struct expr *expr, const char *name, struct expr *more_args);
void wrap_in_cast(struct check *check, struct expr *expr, const char *type);
void wrap_in_operator(struct check *check, struct expr *expr, enum expr_op op);
void wrap_in_collation(struct check *check, struct expr *expr,
                       enum information_collation collation);
/* Puts its only child in its place. */
void unwrap(struct expr *expr, const struct expr *child);
/* Returns `first`, now followed by `rest`. */
struct expr *chain(struct expr *first, struct expr *rest);

#endif
