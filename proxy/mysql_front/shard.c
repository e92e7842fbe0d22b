#include "proxy/mysql_front/shard.h"

enum {
    KEPT_CAPACITY = 512 * 1024
};

void shard_take_back(struct shard *shard, struct buffer *buffer)
{
    if (buffer->data == NULL || buffer->capacity > KEPT_CAPACITY ||
        shard->spare_count == MAX_SPARE_BUFFERS) {
        buffer_free(buffer);
        return;
    }
    buffer_clear(buffer);
    shard->spares[shard->spare_count++] = *buffer;
    *buffer = (struct buffer){ 0 };
}

void shard_forget_command(struct shard *shard)
{
    arena_reset(&shard->arena);
    buffer_recycle(&shard->sql, KEPT_CAPACITY);
}

void shard_free_memory(struct shard *shard)
{
    while (shard->spare_count > 0)
        buffer_free(&shard->spares[--shard->spare_count]);
    slots_free(&shard->loads);
    arena_free(&shard->arena);
    buffer_free(&shard->sql);
}
