#include "proxy/wire/charset.h"

#include "common/utf8.h"

enum {
    FIRST_SPECIAL_BYTE = 0x80,
    LAST_OF_THREE_BYTES = 0xffff
};

static const struct {
    const char *name;
    uint16_t collation;
} charsets[] = {
    [CHARSET_UTF8MB4] = { "utf8mb4", 45 }, [CHARSET_UTF8MB3] = { "utf8mb3", 33 },
    [CHARSET_LATIN1] = { "latin1", 8 },    [CHARSET_ASCII] = { "ascii", 11 },
    [CHARSET_BINARY] = { "binary", 63 },
};

/* The servers' latin1 is Windows-1252 with its five gaps filled, which iconv does not have. */
static const uint16_t latin1_specials[] = {
    0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
    0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178,
};

bool charset_by_name(struct rg_text name, enum charset *charset)
{
    if (text_equal_ignoring_case(name, TEXT("utf8")))
        name = TEXT("utf8mb3");
    for (size_t i = 0; i < COUNT_OF(charsets); i++) {
        if (text_equal_ignoring_case(name, text_of(charsets[i].name))) {
            *charset = (enum charset)i;
            return true;
        }
    }
    return false;
}

const char *charset_name(enum charset charset)
{
    return charsets[charset].name;
}

uint16_t charset_collation(enum charset charset)
{
    return charsets[charset].collation;
}

static bool is_special(uint32_t byte)
{
    return byte >= FIRST_SPECIAL_BYTE && byte < FIRST_SPECIAL_BYTE + COUNT_OF(latin1_specials);
}

static int latin1_byte(uint32_t code_point)
{
    if (code_point <= UINT8_MAX && !is_special(code_point))
        return (int)code_point;
    for (size_t i = 0; i < COUNT_OF(latin1_specials); i++) {
        if (latin1_specials[i] == code_point)
            return (int)(FIRST_SPECIAL_BYTE + i);
    }
    return '?';
}

void charset_encode(struct buffer *out, enum charset charset, struct rg_text text)
{
    if (charset == CHARSET_UTF8MB4 || charset == CHARSET_BINARY) {
        buffer_append_text(out, text);
        return;
    }
    while (text.len > 0) {
        uint32_t code_point = '?';
        size_t len = utf8_decode(text, &code_point);

        if (charset == CHARSET_LATIN1)
            buffer_append_byte(out, latin1_byte(code_point));
        else if (len == 1 ||
                 (len > 1 && charset == CHARSET_UTF8MB3 && code_point <= LAST_OF_THREE_BYTES))
            buffer_append(out, text.data, len);
        else
            buffer_append_byte(out, '?');
        len = len > 0 ? len : 1;
        text.data += len;
        text.len -= len;
    }
}

struct rg_text charset_decode(struct buffer *scratch, enum charset charset, struct rg_text text)
{
    if (charset != CHARSET_LATIN1)
        return text;

    buffer_clear(scratch);
    for (size_t i = 0; i < text.len; i++) {
        uint32_t byte = (unsigned char)text.data[i];
        char bytes[UTF8_MAX_BYTES];
        size_t len = utf8_encode(
            is_special(byte) ? latin1_specials[byte - FIRST_SPECIAL_BYTE] : byte, bytes);
        buffer_append(scratch, bytes, len);
    }
    return buffer_text(scratch);
}
