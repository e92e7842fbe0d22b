#include "proxy/access/reading.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "proxy/base/clock.h"
#include "proxy/base/thread.h"

static void *read_catalog(void *argument)
{
    struct reading *reading = argument;
    struct catalog_request request = { &reading->datasource, &reading->scope, reading->first_host,
                                       &reading->connected };
    int64_t started = clock_steady();

    reading->catalog = catalog_read(&request, &reading->error);
    reading->duration = clock_steady() - started;
    reading->finished = true;
    eventfd_write(reading->bell, 1);
    reading_release(reading);
    return NULL;
}

struct reading *reading_start(const struct settings *settings,
                              const struct datasource_settings *datasource, size_t first_host,
                              int bell)
{
    struct reading *reading = calloc(1, sizeof *reading);

    if (reading == NULL)
        return NULL;
    reading->references = 2;
    reading->first_host = first_host;
    reading->bell = fcntl(bell, F_DUPFD_CLOEXEC, 0);
    if (reading->bell >= 0 && scope_add_datasource(&reading->scope, settings, datasource) &&
        datasource_copy(&reading->datasource, datasource, &reading->scope.arena) &&
        thread_start(NULL, STACK_DEEP, read_catalog, reading))
        return reading;
    reading->references = 1;
    reading_release(reading);
    return NULL;
}

struct reading *reading_of(struct catalog *catalog)
{
    struct reading *reading = calloc(1, sizeof *reading);

    if (reading == NULL)
        return NULL;
    reading->references = 1;
    reading->bell = -1;
    reading->catalog = catalog_ref(catalog);
    reading->finished = true;
    return reading;
}

void reading_release(struct reading *reading)
{
    if (reading == NULL || atomic_fetch_sub(&reading->references, 1) > 1)
        return;
    if (reading->bell >= 0)
        close(reading->bell);
    catalog_unref(reading->catalog);
    scope_free(&reading->scope);
    free(reading);
}
