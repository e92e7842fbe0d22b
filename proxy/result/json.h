/* json.h: writing JSON in which every value is exact. */
#ifndef PROXY_RESULT_JSON_H
#define PROXY_RESULT_JSON_H

#include "proxy/result/cell.h"

/* Up to here a double, which is all that many JSON readers have, holds every integer. */
#define JSON_MAX_EXACT_INTEGER (UINT64_C(1) << 53)

/* With its quotes. A byte that is not UTF-8 becomes U+FFFD. */
void json_append_string(struct buffer *out, struct rg_text text);
/* `,"name":"value"`, or nothing if `value` is NULL or empty. */
void json_append_optional(struct buffer *out, const char *name, const char *value);
/* How long JSON text becomes inside a string, without the quotes. */
size_t json_requoted_size(struct rg_text json);

/* Decimals and integers beyond 2^53 are strings. Binary is a base64 string, and stray bytes are
 * {"base64":"..."}, so that they cannot be taken for text. */
void json_append_cell(struct buffer *out, const struct cell *cell);
/* An array. */
void json_append_row(struct buffer *out, const struct cell *cells, size_t count);

void append_base64(struct buffer *out, struct rg_text bytes);

#endif
