/* server_faults.h: valid SQL that the servers answer wrongly once a table is a derived one. */
#ifndef PLUGIN_GUARD_SERVER_FAULTS_H
#define PLUGIN_GUARD_SERVER_FAULTS_H

#include "plugin/guard/plan.h"

/* Fences the tables that must not be merged, and refuses what goes wrong either way. */
MUST_CHECK bool avoid_wrong_answers(struct check *check, struct query *root);

/* MySQL 8.4 drops the WHERE of an IN subquery whose only table is one that it computes apart. */
void pad_sole_tables(struct check *check, struct query *root);

#endif
