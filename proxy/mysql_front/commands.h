/* commands.h: the commands of a client that has logged in. What is not listed is refused. */
#ifndef PROXY_MYSQL_FRONT_COMMANDS_H
#define PROXY_MYSQL_FRONT_COMMANDS_H

#include "proxy/mysql_front/client.h"

/* Answers, or starts the call that will. */
void commands_run(struct client *client, struct rg_text payload);

/* SQL with a name from the client, quoted, in the middle. It lives in the shard until the next
 * command. Absent if memory ran out. */
struct rg_text sql_around_name(struct client *client, const char *before, struct rg_text name,
                               const char *after);

#endif
