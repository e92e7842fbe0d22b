/* session.h: the statements and values that belong to a session, which the host answers. */
#ifndef PLUGIN_SESSION_SESSION_H
#define PLUGIN_SESSION_SESSION_H

#include "plugin/syntax/parser.h"

/* Checks the statement at the cursor, which follows SET STATEMENT ... FOR. */
typedef bool statement_checker(struct parser *parser);

/* Reads SET, USE, transaction control, KILL, and SHOW WARNINGS, VARIABLES and STATUS. Returns
 * false, having read nothing, for any other statement. Errors are in `check->failed`. */
NEVER_INLINE bool session_parse(struct parser *parser, statement_checker *check_statement);

/* Replaces a variable, or a call such as USER(), by its value. */
NEVER_INLINE MUST_CHECK bool session_resolve(struct check *check, struct expr *expr);

/* Makes a bound query RG_KIND_VALUES if it selects nothing but session values. */
bool session_answer(struct check *check, const struct query *query);

#endif
