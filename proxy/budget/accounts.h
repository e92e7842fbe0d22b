/* accounts.h: a table of counters in a memory-mapped file, which all workers and all processes of a
 * store share and which outlives them. An account never moves, so it is charged without a lock. The
 * file grows in levels up to 90 MB; from then on a new account replaces one long unused. */
#ifndef PROXY_BUDGET_ACCOUNTS_H
#define PROXY_BUDGET_ACCOUNTS_H

#include <stdatomic.h>

#include "common/text.h"

enum resource {
    RESOURCE_CALLS,
    RESOURCE_ROWS,
    RESOURCE_BYTES,
    RESOURCE_TIME, /* in microseconds */
    RESOURCE_COUNT,
};

struct account {
    _Atomic uint64_t key[2]; /* the first is 0 in a free slot */
    _Atomic int64_t used_at; /* in minutes since 1970 */
    _Atomic int64_t as_of;   /* the caller's own */
    _Atomic uint64_t spent[RESOURCE_COUNT];
};

struct account_name {
    struct rg_text agent;
    struct rg_text run_id;
    unsigned kind;
};

struct accounts;

/* Creates the file if need be. NULL, with errno, on failure; EINVAL if it is no such table. */
struct accounts *accounts_open(const char *path);
/* Accepts NULL. */
void accounts_close(struct accounts *accounts);

/* A new account is all zero. NULL, with errno, if the file cannot grow. From any thread. */
struct account *accounts_get(struct accounts *accounts, const struct account_name *name,
                             int64_t minute);

/* Shuts out other threads and processes that lock. The holder may call accounts_get. */
void accounts_lock(struct accounts *accounts);
void accounts_unlock(struct accounts *accounts);

#endif
