/* intake.h: cuts a client's input into packets, and hands each to the login or to the commands. */
#ifndef PROXY_MYSQL_FRONT_INTAKE_H
#define PROXY_MYSQL_FRONT_INTAKE_H

#include "proxy/mysql_front/client.h"

/* Whether it is the turn of the client's next packet. */
static inline bool intake_is_open(const struct client *client)
{
    bool listening = client->phase != PHASE_HELD && client->phase < PHASE_CLOSING;

    return listening && client->caller.call == NULL && !client->blocked &&
           client->output.len < FLUSH_BYTES && !client->shard->draining;
}

/* Handles whole packets while it is their turn. Returns how many bytes it is done with. */
size_t intake_take(struct client *client, char *input, size_t len);

#endif
