#include "proxy/source/mysql/servers.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    THREAD_STACK_SIZE = 512 * 1024
};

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

bool start_thread(void *(*routine)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    bool started = pthread_create(&thread, &attributes, routine, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}
