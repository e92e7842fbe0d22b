/*
 * level.h: results that do not show the server's plan.
 *
 * A column's definition, and even its type, depend on whether the rows went through a temporary
 * table. That depends on estimates which count hidden rows.
 */
#ifndef PROXY_CALL_LEVEL_H
#define PROXY_CALL_LEVEL_H

#include "proxy/wire/row.h"

/* Gives a named column the definition that all plans share. A computed integer becomes BIGINT. */
void level_column(struct column *column);

/* Appends a binary row of the `sent` columns as one of the levelled ones. False if it is malformed
 * or memory has run out. */
MUST_CHECK bool level_row(struct buffer *out, const struct column *sent,
                          const struct row_layout *levelled, struct rg_text payload);

#endif
