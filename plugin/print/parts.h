/* parts.h: what the files of this folder share. */
#ifndef PLUGIN_PRINT_PARTS_H
#define PLUGIN_PRINT_PARTS_H

#include "plugin/print/printer.h"

/* The names that a select list gives to its items, beyond those that are `referenced`. */
enum naming {
    NAMING_NONE,
    NAMING_UNIQUE,  /* any that differ: MariaDB makes derived tables of some arms of a set */
    NAMING_COLUMNS, /* those that print_item_name writes */
};

/* A LIMIT to print in place of the query's own. */
struct row_limit {
    const struct expr *expr; /* if NULL, `count` */
    uint64_t count;          /* or RG_NO_LIMIT */
    enum rg_parameter_use use;
    bool with_ties;
};

/* text.c */
void print_literal(struct printer *printer, const struct expr *expr);
void print_parameter(struct printer *printer, const struct expr *expr, enum rg_parameter_use use);
void print_column(struct printer *printer, const struct expr *expr);
void print_cte_name(struct printer *printer, const struct cte *cte);
void print_unique_name(struct printer *printer, const struct item *item);

/* expr.c */
void print_list(struct printer *printer, const struct expr *list);
NEVER_INLINE void print_window(struct printer *printer, const struct expr *window);
void print_direction(struct printer *printer, const struct expr *key);

/* operator.c */
void print_operator(struct printer *printer, const struct expr *expr);

/* from.c */
void print_source(struct printer *printer, const struct source *source);

/* guarded.c: the whole reference to a table that has a guard, with its alias. */
NEVER_INLINE void print_guarded(struct printer *printer, const struct source *source);
/* Around a fenced SELECT, and after its last item: see needs_veils. */
NEVER_INLINE void print_veil_start(struct printer *printer);
NEVER_INLINE void print_veil_item(struct printer *printer);
NEVER_INLINE void print_veil_end(struct printer *printer);

/* mask.c: the column is qualified by the name of its `table`. */
void print_masked(struct printer *printer, const struct rg_table *table,
                  const struct rg_column *column, enum rg_mask mask);

/* query.c */
void print_subquery(struct printer *printer, const struct query *query);
void print_root(struct printer *printer, const struct query *query, struct row_limit limit);

#endif
