#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_CAPACITY = 256
};

static char *fail(struct buffer *buffer)
{
    buffer->failed = true;
    return NULL;
}

char *buffer_grow(struct buffer *buffer, size_t extra)
{
    if (extra > SIZE_MAX / 4 - buffer->len)
        return fail(buffer);

    size_t capacity = buffer->capacity > 0 ? buffer->capacity * 2 : FIRST_CAPACITY;
    if (capacity <= buffer->len + extra)
        capacity = buffer->len + extra + 1;
    char *data = realloc(buffer->data, capacity);
    if (data == NULL)
        return fail(buffer);
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->len;
}

void buffer_append_uint(struct buffer *buffer, uint64_t value)
{
    size_t len = 1;

    for (uint64_t rest = value; rest >= 10; rest /= 10)
        len++;

    char *digits = buffer_reserve(buffer, len);
    if (digits == NULL)
        return;
    buffer->len += len;
    for (; len > 0; value /= 10)
        digits[--len] = (char)('0' + value % 10);
}

void buffer_append_int(struct buffer *buffer, int64_t value)
{
    if (value < 0)
        buffer_append_byte(buffer, '-');
    buffer_append_uint(buffer, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void buffer_append_hex(struct buffer *buffer, struct rg_text bytes)
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < bytes.len; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        buffer_append_byte(buffer, digits[byte >> 4]);
        buffer_append_byte(buffer, digits[byte & 0xf]);
    }
}

void buffer_append_quoted(struct buffer *buffer, struct rg_text text, char quote)
{
    char *start = buffer_reserve(buffer, 2 * text.len + 2);
    char *next = start;

    if (start == NULL)
        return;
    *next++ = quote;
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == quote)
            *next++ = quote;
        *next++ = text.data[i];
    }
    *next++ = quote;
    buffer->len += (size_t)(next - start);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int len = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *end = len >= 0 ? buffer_reserve(buffer, (size_t)len + 1) : fail(buffer);
    if (end == NULL)
        return;
    va_start(arguments, format);
    (void)vsnprintf(end, (size_t)len + 1, format, arguments);
    va_end(arguments);
    buffer->len += (size_t)len;
}

const char *buffer_string(struct buffer *buffer)
{
    char *end = buffer_reserve(buffer, 1);

    if (end == NULL || buffer->failed)
        return NULL;
    *end = '\0';
    return buffer->data;
}

void buffer_drop(struct buffer *buffer, size_t len)
{
    buffer->len -= len;
    if (len > 0 && buffer->len > 0)
        memmove(buffer->data, buffer->data + len, buffer->len);
}

void buffer_recycle(struct buffer *buffer, size_t kept_capacity)
{
    if (buffer->capacity > kept_capacity)
        buffer_free(buffer);
    buffer_clear(buffer);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){ 0 };
}
