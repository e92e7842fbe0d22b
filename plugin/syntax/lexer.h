/* lexer.h: cuts SQL text into tokens, as the dialect and the session's modes have it. */
#ifndef PLUGIN_SYNTAX_LEXER_H
#define PLUGIN_SYNTAX_LEXER_H

#include "plugin/core/check.h"
#include "plugin/vocabulary/token.h"

/* Fills the workspace's `tokens` with the first statement of `check->text`, which ends in
 * TOKEN_END. Sets the statement's `source`, `rest` and `placeholder_count`. Returns our own copy
 * of `source`; absent after an error. */
MUST_CHECK struct rg_text lex_statement(struct check *check);

/* Whether a backslash escapes the next character of a string. */
static inline bool strings_have_escapes(const struct check *check)
{
    unsigned modes = check->request->modes;

    return (modes & RG_MODE_NO_BACKSLASH_ESCAPES) == 0 &&
           (check->dialect != RG_SQLITE || (modes & RG_MODE_MYSQL_STRINGS) != 0);
}

#endif
