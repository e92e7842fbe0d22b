/* error.h: refusals and failures, the same on every front. */
#ifndef READGATE_ERROR_H
#define READGATE_ERROR_H

#include <stddef.h>
#include <stdint.h>

enum rg_code {
    RG_OK,
    RG_SYNTAX_ERROR,
    RG_NO_SUCH_TABLE,
    RG_NO_SUCH_COLUMN,
    RG_NO_SUCH_SCHEMA,
    RG_AMBIGUOUS_NAME,
    RG_INVALID_QUERY, /* well-formed, but the server would not run it either */
    RG_REFUSED,       /* by policy */
    RG_MASKED_COLUMN,
    RG_NOT_SUPPORTED,
    RG_TOO_COMPLEX, /* past a limit on the size or shape of a request */
    RG_PARAMETER_MISMATCH,
    RG_BAD_SETTING,
    RG_OVER_CAP,
    RG_OVER_BUDGET,
    RG_TIMEOUT,
    RG_CANCELLED,
    RG_ACCESS_DENIED,
    RG_SERVER_ERROR, /* the database ran the statement, and it failed */
    RG_UNAVAILABLE,  /* the database could not be reached */
    RG_AUDIT_UNAVAILABLE,
    RG_BAD_CONFIGURATION,
    RG_OUT_OF_MEMORY,
};

struct rg_error {
    enum rg_code code;
    uint16_t number; /* MySQL error number */
    char sqlstate[6];
    size_t position; /* in the SQL, in characters from 1; 0 if there is none */
    char message[512];
    char hint[256]; /* how to fix it, or empty */
};

#endif
