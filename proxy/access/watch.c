#include "proxy/access/watch.h"

#include "proxy/base/clock.h"
#include "proxy/base/log.h"

#define LEAST_PAUSE (20 * MILLISECOND)
#define FIRST_PAUSE (250 * MILLISECOND)
#define LAST_RETRY_PAUSE (8 * SECOND)
#define LAST_RECHECK_PAUSE (256 * SECOND)
#define NEVER (INT64_MAX / 2)

static int64_t lengthen(int64_t pause, int64_t last)
{
    if (pause == 0)
        return FIRST_PAUSE;
    return pause < last ? 2 * pause : last;
}

static void conclude_failure(struct watch *watch, const struct policies *policies)
{
    const struct rg_error *error = &watch->reading->error;
    uint64_t failure = text_hash(text_of(error->message));

    if (failure != watch->logged_failure)
        log_warning("datasource '%s': %s%s%s", policies->datasource->id, error->message,
                    error->hint[0] != '\0' ? "; " : "", error->hint);
    watch->logged_failure = failure;
    watch->retry_pause = lengthen(watch->retry_pause, LAST_RETRY_PAUSE);
    watch->earliest = clock_steady() + LEAST_PAUSE;
    watch->due = clock_steady() + watch->retry_pause;
}

/* A migration may be half done, so what is lost is looked for again soon, and then ever less often.
 */
static int64_t time_to_next_reading(struct watch *watch, const struct policies *policies)
{
    int64_t interval = (int64_t)policies->datasource->catalog_refresh_s * SECOND;

    watch->recheck_pause =
        policies->disabled_rules > 0 ? lengthen(watch->recheck_pause, LAST_RECHECK_PAUSE) : 0;
    if (interval == 0)
        interval = NEVER;
    return watch->recheck_pause > 0 && watch->recheck_pause < interval ? watch->recheck_pause
                                                                       : interval;
}

static void conclude_success(struct watch *watch, const struct policies *policies)
{
    const struct datasource_settings *datasource = policies->datasource;
    const struct catalog *catalog = watch->reading->catalog;
    bool serves = settings_have_listeners(policies->edition->settings);

    if (watch->retry_pause > 0 && serves)
        log_info("datasource '%s': its catalog can be read again", datasource->id);
    if (catalog->write_privilege != NULL && !watch->logged_privilege && serves)
        log_warning("datasource '%s': " WRITE_PRIVILEGE_WARNING, datasource->id, datasource->user,
                    catalog->write_privilege);
    watch->logged_privilege = catalog->write_privilege != NULL;
    watch->logged_failure = 0;
    watch->retry_pause = 0;
    watch->host = catalog->host;
    /* Failing queries ask for readings, so those get a bounded share of the server's time. */
    watch->earliest = clock_steady() + LEAST_PAUSE + 4 * watch->reading->duration;
    watch->due = watch->earliest + time_to_next_reading(watch, policies);
}

void watch_conclude(struct watch *watch, const struct policies *policies)
{
    if (watch->reading->catalog != NULL)
        conclude_success(watch, policies);
    else
        conclude_failure(watch, policies);
    reading_release(watch->reading);
    watch->reading = NULL;
}

void log_new_findings(const struct policies *policies, const struct policies *previous)
{
    for (size_t i = 0; i < policies->finding_count; i++) {
        const struct finding *finding = &policies->findings[i];
        struct rg_error located;

        if (finding->kind == RG_FINDING_NOTE || policies_share_finding(previous, finding))
            continue;
        settings_error(policies->edition->settings, finding->origin, &located, "%s",
                       finding->message);
        if (finding->kind == RG_FINDING_MISSING)
            log_warning("%s; its table or view is disabled", located.message);
        else
            log_error("%s; the agents that this concerns see no table", located.message);
    }
}
