/* upkeep.h: finishing the work of dead processes, and deleting old records. */
#ifndef PROXY_AUDIT_UPKEEP_H
#define PROXY_AUDIT_UPKEEP_H

#include "proxy/audit/store.h"
#include "proxy/settings/settings.h"

/* Stores what the journals of dead processes hold, and marks their open calls as interrupted. */
void upkeep_recover(struct store *store, const char *folder);

/* Deletes the oldest records, a few thousand to a transaction, until none is past a limit or
 * `deadline` (clock_steady) has come. Returns whether there is more to delete. */
bool upkeep_trim(struct store *store, const struct audit_settings *limits, int64_t deadline);

#endif
