#include "proxy/source/mysql/servers.h"

#include <stdlib.h>
#include <unistd.h>

struct servers *servers_ref(struct servers *servers)
{
    servers->references++;
    return servers;
}

void servers_unref(struct servers *servers)
{
    if (--servers->references > 0)
        return;
    if (servers->closed_fd >= 0)
        close(servers->closed_fd);
    pthread_mutex_destroy(&servers->lock);
    arena_free(&servers->arena);
    free(servers);
}
