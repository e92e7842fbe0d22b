/* mask.h: the SQL that computes a mask from a stored column. */
#ifndef PLUGIN_GUARD_MASK_H
#define PLUGIN_GUARD_MASK_H

#include "plugin/print/printer.h"

enum {
    MASK_HASH_DIGITS = 32,
    MASK_LONGEST_DOMAIN = 255,
};

#define MASK_STARS "***"

/* As the configuration spells it. */
const char *mask_name(enum rg_mask mask);

/* The column is qualified by the name of its `table`. */
void print_masked(struct printer *printer, const struct rg_table *table,
                  const struct rg_column *column, enum rg_mask mask);

#endif
