#include "proxy/mysql_front/registry.h"

#include <inttypes.h>
#include <mysqld_error.h>
#include <stdlib.h>
#include <sys/random.h>

#include "common/error.h"
#include "proxy/mysql_front/client.h"

/* Java's drivers keep an id in an int. */
static const uint32_t max_id = INT32_MAX;

enum {
    REMEMBERED_DEPARTURES = 64
};

/* A client that hung up on its query. mycli does so first and then sends KILL, which a server takes
 * because it has not noticed yet. */
struct departure {
    uint32_t id;
    size_t agent_slot;
};

struct registry {
    pthread_mutex_t lock;
    struct map clients;
    uint32_t last_id;
    struct departure departures[REMEMBERED_DEPARTURES];
    size_t departure_count;
};

struct kill {
    struct loop_task task;
    struct shard *shard;
    uint32_t id;
    size_t agent_slot;
    uint64_t command_count;
    bool query_only;
};

struct registry *registry_new(void)
{
    struct registry *registry = calloc(1, sizeof *registry);

    /* Behind a balancer a KILL may reach another gateway, where its id must mean nothing. */
    if (registry == NULL || getrandom(&registry->last_id, sizeof registry->last_id, 0) < 0) {
        free(registry);
        return NULL;
    }
    pthread_mutex_init(&registry->lock, NULL);
    return registry;
}

void registry_free(struct registry *registry)
{
    if (registry == NULL)
        return;
    pthread_mutex_destroy(&registry->lock);
    map_free(&registry->clients);
    free(registry);
}

static struct client *find(const struct registry *registry, uint32_t id)
{
    return map_get(&registry->clients, id_key(&id));
}

bool registry_add(struct registry *registry, struct client *client)
{
    pthread_mutex_lock(&registry->lock);
    do {
        registry->last_id = registry->last_id % max_id + 1;
    } while (find(registry, registry->last_id) != NULL);
    client->id = registry->last_id;
    bool added = map_put(&registry->clients, id_key(&client->id), client);
    pthread_mutex_unlock(&registry->lock);
    return added;
}

void registry_remove(struct registry *registry, struct client *client)
{
    pthread_mutex_lock(&registry->lock);
    map_remove(&registry->clients, id_key(&client->id));
    if (client->caller.call != NULL)
        registry->departures[registry->departure_count++ % REMEMBERED_DEPARTURES] =
            (struct departure){ client->id, client->agent_slot };
    pthread_mutex_unlock(&registry->lock);
}

size_t registry_count(struct registry *registry)
{
    pthread_mutex_lock(&registry->lock);
    size_t count = registry->clients.count;
    pthread_mutex_unlock(&registry->lock);
    return count;
}

static void carry_out(struct loop_task *task)
{
    struct kill *kill = CONTAINER_OF(task, struct kill, task);
    struct registry *registry = kill->shard->registry;

    pthread_mutex_lock(&registry->lock);
    struct client *target = find(registry, kill->id);
    bool unchanged =
        target != NULL && target->shard == kill->shard && target->agent_slot == kill->agent_slot;
    pthread_mutex_unlock(&registry->lock);

    if (unchanged && !kill->query_only)
        client_dismiss(target);
    else if (unchanged && target->command_count == kill->command_count)
        call_cancel(&target->caller);
    free(kill);
}

/* Completes `kill`, if its target belongs to the agent. */
static bool aim(struct registry *registry, struct kill *kill)
{
    pthread_mutex_lock(&registry->lock);
    const struct client *target = find(registry, kill->id);
    bool owned = target != NULL && target->agent_slot == kill->agent_slot;
    if (owned) {
        kill->shard = target->shard;
        kill->command_count = target->command_count;
    }
    pthread_mutex_unlock(&registry->lock);
    return owned;
}

static bool has_departed(struct registry *registry, uint64_t id, size_t agent_slot)
{
    bool found = false;

    pthread_mutex_lock(&registry->lock);
    for (size_t i = 0; i < REMEMBERED_DEPARTURES && i < registry->departure_count; i++) {
        const struct departure *departure = &registry->departures[i];
        found |= departure->id == id && departure->agent_slot == agent_slot;
    }
    pthread_mutex_unlock(&registry->lock);
    return found;
}

bool registry_kill(struct registry *registry, const struct client *asker, uint64_t id,
                   bool query_only, struct rg_error *error)
{
    struct kill *kill = malloc(sizeof *kill);

    if (kill == NULL)
        return error_out_of_memory(error);
    *kill = (struct kill){
        .task.run = carry_out,
        .id = (uint32_t)id,
        .agent_slot = asker->agent_slot,
        .query_only = query_only,
    };
    if (id > max_id || !aim(registry, kill)) {
        free(kill);
        if (has_departed(registry, id, asker->agent_slot))
            return true;
        error_set(error, RG_REFUSED, "Unknown thread id: %" PRIu64, id);
        error_set_number(error, ER_NO_SUCH_THREAD, "HY000");
        return false;
    }
    loop_post(kill->shard->worker->loop, &kill->task);
    return true;
}
