/* parser.c: the cursor, names, errors, and the making of nodes. */
#include "common/utf8.h"
#include "plugin/syntax/grammar.h"
#include "plugin/syntax/lexer.h"
#include "plugin/vocabulary/vocabulary.h"

enum {
    LONGEST_SHOWN_TOKEN = 40
};

static bool refuse_bytes(struct parser *parser, size_t offset)
{
    return parser_refuse(parser, (uint32_t)offset, RG_SYNTAX_ERROR,
                         "send the statement as UTF-8, and write other bytes as X'...'",
                         "syntax error: the text is not valid UTF-8");
}

/* Drivers put binary values into strings as they are. Everything else must be text. */
static bool only_strings_have_bytes(struct parser *parser)
{
    struct rg_text text = parser->check->text;
    size_t checked = 0;

    for (const struct token *token = parser->token; token <= parser->last; token++) {
        if (token->type != TOKEN_STRING && token->type != TOKEN_END)
            continue;

        struct rg_text gap = { text.data + checked, token->start - checked };
        if (!utf8_is_valid(gap))
            return refuse_bytes(parser, checked + utf8_valid_prefix(gap));
        checked = token->end;
    }
    return true;
}

bool parser_start(struct parser *parser, struct check *check)
{
    const struct rg_statement *statement = check->statement;
    const struct buffer *tokens = &check->workspace->tokens;

    parser->check = check;
    parser->nesting = parser->tallest = parser->joined = parser->parameter_count = 0;
    check->text = check->request->sql.data != NULL ? check->request->sql : TEXT("");
    if (check->text.len > RG_MAX_SQL_BYTES)
        return check_fail(check, NO_OFFSET, RG_TOO_COMPLEX,
                          "the statement is longer than %zu bytes", RG_MAX_SQL_BYTES);

    struct rg_text copy = lex_statement(check);
    if (copy.data == NULL)
        return false;
    parser->token = (const struct token *)tokens->data;
    parser->last = parser->token + tokens->len / sizeof(struct token) - 1;
    if (parser->token == parser->last) {
        check_fail(check, NO_OFFSET, RG_SYNTAX_ERROR, "Query was empty");
        error_set_number(check->error, 1065, "42000");
        return false;
    }
    if (statement->rest.len > 0 && !check->request->allow_multiple)
        return parser_refuse(parser, (uint32_t)(statement->rest.data - statement->source.data),
                             RG_REFUSED, "send each statement by itself",
                             "only SELECT statements allowed, and one at a time");

    check->text = copy;
    parser->has_bytes = !utf8_is_valid(copy);
    return !parser->has_bytes || only_strings_have_bytes(parser);
}

bool parser_finish(struct parser *parser)
{
    if (!parser_at(parser, TOKEN_END))
        parser_unexpected(parser, "the end of the statement");
    return !parser->check->failed;
}

bool parser_fail(struct parser *parser, enum rg_code code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    check_fail_list(parser->check, parser->token->start, code, format, arguments);
    va_end(arguments);
    parser->token = parser->last;
    return false;
}

bool parser_refuse(struct parser *parser, uint32_t offset, enum rg_code code, const char *hint,
                   const char *format, ...)
{
    va_list arguments;

    parser->token = parser->last;
    if (parser->check->failed)
        return false;
    va_start(arguments, format);
    check_fail_list(parser->check, offset, code, format, arguments);
    va_end(arguments);
    if (hint != NULL)
        error_set_hint(parser->check->error, "%s", hint);
    return false;
}

bool parser_unexpected(struct parser *parser, const char *expected)
{
    const struct token *token = parser->token;
    struct rg_text text = token_text(parser, token);

    if (parser->check->failed || explain_unexpected(parser)) {
        parser->token = parser->last;
        return false;
    }
    if (token->type == TOKEN_END)
        return parser_fail(parser, RG_SYNTAX_ERROR, "syntax error at the end: expected %s",
                           expected);
    /* Strings may hold what the agent's user typed, and errors are logged. */
    if (token->type == TOKEN_STRING || token->type == TOKEN_NATIONAL_STRING)
        return parser_fail(parser, RG_SYNTAX_ERROR, "syntax error at a string: expected %s",
                           expected);
    if (token->type == TOKEN_STRAY && (text.data[0] < ' ' || text.data[0] == 0x7F))
        return parser_fail(parser, RG_SYNTAX_ERROR,
                           "syntax error at the control character 0x%02X: expected %s",
                           (unsigned)text.data[0], expected);
    return parser_fail(parser, RG_SYNTAX_ERROR, "syntax error at '%.*s': expected %s",
                       TEXT_ARGS(utf8_cut(text, LONGEST_SHOWN_TOKEN)), expected);
}

bool parser_too_deep(struct parser *parser)
{
    return parser_fail(parser, RG_TOO_COMPLEX, "the statement nests more than %d levels deep",
                       MAX_NESTING);
}

void note_height(struct parser *parser, uint32_t height)
{
    parser->tallest = height;
    if (height > MAX_HEIGHT)
        parser_refuse(parser, parser->token->start, RG_TOO_COMPLEX,
                      "group a long chain of operators in parentheses",
                      "the statement's tree is more than %d levels high", MAX_HEIGHT);
}

void *parser_out_of_memory(struct parser *parser, void *spare, size_t size)
{
    check_out_of_memory(parser->check);
    parser->token = parser->last;
    return memset(spare, 0, size);
}

bool token_is_word(const struct parser *parser, const struct token *token, const char *word)
{
    return token->type >= TOKEN_WORD && word_spells(token_text(parser, token), word);
}

/* The token after `words`, or NULL if the cursor is not at them. */
static const struct token *match_words(const struct parser *parser, const char *words)
{
    for (const struct token *token = parser->token; token->type >= TOKEN_WORD; token++) {
        const char *typed = parser->check->text.data + token->start;

        for (uint32_t left = token->end - token->start; left > 0; left--) {
            if (((*typed++ ^ *words++) & ~0x20) != 0)
                return NULL;
        }
        if (*words == '\0')
            return token + 1;
        if (*words++ != ' ')
            return NULL;
    }
    return NULL;
}

bool parser_at_words(const struct parser *parser, const char *words)
{
    return match_words(parser, words) != NULL;
}

bool parser_accept_words(struct parser *parser, const char *words)
{
    const struct token *after = match_words(parser, words);

    if (after != NULL)
        parser->token = after;
    return after != NULL;
}

bool parser_expect_words(struct parser *parser, const char *words)
{
    return parser_accept_words(parser, words) || parser_unexpected(parser, words);
}

struct rg_text accept_listed(struct parser *parser, const char *list)
{
    struct rg_text word = { NULL, 0 };

    if (parser->token->type >= TOKEN_WORD)
        word = word_in_list(token_text(parser, parser->token), list);
    if (word.data != NULL)
        parser->token++;
    return word;
}

static const char *token_type_name(enum token_type type)
{
    switch (type) {
    case TOKEN_END:
        return "the end of the statement";
    case TOKEN_INTEGER:
        return "a whole number";
    case TOKEN_STRING:
        return "a string";
    case TOKEN_OPEN:
        return "'('";
    case TOKEN_CLOSE:
        return "')'";
    case TOKEN_CLOSE_BRACE:
        return "'}'";
    case TOKEN_COMMA:
        return "','";
    case TOKEN_DOT:
        return "'.'";
    case TOKEN_EQUAL:
        return "'='";
    case TOKEN_STAR:
        return "'*'";
    default:
        break;
    }
    for (size_t i = 0; i < keyword_count && type > TOKEN_WORD; i++) {
        if (keywords[i].in[RG_MYSQL].type == type)
            return keywords[i].name;
    }
    return "something else";
}

bool parser_expect(struct parser *parser, enum token_type type)
{
    if (!parser_at(parser, type))
        return parser_unexpected(parser, token_type_name(type));
    parser_take(parser);
    return true;
}

/* Writes what a backslash and `c` stand for, and returns the end. */
static char *unescape(char *out, char c)
{
    static const char letters[] = "0bnrtZ";
    static const char meanings[] = "\0\b\n\r\t\x1A";
    const char *letter = memchr(letters, c, sizeof letters - 1);

    /* These two keep their backslash, for LIKE. */
    if (c == '%' || c == '_')
        *out++ = '\\';
    *out++ = (char)(letter != NULL ? meanings[letter - letters] : c);
    return out;
}

struct rg_text unquote(struct parser *parser, const struct token *token)
{
    struct rg_text text = token_text(parser, token);
    size_t opening = token->type == TOKEN_NATIONAL_STRING ? 2 : 1;
    char quote = text.data[opening - 1];

    text = (struct rg_text){ text.data + opening, text.len - opening - 1 };
    if ((token->flags & TOKEN_ESCAPED) == 0)
        return text;

    bool escapes = token->type != TOKEN_QUOTED_NAME && strings_have_escapes(parser->check);
    char *value = check_alloc(parser->check, text.len);
    char *end = value;
    if (value == NULL)
        return TEXT("");
    for (size_t i = 0; i < text.len; i++) {
        if (escapes && text.data[i] == '\\') {
            end = unescape(end, text.data[++i]);
        } else {
            *end++ = text.data[i];
            i += text.data[i] == quote;
        }
    }
    return (struct rg_text){ value, (size_t)(end - value) };
}

struct rg_text token_value(struct parser *parser, const struct token *token)
{
    if (token->type != TOKEN_QUOTED_NAME && token->type != TOKEN_STRING &&
        token->type != TOKEN_NATIONAL_STRING)
        return token_text(parser, token);

    struct rg_text value = unquote(parser, token);
    if (parser->has_bytes && !utf8_is_valid(value))
        refuse_bytes(parser, token->start);
    return value;
}

static struct rg_text take_value(struct parser *parser)
{
    struct rg_text value = token_value(parser, parser_take(parser));

    return parser->check->failed ? (struct rg_text){ NULL, 0 } : value;
}

static struct rg_text missing(struct parser *parser, const char *expected)
{
    parser_unexpected(parser, expected);
    return (struct rg_text){ NULL, 0 };
}

static struct rg_text read_quoted_name(struct parser *parser)
{
    uint32_t start = parser->token->start;
    struct rg_text name = take_value(parser);

    if (name.len == 0 || memchr(name.data, '\0', name.len) == NULL)
        return name;
    parser_refuse(parser, start, RG_SYNTAX_ERROR, NULL, "syntax error: a name cannot hold NUL");
    return (struct rg_text){ NULL, 0 };
}

struct rg_text parse_quoted_name(struct parser *parser)
{
    const struct token *token = parser->token;

    if (token->type == TOKEN_QUOTED_NAME ||
        (token->type == TOKEN_STRING && parser_in(parser, IN_SQLITE)))
        return read_quoted_name(parser);
    return missing(parser, "a name");
}

struct rg_text parse_string(struct parser *parser)
{
    return parser_at(parser, TOKEN_STRING) ? take_value(parser) : missing(parser, "a string");
}

struct rg_text parse_name_or_string(struct parser *parser)
{
    if (parser->token->type >= TOKEN_WORD)
        return take_value(parser);
    if (parser_at(parser, TOKEN_QUOTED_NAME) || parser_at(parser, TOKEN_STRING))
        return read_quoted_name(parser);
    return missing(parser, "a name");
}

struct rg_text join_texts(struct parser *parser, struct rg_text first, const char *between,
                          struct rg_text second)
{
    size_t len = first.len + strlen(between) + second.len;
    char *joined = check_alloc(parser->check, len + 1);

    if (joined == NULL || parser->check->failed)
        return TEXT("");
    memcpy(stpcpy(mempcpy(joined, first.data, first.len), between), second.data, second.len);
    return (struct rg_text){ joined, len };
}

struct expr *draft_add_words(struct draft *draft, struct rg_text words)
{
    struct expr *expr = new_leaf(draft->parser, EXPR_WORDS, draft->parser->token[-1].start);

    expr->text = words;
    draft_add(draft, expr);
    return expr;
}

bool draft_accept_words(struct draft *draft, const char *words)
{
    if (!parser_accept_words(draft->parser, words))
        return false;
    draft_add_words(draft, text_of(words));
    return true;
}

void draft_add_list(struct draft *draft)
{
    do
        draft_add(draft, read_expr(draft->parser));
    while (parser_accept(draft->parser, TOKEN_COMMA));
}

struct query *parse_query(struct parser *parser)
{
    struct query *query = read_query(parser);

    return parser->check->failed ? NULL : query;
}

struct expr *parse_expr(struct parser *parser)
{
    struct expr *expr = read_expr(parser);

    return parser->check->failed ? NULL : expr;
}
