#include "proxy/http/connections.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/listener.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>

#include "common/error.h"
#include "common/map.h"
#include "proxy/base/clock.h"
#include "proxy/base/log.h"
#include "proxy/base/stream.h"
#include "proxy/http/linger.h"
#include "proxy/http/shortage.h"
#include "proxy/net/listen.h"

enum {
    MAX_SINGLE_WRITE = 1024 * 1024,
    INPUT_SLACK = 128 * 1024, /* for headers, and the start of the next request */
    LONG_INPUT = 64 * 1024,
};

static const int64_t sweep_interval = SECOND;

TAILQ_HEAD(connection_list, http_connection);

struct connections {
    struct worker *worker;
    struct evconnlistener *listener;
    struct connection_list arrivals; /* which evhttp is still setting up */
    struct connection_list open;     /* the one that has been waited for longest is first */
    struct map by_evhttp;
    size_t held_bytes;
    uint32_t last_id;
    struct lingerers lingerers;
    struct event adoption;
    struct event sweep;
};

static struct rg_text key_of(struct evhttp_connection *const *evhttp)
{
    return (struct rg_text){ (const char *)evhttp, sizeof *evhttp };
}

static void hold(struct http_connection *connection, size_t bytes)
{
    connection->owner->held_bytes += bytes - connection->held_bytes;
    connection->held_bytes = bytes;
}

/* evhttp bounds neither the line of a chunk's size nor what follows a request. */
static bool is_flooded(const struct http_connection *connection)
{
    const struct settings *settings = connection->owner->worker->access->settings;

    return evbuffer_get_length(bufferevent_get_input(connection->events)) >
           settings->max_request_bytes + INPUT_SLACK;
}

static void start_pause(struct http_connection *connection, int64_t pause)
{
    struct timeval timeout = clock_timeval(pause);

    connection->pause = pause < SECOND ? pause : SECOND;
    evtimer_add(&connection->pause_over, &timeout);
}

static void on_pause_over(evutil_socket_t fd, short what, void *context)
{
    struct http_connection *connection = context;

    (void)fd;
    (void)what;
    start_pause(connection, 2 * connection->pause);
    bufferevent_trigger(connection->events, EV_READ, BEV_TRIG_IGNORE_WATERMARKS);
}

/* After every read, evhttp searches all of its input for the end of a chunk's size. So it is shown
 * a long input only now and then, and ever more rarely until it takes something. */
static void pace(struct http_connection *connection, size_t input_len, bool some_taken)
{
    if (connection->pause > 0 && some_taken) {
        connection->pause = 0;
        event_del(&connection->pause_over);
        bufferevent_setwatermark(connection->events, EV_READ, 0, 0);
    } else if (connection->pause == 0 && !some_taken && input_len > LONG_INPUT) {
        start_pause(connection, MILLISECOND);
        bufferevent_setwatermark(connection->events, EV_READ, SIZE_MAX, 0);
    }
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    struct http_connection *connection = context;

    pace(connection, evbuffer_get_length(input), change->n_deleted > 0);
    hold(connection, connection->held_bytes + change->n_added);
    if (change->n_added > 0 && evbuffer_get_length(bufferevent_get_output(connection->events)) == 0)
        connection->reply = REPLY_NONE;
    /* Not as EV_TIMEOUT, for which libevent would put the next sweep off by one more interval. */
    if (connection->owner->held_bytes > HTTP_MAX_HELD_BYTES || is_flooded(connection))
        event_active(&connection->owner->sweep, EV_READ, 0);
}

/* Whether libevent may have lost some of its bytes, if it has just found no memory. */
static bool is_in_transit(const struct http_connection *connection)
{
    return connection->reply == REPLY_SPOILT ||
           (connection->request == NULL && connection->held_bytes > 0);
}

/* Past evhttp, which would need memory to say it. */
static void say_out_of_memory(const struct http_connection *connection)
{
    static const char reply[] = "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\n"
                                "Content-Type: text/plain\r\nContent-Length: 14\r\n\r\n"
                                "out of memory\n";
    struct stream stream = { bufferevent_getfd(connection->events), connection->tls };

    (void)stream_write(&stream, reply, strlen(reply));
}

static void on_closed(struct evhttp_connection *evhttp, void *context)
{
    struct http_connection *connection = context;
    struct connections *connections = connection->owner;

    if (shortage_happened() && is_in_transit(connection) && connection->reply != REPLY_SOUND)
        say_out_of_memory(connection);
    if (connection->waiter != NULL)
        connection->waiter->abandoned(connection->waiter);
    /* evhttp hands over an unanswered request when it is the client that closes. */
    if (connection->request != NULL && evhttp_request_get_connection(connection->request) == NULL)
        evhttp_request_free(connection->request);
    evbuffer_remove_cb_entry(bufferevent_get_input(connection->events), connection->input_watch);
    event_del(&connection->pause_over);
    if (connection->held_bytes > 0)
        linger_add(&connections->lingerers, connections->worker->loop->base,
                   bufferevent_getfd(connection->events));
    hold(connection, 0);
    map_remove(&connections->by_evhttp, key_of(&evhttp));
    TAILQ_REMOVE(&connections->open, connection, link);
    free(connection);
}

/* The connection that has been waited for longest, a stranger's if there is one. */
static struct http_connection *least_missed(const struct connections *connections)
{
    struct http_connection *idle = NULL;
    struct http_connection *each;

    TAILQ_FOREACH(each, &connections->open, link) {
        if (each->request == NULL && !each->trusted)
            return each;
        if (each->request == NULL && idle == NULL)
            idle = each;
    }
    return idle;
}

/* A newcomer takes the place of an idle connection, so that idle ones cannot shut agents out. */
static bool make_room(struct connections *connections)
{
    if (connections->by_evhttp.count < connections->worker->access->settings->max_connections)
        return true;

    struct http_connection *idle = least_missed(connections);
    if (idle != NULL)
        evhttp_connection_free(idle->evhttp);
    return idle != NULL;
}

static bool adopt(struct connections *connections, struct http_connection *connection)
{
    if (!make_room(connections))
        return false;
    connection->input_watch =
        evbuffer_add_cb(bufferevent_get_input(connection->events), on_input, connection);
    if (connection->input_watch == NULL ||
        !map_put(&connections->by_evhttp, key_of(&connection->evhttp), connection))
        return false;

    evtimer_assign(&connection->pause_over, connections->worker->loop->base, on_pause_over,
                   connection);
    connection->id = ++connections->last_id;
    connection->waiting_since = clock_steady();
    peer_init(&connection->peer, evhttp_connection_get_addr(connection->evhttp));
    bufferevent_set_max_single_write(connection->events, MAX_SINGLE_WRITE);
    evhttp_connection_set_closecb(connection->evhttp, on_closed, connection);
    TAILQ_INSERT_TAIL(&connections->open, connection, link);
    return true;
}

/* evhttp 2.1 tells of a new connection only by asking for its bufferevent. By now it has made its
 * own object that bufferevent's argument, and has read nothing. If it has failed, it has freed the
 * bufferevent and cleared the argument, or has not touched either. */
static void on_adoption(evutil_socket_t fd, short what, void *context)
{
    struct connections *connections = context;
    struct http_connection *next = TAILQ_FIRST(&connections->arrivals);

    (void)fd;
    (void)what;
    TAILQ_INIT(&connections->arrivals);
    while (next != NULL) {
        struct http_connection *connection = next;
        struct bufferevent *events = connection->events;
        void *evhttp = NULL;

        next = TAILQ_NEXT(connection, link);
        bufferevent_getcb(events, NULL, NULL, NULL, &evhttp);
        connection->evhttp = evhttp;
        bool taken = evhttp != NULL && evhttp != connection;
        if (!taken || !adopt(connections, connection)) {
            if (taken)
                evhttp_connection_free(evhttp);
            else if (evhttp != NULL)
                bufferevent_free(events);
            free(connection);
        }
        bufferevent_decref(events);
    }
}

static struct bufferevent *new_tls_events(struct event_base *base, SSL_CTX *context,
                                          struct http_connection *connection)
{
    connection->tls = SSL_new(context);
    if (connection->tls == NULL) {
        ERR_clear_error();
        return NULL;
    }
    SSL_set_mode(connection->tls, SSL_MODE_RELEASE_BUFFERS);
    return bufferevent_openssl_socket_new(base, -1, connection->tls, BUFFEREVENT_SSL_ACCEPTING,
                                          BEV_OPT_CLOSE_ON_FREE);
}

/* After NULL, evhttp would go on in plain text if it were given the memory. */
static struct bufferevent *on_arrival(struct event_base *base, void *context)
{
    struct connections *connections = context;
    SSL_CTX *tls = connections->worker->access->tls;
    struct http_connection *connection = calloc(1, sizeof *connection);

    if (connection != NULL)
        connection->events = tls != NULL ? new_tls_events(base, tls, connection)
                                         : bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (connection == NULL || connection->events == NULL) {
        free(connection);
        shortage_note();
        return NULL;
    }
    connection->owner = connections;
    bufferevent_setcb(connection->events, NULL, NULL, NULL, connection);
    bufferevent_incref(connection->events);
    TAILQ_INSERT_TAIL(&connections->arrivals, connection, link);
    event_active(&connections->adoption, EV_TIMEOUT, 0);
    return connection->events;
}

/* The socket stays readable, so the loop would spin. The next sweep listens again. */
static void on_accept_failure(struct evconnlistener *listener, void *http)
{
    (void)http;
    log_warning("cannot accept HTTP clients: %s", strerror(errno));
    evconnlistener_disable(listener);
}

static struct http_connection *heaviest(const struct connections *connections)
{
    struct http_connection *found = TAILQ_FIRST(&connections->open);
    struct http_connection *each;

    TAILQ_FOREACH(each, &connections->open, link) {
        if (each->held_bytes > found->held_bytes)
            found = each;
    }
    return found;
}

static void on_sweep(evutil_socket_t fd, short what, void *context)
{
    struct connections *connections = context;
    int64_t now = clock_steady();

    (void)fd;
    (void)what;
    for (struct http_connection *next, *each = TAILQ_FIRST(&connections->open); each; each = next) {
        int64_t timeout_s = each->trusted ? HTTP_TIMEOUT_S : HTTP_STRANGER_TIMEOUT_S;

        next = TAILQ_NEXT(each, link);
        if ((each->request == NULL && now - each->waiting_since > timeout_s * SECOND) ||
            is_flooded(each) || (shortage_happened() && is_in_transit(each)))
            evhttp_connection_free(each->evhttp);
    }
    shortage_forget();
    while (connections->held_bytes > HTTP_MAX_HELD_BYTES)
        evhttp_connection_free(heaviest(connections)->evhttp);
    linger_expire(&connections->lingerers, now);
    evconnlistener_enable(connections->listener);
}

static bool start_listening(struct connections *connections, struct evhttp *http,
                            struct rg_error *error)
{
    const struct worker *worker = connections->worker;
    struct timeval interval = clock_timeval(sweep_interval);
    int fd = listen_open(worker->access->settings->http, error);

    if (fd < 0)
        return false;

    struct evhttp_bound_socket *bound = evhttp_accept_socket_with_handle(http, fd);
    if (bound == NULL || event_add(&connections->sweep, &interval) != 0)
        return error_out_of_memory(error);
    shortage_watch(&connections->sweep);
    connections->listener = evhttp_bound_socket_get_listener(bound);
    evconnlistener_set_error_cb(connections->listener, on_accept_failure);
    evhttp_set_bevcb(http, on_arrival, connections);
    evhttp_set_max_headers_size(http, HTTP_MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http, (ev_ssize_t)worker->access->settings->max_request_bytes);
    return true;
}

struct connections *connections_open(struct worker *worker, struct evhttp *http,
                                     struct rg_error *error)
{
    struct connections *connections = calloc(1, sizeof *connections);

    if (connections == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    connections->worker = worker;
    TAILQ_INIT(&connections->arrivals);
    TAILQ_INIT(&connections->open);
    evtimer_assign(&connections->adoption, worker->loop->base, on_adoption, connections);
    event_assign(&connections->sweep, worker->loop->base, -1, EV_PERSIST, on_sweep, connections);
    if (start_listening(connections, http, error))
        return connections;
    connections_free(connections);
    return NULL;
}

void connections_free(struct connections *connections)
{
    if (connections == NULL)
        return;
    on_adoption(-1, 0, connections);
    shortage_end_watch();
    event_del(&connections->adoption);
    event_del(&connections->sweep);
    linger_expire(&connections->lingerers, INT64_MAX);
    map_free(&connections->by_evhttp);
    free(connections);
}

bool connections_are_busy(const struct connections *connections)
{
    const struct http_connection *each;

    TAILQ_FOREACH(each, &connections->open, link) {
        if (each->request != NULL || evbuffer_get_length(bufferevent_get_output(each->events)) > 0)
            return true;
    }
    return false;
}

struct http_connection *connections_take_request(struct connections *connections,
                                                 struct evhttp_request *request)
{
    struct evhttp_connection *evhttp = evhttp_request_get_connection(request);
    struct http_connection *connection = map_get(&connections->by_evhttp, key_of(&evhttp));

    /* It may lack some bytes. The sweep that is due refuses it. */
    if (shortage_happened()) {
        connection->reply = REPLY_SPOILT;
        return NULL;
    }
    connection->request = request;
    hold(connection, evbuffer_get_length(bufferevent_get_input(connection->events)));
    return connection;
}

const char *http_header(const struct http_connection *connection, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(connection->request), name);
}

void http_add_header(const struct http_connection *connection, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(connection->request), name, value);
}

/* evhttp stops reading after a body, and so would not notice the end of the connection. Bytes that
 * arrive meanwhile wait in the input until the reply has been sent. */
void http_wait(struct http_connection *connection, struct http_waiter *waiter)
{
    bufferevent_data_cb on_written = NULL;
    bufferevent_event_cb on_event = NULL;

    connection->waiter = waiter;
    bufferevent_getcb(connection->events, NULL, &on_written, &on_event, NULL);
    bufferevent_setcb(connection->events, NULL, on_written, on_event, connection->evhttp);
    bufferevent_enable(connection->events, EV_READ);
}

void http_reply(struct http_connection *connection, int status, const char *content_type,
                struct rg_text body)
{
    struct evhttp_request *request = connection->request;
    struct connection_list *open = &connection->owner->open;

    if (content_type != NULL)
        http_add_header(connection, "Content-Type", content_type);
    http_add_header(connection, "Cache-Control", "no-store");
    http_add_header(connection, "X-Content-Type-Options", "nosniff");
    /* evhttp would send a body even after HEAD. */
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), body.data, body.len);
    connection->request = NULL;
    connection->waiter = NULL;
    connection->waiting_since = clock_steady();
    TAILQ_REMOVE(open, connection, link);
    TAILQ_INSERT_TAIL(open, connection, link);
    evhttp_send_reply(request, status, NULL, NULL);
    /* Nothing is written before the sweep that a shortage brings. */
    connection->reply = shortage_happened() ? REPLY_SPOILT : REPLY_SOUND;
}

void http_reply_out_of_memory(struct http_connection *connection)
{
    http_reply(connection, HTTP_SERVUNAVAIL, "text/plain", TEXT("out of memory\n"));
}
