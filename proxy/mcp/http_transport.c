/*
 * The older generation has sessions. Ours are only random names: one tells which client a
 * cancellation comes from, and names the run of calls that name none. Nothing is kept about them,
 * so they never expire, and any gateway behind a load balancer takes them.
 */
#include "proxy/mcp/http_transport.h"

#include <event2/buffer.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/error.h"
#include "proxy/base/clock.h"
#include "proxy/mcp/delivery.h"
#include "proxy/mcp/http_headers.h"
#include "proxy/net/throttle.h"
#include "proxy/settings/secret.h"
#include "proxy/settings/text_file.h"

#define FRONT "mcp-http"
#define SESSION_HEADER "Mcp-Session-Id"

enum {
    SESSION_ID_LEN = 32
};

struct post {
    struct delivery delivery;
    struct http_transport *transport;
    struct http_connection *connection;
    struct http_waiter waiter;
    struct event verdict; /* of a token, while the throttle holds it back */
    size_t agent_slot;
    char session_run[sizeof FRONT "-" + SESSION_ID_LEN]; /* empty if it has no session */
    LIST_ENTRY(post) link;
};

struct http_transport {
    struct worker *worker;
    LIST_HEAD(, post) posts;
};

static void free_post(struct post *post)
{
    LIST_REMOVE(post, link);
    event_del(&post->verdict);
    delivery_free(&post->delivery);
    free(post);
}

static void on_abandoned(struct http_waiter *waiter)
{
    free_post(CONTAINER_OF(waiter, struct post, waiter));
}

static void send_json(struct http_connection *connection, int status, const struct buffer *json)
{
    if (json->failed)
        http_reply_out_of_memory(connection);
    else
        http_reply(connection, status, "application/json", buffer_text(json));
}

static void send_fault(struct http_connection *connection, int status, struct rg_text id,
                       const struct rpc_fault *fault)
{
    struct buffer json = { 0 };

    reply_fault(&json, id, fault);
    send_json(connection, status, &json);
    buffer_free(&json);
}

static void refuse(struct http_connection *connection, int status, const char *reason)
{
    struct rpc_fault fault;

    fault_set(&fault, RPC_INVALID_REQUEST, "%s", reason);
    send_fault(connection, status, TEXT(""), &fault);
}

static void refuse_token(struct http_connection *connection, bool present)
{
    http_add_header(connection, "WWW-Authenticate",
                    present ? "Bearer realm=\"readgate\", error=\"invalid_token\""
                            : "Bearer realm=\"readgate\"");
    refuse(connection, HTTP_UNAUTHORIZED,
           "access denied: send the header \"Authorization: Bearer NAME:SECRET\"");
}

/* Clients of the older generation read a JSON-RPC error only under 200. */
static int status_of(const struct delivery *delivery)
{
    if (delivery->fault == RPC_UNSUPPORTED_VERSION)
        return HTTP_BADREQUEST;
    return delivery->modern && delivery->fault == RPC_METHOD_NOT_FOUND ? HTTP_NOTFOUND : HTTP_OK;
}

static void on_answered(struct delivery *delivery)
{
    struct post *post = CONTAINER_OF(delivery, struct post, delivery);

    if (delivery->reply.len > 0 || delivery->reply.failed)
        send_json(post->connection, status_of(delivery), &delivery->reply);
    else if (delivery->had_request)
        /* A cancelled request gets no response, which only a stream can express. */
        http_reply(post->connection, HTTP_OK, "text/event-stream", TEXT(""));
    else
        http_reply(post->connection, HTTP_ACCEPTED, NULL, TEXT(""));
    free_post(post);
}

static void name_session(const struct http_connection *connection)
{
    char id[SESSION_ID_LEN + 1];

    (void)snprintf(id, sizeof id, "%08x%08x%08x%08x", arc4random(), arc4random(), arc4random(),
                   arc4random());
    http_add_header(connection, SESSION_HEADER, id);
}

static void read_session(struct post *post)
{
    const char *id = http_header(post->connection, SESSION_HEADER);

    if (id != NULL && strlen(id) == SESSION_ID_LEN && strspn(id, "0123456789abcdef") == strlen(id))
        (void)snprintf(post->session_run, sizeof post->session_run, FRONT "-%s", id);
}

static bool share_session(const struct post *a, const struct post *b)
{
    return a->agent_slot == b->agent_slot && strcmp(a->session_run, b->session_run) == 0;
}

/* Without a session, the id could be that of any client of the agent. */
static void on_cancellation(struct delivery *delivery, struct rg_text id)
{
    const struct post *post = CONTAINER_OF(delivery, struct post, delivery);
    struct post *each = post->session_run[0] != '\0' ? LIST_FIRST(&post->transport->posts) : NULL;

    while (each != NULL && !(share_session(each, post) && delivery_withdraw(&each->delivery, id)))
        each = LIST_NEXT(each, link);
}

static void take_message(struct post *post, const struct access_agent *agent,
                         struct mcp_message *message)
{
    const struct http_connection *connection = post->connection;
    struct mcp_client client = {
        .agent = agent,
        .origin = { .front = FRONT,
                    .client = connection->peer.text,
                    .connection_id = connection->id },
    };

    post->agent_slot = agent->slot;
    if (!message->modern)
        read_session(post);
    if (message->id.len > 0 && !message->modern && text_equal(message->method, TEXT("initialize")))
        name_session(connection);
    if (post->session_run[0] != '\0')
        client.run_id = text_of(post->session_run);
    delivery_start(&post->delivery, &client, message);
}

static void read_body(struct post *post, const struct access_agent *agent)
{
    struct http_connection *connection = post->connection;
    struct evbuffer *input = evhttp_request_get_input_buffer(connection->request);
    size_t len = evbuffer_get_length(input);
    struct rg_text text = { len > 0 ? (const char *)evbuffer_pullup(input, -1) : "", len };
    struct mcp_message message;
    struct rpc_fault fault;

    if (text.data == NULL) {
        http_reply_out_of_memory(connection);
        free_post(post);
        return;
    }
    if (message_read(&message, without_byte_order_mark(text), &fault) &&
        headers_match(connection, &message, &fault)) {
        evbuffer_drain(input, text.len);
        take_message(post, agent, &message);
    } else {
        send_fault(connection,
                   fault.code == RPC_INTERNAL_ERROR ? HTTP_SERVUNAVAIL : HTTP_BADREQUEST,
                   buffer_text(&message.id), &fault);
        free_post(post);
    }
    message_free(&message);
}

/* `agent` is NULL for a wrong token. */
static void give_verdict(struct post *post, const struct access_agent *agent)
{
    struct http_connection *connection = post->connection;

    connection->trusted = agent != NULL;
    if (agent == NULL) {
        refuse_token(connection, true);
    } else if (evhttp_request_get_command(connection->request) != EVHTTP_REQ_POST) {
        http_add_header(connection, "Allow", "POST");
        refuse(connection, HTTP_BADMETHOD, "this server takes only POST, and has no event stream");
    } else if (!headers_announce_json(connection)) {
        refuse(connection, HTTP_UNSUPPORTED_MEDIA_TYPE, "Content-Type must be application/json");
    } else {
        read_body(post, agent);
        return;
    }
    free_post(post);
}

static const struct access_agent *authenticate(const struct worker *worker,
                                               struct bearer_token token)
{
    const struct access_agent *agent = access_find_agent(worker->access, token.agent);

    return secret_matches(agent != NULL ? agent->settings : NULL, token.secret) ? agent : NULL;
}

/* The settings may have changed while the verdict was held. */
static void on_verdict_due(evutil_socket_t fd, short what, void *context)
{
    struct post *post = context;

    (void)fd;
    (void)what;
    give_verdict(post, authenticate(post->transport->worker, headers_token(post->connection)));
}

static struct post *open_post(struct http_transport *transport, struct http_connection *connection)
{
    struct post *post = calloc(1, sizeof *post);

    if (post == NULL)
        return NULL;
    post->transport = transport;
    post->connection = connection;
    post->waiter.abandoned = on_abandoned;
    post->delivery.worker = transport->worker;
    post->delivery.answered = on_answered;
    post->delivery.cancels = on_cancellation;
    evtimer_assign(&post->verdict, transport->worker->loop->base, on_verdict_due, post);
    LIST_INSERT_HEAD(&transport->posts, post, link);
    http_wait(connection, &post->waiter);
    return post;
}

void http_transport_serve(void *context, struct http_connection *connection)
{
    struct http_transport *transport = context;
    struct bearer_token token = headers_token(connection);
    struct rg_error error;

    if (!token.present) {
        refuse_token(connection, false);
        return;
    }

    const struct access_agent *agent = authenticate(transport->worker, token);
    int64_t delay = throttle_login(transport->worker->services->throttle, &connection->peer,
                                   token.agent, agent != NULL, clock_steady(), &error);
    if (delay == THROTTLE_REFUSED) {
        http_add_header(connection, "Retry-After", "30");
        refuse(connection, HTTP_TOO_MANY_REQUESTS, error.message);
        return;
    }
    if (agent == NULL) {
        error_set(&error, RG_ACCESS_DENIED, "Access denied: the bearer token is wrong");
        call_record_failed_login(transport->worker, FRONT, connection->peer.text, token.agent,
                                 &error);
    }

    struct post *post = open_post(transport, connection);
    struct timeval wait = clock_timeval(delay);
    if (post == NULL) {
        http_reply_out_of_memory(connection);
    } else if (delay == 0) {
        give_verdict(post, agent);
    } else if (event_add(&post->verdict, &wait) != 0) {
        http_reply_out_of_memory(connection);
        free_post(post);
    }
}

struct http_transport *http_transport_new(struct worker *worker)
{
    struct http_transport *transport = calloc(1, sizeof *transport);

    if (transport != NULL)
        transport->worker = worker;
    return transport;
}

void http_transport_free(struct http_transport *transport)
{
    free(transport);
}
