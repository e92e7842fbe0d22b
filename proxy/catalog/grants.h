/* grants.h: telling from SHOW GRANTS whether an account can do more than read. */
#ifndef PROXY_CATALOG_GRANTS_H
#define PROXY_CATALOG_GRANTS_H

/* The first privilege in one line of SHOW GRANTS that changes data or the server, or NULL. */
const char *grant_write_privilege(const char *line);

#endif
