/* check.h: having the plugin approve a call's statements. */
#ifndef PROXY_CALL_CHECK_H
#define PROXY_CALL_CHECK_H

#include "proxy/call/state.h"

static inline bool carries_sql(const struct rg_statement *statement)
{
    return statement->kind == RG_KIND_QUERY || statement->kind == RG_KIND_EXPLAIN ||
           statement->kind == RG_KIND_METADATA;
}

/* Checks the call's next statement, and fills in `statement`, `rest` and `overrides` of its turn.
 * The first of several passes only if all do. */
MUST_CHECK bool check_turn(struct call *call, struct rg_error *error);

#endif
