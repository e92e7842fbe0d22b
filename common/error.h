/* error.h: filling in and naming errors. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include <readgate/error.h>
#include <stdarg.h>
#include <stdbool.h>

#include "common/attributes.h"

/* Replaces all of `error`, with the code's own number and SQLSTATE. Returns false, so that a
 * failing function can end in `return error_set(...)`. */
COLD bool error_set(struct rg_error *error, enum rg_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);
bool error_set_list(struct rg_error *error, enum rg_code code, const char *format,
                    va_list arguments) PRINTF_LIKE(3, 0);
COLD bool error_out_of_memory(struct rg_error *error);

COLD void error_set_hint(struct rg_error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* For a case that the servers give a number of its own. */
COLD void error_set_number(struct rg_error *error, uint16_t number, const char *sqlstate);

/* The stable name that JSON results and the audit store show, such as "NO_SUCH_TABLE". */
const char *error_code_name(enum rg_code code);

#endif
