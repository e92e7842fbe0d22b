/* environment.c: the values that a configuration only points to: passwords, secrets and keys. */
#include <stdlib.h>

#include "common/error.h"
#include "proxy/settings/loader.h"
#include "proxy/settings/secret.h"
#include "proxy/settings/text_file.h"
#include "proxy/settings/url.h"

enum {
    MAX_PASSWORD_FILE_BYTES = 4096
};

static const char *variable_content(struct loader *loader, struct rg_name variable)
{
    const char *value = getenv(variable.name);

    if (value == NULL)
        load_fail_at(loader, variable.origin, "the environment variable %s is not set",
                     variable.name);
    else if ((value = arena_string(loader->arena, text_of(value))) == NULL)
        error_out_of_memory(loader->error);
    return value;
}

static const char *secret_content(struct loader *loader, struct rg_name variable)
{
    const char *value = variable_content(loader, variable);

    if (value == NULL || value[0] != '\0')
        return value;
    load_fail_at(loader, variable.origin, "the environment variable %s is empty", variable.name);
    return NULL;
}

/* Without the line end that editors and `echo` add. */
static const char *file_content(struct loader *loader, struct rg_name path)
{
    struct buffer text = { 0 };
    const char *problem = text_file_load(path.name, MAX_PASSWORD_FILE_BYTES, &text);
    const char *content = NULL;

    while (text.len > 0 && (text.data[text.len - 1] == '\n' || text.data[text.len - 1] == '\r'))
        text.len--;
    if (problem != NULL)
        load_fail_at(loader, path.origin, "cannot read %s: %s", path.name, problem);
    else if ((content = arena_string(loader->arena, buffer_text(&text))) == NULL)
        error_out_of_memory(loader->error);
    buffer_free(&text);
    return content;
}

static bool read_url(struct loader *loader, struct datasource_settings *datasource)
{
    const struct datasource_settings written = *datasource;
    const char *url = secret_content(loader, written.url_env);
    const char *schema = NULL;

    if (url == NULL)
        return false;

    const char *problem = url_parse(url, datasource, &schema, loader->arena);
    if (problem == NULL && datasource->sqlite != NULL)
        problem = "'url_env' is for servers; name a SQLite file with 'sqlite'";
    if (problem != NULL)
        return load_fail_at(loader, written.url_env.origin, "%s is wrong: %s", written.url_env.name,
                            problem);
    /* The environment cannot weaken what the file asks for. */
    if (written.tls != UPSTREAM_TLS_DEFAULT || written.tls_ca != NULL) {
        datasource->tls = written.tls;
        datasource->tls_ca = written.tls_ca != NULL ? written.tls_ca : datasource->tls_ca;
    }
    return true;
}

bool read_datasource_secrets(struct loader *loader, struct datasource_settings *datasource)
{
    if (datasource->url_env.name != NULL)
        return read_url(loader, datasource);
    if (datasource->password_env.name != NULL)
        datasource->password = variable_content(loader, datasource->password_env);
    else if (datasource->password_file.name != NULL)
        datasource->password = file_content(loader, datasource->password_file);
    else
        datasource->password = "";
    return datasource->password != NULL;
}

static bool has_hash_mask(const struct rg_role *role)
{
    for (size_t i = 0; i < role->table_count; i++) {
        for (size_t mask = 0; mask < role->tables[i].mask_count; mask++) {
            if (role->tables[i].masks[mask].kind == RG_MASK_HASH)
                return true;
        }
    }
    return false;
}

bool read_mask_key(struct loader *loader, struct role_settings *role)
{
    if (role->mask_key_env.name == NULL || !has_hash_mask(&role->role))
        return true;
    role->role.mask_key = secret_content(loader, role->mask_key_env);
    return role->role.mask_key != NULL;
}

bool read_agent_secrets(struct loader *loader, struct agent_settings *agent)
{
    for (size_t i = 0; i < agent->password_env_count; i++) {
        const char *secret = secret_content(loader, agent->password_envs[i]);
        if (secret == NULL)
            return false;
        agent->verifiers[agent->verifier_count++] = verifier_of_secret(text_of(secret));
    }
    return true;
}
