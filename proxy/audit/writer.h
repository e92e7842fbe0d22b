/* writer.h: the thread that moves a journal's entries into the store, says whether calls may be
 * accepted, and learns of cancelled runs. */
#ifndef PROXY_AUDIT_WRITER_H
#define PROXY_AUDIT_WRITER_H

#include "proxy/audit/journal.h"
#include "proxy/audit/store.h"
#include "proxy/settings/settings.h"

struct writer;

/* All that it points to is borrowed until writer_stop; the store is the writer's alone till then.
 */
struct writer_config {
    struct store *store;
    struct journal *journal;
    const char *folder;
    struct audit_settings settings;
    void *context;
    /* For each run that was ever cancelled; before writer_start returns unless `is_new`. */
    void (*run_cancelled)(void *context, const char *run_id, bool is_new);
};

/* Replays the journals of dead processes first. */
struct writer *writer_start(const struct writer_config *config, struct rg_error *error);
/* Stores what is queued, or else leaves it in the journal. Accepts NULL. */
void writer_stop(struct writer *writer);

#endif
