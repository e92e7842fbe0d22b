/* address.h: reading and comparing addresses. */
#ifndef PROXY_SETTINGS_ADDRESS_H
#define PROXY_SETTINGS_ADDRESS_H

#include "proxy/settings/settings.h"

enum {
    MYSQL_STANDARD_PORT = 3306,
    HTTP_STANDARD_PORT = 80,
};

/* Borrows `text`. With a `default_port` of 0 the port is needed. Returns NULL, or what is wrong, as
 * the end of a sentence that does not quote `text`. */
const char *address_parse(struct address *address, const char *text, uint16_t default_port,
                          struct arena *arena);
/* A host and perhaps a port, as HTTP's Host header has them. */
bool address_parse_site(struct address *address, const char *text, struct arena *arena);

bool address_equal(const struct address *a, const struct address *b);
bool addresses_equal(const struct address *a, size_t a_count, const struct address *b,
                     size_t b_count);

#endif
