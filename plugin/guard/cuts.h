/*
 * cuts.h: keeps the host's search for a cut value from counting hidden rows.
 *
 * A server lists only its first warnings, so the host takes a flood of them for a cut. If a filter
 * warns on hidden rows, an agent could add warnings of its own until that happens, and so count the
 * filter's.
 */
#ifndef PLUGIN_GUARD_CUTS_H
#define PLUGIN_GUARD_CUTS_H

#include "plugin/core/check.h"
#include "plugin/syntax/tree.h"

/* Sets the statement's `suspicion`, or refuses it. */
MUST_CHECK bool choose_suspicion(struct check *check, struct query *query);

#endif
