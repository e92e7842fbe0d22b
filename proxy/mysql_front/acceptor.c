#include "proxy/mysql_front/acceptor.h"

#include <errno.h>
#include <mysqld_error.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/error.h"
#include "proxy/base/clock.h"
#include "proxy/base/log.h"
#include "proxy/mysql_front/client.h"
#include "proxy/net/listen.h"

enum {
    ACCEPTS_PER_WAKE_UP = 32,
    ACCEPT_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC,
};

static const char out_of_descriptors[] = "the gateway is out of file descriptors (ulimit -n)";
static const int64_t pause_duration = 100 * MILLISECOND;
static const int64_t warning_interval = 10 * SECOND;

struct listener {
    struct acceptor *acceptor;
    bool local;
    struct event readable;
    struct event pause_over;
};

struct acceptor {
    struct shard *shards;
    size_t shard_count;
    /* Given up for a moment when there is no other, to tell a client why it is turned away. */
    int spare_fd;
    rlim_t first_reserved_fd;
    int64_t next_warning_at;
    size_t listener_count;
    struct listener listeners[];
};

static void turn_away(struct acceptor *acceptor, int fd, const char *reason)
{
    struct buffer out = { 0 };
    size_t begun = packet_begin(&out);
    uint8_t sequence = 0;
    int64_t now = clock_steady();

    /* An error in place of the greeting has no SQLSTATE. */
    write_uint(&out, MARK_ERROR, 1);
    write_uint(&out, ER_CON_COUNT_ERROR, 2);
    buffer_printf(&out, "Too many connections: %s", reason);
    packet_end(&out, begun, &sequence);
    if (!out.failed)
        stream_write(&(struct stream){ .fd = fd }, out.data, out.len);
    buffer_free(&out);
    close(fd);

    if (now >= acceptor->next_warning_at) {
        acceptor->next_warning_at = now + warning_interval;
        log_warning("turning MySQL clients away: %s", reason);
    }
}

static struct shard *least_busy(const struct acceptor *acceptor)
{
    struct shard *best = acceptor->shards;

    for (size_t i = 1; i < acceptor->shard_count; i++) {
        if (acceptor->shards[i].client_count < best->client_count)
            best = &acceptor->shards[i];
    }
    return best;
}

static void admit(const struct listener *listener, int fd, const struct sockaddr *address)
{
    struct acceptor *acceptor = listener->acceptor;
    struct shard *home = acceptor->shards;
    const struct settings *settings = home->worker->access->settings;

    if (registry_count(home->registry) >= settings->max_connections) {
        turn_away(acceptor, fd, "the gateway is at its max_connections");
        return;
    }
    if ((rlim_t)fd >= acceptor->first_reserved_fd) {
        turn_away(acceptor, fd, out_of_descriptors);
        return;
    }

    struct shard *shard = least_busy(acceptor);
    struct client *client = client_new(shard, fd, address, !listener->local && !settings->tls.off);
    if (client == NULL)
        turn_away(acceptor, fd, "the gateway is out of memory");
    else if (shard == home)
        client_start(client);
    else
        loop_post(shard->worker->loop, &client->arrival);
}

/* False if a client may still be waiting. */
static bool turn_away_with_spare(struct acceptor *acceptor, int listening_fd)
{
    if (acceptor->spare_fd >= 0)
        close(acceptor->spare_fd);

    int fd = accept4(listening_fd, NULL, NULL, ACCEPT_FLAGS);
    bool handled = fd >= 0 || errno == EAGAIN;
    if (fd >= 0)
        turn_away(acceptor, fd, out_of_descriptors);
    acceptor->spare_fd = eventfd(0, EFD_CLOEXEC);
    return handled;
}

/* The socket stays readable, so without a pause the loop would spin. */
static void pause_listening(struct listener *listener)
{
    struct timeval duration = clock_timeval(pause_duration);

    if (event_add(&listener->pause_over, &duration) == 0)
        event_del(&listener->readable);
}

static void on_pause_over(evutil_socket_t fd, short what, void *context)
{
    struct listener *listener = context;

    (void)fd;
    (void)what;
    if (event_add(&listener->readable, NULL) != 0)
        pause_listening(listener);
}

static void on_accept_failure(struct listener *listener, int listening_fd)
{
    bool exhausted = errno == EMFILE || errno == ENFILE;

    if (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR)
        return;
    if (!exhausted || !turn_away_with_spare(listener->acceptor, listening_fd))
        pause_listening(listener);
}

static void on_connection(evutil_socket_t listening_fd, short what, void *listener)
{
    (void)what;
    for (int i = 0; i < ACCEPTS_PER_WAKE_UP; i++) {
        struct sockaddr_storage address;
        socklen_t len = sizeof address;
        int fd = accept4(listening_fd, (struct sockaddr *)&address, &len, ACCEPT_FLAGS);

        if (fd < 0) {
            on_accept_failure(listener, listening_fd);
            return;
        }
        admit(listener, fd, (const struct sockaddr *)&address);
    }
}

static bool add_listener(struct acceptor *acceptor, const struct address *address,
                         struct rg_error *error)
{
    struct event_base *base = acceptor->shards->worker->loop->base;
    int fd = listen_open(address, error);

    if (fd < 0)
        return false;

    struct listener *listener = &acceptor->listeners[acceptor->listener_count++];
    listener->acceptor = acceptor;
    listener->local = address->local;
    event_assign(&listener->readable, base, fd, EV_READ | EV_PERSIST, on_connection, listener);
    evtimer_assign(&listener->pause_over, base, on_pause_over, listener);
    return event_add(&listener->readable, NULL) == 0 || error_out_of_memory(error);
}

/* The last quarter is kept for upstream connections and files, so that the clients who got in are
 * served. A new descriptor always has the lowest free number. */
static rlim_t first_reserved_fd(void)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur / 4 * 3;
}

struct acceptor *acceptor_open(struct shard *shards, size_t shard_count, struct rg_error *error)
{
    const struct settings *settings = shards->worker->access->settings;
    struct acceptor *acceptor =
        calloc(1, sizeof *acceptor + settings->listen_count * sizeof(struct listener));

    if (acceptor == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    acceptor->shards = shards;
    acceptor->shard_count = shard_count;
    acceptor->first_reserved_fd = first_reserved_fd();
    acceptor->spare_fd = eventfd(0, EFD_CLOEXEC);
    for (size_t i = 0; i < settings->listen_count; i++) {
        if (!add_listener(acceptor, &settings->listen[i], error)) {
            acceptor_close(acceptor);
            return NULL;
        }
    }
    return acceptor;
}

void acceptor_close(struct acceptor *acceptor)
{
    if (acceptor == NULL)
        return;
    for (size_t i = 0; i < acceptor->listener_count; i++) {
        struct listener *listener = &acceptor->listeners[i];
        event_del(&listener->readable);
        event_del(&listener->pause_over);
        listen_close(event_get_fd(&listener->readable));
    }
    if (acceptor->spare_fd >= 0)
        close(acceptor->spare_fd);
    free(acceptor);
}
