#include "plugin/syntax/lexer.h"

#include "plugin/core/policy.h"
#include "plugin/syntax/limits.h"
#include "plugin/vocabulary/vocabulary.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    FIRST_TOKEN_COUNT = 64,
    SIGHT = 16, /* how far scan_common looks ahead */
    LONGEST_COPIED_WHOLE = 2048,
    COMMON_SPACE = TOKEN_TYPE_COUNT,
};

/* A scanner starts at `at`, leaves it after what it has read, and gives TOKEN_END on an error.
 * `touching` is the type of the token before, or TOKEN_END if there is a gap. */
struct lexer {
    struct check *check;
    const struct vocabulary *vocabulary;
    enum rg_flavor dialect;
    const char *text;
    size_t len;
    size_t in_sight; /* from each offset before this one, SIGHT bytes can be read */
    size_t at;
    enum token_type touching;
    uint8_t flags; /* of the token that is being read */
    bool sqlite;
};

/* Bytes that are not listed here are TOKEN_STRAY, or part of a word if they are not ASCII. */
static const uint8_t punctuation[128] = {
    ['('] = TOKEN_OPEN,      [')'] = TOKEN_CLOSE,      [','] = TOKEN_COMMA,
    ['+'] = TOKEN_PLUS,      ['-'] = TOKEN_MINUS,      ['*'] = TOKEN_STAR,
    ['/'] = TOKEN_SLASH,     ['%'] = TOKEN_PERCENT,    ['^'] = TOKEN_CARET,
    ['~'] = TOKEN_TILDE,     ['!'] = TOKEN_BANG,       ['&'] = TOKEN_AMPERSAND,
    ['|'] = TOKEN_PIPE,      ['='] = TOKEN_EQUAL,      ['<'] = TOKEN_LESS,
    ['>'] = TOKEN_GREATER,   ['.'] = TOKEN_DOT,        [':'] = TOKEN_COLON,
    ['?'] = TOKEN_PARAMETER, ['{'] = TOKEN_OPEN_BRACE, ['}'] = TOKEN_CLOSE_BRACE,
    ['@'] = TOKEN_AT,
};

/* What a byte begins, unless those after it make it something else. */
__extension__ static const uint8_t common_starts[256] = {
    ['('] = TOKEN_OPEN,         [')'] = TOKEN_CLOSE,
    [','] = TOKEN_COMMA,        ['*'] = TOKEN_STAR,
    ['.'] = TOKEN_DOT,          ['='] = TOKEN_EQUAL,
    ['A' ... 'Z'] = TOKEN_WORD, ['a' ... 'z'] = TOKEN_WORD,
    ['_'] = TOKEN_WORD,         ['0' ... '9'] = TOKEN_INTEGER,
    [' '] = COMMON_SPACE,       ['\n'] = COMMON_SPACE,
};

static bool is_digit(unsigned char c)
{
    return c >= '0' && c <= '9';
}

static bool is_hex_digit(unsigned char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

static bool is_bit(unsigned char c)
{
    return c == '0' || c == '1';
}

static bool is_space(unsigned char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Letters, digits, `$`, `_`, and all that is not ASCII. */
static bool is_word_byte(unsigned char c)
{
    static const char map[256] = "                                "
                                 "    w           wwwwwwwwww      "
                                 " wwwwwwwwwwwwwwwwwwwwwwwwww    w"
                                 " wwwwwwwwwwwwwwwwwwwwwwwwww     ";

    return map[c] != ' ';
}

/* NUL past the end. */
static unsigned char byte_at(const struct lexer *lexer, size_t at)
{
    return at < lexer->len ? (unsigned char)lexer->text[at] : '\0';
}

static inline size_t skip(const struct lexer *lexer, size_t at, bool (*belongs)(unsigned char))
{
    while (at < lexer->len && belongs((unsigned char)lexer->text[at]))
        at++;
    return at;
}

/* The offset after the next `mark`, or SIZE_MAX. */
static size_t skip_past(const struct lexer *lexer, size_t at, struct rg_text mark)
{
    const char *found = memmem(lexer->text + at, lexer->len - at, mark.data, mark.len);

    return found != NULL ? (size_t)(found - lexer->text) + mark.len : SIZE_MAX;
}

static enum token_type malformed(struct lexer *lexer, const char *problem)
{
    check_fail(lexer->check, (uint32_t)lexer->at, RG_SYNTAX_ERROR, "syntax error: %s", problem);
    lexer->at = lexer->len;
    return TOKEN_END;
}

static void skip_block_comment(struct lexer *lexer)
{
    size_t body = lexer->at + 2;
    size_t end = skip_past(lexer, body, TEXT("*/"));

    if (byte_at(lexer, body + (byte_at(lexer, body) == 'M')) == '!') {
        check_fail(lexer->check, (uint32_t)lexer->at, RG_REFUSED,
                   "only SELECT statements allowed: an executable comment (/*! ... */) is refused");
        error_set_hint(lexer->check->error, "write its content as plain SQL, or leave it out");
        end = lexer->len;
    } else if (end == SIZE_MAX && !lexer->sqlite) {
        malformed(lexer, "this comment is not closed");
    }
    lexer->at = end < lexer->len ? end : lexer->len;
}

/* False if there is none at the cursor. */
static NEVER_INLINE bool skip_comment(struct lexer *lexer)
{
    unsigned char first = byte_at(lexer, lexer->at);
    unsigned char second = byte_at(lexer, lexer->at + 1);
    unsigned char third = byte_at(lexer, lexer->at + 2);

    if (first == '/' && second == '*') {
        skip_block_comment(lexer);
        return true;
    }
    /* On the servers, 1--1 is a subtraction. */
    if ((first == '#' && !lexer->sqlite) ||
        (first == '-' && second == '-' && (lexer->sqlite || third <= ' ' || third == 0x7F))) {
        size_t end = skip_past(lexer, lexer->at, TEXT("\n"));
        lexer->at = end < lexer->len ? end : lexer->len;
        return true;
    }
    return false;
}

/* From the opening quote. */
static enum token_type scan_quoted(struct lexer *lexer, enum token_type type)
{
    char quote = lexer->text[lexer->at];
    bool escapes = type != TOKEN_QUOTED_NAME && strings_have_escapes(lexer->check);
    char escape = (char)(escapes ? '\\' : quote);

    for (size_t at = lexer->at + 1; at < lexer->len; at++) {
        char c = lexer->text[at];
        if (c != quote && c != escape)
            continue;
        if (c == quote && byte_at(lexer, at + 1) != (unsigned char)quote) {
            lexer->at = at + 1;
            return type;
        }
        lexer->flags = TOKEN_ESCAPED;
        at++;
    }
    return malformed(lexer, type == TOKEN_QUOTED_NAME ? "this quoted name is not closed"
                                                      : "this string is not closed");
}

static enum token_type scan_bracketed_name(struct lexer *lexer)
{
    size_t end = skip_past(lexer, lexer->at, TEXT("]"));

    if (end == SIZE_MAX)
        return malformed(lexer, "this quoted name is not closed");
    lexer->at = end;
    return TOKEN_QUOTED_NAME;
}

/* x'AB' or b'01' */
static enum token_type scan_quoted_digits(struct lexer *lexer, enum token_type type)
{
    size_t first = lexer->at + 2;
    size_t end = skip(lexer, first, type == TOKEN_HEX ? is_hex_digit : is_bit);

    if (byte_at(lexer, end) != '\'' || (type == TOKEN_HEX && (end - first) % 2 != 0))
        return malformed(lexer, type == TOKEN_HEX ? "X'...' takes pairs of hex digits"
                                                  : "B'...' takes only 0 and 1");
    lexer->at = end + 1;
    return type;
}

/* One letter, and a quote after it. TOKEN_WORD if that letter begins no literal. */
static NEVER_INLINE enum token_type scan_lettered_literal(struct lexer *lexer)
{
    char letter = ascii_lower(lexer->text[lexer->at]);

    if (letter == 'x')
        return scan_quoted_digits(lexer, TOKEN_HEX);
    if (letter == 'b' && !lexer->sqlite)
        return scan_quoted_digits(lexer, TOKEN_BITS);
    lexer->at++;
    return letter == 'n' && !lexer->sqlite ? scan_quoted(lexer, TOKEN_NATIONAL_STRING) : TOKEN_WORD;
}

/* The servers take any word that touches the dot of a qualified name for a name. */
static ALWAYS_INLINE bool is_qualified(const struct lexer *lexer, enum token_type touching,
                                       unsigned char next, unsigned char after_next)
{
    return ((next == '.' && is_word_byte(after_next)) || touching == TOKEN_DOT) && !lexer->sqlite;
}

static enum token_type scan_word(struct lexer *lexer, enum token_type touching)
{
    size_t start = lexer->at;

    if (byte_at(lexer, start + 1) == '\'')
        return scan_lettered_literal(lexer);
    lexer->at = skip(lexer, start, is_word_byte);
    if (is_qualified(lexer, touching, byte_at(lexer, lexer->at), byte_at(lexer, lexer->at + 1)))
        return TOKEN_WORD;

    struct rg_text word = { lexer->text + start, lexer->at - start };
    struct meaning meaning = meaning_of(lexer->vocabulary, word, head_of(word), lexer->dialect);
    lexer->flags = meaning.flags;
    return meaning.type;
}

/* The offset after an exponent at `at`; or `at`, if there is none. */
static size_t skip_exponent(const struct lexer *lexer, size_t at)
{
    if ((byte_at(lexer, at) | 0x20) != 'e')
        return at;

    size_t digits = at + 1 + (byte_at(lexer, at + 1) == '+' || byte_at(lexer, at + 1) == '-');
    return is_digit(byte_at(lexer, digits)) ? skip(lexer, digits, is_digit) : at;
}

/* The offset after 0xAB or 0b01; or the cursor, if it is at neither. */
static size_t skip_radix_number(const struct lexer *lexer)
{
    unsigned char radix = byte_at(lexer, lexer->at + 1);
    size_t digits = lexer->at + 2;
    size_t end = digits;

    if (radix == 'x' || (radix == 'X' && lexer->sqlite))
        end = skip(lexer, digits, is_hex_digit);
    else if (radix == 'b' && !lexer->sqlite)
        end = skip(lexer, digits, is_bit);
    return end > digits && !is_word_byte(byte_at(lexer, end)) ? end : lexer->at;
}

/* From a digit, or from a point before one. On the servers a name may begin with digits too. */
static NEVER_INLINE enum token_type scan_number(struct lexer *lexer, enum token_type touching)
{
    size_t start = lexer->at;

    if (lexer->text[start] == '0') {
        lexer->at = skip_radix_number(lexer);
        if (lexer->at != start)
            return lexer->text[start + 1] == 'b' ? TOKEN_BITS : TOKEN_HEX;
    }

    size_t whole = skip(lexer, start, is_digit);
    size_t fraction = byte_at(lexer, whole) == '.' ? skip(lexer, whole + 1, is_digit) : whole;
    size_t end = skip_exponent(lexer, fraction);
    unsigned char next = byte_at(lexer, end);

    if (is_word_byte(next)) {
        if (!lexer->sqlite && end == whole)
            return scan_word(lexer, touching);
        if (lexer->sqlite || (end == fraction && (next | 0x20) == 'e')) {
            lexer->at = skip(lexer, end, is_word_byte);
            return TOKEN_STRAY;
        }
    }
    lexer->at = end;
    return end == whole ? TOKEN_INTEGER : TOKEN_DECIMAL;
}

static enum token_type take(struct lexer *lexer, size_t len, enum token_type type)
{
    lexer->at += len;
    return type;
}

#define PAIR(first, second) ((first) << 8 | (second))

static enum token_type scan_symbol(struct lexer *lexer, unsigned char first)
{
    const struct check *check = lexer->check;
    bool third_is_greater = byte_at(lexer, lexer->at + 2) == '>';

    switch (PAIR(first, byte_at(lexer, lexer->at + 1))) {
    case PAIR('<', '='):
        return third_is_greater ? take(lexer, 3, TOKEN_NULL_SAFE_EQUAL)
                                : take(lexer, 2, TOKEN_LESS_EQUAL);
    case PAIR('>', '='):
        return take(lexer, 2, TOKEN_GREATER_EQUAL);
    case PAIR('<', '>'):
    case PAIR('!', '='):
        return take(lexer, 2, TOKEN_NOT_EQUAL);
    case PAIR('=', '='):
        return take(lexer, lexer->sqlite ? 2 : 1, TOKEN_EQUAL);
    case PAIR('!', '!'):
    case PAIR('!', '<'):
    case PAIR('!', '>'):
        /* MySQL's lexer drops the second, so that !!x is !x. */
        return take(lexer, check->dialect == RG_MYSQL ? 2 : 1, TOKEN_BANG);
    case PAIR('<', '<'):
        return take(lexer, 2, TOKEN_SHIFT_LEFT);
    case PAIR('>', '>'):
        return take(lexer, 2, TOKEN_SHIFT_RIGHT);
    case PAIR('&', '&'):
        return take(lexer, 2, TOKEN_AND_AND);
    case PAIR('|', '|'):
        return take(lexer, 2,
                    lexer->sqlite || (check->request->modes & RG_MODE_PIPES_AS_CONCAT) != 0
                        ? TOKEN_CONCAT
                        : TOKEN_OR_OR);
    case PAIR('-', '>'):
        return third_is_greater ? take(lexer, 3, TOKEN_LONG_ARROW) : take(lexer, 2, TOKEN_ARROW);
    case PAIR(':', '='):
        return take(lexer, 2, TOKEN_ASSIGN);
    case PAIR('@', '@'):
        return take(lexer, 2, TOKEN_AT_AT);
    case PAIR('\\', 'N'):
        lexer->flags = TOKEN_RESERVED;
        return take(lexer, 2, check->dialect == RG_MARIADB ? KEYWORD_NULL : TOKEN_STRAY);
    default:
        return take(lexer, 1, punctuation[first] != 0 ? punctuation[first] : TOKEN_STRAY);
    }
}

static bool is_variable_byte(unsigned char c)
{
    return is_word_byte(c) || c == '.';
}

/* At a digit or a point, which is part of a name in t.1st */
static bool begins_number(const struct lexer *lexer, enum token_type touching)
{
    if (lexer->text[lexer->at] == '.')
        return is_digit(byte_at(lexer, lexer->at + 1)) && (lexer->sqlite || touching != TOKEN_WORD);
    return touching != TOKEN_DOT;
}

static enum token_type scan_token(struct lexer *lexer, unsigned char first,
                                  enum token_type touching)
{
    if (is_word_byte(first)) {
        if (touching == TOKEN_AT)
            return take(lexer, skip(lexer, lexer->at, is_variable_byte) - lexer->at, TOKEN_WORD);
        return is_digit(first) && begins_number(lexer, touching) ? scan_number(lexer, touching)
                                                                 : scan_word(lexer, touching);
    }
    switch (first) {
    case '.':
        return begins_number(lexer, touching) ? scan_number(lexer, touching)
                                              : take(lexer, 1, TOKEN_DOT);
    case '?':
        lexer->check->statement->placeholder_count++;
        return take(lexer, 1, TOKEN_PARAMETER);
    case '\'':
        return scan_quoted(lexer, TOKEN_STRING);
    case '"':
        return scan_quoted(lexer,
                           lexer->sqlite || (lexer->check->request->modes & RG_MODE_ANSI_QUOTES)
                               ? TOKEN_QUOTED_NAME
                               : TOKEN_STRING);
    case '`':
        return scan_quoted(lexer, TOKEN_QUOTED_NAME);
    case '[':
        return lexer->sqlite ? scan_bracketed_name(lexer) : take(lexer, 1, TOKEN_STRAY);
    case ';':
        return TOKEN_END;
    default:
        return scan_symbol(lexer, first);
    }
}

/* The first byte after any spaces and comments; `;` at the end of the text. */
static inline unsigned char skip_blanks(struct lexer *lexer)
{
    while (lexer->at < lexer->len) {
        unsigned char c = (unsigned char)lexer->text[lexer->at];

        if (c > '/')
            return c;
        if (is_space(c))
            lexer->at++;
        else if ((c != '-' && c != '/' && c != '#') || !skip_comment(lexer))
            return c;
    }
    return ';';
}

/* Keeps the tokens before `next`. Returns where that one goes now, and sets `end` to where the room
 * for more ends. NULL after an error. */
static struct token *make_room(struct lexer *lexer, const struct token *next, struct token **end)
{
    struct buffer *tokens = &lexer->check->workspace->tokens;
    size_t count = next != NULL ? (size_t)(next - (struct token *)tokens->data) : 0;
    size_t room = count < FIRST_TOKEN_COUNT ? FIRST_TOKEN_COUNT : count;

    if (count > MAX_TOKENS) {
        check_fail(lexer->check, (uint32_t)lexer->at, RG_TOO_COMPLEX,
                   "the statement has more than %d tokens", MAX_TOKENS);
        return NULL;
    }
    if (room > MAX_TOKENS + 1 - count)
        room = MAX_TOKENS + 1 - count;
    tokens->len = count * sizeof *next;

    struct token *moved = (struct token *)buffer_reserve(tokens, room * sizeof *next);
    if (moved == NULL)
        check_out_of_memory(lexer->check);
    else
        *end = moved + room;
    return moved;
}

/* Whatever is at the cursor, after any spaces and comments. */
static void scan_any(struct lexer *lexer, struct token *token)
{
    size_t previous_end = lexer->at;
    unsigned char first = skip_blanks(lexer);

    token->start = (uint32_t)lexer->at;
    lexer->flags = 0;
    lexer->touching =
        scan_token(lexer, first, lexer->at == previous_end ? lexer->touching : TOKEN_END);
    token->end = (uint32_t)lexer->at;
    token->type = (uint8_t)lexer->touching;
    token->flags = lexer->flags;
}

/* How many of the first bytes belong; 0 if the two bytes after them would be out of sight. */
static ALWAYS_INLINE size_t run_in_sight(const unsigned char *bytes, bool (*belongs)(unsigned char))
{
    for (size_t len = 1; len <= SIGHT - 2; len++) {
        if (!belongs(bytes[len]))
            return len;
    }
    return 0;
}

/* Sets `meaning` and returns the length; or 0, which leaves the token to scan_any. */
static ALWAYS_INLINE size_t measure_common(const struct lexer *lexer, const unsigned char *bytes,
                                           enum token_type touching, struct meaning *meaning)
{
    if (meaning->type == TOKEN_WORD) {
        size_t len = run_in_sight(bytes, is_word_byte);
        if (len == 0 || bytes[len] == '\'' || touching == TOKEN_AT)
            return 0;
        if (!is_qualified(lexer, touching, bytes[len], bytes[len + 1])) {
            struct rg_text word = { (const char *)bytes, len };
            *meaning = meaning_of(lexer->vocabulary, word, head_in_sight(word), lexer->dialect);
        }
        return len;
    }
    if (meaning->type == TOKEN_INTEGER) {
        size_t len = run_in_sight(bytes, is_digit);
        bool goes_on = is_word_byte(bytes[len]) || bytes[len] == '.';
        return goes_on || touching == TOKEN_AT || touching == TOKEN_DOT ? 0 : len;
    }
    return meaning->type != TOKEN_END && bytes[1] != '=' &&
           (meaning->type != TOKEN_DOT || !is_digit(bytes[1]));
}

/* Cuts common tokens, while there is room and SIGHT bytes can be read, so that no other bound need
 * be tested. Returns the place of the next token. */
static NEVER_INLINE struct token *scan_common(struct lexer *lexer, struct token *token,
                                              const struct token *end)
{
    const unsigned char *text = (const unsigned char *)lexer->text;
    size_t limit = lexer->in_sight;
    enum token_type touching = lexer->touching;
    size_t at = lexer->at;

    while (at < limit && token != end) {
        struct meaning meaning = { common_starts[text[at]], 0 };

        if (meaning.type == COMMON_SPACE) {
            touching = TOKEN_END;
            at++;
            continue;
        }

        size_t len = measure_common(lexer, text + at, touching, &meaning);
        if (len == 0)
            break;
        *token++ =
            (struct token){ (uint32_t)at, (uint32_t)(at + len), meaning.type, meaning.flags };
        touching = meaning.type;
        at += len;
        if (text[at] == ' ') {
            touching = TOKEN_END;
            at++;
        }
    }
    lexer->at = at;
    lexer->touching = touching;
    return token;
}

static void scan_tokens(struct lexer *lexer)
{
    struct buffer *tokens = &lexer->check->workspace->tokens;
    struct token *token = NULL;
    struct token *end = NULL;

    for (;;) {
        if (token == end && (token = make_room(lexer, token, &end)) == NULL)
            return;
        token = scan_common(lexer, token, end);
        if (token == end)
            continue;
        scan_any(lexer, token);
        if (token++->type == TOKEN_END)
            break;
    }
    tokens->len = (size_t)((char *)token - tokens->data);
}

/* Our copy has zeros after it. NULL if out of memory. */
static const char *copy_of(struct check *check, struct rg_text text)
{
    char *copy = check_alloc(check, text.len + SIGHT);

    return copy != NULL ? memcpy(copy, text.data, text.len) : NULL;
}

struct rg_text lex_statement(struct check *check)
{
    struct rg_statement *statement = check->statement;
    struct rg_text sent = check->text;
    /* A long text may hold many statements, and is copied only up to the end of the first. */
    bool is_short = sent.len <= LONGEST_COPIED_WHOLE;
    struct lexer lexer = {
        .check = check,
        .vocabulary = check->policy->vocabulary,
        .dialect = check->dialect,
        .text = is_short ? copy_of(check, sent) : sent.data,
        .len = sent.len,
        .in_sight = is_short ? sent.len : sent.len - SIGHT,
        .touching = TOKEN_STRAY,
        .sqlite = check->dialect == RG_SQLITE,
    };

    if (lexer.text == NULL)
        return text_of(NULL);
    if (text_starts_with(sent, TEXT(BYTE_ORDER_MARK)))
        lexer.at = strlen(BYTE_ORDER_MARK);
    statement->placeholder_count = 0;
    scan_tokens(&lexer);
    statement->source = (struct rg_text){ sent.data, lexer.at };

    /* A comment after the `;` belongs to the next statement, if there is one. */
    size_t rest = lexer.at;
    while (!check->failed && skip_blanks(&lexer) == ';' && lexer.at < lexer.len)
        rest = ++lexer.at;
    rest = lexer.at < lexer.len ? skip(&lexer, rest, is_space) : lexer.len;
    statement->rest = (struct rg_text){ sent.data + rest, lexer.len - rest };
    if (check->failed)
        return text_of(NULL);
    return (struct rg_text){ is_short ? lexer.text : copy_of(check, statement->source),
                             statement->source.len };
}
