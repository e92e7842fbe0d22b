/* applied.h: the session settings that an upstream connection has, so that only changes are sent.
 */
#ifndef PROXY_SOURCE_MYSQL_APPLIED_H
#define PROXY_SOURCE_MYSQL_APPLIED_H

#include "proxy/source/source.h"

/* Zeroed, it knows nothing. */
struct applied {
    bool known;
    char *values[SETTING_COUNT];
    int64_t timeout;
};

/* Whether results would be those that the job's session asks for. */
bool applied_has_settings(const struct applied *applied, const struct job *job);

static inline bool applied_suits(const struct applied *applied, const struct job *job)
{
    return applied->timeout == job->timeout && applied_has_settings(applied, job);
}

/* Appends the SET statement that makes it suit `job`, and takes that as done. */
void applied_change(struct applied *applied, const struct job *job, bool mariadb,
                    struct buffer *sql);
void applied_forget(struct applied *applied);

#endif
