#include "proxy/http/site.h"

#include <openssl/x509v3.h>

#include "proxy/settings/address.h"

static bool is_listed(const struct settings *settings, const struct address *site)
{
    for (size_t i = 0; i < settings->http_host_count; i++) {
        if (strcasecmp(settings->http_hosts[i].host, site->host) == 0)
            return true;
    }
    return site->local || strcasecmp(settings->http->host, site->host) == 0;
}

/* No page can own an address, or a name that the gateway's certificate is for. */
static bool admits_host(const struct settings *settings, X509 *certificate, const char *authority,
                        struct arena *arena)
{
    struct address site;

    return address_parse_site(&site, authority, arena) &&
           (site.numeric || is_listed(settings, &site) ||
            (certificate != NULL && X509_check_host(certificate, site.host, 0, 0, NULL) == 1));
}

static bool admits_origin(const struct settings *settings, const char *origin,
                          const char *authority, struct arena *arena)
{
    const char *separator = strstr(origin, "://");
    struct address site;

    if (separator == NULL || !address_parse_site(&site, separator + 3, arena))
        return false;
    return is_listed(settings, &site) ||
           (authority != NULL && strcasecmp(separator + 3, authority) == 0);
}

bool site_admits(const struct settings *settings, X509 *certificate, const char *host,
                 const char *origin, struct arena *arena)
{
    return (host == NULL || admits_host(settings, certificate, host, arena)) &&
           (origin == NULL || admits_origin(settings, origin, host, arena));
}
