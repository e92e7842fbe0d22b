/* agents.c: the `agents` list. */
#include "common/error.h"
#include "proxy/settings/loader.h"
#include "proxy/settings/secret.h"

#define MAX_AMOUNT UINT64_C(1000000000000000) /* far from overflow, even as microseconds */
#define MAX_TIMEOUT_MS (UINT64_C(24) * 60 * 60 * 1000)

static bool read_overflow(struct loader *loader, const struct key *key,
                          const config_setting_t *setting, void *field)
{
    static const char *const choices[] = { [false] = "error", [true] = "truncate", NULL };
    size_t choice = false;

    (void)key;
    if (setting != NULL && !choice_value(loader, setting, choices, &choice))
        return false;
    *(bool *)field = choice;
    return true;
}

static const struct key limit_keys[] = {
    NUMBER_KEY(struct limits, max_rows, 1, MAX_AMOUNT, 100),
    NUMBER_KEY(struct limits, max_cell_bytes, 1, MAX_AMOUNT, 65536),
    NUMBER_KEY(struct limits, max_result_bytes, 1, MAX_AMOUNT, 1048576),
    NUMBER_KEY(struct limits, timeout_ms, 1, MAX_TIMEOUT_MS, 5000),
    NUMBER_KEY(struct limits, max_concurrent, 1, 1000000, 8),
    { .name = "on_overflow", .read = read_overflow, .offset = offsetof(struct limits, truncate) },
    { 0 },
};

/* A written 0 is refused, since it could mean "nothing" as well as "no limit". */
static const struct key budget_keys[] = {
    NUMBER_KEY(struct budget_settings, calls, 1, MAX_AMOUNT, 0),
    NUMBER_KEY(struct budget_settings, rows, 1, MAX_AMOUNT, 0),
    NUMBER_KEY(struct budget_settings, bytes, 1, MAX_AMOUNT, 0),
    NUMBER_KEY(struct budget_settings, time_ms, 1, MAX_AMOUNT, 0),
    { 0 },
};

static bool has_room_for_secrets(struct loader *loader, const config_setting_t *setting,
                                 const struct agent_settings *agent)
{
    return agent->verifier_count + item_count(setting) <= MAX_AGENT_SECRETS ||
           load_fail(loader, setting, "an agent can have at most %d secrets", MAX_AGENT_SECRETS);
}

static bool read_password_hashes(struct loader *loader, const struct key *key,
                                 const config_setting_t *setting, void *field)
{
    struct agent_settings *agent = field;

    if (!has_room_for_secrets(loader, setting, agent))
        return false;
    for (size_t i = 0; i < item_count(setting); i++) {
        const config_setting_t *item = item_at(setting, i);
        if (!verifier_parse(text_of(config_setting_get_string(item)),
                            &agent->verifiers[agent->verifier_count++]))
            return load_fail(loader, item, "'%s' takes a value that 'readgate secret' printed",
                             key->name);
    }
    return true;
}

static bool read_password_envs(struct loader *loader, const struct key *key,
                               const config_setting_t *setting, void *field)
{
    struct agent_settings *agent = field;
    struct rg_name *variables = item_array(loader, setting, sizeof *variables);

    (void)key;
    if (variables == NULL || !has_room_for_secrets(loader, setting, agent))
        return false;
    agent->password_envs = variables;
    agent->password_env_count = item_count(setting);
    for (size_t i = 0; i < agent->password_env_count; i++) {
        if (!variable_value(loader, item_at(setting, i), &variables[i]))
            return false;
    }
    return true;
}

static bool read_agent_roles(struct loader *loader, const struct key *key,
                             const config_setting_t *setting, void *field)
{
    struct agent_settings *agent = field;
    const struct role_settings **roles = item_array(loader, setting, sizeof(void *));
    const struct rg_name *names = NULL;

    if (roles == NULL || !name_values(loader, setting, &names, &agent->role_count))
        return false;
    if (agent->role_count == 0)
        return load_fail(loader, setting, "'%s' needs at least one role", key->name);
    agent->roles = roles;
    for (size_t i = 0; i < agent->role_count; i++) {
        roles[i] = find_name(loader, names[i], &loader->roles, "role");
        if (roles[i] == NULL)
            return false;
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (roles[earlier]->datasource == roles[i]->datasource)
                return load_fail_at(loader, names[i].origin,
                                    "roles '%s' and '%s' are both on datasource '%s', and an "
                                    "agent can have only one on each",
                                    names[earlier].name, names[i].name, roles[i]->datasource->id);
        }
    }
    return true;
}

static bool read_attribute(struct loader *loader, const config_setting_t *setting,
                           struct rg_attribute *attribute)
{
    const char *name = config_setting_name(setting);

    if (text_equal_ignoring_case(text_of(name), TEXT("agent")))
        return load_fail(loader, setting, ":agent is always the agent's name");
    if (strpbrk(name, "-*") != NULL)
        return load_fail(loader, setting, "SQL could not name attribute '%s': use '_'", name);
    attribute->name = arena_string(loader->arena, text_of(name));
    switch (config_setting_type(setting)) {
    case CONFIG_TYPE_INT64:
        attribute->number = config_setting_get_int64(setting);
        return true;
    case CONFIG_TYPE_BOOL:
        attribute->number = config_setting_get_bool(setting);
        return true;
    case CONFIG_TYPE_STRING:
        attribute->text =
            config_setting_get_string(setting)[0] == '\0' ? "" : text_value(loader, setting);
        return attribute->text != NULL;
    default:
        return load_fail(loader, setting, "attribute '%s' takes one string or whole number", name);
    }
}

static bool read_attributes(struct loader *loader, const struct key *key,
                            const config_setting_t *setting, void *field)
{
    struct rg_identity *identity = field;

    if (setting == NULL)
        return true;
    if (!config_setting_is_group(setting))
        return load_fail(loader, setting, "'%s' is written { region = \"eu\"; }", key->name);
    identity->attribute_count = (size_t)config_setting_length(setting);

    struct rg_attribute *attributes =
        ARENA_ARRAY(loader->arena, struct rg_attribute, identity->attribute_count);
    identity->attributes = attributes;
    for (unsigned i = 0; attributes != NULL && i < identity->attribute_count; i++) {
        if (!read_attribute(loader, config_setting_get_elem(setting, i), &attributes[i]))
            return false;
    }
    return !loader->arena->failed || error_out_of_memory(loader->error);
}

#define FIELD(name) offsetof(struct agent_settings, name)
#define SUBGROUP(field, table)                                                         \
    {                                                                                  \
        .name = #field, .read = read_subgroup, .offset = FIELD(field), .keys = (table) \
    }

static const struct key agent_keys[] = {
    { .name = "name", .read = read_login_name, .offset = FIELD(identity.agent), .required = true },
    { .name = "password_hash", .read = read_password_hashes },
    { .name = "password_env", .read = read_password_envs },
    { .name = "roles", .read = read_agent_roles, .required = true },
    { .name = "attributes", .read = read_attributes, .offset = FIELD(identity) },
    SUBGROUP(limits, limit_keys),
    SUBGROUP(run_budget, budget_keys),
    SUBGROUP(hourly_budget, budget_keys),
    { 0 },
};

bool read_agents(struct loader *loader, const struct key *key, const config_setting_t *setting,
                 void *field)
{
    struct settings *settings = field;
    struct agent_settings *agents = item_array(loader, setting, sizeof *agents);

    (void)key;
    settings->agents = agents;
    settings->agent_count = item_count(setting);
    for (size_t i = 0; agents != NULL && i < settings->agent_count; i++) {
        const config_setting_t *group = item_at(setting, i);
        struct agent_settings *agent = &agents[i];

        agent->origin = config_setting_source_line(group);
        if (!read_group(loader, group, "an agent", agent_keys, agent) ||
            !define_name(loader, group, &loader->agents, "an agent", agent->identity.agent, agent))
            return false;
        if (agent->verifier_count + agent->password_env_count == 0)
            return load_fail(loader, group,
                             "agent '%s' needs 'password_hash' (see 'readgate secret') or "
                             "'password_env'",
                             agent->identity.agent);
    }
    return agents != NULL;
}
