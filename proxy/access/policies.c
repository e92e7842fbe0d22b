#include "proxy/access/policies.h"

#include <stdlib.h>

#include "proxy/metadata/metadata.h"

struct compilation {
    struct policies *policies;
    const struct role_settings *role;
    struct rg_findings findings;
    bool failed; /* for lack of memory */
};

static void take_finding(void *context, enum rg_finding kind, rg_origin origin, const char *message)
{
    struct compilation *compilation = context;
    struct policies *policies = compilation->policies;

    if (policies->catalog == NULL && kind != RG_FINDING_ERROR)
        return;

    char *text =
        arena_printf(&policies->arena, "role '%s': %s", compilation->role->role.name, message);
    struct finding *findings = arena_extend(&policies->arena, policies->findings,
                                            policies->finding_count, sizeof *findings);
    if (text == NULL || findings == NULL || !map_put(&policies->messages, text_of(text), text)) {
        compilation->failed = true;
        return;
    }
    policies->findings = findings;
    findings[policies->finding_count++] = (struct finding){ kind, origin, text };
}

static void ignore_finding(void *context, enum rg_finding kind, rg_origin origin,
                           const char *message)
{
    (void)context;
    (void)kind;
    (void)origin;
    (void)message;
}

static struct rg_policy *compile_role(struct compilation *compilation)
{
    static const struct rg_findings unheard = { .report = ignore_finding };
    static const struct rg_role nothing = { .name = "nothing" };
    const struct policies *policies = compilation->policies;
    const struct rg_plugin *plugin = policies->edition->plugin;
    const struct rg_role *role = &compilation->role->role;
    const struct rg_catalog *contents = policies->contents;
    struct rg_policy *policy = NULL;

    /* Until a server has told its flavour, a role is wrong only if it is wrong for both. */
    if (policies->catalog == NULL && contents->flavor == RG_MARIADB) {
        policy = plugin->policy_new(role, contents, &unheard);
        contents = catalog_placeholder(RG_MYSQL);
    }
    if (policy == NULL)
        policy = plugin->policy_new(role, contents, &compilation->findings);
    return policy != NULL ? policy : plugin->policy_new(&nothing, policies->contents, &unheard);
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
        if (role->policy != NULL)
            role->metadata =
                metadata_source_open(policies->edition->plugin->policy_catalog(role->policy));
        if (role->metadata == NULL)
            return false;
    }
    return true;
}

static void admit_agents(struct compilation *compilation)
{
    const struct policies *policies = compilation->policies;
    const struct settings *settings = policies->edition->settings;

    for (size_t i = 0; i < settings->agent_count; i++) {
        const struct agent_settings *agent = &settings->agents[i];
        for (size_t role = 0; role < agent->role_count; role++) {
            compilation->role = agent->roles[role];
            if (compilation->role->datasource == policies->datasource)
                policies->edition->plugin->policy_admits(
                    policies_find_role(policies, compilation->role)->policy, &agent->identity,
                    &compilation->findings);
        }
    }
}

struct policies *policies_new(struct edition *edition, const struct datasource_settings *datasource,
                              struct catalog *catalog)
{
    struct policies *policies = calloc(1, sizeof *policies);
    struct compilation compilation = { policies, NULL, { &compilation, take_finding }, false };

    if (policies == NULL)
        return NULL;
    policies->references = 1;
    policies->edition = edition_ref(edition);
    policies->datasource = datasource;
    policies->catalog = catalog_ref(catalog);
    policies->contents =
        catalog != NULL ? &catalog->contents
                        : catalog_placeholder(datasource->sqlite != NULL ? RG_SQLITE : RG_MARIADB);
    policies->messages.arena = &policies->arena;
    if (compile_roles(&compilation)) {
        admit_agents(&compilation);
        if (!compilation.failed)
            return policies;
    }
    policies_unref(policies);
    return NULL;
}

struct policies *policies_ref(struct policies *policies)
{
    policies->references++;
    return policies;
}

void policies_unref(struct policies *policies)
{
    if (policies == NULL || --policies->references > 0)
        return;
    for (size_t i = 0; i < policies->role_count; i++) {
        struct source *metadata = policies->roles[i].metadata;
        if (metadata != NULL)
            metadata->ops->close(metadata);
        policies->edition->plugin->policy_free(policies->roles[i].policy);
    }
    catalog_unref(policies->catalog);
    edition_unref(policies->edition);
    arena_free(&policies->arena);
    free(policies);
}

static int compare_with_role(const void *settings, const void *role)
{
    const struct role_settings *wanted = settings;
    const struct role_settings *found = ((const struct compiled_role *)role)->settings;

    return (wanted > found) - (wanted < found);
}

const struct compiled_role *policies_find_role(const struct policies *policies,
                                               const struct role_settings *role)
{
    return bsearch(role, policies->roles, policies->role_count, sizeof *policies->roles,
                   compare_with_role);
}

bool policies_share_finding(const struct policies *policies, const struct finding *finding)
{
    return policies != NULL && map_get(&policies->messages, text_of(finding->message)) != NULL;
}
