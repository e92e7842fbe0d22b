#include "proxy/result/json.h"

#include <limits.h>
#include <openssl/evp.h>

#include "common/utf8.h"
#include "proxy/base/log.h"

/* Writes the first character of `text`, which is not plain ASCII, and returns its length. */
static size_t append_special(struct buffer *out, struct rg_text text)
{
    static const char short_escapes[] = {
        ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['"'] = '"', ['\\'] = '\\',
    };
    uint32_t code_point = 0;
    size_t len = utf8_decode(text, &code_point);

    if (len == 0) {
        buffer_append_string(out, "\xef\xbf\xbd");
        return 1;
    }
    if (len > 1 && is_printable(code_point)) {
        buffer_append(out, text.data, len);
    } else if (code_point < sizeof short_escapes && short_escapes[code_point] != '\0') {
        const char escape[] = { '\\', short_escapes[code_point] };
        buffer_append(out, escape, sizeof escape);
    } else {
        const char unit[] = { (char)(code_point >> 8), (char)code_point };
        buffer_append_string(out, "\\u");
        buffer_append_hex(out, (struct rg_text){ unit, sizeof unit });
    }
    return len;
}

void json_append_string(struct buffer *out, struct rg_text text)
{
    size_t at = 0;

    buffer_append_byte(out, '"');
    while (at < text.len) {
        size_t start = at;

        while (at < text.len && json_is_plain(text.data[at]))
            at++;
        buffer_append(out, text.data + start, at - start);
        if (at < text.len)
            at += append_special(out, (struct rg_text){ text.data + at, text.len - at });
    }
    buffer_append_byte(out, '"');
}

void json_append_optional(struct buffer *out, const char *name, const char *value)
{
    if (value == NULL || value[0] == '\0')
        return;
    buffer_append_string(out, ",\"");
    buffer_append_string(out, name);
    buffer_append_string(out, "\":");
    json_append_string(out, text_of(value));
}

void json_append_requoted(struct buffer *out, struct rg_text json)
{
    char *end = buffer_reserve(out, 2 * json.len);

    if (end == NULL)
        return;
    for (size_t i = 0; i < json.len; i++) {
        *end = '\\';
        end += json.data[i] == '"' || json.data[i] == '\\';
        *end++ = json.data[i];
    }
    out->len = (size_t)(end - out->data);
}

size_t json_requoted_size(struct rg_text json)
{
    size_t size = json.len;

    for (size_t i = 0; i < json.len; i++)
        size += json.data[i] == '"' || json.data[i] == '\\';
    return size;
}

void json_separate(struct buffer *out)
{
    if (out->len > 0 && out->data[out->len - 1] != '[' && out->data[out->len - 1] != '{')
        buffer_append_byte(out, ',');
}

bool base64_decode(struct buffer *out, struct rg_text text)
{
    size_t padding = 0;

    while (padding < 2 && padding < text.len && text.data[text.len - 1 - padding] == '=')
        padding++;
    /* OpenSSL would take "=" anywhere, and skip blanks at the ends. */
    for (size_t i = 0; i < text.len - padding; i++) {
        if (text.data[i] < '+' || text.data[i] == '=')
            return false;
    }

    char *end = text.len % 4 == 0 && text.len < INT_MAX ? buffer_reserve(out, text.len) : NULL;
    if (end == NULL)
        return false;
    int len =
        EVP_DecodeBlock((unsigned char *)end, (const unsigned char *)text.data, (int)text.len);
    if (len < 0 || (size_t)len != text.len / 4 * 3)
        return false;
    out->len += (size_t)len - padding;
    return true;
}

static void append_base64(struct buffer *out, struct rg_text bytes)
{
    char *end = bytes.len < INT_MAX / 2 ? buffer_reserve(out, (bytes.len + 2) / 3 * 4 + 1) : NULL;

    if (end == NULL) {
        out->failed = true;
        return;
    }
    out->len += (size_t)EVP_EncodeBlock((unsigned char *)end, (const unsigned char *)bytes.data,
                                        (int)bytes.len);
}

static size_t skip_digits(struct rg_text text, size_t at)
{
    while (at < text.len && text.data[at] >= '0' && text.data[at] <= '9')
        at++;
    return at;
}

size_t json_number_length(struct rg_text text)
{
    size_t start = text.len > 0 && text.data[0] == '-';
    size_t at = start < text.len && text.data[start] == '0' ? start + 1 : skip_digits(text, start);

    if (at > start && at < text.len && text.data[at] == '.') {
        start = at + 1;
        at = skip_digits(text, start);
    }
    if (at > start && at + 1 < text.len && ascii_lower(text.data[at]) == 'e') {
        start = at + 1 + (text.data[at + 1] == '-' || text.data[at + 1] == '+');
        at = skip_digits(text, start);
    }
    return at > start ? at : 0;
}

/* Not "Inf", which SQLite can hold. */
static bool is_number(struct rg_text text)
{
    return text.len > 0 && json_number_length(text) == text.len;
}

static bool is_exact_integer(struct rg_text digits)
{
    uint64_t value;

    return text_to_uint(digits, &value) && value <= JSON_MAX_EXACT_INTEGER;
}

static void append_number(struct buffer *out, const struct cell *cell)
{
    size_t sign = cell->text.len > 0 && cell->text.data[0] == '-';
    struct rg_text rest = { cell->text.data + sign, cell->text.len - sign };

    /* ZEROFILL pads with zeros, which JSON does not allow. */
    while (rest.len > 1 && rest.data[0] == '0' && rest.data[1] >= '0' && rest.data[1] <= '9') {
        rest.data++;
        rest.len--;
    }
    if (cell->kind == CELL_INTEGER ? is_exact_integer(rest) : is_number(rest)) {
        buffer_append(out, "-", sign);
        buffer_append_text(out, rest);
    } else {
        json_append_string(out, cell->text);
    }
}

static void append_base64_string(struct buffer *out, struct rg_text bytes)
{
    buffer_append_byte(out, '"');
    append_base64(out, bytes);
    buffer_append_byte(out, '"');
}

void json_append_cell(struct buffer *out, const struct cell *cell)
{
    switch (cell->kind) {
    case CELL_NULL:
        buffer_append_string(out, "null");
        break;
    case CELL_INTEGER:
    case CELL_REAL:
        append_number(out, cell);
        break;
    case CELL_DECIMAL:
    case CELL_TEXT:
        json_append_string(out, cell->text);
        break;
    case CELL_BINARY:
        append_base64_string(out, cell->text);
        break;
    case CELL_STRAY_BYTES:
        buffer_append_string(out, "{\"base64\":");
        append_base64_string(out, cell->text);
        buffer_append_byte(out, '}');
        break;
    }
}

void json_append_row(struct buffer *out, const struct cell *cells, size_t count)
{
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_append_byte(out, ',');
        json_append_cell(out, &cells[i]);
    }
    buffer_append_byte(out, ']');
}
