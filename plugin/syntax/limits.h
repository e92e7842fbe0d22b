/* limits.h: bounds on a statement's shape, which keep each pass's stack and time small. */
#ifndef PLUGIN_SYNTAX_LIMITS_H
#define PLUGIN_SYNTAX_LIMITS_H

enum {
    MAX_TOKENS = 1000000,
    MAX_PARAMETERS = 65535, /* the protocol counts them in 16 bits */
    MAX_NESTING = 256,
    MAX_HEIGHT = 1000,
    MAX_JOINED_TABLES = 64, /* no server joins more */
};

#endif
