/* compiler.h: compiles a role against a catalog. */
#ifndef PLUGIN_COMPILER_COMPILER_H
#define PLUGIN_COMPILER_COMPILER_H

#include <readgate/plugin.h>

#include "plugin/core/policy.h"

enum attribute_use {
    ATTRIBUTE_READ,
    ATTRIBUTE_COMPARED, /* a second entry for the same place */
    ATTRIBUTE_QUOTED,   /* a string that looks like one */
};

struct policy_attribute {
    struct rg_text name;
    enum attribute_use use;
    const struct rg_column *compared;
    rg_origin origin;
};

/* These four are described in plugin.h. */
struct rg_policy *policy_new(const struct rg_role *role, const struct rg_catalog *catalog,
                             const struct rg_findings *findings);
void policy_free(struct rg_policy *policy);
const struct rg_catalog *policy_catalog(const struct rg_policy *policy);
bool policy_admits(const struct rg_policy *policy, const struct rg_identity *identity,
                   const struct rg_findings *findings);

#endif
