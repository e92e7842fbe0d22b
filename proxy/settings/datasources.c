/* datasources.c: the `datasources` list. */
#include "common/error.h"
#include "proxy/settings/address.h"
#include "proxy/settings/loader.h"
#include "proxy/settings/same_file.h"

enum {
    MAX_HOSTS = 64,
    DAY_S = 24 * 60 * 60,
};

static bool read_hosts(struct loader *loader, const struct key *key,
                       const config_setting_t *setting, void *field)
{
    struct datasource_settings *datasource = field;

    if (setting != NULL && (item_count(setting) == 0 || item_count(setting) > MAX_HOSTS))
        return load_fail(loader, setting, "'%s' takes from 1 to %d addresses", key->name,
                         MAX_HOSTS);
    return address_values(loader, setting, MYSQL_STANDARD_PORT, &datasource->hosts,
                          &datasource->host_count);
}

static bool read_tls(struct loader *loader, const struct key *key, const config_setting_t *setting,
                     void *field)
{
    static const char *const choices[] = { "verify", "off", NULL };
    static const enum upstream_tls modes[] = { UPSTREAM_TLS_VERIFY, UPSTREAM_TLS_OFF };
    size_t choice = 0;

    (void)key;
    if (setting == NULL)
        return true;
    if (!choice_value(loader, setting, choices, &choice))
        return false;
    *(enum upstream_tls *)field = modes[choice];
    return true;
}

static bool read_password_file(struct loader *loader, const struct key *key,
                               const config_setting_t *setting, void *field)
{
    struct rg_name *file = field;

    file->origin = setting != NULL ? config_setting_source_line(setting) : 0;
    return read_path(loader, key, setting, &file->name);
}

#define FIELD(name) offsetof(struct datasource_settings, name)

/* Those after `hosts` are only for a server. */
static const struct key datasource_keys[] = {
    { .name = "id", .read = read_login_name, .offset = FIELD(id), .required = true },
    { .name = "sqlite", .read = read_path, .offset = FIELD(sqlite) },
    NUMBER_KEY(struct datasource_settings, catalog_refresh_s, 0, DAY_S, 30),
    { .name = "hosts", .read = read_hosts },
    { .name = "user", .read = read_text, .offset = FIELD(user) },
    { .name = "password_env", .read = read_variable, .offset = FIELD(password_env) },
    { .name = "password_file", .read = read_password_file, .offset = FIELD(password_file) },
    { .name = "url_env", .read = read_variable, .offset = FIELD(url_env) },
    { .name = "tls", .read = read_tls, .offset = FIELD(tls) },
    { .name = "tls_ca", .read = read_path, .offset = FIELD(tls_ca) },
    NUMBER_KEY(struct datasource_settings, pool_size, 1, 4096, 16),
    NUMBER_KEY(struct datasource_settings, connect_timeout_ms, 1, 600000,
               DEFAULT_CONNECT_TIMEOUT_MS),
    NUMBER_KEY(struct datasource_settings, max_lag_s, 0, DAY_S, 0),
    { 0 },
};

static bool check_server(struct loader *loader, const config_setting_t *group,
                         const struct datasource_settings *datasource)
{
    bool has_password = datasource->password_env.name != NULL;
    bool has_file = datasource->password_file.name != NULL;
    bool has_login = datasource->host_count > 0 || datasource->user != NULL;

    if (datasource->url_env.name != NULL && (has_login || has_password || has_file))
        return load_fail(loader, group,
                         "'url_env' stands for 'hosts', 'user' and the password: give it or "
                         "them, not both");
    if (datasource->url_env.name == NULL &&
        (datasource->host_count == 0 || datasource->user == NULL))
        return load_fail(loader, group,
                         "datasource '%s' needs 'hosts' and 'user', or 'url_env', or 'sqlite'",
                         datasource->id);
    if (has_password && has_file)
        return load_fail(loader, group, "give 'password_env' or 'password_file', not both");
    if (datasource->tls == UPSTREAM_TLS_OFF && datasource->tls_ca != NULL)
        return load_fail(loader, group, "'tls_ca' has no use with tls = \"off\"");
    return true;
}

static bool check_sqlite(struct loader *loader, const config_setting_t *group,
                         const struct datasource_settings *datasource)
{
    bool for_server = false;

    for (const struct key *key = datasource_keys; key->name != NULL; key++) {
        const config_setting_t *member = config_setting_get_member(group, key->name);
        for_server |= key->read == read_hosts;
        if (for_server && member != NULL)
            return load_fail(loader, member, "'%s' does not apply to a SQLite datasource",
                             key->name);
    }
    if (is_same_file(datasource->sqlite, loader->settings->audit.path))
        return load_fail(loader, config_setting_get_member(group, "sqlite"),
                         "%s is the audit store, which cannot be a datasource", datasource->sqlite);
    return true;
}

bool read_datasources(struct loader *loader, const struct key *key, const config_setting_t *setting,
                      void *field)
{
    struct settings *settings = field;
    struct datasource_settings *datasources = item_array(loader, setting, sizeof *datasources);

    (void)key;
    settings->datasources = datasources;
    settings->datasource_count = item_count(setting);
    for (size_t i = 0; datasources != NULL && i < settings->datasource_count; i++) {
        const config_setting_t *group = item_at(setting, i);
        struct datasource_settings *datasource = &datasources[i];

        datasource->origin = config_setting_source_line(group);
        if (!read_group(loader, group, "a datasource", datasource_keys, datasource) ||
            !define_name(loader, group, &loader->datasources, "a datasource", datasource->id,
                         datasource))
            return false;
        if (datasource->sqlite != NULL ? !check_sqlite(loader, group, datasource)
                                       : !check_server(loader, group, datasource))
            return false;
    }
    return datasources != NULL;
}

static const char *copy_string(struct arena *arena, const char *string)
{
    return arena_string(arena, text_of(string));
}

bool datasource_copy(struct datasource_settings *copy, const struct datasource_settings *original,
                     struct arena *arena)
{
    struct address *hosts = ARENA_ARRAY(arena, struct address, original->host_count);

    *copy = *original;
    copy->id = copy_string(arena, original->id);
    copy->sqlite = copy_string(arena, original->sqlite);
    copy->user = copy_string(arena, original->user);
    copy->password = copy_string(arena, original->password);
    copy->tls_ca = copy_string(arena, original->tls_ca);
    copy->password_env = copy->password_file = copy->url_env = (struct rg_name){ 0 };
    copy->hosts = hosts;
    for (size_t i = 0; hosts != NULL && i < original->host_count; i++) {
        hosts[i] = original->hosts[i];
        hosts[i].text = copy_string(arena, hosts[i].text);
        hosts[i].host = copy_string(arena, hosts[i].host);
        hosts[i].path = copy_string(arena, hosts[i].path);
    }
    return !arena->failed;
}

static bool same_string(const char *a, const char *b)
{
    return text_equal(text_of(a), text_of(b));
}

bool datasource_equal(const struct datasource_settings *a, const struct datasource_settings *b)
{
    return same_string(a->id, b->id) && same_string(a->sqlite, b->sqlite) &&
           addresses_equal(a->hosts, a->host_count, b->hosts, b->host_count) &&
           same_string(a->user, b->user) && same_string(a->password, b->password) &&
           a->tls == b->tls && same_string(a->tls_ca, b->tls_ca) && a->pool_size == b->pool_size &&
           a->connect_timeout_ms == b->connect_timeout_ms && a->max_lag_s == b->max_lag_s;
}

bool datasources_overlap(const struct datasource_settings *a, const struct datasource_settings *b)
{
    for (size_t in_a = 0; in_a < a->host_count; in_a++) {
        for (size_t in_b = 0; in_b < b->host_count; in_b++) {
            if (address_equal(&a->hosts[in_a], &b->hosts[in_b]))
                return true;
        }
    }
    return a->sqlite != NULL && same_string(a->sqlite, b->sqlite);
}
