#include "proxy/source/mysql/mysql_source.h"

#include <stdlib.h>
#include <sys/eventfd.h>

#include "proxy/source/mysql/health.h"
#include "proxy/source/mysql/pool.h"
#include "proxy/source/mysql/upstream.h"

static struct servers *servers_of(struct source *source)
{
    return CONTAINER_OF(source, struct servers, source);
}

static bool start(struct source *source, struct job *job, struct rg_error *error)
{
    return pool_start(servers_of(source)->pools[job->loop->index], job, error);
}

static void resume(struct source *source, struct job *job)
{
    (void)source;
    upstream_resume(job->state);
}

static void stop(struct source *source, struct job *job)
{
    pool_stop(servers_of(source)->pools[job->loop->index], job);
}

static void close_source(struct source *source)
{
    struct servers *servers = servers_of(source);

    pthread_mutex_lock(&servers->lock);
    servers->closed = true;
    pthread_mutex_unlock(&servers->lock);
    for (size_t i = 0; i < servers->pool_count; i++)
        pool_close(servers->pools[i]);
    eventfd_write(servers->closed_fd, 1);
    servers_unref(servers);
}

static bool add_hosts(struct servers *servers)
{
    const struct datasource_settings *settings = &servers->settings;

    servers->hosts = ARENA_ARRAY(&servers->arena, struct host, settings->host_count);
    if (servers->hosts == NULL)
        return false;
    for (size_t i = 0; i < settings->host_count; i++) {
        servers->hosts[i].servers = servers;
        servers->hosts[i].address = &settings->hosts[i];
        servers->hosts[i].health = settings->max_lag_s > 0 ? HEALTH_UNKNOWN : HEALTH_UP;
        servers->hosts[i].lag_s = -1;
    }
    return true;
}

static bool add_pools(struct servers *servers, struct loop *const *loops, size_t count)
{
    size_t size = servers->settings.pool_size;

    servers->pools = ARENA_ARRAY(&servers->arena, struct pool *, count);
    if (servers->pools == NULL)
        return false;
    for (size_t i = 0; i < count; i++) {
        size_t share = size / count + (i < size % count);
        servers->pools[i] = pool_new(servers, loops[i], share > 0 ? share : 1);
        if (servers->pools[i] == NULL)
            return false;
        servers->pool_count++;
    }
    return true;
}

struct source *mysql_source_open(const struct datasource_settings *settings,
                                 struct loop *const *loops, size_t loop_count)
{
    static const struct source_ops ops = { start, resume, stop, close_source };
    struct servers *servers = calloc(1, sizeof *servers);

    if (servers == NULL)
        return NULL;
    servers->source = (struct source){ .ops = &ops, .converts_charset = true };
    servers->references = 1;
    servers->closed_fd = eventfd(0, EFD_CLOEXEC);
    pthread_mutex_init(&servers->lock, NULL);
    if (servers->closed_fd < 0 || !datasource_copy(&servers->settings, settings, &servers->arena) ||
        !add_hosts(servers) || !add_pools(servers, loops, loop_count) || !health_watch(servers)) {
        close_source(&servers->source);
        return NULL;
    }
    return &servers->source;
}

struct host_status mysql_source_status(struct source *source, size_t host_index)
{
    const struct host *host = &servers_of(source)->hosts[host_index];

    return (struct host_status){
        .address = host->address->text,
        .healthy = host->health == HEALTH_UP,
        .lag_s = host->lag_s,
        .open_connections = host->open_connections,
        .busy_connections = host->busy_connections,
    };
}
