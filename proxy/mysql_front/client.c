#include "proxy/mysql_front/client.h"

#include <mysqld_error.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/error.h"
#include "proxy/base/clock.h"
#include "proxy/mysql_front/bounds.h"
#include "proxy/mysql_front/handshake.h"
#include "proxy/mysql_front/intake.h"
#include "proxy/mysql_front/reply.h"

static size_t stored_len(const struct client *client)
{
    return client->input.len - client->input_used;
}

static void count_buffered(struct client *client, size_t bytes)
{
    if (bytes == client->buffered_bytes || client->load == NULL)
        return;
    client->load->buffered_bytes += bytes - client->buffered_bytes;
    client->buffered_bytes = bytes;
}

bool client_assign(struct client *client, const struct access_agent *agent)
{
    struct agent_load *load = slots_at(&client->shard->loads, agent->slot, sizeof *load);

    if (load == NULL)
        return false;
    count_buffered(client, 0);
    client->load = load;
    client->statements.agent_bytes = &load->statement_bytes;
    return true;
}

bool client_is_crowded_out(const struct client *client, size_t bytes)
{
    return bytes > MAX_PIPELINED_BYTES && client->load->buffered_bytes - client->buffered_bytes >
                                              (size_t)MAX_AGENT_BUFFERED_MIB << 20;
}

void client_close(struct client *client)
{
    struct shard *shard = client->shard;

    registry_remove(shard->registry, client);
    call_abandon(&client->caller);
    LIST_REMOVE(client, link);
    shard->client_count--;
    event_del(&client->readable);
    event_del(&client->writable);
    event_del(&client->wake_up);
    event_del(&client->timer);
    if (client->stream.tls != NULL) {
        if (client->phase != PHASE_BROKEN)
            SSL_shutdown(client->stream.tls);
        ERR_clear_error();
        SSL_free(client->stream.tls);
    }
    close(client->stream.fd);
    count_buffered(client, 0);
    shard_take_back(shard, &client->input);
    shard_take_back(shard, &client->output);
    statements_clear(&client->statements);
    login_free(&client->login);
    session_free(client->session);
    free(client);
}

static void wait_until_writable(struct client *client)
{
    static const struct timeval patience = { .tv_sec = WRITE_TIMEOUT_S };

    client->blocked = true;
    if (event_add(&client->writable, &patience) != 0)
        client->phase = PHASE_BROKEN;
}

static void send_output(struct client *client)
{
    struct buffer *output = &client->output;

    if (output->failed)
        client->phase = PHASE_BROKEN;
    if (output->len == 0 || client->blocked || client->phase == PHASE_BROKEN)
        return;

    ssize_t sent = stream_write(&client->stream, output->data + client->output_sent,
                                output->len - client->output_sent);
    if (sent == STREAM_CLOSED) {
        client->phase = PHASE_BROKEN;
        return;
    }
    client->output_sent += (size_t)sent;
    if (client->output_sent < output->len) {
        wait_until_writable(client);
        return;
    }
    client->output_sent = 0;
    shard_take_back(client->shard, output);
}

void client_flush(struct client *client)
{
    send_output(client);
    count_buffered(client, client->input.len + client->output.len);
    if (client->blocked && client_is_crowded_out(client, client->output.len))
        client->phase = PHASE_BROKEN;
}

void client_set_timer(struct client *client, int64_t delay)
{
    struct timeval timeout = clock_timeval(delay);

    if (event_add(&client->timer, &timeout) != 0)
        client->phase = PHASE_BROKEN;
}

static bool counts_idle_time(const struct client *client)
{
    return client->session != NULL && client->session->idle_timeout_s > 0 &&
           client->caller.call == NULL && !client->blocked;
}

static void restart_idle_time(struct client *client)
{
    if (counts_idle_time(client))
        client_set_timer(client, (int64_t)client->session->idle_timeout_s * SECOND);
}

static bool is_finished(const struct client *client)
{
    bool leaving = client->phase == PHASE_CLOSING || client->shard->draining;

    return client->phase == PHASE_BROKEN ||
           (leaving && client->caller.call == NULL && !client->blocked);
}

/* The socket is read during a call too, so that a disconnect stops the query at once. */
static bool adjust_reading(struct client *client)
{
    static const struct timeval next_round = { 0 };
    size_t limit = client->session != NULL ? MAX_PIPELINED_BYTES : MAX_LOGIN_PACKET_BYTES;
    bool wanted = stored_len(client) < limit || intake_is_open(client);

    if (wanted != client->reading) {
        client->reading = wanted;
        if ((wanted ? event_add(&client->readable, NULL) : event_del(&client->readable)) != 0)
            return false;
    }
    return !(wanted && client->tls_pending) || event_add(&client->wake_up, &next_round) == 0;
}

static void take_stored(struct client *client)
{
    client->input_used +=
        intake_take(client, client->input.data + client->input_used, stored_len(client));
    if (stored_len(client) == 0) {
        client->input_used = 0;
        shard_take_back(client->shard, &client->input);
    }
}

/* Ends each of the client's events: does all that can be done now. May free the client. */
static void advance(struct client *client)
{
    bool output_was_full;

    client->in_callback = true;
    do {
        if (stored_len(client) > 0)
            take_stored(client);
        output_was_full = !intake_is_open(client);
        client_flush(client);
    } while (output_was_full && stored_len(client) > 0 && intake_is_open(client));
    client->in_callback = false;

    restart_idle_time(client);
    if (is_finished(client) || !adjust_reading(client))
        client_close(client);
}

/* The reply leaves after this round's reads, in a burst with the others, which wakes fewer cores.
 */
void client_proceed(struct client *client)
{
    if (!client->in_callback)
        event_active(&client->wake_up, EV_TIMEOUT, 0);
}

/* What follows a request for TLS must stay in the socket, for the TLS library. */
static size_t receive_size(const struct client *client)
{
    const size_t request_size = PACKET_HEADER_SIZE + TLS_REQUEST_SIZE;

    if (login_awaits_tls_request(client) && stored_len(client) < request_size)
        return request_size - stored_len(client);
    return RECEIVE_BYTES;
}

static void store(struct client *client, const char *data, size_t len)
{
    shard_lend(client->shard, &client->input);
    if (client->input_used > stored_len(client)) {
        buffer_drop(&client->input, client->input_used);
        client->input_used = 0;
    }
    buffer_append(&client->input, data, len);
    if (client->input.failed)
        client->phase = PHASE_BROKEN;
}

static void receive(struct client *client)
{
    char *data = client->shard->received;
    ssize_t count = stream_read(&client->stream, data, receive_size(client));

    client->tls_pending = count > 0 && stream_has_pending(&client->stream);
    if (count == STREAM_CLOSED) {
        client->phase = PHASE_BROKEN;
    } else if (count > 0) {
        client->in_callback = true;
        size_t used = stored_len(client) == 0 ? intake_take(client, data, (size_t)count) : 0;
        if (used < (size_t)count)
            store(client, data + used, (size_t)count - used);
    } else if (client->stream.tls != NULL && SSL_want_write(client->stream.tls) &&
               !client->blocked) {
        wait_until_writable(client);
    }
}

static void on_readable(evutil_socket_t fd, short what, void *client)
{
    (void)fd;
    (void)what;
    receive(client);
    advance(client);
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    struct client *client = context;

    (void)fd;
    if ((what & EV_WRITE) == 0)
        client->phase = PHASE_BROKEN;
    client->blocked = false;
    client->in_callback = true;
    /* With nothing of ours to send, it was the TLS handshake that waited. */
    if (client->output.len == 0)
        client->tls_pending = true;
    client_flush(client);
    if (!client->blocked && client->phase != PHASE_BROKEN)
        results_resume(client);
    advance(client);
}

static void on_wake_up(evutil_socket_t fd, short what, void *context)
{
    struct client *client = context;

    (void)fd;
    (void)what;
    if (client->tls_pending && client->reading && client->phase != PHASE_BROKEN)
        receive(client);
    advance(client);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    struct client *client = context;

    (void)fd;
    (void)what;
    client->in_callback = true;
    if (client->session == NULL)
        login_timer_fired(client);
    else if (counts_idle_time(client))
        client->phase = PHASE_BROKEN;
    advance(client);
}

void client_start(struct client *client)
{
    struct event_base *base = client->shard->worker->loop->base;
    int fd = client->stream.fd;

    LIST_INSERT_HEAD(&client->shard->clients, client, link);
    event_assign(&client->readable, base, fd, EV_READ | EV_PERSIST, on_readable, client);
    event_assign(&client->writable, base, fd, EV_WRITE, on_writable, client);
    evtimer_assign(&client->wake_up, base, on_wake_up, client);
    evtimer_assign(&client->timer, base, on_timer, client);
    login_greet(client);
    advance(client);
}

static void on_arrival(struct loop_task *task)
{
    client_start(CONTAINER_OF(task, struct client, arrival));
}

struct client *client_new(struct shard *shard, int fd, const struct sockaddr *address,
                          bool requires_tls)
{
    struct client *client = calloc(1, sizeof *client);

    if (client == NULL)
        return NULL;
    client->shard = shard;
    client->stream.fd = fd;
    client->requires_tls = requires_tls;
    client->arrival.run = on_arrival;
    atomic_init(&client->agent_slot, NO_AGENT);
    peer_init(&client->peer, address);
    if (!registry_add(shard->registry, client)) {
        free(client);
        return NULL;
    }
    shard->client_count++;
    return client;
}

void client_dismiss(struct client *client)
{
    if (client->phase != PHASE_BROKEN)
        client->phase = PHASE_CLOSING;
    call_cancel(&client->caller);
    client_proceed(client);
}

void client_fail(struct client *client, const struct rg_error *error)
{
    reply_error(client, error);
    if (client->phase != PHASE_BROKEN)
        client->phase = PHASE_CLOSING;
}

void client_fail_malformed(struct client *client)
{
    struct rg_error error;

    error_set(&error, RG_SYNTAX_ERROR, "Malformed communication packet");
    error_set_number(&error, ER_MALFORMED_PACKET, "08S01");
    client_fail(client, &error);
}
