/* information.h: the tables of information_schema, which are in no catalog. */
#ifndef PLUGIN_BIND_INFORMATION_H
#define PLUGIN_BIND_INFORMATION_H

#include "plugin/core/check.h"
#include "plugin/core/directory.h"

/* False, with an error, for a role that may not discover the schema. */
MUST_CHECK bool allows_metadata(struct check *check);
/* Makes a table that no catalog has fit for the binder. NULL if out of memory. */
const struct directory_table *enter_table(struct check *check, const struct rg_table *table);
/* A table of information_schema, by its name in any case; sets `check->reads_metadata`. NULL if
 * there is none, or after an error. */
const struct directory_table *find_information_table(struct check *check, struct rg_text name);

#endif
