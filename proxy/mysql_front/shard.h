/* shard.h: the part of the front that lives on one worker. */
#ifndef PROXY_MYSQL_FRONT_SHARD_H
#define PROXY_MYSQL_FRONT_SHARD_H

#include <stdatomic.h>

#include "proxy/base/slots.h"
#include "proxy/call/worker.h"
#include "proxy/mysql_front/registry.h"

enum {
    RECEIVE_BYTES = 64 * 1024,
    MAX_SPARE_BUFFERS = 16,
};

/* What one agent's clients on a shard hold. */
struct agent_load {
    size_t statement_bytes;
    size_t buffered_bytes;
};

struct shard {
    struct worker *worker;
    struct registry *registry; /* of all shards */
    int64_t started_at;

    LIST_HEAD(, client) clients;
    atomic_size_t client_count; /* also counts those on their way here */
    bool draining;
    struct slots loads; /* of struct agent_load */

    /* Clients borrow these, so that an idle one holds no buffer and a busy one allocates none. */
    struct buffer spares[MAX_SPARE_BUFFERS];
    size_t spare_count;
    /* These hold one command, while it is decoded. */
    struct arena arena;
    struct buffer sql;
    char received[RECEIVE_BYTES];
};

/* Gives `buffer` a spare one's memory, if it has none. */
static inline void shard_lend(struct shard *shard, struct buffer *buffer)
{
    if (buffer->data == NULL && !buffer->failed && shard->spare_count > 0)
        *buffer = shard->spares[--shard->spare_count];
}

/* Leaves `buffer` zeroed. */
void shard_take_back(struct shard *shard, struct buffer *buffer);
/* Ends the use of `arena` and `sql`. */
void shard_forget_command(struct shard *shard);
void shard_free_memory(struct shard *shard);

#endif
