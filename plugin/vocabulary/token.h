/* token.h: the pieces that SQL text is cut into. */
#ifndef PLUGIN_VOCABULARY_TOKEN_H
#define PLUGIN_VOCABULARY_TOKEN_H

#include <stdint.h>

/* The words that the grammar of queries looks at often. Other words are compared as text. */
// clang-format off
#define KEYWORDS(X) \
    X(ALL) X(AND) X(ANY) X(AS) X(ASC) X(BETWEEN) X(BINARY) X(BY) X(CASE) X(COLLATE) X(CROSS) \
    X(DATE) X(DESC) X(DISTINCT) X(DIV) X(DUAL) X(ELSE) X(END) X(ESCAPE) X(EXCEPT) X(EXISTS) \
    X(FALSE) X(FETCH) X(FILTER) X(FOR) X(FORCE) X(FROM) X(FULL) X(GLOB) X(GROUP) X(HAVING) \
    X(IGNORE) X(IN) X(INDEXED) X(INNER) X(INTERSECT) X(INTERVAL) X(IS) X(ISNULL) X(JOIN) \
    X(LATERAL) X(LEFT) X(LIKE) X(LIMIT) X(MATCH) X(MEMBER) X(MOD) X(NATURAL) X(NOT) X(NOTNULL) \
    X(NULL) X(OFFSET) X(ON) X(OR) X(ORDER) X(OUTER) X(OVER) X(PARTITION) X(REGEXP) X(RIGHT) \
    X(ROW) X(SELECT) X(SOUNDS) X(STRAIGHT_JOIN) X(TABLE) X(THEN) X(TIME) X(TIMESTAMP) X(TRUE) \
    X(UNION) X(USE) X(USING) X(VALUES) X(WHEN) X(WHERE) X(WINDOW) X(WITH) X(XOR)
// clang-format on

enum token_type {
    TOKEN_END, /* of the statement: a `;` or the end of the text */
    TOKEN_INTEGER,
    TOKEN_DECIMAL, /* has a point or an exponent */
    TOKEN_HEX,     /* 0xAB or x'AB' */
    TOKEN_BITS,    /* 0b01 or b'01' */
    TOKEN_STRING,
    TOKEN_NATIONAL_STRING, /* N'text' */
    TOKEN_PARAMETER,       /* ? */
    TOKEN_AT,              /* the name follows as the next token */
    TOKEN_AT_AT,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_OPEN_BRACE,
    TOKEN_CLOSE_BRACE,
    TOKEN_COMMA,
    TOKEN_DOT,
    TOKEN_COLON,
    TOKEN_ASSIGN, /* := */
    TOKEN_EQUAL,
    TOKEN_NULL_SAFE_EQUAL,
    TOKEN_NOT_EQUAL,
    TOKEN_LESS,
    TOKEN_LESS_EQUAL,
    TOKEN_GREATER,
    TOKEN_GREATER_EQUAL,
    TOKEN_PLUS,
    TOKEN_MINUS,
    TOKEN_STAR,
    TOKEN_SLASH,
    TOKEN_PERCENT,
    TOKEN_CARET,
    TOKEN_TILDE,
    TOKEN_BANG,
    TOKEN_AMPERSAND,
    TOKEN_AND_AND,
    TOKEN_PIPE,
    TOKEN_OR_OR,  /* `||` where it means OR */
    TOKEN_CONCAT, /* `||` where it joins strings */
    TOKEN_SHIFT_LEFT,
    TOKEN_SHIFT_RIGHT,
    TOKEN_ARROW,
    TOKEN_LONG_ARROW,
    TOKEN_STRAY, /* text that has no place in the dialect */
    TOKEN_QUOTED_NAME,
    TOKEN_WORD,          /* this and all that follow are unquoted words */
    TOKEN_BARE_FUNCTION, /* CURRENT_DATE and the like */
    TOKEN_SELECT_OPTION, /* SQL_NO_CACHE and the like, which change no result */
#define X(word) KEYWORD_##word,
    KEYWORDS(X)
#undef X
    TOKEN_TYPE_COUNT
};

enum token_flag {
    TOKEN_RESERVED = 1 << 0, /* a word that is a name only in quotes */
    TOKEN_NO_ALIAS = 1 << 1, /* a word that is an alias only after AS */
    TOKEN_ESCAPED = 1 << 2,  /* quoted text that differs from its value */
};

struct token {
    uint32_t start; /* byte offsets, with any quotes */
    uint32_t end;
    uint8_t type;  /* enum token_type */
    uint8_t flags; /* of enum token_flag */
};

#endif
