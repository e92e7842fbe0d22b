/* listing.h: the schemas and tables that a role's information_schema describes. */
#ifndef PROXY_METADATA_LISTING_H
#define PROXY_METADATA_LISTING_H

#include <readgate/catalog.h>

#include "common/arena.h"

/* A copy of `visible` that has information_schema itself too, with schemas and tables in the order
 * of their names. Their places in it, from 1, are the rowids of SCHEMATA and TABLES. */
MUST_CHECK bool listing_make(struct rg_catalog *listing, const struct rg_catalog *visible,
                             struct arena *arena);

#endif
