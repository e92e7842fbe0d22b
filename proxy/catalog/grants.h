/* grants.h: telling from SHOW GRANTS whether an account can do more than read. */
#ifndef PROXY_CATALOG_GRANTS_H
#define PROXY_CATALOG_GRANTS_H

#include "common/arena.h"

/* The first privilege in one line of SHOW GRANTS that changes data or the server, with what it is
 * on; or NULL. */
const char *grant_write_privilege(const char *line, struct arena *arena);

#endif
