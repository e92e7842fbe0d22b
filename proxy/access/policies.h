/* policies.h: the roles of one datasource, compiled against one catalog. Immutable. */
#ifndef PROXY_ACCESS_POLICIES_H
#define PROXY_ACCESS_POLICIES_H

#include "proxy/access/edition.h"
#include "proxy/catalog/catalog.h"

struct finding {
    enum rg_finding kind;
    rg_origin origin;
    const char *message;
    const char *key; /* the same after a reload, though the line may move */
};

struct compiled_role {
    const struct role_settings *settings;
    struct rg_policy *policy; /* NULL if the role is wrong */
    struct source *metadata;
};

struct policies {
    struct edition *edition;
    const struct datasource_settings *datasource;
    struct catalog *catalog;           /* NULL if the database has not answered yet */
    const struct rg_catalog *contents; /* the catalog's, or a placeholder */
    struct compiled_role *roles;       /* in the order of the settings */
    size_t role_count;
    struct finding *findings; /* without a catalog, only errors */
    size_t finding_count;
    size_t disabled_rules; /* the findings that are more than a note */

    struct compiled_role nothing;
    struct map refused_agents;
    struct map finding_keys;
    struct arena arena;
    size_t references; /* counted by one thread at a time */
};

/* `catalog` may be NULL. Returns NULL if out of memory. */
struct policies *policies_new(struct edition *edition, const struct datasource_settings *datasource,
                              struct catalog *catalog);
struct policies *policies_ref(struct policies *policies);
/* Accepts NULL. */
void policies_unref(struct policies *policies);

/* What `agent` gets for its `role` on this datasource: no table at all, if the role is wrong or
 * does not suit the agent's attributes. */
const struct compiled_role *policies_grant(const struct policies *policies,
                                           const struct agent_settings *agent,
                                           const struct role_settings *role);
/* Whether `finding`, of other policies, was found here too. `policies` may be NULL. */
bool policies_share_finding(const struct policies *policies, const struct finding *finding);

#endif
