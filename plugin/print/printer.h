/*
 * printer.h: writes a bound tree as SQL that leaves the server no choice.
 *
 * Printing changes no tree, so a policy's trees may be printed by many threads. Errors stay in
 * `out->failed` and `check->failed`.
 */
#ifndef PLUGIN_PRINT_PRINTER_H
#define PLUGIN_PRINT_PRINTER_H

#include "plugin/core/check.h"
#include "plugin/syntax/tree.h"

struct printer {
    struct check *check;
    struct buffer *out;
    enum rg_flavor flavor; /* of the SQL written, which may differ from `check->dialect` */
    struct rg_parameter *parameters; /* one for each `?` written */
    size_t parameter_count;
    const struct source *sole_source; /* the only one in sight, whose columns need no qualifier */
    bool hide_secrets;                /* this is the operator's copy */
    bool wrote_secret;                /* so that copy must be printed too */
};

/* Our own SQL, as it is. */
static ALWAYS_INLINE void print_sql(struct printer *printer, const char *sql)
{
    buffer_append_string(printer->out, sql);
}

void print_name(struct printer *printer, struct rg_text name);
void print_string(struct printer *printer, struct rg_text value);
/* A string that the operator's copy does not show. */
void print_secret(struct printer *printer, struct rg_text value);

/* `:name` is written as its value for the request's identity. */
void print_expr(struct printer *printer, const struct expr *expr);
/* The same, in parentheses if it has an operator at its root. */
void print_operand(struct printer *printer, const struct expr *expr);

/* Without parentheses. Its columns get the names that print_item_name writes, so that it can be a
 * derived table. */
NEVER_INLINE void print_query(struct printer *printer, const struct query *query);
void print_item_name(struct printer *printer, const struct item *item);

/* `schema`.`table` */
void print_table_name(struct printer *printer, const struct rg_table *table);
/* The name that qualifies the source's columns. */
void print_source_alias(struct printer *printer, const struct source *source);
/* With a space before each. */
NEVER_INLINE void print_index_hints(struct printer *printer, const struct index_hint *hints);

/* The whole statement: `prefix` (such as "EXPLAIN "), the query with its LIMIT brought under
 * `max_rows` + 1, and our comment. Sets the statement's `sql`, `shown_sql` and `parameters`. */
MUST_CHECK bool print_statement(struct check *check, const struct query *query,
                                enum rg_flavor flavor, const char *prefix, uint64_t max_rows);

#endif
