#include "proxy/source/mysql/applied.h"

#include <stdlib.h>

#include "proxy/base/clock.h"

static bool is_same(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

bool applied_has_settings(const struct applied *applied, const struct job *job)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (!is_same(applied->values[i], job->settings->values[i]))
            return false;
    }
    return applied->known;
}

void applied_change(struct applied *applied, const struct job *job, bool mariadb,
                    struct buffer *sql)
{
    long long timeout_ms = (job->timeout + MILLISECOND - 1) / MILLISECOND;

    if (mariadb)
        buffer_printf(sql, "SET SESSION max_statement_time = %lld.%03lld", timeout_ms / 1000,
                      timeout_ms % 1000);
    else
        buffer_printf(sql, "SET SESSION max_execution_time = %lld", timeout_ms);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *value = job->settings->values[i];
        if (applied->known && is_same(applied->values[i], value))
            continue;
        buffer_printf(sql, ", %s = %s", server_setting_name((enum server_setting)i),
                      value != NULL ? value : "DEFAULT");
        free(applied->values[i]);
        applied->values[i] = value != NULL ? strdup(value) : NULL;
        sql->failed |= value != NULL && applied->values[i] == NULL;
    }
    applied->timeout = job->timeout;
    applied->known = true;
}

void applied_forget(struct applied *applied)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        free(applied->values[i]);
    *applied = (struct applied){ 0 };
}
