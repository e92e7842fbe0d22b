/* affinity.h: what SQLite makes of the name of a type, which may be any words. */
#ifndef COMMON_AFFINITY_H
#define COMMON_AFFINITY_H

#include "common/text.h"

/* A name that hints at several has the first. */
enum affinity {
    AFFINITY_INTEGER,
    AFFINITY_TEXT,
    AFFINITY_BLOB,
    AFFINITY_REAL,
    AFFINITY_NUMERIC,
};

/* By enum affinity, in lower case. */
extern const char *const affinity_names[];

enum affinity affinity_of(struct rg_text type);

#endif
