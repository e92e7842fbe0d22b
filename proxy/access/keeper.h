/* keeper.h: keeps the access current, on a thread of its own: reloads and catalog refreshes. */
#ifndef PROXY_ACCESS_KEEPER_H
#define PROXY_ACCESS_KEEPER_H

#include "proxy/access/access.h"
#include "proxy/base/loop.h"

struct keeper;

struct keeper_host {
    struct loop *const *loops; /* on which the sources will be used */
    size_t loop_count;
    void *context;
    /* On the keeper's thread: there is a newer access. */
    void (*changed)(void *context);
};

/* Takes `settings`, loads the plugin, reads the catalogs and compiles the roles. A datasource that
 * is down is no error. NULL if the plugin or a policy is wrong. */
struct keeper *keeper_new(struct settings *settings, const struct keeper_host *host,
                          struct rg_error *error);
/* No more `changed` calls or posted tasks come after this returns. Pending tasks are posted. */
void keeper_stop(struct keeper *keeper);
/* Every reference to an access must have been dropped. Accepts NULL. */
void keeper_free(struct keeper *keeper);

/* The rest may be called from any thread, and does not block. */

/* A new reference. */
const struct access *keeper_current(struct keeper *keeper);
/* Reads the configuration file again. A wrong one is logged and changes nothing. */
void keeper_reload(struct keeper *keeper);

struct reload_counts {
    uint64_t succeeded;
    uint64_t failed;
    bool last_failed;
};

struct reload_counts keeper_reload_counts(const struct keeper *keeper);

/* Reads a datasource's catalog now. Then, after any `changed` and whether or not it could be read,
 * posts `done` to `loop`. Both may be NULL. Requests that arrive together share one attempt. */
void keeper_refresh(struct keeper *keeper, const char *datasource, struct loop *loop,
                    struct loop_task *done);

#endif
