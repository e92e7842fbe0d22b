#include "proxy/wire/charset.h"

#include "common/latin1.h"
#include "common/utf8.h"

enum {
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
        char bytes[UTF8_MAX_BYTES];
        size_t len = utf8_encode(latin1_code_point((unsigned char)text.data[i]), bytes);
        buffer_append(scratch, bytes, len);
    }
    return buffer_text(scratch);
}
