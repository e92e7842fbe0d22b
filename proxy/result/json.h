/* json.h: writing JSON in which every value is exact. */
#ifndef PROXY_RESULT_JSON_H
#define PROXY_RESULT_JSON_H

#include "proxy/result/cell.h"

/* Up to here a double, which is all that many JSON readers have, holds every integer. */
#define JSON_MAX_EXACT_INTEGER (UINT64_C(1) << 53)

/* ASCII that stands for itself in a string. */
static inline bool json_is_plain(char byte)
{
    return (unsigned char)byte >= 0x20 && (unsigned char)byte < 0x7f && byte != '"' && byte != '\\';
}

/* The length of the number at the start of `text`, or 0. */
size_t json_number_length(struct rg_text text);

/* With its quotes. A byte that is not UTF-8 becomes U+FFFD. What a terminal would act on, or a
 * reader take for the end of a line, is escaped. */
void json_append_string(struct buffer *out, struct rg_text text);
/* `,"name":"value"`, or nothing if `value` is NULL or empty. */
void json_append_optional(struct buffer *out, const char *name, const char *value);
/* JSON text that this file wrote, as the inside of a string; and how long that is. */
void json_append_requoted(struct buffer *out, struct rg_text json);
size_t json_requoted_size(struct rg_text json);
/* A comma, unless an array or object has just been opened. */
void json_separate(struct buffer *out);

/* Decimals and integers beyond 2^53 are strings. Binary is a base64 string, and stray bytes are
 * {"base64":"..."}, so that they cannot be taken for text. */
void json_append_cell(struct buffer *out, const struct cell *cell);
/* An array. */
void json_append_row(struct buffer *out, const struct cell *cells, size_t count);

/* False unless `text` is padded base64 and nothing else. */
MUST_CHECK bool base64_decode(struct buffer *out, struct rg_text text);

#endif
