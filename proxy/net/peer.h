/* peer.h: the address at the other end of a connection. */
#ifndef PROXY_NET_PEER_H
#define PROXY_NET_PEER_H

#include <netinet/in.h>
#include <stdint.h>
#include <sys/socket.h>

enum {
    PEER_TEXT_SIZE = INET6_ADDRSTRLEN + sizeof "[]:65535"
};

struct peer {
    /* "10.0.0.7:51234", "[::1]:51234", or "localhost" on a Unix socket. */
    char text[PEER_TEXT_SIZE];
    /* Equal for all connections of one machine: its IPv4 address, or its IPv6 /64 network. */
    uint64_t machine;
};

void peer_init(struct peer *peer, const struct sockaddr *address);

#endif
