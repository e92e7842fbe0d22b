/* trusted.h: reading the SQL that the operator wrote, in filters and curated views. */
#ifndef PLUGIN_COMPILER_TRUSTED_H
#define PLUGIN_COMPILER_TRUSTED_H

#include "plugin/compiler/steps.h"
#include "plugin/guard/table_guard.h"
#include "plugin/syntax/parser.h"

struct trusted_sql {
    struct compiler *compiler;
    const char *subject; /* "the filter of shop.orders", for findings */
    rg_origin origin;
    struct rg_request request;
    struct rg_statement statement;
    struct rg_error error;
    struct check check;
    struct parser parser;
};

/* Readies `check` for the text, and reports nothing. Needs only `compiler` to be set. */
void trusted_prepare(struct trusted_sql *sql, const char *text, const char *schema);
/* Adds to `guard` what a bound tree may do on rows that it hides. Unless all of its result
 * `is_shown`, its select list counts too. Returns how many queries it is made of. */
size_t trusted_survey(struct trusted_sql *sql, struct query *query, struct guard *guard,
                      bool is_shown);

/* Set the first three fields and zero the rest. Bare table names are looked for in `schema`. Each
 * of these reports why it fails. */
MUST_CHECK bool trusted_start(struct trusted_sql *sql, const char *text, const char *schema);
/* Takes the unbound tree, in a query if it is a condition, and notes the attributes that it uses.
 */
MUST_CHECK bool trusted_parsed(struct trusted_sql *sql, struct query *query);
/* Takes the bound tree, or NULL if it did not bind. Makes it fit to outlive the compiler. */
MUST_CHECK bool trusted_bound(struct trusted_sql *sql, struct query *query, struct guard *guard);

/* Whether it is a column of a SOURCE_TABLE. Accepts NULL. */
bool is_stored_column(const struct expr *expr);

#endif
