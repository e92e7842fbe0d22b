#include "proxy/mysql_front/mysql_front.h"

#include <stdlib.h>

#include "common/error.h"
#include "proxy/base/clock.h"
#include "proxy/base/log.h"
#include "proxy/mysql_front/acceptor.h"
#include "proxy/mysql_front/client.h"

struct mysql_front {
    struct acceptor *acceptor; /* NULL once draining */
    struct registry *registry;
    size_t shard_count;
    struct shard shards[];
};

struct mysql_front *mysql_front_open(struct worker *const *workers, size_t worker_count,
                                     struct rg_error *error)
{
    struct mysql_front *front = calloc(1, sizeof *front + worker_count * sizeof(struct shard));

    if (front == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    front->registry = registry_new();
    front->shard_count = worker_count;
    for (size_t i = 0; i < worker_count; i++) {
        struct shard *shard = &front->shards[i];
        shard->worker = workers[i];
        shard->registry = front->registry;
        shard->started_at = clock_steady();
    }

    if (front->registry == NULL)
        error_out_of_memory(error);
    else
        front->acceptor = acceptor_open(front->shards, worker_count, error);
    if (front->acceptor == NULL) {
        mysql_front_close(front);
        return NULL;
    }
    return front;
}

static struct shard *shard_of(struct mysql_front *front, const struct worker *worker)
{
    struct shard *shard = front->shards;

    while (shard->worker != worker)
        shard++;
    return shard;
}

void mysql_front_access_changed(struct mysql_front *front, struct worker *worker)
{
    struct client *client;
    size_t revoked = 0;

    LIST_FOREACH(client, &shard_of(front, worker)->clients, link) {
        if (client->session != NULL && !login_is_still_valid(client)) {
            client_dismiss(client);
            revoked++;
        }
    }
    if (revoked > 0)
        log_info("closing %zu connection%s whose agent, role or secret is gone", revoked,
                 revoked == 1 ? "" : "s");
}

void mysql_front_drain(struct mysql_front *front, struct worker *worker)
{
    struct shard *shard = shard_of(front, worker);
    struct client *client;

    if (shard == front->shards) {
        acceptor_close(front->acceptor);
        front->acceptor = NULL;
    }
    shard->draining = true;
    LIST_FOREACH(client, &shard->clients, link)
        client_proceed(client);
}

size_t mysql_front_client_count(struct mysql_front *front)
{
    return registry_count(front->registry);
}

static void close_shard(struct shard *shard)
{
    /* Clients and kills may still be on their way. */
    shard->draining = true;
    loop_run_posted(shard->worker->loop);

    struct client *next;
    for (struct client *client = LIST_FIRST(&shard->clients); client != NULL; client = next) {
        next = LIST_NEXT(client, link);
        client_close(client);
    }
    shard_free_memory(shard);
}

void mysql_front_close(struct mysql_front *front)
{
    if (front == NULL)
        return;
    acceptor_close(front->acceptor);
    for (size_t i = 0; i < front->shard_count; i++)
        close_shard(&front->shards[i]);
    registry_free(front->registry);
    free(front);
}
