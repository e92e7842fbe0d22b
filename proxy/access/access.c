#include <sys/eventfd.h>

#include "proxy/access/snapshot.h"

static struct snapshot *snapshot_of(const struct access *access)
{
    return CONTAINER_OF(access, struct snapshot, access);
}

const struct access *access_ref(const struct access *access)
{
    atomic_fetch_add_explicit(&snapshot_of(access)->references, 1, memory_order_relaxed);
    return access;
}

void access_unref(const struct access *access)
{
    struct snapshot *snapshot = snapshot_of(access);

    if (atomic_fetch_sub(&snapshot->references, 1) > 1)
        return;

    struct snapshot_maker *maker = snapshot->maker;
    struct snapshot *first = maker->retired;
    do
        snapshot->next_retired = first;
    while (!atomic_compare_exchange_weak(&maker->retired, &first, snapshot));
    eventfd_write(maker->bell, 1);
}

const struct access_agent *access_find_agent(const struct access *access, struct rg_text name)
{
    return map_get(&snapshot_of(access)->agents, name);
}

const struct access_role *access_find_role(const struct access_agent *agent,
                                           struct rg_text datasource)
{
    for (size_t i = 0; i < agent->role_count; i++) {
        const struct access_role *role = agent->roles[i];
        if (datasource.data == NULL ||
            text_equal(text_of(role->datasource->settings->id), datasource))
            return role;
    }
    return NULL;
}
