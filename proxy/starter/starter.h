/* starter.h: a first configuration, written from the database at READGATE_URL. */
#ifndef PROXY_STARTER_STARTER_H
#define PROXY_STARTER_STARTER_H

#include "common/buffer.h"
#include "proxy/catalog/catalog.h"

#define STARTER_AGENT "agent"

/* Zero it before use. */
struct starter {
    struct buffer configuration;
    struct buffer secret; /* of STARTER_AGENT */
    struct buffer notes;  /* lines for the operator: what is left out, and what is masked */
    size_t table_count;
    struct catalog *catalog;
};

/* `audit_path` is NULL for the default. */
MUST_CHECK bool starter_write(struct starter *starter, const char *audit_path,
                              struct rg_error *error);
void starter_free(struct starter *starter);

#endif
