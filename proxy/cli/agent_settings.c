/* agent_settings.c: the settings of the commands that act as one agent. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/error.h"
#include "proxy/cli/cli.h"
#include "proxy/starter/starter.h"

static bool make_folders(char *path, struct rg_error *error)
{
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
            return error_set(error, RG_AUDIT_UNAVAILABLE,
                             "cannot make the folder %s for the audit store: %s", path,
                             strerrordesc_np(errno));
        *slash = '/';
    }
    return true;
}

bool cli_state_audit_path(struct buffer *path, struct rg_error *error)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    size_t start = path->len;

    if (state != NULL && state[0] == '/')
        buffer_append_string(path, state);
    else if (home != NULL && home[0] == '/')
        buffer_printf(path, "%s/.local/state", home);
    else
        return error_set(error, RG_BAD_CONFIGURATION,
                         "the audit store needs a folder: set HOME or XDG_STATE_HOME");
    buffer_append_string(path, "/readgate/audit.db");
    return buffer_string(path) != NULL ? make_folders(path->data + start, error)
                                       : error_out_of_memory(error);
}

static struct settings *settings_for_url(struct rg_error *error)
{
    struct buffer audit_path = { 0 };
    struct starter starter = { 0 };
    struct settings *settings = NULL;

    if (cli_state_audit_path(&audit_path, error) && starter_write(&starter, audit_path.data, error))
        settings = settings_parse_agent(buffer_text(&starter.configuration), STARTER_AGENT, error);
    if (settings != NULL) {
        settings->known_catalog = catalog_ref(starter.catalog);
        settings->release_catalog = catalog_unref;
    }
    starter_free(&starter);
    buffer_free(&audit_path);
    return settings;
}

struct settings *cli_agent_settings(const char *path, const char *agent, struct rg_error *error)
{
    if (path != NULL && agent != NULL)
        return settings_load_agent(path, agent, error);
    if (path == NULL && agent == NULL)
        return settings_for_url(error);
    error_set(error, RG_BAD_CONFIGURATION, "%s",
              path != NULL ? "-c FILE needs --agent NAME" : "--agent NAME needs -c FILE");
    return NULL;
}
