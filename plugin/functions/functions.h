/* functions.h: the built-in functions that have no side effect. */
#ifndef PLUGIN_FUNCTIONS_FUNCTIONS_H
#define PLUGIN_FUNCTIONS_FUNCTIONS_H

#include <stddef.h>
#include <stdint.h>

enum function_trait {
    /* Where it exists: 1 << enum rg_flavor. */
    IN_MARIADB = 1 << 0,
    IN_MYSQL = 1 << 1,
    IN_SQLITE = 1 << 2,

    FUNCTION_AGGREGATE = 1 << 3,
    FUNCTION_WINDOW = 1 << 4, /* needs OVER */
    /* The server may cut its value, or make it NULL for its length, and only warn. */
    FUNCTION_MAY_BE_CUT = 1 << 5,
    /* No value of an argument makes it raise an error. It may still warn. */
    FUNCTION_CANNOT_FAIL = 1 << 6,
    FUNCTION_VOLATILE = 1 << 7, /* each call may give another value */
    FUNCTION_SESSION = 1 << 8,  /* USER() and the like, which the gateway answers */
    FUNCTION_STRICT = 1 << 9,   /* the strict profile has it */
    FUNCTION_BARE = 1 << 10,    /* may be written without parentheses */
    FUNCTION_ADDED = 1 << 11,   /* the role allows it, and we know nothing about it */
};

struct function {
    const char *name; /* in upper case */
    uint16_t traits;  /* of enum function_trait */
    uint8_t form;     /* how its arguments are written; the parser's own */
};

#endif
