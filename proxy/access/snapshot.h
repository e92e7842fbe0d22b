/* snapshot.h: an access as its keeper sees it: made of parts that successive ones share. Except for
 * the functions of access.h, only the keeper's thread touches one. */
#ifndef PROXY_ACCESS_SNAPSHOT_H
#define PROXY_ACCESS_SNAPSHOT_H

#include "proxy/access/keeper.h"
#include "proxy/access/policies.h"

/* What one datasource adds to a snapshot. */
struct part {
    struct policies *policies;
    struct shared_source *source;
};

struct snapshot {
    struct access access;
    struct edition *edition;
    struct part *parts; /* by datasource */
    struct snapshot *next_retired;

    struct snapshot_maker *maker;
    struct map parts_by_id;
    struct map agents;
    struct arena arena;
    atomic_size_t references;
};

/* What all snapshots of a process have in common. Zero it, then set the first two fields. */
struct snapshot_maker {
    const struct keeper_host *host;
    int bell; /* an eventfd, written when a snapshot is retired */

    _Atomic(struct snapshot *) retired;
    uint64_t generation;
    struct map slots; /* of size_t, by the agent's name */
    struct arena arena;
};

/* `policies` has one entry for each datasource; NULL there keeps those of `previous`. Sources whose
 * settings are the same as in `previous`, which may be NULL, stay open. NULL if out of memory. */
struct snapshot *snapshot_new(struct snapshot_maker *maker, struct edition *edition,
                              struct policies *const *policies, const struct snapshot *previous);
/* NULL if there is none, or no snapshot. */
const struct part *snapshot_find_part(const struct snapshot *snapshot, const char *datasource);

/* Frees the snapshots that have lost their last reference. False if there was none. */
bool snapshot_maker_sweep(struct snapshot_maker *maker);
void snapshot_maker_free(struct snapshot_maker *maker);

#endif
