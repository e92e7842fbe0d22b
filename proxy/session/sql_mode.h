/* sql_mode.h: the value of sql_mode as a set of bits. */
#ifndef PROXY_SESSION_SQL_MODE_H
#define PROXY_SESSION_SQL_MODE_H

#include <readgate/plugin.h>

#include "common/buffer.h"

/* The lowest bits are those of enum rg_mode. */
#define SQL_MODE_LEXICAL ((uint64_t)RG_MODE_MYSQL_STRINGS - 1)

/* Expands combination modes. Leaves out each name that the server lacks or that the gateway cannot
 * follow, and gives the first of those in `refused`, which is otherwise absent. */
uint64_t sql_mode_parse(struct rg_text list, enum rg_flavor flavor, struct rg_text *refused);

/* As @@sql_mode shows it. */
void sql_mode_append(struct buffer *out, uint64_t mode);
/* The part of it that the server may be given. */
uint64_t sql_mode_for_server(uint64_t mode);

#endif
