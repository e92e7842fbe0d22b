/* collation.h: what a collation's name tells. */
#ifndef COMMON_COLLATION_H
#define COMMON_COLLATION_H

#include "common/text.h"

/* Whether it is one of those that drivers pick unasked. All of them ignore case and accents. */
bool collation_is_usual(struct rg_text name);
/* Whether it compares bytes or code points. */
bool collation_is_exact(struct rg_text name);

/* The name of its character set. */
struct rg_text collation_charset_name(struct rg_text name);
/* The rest of its name, such as "_bin". */
struct rg_text collation_suffix(struct rg_text name);

#endif
