/* run.h: running a statement on a source, within the agent's concurrency and time limits. */
#ifndef PROXY_CALL_RUN_H
#define PROXY_CALL_RUN_H

#include "proxy/call/state.h"

/* Once for a new call. */
void run_init(struct call *call);

/* These start waiting, and the statement is answered by its deadline. False if they cannot. */
MUST_CHECK bool run_job(struct call *call, enum job_kind kind, struct rg_error *error);
/* The statement gets another turn once the keeper has tried to read the datasource's catalog. */
MUST_CHECK bool run_wait_for_catalog(struct call *call, struct rg_error *error);

/* Stops whatever the statement waits for. The call may have to go on waiting for that to end. */
void run_stop(struct call *call);

#endif
