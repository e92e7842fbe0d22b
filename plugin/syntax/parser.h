/*
 * parser.h: a cursor over the tokens of one statement, and the grammar's entry points.
 *
 * The first error wins. It moves the cursor to TOKEN_END for good, so a caller may read on and look
 * at `check->failed` once. A function that returns a node returns NULL only after an error.
 */
#ifndef PLUGIN_SYNTAX_PARSER_H
#define PLUGIN_SYNTAX_PARSER_H

#include "plugin/core/check.h"
#include "plugin/syntax/tree.h"
#include "plugin/vocabulary/token.h"

struct parser {
    struct check *check;
    const struct token *token; /* the current one */
    const struct token *last;  /* TOKEN_END */
    uint32_t nesting;
    uint32_t tallest; /* the height of the tallest expression in the current subquery */
    uint32_t joined;  /* how many tables the current FROM has so far */
    uint32_t parameter_count;
    bool has_bytes; /* some string is not UTF-8 */
    /* These stand in for new nodes once memory has run out. */
    struct {
        struct expr expr;
        struct item item;
        struct source source;
        struct index_hint index_hint;
        struct qualifier qualifier;
        struct cte cte;
        struct query query;
    } spare;
};

/* Cuts the first statement of `check->request` into tokens, which last until the workspace's next
 * parser_start. Sets the statement's `source`, `rest` and `placeholder_count`. */
MUST_CHECK bool parser_start(struct parser *parser, struct check *check);
/* False, with a syntax error, unless all tokens were read; false after any earlier error too. */
MUST_CHECK bool parser_finish(struct parser *parser);

static inline bool parser_at(const struct parser *parser, enum token_type type)
{
    return parser->token->type == type;
}

/* The token `count` places on; TOKEN_END past the end. */
static inline const struct token *parser_peek(const struct parser *parser, size_t count)
{
    return count < (size_t)(parser->last - parser->token) ? parser->token + count : parser->last;
}

/* Returns the current token, and moves on. */
static inline const struct token *parser_take(struct parser *parser)
{
    return parser->token < parser->last ? parser->token++ : parser->token;
}

/* Not for TOKEN_END. */
static inline bool parser_accept(struct parser *parser, enum token_type type)
{
    if (!parser_at(parser, type))
        return false;
    parser->token++;
    return true;
}

/* As typed, with any quotes. */
static inline struct rg_text token_text(const struct parser *parser, const struct token *token)
{
    return (struct rg_text){ parser->check->text.data + token->start, token->end - token->start };
}

/* The content of a string or a quoted name; any other token as typed. */
struct rg_text token_value(struct parser *parser, const struct token *token);
/* Whether it is the unquoted `word`, in any case. */
bool token_is_word(const struct parser *parser, const struct token *token, const char *word);

/* `words` is one word or several with single spaces, in upper case: "READ ONLY". All or nothing. */
bool parser_at_words(const struct parser *parser, const char *words);
bool parser_accept_words(struct parser *parser, const char *words);
bool parser_expect_words(struct parser *parser, const char *words);
bool parser_expect(struct parser *parser, enum token_type type);

/* A quoted name, or a word that is not reserved. */
static inline bool token_is_name(const struct token *token)
{
    return token->type >= TOKEN_QUOTED_NAME && (token->flags & TOKEN_RESERVED) == 0;
}

/* Each returns absent text after an error. */
struct rg_text parse_quoted_name(struct parser *parser);

static ALWAYS_INLINE struct rg_text parse_name(struct parser *parser)
{
    const struct token *token = parser->token;

    if (token->type >= TOKEN_WORD && (token->flags & TOKEN_RESERVED) == 0)
        return token_text(parser, parser->token++);
    return parse_quoted_name(parser);
}
struct rg_text parse_string(struct parser *parser);
/* Any word, reserved or not, a quoted name or a string. */
struct rg_text parse_name_or_string(struct parser *parser);

/* Errors at the current token. They return false. `expected` reads as in "expected a table name".
 */
COLD bool parser_unexpected(struct parser *parser, const char *expected);
COLD bool parser_fail(struct parser *parser, enum rg_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* At a token that begins no query, where one should be. */
COLD bool refuse_statement(struct parser *parser);
/* After any pass has failed: points out what an editor or a web page put in place of ASCII, since
 * the servers read all of that as part of a name. */
COLD void advise_on_look_alikes(const struct parser *parser);

bool parser_at_query(const struct parser *parser);
struct query *parse_query(struct parser *parser);
struct expr *parse_expr(struct parser *parser);

#endif
