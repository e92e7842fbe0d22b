/* collation.h: the collations that a client may choose. */
#ifndef PROXY_SESSION_COLLATION_H
#define PROXY_SESSION_COLLATION_H

#include "common/collation.h"
#include "proxy/session/session.h"

enum {
    MAX_COLLATION_NAME = 64,
};

/* False if the id belongs to a character set that is not supported. */
MUST_CHECK bool collation_charset_by_id(const struct grant *grant, unsigned id,
                                        enum charset *charset);

/* These three give the id 0 where there is no server to ask. */

/* The collation of that id, or the default of `charset` if the server has none. */
struct rg_collation collation_by_id(const struct grant *grant, unsigned id, enum charset charset);
struct rg_collation collation_default(const struct grant *grant, enum charset charset);
/* Writes the name as the server spells it. False if it is unknown or of a character set that is
 * not supported. */
MUST_CHECK bool collation_find(const struct grant *grant, struct rg_text name,
                               char found[MAX_COLLATION_NAME], unsigned *id);

/* For a session's `results_collation`. Unconverted text keeps the mark of its source. */
static inline uint16_t collation_mark(unsigned id)
{
    return id != COLLATION_BINARY ? (uint16_t)id : 0;
}

#endif
