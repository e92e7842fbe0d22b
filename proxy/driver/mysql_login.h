/* mysql_login.h: opening a read-only session on a MySQL or MariaDB server. Blocks. */
#ifndef PROXY_DRIVER_MYSQL_LOGIN_H
#define PROXY_DRIVER_MYSQL_LOGIN_H

#include <mysql.h>

#include "proxy/settings/settings.h"

/* The session is READ ONLY, READ COMMITTED and in autocommit, reads utf8mb4, has an empty sql_mode
 * and a short lock_wait_timeout, and has no default database, multi-statements, LOCAL INFILE or
 * reconnection. Close it with mysql_close. On failure, NULL and an error in words for the
 * operator. Later calls of the library wait for a reply no longer than the connect timeout. */
MYSQL *upstream_login(const struct datasource_settings *datasource, const struct address *host,
                      struct rg_error *error);
/* The same, for statements that may take longer. */
MYSQL *upstream_login_with_timeout(const struct datasource_settings *datasource,
                                   const struct address *host, unsigned reply_timeout_s,
                                   struct rg_error *error);
/* RG_OUT_OF_MEMORY or RG_UNAVAILABLE, for the connection's last error. */
enum rg_code upstream_failure(MYSQL *mysql);

#endif
