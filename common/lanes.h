/*
 * lanes.h: looks at sixteen bytes of text at once.
 *
 * Names are short and differ in length, so a loop over their bytes mostly costs the branch that
 * ends it. Comparing two `lanes` gives all ones in each byte where the comparison holds.
 */
#ifndef COMMON_LANES_H
#define COMMON_LANES_H

#include <readgate/text.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/attributes.h"

enum {
    LANE_COUNT = 16
};

typedef int8_t lanes __attribute__((vector_size(LANE_COUNT)));
typedef uint32_t lane_quarters __attribute__((vector_size(LANE_COUNT)));
typedef uint64_t lane_halves __attribute__((vector_size(LANE_COUNT)));

static ALWAYS_INLINE lanes lanes_at(const char *bytes)
{
    lanes loaded;

    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

static ALWAYS_INLINE uint32_t quarter_at(const char *bytes)
{
    uint32_t loaded;

    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

/* For 4 to 16 bytes: the quarters at this offset from both ends, and the outer two, cover them. */
static ALWAYS_INLINE size_t inner_quarter(size_t len)
{
    return len / 8 * 4;
}

/* The last sixteen bytes of a text that is not empty; all of a shorter one, some more than once. */
static ALWAYS_INLINE lanes last_lanes(struct rg_text text)
{
    const unsigned char *bytes = (const unsigned char *)text.data;

    if (text.len < sizeof(uint32_t)) {
        uint32_t all = bytes[0] * 0x101U | (uint32_t)bytes[text.len / 2] << 16 |
                       (uint32_t)bytes[text.len - 1] << 24;
        return (lanes)(lane_quarters){ all, all, all, all };
    }
    if (text.len >= LANE_COUNT)
        return lanes_at(text.data + text.len - LANE_COUNT);

    const char *last = text.data + text.len - sizeof(uint32_t);
    size_t inner = inner_quarter(text.len);
    return (lanes)(lane_quarters){ quarter_at(text.data), quarter_at(text.data + inner),
                                   quarter_at(last - inner), quarter_at(last) };
}

static ALWAYS_INLINE bool any_lane(lanes bits)
{
    lane_halves halves = (lane_halves)bits;

    return (halves[0] | halves[1]) != 0;
}

static ALWAYS_INLINE lanes lanes_between(lanes bytes, char low, char high)
{
    typedef uint8_t unsigned_lanes __attribute__((vector_size(LANE_COUNT)));

    /* Moves `low` to the least signed value, so that one comparison does. */
    return (lanes)((unsigned_lanes)bytes + (uint8_t)(0x80 - low)) <
           (int8_t)(INT8_MIN + high - low + 1);
}

/* ASCII letters. */
static ALWAYS_INLINE lanes letter_lanes(lanes bytes)
{
    return lanes_between(bytes | 0x20, 'a', 'z');
}

/* ASCII letters, digits and `_`. */
static ALWAYS_INLINE lanes plain_lanes(lanes bytes)
{
    return letter_lanes(bytes) | lanes_between(bytes, '0', '9') | (bytes == '_');
}

/* Whether `test` sets any bit for two bytes at the same place in two texts of one length. */
static ALWAYS_INLINE bool any_byte_pair(struct rg_text a, const char *b,
                                        lanes (*test)(lanes, lanes))
{
    if (a.len == 0)
        return false;
    for (size_t at = 0; at + LANE_COUNT < a.len; at += LANE_COUNT) {
        if (any_lane(test(lanes_at(a.data + at), lanes_at(b + at))))
            return true;
    }
    return any_lane(test(last_lanes(a), last_lanes((struct rg_text){ b, a.len })));
}

/* Whether `test` sets any bit for a byte of the text. */
static ALWAYS_INLINE bool any_byte(struct rg_text text, lanes (*test)(lanes))
{
    if (text.len == 0)
        return false;

    lanes found = test(last_lanes(text));
    for (size_t at = 0; at + LANE_COUNT < text.len; at += LANE_COUNT)
        found |= test(lanes_at(text.data + at));
    return any_lane(found);
}

#endif
