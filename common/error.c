#include "common/error.h"

#include <stdio.h>

#include "common/utf8.h"

/* Drivers act on some numbers and states (by dropping the connection, say), so these avoid them. */
static const struct {
    const char *name;
    uint16_t number;
    const char *sqlstate;
} codes[] = {
    [RG_OK] = { "OK", 0, "00000" },
    [RG_SYNTAX_ERROR] = { "SYNTAX_ERROR", 1064, "42000" },
    [RG_NO_SUCH_TABLE] = { "NO_SUCH_TABLE", 1146, "42S02" },
    [RG_NO_SUCH_COLUMN] = { "NO_SUCH_COLUMN", 1054, "42S22" },
    [RG_NO_SUCH_SCHEMA] = { "NO_SUCH_SCHEMA", 1049, "42000" },
    [RG_AMBIGUOUS_NAME] = { "AMBIGUOUS_NAME", 1052, "23000" },
    [RG_INVALID_QUERY] = { "INVALID_QUERY", 1149, "42000" },
    [RG_REFUSED] = { "REFUSED", 1227, "42000" },
    [RG_MASKED_COLUMN] = { "MASKED_COLUMN", 1227, "42000" },
    [RG_NOT_SUPPORTED] = { "NOT_SUPPORTED", 1235, "42000" },
    [RG_TOO_COMPLEX] = { "TOO_COMPLEX", 1235, "42000" },
    [RG_PARAMETER_MISMATCH] = { "PARAMETER_MISMATCH", 1210, "HY000" },
    [RG_BAD_SETTING] = { "BAD_SETTING", 1231, "42000" },
    [RG_OVER_CAP] = { "OVER_CAP", 1104, "42000" },
    [RG_OVER_BUDGET] = { "OVER_BUDGET", 1226, "42000" },
    [RG_TIMEOUT] = { "TIMEOUT", 3024, "HY000" },
    [RG_CANCELLED] = { "CANCELLED", 1317, "HY000" },
    [RG_ACCESS_DENIED] = { "ACCESS_DENIED", 1045, "28000" },
    [RG_SERVER_ERROR] = { "SERVER_ERROR", 1105, "HY000" },
    [RG_UNAVAILABLE] = { "UNAVAILABLE", 1429, "HY000" },
    [RG_AUDIT_UNAVAILABLE] = { "AUDIT_UNAVAILABLE", 1026, "HY000" },
    [RG_BAD_CONFIGURATION] = { "BAD_CONFIGURATION", 1105, "HY000" },
    [RG_OUT_OF_MEMORY] = { "OUT_OF_MEMORY", 1041, "HY000" },
};

/* Messages quote what a client sent and may be cut short, yet must be valid UTF-8. */
PRINTF_LIKE(3, 0)
static void write_text(char *out, size_t size, const char *format, va_list arguments)
{
    if (vsnprintf(out, size, format, arguments) < 0)
        out[0] = '\0';

    size_t len = strlen(out);
    for (size_t at = 0; at < len; at++) {
        at += utf8_valid_prefix((struct rg_text){ out + at, len - at });
        if (at < len)
            out[at] = '?';
    }
}

bool error_set_list(struct rg_error *error, enum rg_code code, const char *format,
                    va_list arguments)
{
    error->code = code;
    error->position = 0;
    error->hint[0] = '\0';
    error_set_number(error, codes[code].number, codes[code].sqlstate);
    write_text(error->message, sizeof error->message, format, arguments);
    return false;
}

bool error_set(struct rg_error *error, enum rg_code code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    error_set_list(error, code, format, arguments);
    va_end(arguments);
    return false;
}

bool error_out_of_memory(struct rg_error *error)
{
    return error_set(error, RG_OUT_OF_MEMORY, "out of memory");
}

void error_set_hint(struct rg_error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_text(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
}

void error_set_number(struct rg_error *error, uint16_t number, const char *sqlstate)
{
    error->number = number;
    memcpy(error->sqlstate, sqlstate, sizeof error->sqlstate - 1);
    error->sqlstate[sizeof error->sqlstate - 1] = '\0';
}

const char *error_code_name(enum rg_code code)
{
    return codes[code].name;
}
