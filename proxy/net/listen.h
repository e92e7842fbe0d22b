/* listen.h: listening sockets. */
#ifndef PROXY_NET_LISTEN_H
#define PROXY_NET_LISTEN_H

#include "proxy/settings/settings.h"

/* A non-blocking socket whose connections inherit TCP_NODELAY and keep-alive probes, or -1. A host
 * name stands for its first IPv4 address if it has one. A Unix socket's file replaces one that a
 * dead process left, and admits every user who can reach its directory. */
int listen_open(const struct address *address, struct rg_error *error);
/* Also removes a Unix socket's file. */
void listen_close(int fd);

#endif
