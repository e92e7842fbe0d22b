/*
 * join_fence.h: one fence around a whole join, in place of one around each of its tables.
 *
 *     SELECT EXP(o.n) FROM c JOIN o ON o.c = c.id WHERE c.city = 4 AND EXP(o.n) > 1
 *
 * becomes
 *
 *     SELECT EXP(j.n) FROM (SELECT o.n FROM c JOIN o ON o.c = c.id WHERE c.city = 4
 *                           ORDER BY o.id LIMIT ...) AS j WHERE EXP(j.n) > 1
 *
 * Nothing inside can fail and its order is total, so it needs no fences and may use every index.
 * Outside there is one table, and so no plan for the estimates of hidden rows to choose.
 */
#ifndef PLUGIN_GUARD_JOIN_FENCE_H
#define PLUGIN_GUARD_JOIN_FENCE_H

#include "plugin/guard/plan.h"

/* Takes the root, or an arm of it. If it rewrites `select`, it marks its tables as `enclosed`. */
void fence_join(struct check *check, struct query *select, bool needs_veil);

#endif
