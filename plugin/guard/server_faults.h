/* server_faults.h: valid SQL that the servers answer wrongly once a table is a derived one. */
#ifndef PLUGIN_GUARD_SERVER_FAULTS_H
#define PLUGIN_GUARD_SERVER_FAULTS_H

#include "plugin/guard/plan.h"

/* Fences the tables that must not be merged, and refuses what goes wrong either way. */
MUST_CHECK bool avoid_wrong_answers(struct check *check, struct query *root);

/* MySQL 8.4 may drop the WHERE of an IN or EXISTS subquery whose only table is one that it computes
 * apart. Joins each such table to one of a single row, and returns whether there was any. */
bool pad_sole_tables(struct check *check, struct query *root);

/* On MySQL, the MIN or MAX of a FLOAT becomes a DOUBLE, with more digits, if the plan has a
 * temporary table. Keeps it a FLOAT. */
void pin_float_extremes(struct check *check, struct query *root);

/* MySQL may take the order of a DISTINCT from an index, and lose it if its temporary table is on
 * disk. Our LIMIT or a guard can lead it to that plan. Takes a DISTINCT with ORDER BY. */
NEVER_INLINE bool may_lose_order(const struct query *root);

#endif
