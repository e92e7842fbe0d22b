/*
 * grammar.h: what the files of the grammar share.
 *
 * The functions named read_ never return NULL. After an error they return a node that means
 * nothing, and no token is left, so that every loop and recursion ends by itself.
 */
#ifndef PLUGIN_SYNTAX_GRAMMAR_H
#define PLUGIN_SYNTAX_GRAMMAR_H

#include "plugin/syntax/limits.h"
#include "plugin/syntax/parser.h"
#include "plugin/vocabulary/functions.h"

/* How tightly an operator binds, from the loosest. */
enum level {
    LEVEL_NONE,
    LEVEL_OR,
    LEVEL_XOR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_EQUALITY,
    LEVEL_ORDERING, /* SQLite's < and >; on the servers they are LEVEL_EQUALITY */
    LEVEL_BETWEEN,
    LEVEL_PREDICATE,
    LEVEL_NEGATED, /* MariaDB reads a LIKE b NOT IN (c) as a LIKE (b NOT IN (c)) */
    LEVEL_BIT_OR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_BIT_XOR,
    LEVEL_CONCAT,
    LEVEL_PREFIX,
    LEVEL_COLLATE,
    LEVEL_OPERAND,
};

static inline bool parser_in(const struct parser *parser, unsigned dialects)
{
    return (dialects >> parser->check->dialect & 1) != 0;
}

static inline bool next_is(const struct parser *parser, enum token_type type)
{
    return parser_peek(parser, 1)->type == type;
}

/* Errors. Each returns false. */

/* An error at `offset`, with a hint, which may be NULL. */
COLD bool parser_refuse(struct parser *parser, uint32_t offset, enum rg_code code, const char *hint,
                        const char *format, ...) PRINTF_LIKE(5, 6);
/* Whether the current token, which fits nowhere, is a habit from another database or something
 * that is refused everywhere. If so, the parser has failed and said so. */
bool explain_unexpected(struct parser *parser);
COLD bool parser_too_deep(struct parser *parser);
COLD void *parser_out_of_memory(struct parser *parser, void *spare, size_t size);

/* Around each step of recursion. */
static inline void enter_nesting(struct parser *parser)
{
    if (++parser->nesting > MAX_NESTING)
        parser_too_deep(parser);
}

static inline void leave_nesting(struct parser *parser)
{
    parser->nesting--;
}

/* Nodes */

static inline void *new_node(struct parser *parser, void *spare, size_t size)
{
    void *node = arena_alloc(parser->check->arena, size);

    return node != NULL ? node : parser_out_of_memory(parser, spare, size);
}

#define NEW_NODE(parser, type) \
    ((struct type *)new_node(parser, &(parser)->spare.type, sizeof(struct type)))

/* Where the token before the current one ends. */
static inline uint32_t end_of_taken(const struct parser *parser)
{
    return parser->token[-1].end;
}

/* An expression whose children are being read. */
struct draft {
    struct parser *parser;
    struct expr *expr;
    struct expr **tail;
};

static inline struct draft draft_begin(struct parser *parser, enum expr_kind kind, uint32_t start)
{
    struct expr *expr = NEW_NODE(parser, expr);

    expr->kind = (uint8_t)kind;
    expr->start = start;
    return (struct draft){ parser, expr, &expr->args };
}

static inline void draft_add(struct draft *draft, struct expr *child)
{
    *draft->tail = child;
    draft->tail = &child->next;
    if (child->height > draft->expr->height)
        draft->expr->height = child->height;
}

void note_height(struct parser *parser, uint32_t height);

/* It ends with the token before the current one. */
static inline struct expr *draft_end(struct draft *draft)
{
    struct expr *expr = draft->expr;

    expr->end = end_of_taken(draft->parser);
    if (++expr->height > draft->parser->tallest)
        note_height(draft->parser, expr->height);
    return expr;
}

/* A node without children, from `start` to the token before the current one. */
static inline struct expr *new_leaf(struct parser *parser, enum expr_kind kind, uint32_t start)
{
    struct draft leaf = draft_begin(parser, kind, start);

    return draft_end(&leaf);
}

/* Adds an EXPR_WORDS, and returns it. */
struct expr *draft_add_words(struct draft *draft, struct rg_text words);
/* Adds `words` if the cursor is at them. */
bool draft_accept_words(struct draft *draft, const char *words);
/* Adds expressions that have commas between them. */
void draft_add_list(struct draft *draft);
void draft_add_sort_keys(struct draft *draft);
/* Adds ORDER BY and its keys, if the cursor is at them. */
bool draft_add_order(struct draft *draft);

/* Text in the arena; empty if memory has run out. */
struct rg_text join_texts(struct parser *parser, struct rg_text first, const char *between,
                          struct rg_text second);
/* The content of a quoted token, which may not be UTF-8. */
struct rg_text unquote(struct parser *parser, const struct token *token);
/* Takes the word of `list` that the cursor is at, and returns it; or absent text. */
struct rg_text accept_listed(struct parser *parser, const char *list);

/* operators.c */

/* An expression whose operators, outside parentheses, bind at least as tightly as `level`. */
struct expr *read_level(struct parser *parser, enum level level);
/* The same, when its first operand, which began at `start`, has been read. */
struct expr *read_operators(struct parser *parser, struct expr *left, uint32_t start,
                            enum level level);
NEVER_INLINE struct expr *read_prefixed(struct parser *parser);
/* INTERVAL 1 DAY; or, if `or_call`, the function INTERVAL(n, a, b). */
NEVER_INLINE struct expr *read_interval(struct parser *parser, bool or_call);
/* An expression that starts with INTERVAL. */
struct expr *read_interval_first(struct parser *parser);

static inline struct expr *read_expr(struct parser *parser)
{
    return read_level(parser, LEVEL_OR);
}

/* operands.c */

struct expr *read_operand(struct parser *parser);
/* a, t.a or s.t.a; or t.* or s.t.* */
struct expr *read_name_or_star(struct parser *parser);
/* An expression, a row or a subquery. */
struct expr *read_parenthesized(struct parser *parser);
/* After `(`: the first expression, which is a subquery if all up to `)` is a query. */
struct expr *read_first_in_parentheses(struct parser *parser, uint32_t start);
/* With its parentheses. */
struct expr *read_subquery(struct parser *parser);

/* literals.c */

struct expr *read_number(struct parser *parser);
struct expr *read_parameter(struct parser *parser);
/* A string, hex or bit literal that began at `start`. `prefix` may be absent. */
struct expr *read_string_literal(struct parser *parser, struct rg_text prefix, uint32_t start);
/* One quoted string, where the grammar takes nothing else. */
struct expr *read_plain_string(struct parser *parser);
/* _utf8mb4'text' or DATE '2024-01-31'. NULL, having read nothing, if it is neither. */
struct expr *accept_typed_literal(struct parser *parser);
/* ODBC's {d '2024-01-31'} and {fn NOW()} */
struct expr *read_braces(struct parser *parser);
/* A number of rows. */
struct expr *read_row_count(struct parser *parser);

/* types.c */

struct rg_text read_cast_type(struct parser *parser);
struct rg_text read_column_type(struct parser *parser);
/* A size, a sign, a character set and the like, after `type`. */
struct rg_text read_type_attributes(struct parser *parser, struct rg_text type);
struct rg_text read_charset(struct parser *parser);
NEVER_INLINE struct rg_text read_collation(struct parser *parser);
struct rg_text read_time_unit(struct parser *parser);
/* (10) or (10,2), after `text`; or `text` alone. */
struct rg_text read_size(struct parser *parser, struct rg_text text);
/* Its name as we print it; absent if it is no character set. */
struct rg_text known_charset(struct rg_text name);

/* calls.c, arguments.c and windows.c */

/* At the name. Begins an EXPR_CALL, whose function is never NULL. */
struct draft begin_call(struct parser *parser);
struct expr *read_call(struct parser *parser);
/* CURRENT_DATE and the like. NULL, having read nothing, if the word is a name in this dialect. */
struct expr *accept_bare_call(struct parser *parser);
struct expr *read_match(struct parser *parser);
/* What stands between the parentheses. */
void add_arguments(struct draft *call);
/* ON EMPTY and ON ERROR, with what they answer. */
void add_json_fallbacks(struct draft *call);
/* After OVER. */
NEVER_INLINE struct expr *read_over(struct parser *parser, struct expr *call);
bool at_window_clause(const struct parser *parser);
NEVER_INLINE struct expr *read_window_clause(struct parser *parser);

/* query.c, from.c and table_functions.c */

struct query *read_query(struct parser *parser);
/* Whether the cursor is at a query that does not begin with a parenthesis. */
bool at_bare_query(const struct parser *parser);
/* Whether what follows a query in parentheses makes it part of a larger one. */
bool at_query_tail(const struct parser *parser);
NEVER_INLINE struct query *read_query_tail(struct parser *parser, struct query *first);
/* SELECT * FROM the table at the cursor. */
NEVER_INLINE struct query *read_whole_table(struct parser *parser);
NEVER_INLINE struct item *read_names_in_parentheses(struct parser *parser);
/* With or without AS. Absent if there is none. */
struct rg_text read_alias(struct parser *parser, bool may_be_string);
/* After FROM. NULL for DUAL alone. */
struct source *read_from(struct parser *parser);
/* A table's or a table function's name, without an alias. */
struct source *read_table(struct parser *parser);
NEVER_INLINE void read_table_function(struct parser *parser, struct source *source);

#endif
