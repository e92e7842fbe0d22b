/* schema.h: the store's tables, and the steps from each format version to the next. */
#ifndef PROXY_AUDIT_SCHEMA_H
#define PROXY_AUDIT_SCHEMA_H

#include <stddef.h>

enum {
    STORE_APPLICATION_ID = 0x72676174, /* "rgat" */
    PERIOD_SECONDS = 10,
};

/* Step n turns version n into version n + 1; version 0 is an empty file. */
struct schema {
    const char *const *steps;
    size_t version;
};

extern const struct schema audit_schema;

#endif
