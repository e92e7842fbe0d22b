#include "proxy/source/mysql/upstream.h"

#include <stdlib.h>

#include "proxy/base/clock.h"

enum {
    KEPT_OUTPUT_CAPACITY = 16 * 1024
};

/* A stopped query is often about to end anyway, and a KILL costs two logins. */
#define PATIENCE (10 * MILLISECOND)

static void conclude_later(struct upstream *upstream, enum progress verdict)
{
    upstream->verdict = verdict;
    event_active(&upstream->readable, EV_READ, 0);
}

void upstream_break(struct upstream *upstream)
{
    conclude_later(upstream, PROGRESS_BROKEN);
}

static void send_output(struct upstream *upstream)
{
    struct buffer *output = &upstream->exchange.output;
    size_t sent = upstream->output_sent;
    ssize_t count = stream_write(&upstream->link.stream, output->data + sent, output->len - sent);

    if (count == STREAM_CLOSED) {
        upstream_break(upstream);
        return;
    }
    upstream->output_sent += (size_t)count;
    if (upstream->output_sent == output->len) {
        upstream->output_sent = 0;
        buffer_recycle(output, KEPT_OUTPUT_CAPACITY);
    } else if (event_add(&upstream->writable, NULL) != 0) {
        upstream_break(upstream);
    }
}

static void on_writable(evutil_socket_t fd, short what, void *argument)
{
    struct upstream *upstream = argument;

    (void)fd;
    (void)what;
    if (upstream->exchange.output.len > 0)
        send_output(upstream);
}

/* Reads once, and keeps the part of a packet that is left over. */
static enum progress receive(struct upstream *upstream, bool *more_at_hand)
{
    char *scratch = upstream->lender->scratch;
    size_t len = upstream->unread.len;
    ssize_t count = stream_read(&upstream->link.stream, scratch + len, UPSTREAM_SCRATCH_SIZE - len);

    *more_at_hand = count > 0 && stream_has_pending(&upstream->link.stream);
    if (count <= 0)
        return count == STREAM_CLOSED ? PROGRESS_BROKEN : PROGRESS_WAITING;
    if (len > 0)
        memcpy(scratch, upstream->unread.data, len);

    struct reader input = { scratch, len + (size_t)count, false };
    enum progress progress = exchange_feed(&upstream->exchange, &input);
    buffer_clear(&upstream->unread);
    if (input.left > 0)
        buffer_append(&upstream->unread, input.next, input.left);
    return upstream->unread.failed ? PROGRESS_BROKEN : progress;
}

static void wait_for_more(struct upstream *upstream)
{
    struct exchange *exchange = &upstream->exchange;

    if (exchange->job == NULL)
        return;
    if (exchange->output.len > 0)
        send_output(upstream);
    if (!exchange->delivered || exchange->stopped || exchange->job->sink->idle(exchange->job))
        return;
    if (!exchange->stopped && upstream->verdict == PROGRESS_WAITING) {
        upstream->paused = true;
        event_del(&upstream->readable);
    }
}

static void on_readable(evutil_socket_t fd, short what, void *argument)
{
    struct upstream *upstream = argument;
    enum progress progress = upstream->verdict;
    bool more_at_hand = true;

    (void)fd;
    (void)what;
    upstream->verdict = PROGRESS_WAITING;
    while (progress == PROGRESS_WAITING && more_at_hand)
        progress = receive(upstream, &more_at_hand);

    if (progress == PROGRESS_WAITING) {
        wait_for_more(upstream);
    } else if (progress == PROGRESS_BROKEN) {
        upstream->verdict = PROGRESS_BROKEN;
        upstream->lender->lost(upstream);
    } else {
        if (upstream->exchange.stopped)
            event_del(&upstream->patience);
        upstream->lender->finished(upstream);
    }
}

static void on_patience_over(evutil_socket_t fd, short what, void *argument)
{
    struct upstream *upstream = argument;

    (void)fd;
    (void)what;
    upstream->spent = true;
    upstream->kill_order = kill_order_new(upstream->host, &upstream->link);
}

struct upstream *upstream_new(struct lender *lender, struct host *host, struct link *link)
{
    struct upstream *upstream = calloc(1, sizeof *upstream);
    struct event_base *base = lender->loop->base;

    if (upstream == NULL) {
        link_close(link, false);
        return NULL;
    }
    upstream->lender = lender;
    upstream->host = host;
    upstream->link = *link;
    exchange_init(&upstream->exchange, link->mariadb, link->max_packet);
    event_assign(&upstream->readable, base, link->stream.fd, EV_READ | EV_PERSIST, on_readable,
                 upstream);
    event_assign(&upstream->writable, base, link->stream.fd, EV_WRITE, on_writable, upstream);
    evtimer_assign(&upstream->patience, base, on_patience_over, upstream);
    if (event_add(&upstream->readable, NULL) != 0) {
        upstream_free(upstream);
        return NULL;
    }
    return upstream;
}

void upstream_free(struct upstream *upstream)
{
    event_del(&upstream->readable);
    event_del(&upstream->writable);
    event_del(&upstream->patience);
    kill_order_withdraw(upstream->kill_order);
    link_close(&upstream->link,
               upstream->exchange.job != NULL || upstream->verdict == PROGRESS_BROKEN);
    exchange_clear(&upstream->exchange);
    buffer_free(&upstream->unread);
    free(upstream);
}

void upstream_run(struct upstream *upstream, struct job *job)
{
    enum progress progress = exchange_begin(&upstream->exchange, job);

    job->state = upstream;
    if (upstream->verdict == PROGRESS_BROKEN)
        return;
    /* Like replies, requests leave in a burst after this round's reads. */
    if (progress == PROGRESS_WAITING)
        event_active(&upstream->writable, EV_WRITE, 0);
    else
        conclude_later(upstream, progress);
}

void upstream_resume(struct upstream *upstream)
{
    if (upstream == NULL || !upstream->paused)
        return;
    upstream->paused = false;
    if (event_add(&upstream->readable, NULL) != 0)
        upstream_break(upstream);
}

void upstream_stop(struct upstream *upstream)
{
    struct timeval patience = clock_timeval(PATIENCE);

    bool stopped_before = upstream->exchange.stopped;

    upstream->exchange.stopped = true;
    upstream_resume(upstream);
    if (stopped_before || evtimer_add(&upstream->patience, &patience) != 0)
        upstream_break(upstream);
}
