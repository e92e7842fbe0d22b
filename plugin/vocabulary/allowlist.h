/* allowlist.h: which functions a role may call: the table, and the role's own two lists. */
#ifndef PLUGIN_VOCABULARY_ALLOWLIST_H
#define PLUGIN_VOCABULARY_ALLOWLIST_H

#include "plugin/core/check.h"
#include "plugin/vocabulary/vocabulary.h"

MUST_CHECK bool apply_function_lists(struct vocabulary *vocabulary, const struct rg_role *role,
                                     const struct rg_findings *findings);

/* The function that a call at `offset` names. NULL, and the check has failed, if it is refused. */
const struct function *allowed_function(struct check *check, struct rg_text name, uint32_t offset);

/* For REGEXP and MATCH, which a role may deny like functions. */
bool operator_is_allowed(struct check *check, const char *name, uint32_t offset);

/* Whether the role's list of allowed functions has it. */
bool role_adds_function(const struct rg_role *role, struct rg_text name);

#endif
