/* utf8.h: checking, counting and cutting UTF-8. */
#ifndef COMMON_UTF8_H
#define COMMON_UTF8_H

#include "common/text.h"

enum {
    UTF8_MAX_BYTES = 4
};

/* The length of the first character; 0 if `text` is empty or does not start with a valid one. */
size_t utf8_decode(struct rg_text text, uint32_t *code_point);
/* Returns how many bytes it wrote. */
size_t utf8_encode(uint32_t code_point, char bytes[UTF8_MAX_BYTES]);

/* How many bytes at the start of `text` are valid. */
size_t utf8_valid_prefix(struct rg_text text);

static inline bool utf8_is_valid(struct rg_text text)
{
    return utf8_valid_prefix(text) == text.len;
}

size_t utf8_count(struct rg_text text);
/* The bytes of its longest character, or 1. Takes valid text. */
size_t utf8_widest(struct rg_text text);
/* The longest start of `text` that has at most `max_len` bytes and splits no character. */
struct rg_text utf8_cut(struct rg_text text, size_t max_len);

#endif
