/* prepared.h: a statement that a client has prepared, and its last check. */
#ifndef PROXY_CALL_PREPARED_H
#define PROXY_CALL_PREPARED_H

#include "proxy/call/call.h"

struct prepared {
    size_t references; /* the front, and each call that uses it */
    const struct rg_plugin *plugin;
    size_t placeholder_count;

    /* It means what it meant when it was prepared. */
    struct rg_text sql;
    const char *schema;
    unsigned modes;

    /* Points into the policy of `generation`, so it is void in any other. */
    const struct rg_statement *statement;
    struct rg_workspace *workspace;
    uint64_t generation;
    uint64_t select_limit;

    char texts[];
};

/* NULL if out of memory. */
struct prepared *prepared_new(const struct rg_plugin *plugin, const struct session *session,
                              struct rg_text sql);
/* Accepts NULL. */
struct prepared *prepared_ref(struct prepared *prepared);

#endif
