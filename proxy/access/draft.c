#include "proxy/access/draft.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "common/error.h"
#include "proxy/base/clock.h"

#define PATIENCE_WITH_SILENCE (2 * SECOND)
#define PATIENCE_WITH_READING (30 * SECOND)

void wait_for_bell(int bell, int64_t deadline)
{
    struct pollfd wanted = { .fd = bell, .events = POLLIN };
    int64_t left = deadline - clock_steady();
    struct timespec timeout = clock_timespec(left > 0 ? left : 0);
    eventfd_t rings = 0;

    if (ppoll(&wanted, 1, &timeout, NULL) > 0)
        eventfd_read(bell, &rings);
}

static const struct datasource_settings *datasource_at(const struct draft *draft, size_t index)
{
    return &draft->edition->settings->datasources[index];
}

/* NULL if the datasource is new, or is now another database. */
static const struct policies *running_policies(const struct draft *draft, size_t index)
{
    const struct datasource_settings *datasource = datasource_at(draft, index);
    const struct part *part = snapshot_find_part(draft->running, datasource->id);

    return part != NULL && datasources_overlap(part->policies->datasource, datasource)
               ? part->policies
               : NULL;
}

static const struct finding *first_objection(const struct draft *draft, size_t index,
                                             bool missing_counts)
{
    const struct policies *policies = draft->policies[index];
    const struct policies *running = running_policies(draft, index);

    for (size_t i = 0; i < policies->finding_count; i++) {
        const struct finding *finding = &policies->findings[i];
        bool counts = finding->kind == RG_FINDING_ERROR ||
                      (finding->kind == RG_FINDING_MISSING && missing_counts);
        if (counts && !policies_share_finding(running, finding))
            return finding;
    }
    return NULL;
}

static bool compile(struct draft *draft, size_t index, struct catalog *catalog)
{
    policies_unref(draft->policies[index]);
    draft->policies[index] = policies_new(draft->edition, datasource_at(draft, index), catalog);
    return draft->policies[index] != NULL;
}

/* A reload waits for a database only if the catalog at hand does not bear out every rule. */
static bool begin(struct draft *draft, size_t index)
{
    const struct settings *settings = draft->edition->settings;
    const struct policies *running = running_policies(draft, index);

    if (running != NULL && !compile(draft, index, running->catalog))
        return false;
    if (running != NULL && first_objection(draft, index, true) == NULL)
        return true;
    if (settings->known_catalog != NULL)
        draft->readings[index] = reading_of(settings->known_catalog);
    else
        draft->readings[index] =
            reading_start(settings, datasource_at(draft, index), 0, draft->bell);
    return draft->readings[index] != NULL;
}

static void await(const struct draft *draft, const struct reading *reading, int64_t started)
{
    while (!reading->finished && !*draft->stopping) {
        int64_t deadline =
            started + (reading->connected ? PATIENCE_WITH_READING : PATIENCE_WITH_SILENCE);
        if (clock_steady() >= deadline)
            return;
        wait_for_bell(draft->bell, deadline);
    }
}

static bool conclude(struct draft *draft, size_t index, struct rg_error *error)
{
    const struct reading *reading = draft->readings[index];
    struct catalog *fresh = reading->finished ? reading->catalog : NULL;

    if ((fresh != NULL || draft->policies[index] == NULL) && !compile(draft, index, fresh))
        return error_out_of_memory(error);

    const struct finding *objection = first_objection(draft, index, fresh != NULL);
    return objection == NULL || settings_error(draft->edition->settings, objection->origin, error,
                                               "%s", objection->message);
}

bool draft_compile(struct draft *draft, struct rg_error *error)
{
    size_t count = draft->edition->settings->datasource_count;

    draft->policies = calloc(count + 1, sizeof(struct policies *));
    draft->readings = calloc(count + 1, sizeof(struct reading *));
    if (draft->policies == NULL || draft->readings == NULL)
        return error_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        if (!begin(draft, i))
            return error_out_of_memory(error);
    }

    int64_t started = clock_steady();
    for (size_t i = 0; i < count; i++) {
        if (draft->readings[i] == NULL)
            continue;
        await(draft, draft->readings[i], started);
        if (!conclude(draft, i, error))
            return false;
    }
    return true;
}

void draft_free(struct draft *draft)
{
    size_t count = draft->edition->settings->datasource_count;

    for (size_t i = 0; i < count && draft->policies != NULL && draft->readings != NULL; i++) {
        policies_unref(draft->policies[i]);
        reading_release(draft->readings[i]);
    }
    free(draft->policies);
    free(draft->readings);
    edition_unref(draft->edition);
}
