#include "proxy/settings/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <sys/un.h>

static void classify_host(struct address *address)
{
    struct in_addr v4;
    struct in6_addr v6;

    if (inet_pton(AF_INET, address->host, &v4) == 1) {
        address->numeric = true;
        address->local = ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
    } else if (inet_pton(AF_INET6, address->host, &v6) == 1) {
        address->numeric = true;
        address->local = IN6_IS_ADDR_LOOPBACK(&v6) ||
                         (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == IN_LOOPBACKNET);
    } else {
        address->local = text_equal_ignoring_case(text_of(address->host), TEXT("localhost"));
    }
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
    classify_host(address);
    return NULL;
}

bool address_parse_site(struct address *address, const char *text, struct arena *arena)
{
    return address_parse(address, text, HTTP_STANDARD_PORT, arena) == NULL &&
           address->host != NULL && address->host[0] != '.';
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
