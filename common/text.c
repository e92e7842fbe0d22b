#include "common/text.h"

#include <sys/param.h>

/* No name that a server accepts is longer, in bytes. */
enum {
    NEAREST_MAX_LEN = 256
};

bool text_mentions(struct rg_text text, struct rg_text part)
{
    for (size_t i = 0; i + part.len <= text.len; i++) {
        if (text_equal_ignoring_case((struct rg_text){ text.data + i, part.len }, part))
            return true;
    }
    return false;
}

bool text_to_uint(struct rg_text text, uint64_t *value)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < text.len; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');
        if (digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, digit, &sum))
            return false;
    }
    *value = sum;
    return text.len > 0;
}

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static size_t edit_distance(struct rg_text a, struct rg_text b)
{
    size_t rows[3][NEAREST_MAX_LEN + 1];

    for (size_t j = 0; j <= b.len; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.len; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        char letter = ascii_lower(a.data[i - 1]);

        row[0] = i;
        for (size_t j = 1; j <= b.len; j++) {
            char other = ascii_lower(b.data[j - 1]);
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + (letter != other));
            if (i > 1 && j > 1 && letter == ascii_lower(b.data[j - 2]) &&
                other == ascii_lower(a.data[i - 2]))
                row[j] = MIN(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a.len % 3][b.len];
}

uint64_t letters_of(struct rg_text text)
{
    uint64_t letters = 0;

    for (size_t i = 0; i < text.len; i++)
        letters |= UINT64_C(1) << ((unsigned char)ascii_lower(text.data[i]) % 64);
    return letters;
}

static size_t allowed_distance(struct rg_text wanted)
{
    return MIN(1 + wanted.len / 4, 3);
}

bool nearest_may_be(struct nearest *nearest, size_t len, uint64_t letters)
{
    struct rg_text wanted = nearest->wanted;
    size_t allowed = allowed_distance(wanted);

    if (nearest->letters == 0)
        nearest->letters = letters_of(wanted);

    /* Each letter that it lacks takes an edit, which rules out most names at once. */
    uint64_t lacking = nearest->letters & ~letters;
    for (size_t i = 0; i < allowed; i++)
        lacking &= lacking - 1;
    return lacking == 0 && len <= NEAREST_MAX_LEN && len <= wanted.len + allowed &&
           wanted.len <= len + allowed;
}

void nearest_offer(struct nearest *nearest, struct rg_text candidate)
{
    struct rg_text wanted = nearest->wanted;
    size_t allowed = allowed_distance(wanted);

    if (!nearest_may_be(nearest, candidate.len, letters_of(candidate)))
        return;

    size_t distance = edit_distance(wanted, candidate);
    if (distance > allowed || distance >= wanted.len)
        return;
    if (nearest->best.data == NULL || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
