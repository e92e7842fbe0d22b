/* text.h: a borrowed run of bytes. */
#ifndef READGATE_TEXT_H
#define READGATE_TEXT_H

#include <stddef.h>

/* Not NUL-terminated. `data` is NULL for an absent value, which differs from an empty one. */
struct rg_text {
    const char *data;
    size_t len;
};

#endif
