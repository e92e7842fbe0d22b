/* text.h: comparing and reading borrowed text. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <readgate/text.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/attributes.h"

#define TEXT(literal) ((struct rg_text){ "" literal, sizeof(literal) - 1 })
/* The two arguments of a "%.*s". */
#define TEXT_ARGS(text) (int)(text).len, ((text).data != NULL ? (text).data : "")

/* NULL gives absent text. */
static inline struct rg_text text_of(const char *string)
{
    return (struct rg_text){ string, string != NULL ? strlen(string) : 0 };
}

static inline bool text_equal(struct rg_text a, struct rg_text b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

/* Only ASCII letters are folded, whatever the locale. */
bool text_equal_ignoring_case(struct rg_text a, struct rg_text b);

static inline bool text_starts_with(struct rg_text text, struct rg_text start)
{
    return text.len >= start.len && text_equal((struct rg_text){ text.data, start.len }, start);
}

static inline bool text_starts_with_ignoring_case(struct rg_text text, struct rg_text start)
{
    return text.len >= start.len &&
           text_equal_ignoring_case((struct rg_text){ text.data, start.len }, start);
}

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

#endif
