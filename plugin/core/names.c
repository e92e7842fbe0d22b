#include "plugin/core/names.h"

#include "common/utf8.h"

/* Runs of capitals. Each takes two bytes in UTF-8, as does its small letter. */
static const struct capitals {
    uint16_t first;
    uint16_t last;
    uint16_t step;
    uint16_t distance;
} capitals[] = {
    { 0x00c0, 0x00d6, 1, 32 }, { 0x00d8, 0x00de, 1, 32 }, { 0x0100, 0x012e, 2, 1 },
    { 0x0132, 0x0136, 2, 1 },  { 0x0139, 0x0147, 2, 1 },  { 0x014a, 0x0176, 2, 1 },
    { 0x0179, 0x017d, 2, 1 },  { 0x01cd, 0x01db, 2, 1 },  { 0x01f8, 0x021e, 2, 1 },
    { 0x0386, 0x0386, 1, 38 }, { 0x0388, 0x038a, 1, 37 }, { 0x038c, 0x038c, 1, 64 },
    { 0x038e, 0x038f, 1, 63 }, { 0x0391, 0x03a1, 1, 32 }, { 0x03a3, 0x03ab, 1, 32 },
    { 0x0400, 0x040f, 1, 80 }, { 0x0410, 0x042f, 1, 32 }, { 0x0460, 0x0480, 2, 1 },
    { 0x048c, 0x04be, 2, 1 },  { 0x0531, 0x0556, 1, 48 },
};

static uint32_t small_letter(uint32_t code_point)
{
    for (size_t i = 0; i < COUNT_OF(capitals); i++) {
        const struct capitals *run = &capitals[i];
        if (code_point >= run->first && code_point <= run->last &&
            (code_point - run->first) % run->step == 0)
            return code_point + run->distance;
    }
    return code_point;
}

/* Folds the byte at `at`, or the two-byte character there. Returns how many bytes it wrote. */
static inline size_t fold_at(enum name_case rule, struct rg_text name, size_t at, char *folded)
{
    uint32_t code_point;
    char bytes[UTF8_MAX_BYTES];

    if ((unsigned char)name.data[at] < 0x80 || rule != NAME_FOLDED ||
        utf8_decode((struct rg_text){ name.data + at, name.len - at }, &code_point) != 2) {
        folded[0] = ascii_lower(name.data[at]);
        return 1;
    }
    utf8_encode(small_letter(code_point), bytes);
    memcpy(folded, bytes, 2);
    return 2;
}

bool name_equal_beyond_ascii(enum name_case rule, struct rg_text a, struct rg_text b)
{
    for (size_t at = 0, len; at < a.len; at += len) {
        char left[2] = { 0 };
        char right[2] = { 0 };
        len = fold_at(rule, a, at, left);
        if (len != fold_at(rule, b, at, right) || memcmp(left, right, sizeof left) != 0)
            return false;
    }
    return true;
}

struct rg_text name_fold(enum name_case rule, struct rg_text name, char *folded)
{
    if (rule == NAME_EXACT)
        return name;
    for (size_t at = 0; at < name.len;)
        at += fold_at(rule, name, at, folded + at);
    return (struct rg_text){ folded, name.len };
}

bool is_plain_name(struct rg_text name)
{
    return text_is_plain(name) && name.len <= LONGEST_COLUMN_NAME && name.data[0] != '_';
}
