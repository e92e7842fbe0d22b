/* operator.h: what a command does to a store that other processes are writing. */
#ifndef PROXY_AUDIT_OPERATOR_H
#define PROXY_AUDIT_OPERATOR_H

#include <readgate/error.h>

#include "common/text.h"

/* Brings every call so far into the store at the absolute `path`: live processes store what they
 * have queued, and the journals of dead ones are replayed. False if some may be missing. */
MUST_CHECK bool operator_catch_up(const char *path, struct rg_error *error);

struct cancel_outcome {
    bool run_is_known; /* the store has a call of it */
    bool confirmed;    /* every live process has taken note */
};

/* Cancels the run in every process that shares the store, for good. */
MUST_CHECK bool operator_cancel(const char *path, struct rg_text run_id,
                                struct cancel_outcome *outcome, struct rg_error *error);

#endif
