/* statement.h: takes a statement through the passes. It fills in `check->statement`. */
#ifndef PLUGIN_STATEMENT_H
#define PLUGIN_STATEMENT_H

#include "plugin/syntax/parser.h"

/* Any statement, from the cursor to its end. */
MUST_CHECK bool check_statement(struct parser *parser);

#endif
