/* site.h: tells requests that were meant for this gateway from those that a web page has made a
 * browser send, directly or by pointing its own name at the gateway's address. */
#ifndef PROXY_HTTP_SITE_H
#define PROXY_HTTP_SITE_H

#include <openssl/x509.h>

#include "common/arena.h"
#include "proxy/settings/settings.h"

/* `host` and `origin` are the headers, and `certificate` is the gateway's; each may be NULL. */
bool site_admits(const struct settings *settings, X509 *certificate, const char *host,
                 const char *origin, struct arena *arena);

#endif
