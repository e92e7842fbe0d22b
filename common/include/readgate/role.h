/* role.h: a policy as its author wrote it. All text is UTF-8 and NUL-terminated. */
#ifndef READGATE_ROLE_H
#define READGATE_ROLE_H

#include <readgate/catalog.h>

/* Where a rule was written: a line of the host's configuration, handed back in findings. */
typedef unsigned rg_origin;

struct rg_name {
    const char *name;
    rg_origin origin;
};

struct rg_mask_rule {
    const char *column;
    enum rg_mask kind;
    rg_origin origin;
};

struct rg_table_rule {
    const char *schema;
    const char *table;
    const struct rg_name *columns;
    size_t column_count;
    const struct rg_mask_rule *masks;
    size_t mask_count;
    const struct rg_name *allowed_indexes;
    size_t allowed_index_count;
    const char *filter; /* a condition, or NULL */
    rg_origin filter_origin;
    rg_origin origin;
};

struct rg_view_rule {
    const char *schema;
    const char *view;
    const char *sql;
    rg_origin origin;
};

enum rg_profile {
    RG_PROFILE_STANDARD,
    RG_PROFILE_STRICT,
};

struct rg_role {
    const char *name;
    enum rg_profile profile;
    const struct rg_table_rule *tables;
    size_t table_count;
    const struct rg_view_rule *views;
    size_t view_count;
    const struct rg_name *allowed_functions;
    size_t allowed_function_count;
    const struct rg_name *denied_functions;
    size_t denied_function_count;
    const char *mask_key; /* for RG_MASK_HASH, or NULL */
    bool explain;
    rg_origin origin;
};

struct rg_attribute {
    const char *name;
    const char *text; /* NULL for a number */
    int64_t number;
};

/* Who asks: the values of `:agent` and of the other `:names` in filters and views. */
struct rg_identity {
    const char *agent;
    const struct rg_attribute *attributes;
    size_t attribute_count;
};

enum rg_finding {
    /* Worth knowing, such as an index that is ignored. */
    RG_FINDING_NOTE,
    /* The rule names something that the catalog lacks; its table or view is left out. */
    RG_FINDING_MISSING,
    /* The role is wrong whatever the catalog holds. */
    RG_FINDING_ERROR,
};

/* Messages are for the operator, and may name what the agent cannot see. */
struct rg_findings {
    void *context;
    void (*report)(void *context, enum rg_finding kind, rg_origin origin, const char *message);
};

#endif
