/* charset.h: the character sets that a client may choose. */
#ifndef PROXY_WIRE_CHARSET_H
#define PROXY_WIRE_CHARSET_H

#include "common/buffer.h"

enum charset {
    CHARSET_UTF8MB4,
    CHARSET_UTF8MB3,
    CHARSET_LATIN1,
    CHARSET_ASCII,
    CHARSET_BINARY, /* also `character_set_results = NULL`: no conversion */
};

/* Takes "utf8" too, in any letter case. */
MUST_CHECK bool charset_by_name(struct rg_text name, enum charset *charset);
const char *charset_name(enum charset charset);
/* The id of a collation of it that every server knows. */
uint16_t charset_collation(enum charset charset);

/* Appends UTF-8 `text` in `charset`, with `?` for what that lacks. */
void charset_encode(struct buffer *out, enum charset charset, struct rg_text text);
/* `text` as UTF-8: itself where no conversion is needed, or else the new content of `scratch`.
 * Bytes that are not valid in a UTF-8 character set are left as they are. */
struct rg_text charset_decode(struct buffer *scratch, enum charset charset, struct rg_text text);

#endif
