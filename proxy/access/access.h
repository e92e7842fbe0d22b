/* access.h: who may see what at one moment: settings, catalogs and compiled policies. Immutable and
 * reference-counted; a reload or a schema change makes a new one. */
#ifndef PROXY_ACCESS_ACCESS_H
#define PROXY_ACCESS_ACCESS_H

#include <readgate/plugin.h>

#include "proxy/settings/settings.h"

struct access_datasource {
    const struct datasource_settings *settings;
    const struct rg_catalog *catalog; /* empty until `ready` */
    struct source *source;
    bool ready;                  /* its catalog has been read */
    struct rg_error unavailable; /* if not, why not, in words for an agent */
    size_t disabled_rules;       /* that the catalog does not bear out */
};

struct access_role {
    const struct role_settings *settings;
    const struct access_datasource *datasource;
    const struct rg_policy *policy;
    const struct rg_catalog *visible;
    struct source *metadata; /* runs RG_KIND_METADATA statements */
};

struct access_agent {
    const struct agent_settings *settings;
    const struct access_role *const *roles; /* at least one */
    size_t role_count;
    /* From 0, the same for one name in every access of the process, and never reused. */
    size_t slot;
};

struct access {
    uint64_t generation; /* from 1 */
    const struct settings *settings;
    const struct rg_plugin *plugin; /* the same in every access of the process */
    const struct access_datasource *datasources;
    size_t datasource_count;
    const struct access_agent *agents;
    size_t agent_count;
    struct ssl_ctx_st *tls; /* for listeners; NULL if there is none */
};

/* From any thread. Dropping the last reference is quick: the keeper's thread does the freeing. */
const struct access *access_ref(const struct access *access);
void access_unref(const struct access *access);

/* NULL if there is none. */
const struct access_agent *access_find_agent(const struct access *access, struct rg_text name);
/* The agent's role on a datasource, or its first role if `datasource` is absent. Or NULL. */
const struct access_role *access_find_role(const struct access_agent *agent,
                                           struct rg_text datasource);

#endif
