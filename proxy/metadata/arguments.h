/* arguments.h: what this folder's SQL functions share. Their user data is the `locale_t`. */
#ifndef PROXY_METADATA_ARGUMENTS_H
#define PROXY_METADATA_ARGUMENTS_H

#include "common/buffer.h"
#include "proxy/metadata/collation.h"

enum {
    /* A function cannot be interrupted, so the work of one call is bounded. */
    MAX_VALUE_BYTES = 16 * 1024 * 1024,
    MAX_SEARCH_STEPS = 16 * 1024 * 1024,
};

/* Absent for NULL. */
static inline struct rg_text text_argument(sqlite3_value *value)
{
    const char *data = (const char *)sqlite3_value_text(value);

    return (struct rg_text){ data, (size_t)sqlite3_value_bytes(value) };
}

static inline struct collation collation_argument(sqlite3_context *context, sqlite3_value *value)
{
    return (struct collation){ sqlite3_value_int(value), sqlite3_user_data(context) };
}

static inline void give_text(sqlite3_context *context, struct rg_text text)
{
    sqlite3_result_text64(context, text.data, text.len, SQLITE_TRANSIENT, SQLITE_UTF8);
}

/* Takes the buffer. */
static inline void give_buffer(sqlite3_context *context, struct buffer *buffer)
{
    if (buffer->failed)
        sqlite3_result_error_nomem(context);
    else if (buffer->len > MAX_VALUE_BYTES)
        sqlite3_result_error_toobig(context);
    else
        give_text(context, buffer_text(buffer));
    buffer_free(buffer);
}

#endif
