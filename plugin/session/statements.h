/* statements.h: what the files of this folder share. */
#ifndef PLUGIN_SESSION_STATEMENTS_H
#define PLUGIN_SESSION_STATEMENTS_H

#include "plugin/session/session.h"

/* After the word SET. */
void parse_set(struct parser *parser, statement_checker *check_statement);
/* At the word SHOW. False, having read nothing, if what is to be shown is not the session's. */
bool parse_session_show(struct parser *parser);

/* Whether it has nothing but its items, and perhaps a LIMIT. */
static inline bool query_is_bare_select(const struct query *query)
{
    return query->kind == QUERY_SELECT && query->ctes == NULL && query->from == NULL &&
           query->where == NULL && query->group_by == NULL && query->having == NULL &&
           query->windows == NULL && query->order_by == NULL;
}

/* A copy in the arena. Empty if memory ran out. */
struct rg_text lower_case(struct check *check, struct rg_text text);

/* The value of an EXPR_VARIABLE, an EXPR_USER_VARIABLE or a call of a FUNCTION_SESSION. */
MUST_CHECK bool read_session(struct check *check, const struct expr *expr, struct rg_value *value);
/* The value of a literal that the gateway can read by itself. */
MUST_CHECK bool read_literal(const struct expr *expr, struct rg_value *value);
/* Works out an unbound expression of literals and session values. */
MUST_CHECK bool evaluate(struct check *check, const struct expr *expr, struct rg_value *value);

#endif
