/* metadata.h: SHOW, DESCRIBE, EXPLAIN and queries on information_schema. */
#ifndef PLUGIN_METADATA_METADATA_H
#define PLUGIN_METADATA_METADATA_H

#include "plugin/policy/directory.h"
#include "plugin/syntax/parser.h"

/* Right after parser_start. On a SQLite datasource, starts the parser again in MySQL's dialect if
 * the statement is one that only MySQL has: SET, SHOW, or a query on information_schema. */
MUST_CHECK bool metadata_choose_dialect(struct parser *parser);

/* Reads SHOW, DESCRIBE and EXPLAIN. Returns false, having read nothing, for any other statement.
 * Errors are in `check->failed`. */
bool metadata_parse(struct parser *parser);

/* A table of information_schema, by its name in any case; sets `check->reads_metadata`. NULL if
 * there is none, or after an error. */
const struct directory_table *metadata_find_table(struct check *check, struct rg_text name);

/* Prints a bound query that `reads_metadata` as RG_KIND_METADATA, or refuses it. Changes the tree.
 */
MUST_CHECK bool metadata_print_query(struct check *check, struct query *query);

#endif
