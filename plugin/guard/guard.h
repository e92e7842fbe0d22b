/*
 * guard.h: the pass that applies row filters, curated views and masks to a bound query.
 *
 * Each reference to a guarded table is printed as a derived table of the columns in use. Servers
 * merge such a table into the query around it, and may then run the agent's expressions on rows
 * that the filter has yet to drop. Where that could show, the derived table is fenced: it gets a
 * LIMIT that never applies, which makes the server compute it apart.
 */
#ifndef PLUGIN_GUARD_GUARD_H
#define PLUGIN_GUARD_GUARD_H

#include "plugin/core/check.h"
#include "plugin/syntax/tree.h"

/* Refuses what a mask would make wrong, and plans each reference. May add sort keys to `query`. */
NEVER_INLINE MUST_CHECK bool guard_query(struct check *check, struct query *query);

#endif
