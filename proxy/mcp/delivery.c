#include "proxy/mcp/delivery.h"

#include <stdlib.h>

enum {
    FULL_BATCH_BYTES = 4 * 1024 * 1024 /* a reply of this size takes no further result */
};

struct open_request {
    struct exchange exchange;
    struct delivery *delivery;
    LIST_ENTRY(open_request) link;
};

static void close_request(struct open_request *request)
{
    LIST_REMOVE(request, link);
    exchange_free(&request->exchange);
    free(request);
}

static void answer_if_complete(struct delivery *delivery)
{
    if (delivery->held || !LIST_EMPTY(&delivery->requests))
        return;
    if (delivery->is_batch && delivery->reply.len > 0)
        buffer_append_byte(&delivery->reply, ']');
    delivery->answered(delivery);
}

static struct buffer *next_in_batch(struct delivery *delivery)
{
    buffer_append_byte(&delivery->reply, delivery->reply.len == 0 ? '[' : ',');
    return &delivery->reply;
}

static void reply_out_of_memory(struct delivery *delivery, const struct buffer *id)
{
    struct rpc_fault fault;

    fault_out_of_memory(&fault);
    reply_fault(delivery->is_batch ? next_in_batch(delivery) : &delivery->reply, buffer_text(id),
                &fault);
}

static void take_reply(struct delivery *delivery, struct exchange *exchange)
{
    static const struct rpc_fault no_room = {
        .code = RPC_INTERNAL_ERROR,
        .message = "the batch's reply has reached 4 MB; send this request again by itself",
    };

    if (exchange->reply.failed) {
        buffer_free(&exchange->reply);
        reply_out_of_memory(delivery, &exchange->id);
    } else if (!delivery->is_batch) {
        delivery->reply = exchange->reply;
        delivery->fault = exchange->fault;
        delivery->id = exchange->id;
        exchange->reply = exchange->id = (struct buffer){ 0 };
    } else if (delivery->reply.len >= FULL_BATCH_BYTES) {
        reply_fault(next_in_batch(delivery), buffer_text(&exchange->id), &no_room);
    } else {
        buffer_append_text(next_in_batch(delivery), buffer_text(&exchange->reply));
    }
}

static void on_answered(struct exchange *exchange)
{
    struct open_request *request = CONTAINER_OF(exchange, struct open_request, exchange);
    struct delivery *delivery = request->delivery;

    take_reply(delivery, exchange);
    close_request(request);
    answer_if_complete(delivery);
}

static void take_request(struct delivery *delivery, const struct mcp_client *client,
                         struct mcp_message *message)
{
    struct open_request *request = calloc(1, sizeof *request);

    delivery->had_request = true;
    if (request == NULL) {
        reply_out_of_memory(delivery, &message->id);
        return;
    }
    request->delivery = delivery;
    request->exchange.worker = delivery->worker;
    request->exchange.answered = on_answered;
    LIST_INSERT_HEAD(&delivery->requests, request, link);
    exchange_start(&request->exchange, client, message);
}

static void take_message(struct delivery *delivery, const struct mcp_client *client,
                         struct mcp_message *message)
{
    struct buffer id = { 0 };

    if (message->id.len > 0)
        take_request(delivery, client, message);
    else if (message_cancels(message, &id))
        delivery->cancels(delivery, buffer_text(&id));
    buffer_free(&id);
}

static void take_batch(struct delivery *delivery, const struct mcp_client *client,
                       const cJSON *first)
{
    for (const cJSON *item = first; item != NULL; item = item->next) {
        struct mcp_message member;
        struct rpc_fault fault;

        if (message_read_member(&member, item, &fault))
            take_message(delivery, client, &member);
        else
            reply_fault(next_in_batch(delivery), buffer_text(&member.id), &fault);
        message_free(&member);
    }
}

void delivery_start(struct delivery *delivery, const struct mcp_client *client,
                    struct mcp_message *message)
{
    delivery->modern = message->modern;
    delivery->is_batch = message->batch != NULL;
    delivery->held = true;
    if (delivery->is_batch)
        take_batch(delivery, client, message->batch);
    else
        take_message(delivery, client, message);
    delivery->held = false;
    answer_if_complete(delivery);
}

bool delivery_withdraw(struct delivery *delivery, struct rg_text id)
{
    struct open_request *request;

    LIST_FOREACH(request, &delivery->requests, link) {
        if (text_equal(buffer_text(&request->exchange.id), id)) {
            close_request(request);
            answer_if_complete(delivery);
            return true;
        }
    }
    return false;
}

void delivery_cancel(struct delivery *delivery)
{
    delivery->held = true;
    while (!LIST_EMPTY(&delivery->requests))
        exchange_cancel(&LIST_FIRST(&delivery->requests)->exchange);
    delivery->held = false;
    answer_if_complete(delivery);
}

void delivery_free(struct delivery *delivery)
{
    for (struct open_request *next, *each = LIST_FIRST(&delivery->requests); each; each = next) {
        next = LIST_NEXT(each, link);
        close_request(each);
    }
    buffer_free(&delivery->reply);
    buffer_free(&delivery->id);
}
