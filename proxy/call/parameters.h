/* parameters.h: from the values that an agent gives to those that the approved SQL takes. */
#ifndef PROXY_CALL_PARAMETERS_H
#define PROXY_CALL_PARAMETERS_H

#include <readgate/error.h>

#include "common/arena.h"
#include "proxy/wire/row.h"

/* One for each of the statement's `parameters`, with the outermost LIMIT at most `row_limit`. NULL,
 * with `error`, if a LIMIT or OFFSET is not a whole number. */
const struct parameter *parameters_bind(struct arena *arena, const struct rg_statement *statement,
                                        const struct parameter *given, unsigned modes,
                                        uint64_t row_limit, struct rg_error *error);

/* Text that the client's character set cannot hold goes as bytes too. `modes` are the session's. */
bool parameter_is_bytes(const struct parameter *parameter, unsigned modes);

#endif
