#include "proxy/settings/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <sys/un.h>

static bool is_loopback(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;

    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6) ||
               (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == IN_LOOPBACKNET);
    return text_equal_ignoring_case(text_of(host), TEXT("localhost"));
}

static bool is_host_name(struct rg_text host)
{
    for (size_t i = 0; i < host.len; i++) {
        if (!isalnum((unsigned char)host.data[i]) && strchr(".-_:%", host.data[i]) == NULL)
            return false;
    }
    return host.len > 0;
}

const char *address_parse(struct address *address, const char *text, uint16_t default_port,
                          struct arena *arena)
{
    *address = (struct address){ .text = text };
    if (text[0] == '/') {
        address->path = text;
        address->local = true;
        return strlen(text) < sizeof((struct sockaddr_un){ 0 }).sun_path
                   ? NULL
                   : "is too long for the path of a Unix socket";
    }

    bool bracketed = text[0] == '[';
    struct rg_text host = { text + bracketed, strcspn(text + bracketed, bracketed ? "]" : ":") };
    const char *rest = host.data + host.len;
    uint64_t port = default_port;

    if (bracketed && *rest++ != ']')
        return "lacks its ']'";
    if (!is_host_name(host) || (*rest != '\0' && (*rest != ':' || strpbrk(rest + 1, ":/") != NULL)))
        return "must look like 127.0.0.1:3306, db.example.com:3306 or [::1]:3306";
    if (*rest == '\0' && default_port == 0)
        return "needs a host and a port, as in 127.0.0.1:4406";
    if (*rest == ':' && (!text_to_uint(text_of(rest + 1), &port) || port < 1 || port > UINT16_MAX))
        return "needs a port from 1 to 65535";
    address->host = arena_string(arena, host);
    if (address->host == NULL)
        return "does not fit in memory";
    address->port = (uint16_t)port;
    address->local = is_loopback(address->host);
    return NULL;
}

bool address_equal(const struct address *a, const struct address *b)
{
    return text_equal(text_of(a->host), text_of(b->host)) &&
           text_equal(text_of(a->path), text_of(b->path)) && a->port == b->port;
}

bool addresses_equal(const struct address *a, size_t a_count, const struct address *b,
                     size_t b_count)
{
    for (size_t i = 0; i < a_count && a_count == b_count; i++) {
        if (!address_equal(&a[i], &b[i]))
            return false;
    }
    return a_count == b_count;
}
