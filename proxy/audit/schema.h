/* schema.h: the store's tables, and the steps from each format version to the next. */
#ifndef PROXY_AUDIT_SCHEMA_H
#define PROXY_AUDIT_SCHEMA_H

#include <stddef.h>

enum {
    PERIOD_LENGTH = 10 * 1000 * 1000 /* in microseconds */
};

struct schema_step {
    const char *tables;
    const char *views;
};

/* Step n turns version n into version n + 1; version 0 is an empty file. */
struct schema {
    const struct schema_step *steps;
    size_t version;
};

extern const struct schema audit_schema;

#endif
