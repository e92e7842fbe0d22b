/* settings.c: the top level of a configuration, and the ways to load one. */
#include "proxy/settings/settings.h"

#include <errno.h>
#include <limits.h>
#include <readgate/plugin.h>
#include <stdlib.h>

#include "common/error.h"
#include "proxy/settings/address.h"
#include "proxy/settings/loader.h"
#include "proxy/settings/text_file.h"

enum {
    KIBIBYTE = 1024,
    MEBIBYTE = 1024 * 1024,
    MAX_FILE_BYTES = 64 * MEBIBYTE,
    MAX_LISTENERS = 16,
};

struct owned_settings {
    struct settings settings;
    struct arena arena;
};

/* Who the settings are for, and so which secrets must be in the environment. */
struct purpose {
    bool needs_secrets;
    const char *agent; /* NULL for all */
};

bool settings_error(const struct settings *settings, rg_origin line, struct rg_error *error,
                    const char *format, ...)
{
    struct rg_error cause;
    va_list arguments;

    va_start(arguments, format);
    error_set_list(&cause, RG_BAD_CONFIGURATION, format, arguments);
    va_end(arguments);
    if (settings->path == NULL)
        *error = cause;
    else if (line == 0)
        error_set(error, cause.code, "%s: %s", settings->path, cause.message);
    else
        error_set(error, cause.code, "%s:%u: %s", settings->path, line, cause.message);
    return false;
}

static const struct key tls_keys[] = {
    { .name = "certificate",
      .read = read_path,
      .offset = offsetof(struct listener_tls, certificate),
      .required = true },
    { .name = "key",
      .read = read_path,
      .offset = offsetof(struct listener_tls, key),
      .required = true },
    { 0 },
};

static bool read_tls(struct loader *loader, const struct key *key, const config_setting_t *setting,
                     void *field)
{
    struct listener_tls *tls = field;

    if (setting == NULL)
        return true;
    tls->origin = config_setting_source_line(setting);
    if (config_setting_is_group(setting))
        return read_group(loader, setting, "'tls'", tls_keys, tls);
    tls->off = text_equal_ignoring_case(text_of(config_setting_get_string(setting)), TEXT("off"));
    return tls->off ||
           load_fail(loader, setting, "'%s' takes \"off\" or { certificate = ...; key = ...; }",
                     key->name);
}

static bool read_listeners(struct loader *loader, const config_setting_t *setting,
                           const struct address **addresses, size_t *count)
{
    const struct listener_tls *tls = &loader->settings->tls;

    if (!address_values(loader, setting, 0, addresses, count))
        return false;
    for (size_t i = 0; i < *count; i++) {
        if (!(*addresses)[i].local && tls->certificate == NULL && !tls->off)
            return load_fail(loader, item_at(setting, i),
                             "%s is not a loopback address, so it needs tls = { certificate = "
                             "...; key = ...; }, or else tls = \"off\"",
                             (*addresses)[i].text);
    }
    return true;
}

static bool read_listen(struct loader *loader, const struct key *key,
                        const config_setting_t *setting, void *field)
{
    static const struct address standard = {
        .text = "127.0.0.1:4406", .host = "127.0.0.1", .port = 4406, .local = true
    };
    struct settings *settings = field;

    if (setting == NULL) {
        settings->listen = &standard;
        settings->listen_count = 1;
        return true;
    }
    if (item_count(setting) > MAX_LISTENERS)
        return load_fail(loader, setting, "'%s' takes at most %d addresses", key->name,
                         MAX_LISTENERS);
    if (item_count(setting) == 0 && settings->http == NULL)
        return load_fail(loader, setting, "'%s' can be empty only if there is 'http'", key->name);
    return read_listeners(loader, setting, &settings->listen, &settings->listen_count);
}

static bool read_http(struct loader *loader, const struct key *key, const config_setting_t *setting,
                      void *field)
{
    const struct address **http = field;
    size_t count = 0;

    if (setting == NULL)
        return true;
    if (item_count(setting) == 1 && !read_listeners(loader, setting, http, &count))
        return false;
    return (count == 1 && (*http)->host != NULL) ||
           load_fail(loader, setting, "'%s' takes one \"host:port\"", key->name);
}

static bool read_http_hosts(struct loader *loader, const struct key *key,
                            const config_setting_t *setting, void *field)
{
    struct settings *settings = field;
    struct address *hosts = item_array(loader, setting, sizeof *hosts);

    settings->http_hosts = hosts;
    settings->http_host_count = item_count(setting);
    for (size_t i = 0; hosts != NULL && i < settings->http_host_count; i++) {
        const char *text = text_value(loader, item_at(setting, i));
        if (text == NULL)
            return false;
        if (!address_parse_site(&hosts[i], text, loader->arena))
            return load_fail(loader, item_at(setting, i),
                             "'%s' takes names such as \"gateway.example.com\", without a scheme, "
                             "path or wildcard",
                             key->name);
    }
    return hosts != NULL;
}

static const struct key audit_keys[] = {
    { .name = "path",
      .read = read_path,
      .offset = offsetof(struct audit_settings, path),
      .fallback_text = "audit.db" },
    { .name = "results", .read = read_flag, .offset = offsetof(struct audit_settings, results) },
    NUMBER_KEY(struct audit_settings, max_result_bytes, 1, MEBIBYTE, 65536),
    NUMBER_KEY(struct audit_settings, max_age_days, 0, 36500, 0),
    NUMBER_KEY(struct audit_settings, max_size_mb, 0, 1000000000, 0),
    { 0 },
};

#define FIELD(name) offsetof(struct settings, name)

static const struct key top_keys[] = {
    { .name = "tls", .read = read_tls, .offset = FIELD(tls) },
    { .name = "http", .read = read_http, .offset = FIELD(http) },
    { .name = "listen", .read = read_listen },
    { .name = "http_hosts", .read = read_http_hosts },
    NUMBER_KEY(struct settings, workers, 1, 64, 1),
    NUMBER_KEY(struct settings, max_connections, 1, 1000000, 1024),
    NUMBER_KEY(struct settings, max_request_bytes, KIBIBYTE, RG_MAX_SQL_BYTES,
               (uint64_t)4 * MEBIBYTE),
    NUMBER_KEY(struct settings, drain_timeout_ms, 0, 3600000, 10000),
    { .name = "plugin", .read = read_path, .offset = FIELD(plugin) },
    { .name = "audit", .read = read_subgroup, .offset = FIELD(audit), .keys = audit_keys },
    { .name = "mask_key_env", .read = read_variable, .offset = FIELD(mask_key_env) },
    { .name = "datasources", .read = read_datasources, .required = true },
    { .name = "roles", .read = read_roles, .required = true },
    { .name = "agents", .read = read_agents, .required = true },
    { 0 },
};

/* Nothing listens for one agent, so the listeners go too, with a key that it may not read. */
static bool keep_one_agent(struct loader *loader, const char *name)
{
    struct settings *settings = loader->settings;
    struct agent_settings *agent =
        find_name(loader, (struct rg_name){ name, 0 }, &loader->agents, "agent");

    if (agent == NULL)
        return false;

    size_t count = agent->role_count;
    struct datasource_settings *datasources =
        ARENA_ARRAY(loader->arena, struct datasource_settings, count);
    struct role_settings *roles = ARENA_ARRAY(loader->arena, struct role_settings, count);
    const struct role_settings **agent_roles = arena_array(loader->arena, count, sizeof(void *));
    if (loader->arena->failed)
        return error_out_of_memory(loader->error);
    for (size_t i = 0; i < count; i++) {
        roles[i] = *agent->roles[i];
        datasources[i] = *roles[i].datasource;
        roles[i].datasource = &datasources[i];
        agent_roles[i] = &roles[i];
    }
    agent->roles = agent_roles;
    agent->password_env_count = 0;
    settings->datasources = datasources;
    settings->datasource_count = count;
    settings->roles = roles;
    settings->role_count = count;
    settings->agents = agent;
    settings->agent_count = 1;
    settings->listen_count = 0;
    settings->http = NULL;
    settings->tls = (struct listener_tls){ 0 };
    return true;
}

/* The arrays are const only to those who get the finished settings. */
static bool read_secrets(struct loader *loader)
{
    const struct settings *settings = loader->settings;

    for (size_t i = 0; i < settings->datasource_count; i++) {
        if (!read_datasource_secrets(loader,
                                     (struct datasource_settings *)&settings->datasources[i]))
            return false;
    }
    for (size_t i = 0; i < settings->role_count; i++) {
        if (!read_mask_key(loader, (struct role_settings *)&settings->roles[i]))
            return false;
    }
    for (size_t i = 0; i < settings->agent_count; i++) {
        if (!read_agent_secrets(loader, (struct agent_settings *)&settings->agents[i]))
            return false;
    }
    return true;
}

static bool find_folder(struct loader *loader)
{
    const char *path = loader->settings->path;
    const char *slash = path != NULL ? strrchr(path, '/') : NULL;
    const char *folder =
        slash != NULL ? arena_printf(loader->arena, "%.*s/", (int)(slash - path), path) : ".";
    char absolute[PATH_MAX];

    if (folder != NULL && realpath(folder, absolute) == NULL)
        return load_fail_at(loader, 0, "cannot find %s: %s", folder, strerrordesc_np(errno));
    loader->folder = folder != NULL ? arena_string(loader->arena, text_of(absolute)) : NULL;
    return !loader->arena->failed || error_out_of_memory(loader->error);
}

static bool read_all(struct loader *loader, struct rg_text text, struct purpose purpose)
{
    config_t config = { 0 };
    bool read = find_folder(loader) && parse_configuration(loader, text, &config) &&
                read_group(loader, config_root_setting(&config), "the configuration", top_keys,
                           loader->settings) &&
                (purpose.agent == NULL || keep_one_agent(loader, purpose.agent)) &&
                (!purpose.needs_secrets || read_secrets(loader));

    if (config.root != NULL)
        config_destroy(&config);
    map_free(&loader->datasources);
    map_free(&loader->roles);
    map_free(&loader->agents);
    return read;
}

static struct settings *parse(const char *path, struct rg_text text, struct purpose purpose,
                              struct rg_error *error)
{
    struct owned_settings *owned = calloc(1, sizeof *owned);

    if (owned == NULL) {
        error_out_of_memory(error);
        return NULL;
    }

    struct loader loader = { .settings = &owned->settings, .arena = &owned->arena, .error = error };
    owned->settings.path = arena_string(&owned->arena, text_of(path));
    if (read_all(&loader, text, purpose) && !owned->arena.failed)
        return &owned->settings;
    if (owned->arena.failed)
        error_out_of_memory(error);
    settings_free(&owned->settings);
    return NULL;
}

static struct settings *load(const char *path, struct purpose purpose, struct rg_error *error)
{
    struct buffer text = { 0 };
    const char *problem = text_file_load(path, MAX_FILE_BYTES, &text);
    struct settings *settings = NULL;

    if (text.failed)
        error_out_of_memory(error);
    else if (problem != NULL)
        error_set(error, RG_BAD_CONFIGURATION, "cannot read %s: %s", path, problem);
    else
        settings = parse(path, buffer_text(&text), purpose, error);
    buffer_free(&text);
    return settings;
}

struct settings *settings_load(const char *path, struct rg_error *error)
{
    return load(path, (struct purpose){ .needs_secrets = true }, error);
}

struct settings *settings_load_agent(const char *path, const char *agent, struct rg_error *error)
{
    return load(path, (struct purpose){ .needs_secrets = true, .agent = agent }, error);
}

struct settings *settings_load_without_secrets(const char *path, struct rg_error *error)
{
    return load(path, (struct purpose){ .needs_secrets = false }, error);
}

struct settings *settings_parse_agent(struct rg_text text, const char *agent,
                                      struct rg_error *error)
{
    return parse(NULL, text, (struct purpose){ .needs_secrets = true, .agent = agent }, error);
}

void settings_free(struct settings *settings)
{
    if (settings == NULL)
        return;

    struct owned_settings *owned = CONTAINER_OF(settings, struct owned_settings, settings);
    if (settings->known_catalog != NULL)
        settings->release_catalog(settings->known_catalog);
    arena_free(&owned->arena);
    free(owned);
}

static bool audit_equal(const struct audit_settings *a, const struct audit_settings *b)
{
    return strcmp(a->path, b->path) == 0 && a->results == b->results &&
           a->max_result_bytes == b->max_result_bytes && a->max_age_days == b->max_age_days &&
           a->max_size_mb == b->max_size_mb;
}

const char *settings_restart_key(const struct settings *running, const struct settings *wanted)
{
    if (!addresses_equal(running->listen, running->listen_count, wanted->listen,
                         wanted->listen_count))
        return "listen";
    if (!addresses_equal(running->http, running->http != NULL, wanted->http, wanted->http != NULL))
        return "http";
    if ((running->tls.certificate != NULL) != (wanted->tls.certificate != NULL))
        return "tls";
    if (running->workers != wanted->workers)
        return "workers";
    if (running->max_request_bytes != wanted->max_request_bytes)
        return "max_request_bytes";
    if (!text_equal(text_of(running->plugin), text_of(wanted->plugin)))
        return "plugin";
    return audit_equal(&running->audit, &wanted->audit) ? NULL : "audit";
}

bool settings_have_listeners(const struct settings *settings)
{
    return settings->listen_count > 0 || settings->http != NULL;
}
