/* roles.c: the `roles` list. What a rule means is for the plugin to judge. */
#include "common/mask_names.h"
#include "proxy/settings/loader.h"

static bool read_mask_kind(struct loader *loader, const struct key *key,
                           const config_setting_t *setting, void *field)
{
    size_t choice = 0;

    (void)key;
    if (!choice_value(loader, setting, &mask_names[RG_MASK_NONE + 1], &choice))
        return false;
    *(enum rg_mask *)field = (enum rg_mask)(RG_MASK_NONE + 1 + choice);
    return true;
}

#define REQUIRED_TEXT(type, field)                                                           \
    {                                                                                        \
        .name = #field, .read = read_text, .offset = offsetof(type, field), .required = true \
    }

static const struct key mask_keys[] = {
    REQUIRED_TEXT(struct rg_mask_rule, column),
    { .name = "kind",
      .read = read_mask_kind,
      .offset = offsetof(struct rg_mask_rule, kind),
      .required = true },
    { 0 },
};

static bool read_masks(struct loader *loader, const struct key *key,
                       const config_setting_t *setting, void *field)
{
    struct rg_table_rule *rule = field;
    struct rg_mask_rule *masks = item_array(loader, setting, sizeof *masks);

    (void)key;
    rule->masks = masks;
    rule->mask_count = item_count(setting);
    for (size_t i = 0; masks != NULL && i < rule->mask_count; i++) {
        masks[i].origin = config_setting_source_line(item_at(setting, i));
        if (!read_group(loader, item_at(setting, i), "a mask", mask_keys, &masks[i]))
            return false;
    }
    return masks != NULL;
}

static bool read_columns(struct loader *loader, const struct key *key,
                         const config_setting_t *setting, void *field)
{
    struct rg_table_rule *rule = field;

    if (!name_values(loader, setting, &rule->columns, &rule->column_count))
        return false;
    if (rule->column_count == 1 && strcmp(rule->columns[0].name, "*") == 0)
        return load_fail(loader, setting,
                         "'%s' must list each column, so that one that is added later stays "
                         "hidden; 'readgate init' writes the lists",
                         key->name);
    return true;
}

static bool read_allowed_indexes(struct loader *loader, const struct key *key,
                                 const config_setting_t *setting, void *field)
{
    struct rg_table_rule *rule = field;

    (void)key;
    return name_values(loader, setting, &rule->allowed_indexes, &rule->allowed_index_count);
}

static bool read_filter(struct loader *loader, const struct key *key,
                        const config_setting_t *setting, void *field)
{
    struct rg_table_rule *rule = field;

    rule->filter_origin = setting != NULL ? config_setting_source_line(setting) : 0;
    return read_text(loader, key, setting, &rule->filter);
}

static const struct key table_keys[] = {
    REQUIRED_TEXT(struct rg_table_rule, schema),
    REQUIRED_TEXT(struct rg_table_rule, table),
    { .name = "columns", .read = read_columns, .required = true },
    { .name = "masks", .read = read_masks },
    { .name = "filter", .read = read_filter },
    { .name = "allow_indexes", .read = read_allowed_indexes },
    { 0 },
};

static bool read_tables(struct loader *loader, const struct key *key,
                        const config_setting_t *setting, void *field)
{
    struct rg_role *role = field;
    struct rg_table_rule *tables = item_array(loader, setting, sizeof *tables);

    (void)key;
    role->tables = tables;
    role->table_count = item_count(setting);
    for (size_t i = 0; tables != NULL && i < role->table_count; i++) {
        tables[i].origin = config_setting_source_line(item_at(setting, i));
        if (!read_group(loader, item_at(setting, i), "a table", table_keys, &tables[i]))
            return false;
    }
    return tables != NULL;
}

static bool read_view_sql(struct loader *loader, const struct key *key,
                          const config_setting_t *setting, void *field)
{
    struct rg_view_rule *rule = field;

    rule->origin = config_setting_source_line(setting);
    return read_text(loader, key, setting, &rule->sql);
}

static const struct key view_keys[] = {
    REQUIRED_TEXT(struct rg_view_rule, schema),
    REQUIRED_TEXT(struct rg_view_rule, view),
    { .name = "sql", .read = read_view_sql, .required = true },
    { 0 },
};

static bool read_views(struct loader *loader, const struct key *key,
                       const config_setting_t *setting, void *field)
{
    struct rg_role *role = field;
    struct rg_view_rule *views = item_array(loader, setting, sizeof *views);

    (void)key;
    role->views = views;
    role->view_count = item_count(setting);
    for (size_t i = 0; views != NULL && i < role->view_count; i++) {
        if (!read_group(loader, item_at(setting, i), "a view", view_keys, &views[i]))
            return false;
    }
    return views != NULL;
}

static bool read_allowed_functions(struct loader *loader, const struct key *key,
                                   const config_setting_t *setting, void *field)
{
    struct rg_role *role = field;

    (void)key;
    return name_values(loader, setting, &role->allowed_functions, &role->allowed_function_count);
}

static bool read_denied_functions(struct loader *loader, const struct key *key,
                                  const config_setting_t *setting, void *field)
{
    struct rg_role *role = field;

    (void)key;
    return name_values(loader, setting, &role->denied_functions, &role->denied_function_count);
}

static bool read_profile(struct loader *loader, const struct key *key,
                         const config_setting_t *setting, void *field)
{
    static const char *const choices[] = {
        [RG_PROFILE_STANDARD] = "standard", [RG_PROFILE_STRICT] = "strict", NULL
    };
    size_t choice = RG_PROFILE_STANDARD;

    (void)key;
    if (setting != NULL && !choice_value(loader, setting, choices, &choice))
        return false;
    *(enum rg_profile *)field = (enum rg_profile)choice;
    return true;
}

static bool read_role_datasource(struct loader *loader, const struct key *key,
                                 const config_setting_t *setting, void *field)
{
    const struct datasource_settings **datasource = field;
    struct rg_name id = { text_value(loader, setting), config_setting_source_line(setting) };

    *datasource = id.name != NULL ? find_name(loader, id, &loader->datasources, key->name) : NULL;
    return *datasource != NULL;
}

#define FIELD(name) offsetof(struct role_settings, name)

static const struct key role_keys[] = {
    { .name = "name", .read = read_text, .offset = FIELD(role.name), .required = true },
    { .name = "datasource",
      .read = read_role_datasource,
      .offset = FIELD(datasource),
      .required = true },
    { .name = "profile", .read = read_profile, .offset = FIELD(role.profile) },
    { .name = "tables", .read = read_tables, .offset = FIELD(role) },
    { .name = "views", .read = read_views, .offset = FIELD(role) },
    { .name = "allow_functions", .read = read_allowed_functions, .offset = FIELD(role) },
    { .name = "deny_functions", .read = read_denied_functions, .offset = FIELD(role) },
    { .name = "explain", .read = read_flag, .offset = FIELD(role.explain) },
    { .name = "mask_key_env", .read = read_variable, .offset = FIELD(mask_key_env) },
    { 0 },
};

bool read_roles(struct loader *loader, const struct key *key, const config_setting_t *setting,
                void *field)
{
    struct settings *settings = field;
    struct role_settings *roles = item_array(loader, setting, sizeof *roles);

    (void)key;
    settings->roles = roles;
    settings->role_count = item_count(setting);
    for (size_t i = 0; roles != NULL && i < settings->role_count; i++) {
        const config_setting_t *group = item_at(setting, i);

        roles[i].role.origin = config_setting_source_line(group);
        roles[i].mask_key_env = settings->mask_key_env;
        if (!read_group(loader, group, "a role", role_keys, &roles[i]) ||
            !define_name(loader, group, &loader->roles, "a role", roles[i].role.name, &roles[i]))
            return false;
    }
    return roles != NULL;
}
