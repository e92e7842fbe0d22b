/* secret.h: agents' secrets, and the verifiers that stand for them. */
#ifndef PROXY_SETTINGS_SECRET_H
#define PROXY_SETTINGS_SECRET_H

#include "common/buffer.h"
#include "proxy/settings/settings.h"

/* Appends a new random secret, of letters and digits. False if there is no randomness. */
MUST_CHECK bool secret_generate(struct buffer *secret);

struct verifier verifier_of_secret(struct rg_text secret);
/* The value of `password_hash`: "rg1:", the SHA-1 verifier in hex, ":", the SHA-256 one. */
void verifier_format(const struct verifier *verifier, struct buffer *out);
MUST_CHECK bool verifier_parse(struct rg_text text, struct verifier *verifier);

/* Whether `secret` is one of the agent's. The time taken tells nothing about the verifiers. `agent`
 * is NULL for an unknown name, which costs the same and never matches. */
MUST_CHECK bool secret_matches(const struct agent_settings *agent, struct rg_text secret);
/* Whether `verifier`, which a client has proved earlier, is still one of the agent's. */
bool agent_has_verifier(const struct agent_settings *agent, const struct verifier *verifier);

#endif
