#include "proxy/access/snapshot.h"

#include <stdlib.h>

#include "common/error.h"
#include "proxy/source/mysql/mysql_source.h"
#include "proxy/source/sqlite/sqlite_source.h"

struct shared_source {
    struct source *source;
    size_t references;
};

static struct shared_source *open_source(const struct datasource_settings *settings,
                                         const struct keeper_host *host)
{
    struct shared_source *shared = calloc(1, sizeof *shared);

    if (shared == NULL)
        return NULL;
    shared->source = settings->sqlite != NULL
                         ? sqlite_source_open(settings->sqlite)
                         : mysql_source_open(settings, host->loops, host->loop_count);
    if (shared->source != NULL)
        return shared;
    free(shared);
    return NULL;
}

static void release_source(struct shared_source *shared)
{
    if (shared == NULL || --shared->references > 0)
        return;
    shared->source->ops->close(shared->source);
    free(shared);
}

static void snapshot_free(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->access.datasource_count; i++) {
        release_source(snapshot->parts[i].source);
        policies_unref(snapshot->parts[i].policies);
    }
    edition_unref(snapshot->edition);
    arena_free(&snapshot->arena);
    free(snapshot);
}

static bool fill_part(struct snapshot *snapshot, struct part *part, struct policies *policies,
                      const struct part *old)
{
    part->policies = policies_ref(policies != NULL ? policies : old->policies);

    const struct datasource_settings *settings = part->policies->datasource;
    if (old != NULL && datasource_equal(old->policies->datasource, settings))
        part->source = old->source;
    else if ((part->source = open_source(settings, snapshot->maker->host)) == NULL)
        return false;
    part->source->references++;
    return map_put(&snapshot->parts_by_id, text_of(settings->id), part);
}

static bool add_datasources(struct snapshot *snapshot, struct policies *const *policies,
                            const struct snapshot *previous)
{
    const struct settings *settings = snapshot->access.settings;
    struct access_datasource *datasources =
        ARENA_ARRAY(&snapshot->arena, struct access_datasource, settings->datasource_count);

    snapshot->parts = ARENA_ARRAY(&snapshot->arena, struct part, settings->datasource_count);
    if (snapshot->arena.failed)
        return false;
    snapshot->access.datasources = datasources;
    snapshot->access.datasource_count = settings->datasource_count;
    for (size_t i = 0; i < settings->datasource_count; i++) {
        const char *id = settings->datasources[i].id;
        struct part *part = &snapshot->parts[i];

        if (!fill_part(snapshot, part, policies[i], snapshot_find_part(previous, id)))
            return false;
        datasources[i].settings = &settings->datasources[i];
        datasources[i].catalog = part->policies->contents;
        datasources[i].source = part->source->source;
        datasources[i].ready = part->policies->catalog != NULL;
        datasources[i].disabled_rules = part->policies->disabled_rules;
        error_set(&datasources[i].unavailable, RG_UNAVAILABLE,
                  "the database of datasource '%s' cannot be reached", id);
        error_set_hint(&datasources[i].unavailable,
                       "try again shortly; the gateway's log has the cause");
    }
    return true;
}

static const struct access_role *grant_role(struct snapshot *snapshot,
                                            const struct agent_settings *agent,
                                            const struct role_settings *settings)
{
    const struct access *access = &snapshot->access;
    ptrdiff_t index = settings->datasource - access->settings->datasources;
    const struct compiled_role *compiled =
        policies_grant(snapshot->parts[index].policies, agent, settings);
    struct access_role *role = ARENA_NEW(&snapshot->arena, struct access_role);

    if (role != NULL)
        *role = (struct access_role){
            .settings = settings,
            .datasource = &access->datasources[index],
            .policy = compiled->policy,
            .visible = access->plugin->policy_catalog(compiled->policy),
            .metadata = compiled->metadata,
        };
    return role;
}

static const size_t *slot_of(struct snapshot_maker *maker, struct rg_text name)
{
    size_t *slot = map_get(&maker->slots, name);

    if (slot != NULL)
        return slot;
    slot = ARENA_NEW(&maker->arena, size_t);
    name = arena_text(&maker->arena, name);
    if (slot == NULL || name.data == NULL)
        return NULL;
    *slot = maker->slots.count;
    return map_put(&maker->slots, name, slot) ? slot : NULL;
}

static bool add_agents(struct snapshot *snapshot)
{
    const struct settings *settings = snapshot->access.settings;
    struct access_agent *agents =
        ARENA_ARRAY(&snapshot->arena, struct access_agent, settings->agent_count);

    snapshot->access.agents = agents;
    snapshot->access.agent_count = settings->agent_count;
    for (size_t i = 0; !snapshot->arena.failed && i < settings->agent_count; i++) {
        const struct agent_settings *agent = &settings->agents[i];
        struct rg_text name = text_of(agent->identity.agent);
        const size_t *slot = slot_of(snapshot->maker, name);
        const struct access_role **roles =
            arena_array(&snapshot->arena, agent->role_count, sizeof(void *));

        if (slot == NULL || roles == NULL || !map_put(&snapshot->agents, name, &agents[i]))
            return false;
        for (size_t role = 0; role < agent->role_count; role++)
            roles[role] = grant_role(snapshot, agent, agent->roles[role]);
        agents[i] = (struct access_agent){ agent, roles, agent->role_count, *slot };
    }
    return !snapshot->arena.failed;
}

struct snapshot *snapshot_new(struct snapshot_maker *maker, struct edition *edition,
                              struct policies *const *policies, const struct snapshot *previous)
{
    struct snapshot *snapshot = calloc(1, sizeof *snapshot);

    if (snapshot == NULL)
        return NULL;
    snapshot->references = 1;
    snapshot->maker = maker;
    snapshot->edition = edition_ref(edition);
    snapshot->parts_by_id.arena = snapshot->agents.arena = &snapshot->arena;
    snapshot->access = (struct access){ .generation = ++maker->generation,
                                        .settings = edition->settings,
                                        .plugin = edition->plugin,
                                        .tls = edition->tls };
    if (add_datasources(snapshot, policies, previous) && add_agents(snapshot))
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}

const struct part *snapshot_find_part(const struct snapshot *snapshot, const char *datasource)
{
    return snapshot != NULL ? map_get(&snapshot->parts_by_id, text_of(datasource)) : NULL;
}

bool snapshot_maker_sweep(struct snapshot_maker *maker)
{
    struct snapshot *next = atomic_exchange(&maker->retired, NULL);
    bool found = next != NULL;

    while (next != NULL) {
        struct snapshot *snapshot = next;
        next = snapshot->next_retired;
        snapshot_free(snapshot);
    }
    return found;
}

void snapshot_maker_free(struct snapshot_maker *maker)
{
    snapshot_maker_sweep(maker);
    map_free(&maker->slots);
    arena_free(&maker->arena);
}
