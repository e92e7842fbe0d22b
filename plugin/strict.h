/* strict.h: the strict profile, as a check on a parsed query. */
#ifndef PLUGIN_STRICT_H
#define PLUGIN_STRICT_H

#include "plugin/core/check.h"
#include "plugin/syntax/tree.h"

/* Runs before the binder, which leaves no `*` or USING to see. */
NEVER_INLINE MUST_CHECK bool check_strict(struct check *check, struct query *query);

#endif
