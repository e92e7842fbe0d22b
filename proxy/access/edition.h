/* edition.h: one reading of the configuration, with the certificate and plugin that it names. */
#ifndef PROXY_ACCESS_EDITION_H
#define PROXY_ACCESS_EDITION_H

#include <readgate/plugin.h>

#include "proxy/settings/settings.h"

struct edition {
    struct settings *settings;
    const struct rg_plugin *plugin;
    struct ssl_ctx_st *tls; /* for listeners, or NULL */
    size_t references;      /* counted by one thread at a time */
};

/* Takes `settings`, even if it fails. Loads the plugin, unless `plugin` is given. */
struct edition *edition_new(struct settings *settings, const struct rg_plugin *plugin,
                            struct rg_error *error);
struct edition *edition_ref(struct edition *edition);
/* Accepts NULL. */
void edition_unref(struct edition *edition);

#endif
