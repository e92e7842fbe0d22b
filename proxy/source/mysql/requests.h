/* requests.h: the commands that an exchange sends. Each also sets which reply is awaited. */
#ifndef PROXY_SOURCE_MYSQL_REQUESTS_H
#define PROXY_SOURCE_MYSQL_REQUESTS_H

#include "proxy/source/mysql/exchange.h"

enum progress request_set(struct exchange *exchange);
enum progress request_query(struct exchange *exchange);
enum progress request_prepare(struct exchange *exchange);
enum progress request_execute(struct exchange *exchange);
enum progress request_show_warnings(struct exchange *exchange);

#endif
