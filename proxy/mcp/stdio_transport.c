#include "proxy/mcp/stdio_transport.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "proxy/base/clock.h"
#include "proxy/mcp/delivery.h"
#include "proxy/settings/text_file.h"

enum {
    READ_SIZE = 64 * 1024,
    KEPT_CAPACITY = 256 * 1024,
    /* Past either of these, no more requests are taken for the time being. */
    MAX_OPEN_LINES = 256,
    MAX_UNSENT_BYTES = 4 * 1024 * 1024,
};

/* A host closes the pipe to say that it is leaving, and a script because it has no more to ask. */
static const int64_t patience_after_input = SECOND;

/* A line that awaits its reply. */
struct open_line {
    struct delivery delivery;
    struct transport *transport;
    LIST_ENTRY(open_line) link;
};

struct transport {
    struct worker *worker;
    int input_fd;
    int output_fd;
    bool input_is_file; /* which is always readable, and which epoll refuses */
    bool input_ended;
    bool output_closed;
    bool skipping_line; /* it is too long, and has been refused */
    struct buffer input;
    size_t searched; /* this much of the input has no line break */
    struct buffer output;
    size_t sent;
    LIST_HEAD(, open_line) lines;
    size_t line_count;
    struct event readable;
    struct event writable;
    struct event patience;
    struct event interrupt;
    struct event terminate;
};

static void close_line(struct open_line *line)
{
    LIST_REMOVE(line, link);
    line->transport->line_count--;
    delivery_free(&line->delivery);
    free(line);
}

static void refuse(struct transport *transport, struct rg_text id, const struct rpc_fault *fault)
{
    reply_fault(&transport->output, id, fault);
    buffer_append_byte(&transport->output, '\n');
}

static void refuse_for_memory(struct transport *transport, struct rg_text id)
{
    struct rpc_fault fault;

    fault_out_of_memory(&fault);
    refuse(transport, id, &fault);
}

/* A reply that finds nothing before it is not copied, so it needs no more memory. */
static bool queue_reply(struct transport *transport, struct buffer *reply)
{
    struct buffer *output = &transport->output;
    struct buffer before = *output;

    buffer_append_byte(reply, '\n');
    if (reply->failed || output->failed)
        return false;
    if (output->len == 0) {
        *output = *reply;
        *reply = before;
        return true;
    }
    buffer_append_text(output, buffer_text(reply));
    output->failed = false;
    return output->len > before.len;
}

static void on_answered(struct delivery *delivery)
{
    struct open_line *line = CONTAINER_OF(delivery, struct open_line, delivery);
    struct transport *transport = line->transport;

    if ((delivery->reply.len > 0 || delivery->reply.failed) &&
        !queue_reply(transport, &delivery->reply))
        refuse_for_memory(transport, buffer_text(&delivery->id));
    close_line(line);
    event_active(&transport->writable, EV_WRITE, 0);
}

static void on_cancellation(struct delivery *delivery, struct rg_text id)
{
    struct transport *transport = CONTAINER_OF(delivery, struct open_line, delivery)->transport;
    struct open_line *line = LIST_FIRST(&transport->lines);

    while (line != NULL && !delivery_withdraw(&line->delivery, id))
        line = LIST_NEXT(line, link);
}

static void open_line(struct transport *transport, struct mcp_message *message)
{
    struct open_line *line = calloc(1, sizeof *line);
    const struct mcp_client client = {
        .agent = &transport->worker->access->agents[0],
        .origin = { .front = "mcp-stdio", .client = "", .connection_id = 1 },
    };

    if (line == NULL) {
        refuse_for_memory(transport, buffer_text(&message->id));
        return;
    }
    line->transport = transport;
    line->delivery.worker = transport->worker;
    line->delivery.answered = on_answered;
    line->delivery.cancels = on_cancellation;
    LIST_INSERT_HEAD(&transport->lines, line, link);
    transport->line_count++;
    delivery_start(&line->delivery, &client, message);
}

static bool is_blank(struct rg_text line)
{
    while (line.len > 0 && memchr(" \t\r", line.data[line.len - 1], 3) != NULL)
        line.len--;
    return line.len == 0;
}

static void take_message(struct transport *transport, struct rg_text line)
{
    struct mcp_message message;
    struct rpc_fault fault;

    if (message_read(&message, line, &fault))
        open_line(transport, &message);
    else
        refuse(transport, buffer_text(&message.id), &fault);
    message_free(&message);
}

/* Returns whether it is done with the bytes of `line`, which may be only its start. */
static bool take_line(struct transport *transport, struct rg_text line, bool whole)
{
    uint64_t limit = transport->worker->access->settings->max_request_bytes;
    bool skipped = transport->skipping_line || line.len > limit;
    struct rpc_fault fault;

    if (skipped && !transport->skipping_line) {
        fault_set(&fault, RPC_INVALID_REQUEST,
                  "the message has more than %llu bytes (max_request_bytes)",
                  (unsigned long long)limit);
        refuse(transport, TEXT(""), &fault);
    }
    transport->skipping_line = skipped && !whole;
    line = without_byte_order_mark(line);
    if (whole && !skipped && !is_blank(line))
        take_message(transport, line);
    return whole || skipped;
}

static bool has_room(const struct transport *transport)
{
    return transport->line_count < MAX_OPEN_LINES &&
           transport->output.len - transport->sent < MAX_UNSENT_BYTES;
}

static void take_lines(struct transport *transport)
{
    struct rg_text rest = buffer_text(&transport->input);

    while (rest.len > 0 && has_room(transport)) {
        const char *end =
            memchr(rest.data + transport->searched, '\n', rest.len - transport->searched);
        struct rg_text line = { rest.data, end != NULL ? (size_t)(end - rest.data) : rest.len };

        transport->searched = line.len;
        if (!take_line(transport, line, end != NULL || transport->input_ended))
            break;
        transport->searched = 0;
        rest.data += line.len + (end != NULL);
        rest.len -= line.len + (end != NULL);
    }
    if (rest.len < transport->input.len)
        buffer_drop(&transport->input, transport->input.len - rest.len);
    if (rest.len == 0)
        buffer_recycle(&transport->input, KEPT_CAPACITY);
}

static void flush(struct transport *transport)
{
    struct buffer *output = &transport->output;

    while (transport->sent < output->len && !output->failed) {
        ssize_t count = write(transport->output_fd, output->data + transport->sent,
                              output->len - transport->sent);
        if (count < 0) {
            transport->output_closed = errno != EAGAIN && errno != EINTR;
            break;
        }
        transport->sent += (size_t)count;
    }
    if (transport->sent == 0 || transport->sent < output->len / 2 || output->failed)
        return;
    buffer_drop(output, transport->sent);
    transport->sent = 0;
    if (output->len == 0)
        buffer_recycle(output, KEPT_CAPACITY);
}

/* Does what can be done now, and arranges to be called when there is more. */
static void advance(struct transport *transport)
{
    const struct timeval at_once = { 0 };
    bool had_room;

    do {
        take_lines(transport);
        had_room = has_room(transport);
        flush(transport);
    } while (!had_room && has_room(transport));

    bool unsent = transport->output.len > 0;
    bool over = transport->output_closed || transport->output.failed ||
                (transport->input_ended && transport->line_count == 0 && !unsent);
    if (!over && unsent)
        over = event_add(&transport->writable, NULL) != 0;
    if (transport->input_ended || !has_room(transport))
        event_del(&transport->readable);
    else
        over |= event_add(&transport->readable, transport->input_is_file ? &at_once : NULL) != 0;
    if (over)
        event_base_loopbreak(transport->worker->loop->base);
}

/* The input holds only the start of a line by now. If that cannot grow, the line is refused. */
static char *room_to_read(struct transport *transport)
{
    char *end = buffer_reserve(&transport->input, READ_SIZE);

    if (end != NULL)
        return end;
    if (transport->input.len > 0) {
        refuse_for_memory(transport, TEXT(""));
        transport->skipping_line = true;
        transport->searched = 0;
    }
    buffer_clear(&transport->input);
    return buffer_reserve(&transport->input, READ_SIZE);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct transport *transport = context;
    char *end = room_to_read(transport);
    ssize_t count = end != NULL ? read(transport->input_fd, end, READ_SIZE) : 0;
    struct timeval patience = clock_timeval(patience_after_input);

    (void)fd;
    (void)what;
    transport->output.failed |= end == NULL;
    if (count > 0)
        transport->input.len += (size_t)count;
    else if (count == 0 || (errno != EAGAIN && errno != EINTR))
        transport->input_ended = true;
    if (transport->input_ended && !transport->input_is_file)
        event_add(&transport->patience, &patience);
    advance(transport);
}

static void on_writable(evutil_socket_t fd, short what, void *transport)
{
    (void)fd;
    (void)what;
    advance(transport);
}

static void on_patience_over(evutil_socket_t fd, short what, void *context)
{
    struct transport *transport = context;

    (void)fd;
    (void)what;
    while (!LIST_EMPTY(&transport->lines))
        delivery_cancel(&LIST_FIRST(&transport->lines)->delivery);
}

static void on_signal(evutil_socket_t signal, short what, void *base)
{
    (void)signal;
    (void)what;
    event_base_loopbreak(base);
}

static bool is_pipe(int fd)
{
    struct stat file;

    return fstat(fd, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode));
}

static void run(struct transport *transport)
{
    struct event_base *base = transport->worker->loop->base;
    struct event *events[] = { &transport->readable, &transport->writable, &transport->patience,
                               &transport->interrupt, &transport->terminate };

    if (transport->input_is_file)
        evtimer_assign(&transport->readable, base, on_readable, transport);
    else
        event_assign(&transport->readable, base, transport->input_fd, EV_READ | EV_PERSIST,
                     on_readable, transport);
    event_assign(&transport->writable, base, transport->output_fd, EV_WRITE, on_writable,
                 transport);
    evtimer_assign(&transport->patience, base, on_patience_over, transport);
    evsignal_assign(&transport->interrupt, base, SIGINT, on_signal, base);
    evsignal_assign(&transport->terminate, base, SIGTERM, on_signal, base);
    event_add(&transport->interrupt, NULL);
    event_add(&transport->terminate, NULL);
    event_active(&transport->writable, EV_WRITE, 0);
    event_base_dispatch(base);
    for (size_t i = 0; i < COUNT_OF(events); i++)
        event_del(events[i]);
}

bool stdio_serve(struct worker *worker, int input, int output, struct rg_error *error)
{
    struct transport transport = {
        .worker = worker,
        .input_fd = input,
        .output_fd = output,
        .input_is_file = !is_pipe(input) && !isatty(input),
    };
    int output_flags = fcntl(output, F_GETFL);

    /* A client that is slow to read must not hold up deadlines and cancellations. */
    if (is_pipe(output))
        fcntl(output, F_SETFL, output_flags | O_NONBLOCK);
    run(&transport);
    fcntl(output, F_SETFL, output_flags);

    bool failed = transport.output.failed;
    for (struct open_line *next, *each = LIST_FIRST(&transport.lines); each; each = next) {
        next = LIST_NEXT(each, link);
        close_line(each);
    }
    buffer_free(&transport.input);
    buffer_free(&transport.output);
    return !failed || error_out_of_memory(error);
}
