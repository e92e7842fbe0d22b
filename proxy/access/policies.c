#include "proxy/access/policies.h"

#include <stdlib.h>

#include "proxy/catalog/excerpt.h"
#include "proxy/metadata/metadata.h"

struct compilation {
    struct policies *policies;
    const struct role_settings *role;
    struct rg_findings findings;
    struct table_index tables;
    bool failed; /* for lack of memory */
};

static void take_finding(void *context, enum rg_finding kind, rg_origin origin, const char *message)
{
    struct compilation *compilation = context;
    struct policies *policies = compilation->policies;

    if (policies->catalog == NULL && kind != RG_FINDING_ERROR)
        return;

    char *key = arena_printf(&policies->arena, "%s\n%s", compilation->role->role.name, message);
    struct finding *findings = arena_extend(&policies->arena, policies->findings,
                                            policies->finding_count, sizeof *findings);
    if (key == NULL || findings == NULL || !map_put(&policies->finding_keys, text_of(key), key)) {
        compilation->failed = true;
        return;
    }
    policies->findings = findings;
    policies->disabled_rules += kind != RG_FINDING_NOTE;
    findings[policies->finding_count++] =
        (struct finding){ kind, origin, key + strlen(key) - strlen(message), key };
}

static void ignore_finding(void *context, enum rg_finding kind, rg_origin origin,
                           const char *message)
{
    (void)context;
    (void)kind;
    (void)origin;
    (void)message;
}

static const struct rg_findings unheard = { .report = ignore_finding };

static struct rg_policy *compile_role(struct compilation *compilation)
{
    struct policies *policies = compilation->policies;
    const struct rg_plugin *plugin = policies->edition->plugin;
    const struct rg_role *role = &compilation->role->role;
    const struct rg_catalog *contents =
        catalog_excerpt(&compilation->tables, role, &policies->arena);
    struct rg_policy *policy = NULL;

    if (contents == NULL) {
        compilation->failed = true;
        return NULL;
    }
    /* Until a server has told its flavour, a role is wrong only if it is wrong for both. */
    if (policies->catalog == NULL && contents->flavor == RG_MARIADB) {
        policy = plugin->policy_new(role, contents, &unheard);
        contents = catalog_placeholder(RG_MYSQL);
    }
    return policy != NULL ? policy : plugin->policy_new(role, contents, &compilation->findings);
}

static bool open_metadata(const struct policies *policies, struct compiled_role *role)
{
    role->metadata = metadata_source_open(policies->edition->plugin->policy_catalog(role->policy));
    return role->metadata != NULL;
}

static bool compile_nothing(struct policies *policies)
{
    static const struct rg_role nothing = { .name = "nothing" };

    policies->nothing.policy =
        policies->edition->plugin->policy_new(&nothing, policies->contents, &unheard);
    return policies->nothing.policy != NULL && open_metadata(policies, &policies->nothing);
}

static bool compile_roles(struct compilation *compilation)
{
    struct policies *policies = compilation->policies;
    const struct settings *settings = policies->edition->settings;

    for (size_t i = 0; i < settings->role_count; i++) {
        if (settings->roles[i].datasource != policies->datasource)
            continue;

        struct compiled_role *roles =
            arena_extend(&policies->arena, policies->roles, policies->role_count, sizeof *roles);
        if (roles == NULL)
            return false;
        policies->roles = roles;

        struct compiled_role *role = &roles[policies->role_count++];
        role->settings = compilation->role = &settings->roles[i];
        role->policy = compile_role(compilation);
        if (role->policy != NULL && !open_metadata(policies, role))
            return false;
    }
    return true;
}

static int compare_with_role(const void *settings, const void *role)
{
    const struct role_settings *wanted = settings;
    const struct role_settings *found = ((const struct compiled_role *)role)->settings;

    return (wanted > found) - (wanted < found);
}

static const struct compiled_role *find_role(const struct policies *policies,
                                             const struct role_settings *role)
{
    return bsearch(role, policies->roles, policies->role_count, sizeof *policies->roles,
                   compare_with_role);
}

static void admit_agent(struct compilation *compilation, const struct agent_settings *agent)
{
    struct policies *policies = compilation->policies;

    for (size_t i = 0; i < agent->role_count; i++) {
        compilation->role = agent->roles[i];
        if (compilation->role->datasource != policies->datasource)
            continue;

        const struct rg_policy *policy = find_role(policies, compilation->role)->policy;
        if (policy != NULL && !policies->edition->plugin->policy_admits(policy, &agent->identity,
                                                                        &compilation->findings))
            compilation->failed |=
                !map_put(&policies->refused_agents, text_of(agent->identity.agent), policies);
    }
}

struct policies *policies_new(struct edition *edition, const struct datasource_settings *datasource,
                              struct catalog *catalog)
{
    struct policies *policies = calloc(1, sizeof *policies);
    struct compilation compilation = { .policies = policies,
                                       .findings = { &compilation, take_finding } };

    if (policies == NULL)
        return NULL;
    policies->references = 1;
    policies->edition = edition_ref(edition);
    policies->datasource = datasource;
    policies->catalog = catalog_ref(catalog);
    policies->contents =
        catalog != NULL ? &catalog->contents
                        : catalog_placeholder(datasource->sqlite != NULL ? RG_SQLITE : RG_MARIADB);
    policies->finding_keys.arena = policies->refused_agents.arena = &policies->arena;
    if (!table_index_init(&compilation.tables, policies->contents) || !compile_nothing(policies) ||
        !compile_roles(&compilation))
        compilation.failed = true;
    table_index_free(&compilation.tables);
    for (size_t i = 0; i < edition->settings->agent_count && !compilation.failed; i++)
        admit_agent(&compilation, &edition->settings->agents[i]);
    if (!compilation.failed)
        return policies;
    policies_unref(policies);
    return NULL;
}

struct policies *policies_ref(struct policies *policies)
{
    policies->references++;
    return policies;
}

static void free_role(const struct policies *policies, const struct compiled_role *role)
{
    if (role->metadata != NULL)
        role->metadata->ops->close(role->metadata);
    policies->edition->plugin->policy_free(role->policy);
}

void policies_unref(struct policies *policies)
{
    if (policies == NULL || --policies->references > 0)
        return;
    for (size_t i = 0; i < policies->role_count; i++)
        free_role(policies, &policies->roles[i]);
    free_role(policies, &policies->nothing);
    catalog_unref(policies->catalog);
    edition_unref(policies->edition);
    arena_free(&policies->arena);
    free(policies);
}

const struct compiled_role *policies_grant(const struct policies *policies,
                                           const struct agent_settings *agent,
                                           const struct role_settings *role)
{
    const struct compiled_role *compiled = find_role(policies, role);
    bool refused = map_get(&policies->refused_agents, text_of(agent->identity.agent)) != NULL;

    return compiled->policy != NULL && !refused ? compiled : &policies->nothing;
}

bool policies_share_finding(const struct policies *policies, const struct finding *finding)
{
    return policies != NULL && map_get(&policies->finding_keys, text_of(finding->key)) != NULL;
}
