#include "proxy/access/plugin_loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/error.h"

#define PLUGIN_NAME "readgate_policy.so"

static const struct rg_plugin *load_file(const char *path, struct rg_error *error)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);

    if (library == NULL) {
        error_set(error, RG_BAD_CONFIGURATION, "cannot load the plugin: %s", dlerror());
        return NULL;
    }

    const struct rg_plugin *plugin = dlsym(library, RG_PLUGIN_SYMBOL);
    if (plugin != NULL && plugin->abi_version == RG_ABI_VERSION)
        return plugin;
    if (plugin == NULL)
        error_set(error, RG_BAD_CONFIGURATION, "%s is not a readgate plugin", path);
    else
        error_set(error, RG_BAD_CONFIGURATION,
                  "the plugin %s has ABI version %u, but this program needs %d", path,
                  (unsigned)plugin->abi_version, RG_ABI_VERSION);
    dlclose(library);
    return NULL;
}

/* Beside the program in a build folder, and in the library folder once it is installed. */
static bool find_own_plugin(struct buffer *path, struct rg_error *error)
{
    static const char *const places[] = { "", READGATE_PLUGIN_DIR "/" };
    char folder[PATH_MAX];

    if (realpath("/proc/self/exe", folder) == NULL)
        return error_set(error, RG_BAD_CONFIGURATION,
                         "cannot find the program's folder (%s): name the plugin with 'plugin'",
                         strerrordesc_np(errno));
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        buffer_clear(path);
        buffer_printf(path, "%s/%s" PLUGIN_NAME, folder, places[i]);
        if (buffer_string(path) == NULL)
            return error_out_of_memory(error);
        if (access(path->data, F_OK) == 0)
            return true;
    }
    return error_set(error, RG_BAD_CONFIGURATION,
                     "the plugin " PLUGIN_NAME " is neither in %s nor in %s/" READGATE_PLUGIN_DIR,
                     folder, folder);
}

const struct rg_plugin *plugin_load(const char *path, struct rg_error *error)
{
    struct buffer own = { 0 };
    const struct rg_plugin *plugin = NULL;

    if (path != NULL || find_own_plugin(&own, error))
        plugin = load_file(path != NULL ? path : own.data, error);
    buffer_free(&own);
    return plugin;
}
