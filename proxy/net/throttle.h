/*
 * throttle.h: slows the guessing of secrets. Thread-safe, and of a fixed size.
 *
 * Failures count against the pair of a machine and the name that it tried, so nobody can shut an
 * agent out from elsewhere. While a pair has too many, its logins wait for their verdict, the right
 * ones too, or else a quick answer would give a right guess away.
 */
#ifndef PROXY_NET_THROTTLE_H
#define PROXY_NET_THROTTLE_H

#include <readgate/error.h>

#include "common/text.h"
#include "proxy/net/peer.h"

struct throttle;

enum {
    THROTTLE_FREE_FAILURES = 10,      /* in a burst; one is forgiven each second */
    THROTTLE_MACHINE_FAILURES = 1000, /* likewise, under all names; further ones are refused */
    THROTTLE_REFUSED = -1,
};

/* NULL if out of memory. */
struct throttle *throttle_new(void);
/* Accepts NULL. */
void throttle_free(struct throttle *throttle);

/* Notes a login that has been checked, and returns for how many microseconds to hold back the
 * verdict: mostly 0, and never over 5 s. On THROTTLE_REFUSED too many are waiting: answer at once
 * with `error`, whatever the verdict was. `now` is from clock_steady. Takes no lock while nobody is
 * failing. */
int64_t throttle_login(struct throttle *throttle, const struct peer *peer, struct rg_text agent,
                       bool succeeded, int64_t now, struct rg_error *error);

#endif
