/* modes.h: what the modes of a request say about its text. */
#ifndef COMMON_MODES_H
#define COMMON_MODES_H

#include <readgate/plugin.h>

#include "common/utf8.h"

/* Whether the text has a character that the client's own character set lacks. The server would
 * convert it to `?`, and find the wrong rows. */
static inline bool exceeds_charset(unsigned modes, struct rg_text text)
{
    return ((modes & RG_MODE_FROM_UTF8MB3) != 0 && utf8_widest(text) == UTF8_MAX_BYTES) ||
           ((modes & RG_MODE_FROM_ASCII) != 0 && utf8_widest(text) > 1);
}

#endif
