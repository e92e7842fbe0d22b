/* steps.h: the steps that turn a role into a policy, and the state that they share. */
#ifndef PLUGIN_COMPILER_STEPS_H
#define PLUGIN_COMPILER_STEPS_H

#include "plugin/compiler/compiler.h"

struct compiler {
    struct rg_policy *policy;
    const struct rg_findings *findings;
    struct rg_workspace *workspace;
    struct arena scratch;   /* freed when the policy is made */
    struct directory whole; /* of the full catalog */
    bool failed;            /* an RG_FINDING_ERROR was reported */
};

/* What a table rule does with one column of the stored table. */
struct column_grant {
    bool listed;
    enum rg_mask mask;
    bool pinned; /* the filter allows it one value */
};

static inline bool column_is_concealed(const struct column_grant *column)
{
    return !column->listed || column->mask != RG_MASK_NONE;
}

/* Whether the optimizer could read rows in its order. */
static inline bool index_orders_rows(const struct rg_index *index)
{
    return !index->ignored && strcmp(index->type, "FULLTEXT") != 0;
}

/* A table rule on its way into the visible catalog. */
struct grant {
    const struct rg_table_rule *rule;
    const struct directory_table *stored;
    struct column_grant *columns; /* in the order of the stored table's */
    bool hides_values;            /* some column is hidden or masked */
    struct rg_table *visible;
    struct guard *guard;
};

/* Returns false, so that a step can end in `return report(...)`. */
bool report(struct compiler *compiler, enum rg_finding kind, rg_origin origin, const char *format,
            ...) PRINTF_LIKE(4, 5);

/* Reports the faults of a role that need no catalog to be seen. */
void check_rules(struct compiler *compiler);

/* Errs towards yes: the servers print expressions in too many ways for us to parse them. */
bool mentions(const char *expression, const char *column);

/* Fills in the visible columns. False if the rule names one that the table lacks. */
bool grant_columns(struct compiler *compiler, struct grant *grant);
/* NULL if the stored table has no such column. */
struct column_grant *grant_of_column(const struct compiler *compiler, const struct grant *grant,
                                     const char *name);

/* Unless the table was found and `has_columns`, only parses the filter, and returns false. */
bool grant_filter(struct compiler *compiler, struct grant *grant, bool has_columns);

bool index_is_allowed(const struct compiler *compiler, const struct rg_table_rule *rule,
                      const struct rg_index *index);
/* Fills in the visible indexes and the ignored ones. False if the rule names an unknown one. */
bool grant_indexes(struct compiler *compiler, struct grant *grant);
/* Fills in the visible foreign keys, once the policy's directory is complete. */
void grant_foreign_keys(struct compiler *compiler, const struct grant *grant);

/* These close the gaps that hidden keys leave in the names that the database has numbered. */
void renumber_indexes(struct compiler *compiler, struct rg_table *visible);
void renumber_foreign_keys(struct compiler *compiler, struct rg_table *visible);
/* A server names the index that it makes for a foreign key after the key. Gives that of a hidden
 * key the name of its column, and returns whether there was one. */
bool rename_index_of_key(struct compiler *compiler, struct rg_table *visible,
                         const struct rg_foreign_key *key);

/* False if the view is left out. */
bool compile_view(struct compiler *compiler, const struct rg_view_rule *rule,
                  struct rg_table *visible, struct guard *guard);

#endif
