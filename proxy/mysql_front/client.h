/* client.h: one connection, and the bytes to and from it. Use it only on its shard's thread. */
#ifndef PROXY_MYSQL_FRONT_CLIENT_H
#define PROXY_MYSQL_FRONT_CLIENT_H

#include "proxy/base/stream.h"
#include "proxy/call/call.h"
#include "proxy/mysql_front/login.h"
#include "proxy/mysql_front/results.h"
#include "proxy/mysql_front/shard.h"
#include "proxy/mysql_front/statements.h"
#include "proxy/net/peer.h"

#define NO_AGENT SIZE_MAX

enum {
    /* Less than this is not worth a system call while more of the answer is to come. */
    FLUSH_BYTES = 32 * 1024
};

enum phase {
    PHASE_GREETED,   /* its answer to the greeting is awaited */
    PHASE_SWITCHING, /* its proof for a new scramble is awaited */
    PHASE_HELD,      /* the throttle holds back the verdict */
    PHASE_READY,     /* logged in */
    PHASE_SKIPPING,  /* an oversized command is read to its end, so that the refusal is heard */
    PHASE_CLOSING,   /* closed once its output has been sent */
    PHASE_BROKEN,    /* closed at once */
};

struct client {
    struct caller caller;
    struct shard *shard;
    struct session *session; /* NULL until it has logged in */
    struct stream stream;
    enum phase phase;
    uint8_t sequence; /* of the next packet */
    bool allow_multiple;
    bool requires_tls;

    bool in_callback; /* of its own events, which end by sending what is due */
    bool reading;
    bool blocked;     /* the socket takes no more for now */
    bool tls_pending; /* there is input that no event will announce */
    struct buffer input;
    size_t input_used;
    struct buffer output;
    size_t output_sent;
    size_t skip_left;        /* of the packet being skipped */
    bool skip_more;          /* another packet continues it */
    bool crowded_out;        /* it is skipped for want of room, and not for its own size */
    struct agent_load *load; /* NULL until the first login */
    size_t buffered_bytes;   /* its share of the load */

    struct result result;
    struct statements statements;
    struct login login;
    struct peer peer;

    /* KILL reads these from other threads. */
    uint32_t id;
    atomic_size_t agent_slot; /* or NO_AGENT */
    _Atomic uint64_t command_count;

    struct event readable;
    struct event writable;
    struct event wake_up;
    struct event timer; /* of the login, and then of wait_timeout */
    struct loop_task arrival;
    LIST_ENTRY(client) link;
};

static inline struct rg_text id_key(const uint32_t *id)
{
    return (struct rg_text){ (const char *)id, sizeof *id };
}

/* From the accepting thread. Takes `fd`, unless it returns NULL for lack of memory. */
struct client *client_new(struct shard *shard, int fd, const struct sockaddr *address,
                          bool requires_tls);
/* Sends the greeting. May free the client. */
void client_start(struct client *client);
/* Abandons its call and frees it. Not from inside a call or a packet's handling. */
void client_close(struct client *client);
/* Cancels its call, and closes it once it has been told. */
void client_dismiss(struct client *client);

/* Counts what it holds from now on against `agent`. False if out of memory. */
MUST_CHECK bool client_assign(struct client *client, const struct access_agent *agent);
/* Whether its agent's other connections leave it no room to buffer `bytes`. */
bool client_is_crowded_out(const struct client *client, size_t bytes);

/* Where packets for the client are appended. */
static inline struct buffer *client_output(struct client *client)
{
    shard_lend(client->shard, &client->output);
    return &client->output;
}

/* Sends as much as the socket takes. Never frees the client. */
void client_flush(struct client *client);
/* After an answer or a change of phase from outside the client's own events: sends what is due,
 * and has the rest seen to soon. Never frees the client. */
void client_proceed(struct client *client);
/* `delay` is in microseconds. */
void client_set_timer(struct client *client, int64_t delay);
/* Answers with `error`, and closes after it. */
void client_fail(struct client *client, const struct rg_error *error);
void client_fail_malformed(struct client *client);

#endif
