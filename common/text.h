/* text.h: comparing and reading borrowed text. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <readgate/text.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/attributes.h"
#include "common/lanes.h"

#define TEXT(literal) ((struct rg_text){ "" literal, sizeof(literal) - 1 })
/* The two arguments of a "%.*s". */
#define TEXT_ARGS(text) (int)(text).len, ((text).data != NULL ? (text).data : "")

/* NULL gives absent text. */
static inline struct rg_text text_of(const char *string)
{
    return (struct rg_text){ string, string != NULL ? strlen(string) : 0 };
}

static inline lanes differing_bits(lanes a, lanes b)
{
    return a ^ b;
}

static inline lanes differing_bits_but_case(lanes a, lanes b)
{
    return (a ^ b) & ~(letter_lanes(a) & 0x20);
}

static inline lanes non_ascii_lanes(lanes bytes)
{
    return bytes < 0;
}

static inline bool text_bytes_equal(struct rg_text a, const char *b)
{
    if (a.len - 1 < 3)
        return ((a.data[0] ^ b[0]) | (a.data[a.len / 2] ^ b[a.len / 2]) |
                (a.data[a.len - 1] ^ b[a.len - 1])) == 0;
    return !any_byte_pair(a, b, differing_bits);
}

static ALWAYS_INLINE bool text_equal(struct rg_text a, struct rg_text b)
{
    return a.len == b.len && text_bytes_equal(a, b.data);
}

static ALWAYS_INLINE bool text_is_ascii(struct rg_text text)
{
    return !any_byte(text, non_ascii_lanes);
}

static inline lanes unplain_lanes(lanes bytes)
{
    return ~plain_lanes(bytes);
}

/* Whether it is made of ASCII letters, digits and `_` alone, and is not empty. */
static inline bool text_is_plain(struct rg_text text)
{
    return text.len > 0 && !any_byte(text, unplain_lanes);
}

/* Returns the end of the copy. Most texts are names, which a few moves copy sooner than a call. */
static ALWAYS_INLINE char *text_copy(char *to, struct rg_text text)
{
    size_t len = text.len;

    if (len >= LANE_COUNT) {
        memcpy(to, text.data, len);
    } else if (len >= sizeof(uint32_t)) {
        size_t last = len - sizeof(uint32_t);
        size_t inner = inner_quarter(len);
        memcpy(to, text.data, sizeof(uint32_t));
        memcpy(to + inner, text.data + inner, sizeof(uint32_t));
        memcpy(to + last - inner, text.data + last - inner, sizeof(uint32_t));
        memcpy(to + last, text.data + last, sizeof(uint32_t));
    } else if (len > 0) {
        to[0] = text.data[0];
        to[len / 2] = text.data[len / 2];
        to[len - 1] = text.data[len - 1];
    }
    return to + len;
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

/* Only ASCII letters are folded, whatever the locale. */
static inline bool text_equal_ignoring_case(struct rg_text a, struct rg_text b)
{
    return a.len == b.len && !any_byte_pair(a, b.data, differing_bits_but_case);
}

static inline bool text_starts_with(struct rg_text text, struct rg_text start)
{
    return text.len >= start.len && text_equal((struct rg_text){ text.data, start.len }, start);
}

static inline bool text_starts_with_ignoring_case(struct rg_text text, struct rg_text start)
{
    return text.len >= start.len &&
           text_equal_ignoring_case((struct rg_text){ text.data, start.len }, start);
}

/* Anywhere in it, and in any case. For short parts. */
bool text_mentions(struct rg_text text, struct rg_text part);

static inline bool string_starts_with(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0;
}

/* Takes decimal digits and nothing else. False on overflow too. */
MUST_CHECK bool text_to_uint(struct rg_text text, uint64_t *value);

/* Finds the candidate that a misspelt name most likely meant. Zero it, set `wanted`, offer each. */
struct nearest {
    struct rg_text wanted;
    struct rg_text best; /* absent while nothing offered is close */
    size_t distance;
    uint64_t letters; /* a bit for each letter of `wanted` */
};

void nearest_offer(struct nearest *nearest, struct rg_text candidate);
/* A quick test for those who have many candidates, and keep the `letters_of` each. */
bool nearest_may_be(struct nearest *nearest, size_t len, uint64_t letters);
uint64_t letters_of(struct rg_text text);

#endif
