/* linger.h: closing a socket that still receives bytes resets it, and a client that is sending a
 * body that is too long would miss its 413. So such sockets are read and ignored for a moment. */
#ifndef PROXY_HTTP_LINGER_H
#define PROXY_HTTP_LINGER_H

#include "proxy/base/loop.h"

enum {
    MAX_LINGERING_SOCKETS = 32
};

/* A zeroed one is ready for use. */
struct lingerers {
    struct lingering_socket {
        struct event readable;
        int64_t deadline; /* 0 in a free slot */
    } sockets[MAX_LINGERING_SOCKETS];
};

/* Keeps a duplicate of `fd`, if there is room. */
void linger_add(struct lingerers *lingerers, struct event_base *base, int fd);
/* Closes the sockets whose time is over at `now`, a time of clock_steady. */
void linger_expire(struct lingerers *lingerers, int64_t now);

#endif
