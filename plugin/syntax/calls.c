/* calls.c: a function's name, and what may follow its parentheses. */
#include "plugin/core/policy.h"
#include "plugin/syntax/grammar.h"
#include "plugin/vocabulary/allowlist.h"
#include "plugin/vocabulary/vocabulary.h"

struct draft begin_call(struct parser *parser)
{
    static const struct function refused = { .name = "" };
    const struct token *name = parser_take(parser);
    const struct function *function =
        allowed_function(parser->check, token_value(parser, name), name->start);
    struct draft call = draft_begin(parser, EXPR_CALL, name->start);

    if (function == NULL || parser->check->failed) {
        function = &refused;
        parser->token = parser->last;
    }
    call.expr->call.name = text_of(function->name);
    call.expr->call.function = function;
    return call;
}

struct expr *accept_bare_call(struct parser *parser)
{
    const struct function *function =
        find_function(parser->check->policy->vocabulary, token_text(parser, parser->token),
                      1U << parser->check->dialect);

    if (function == NULL || (function->traits & FUNCTION_BARE) == 0)
        return NULL;

    struct draft call = begin_call(parser);
    call.expr->flags = EXPR_NO_PARENS;
    return draft_end(&call);
}

static struct expr *read_filter(struct parser *parser, struct expr *call)
{
    struct draft filter = draft_begin(parser, EXPR_OPERATOR, call->start);

    filter.expr->op = OP_FILTER;
    draft_add(&filter, call);
    parser_expect(parser, KEYWORD_FILTER);
    parser_expect(parser, TOKEN_OPEN);
    parser_expect(parser, KEYWORD_WHERE);
    draft_add(&filter, read_expr(parser));
    parser_expect(parser, TOKEN_CLOSE);
    return draft_end(&filter);
}

/* MySQL takes the standard's options of LAG and its kin, as long as they change nothing. */
static void skip_default_treatment(struct parser *parser)
{
    if (!parser_in(parser, IN_MYSQL))
        return;
    parser_accept_words(parser, "FROM FIRST");
    parser_accept_words(parser, "RESPECT NULLS");
}

static bool at_over(const struct parser *parser)
{
    return parser_at(parser, KEYWORD_OVER) &&
           (parser_in(parser, IN_SERVERS) || next_is(parser, TOKEN_OPEN) ||
            token_is_name(parser_peek(parser, 1)));
}

/* Without OVER, MariaDB's LAST_VALUE gives the last of its arguments. */
static void lack_window(struct parser *parser, struct expr *call)
{
    static const struct function last_argument = { .name = "LAST_VALUE", .traits = IN_MARIADB };

    if (parser_in(parser, IN_MARIADB) && text_equal(call->call.name, TEXT("LAST_VALUE")))
        call->call.function = &last_argument;
    else
        parser_unexpected(parser, "OVER, after a window function");
}

struct expr *read_call(struct parser *parser)
{
    struct draft draft = begin_call(parser);
    const struct function *function = draft.expr->call.function;
    uint32_t start = draft.expr->start;

    if ((function->traits & FUNCTION_TABLE) != 0)
        parser_refuse(parser, start, RG_SYNTAX_ERROR, NULL,
                      "syntax error: %s gives a table, so it belongs in FROM", function->name);
    if (parser_expect(parser, TOKEN_OPEN))
        add_arguments(&draft);
    parser_expect(parser, TOKEN_CLOSE);

    struct expr *call = draft_end(&draft);
    if ((function->traits & FUNCTION_WINDOW) != 0)
        skip_default_treatment(parser);
    if ((function->traits & (FUNCTION_AGGREGATE | FUNCTION_WINDOW | FUNCTION_ADDED)) == 0) {
        if (at_over(parser))
            parser_refuse(parser, start, RG_SYNTAX_ERROR,
                          "put OVER right after the aggregate, as in ROUND(AVG(x) OVER (), 2)",
                          "syntax error: %s is neither an aggregate nor a window function",
                          function->name);
        return call;
    }
    if (parser_at(parser, KEYWORD_FILTER) && next_is(parser, TOKEN_OPEN) &&
        parser_in(parser, IN_SQLITE))
        call = read_filter(parser, call);
    if (at_over(parser))
        return read_over(parser, call);
    if ((function->traits & FUNCTION_WINDOW) != 0)
        lack_window(parser, call);
    return call;
}

static struct rg_text read_search_mode(struct parser *parser)
{
    static const char *const modes[] = {
        "IN BOOLEAN MODE",
        "IN NATURAL LANGUAGE MODE WITH QUERY EXPANSION",
        "IN NATURAL LANGUAGE MODE",
        "WITH QUERY EXPANSION",
    };

    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (parser_accept_words(parser, modes[i]))
            return text_of(modes[i]);
    }
    return TEXT("");
}

struct expr *read_match(struct parser *parser)
{
    uint32_t start = parser_take(parser)->start;
    struct draft match = draft_begin(parser, EXPR_OPERATOR, start);
    bool parenthesized = parser_accept(parser, TOKEN_OPEN);

    match.expr->op = OP_MATCH;
    operator_is_allowed(parser->check, "MATCH", start);
    do {
        struct expr *column = read_name_or_star(parser);
        if (column->kind == EXPR_STAR)
            parser_refuse(parser, column->start, RG_SYNTAX_ERROR, NULL,
                          "syntax error: MATCH takes the columns of a full-text index");
        draft_add(&match, column);
    } while (parser_accept(parser, TOKEN_COMMA));
    if (parenthesized)
        parser_expect(parser, TOKEN_CLOSE);
    parser_expect_words(parser, "AGAINST");
    parser_expect(parser, TOKEN_OPEN);
    draft_add(&match, read_level(parser, LEVEL_BIT_OR));
    match.expr->text = read_search_mode(parser);
    parser_expect(parser, TOKEN_CLOSE);
    return draft_end(&match);
}
