/* policy.h: a role compiled against a catalog. Immutable once made, so threads may share it. */
#ifndef PLUGIN_CORE_POLICY_H
#define PLUGIN_CORE_POLICY_H

#include <readgate/plugin.h>

#include "plugin/core/directory.h"

struct rg_policy {
    struct arena arena;
    const struct rg_role *role;
    const struct vocabulary *vocabulary;
    struct directory directory;          /* what the role may see, and nothing else */
    struct policy_attribute *attributes; /* each `:name` that a filter or a view uses */
    size_t attribute_count;
};

/* What `:name` stands for. False if the identity has no such attribute. */
bool identity_value(const struct rg_identity *identity, struct rg_text name,
                    struct rg_attribute *value);

#endif
