/* reply.h: the packets of an answer, in the client's character set and with its status. */
#ifndef PROXY_MYSQL_FRONT_REPLY_H
#define PROXY_MYSQL_FRONT_REPLY_H

#include <readgate/error.h>

#include "proxy/wire/row.h"

struct client;

/* `status` has the SERVER_STATUS_ bits to add to the session's. */
void reply_ok(struct client *client, uint16_t status);
void reply_eof(struct client *client, uint16_t status);
/* An EOF with a warning count of its own. */
void reply_eof_with_warnings(struct client *client, uint16_t warning_count, uint16_t status);
/* The message also holds the position and the hint. */
void reply_error(struct client *client, const struct rg_error *error);

/* The count, the definitions and an EOF. */
void reply_result_header(struct client *client, const struct row_layout *layout, uint16_t status);
void reply_field_list(struct client *client, const struct row_layout *layout);
/* `layout` is NULL for a statement without a result. */
void reply_prepared(struct client *client, uint32_t id, size_t parameter_count,
                    const struct row_layout *layout);

#endif
