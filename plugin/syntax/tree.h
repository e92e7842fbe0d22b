/*
 * tree.h: a query as the parser builds it and the binder completes it.
 *
 * Fields marked "bound" are set by the binder. It also leaves no `*`, USING or NATURAL in the tree:
 * stars become items, and the other two become ON conditions. Lists are chained by `next`.
 */
#ifndef PLUGIN_SYNTAX_TREE_H
#define PLUGIN_SYNTAX_TREE_H

#include <readgate/statement.h>

#include "common/text.h"

enum expr_kind {
    EXPR_NULL,
    EXPR_BOOLEAN,   /* `text` is TRUE or FALSE */
    EXPR_NUMBER,    /* `text`; only a session's value has a sign */
    EXPR_STRING,    /* `text` is the value; `prefix` is N, an introducer, DATE, TIME or TIMESTAMP */
    EXPR_BYTES,     /* a hex or bit literal: `text` as typed; `prefix` is an introducer */
    EXPR_PARAMETER, /* `index`, from 0 */
    EXPR_ATTRIBUTE, /* `:text`, in trusted SQL */
    EXPR_VARIABLE,  /* `@@prefix.text`, as typed; the binder has it replaced by its value */
    EXPR_USER_VARIABLE, /* `@text`; likewise */
    EXPR_NAME,          /* `name`; the binder makes it one of the next two */
    EXPR_COLUMN,        /* `column` */
    EXPR_ITEM,          /* `item`: an alias or a position */
    EXPR_STAR,          /* `name`, without a column. Once bound, only in COUNT(*) */
    EXPR_OPERATOR,      /* `op` on `args` */
    EXPR_CALL,          /* `call`; `args` is a phrase */
    EXPR_CAST,          /* `args` as the type `text`, such as CHAR(3); CONVERT(x, type) too */
    EXPR_CASE,          /* `args` is a phrase */
    EXPR_ROW,           /* (`args`) */
    EXPR_INTERVAL,      /* INTERVAL `args` `text` */
    EXPR_SUBQUERY,      /* `query` */
    EXPR_OVER,          /* `args` are an EXPR_CALL and an EXPR_WINDOW */
    EXPR_WINDOW,        /* `args` is a phrase; `text` names its base window, `prefix` itself */
    /* A phrase is a list of expressions and of these: keywords such as DISTINCT, FROM or ORDER BY.
     * `text` is built from the parser's own words, and may hold commas and parentheses. A `prefix`
     * is a name that stands before it. Commas go between neighbouring expressions. */
    EXPR_WORDS,
};

enum expr_op {
    OP_NONE,
    OP_OR, /* these two take any number of operands */
    OP_AND,
    OP_XOR,
    OP_NOT,
    /* With EXPR_ANY or EXPR_ALL, the right operand of these is a subquery. */
    OP_EQUAL,
    OP_NULL_SAFE_EQUAL, /* <=>, and SQLite's IS */
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    /* These may have EXPR_NEGATED. */
    OP_IS_NULL,
    OP_IS_UNKNOWN,
    OP_IS_TRUE,
    OP_IS_FALSE,
    OP_IN,       /* the value, then the list */
    OP_IN_QUERY, /* the value, then an EXPR_SUBQUERY */
    OP_BETWEEN,
    OP_LIKE, /* a third operand is the ESCAPE */
    OP_GLOB,
    OP_REGEXP,

    OP_SOUNDS_LIKE,
    OP_MEMBER_OF,
    OP_EXISTS,
    OP_BIT_OR,
    OP_BIT_AND,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_INTEGER_DIVIDE,
    OP_MODULO,
    OP_BIT_XOR,
    OP_CONCAT,
    OP_JSON_EXTRACT, /* -> */
    OP_JSON_UNQUOTE, /* ->> */
    OP_NEGATE,
    OP_PLUS, /* unary; only SQLite gives it a meaning */
    OP_BIT_NOT,
    OP_BINARY,
    OP_COLLATE, /* `text` names the collation */
    OP_MATCH,   /* columns, then the search text; `text` is the mode, such as IN BOOLEAN MODE */
    OP_FILTER,  /* an aggregate call and its FILTER condition (SQLite) */
    OP_COUNT
};

enum expr_flag {
    EXPR_NEGATED = 1 << 0,
    EXPR_ANY = 1 << 1,
    EXPR_ALL = 1 << 2,
    EXPR_DISTINCT = 1 << 3,      /* a call with DISTINCT */
    EXPR_NO_PARENS = 1 << 4,     /* CURRENT_DATE; OVER w */
    EXPR_PARENTHESIZED = 1 << 5, /* as typed */
    EXPR_DOUBLE_QUOTED = 1 << 6, /* a name that SQLite reads as a string if no column has it */
    /* On a sort key. */
    EXPR_DESCENDING = 1 << 7,
    EXPR_NULLS_FIRST = 1 << 8,
    EXPR_NULLS_LAST = 1 << 9,
    EXPR_FROM_SESSION = 1 << 10, /* a literal that stands for a value of the session */
    EXPR_SIGNED = 1 << 11,       /* typed after a `+`, which the servers drop */
    EXPR_BY_NAME = 1 << 12,      /* bound: an EXPR_ITEM that is no position, even as a key */
    EXPR_MAY_BE_CUT = 1 << 13,   /* bound: the server may shorten its value, and only warn */
};

struct expr {
    uint8_t kind;   /* enum expr_kind */
    uint8_t op;     /* enum expr_op */
    uint16_t flags; /* of enum expr_flag */
    uint32_t height;
    uint32_t start; /* byte offsets in the SQL */
    uint32_t end;
    struct expr *args; /* every child but a subquery's `query` */
    struct expr *next;
    union {
        struct {
            struct rg_text text;
            struct rg_text prefix;
        };
        size_t index;
        struct {
            struct rg_text column;
            const struct qualifier *qualifier; /* NULL for a bare name */
        } name;
        struct {
            struct source *source;
            size_t index;                     /* among the source's columns */
            const struct rg_column *declared; /* if the source is a SOURCE_TABLE */
            struct item *item;                /* otherwise: one of the source's `columns` */
        } column;
        struct item *item;
        struct {
            struct rg_text name;             /* to print: in upper case, unless the role added it */
            const struct function *function; /* never NULL */
        } call;
        struct query *query;
    };
};

struct qualifier {
    struct rg_text schema; /* may be absent */
    struct rg_text table;
};

/* A column of a query's result. */
struct item {
    struct expr *expr; /* NULL in a list of column names, and in a table function's columns */
    struct item *next;
    struct rg_text label; /* the alias; bound: the name that the server gives it */
    struct rg_text name;  /* bound: its name as a column of a derived table or a CTE */
    uint32_t weight;      /* bound: how many expressions it is made of */
    uint32_t start;       /* the expression as typed */
    uint32_t end;
    uint32_t index;   /* bound: from 0 */
    uint32_t name_id; /* bound: not 0 if it is printed under a name that we made up */
    bool aliased;
    bool has_subquery;        /* bound: itself, or in a column that it reads */
    bool has_window;          /* bound: on MariaDB and MySQL */
    bool referenced;          /* bound: an EXPR_ITEM needs it by name */
    bool masked;              /* set by the guard pass: its value comes from a masked column */
    struct item_notes *notes; /* the guard pass's own */
};

enum source_kind {
    SOURCE_TABLE,
    SOURCE_CTE, /* the binder tells these from tables */
    SOURCE_DERIVED,
    SOURCE_FUNCTION, /* JSON_TABLE; json_each and json_tree on SQLite */
    SOURCE_JOIN,
};

enum join_kind {
    JOIN_COMMA,
    JOIN_INNER, /* without `on`, a cross join */
    JOIN_CROSS,
    JOIN_STRAIGHT,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
};

struct index_hint {
    const char *action;   /* "USE", "FORCE", "IGNORE"; on SQLite "INDEXED BY", "NOT INDEXED" */
    const char *purpose;  /* "", " FOR JOIN", " FOR ORDER BY" or " FOR GROUP BY" */
    struct item *indexes; /* by `label`; bound: each is an index of the visible table */
    struct index_hint *next;
};

/* Something in FROM. */
struct source {
    enum source_kind kind;
    uint32_t start;
    union {
        struct { /* all but SOURCE_JOIN */
            struct rg_text schema;
            struct rg_text name;
            struct rg_text alias; /* bound: the table's name if it has none */
            struct query *owner;  /* bound: the SELECT that has it in its FROM */
            struct source *next;  /* bound: in the owner's `sources` */
            struct merge *merges; /* the binder's own */
            uint32_t name_id;     /* bound: not 0 if it is printed under an alias that we made up */
            bool nullable;        /* bound: on the outer side of a join */
            bool has_plain_alias; /* bound: it is printed as typed, and needs no escape */
            bool lateral;
            union {
                struct {                                 /* SOURCE_TABLE */
                    const struct directory_table *table; /* bound */
                    bool *used; /* bound: for each of the table's columns, whether it is read */
                    struct index_hint *hints;
                    struct item *partitions; /* by `label` */
                    struct source *next_table;
                    void *guard_plan; /* for the guard pass's own use */
                };
                struct {
                    struct query *query;  /* SOURCE_DERIVED; bound: SOURCE_CTE too */
                    struct cte *cte;      /* bound */
                    struct expr *call;    /* SOURCE_FUNCTION */
                    struct item *names;   /* SOURCE_DERIVED: AS d (a, b) */
                    struct item *columns; /* SOURCE_FUNCTION; bound: the others too */
                };
            };
        };
        struct { /* SOURCE_JOIN */
            struct source *left;
            struct source *right;
            struct expr *on;
            struct item *using;
            struct merged_column *merged; /* bound: the columns of USING or NATURAL */
            enum join_kind join;
            bool natural;
            bool parenthesized;
        };
    };
};

struct cte {
    struct rg_text name;
    struct item *names; /* WITH name (a, b) */
    struct item *cycle; /* CYCLE a, b RESTRICT (MariaDB) */
    struct query *query;
    struct cte *next;
    const char *materialization; /* "MATERIALIZED " or "NOT MATERIALIZED " (SQLite); or NULL */
    uint32_t start;
    uint32_t name_id; /* bound */
    uint32_t weight;  /* bound: its table references, with other CTEs expanded */
    uint32_t nodes;   /* bound: its expressions, likewise */
    uint8_t progress; /* the binder's own */
    bool recursive;   /* bound: it reads itself */
};

enum query_kind {
    QUERY_SELECT,
    QUERY_VALUES,
    QUERY_SET, /* UNION and the like; or one arm in parentheses, ordered or limited again */
};

enum set_op {
    SET_FIRST,
    SET_UNION,
    SET_UNION_ALL,
    SET_INTERSECT,
    SET_INTERSECT_ALL,
    SET_EXCEPT,
    SET_EXCEPT_ALL,
};

/* Options of SELECT that choose a temporary table, and so the width of some integer columns. */
enum plan_word {
    PLAN_BUFFER_RESULT,
    PLAN_BIG_RESULT,
    PLAN_SMALL_RESULT,
    PLAN_WORD_COUNT
};

extern const char *const plan_words[PLAN_WORD_COUNT];

struct query {
    struct cte *ctes;
    /* Bound: a set has those of its first arm, and VALUES has one for each value of its first row.
     */
    struct item *items;
    struct source *from;
    struct source *sources; /* bound: the leaves of `from`, left to right */
    struct expr *where;
    struct expr *group_by;
    struct expr *having;
    struct expr *windows; /* named EXPR_WINDOWs */
    struct expr *rows;    /* QUERY_VALUES: EXPR_ROWs */
    struct query *arms;   /* QUERY_SET */
    struct query *next;   /* the next arm */
    struct expr *order_by;
    struct expr *limit; /* EXPR_NUMBER or EXPR_PARAMETER; on SQLite any expression */
    struct expr *offset;
    struct item_index *item_index; /* the binder's own */
    uint32_t start;
    uint32_t item_count; /* bound */
    uint8_t kind;        /* enum query_kind */
    uint8_t set_op;      /* enum set_op: how an arm joins those before it */
    uint8_t plan_words;  /* 1 << enum plan_word */
    bool recursive;      /* WITH RECURSIVE */
    bool distinct;
    bool straight_join;
    bool rollup;
    bool with_ties;
    bool parenthesized;
    bool sorted_outside; /* on MySQL: its ORDER BY stood after its parentheses */
    bool aggregated;     /* bound: an aggregate, not over a window, is called directly in it */
    bool unmergeable; /* bound: what it computes keeps the server from merging it into its reader */
    bool windowed;    /* bound: a window function is */
    bool is_veiled;   /* set by the guard pass: a fence that needs a veil */
};

/* Where in a query an expression stands. */
enum clause {
    CLAUSE_SELECT, /* the rows of VALUES too */
    CLAUSE_FROM,   /* an argument of a table function */
    CLAUSE_ON,
    CLAUSE_WHERE,
    CLAUSE_GROUP_BY,
    CLAUSE_HAVING,
    CLAUSE_WINDOW,
    CLAUSE_ORDER_BY,
    CLAUSE_LIMIT,
};

/* Each callback may be NULL, and stops the walk by returning false. */
struct visitor {
    void *context;
    bool (*expr)(void *context, struct expr *expr, enum clause clause);
    bool (*source)(void *context, struct source *source);
    bool (*query)(void *context, struct query *query);
};

/* Visits one level: the query's CTE bodies, arms and derived tables (`query`), its joins and
 * leaves (`source`), and the root of each of its own expressions (`expr`), in that order. */
bool visit_children(struct query *query, const struct visitor *visitor);
/* Visits every node at any depth, parents first, the root included. A CTE is visited once, where
 * it is defined. */
bool visit_query(struct query *query, const struct visitor *visitor);
bool visit_expr(struct expr *expr, enum clause clause, const struct visitor *visitor);

/* IN, ANY or ALL on a subquery, which is its second operand. */
static inline bool tests_membership(const struct expr *expr)
{
    return expr->kind == EXPR_OPERATOR &&
           (expr->op == OP_IN_QUERY || (expr->flags & (EXPR_ANY | EXPR_ALL)) != 0);
}

/* Of a test of membership: IN, NOT IN, or the same as `= ANY` or `<> ALL`. */
static inline bool is_lookup(const struct expr *test)
{
    return test->op == OP_IN_QUERY ||
           test->op == ((test->flags & EXPR_ANY) != 0 ? OP_EQUAL : OP_NOT_EQUAL);
}

static inline bool is_same_column(const struct expr *a, const struct expr *b)
{
    return a->kind == EXPR_COLUMN && b->kind == EXPR_COLUMN &&
           a->column.source == b->column.source && a->column.index == b->column.index;
}

/* Turns the node into a literal, in place. Borrows the value's text. */
void expr_set_value(struct expr *expr, struct rg_value value);

#endif
