/* commands.h: the commands that an exchange sends. Each also sets which reply is awaited. */
#ifndef PROXY_SOURCE_MYSQL_COMMANDS_H
#define PROXY_SOURCE_MYSQL_COMMANDS_H

#include "proxy/source/mysql/exchange.h"

enum progress command_set(struct exchange *exchange);
enum progress command_query(struct exchange *exchange);
enum progress command_prepare(struct exchange *exchange);
enum progress command_execute(struct exchange *exchange);
enum progress command_show_warnings(struct exchange *exchange);

#endif
