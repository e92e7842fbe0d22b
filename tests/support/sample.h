/* sample.h: a policy over made-up tables, to run the plugin without a server. */
#ifndef TESTS_SUPPORT_SAMPLE_H
#define TESTS_SUPPORT_SAMPLE_H

#include <readgate/plugin.h>

#include "common/arena.h"

extern const struct rg_plugin readgate_plugin;

/* Set what is wanted of `role` and of the catalog's `flavor` and `version`, and zero the rest. */
struct sample {
    struct rg_role role;
    struct rg_catalog catalog;
    struct rg_request request; /* may be changed between checks */
    struct rg_error error;
    char finding[256]; /* the last error in the role */
    struct rg_policy *policy;
    struct rg_workspace *workspace;
    struct arena arena;
};

/*
 * Grants every table of `tables`, which has a line for each, schema by schema:
 *
 *     shop orders id:int note:varchar card:varchar:hash WHERE id > 0
 *
 * The first column is the primary key, and the first schema the current one. The mask (`hash` or
 * `email`) and the filter are optional. So are UNIQUE or PARTIAL after a column, for a key, and
 * KEYLESS or MyISAM. `IS SELECT ...` in place of the filter makes a view of the server's.
 * False if the plugin refuses the role.
 */
bool sample_open(struct sample *sample, const char *tables);
void sample_close(struct sample *sample);

/* NULL, with the sample's `error`, if it is refused. */
const struct rg_statement *sample_check(struct sample *sample, struct rg_text sql);

#endif
