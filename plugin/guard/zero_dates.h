/*
 * zero_dates.h: in some conditions, the servers let a zero in a NOT NULL date count as NULL. They
 * forget that through a derived table, so those conditions are made to say it.
 */
#ifndef PLUGIN_GUARD_ZERO_DATES_H
#define PLUGIN_GUARD_ZERO_DATES_H

#include "plugin/core/check.h"
#include "plugin/syntax/tree.h"

/* For MariaDB and MySQL. */
void spell_out_zero_dates(struct check *check, struct query *root);

#endif
