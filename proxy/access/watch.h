/* watch.h: when one datasource's catalog is read again, and what the log says about it. */
#ifndef PROXY_ACCESS_WATCH_H
#define PROXY_ACCESS_WATCH_H

#include "proxy/access/policies.h"
#include "proxy/access/reading.h"

/* Zeroed, it is due at once. */
struct watch {
    struct reading *reading; /* the one under way, or NULL */
    size_t host;             /* that answered last */
    int64_t earliest;        /* for a reading that someone asks for */
    int64_t due;             /* for one that nobody does */
    int64_t retry_pause;     /* 0 unless the last reading failed */
    int64_t recheck_pause;   /* 0 unless some rule is disabled */
    uint64_t logged_failure; /* a hash of its message */
    bool logged_privilege;
};

/* Logs the outcome of the finished reading, releases it, and plans the next. `policies` are those
 * in force. */
void watch_conclude(struct watch *watch, const struct policies *policies);
/* Logs the rules that `policies` disable and `previous`, which may be NULL, did not. */
void log_new_findings(const struct policies *policies, const struct policies *previous);

#endif
