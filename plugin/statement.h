/* statement.h: takes a statement through the passes. Each call fills in `check->statement`. */
#ifndef PLUGIN_STATEMENT_H
#define PLUGIN_STATEMENT_H

#include "plugin/syntax/parser.h"

/* Any statement, from the cursor to its end. */
MUST_CHECK bool check_statement(struct parser *parser);

/* Takes a parsed query through bind, strict, guard and print. With an `explain` prefix, such as
 * "EXPLAIN ", the kind is RG_KIND_EXPLAIN; with NULL it is QUERY, METADATA or VALUES. */
MUST_CHECK bool check_query(struct check *check, struct query *query, const char *explain);

#endif
