/* bindings.h: decodes the parameters of a prepared statement. */
#ifndef PROXY_MYSQL_FRONT_BINDINGS_H
#define PROXY_MYSQL_FRONT_BINDINGS_H

#include <readgate/error.h>

#include "common/arena.h"
#include "proxy/wire/charset.h"
#include "proxy/wire/row.h"

/* What a statement remembers between commands. Zero it and set `count`. */
struct bindings {
    size_t count;
    uint16_t *types;          /* NULL until the client has sent them */
    struct buffer *long_data; /* one each, without memory if unused; NULL if all are */
    size_t long_data_len;
};

/* About the memory that the long data takes. */
size_t bindings_long_data_size(const struct bindings *bindings);
/* `index` is below `count`. False if out of memory. */
MUST_CHECK bool bindings_add_long_data(struct bindings *bindings, size_t index,
                                       struct rg_text piece);
void bindings_drop_long_data(struct bindings *bindings);
void bindings_free(struct bindings *bindings);

/* Reads COM_STMT_EXECUTE from its NULL bitmap on. The `count` parameters borrow the packet, the
 * long data and `arena`. Returns NULL on failure. */
const struct parameter *bindings_read(struct bindings *bindings, struct reader *arguments,
                                      enum charset charset, struct arena *arena,
                                      struct rg_error *error);

#endif
