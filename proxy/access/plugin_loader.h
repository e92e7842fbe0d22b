/* plugin_loader.h: finding and loading readgate_policy.so. */
#ifndef PROXY_ACCESS_PLUGIN_LOADER_H
#define PROXY_ACCESS_PLUGIN_LOADER_H

#include <readgate/plugin.h>

/* `path` is NULL for the plugin that came with the program. It stays loaded to the end. NULL if it
 * is missing or of another ABI version. */
const struct rg_plugin *plugin_load(const char *path, struct rg_error *error);

#endif
