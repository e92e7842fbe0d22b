/* policy.h: a role compiled against a catalog. Immutable once made, so threads may share it. */
#ifndef PLUGIN_POLICY_POLICY_H
#define PLUGIN_POLICY_POLICY_H

#include <readgate/plugin.h>

#include "plugin/policy/directory.h"
#include "plugin/syntax/vocabulary.h"

struct rg_policy {
    struct arena arena;
    const struct rg_role *role;
    struct vocabulary vocabulary;
    struct directory directory;          /* what the role may see, and nothing else */
    struct policy_attribute *attributes; /* each `:name` that a filter or a view uses */
    size_t attribute_count;
};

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

/* What `:name` stands for. False if the identity has no such attribute. */
bool identity_value(const struct rg_identity *identity, struct rg_text name,
                    struct rg_attribute *value);

/* These four are described in plugin.h. */
struct rg_policy *policy_new(const struct rg_role *role, const struct rg_catalog *catalog,
                             const struct rg_findings *findings);
void policy_free(struct rg_policy *policy);
const struct rg_catalog *policy_catalog(const struct rg_policy *policy);
bool policy_admits(const struct rg_policy *policy, const struct rg_identity *identity,
                   const struct rg_findings *findings);

#endif
