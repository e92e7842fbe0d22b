/* url.h: a datasource from a URL such as READGATE_URL. */
#ifndef PROXY_SETTINGS_URL_H
#define PROXY_SETTINGS_URL_H

#include "proxy/settings/settings.h"

#define URL_VARIABLE "READGATE_URL"

/* Sets `sqlite`, or else the host, user and password and any TLS setting that the URL has, and
 * leaves the rest of `datasource` alone. `schema` gets the database that it names, or NULL.
 * Returns NULL, or what is wrong, in words that quote nothing of the URL. */
const char *url_parse(const char *url, struct datasource_settings *datasource, const char **schema,
                      struct arena *arena);

#endif
