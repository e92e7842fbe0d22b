/* operands.c: names, variables, CASE, rows, subqueries, and the choice among all operands. */
#include "plugin/syntax/grammar.h"

static NEVER_INLINE struct expr *no_operand(struct parser *parser)
{
    parser_unexpected(parser, "an expression");
    return new_leaf(parser, EXPR_NULL, parser->token->start);
}

static NEVER_INLINE struct expr *read_keyword_value(struct parser *parser, enum expr_kind kind,
                                                    struct rg_text text)
{
    struct expr *expr = new_leaf(parser, kind, parser_take(parser)->start);

    expr->text = text;
    return expr;
}

/* MySQL's column->'$.path', which takes nothing but a column and a string. */
static NEVER_INLINE struct expr *read_json_arrow(struct parser *parser, struct expr *column)
{
    struct draft draft = draft_begin(parser, EXPR_OPERATOR, column->start);

    draft.expr->op = parser_take(parser)->type == TOKEN_ARROW ? OP_JSON_EXTRACT : OP_JSON_UNQUOTE;
    draft_add(&draft, column);
    draft_add(&draft, read_plain_string(parser));
    return draft_end(&draft);
}

/* After the first name and a dot. */
static void read_qualified(struct parser *parser, struct expr *expr, struct rg_text first)
{
    struct qualifier *qualifier = NEW_NODE(parser, qualifier);

    expr->name.qualifier = qualifier;
    qualifier->table = first;
    if (!parser_at(parser, TOKEN_STAR) && next_is(parser, TOKEN_DOT)) {
        qualifier->schema = first;
        qualifier->table = parse_name(parser);
        parser_accept(parser, TOKEN_DOT);
    }
    if (parser_accept(parser, TOKEN_STAR)) {
        expr->kind = EXPR_STAR;
        return;
    }
    expr->name.column = parse_name(parser);
    if (parser_at(parser, TOKEN_OPEN))
        parser_refuse(parser, expr->start, RG_REFUSED, "only built-in functions can be called",
                      "stored functions are not allowed");
}

struct expr *read_name_or_star(struct parser *parser)
{
    const struct token *first = parser->token;
    struct draft draft = draft_begin(parser, EXPR_NAME, first->start);
    struct rg_text name = parse_name(parser);

    if (parser_accept(parser, TOKEN_DOT)) {
        read_qualified(parser, draft.expr, name);
        return draft_end(&draft);
    }
    draft.expr->name.column = name;
    if (first->type == TOKEN_QUOTED_NAME && parser_in(parser, IN_SQLITE) &&
        parser->check->text.data[first->start] == '"')
        draft.expr->flags = EXPR_DOUBLE_QUOTED;
    return draft_end(&draft);
}

static struct expr *read_column(struct parser *parser)
{
    struct expr *column = read_name_or_star(parser);

    if (column->kind == EXPR_STAR)
        parser_refuse(parser, column->start, RG_SYNTAX_ERROR, "to count rows, write COUNT(*)",
                      "syntax error: table.* can only be a whole item of the select list");
    if ((parser_at(parser, TOKEN_ARROW) || parser_at(parser, TOKEN_LONG_ARROW)) &&
        parser_in(parser, IN_MYSQL))
        return read_json_arrow(parser, column);
    return column;
}

/* At a word or a quoted name that has no meaning of its own here. */
static struct expr *read_named(struct parser *parser)
{
    const struct token *token = parser->token;
    uint8_t next = token[1].type;

    if (next == TOKEN_OPEN)
        return read_call(parser);
    if (next == TOKEN_STRING || next == TOKEN_HEX || next == TOKEN_BITS) {
        struct expr *literal = accept_typed_literal(parser);
        if (literal != NULL)
            return literal;
    }
    return token_is_name(token) ? read_column(parser) : no_operand(parser);
}

static NEVER_INLINE struct expr *read_variable(struct parser *parser)
{
    const struct token *sign = parser_take(parser);
    struct draft draft = draft_begin(
        parser, sign->type == TOKEN_AT_AT ? EXPR_VARIABLE : EXPR_USER_VARIABLE, sign->start);

    draft.expr->text = parse_name_or_string(parser);
    if (sign->type == TOKEN_AT_AT && parser_accept(parser, TOKEN_DOT)) {
        draft.expr->prefix = draft.expr->text;
        draft.expr->text = parse_name_or_string(parser);
    }
    /* Before the binder would say that the variable is unknown. */
    if (parser_at(parser, TOKEN_ASSIGN))
        parser_unexpected(parser, "an operator");
    return draft_end(&draft);
}

static NEVER_INLINE struct expr *read_attribute(struct parser *parser)
{
    const struct token *colon = parser->token;

    if (!parser->check->trusted || colon[1].type < TOKEN_WORD || colon[1].start != colon->end)
        return no_operand(parser);
    parser_take(parser);

    struct rg_text name = token_text(parser, parser_take(parser));
    struct expr *attribute = new_leaf(parser, EXPR_ATTRIBUTE, colon->start);
    attribute->text = name;
    return attribute;
}

static NEVER_INLINE struct expr *read_case(struct parser *parser)
{
    struct draft draft = draft_begin(parser, EXPR_CASE, parser_take(parser)->start);

    if (!parser_at(parser, KEYWORD_WHEN))
        draft_add(&draft, read_expr(parser));
    do {
        parser_expect(parser, KEYWORD_WHEN);
        draft_add_words(&draft, TEXT("WHEN"));
        draft_add(&draft, read_expr(parser));
        parser_expect(parser, KEYWORD_THEN);
        draft_add_words(&draft, TEXT("THEN"));
        draft_add(&draft, read_expr(parser));
    } while (parser_at(parser, KEYWORD_WHEN));
    if (draft_accept_words(&draft, "ELSE"))
        draft_add(&draft, read_expr(parser));
    parser_expect(parser, KEYWORD_END);
    return draft_end(&draft);
}

/* Up to the `)`, which is counted in. `first` is its first arm if that has been read. */
static struct expr *read_inner_query(struct parser *parser, uint32_t start,
                                     const struct expr *first)
{
    uint32_t tallest_outside = parser->tallest;

    parser->tallest = first != NULL ? first->height : 0;

    struct query *query =
        first != NULL ? read_query_tail(parser, first->query) : read_query(parser);
    struct draft draft = draft_begin(parser, EXPR_SUBQUERY, start);
    draft.expr->query = query;
    draft.expr->height = parser->tallest;
    parser->tallest = tallest_outside;
    draft_end(&draft)->end = parser->token->end;
    if (!parser_at(parser, TOKEN_CLOSE))
        parser_unexpected(parser, "')'");
    return draft.expr;
}

struct expr *read_subquery(struct parser *parser)
{
    uint32_t start = parser->token->start;

    parser_expect(parser, TOKEN_OPEN);

    struct expr *subquery = read_inner_query(parser, start, NULL);
    parser_take(parser);
    return subquery;
}

struct expr *read_first_in_parentheses(struct parser *parser, uint32_t start)
{
    if (at_bare_query(parser))
        return read_inner_query(parser, start, NULL);

    /* Only what follows tells ((SELECT 1) + 1) from ((SELECT 1) UNION (SELECT 2)). */
    struct expr *first = read_expr(parser);
    if (first->kind == EXPR_SUBQUERY && (first->flags & EXPR_SIGNED) == 0 && at_query_tail(parser))
        return read_inner_query(parser, start, first);
    return first;
}

/* After the first value. */
static struct expr *read_row(struct parser *parser, struct expr *first, uint32_t start)
{
    struct draft row = draft_begin(parser, EXPR_ROW, start);

    draft_add(&row, first);
    parser_expect(parser, TOKEN_COMMA);
    draft_add_list(&row);
    parser_expect(parser, TOKEN_CLOSE);
    return draft_end(&row);
}

NEVER_INLINE struct expr *read_parenthesized(struct parser *parser)
{
    uint32_t start = parser_take(parser)->start;
    struct expr *first = read_first_in_parentheses(parser, start);

    if (parser_at(parser, TOKEN_COMMA))
        return read_row(parser, first, start);
    parser_expect(parser, TOKEN_CLOSE);
    if (first->start != start)
        first->flags |= EXPR_PARENTHESIZED;
    return first;
}

static struct expr *read_explicit_row(struct parser *parser)
{
    uint32_t start = parser_take(parser)->start;

    parser_take(parser);
    return read_row(parser, read_expr(parser), start);
}

static NEVER_INLINE struct expr *read_exists(struct parser *parser)
{
    struct draft draft = draft_begin(parser, EXPR_OPERATOR, parser_take(parser)->start);

    draft.expr->op = OP_EXISTS;
    draft_add(&draft, read_subquery(parser));
    return draft_end(&draft);
}

/* At a token that begins an operand on the servers alone. */
static struct expr *read_server_operand(struct parser *parser)
{
    switch (parser->token->type) {
    case KEYWORD_NOT:
        if ((parser->check->request->modes & RG_MODE_HIGH_NOT_PRECEDENCE) == 0)
            return no_operand(parser);
        return read_prefixed(parser);
    case TOKEN_BANG:
    case KEYWORD_BINARY:
        return read_prefixed(parser);
    case KEYWORD_INTERVAL:
        return read_interval_first(parser);
    case KEYWORD_MATCH:
        return read_match(parser);
    case KEYWORD_ROW:
        return next_is(parser, TOKEN_OPEN) ? read_explicit_row(parser) : read_named(parser);
    case TOKEN_DOT:
        if (!parser_in(parser, IN_MARIADB) || parser_peek(parser, 2)->type != TOKEN_DOT)
            return NULL;
        parser_take(parser);
        return read_column(parser);
    case TOKEN_OPEN_BRACE:
        return read_braces(parser);
    default:
        return NULL;
    }
}

/* A keyword can be a function's name only if it is one of these. */
static bool may_name_function(const struct token *token)
{
    return (token->flags & TOKEN_RESERVED) == 0 || token->type == TOKEN_BARE_FUNCTION ||
           token->type == KEYWORD_LEFT || token->type == KEYWORD_RIGHT ||
           token->type == KEYWORD_MOD || token->type == KEYWORD_VALUES;
}

static NEVER_INLINE struct expr *read_rare_operand(struct parser *parser)
{
    const struct token *token = parser->token;
    struct expr *expr = NULL;

    if (token->type == TOKEN_BARE_FUNCTION && !next_is(parser, TOKEN_OPEN))
        expr = accept_bare_call(parser);
    else if (parser_in(parser, IN_SERVERS))
        expr = read_server_operand(parser);
    if (expr != NULL)
        return expr;
    return token->type >= TOKEN_WORD && may_name_function(token) ? read_named(parser)
                                                                 : no_operand(parser);
}

struct expr *read_operand(struct parser *parser)
{
    switch (parser->token->type) {
    case TOKEN_WORD:
    case TOKEN_QUOTED_NAME:
        return read_named(parser);
    case TOKEN_INTEGER:
    case TOKEN_DECIMAL:
        return read_number(parser);
    case TOKEN_STRING:
        if (parser_in(parser, IN_SQLITE) && next_is(parser, TOKEN_DOT))
            return read_column(parser);
        return read_string_literal(parser, (struct rg_text){ NULL, 0 }, parser->token->start);
    case TOKEN_HEX:
    case TOKEN_BITS:
        return read_string_literal(parser, (struct rg_text){ NULL, 0 }, parser->token->start);
    case TOKEN_NATIONAL_STRING:
        return read_string_literal(parser, TEXT("N"), parser->token->start);
    case TOKEN_PARAMETER:
        return read_parameter(parser);
    case TOKEN_OPEN:
        return read_parenthesized(parser);
    case TOKEN_MINUS:
    case TOKEN_PLUS:
    case TOKEN_TILDE:
        return read_prefixed(parser);
    case TOKEN_AT:
    case TOKEN_AT_AT:
        return read_variable(parser);
    case TOKEN_COLON:
        return read_attribute(parser);
    case KEYWORD_NULL:
        return read_keyword_value(parser, EXPR_NULL, TEXT("NULL"));
    case KEYWORD_TRUE:
        return read_keyword_value(parser, EXPR_BOOLEAN, TEXT("TRUE"));
    case KEYWORD_FALSE:
        return read_keyword_value(parser, EXPR_BOOLEAN, TEXT("FALSE"));
    case KEYWORD_CASE:
        return read_case(parser);
    case KEYWORD_EXISTS:
        return read_exists(parser);
    default:
        return read_rare_operand(parser);
    }
}
