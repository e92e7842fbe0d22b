/* metadata.h: answers RG_KIND_METADATA statements from a role's visible catalog. */
#ifndef PROXY_METADATA_METADATA_H
#define PROXY_METADATA_METADATA_H

#include <readgate/catalog.h>

#include "proxy/source/source.h"

/* Borrows `visible`. Cheap: the database is built, off the loop, for the first job. NULL if out of
 * memory. */
struct source *metadata_source_open(const struct rg_catalog *visible);

#endif
