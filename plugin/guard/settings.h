/* settings.h: keeps a client's session settings from changing what a guard lets through. */
#ifndef PLUGIN_GUARD_SETTINGS_H
#define PLUGIN_GUARD_SETTINGS_H

#include "plugin/core/check.h"
#include "plugin/syntax/tree.h"

extern const unsigned every_setting;

/* Takes a bound filter or view, and frees its strings from the connection's character set. Returns
 * the set of other settings that it depends on. */
unsigned isolate_from_settings(struct check *check, struct query *query, bool is_one_select);

/* Refuses to read `source` if the client has changed one of the `settings`. */
MUST_CHECK bool require_default_settings(struct check *check, const struct source *source,
                                         unsigned settings);

/* Whether a binary connection turns it into bytes that a column's character set may not have. */
bool is_sent_as_bytes(struct check *check, const struct expr *literal);

#endif
