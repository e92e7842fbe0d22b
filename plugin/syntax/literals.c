/* literals.c: numbers, strings in all their forms, and placeholders. */
#include <stdlib.h>

#include "common/latin1.h"
#include "common/modes.h"
#include "common/utf8.h"
#include "plugin/syntax/grammar.h"

static struct expr *read_as_typed(struct parser *parser, enum expr_kind kind, uint32_t start)
{
    struct rg_text text = token_text(parser, parser_take(parser));
    struct expr *expr = new_leaf(parser, kind, start);

    expr->text = text;
    return expr;
}

NEVER_INLINE struct expr *read_number(struct parser *parser)
{
    return read_as_typed(parser, EXPR_NUMBER, parser->token->start);
}

NEVER_INLINE struct expr *read_parameter(struct parser *parser)
{
    const struct token *mark = parser->token;

    if (!parser->check->request->allow_parameters)
        parser_refuse(parser, mark->start, RG_PARAMETER_MISMATCH,
                      "write the value in its place, or use a prepared statement",
                      "the statement has a placeholder, but no values");
    else if (parser->parameter_count == MAX_PARAMETERS)
        parser_fail(parser, RG_TOO_COMPLEX, "the statement has more than %d placeholders",
                    MAX_PARAMETERS);
    parser_take(parser);

    struct expr *parameter = new_leaf(parser, EXPR_PARAMETER, mark->start);
    parameter->index = parser->parameter_count++;
    return parameter;
}

struct expr *read_row_count(struct parser *parser)
{
    uint64_t count;

    if (parser_in(parser, IN_SQLITE))
        return read_expr(parser);
    if (parser_at(parser, TOKEN_PARAMETER))
        return read_parameter(parser);
    if (!parser_at(parser, TOKEN_INTEGER) ||
        !text_to_uint(token_text(parser, parser->token), &count))
        parser_unexpected(parser, "a whole number below 2^64, or ?");
    return read_number(parser);
}

/* On the servers, strings that follow each other are one. */
static struct rg_text read_adjacent_strings(struct parser *parser)
{
    const struct token *first = parser_take(parser);

    if (!parser_at(parser, TOKEN_STRING) || parser_in(parser, IN_SQLITE))
        return unquote(parser, first);
    while (parser_accept(parser, TOKEN_STRING))
        continue;

    char *joined = check_alloc(parser->check, end_of_taken(parser) - first->start);
    char *end = joined;
    if (joined == NULL)
        return TEXT("");
    for (const struct token *token = first; token < parser->token; token++) {
        struct rg_text part = unquote(parser, token);
        end = mempcpy(end, part.data, part.len);
    }
    return (struct rg_text){ joined, (size_t)(end - joined) };
}

/* What the server gets is UTF-8, so other bytes travel as X'...'. */
static void spell_in_hex(struct parser *parser, struct expr *string)
{
    struct buffer hex = { 0 };

    buffer_append_string(&hex, "X'");
    buffer_append_hex(&hex, string->text);
    buffer_append_byte(&hex, '\'');
    string->kind = EXPR_BYTES;
    string->text = arena_text(parser->check->arena, buffer_text(&hex));
    if (parser_in(parser, IN_SQLITE))
        string->prefix = (struct rg_text){ NULL, 0 };
    else if (string->prefix.len == 0 || string->prefix.data[0] != '_')
        string->prefix = TEXT("_binary");
    if (hex.failed || string->text.data == NULL)
        check_out_of_memory(parser->check);
    buffer_free(&hex);
}

/* SQLite's 0x1F is an integer like any other, and so can be a position in ORDER BY. */
static void spell_in_decimal(struct parser *parser, struct expr *hex)
{
    unsigned long long value = strtoull(hex->text.data, NULL, 16);

    if (value > INT64_MAX)
        return;
    hex->kind = EXPR_NUMBER;
    hex->text = text_of(arena_printf(parser->check->arena, "%llu", value));
    if (hex->text.data == NULL)
        check_out_of_memory(parser->check);
}

/* An introducer says what the client's own bytes mean. */
static struct rg_text as_sent_in_latin1(struct parser *parser, struct rg_text value)
{
    char *bytes = check_alloc(parser->check, value.len + 1);
    size_t len = 0;

    for (size_t at = 0; at < value.len && bytes != NULL; len++) {
        uint32_t code_point = '?';
        size_t size = utf8_decode((struct rg_text){ value.data + at, value.len - at }, &code_point);

        bytes[len] = (char)latin1_byte(code_point);
        at += size > 0 ? size : 1;
    }
    return bytes != NULL ? (struct rg_text){ bytes, len } : TEXT("");
}

NEVER_INLINE struct expr *read_string_literal(struct parser *parser, struct rg_text prefix,
                                              uint32_t start)
{
    bool sqlite = parser_in(parser, IN_SQLITE);

    if (parser_at(parser, TOKEN_HEX) || parser_at(parser, TOKEN_BITS)) {
        struct expr *bytes = read_as_typed(parser, EXPR_BYTES, start);
        if (!sqlite)
            bytes->prefix = prefix;
        else if (bytes->text.data[0] == '0')
            spell_in_decimal(parser, bytes);
        return bytes;
    }

    struct rg_text value = read_adjacent_strings(parser);
    struct expr *string = new_leaf(parser, EXPR_STRING, start);
    bool restores = (parser->check->request->modes & RG_MODE_FROM_LATIN1) != 0 && prefix.len > 0 &&
                    prefix.data[0] == '_';

    string->text = restores ? as_sent_in_latin1(parser, value) : value;
    string->prefix = prefix;
    if (((parser->has_bytes || restores) && !utf8_is_valid(string->text)) ||
        (sqlite && prefix.len > 0))
        spell_in_hex(parser, string);
    else if (prefix.len == 0 && !sqlite && exceeds_charset(parser->check->request->modes, value))
        string->prefix = TEXT("_utf8mb4");
    return string;
}

struct expr *read_plain_string(struct parser *parser)
{
    uint32_t start = parser->token->start;
    struct rg_text value = parse_string(parser);
    struct expr *string = new_leaf(parser, EXPR_STRING, start);

    string->text = value;
    return string;
}

static struct expr *read_temporal(struct parser *parser, struct rg_text type, uint32_t start)
{
    struct expr *string = read_plain_string(parser);

    string->start = start;
    string->prefix = type;
    return string;
}

NEVER_INLINE struct expr *accept_typed_literal(struct parser *parser)
{
    const struct token *first = parser->token;
    struct rg_text word = token_text(parser, first);

    /* A MySQL driver marks bytes in this way, whatever is behind the gateway. */
    if (parser_in(parser, IN_SQLITE)) {
        if ((parser->check->request->modes & RG_MODE_MYSQL_STRINGS) == 0 ||
            !parser_accept_words(parser, "_BINARY"))
            return NULL;
        return read_string_literal(parser, TEXT("_binary"), first->start);
    }
    if (first->type == TOKEN_WORD && word.data[0] == '_') {
        struct rg_text charset = known_charset((struct rg_text){ word.data + 1, word.len - 1 });
        if (charset.data == NULL)
            return NULL;

        struct rg_text introducer = join_texts(parser, TEXT("_"), "", charset);
        parser_take(parser);
        return read_string_literal(parser, introducer, first->start);
    }
    if (!next_is(parser, TOKEN_STRING))
        return NULL;

    struct rg_text type = accept_listed(parser, "DATE TIME TIMESTAMP");
    return type.data != NULL ? read_temporal(parser, type, first->start) : NULL;
}

/* In `shape`, 9 is any digit. A fraction of a second may follow a time. */
static bool has_shape(struct rg_text text, const char *shape)
{
    size_t len = strlen(shape);

    if (text.len < len || (text.len > len && (text.data[len] != '.' || !strchr(shape, ':'))))
        return false;
    for (size_t i = 0; i < len; i++) {
        if (shape[i] == '9' ? text.data[i] < '0' || text.data[i] > '9' : text.data[i] != shape[i])
            return false;
    }
    return true;
}

/* The servers quietly keep a string that is not of the type, so only its standard form is taken. */
static void give_odbc_type(struct parser *parser, const struct token *mark, struct expr *string)
{
    static const struct {
        const char *mark;
        const char *type;
        const char *shape;
    } types[] = {
        { "d", "DATE", "9999-99-99" },
        { "t", "TIME", "99:99:99" },
        { "ts", "TIMESTAMP", "9999-99-99 99:99:99" },
    };

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (!text_equal(token_text(parser, mark), text_of(types[i].mark)))
            continue;
        if (!has_shape(string->text, types[i].shape))
            parser_refuse(parser, string->start, RG_NOT_SUPPORTED, NULL,
                          "{%s '...'} is supported only in the form %s", types[i].mark,
                          types[i].shape);
        string->prefix = text_of(types[i].type);
    }
}

struct expr *read_braces(struct parser *parser)
{
    parser_take(parser);

    const struct token *mark = parser->token;
    parse_name(parser);

    struct expr *expr = read_expr(parser);
    if (parser_expect(parser, TOKEN_CLOSE_BRACE) && expr->kind == EXPR_STRING &&
        expr->prefix.len == 0)
        give_odbc_type(parser, mark, expr);
    return expr;
}
