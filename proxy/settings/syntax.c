/*
 * syntax.c: from a file's text to libconfig's tree.
 *
 * libconfig silently drops the rest of a file after an unclosed comment or string, joins strings
 * that lack a comma, wraps large numbers, and calls every mistake a "syntax error". So it gets a
 * copy, line for line, in which none of that can happen, and mistakes are named on the way.
 */
#include <ctype.h>
#include <errno.h>

#include "common/error.h"
#include "common/utf8.h"
#include "proxy/base/memory.h"
#include "proxy/settings/loader.h"

enum {
    MAX_DEPTH = 16,
    NO_BREAK_SPACE = 0xa0,
    BYTE_ORDER_MARK = 0xfeff,
    MAX_QUOTED_BYTES = 60,
    /* More than libconfig takes for each token and byte of the text. */
    TREE_BYTES_PER_TOKEN = 64,
    TREE_BYTES_PER_BYTE = 4,
};

enum token {
    TOKEN_START, /* of the file or of a bracket */
    TOKEN_NAME,
    TOKEN_EQUALS,
    TOKEN_STRING,
    TOKEN_VALUE, /* any other, or a closing bracket */
    TOKEN_SEPARATOR,
};

struct bracket {
    char closer; /* 0 for the file itself */
    char opener;
    unsigned line;
};

struct scanner {
    struct loader *loader;
    struct rg_text rest;
    unsigned line;
    struct buffer out;
    enum token previous;
    unsigned previous_line;
    size_t separator_at; /* in `out` */
    struct bracket open[MAX_DEPTH];
    size_t depth;
    size_t token_count;
};

#define fail(scanner, ...) load_fail_at((scanner)->loader, (scanner)->line, __VA_ARGS__)

static char peek(const struct scanner *scanner, size_t ahead)
{
    return (char)(ahead < scanner->rest.len ? scanner->rest.data[ahead] : '\0');
}

static void skip(struct scanner *scanner, size_t len)
{
    scanner->rest.data += len;
    scanner->rest.len -= len;
}

static void copy(struct scanner *scanner, size_t len)
{
    buffer_append(&scanner->out, scanner->rest.data, len);
    skip(scanner, len);
}

static bool at_line_end(const struct scanner *scanner)
{
    return peek(scanner, 0) == '\n' || peek(scanner, 0) == '\r';
}

static void copy_line_end(struct scanner *scanner)
{
    skip(scanner, peek(scanner, 0) == '\r' && peek(scanner, 1) == '\n' ? 2 : 1);
    buffer_append_byte(&scanner->out, '\n');
    scanner->line++;
}

static bool skip_block_comment(struct scanner *scanner)
{
    unsigned first_line = scanner->line;

    skip(scanner, 2);
    /* One that holds the start of another has most likely lost its own end. */
    while (scanner->rest.len > 0 && !(peek(scanner, 0) == '/' && peek(scanner, 1) == '*')) {
        if (peek(scanner, 0) == '*' && peek(scanner, 1) == '/') {
            skip(scanner, 2);
            buffer_append_byte(&scanner->out, ' ');
            return true;
        }
        if (at_line_end(scanner))
            copy_line_end(scanner);
        else
            skip(scanner, 1);
    }
    return load_fail_at(scanner->loader, first_line, "this comment is not closed with */%s",
                        scanner->rest.len > 0 ? " before the next /*" : "");
}

static bool in_list(const struct scanner *scanner)
{
    char closer = scanner->open[scanner->depth].closer;

    return closer == ')' || closer == ']';
}

static bool after_value(const struct scanner *scanner)
{
    return scanner->previous == TOKEN_STRING || scanner->previous == TOKEN_VALUE;
}

static void took(struct scanner *scanner, enum token token)
{
    scanner->token_count++;
    scanner->previous = token;
    scanner->previous_line = scanner->line;
}

static bool no_key_is_waiting(struct scanner *scanner)
{
    if (scanner->previous == TOKEN_NAME)
        return load_fail_at(scanner->loader, scanner->previous_line, "a key lacks its '='");
    if (scanner->previous == TOKEN_EQUALS)
        return load_fail_at(scanner->loader, scanner->previous_line, "a key lacks its value");
    return true;
}

static bool value_may_follow(struct scanner *scanner)
{
    if (in_list(scanner))
        return !after_value(scanner) || fail(scanner, "a comma is missing between two items");
    if (scanner->previous == TOKEN_EQUALS)
        return true;
    if (!no_key_is_waiting(scanner))
        return false;
    return fail(scanner, "expected a key here: keys have no quotes, and a list is written "
                         "[ \"a\", \"b\" ] or ( { ... }, { ... } )");
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || (byte != '\0' && strchr("_-+.*", byte) != NULL);
}

static bool copy_string_character(struct scanner *scanner)
{
    uint32_t code_point = 0;
    size_t len = utf8_decode(scanner->rest, &code_point);

    if (len == 0)
        return fail(scanner, "this line is not valid UTF-8; save the file as UTF-8");
    if (code_point == '\\' && ascii_lower(peek(scanner, 1)) == 'x' && peek(scanner, 2) == '0' &&
        peek(scanner, 3) == '0')
        code_point = 0;
    if (code_point == 0)
        return fail(scanner, "a string cannot hold a NUL character");
    if (code_point == '\\' && (peek(scanner, 1) == '"' || peek(scanner, 1) == '\\'))
        len = 2;
    if (at_line_end(scanner))
        copy_line_end(scanner);
    else
        copy(scanner, len);
    return true;
}

static bool scan_string(struct scanner *scanner)
{
    unsigned first_line = scanner->line;
    bool continues_value = !in_list(scanner) && scanner->previous == TOKEN_STRING;

    if (!continues_value && !value_may_follow(scanner))
        return false;
    copy(scanner, 1);
    while (scanner->rest.len > 0 && peek(scanner, 0) != '"') {
        if (!copy_string_character(scanner))
            return false;
    }
    /* A quote with a word right behind it was meant to open the next string. */
    if (scanner->rest.len == 0 || is_word_byte(peek(scanner, 1)))
        return load_fail_at(scanner->loader, first_line,
                            "a string lacks its closing quote, or holds a \" that needs a "
                            "backslash before it");
    copy(scanner, 1);
    took(scanner, TOKEN_STRING);
    return true;
}

/* The suffix L makes it 64 bits wide. */
static bool copy_number(struct scanner *scanner, struct rg_text word)
{
    struct rg_text digits = word;
    bool negative = digits.data[0] == '-';
    uint64_t number = 0;

    if (negative || digits.data[0] == '+')
        digits = (struct rg_text){ digits.data + 1, digits.len - 1 };
    while (digits.len > 0 && digits.data[digits.len - 1] == 'L')
        digits.len--;
    if (!text_to_uint(digits, &number) || number > INT64_MAX)
        return fail(scanner,
                    "%.*s is not a whole number below 2^63 in plain digits; text needs "
                    "double quotes",
                    TEXT_ARGS(utf8_cut(word, MAX_QUOTED_BYTES)));
    buffer_append_int(&scanner->out, negative ? -(int64_t)number : (int64_t)number);
    buffer_append_byte(&scanner->out, 'L');
    skip(scanner, word.len);
    return true;
}

static bool is_truth_value(struct rg_text word)
{
    return text_equal_ignoring_case(word, TEXT("true")) ||
           text_equal_ignoring_case(word, TEXT("false"));
}

static bool scan_key(struct scanner *scanner, struct rg_text word)
{
    if (!no_key_is_waiting(scanner))
        return false;
    if (!isalpha((unsigned char)word.data[0]) || is_truth_value(word) ||
        memchr(word.data, '.', word.len) != NULL || memchr(word.data, '+', word.len) != NULL)
        return fail(scanner,
                    "expected a key, but found %.*s; a key is a letter followed by letters, "
                    "digits and '_'",
                    TEXT_ARGS(utf8_cut(word, MAX_QUOTED_BYTES)));
    copy(scanner, word.len);
    took(scanner, TOKEN_NAME);
    return true;
}

static bool scan_word(struct scanner *scanner)
{
    struct rg_text word = { scanner->rest.data, 0 };

    while (is_word_byte(peek(scanner, word.len)))
        word.len++;
    if (!in_list(scanner) && scanner->previous != TOKEN_EQUALS)
        return scan_key(scanner, word);

    bool is_number =
        isdigit((unsigned char)word.data[0]) || isdigit((unsigned char)peek(scanner, 1));
    if (isalpha((unsigned char)word.data[0]) || !is_number) {
        const struct bracket *list = &scanner->open[scanner->depth];
        if (!is_truth_value(word) && in_list(scanner))
            return fail(scanner,
                        "text needs double quotes, and keys need { }; or the '%c' of line %u is "
                        "not closed",
                        list->opener, list->line);
        if (!is_truth_value(word))
            return fail(scanner, "a value is missing, or is text that needs double quotes");
    }
    if (!value_may_follow(scanner))
        return false;
    took(scanner, TOKEN_VALUE);
    if (!is_truth_value(word))
        return copy_number(scanner, word);
    copy(scanner, word.len);
    return true;
}

static bool scan_opener(struct scanner *scanner, char opener, char closer)
{
    if (!value_may_follow(scanner))
        return false;
    if (scanner->depth + 1 == MAX_DEPTH)
        return fail(scanner, "brackets are nested too deeply");
    scanner->open[++scanner->depth] = (struct bracket){ closer, opener, scanner->line };
    buffer_append_byte(&scanner->out, opener == '{' ? '{' : '(');
    skip(scanner, 1);
    took(scanner, TOKEN_START);
    return true;
}

static bool scan_closer(struct scanner *scanner, char closer)
{
    const struct bracket *bracket = &scanner->open[scanner->depth];

    if (scanner->depth == 0)
        return fail(scanner, "this '%c' closes nothing", closer);
    if (bracket->closer != closer)
        return fail(scanner, "found '%c', but the '%c' of line %u is not closed", closer,
                    bracket->opener, bracket->line);
    if (!no_key_is_waiting(scanner))
        return false;
    if (scanner->previous == TOKEN_SEPARATOR && !scanner->out.failed)
        scanner->out.data[scanner->separator_at] = ' ';
    scanner->depth--;
    buffer_append_byte(&scanner->out, closer == '}' ? '}' : ')');
    skip(scanner, 1);
    took(scanner, TOKEN_VALUE);
    return true;
}

static bool scan_separator(struct scanner *scanner, char separator)
{
    const struct bracket *bracket = &scanner->open[scanner->depth];

    if (!no_key_is_waiting(scanner))
        return false;
    if (separator == ';' && in_list(scanner))
        return fail(scanner,
                    "found ';' in the list that starts on line %u: put ',' between items, "
                    "and '%c' after the last",
                    bracket->line, bracket->closer);
    if (!after_value(scanner))
        return fail(scanner, "this '%c' follows no value", separator);
    scanner->separator_at = scanner->out.len;
    copy(scanner, 1);
    took(scanner, TOKEN_SEPARATOR);
    return true;
}

static bool scan_equals(struct scanner *scanner)
{
    if (scanner->previous != TOKEN_NAME)
        return fail(scanner, "this '%c' follows no key", peek(scanner, 0));
    copy(scanner, 1);
    took(scanner, TOKEN_EQUALS);
    return true;
}

static bool scan_other(struct scanner *scanner)
{
    uint32_t code_point = 0;
    size_t len = utf8_decode(scanner->rest, &code_point);

    if (len == 0 || code_point == 0)
        return fail(scanner, "this line is not UTF-8 text; save the file as UTF-8");
    if (code_point == NO_BREAK_SPACE || code_point == BYTE_ORDER_MARK ||
        (len == 1 && isspace((int)code_point))) {
        buffer_append_byte(&scanner->out, ' ');
        skip(scanner, len);
        return true;
    }
    if (code_point == '@')
        return fail(scanner, "@include is not supported: keep the configuration in one file");
    return fail(scanner,
                "unexpected character %.*s (U+%04X); text needs straight double quotes, and keys "
                "are ASCII",
                (int)len, scanner->rest.data, (unsigned)code_point);
}

static bool scan_token(struct scanner *scanner)
{
    char first = peek(scanner, 0);

    if (first == '#' || (first == '/' && peek(scanner, 1) == '/')) {
        while (scanner->rest.len > 0 && !at_line_end(scanner))
            skip(scanner, 1);
        return true;
    }
    if (first == '/' && peek(scanner, 1) == '*')
        return skip_block_comment(scanner);
    switch (first) {
    case '\n':
    case '\r':
        copy_line_end(scanner);
        return true;
    case '"':
        return scan_string(scanner);
    case '{':
        return scan_opener(scanner, '{', '}');
    case '(':
        return scan_opener(scanner, '(', ')');
    case '[':
        return scan_opener(scanner, '[', ']');
    case '}':
    case ')':
    case ']':
        return scan_closer(scanner, first);
    case ',':
    case ';':
        return scan_separator(scanner, first);
    case '=':
    case ':':
        return scan_equals(scanner);
    default:
        return is_word_byte(first) ? scan_word(scanner) : scan_other(scanner);
    }
}

static bool scan(struct scanner *scanner)
{
    while (scanner->rest.len > 0) {
        if (!scan_token(scanner))
            return false;
    }
    if (scanner->depth > 0)
        return load_fail_at(scanner->loader, scanner->open[scanner->depth].line,
                            "this '%c' is not closed", scanner->open[scanner->depth].opener);
    return no_key_is_waiting(scanner) &&
           (buffer_string(&scanner->out) != NULL || error_out_of_memory(scanner->loader->error));
}

static const char *libconfig_problem(const config_t *config)
{
    const char *problem = config_error_text(config);

    return strcmp(problem, "duplicate setting name") == 0 ? "this key is given twice" : problem;
}

/* libconfig checks none of its allocations: it crashes, or leaves a name or a value out. So the
 * room that it can need is tried first, and what it has made is not used after a failure. */
static bool read_copy(const struct scanner *scanner, config_t *config)
{
    struct loader *loader = scanner->loader;

    if (!memory_has_room(TREE_BYTES_PER_TOKEN * scanner->token_count +
                         TREE_BYTES_PER_BYTE * scanner->out.len))
        return error_out_of_memory(loader->error);
    errno = 0;
    config_init(config);
    bool parsed = config_read_string(config, scanner->out.data) == CONFIG_TRUE;
    if (errno == ENOMEM)
        return error_out_of_memory(loader->error);
    return parsed || load_fail_at(loader, (unsigned)config_error_line(config), "%s",
                                  libconfig_problem(config));
}

bool parse_configuration(struct loader *loader, struct rg_text text, config_t *config)
{
    struct scanner scanner = { .loader = loader, .rest = text, .line = 1 };
    bool parsed = scan(&scanner) && read_copy(&scanner, config);

    buffer_free(&scanner.out);
    return parsed;
}
