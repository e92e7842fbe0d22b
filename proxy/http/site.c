#include "proxy/http/site.h"

#include <arpa/inet.h>
#include <openssl/x509v3.h>

enum {
    MAX_HOST_BYTES = 255
};

struct host {
    char name[MAX_HOST_BYTES + 1];
    bool is_address;
    bool is_loopback;
};

static bool is_port_or_nothing(const char *text)
{
    uint64_t port;

    return text[0] == '\0' || (text[0] == ':' && text_to_uint(text_of(text + 1), &port));
}

/* Takes "name", "name:port", "[address]" or "[address]:port". */
static bool read_host(struct host *host, const char *authority)
{
    bool bracketed = authority[0] == '[';
    const char *start = authority + bracketed;
    size_t len = strcspn(start, bracketed ? "]" : ":");
    struct in6_addr v6;
    struct in_addr v4;

    if (len == 0 || len > MAX_HOST_BYTES || start[0] == '.' || (bracketed && start[len] != ']') ||
        !is_port_or_nothing(start + len + bracketed))
        return false;
    memcpy(host->name, start, len);
    host->name[len] = '\0';
    if (bracketed) {
        host->is_address = inet_pton(AF_INET6, host->name, &v6) == 1;
        host->is_loopback = host->is_address && IN6_IS_ADDR_LOOPBACK(&v6);
        return host->is_address;
    }
    host->is_address = inet_pton(AF_INET, host->name, &v4) == 1;
    host->is_loopback = host->is_address ? ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET
                                         : strcasecmp(host->name, "localhost") == 0;
    return true;
}

static bool is_listed(const struct settings *settings, const struct host *host)
{
    struct host listed;

    for (size_t i = 0; i < settings->http_host_count; i++) {
        if (read_host(&listed, settings->http_hosts[i]) && strcasecmp(listed.name, host->name) == 0)
            return true;
    }
    return host->is_loopback || strcasecmp(settings->http->host, host->name) == 0;
}

/* No page can own an address, or a name that the gateway's certificate is for. */
static bool admits_host(const struct settings *settings, X509 *certificate, const char *authority)
{
    struct host host;

    return read_host(&host, authority) &&
           (host.is_address || is_listed(settings, &host) ||
            (certificate != NULL && X509_check_host(certificate, host.name, 0, 0, NULL) == 1));
}

static bool admits_origin(const struct settings *settings, const char *origin,
                          const char *authority)
{
    const char *separator = strstr(origin, "://");
    struct host host;

    if (separator == NULL || !read_host(&host, separator + 3))
        return false;
    return is_listed(settings, &host) ||
           (authority != NULL && strcasecmp(separator + 3, authority) == 0);
}

bool site_admits(const struct settings *settings, X509 *certificate, const char *host,
                 const char *origin)
{
    return (host == NULL || admits_host(settings, certificate, host)) &&
           (origin == NULL || admits_origin(settings, origin, host));
}
