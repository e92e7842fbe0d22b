/* windows.c: OVER, the WINDOW clause, and frames. */
#include "plugin/syntax/grammar.h"

static void add_frame_bound(struct draft *window)
{
    struct parser *parser = window->parser;

    if (draft_accept_words(window, "CURRENT ROW") ||
        draft_accept_words(window, "UNBOUNDED PRECEDING") ||
        draft_accept_words(window, "UNBOUNDED FOLLOWING"))
        return;
    if (parser_at(parser, KEYWORD_INTERVAL) && parser_in(parser, IN_MYSQL))
        draft_add(window, read_interval(parser, false));
    else if (parser_in(parser, IN_SQLITE))
        draft_add(window, read_level(parser, LEVEL_NOT));
    else if (parser_at(parser, TOKEN_INTEGER) || parser_at(parser, TOKEN_DECIMAL) ||
             parser_at(parser, TOKEN_PARAMETER))
        draft_add(window, read_operand(parser));
    else
        parser_unexpected(parser, "UNBOUNDED, CURRENT ROW or a number");
    if (!draft_accept_words(window, "PRECEDING") && !draft_accept_words(window, "FOLLOWING"))
        parser_unexpected(parser, "PRECEDING or FOLLOWING");
}

static void add_frame(struct draft *window)
{
    struct parser *parser = window->parser;
    struct rg_text unit = accept_listed(parser, "ROWS RANGE GROUPS");

    if (unit.data == NULL)
        return;
    draft_add_words(window, unit);
    if (draft_accept_words(window, "BETWEEN")) {
        add_frame_bound(window);
        parser_expect(parser, KEYWORD_AND);
        draft_add_words(window, TEXT("AND"));
    }
    add_frame_bound(window);
    if (draft_accept_words(window, "EXCLUDE") && !draft_accept_words(window, "CURRENT ROW") &&
        !draft_accept_words(window, "NO OTHERS") && !draft_accept_words(window, "GROUP") &&
        !draft_accept_words(window, "TIES"))
        parser_unexpected(parser, "CURRENT ROW, GROUP, TIES or NO OTHERS");
}

static bool at_base_window(const struct parser *parser)
{
    return token_is_name(parser->token) && !parser_at(parser, KEYWORD_PARTITION) &&
           !(parser_in(parser, IN_SQLITE) &&
             (parser_at_words(parser, "ROWS") || parser_at_words(parser, "RANGE") ||
              parser_at_words(parser, "GROUPS")));
}

static struct expr *read_window(struct parser *parser)
{
    struct draft window = draft_begin(parser, EXPR_WINDOW, parser->token->start);

    parser_expect(parser, TOKEN_OPEN);
    if (at_base_window(parser))
        window.expr->text = parse_name(parser);
    if (draft_accept_words(&window, "PARTITION BY"))
        draft_add_sort_keys(&window);
    draft_add_order(&window);
    add_frame(&window);
    parser_expect(parser, TOKEN_CLOSE);
    return draft_end(&window);
}

static struct expr *read_window_name(struct parser *parser)
{
    struct draft window = draft_begin(parser, EXPR_WINDOW, parser->token->start);

    window.expr->text = parse_name(parser);
    window.expr->flags = EXPR_NO_PARENS;
    return draft_end(&window);
}

struct expr *read_over(struct parser *parser, struct expr *call)
{
    struct draft over = draft_begin(parser, EXPR_OVER, call->start);

    parser_take(parser);
    draft_add(&over, call);
    draft_add(&over,
              parser_at(parser, TOKEN_OPEN) ? read_window(parser) : read_window_name(parser));
    return draft_end(&over);
}

bool at_window_clause(const struct parser *parser)
{
    return parser_at(parser, KEYWORD_WINDOW) && parser_peek(parser, 2)->type == KEYWORD_AS;
}

struct expr *read_window_clause(struct parser *parser)
{
    struct expr *windows = NULL;
    struct expr **tail = &windows;

    parser_take(parser);
    do {
        struct rg_text name = parse_name(parser);

        parser_expect(parser, KEYWORD_AS);
        *tail = read_window(parser);
        (*tail)->prefix = name;
        tail = &(*tail)->next;
    } while (parser_accept(parser, TOKEN_COMMA));
    return windows;
}
