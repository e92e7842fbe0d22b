/* buffer.h: growing bytes. A zeroed buffer is ready for use. Append freely, check `failed` once. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include "common/text.h"

struct buffer {
    char *data;
    size_t len;
    size_t capacity;
    bool failed; /* memory ran out, so the content is incomplete; stays set until cleared */
};

/* The slow half of buffer_reserve. */
COLD char *buffer_grow(struct buffer *buffer, size_t extra);

/* Room for `extra` more bytes at the end, or NULL. The caller adds what it wrote to `len`. */
static ALWAYS_INLINE char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (extra >= buffer->capacity - buffer->len)
        return buffer_grow(buffer, extra);
    if (buffer->data == NULL)
        __builtin_unreachable();
    return buffer->data + buffer->len;
}

/* Most lengths are constants, which make the copy a single store. */
static ALWAYS_INLINE void buffer_append(struct buffer *buffer, const void *data, size_t len)
{
    char *end = buffer_reserve(buffer, len);

    if (end != NULL && len > 0) {
        buffer->len += len;
        memcpy(end, data, len);
    }
}

static inline void buffer_append_byte(struct buffer *buffer, int byte)
{
    char value = (char)byte;

    buffer_append(buffer, &value, 1);
}

static ALWAYS_INLINE void buffer_append_text(struct buffer *buffer, struct rg_text text)
{
    char *end = buffer_reserve(buffer, text.len);

    if (end != NULL) {
        buffer->len += text.len;
        text_copy(end, text);
    }
}

static ALWAYS_INLINE void buffer_append_string(struct buffer *buffer, const char *string)
{
    buffer_append(buffer, string, strlen(string));
}

/* Valid until the buffer changes. Never absent. */
static inline struct rg_text buffer_text(const struct buffer *buffer)
{
    return (struct rg_text){ buffer->data != NULL ? buffer->data : "", buffer->len };
}

static inline void buffer_clear(struct buffer *buffer)
{
    buffer->len = 0;
    buffer->failed = false;
}

void buffer_append_uint(struct buffer *buffer, uint64_t value);
void buffer_append_int(struct buffer *buffer, int64_t value);
/* Two lower-case digits a byte. */
void buffer_append_hex(struct buffer *buffer, struct rg_text bytes);
/* `text` between two `quote`s, with each `quote` inside it doubled. */
void buffer_append_quoted(struct buffer *buffer, struct rg_text text, char quote);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The content with a NUL after it, or NULL if the buffer has failed. */
const char *buffer_string(struct buffer *buffer);
/* Removes the first `len` bytes. */
void buffer_drop(struct buffer *buffer, size_t len);
/* Clears it, and gives the memory back if there is more than `kept_capacity`. */
void buffer_recycle(struct buffer *buffer, size_t kept_capacity);
void buffer_free(struct buffer *buffer);

#endif
