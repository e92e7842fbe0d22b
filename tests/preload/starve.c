/* Preloaded into the gateway, it makes chosen allocations fail, which a real cap on memory cannot.
 * The test steers it through the file that STARVE_FILE names; see tests/harness/starve.py. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libconfig.h>
#include <mysql.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
/* Declares `next` as the function that this one stands in front of. */
#define FIND_NEXT(function)            \
    static __typeof__(function) *next; \
    if (next == NULL)                  \
    *(void **)&next = dlsym(RTLD_NEXT, #function)

/* Allocations are numbered from 0. Those from `first` to just before `end` fail. */
struct plan {
    _Atomic int64_t count;
    _Atomic int64_t first;
    _Atomic int64_t end;
};

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
static struct plan *plan;
static _Thread_local bool spared;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

__attribute__((constructor)) static void map_plan(void)
{
    const char *path = getenv("STARVE_FILE");
    int fd = path != NULL ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *memory = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (memory == MAP_FAILED)
        abort();
    close(fd);
    plan = memory;
}

static bool fails(void)
{
    if (plan == NULL || spared)
        return false;

    int64_t number = plan->count++;
    if (number < plan->first || number >= plan->end)
        return false;
    errno = ENOMEM;
    return true;
}

EXPORTED void *malloc(size_t size)
{
    FIND_NEXT(malloc);
    return fails() ? NULL : next(size);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    FIND_NEXT(calloc);
    return fails() ? NULL : next(nmemb, size);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    FIND_NEXT(realloc);
    return fails() ? NULL : next(ptr, size);
}

/* A sanitizer calls it for each new thread, and gives up if it fails. */
EXPORTED int pthread_getattr_np(pthread_t th, pthread_attr_t *attr)
{
    FIND_NEXT(pthread_getattr_np);
    spared = true;
    int status = next(th, attr);
    spared = false;
    return status;
}

/* The rest do not check their allocations, so the gateway makes sure of the room before it calls
 * them. */

EXPORTED MYSQL *mysql_real_connect(MYSQL *mysql, const char *host, const char *user,
                                   const char *passwd, const char *db, unsigned port,
                                   const char *unix_socket, unsigned long clientflag)
{
    FIND_NEXT(mysql_real_connect);
    spared = true;
    MYSQL *connected = next(mysql, host, user, passwd, db, port, unix_socket, clientflag);
    spared = false;
    return connected;
}

EXPORTED void config_init(config_t *config)
{
    FIND_NEXT(config_init);
    spared = true;
    next(config);
}

EXPORTED int config_read_string(config_t *config, const char *str)
{
    FIND_NEXT(config_read_string);
    int outcome = next(config, str);
    spared = false;
    return outcome;
}
