/* metadata.h: SHOW, DESCRIBE, EXPLAIN and queries on information_schema. */
#ifndef PLUGIN_METADATA_METADATA_H
#define PLUGIN_METADATA_METADATA_H

#include "plugin/syntax/parser.h"

/* Right after parser_start. On a SQLite datasource, starts the parser again in MySQL's dialect if
 * the statement is one that only MySQL has: SET, SHOW, or a query on information_schema. */
MUST_CHECK bool metadata_choose_dialect(struct parser *parser);

/* Takes a parsed query through the passes, to be run with the prefix `explain`. */
typedef bool query_checker(struct check *check, struct query *query, const char *explain);
/* Reads SHOW, DESCRIBE and EXPLAIN. Returns false, having read nothing, for any other statement.
 * Errors are in `check->failed`. */
NEVER_INLINE bool metadata_parse(struct parser *parser, query_checker *check_query);

/* Prints a bound query that `reads_metadata` as RG_KIND_METADATA, or refuses it. Changes the tree.
 */
NEVER_INLINE MUST_CHECK bool metadata_print_query(struct check *check, struct query *query);

#endif
