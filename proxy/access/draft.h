/* draft.h: tries a configuration against its databases, before it takes effect. */
#ifndef PROXY_ACCESS_DRAFT_H
#define PROXY_ACCESS_DRAFT_H

#include "proxy/access/reading.h"
#include "proxy/access/snapshot.h"

/* Zero it, then set the first four fields. */
struct draft {
    struct edition *edition;
    const struct snapshot *running; /* NULL at start-up */
    int bell;                       /* an eventfd that only this thread waits on */
    const atomic_bool *stopping;

    /* By datasource. */
    struct policies **policies;
    struct reading **readings; /* NULL where the running catalog was enough; perhaps unfinished */
};

/* False if a rule is wrong. One that the running gateway has already had to disable is not, so that
 * a dropped column never stands in the way of a revocation. A silent database is given up on. */
MUST_CHECK bool draft_compile(struct draft *draft, struct rg_error *error);
/* Releases the edition, the policies and the readings. */
void draft_free(struct draft *draft);

/* Sleeps until the eventfd `bell` is written, or the steady clock reaches `deadline`. */
void wait_for_bell(int bell, int64_t deadline);

#endif
