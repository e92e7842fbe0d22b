#include "common/utf8.h"

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

size_t utf8_decode(struct rg_text text, uint32_t *code_point)
{
    static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };

    if (text.len == 0)
        return 0;
    uint32_t value = (unsigned char)text.data[0];
    if (value < 0x80) {
        *code_point = value;
        return 1;
    }
    if (value < 0xc2 || value > 0xf4)
        return 0;

    size_t len = (size_t)2 + (value >= 0xe0) + (value >= 0xf0);
    if (len > text.len)
        return 0;
    value &= 0x7fU >> len;
    for (size_t i = 1; i < len; i++) {
        if (!is_continuation(text.data[i]))
            return 0;
        value = (value << 6) | ((unsigned char)text.data[i] & 0x3fU);
    }
    if (value < smallest[len] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return len;
}

size_t utf8_encode(uint32_t code_point, char bytes[UTF8_MAX_BYTES])
{
    static const unsigned char lead[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
    size_t len = (size_t)1 + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);

    for (size_t i = len - 1; i > 0; i--) {
        bytes[i] = (char)(0x80 | (code_point & 0x3f));
        code_point >>= 6;
    }
    bytes[0] = (char)(lead[len] | code_point);
    return len;
}

size_t utf8_valid_prefix(struct rg_text text)
{
    size_t valid = text_is_ascii(text) ? text.len : 0;

    while (valid < text.len) {
        if (text.len - valid >= LANE_COUNT && !any_lane(lanes_at(text.data + valid) < 0)) {
            valid += LANE_COUNT;
            continue;
        }
        if ((unsigned char)text.data[valid] < 0x80) {
            valid++;
            continue;
        }
        uint32_t code_point;
        size_t len =
            utf8_decode((struct rg_text){ text.data + valid, text.len - valid }, &code_point);
        if (len == 0)
            break;
        valid += len;
    }
    return valid;
}

size_t utf8_count(struct rg_text text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.len; i++)
        count += !is_continuation(text.data[i]);
    return count;
}

struct rg_text utf8_cut(struct rg_text text, size_t max_len)
{
    if (text.len <= max_len)
        return text;

    text.len = max_len;
    while (text.len > 0 && max_len - text.len < UTF8_MAX_BYTES - 1 &&
           is_continuation(text.data[text.len]))
        text.len--;
    return text;
}

size_t utf8_widest(struct rg_text text)
{
    unsigned char highest = 0;

    for (size_t i = 0; i < text.len; i++)
        highest = (unsigned char)text.data[i] > highest ? (unsigned char)text.data[i] : highest;
    return 1U + (highest >= 0xC0) + (highest >= 0xE0) + (highest >= 0xF0);
}
