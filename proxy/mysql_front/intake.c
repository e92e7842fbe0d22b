#include "proxy/mysql_front/intake.h"

#include <inttypes.h>
#include <mysqld_error.h>

#include "common/error.h"
#include "proxy/mysql_front/bounds.h"
#include "proxy/mysql_front/commands.h"

static uint64_t max_request_bytes(const struct client *client)
{
    return client->shard->worker->access->settings->max_request_bytes;
}

static void refuse_oversized(struct client *client)
{
    struct rg_error error;

    error_set(&error, RG_TOO_COMPLEX,
              "the request is longer than max_request_bytes (%" PRIu64 " bytes)",
              max_request_bytes(client));
    error_set_number(&error, ER_NET_PACKET_TOO_LARGE, "08S01");
    client_fail(client, &error);
}

static void refuse_crowded_out(struct client *client)
{
    struct rg_error error;

    error_set(&error, RG_OUT_OF_MEMORY,
              "this agent's other connections hold over %d MiB of unfinished commands and unread "
              "answers",
              MAX_AGENT_BUFFERED_MIB);
    client_fail(client, &error);
}

static size_t skip(struct client *client, const char *input, size_t len)
{
    size_t used = 0;

    if (client->skip_left == 0) {
        if (len < PACKET_HEADER_SIZE)
            return 0;
        client->skip_left = uint_from_bytes((struct rg_text){ input, 3 });
        client->skip_more = client->skip_left == PACKET_MAX_PAYLOAD;
        client->sequence = (uint8_t)(input[3] + 1);
        used = PACKET_HEADER_SIZE;
    }

    size_t skipped = len - used < client->skip_left ? len - used : client->skip_left;
    client->skip_left -= skipped;
    if (client->skip_left > 0 || client->skip_more)
        return used + skipped;
    if (client->crowded_out)
        refuse_crowded_out(client);
    else
        refuse_oversized(client);
    return used + skipped;
}

static size_t take_command(struct client *client, char *input, size_t len)
{
    uint64_t limit = max_request_bytes(client);
    struct packet packet;

    if (!packet_read(input, len, &packet)) {
        bool fits = packet.size <= limit + PACKET_HEADER_SIZE * (1 + limit / PACKET_MAX_PAYLOAD);
        client->crowded_out = fits && client_is_crowded_out(client, packet.size);
        if (fits && !client->crowded_out)
            return 0;
        client->phase = PHASE_SKIPPING;
        return skip(client, input, len);
    }
    client->sequence = packet.next_sequence;
    if (packet.first_sequence != 0)
        client_fail_malformed(client);
    else if (packet.payload.len > limit)
        refuse_oversized(client);
    else
        commands_run(client, packet.payload);
    return packet.size;
}

static size_t take_login_packet(struct client *client, char *input, size_t len)
{
    struct packet packet;
    bool complete = packet_read(input, len, &packet);
    bool in_order = len < PACKET_HEADER_SIZE || (uint8_t)input[3] == client->sequence;

    if (packet.size > MAX_LOGIN_PACKET_BYTES || !in_order) {
        client->sequence++;
        client_fail_malformed(client);
        return len;
    }
    if (!complete)
        return 0;
    client->sequence = packet.next_sequence;
    login_take(client, packet.payload);
    return packet.size;
}

size_t intake_take(struct client *client, char *input, size_t len)
{
    size_t used = 0;

    while (used < len && intake_is_open(client)) {
        size_t step;

        if (client->phase == PHASE_READY)
            step = take_command(client, input + used, len - used);
        else if (client->phase == PHASE_SKIPPING)
            step = skip(client, input + used, len - used);
        else
            step = take_login_packet(client, input + used, len - used);
        if (step == 0)
            break;
        used += step;
    }
    return used;
}
