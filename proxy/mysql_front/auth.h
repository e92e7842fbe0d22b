/* auth.h: the challenge and proof of the two login plugins. */
#ifndef PROXY_MYSQL_FRONT_AUTH_H
#define PROXY_MYSQL_FRONT_AUTH_H

#include "common/text.h"
#include "proxy/settings/settings.h"

enum auth_plugin {
    AUTH_NATIVE,
    AUTH_CACHING_SHA2,
};

enum {
    SCRAMBLE_SIZE = 20
};

const char *auth_plugin_name(enum auth_plugin plugin);
MUST_CHECK bool auth_plugin_by_name(struct rg_text name, enum auth_plugin *plugin);

/* Printable ASCII, since Java's drivers read it as a string. False if there is no randomness. */
MUST_CHECK bool auth_new_scramble(char scramble[SCRAMBLE_SIZE]);

/* The verifier of `agent` that `proof` answers to, or NULL. Does the same work for a right proof, a
 * wrong one, and an unknown agent (NULL). */
const struct verifier *auth_check(const struct agent_settings *agent, enum auth_plugin plugin,
                                  const char scramble[SCRAMBLE_SIZE], struct rg_text proof);

#endif
