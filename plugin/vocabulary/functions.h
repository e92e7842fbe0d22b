/* functions.h: the built-in functions that have no side effect. */
#ifndef PLUGIN_VOCABULARY_FUNCTIONS_H
#define PLUGIN_VOCABULARY_FUNCTIONS_H

#include <stddef.h>
#include <stdint.h>

enum function_trait {
    /* Where it exists: 1 << enum rg_flavor. */
    IN_MARIADB = 1 << 0,
    IN_MYSQL = 1 << 1,
    IN_SQLITE = 1 << 2,
    IN_SERVERS = IN_MARIADB | IN_MYSQL,
    IN_ALL = IN_SERVERS | IN_SQLITE,

    FUNCTION_AGGREGATE = 1 << 3,
    FUNCTION_WINDOW = 1 << 4, /* needs OVER */
    /* The server may cut its value, or make it NULL for its length, and only warn. */
    FUNCTION_MAY_BE_CUT = 1 << 5,
    FUNCTION_TABLE = 1 << 6,    /* stands in FROM */
    FUNCTION_VOLATILE = 1 << 7, /* each call may give another value */
    FUNCTION_SESSION = 1 << 8,  /* USER() and the like, which the gateway answers */
    FUNCTION_STRICT = 1 << 9,   /* the strict profile has it */
    FUNCTION_BARE = 1 << 10,    /* may be written without parentheses */
    FUNCTION_ADDED = 1 << 11,   /* the role allows it, and we know nothing about it */
};

/* How the arguments are written. */
enum function_form {
    FORM_PLAIN,
    /* With another number of arguments, MariaDB would look for a stored function. */
    FORM_ONE_OR_MORE,
    FORM_TWO,

    FORM_ADDDATE,
    FORM_CAST,
    FORM_CHAR,
    FORM_CONVERT,
    FORM_DATE_ADD,
    FORM_EXTRACT,
    FORM_EXTREME, /* on SQLite, no aggregate if it has several */
    FORM_GET_FORMAT,
    FORM_JOINED_ROWS,
    FORM_JSON_ROWS,
    FORM_JSON_VALUE,
    FORM_PERCENTILE,
    FORM_POSITION,
    FORM_SUBSTRING,
    FORM_TRIM,
    FORM_TYPED_VALUES,
    FORM_UNIT_FIRST,
    FORM_WEIGHT_STRING,
};

struct function {
    const char *name; /* in upper case */
    uint16_t traits;  /* of enum function_trait */
    uint8_t form;     /* enum function_form */
    uint32_t since;   /* the first version that has it, as a catalog counts; 0 for all */
};

extern const struct function functions[];
extern const size_t function_count;

#endif
