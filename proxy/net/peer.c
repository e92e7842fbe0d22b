#include "proxy/net/peer.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

static void init_ipv4(struct peer *peer, const struct sockaddr_in *address)
{
    uint32_t host = ntohl(address->sin_addr.s_addr);

    peer->machine = host;
    (void)snprintf(peer->text, sizeof peer->text, "%u.%u.%u.%u:%u", host >> 24, (host >> 16) & 0xff,
                   (host >> 8) & 0xff, host & 0xff, (unsigned)ntohs(address->sin_port));
}

static void init_ipv6(struct peer *peer, const struct sockaddr_in6 *address)
{
    char host[INET6_ADDRSTRLEN] = "";

    memcpy(&peer->machine, &address->sin6_addr, sizeof peer->machine);
    inet_ntop(AF_INET6, &address->sin6_addr, host, sizeof host);
    (void)snprintf(peer->text, sizeof peer->text, "[%s]:%u", host,
                   (unsigned)ntohs(address->sin6_port));
}

void peer_init(struct peer *peer, const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        init_ipv4(peer, (const void *)address);
    else if (address->sa_family == AF_INET6)
        init_ipv6(peer, (const void *)address);
    else
        *peer = (struct peer){ .text = "localhost", .machine = UINT64_MAX };
}
