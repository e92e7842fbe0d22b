/* collation.h: the collations that a client may choose. */
#ifndef PROXY_SESSION_COLLATION_H
#define PROXY_SESSION_COLLATION_H

#include "proxy/session/session.h"

enum {
    MAX_COLLATION_NAME = 64,
};

/* False if the id belongs to a character set that is not supported. */
MUST_CHECK bool collation_charset_by_id(const struct grant *grant, unsigned id,
                                        enum charset *charset);
/* The collation of that id, or the default of `charset` if the server has none. */
const char *collation_name_by_id(const struct grant *grant, unsigned id, enum charset charset);
const char *collation_default(const struct grant *grant, enum charset charset);

/* For a session's `results_collation`: 0 if the server lacks it, or if it is that of bytes. */
uint16_t collation_id_for_results(const struct grant *grant, const char *name);

/* Writes the name as the server spells it. False if it is unknown or of a character set that is
 * not supported. */
MUST_CHECK bool collation_find(const struct grant *grant, struct rg_text name,
                               char found[MAX_COLLATION_NAME]);
/* The name of a collation's character set. */
struct rg_text collation_charset_name(struct rg_text collation);

#endif
