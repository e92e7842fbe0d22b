#include "proxy/http/linger.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proxy/base/clock.h"

enum {
    DISCARD_SIZE = 64 * 1024
};

static const int64_t linger_duration = 5 * SECOND;

static void release(struct lingering_socket *socket)
{
    event_del(&socket->readable);
    close(event_get_fd(&socket->readable));
    socket->deadline = 0;
}

static void on_readable(evutil_socket_t fd, short what, void *socket)
{
    char ignored[DISCARD_SIZE];
    ssize_t count = recv(fd, ignored, sizeof ignored, MSG_DONTWAIT);

    (void)what;
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        release(socket);
}

void linger_add(struct lingerers *lingerers, struct event_base *base, int fd)
{
    struct lingering_socket *socket = lingerers->sockets;

    while (socket->deadline != 0) {
        if (++socket == lingerers->sockets + MAX_LINGERING_SOCKETS)
            return;
    }

    int duplicate = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0)
        return;
    socket->deadline = clock_steady() + linger_duration;
    event_assign(&socket->readable, base, duplicate, EV_READ | EV_PERSIST, on_readable, socket);
    if (event_add(&socket->readable, NULL) != 0)
        release(socket);
}

void linger_expire(struct lingerers *lingerers, int64_t now)
{
    for (size_t i = 0; i < MAX_LINGERING_SOCKETS; i++) {
        if (lingerers->sockets[i].deadline != 0 && lingerers->sockets[i].deadline <= now)
            release(&lingerers->sockets[i]);
    }
}
