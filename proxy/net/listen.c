#include "proxy/net/listen.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text.h"

enum {
    SOCKET_TYPE = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
    BACKLOG = 4096,
    SOCKET_FILE_MODE = 0666,
};

/* The probes find a client whose machine has vanished within about three minutes. */
static const struct {
    int level;
    int name;
    int value;
} tcp_options[] = {
    { SOL_SOCKET, SO_REUSEADDR, 1 },    { SOL_SOCKET, SO_KEEPALIVE, 1 },
    { IPPROTO_TCP, TCP_NODELAY, 1 },    { IPPROTO_TCP, TCP_KEEPIDLE, 120 },
    { IPPROTO_TCP, TCP_KEEPINTVL, 15 }, { IPPROTO_TCP, TCP_KEEPCNT, 4 },
};

static int refuse(const struct address *address, const char *cause, struct rg_error *error)
{
    error_set(error, RG_BAD_CONFIGURATION, "cannot listen on %s: %s", address->text, cause);
    return -1;
}

static int fail(int fd, const struct address *address, struct rg_error *error)
{
    char words[128];

    refuse(address, strerror_r(errno, words, sizeof words), error);
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool is_abandoned_socket(const struct sockaddr_un *name)
{
    struct stat file;

    if (lstat(name->sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return false;

    int probe = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (probe < 0)
        return false;
    bool refused =
        connect(probe, (const struct sockaddr *)name, sizeof *name) != 0 && errno == ECONNREFUSED;
    close(probe);
    return refused;
}

static int open_unix(const struct address *address, struct rg_error *error)
{
    struct sockaddr_un name = { .sun_family = AF_UNIX };
    size_t len = strlen(address->path);

    if (len >= sizeof name.sun_path)
        return refuse(address, "the full path of a socket may have at most 107 bytes", error);
    memcpy(name.sun_path, address->path, len + 1);
    if (is_abandoned_socket(&name))
        unlink(name.sun_path);

    int fd = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&name, sizeof name) != 0 ||
        chmod(name.sun_path, SOCKET_FILE_MODE) != 0 || listen(fd, BACKLOG) != 0)
        return fail(fd, address, error);
    return fd;
}

static bool set_tcp_options(int fd, int family)
{
    static const int on = 1;

    for (size_t i = 0; i < COUNT_OF(tcp_options); i++) {
        if (setsockopt(fd, tcp_options[i].level, tcp_options[i].name, &tcp_options[i].value,
                       sizeof tcp_options[i].value) != 0)
            return false;
    }
    /* So that "0.0.0.0:port" and "[::]:port" can both be listed. */
    return family != AF_INET6 || setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on) == 0;
}

static const struct addrinfo *prefer_ipv4(const struct addrinfo *found)
{
    for (const struct addrinfo *each = found; each != NULL; each = each->ai_next) {
        if (each->ai_family == AF_INET)
            return each;
    }
    return found;
}

static int open_tcp(const struct address *address, struct rg_error *error)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct addrinfo *found;
    char port[sizeof "65535"];

    (void)snprintf(port, sizeof port, "%u", (unsigned)address->port);
    int status = getaddrinfo(address->host, port, &hints, &found);
    if (status != 0)
        return refuse(address, gai_strerror(status), error);

    const struct addrinfo *chosen = prefer_ipv4(found);
    int fd = socket(chosen->ai_family, SOCKET_TYPE, 0);
    if (fd < 0 || !set_tcp_options(fd, chosen->ai_family) ||
        bind(fd, chosen->ai_addr, chosen->ai_addrlen) != 0 || listen(fd, BACKLOG) != 0)
        fd = fail(fd, address, error);
    freeaddrinfo(found);
    return fd;
}

int listen_open(const struct address *address, struct rg_error *error)
{
    return address->host == NULL ? open_unix(address, error) : open_tcp(address, error);
}

void listen_close(int fd)
{
    struct sockaddr_un name = { 0 };
    socklen_t len = sizeof name;

    if (getsockname(fd, (struct sockaddr *)&name, &len) == 0 && name.sun_family == AF_UNIX)
        unlink(name.sun_path);
    close(fd);
}
