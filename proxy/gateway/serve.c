/* `readgate serve`: listeners, worker threads, signals and draining. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/error.h"
#include "proxy/base/clock.h"
#include "proxy/base/log.h"
#include "proxy/base/thread.h"
#include "proxy/gateway/parts.h"
#include "proxy/http/http_front.h"
#include "proxy/mcp/http_transport.h"
#include "proxy/monitor/monitor.h"
#include "proxy/mysql_front/mysql_front.h"

#define DRAIN_INTERVAL (5 * MILLISECOND)

/* A worker's thread. The first worker runs on the main thread, with the signals and HTTP. */
struct shift {
    struct gateway *gateway;
    struct worker *worker;
    pthread_t thread;
    bool started;
    struct loop_task drain;
    struct loop_task stop;
};

struct service {
    struct gateway *gateway;
    struct shift *shifts;
    struct http_front *http_front;
    struct http_transport *mcp;
    struct monitor monitor;
    struct event signals;
    struct event drain_check;
    int64_t drain_deadline; /* 0 until draining */
};

static void on_drain(struct loop_task *task)
{
    struct shift *shift = CONTAINER_OF(task, struct shift, drain);

    if (shift->gateway->mysql_front != NULL)
        mysql_front_drain(shift->gateway->mysql_front, shift->worker);
}

static void on_stop(struct loop_task *task)
{
    event_base_loopbreak(CONTAINER_OF(task, struct shift, stop)->worker->loop->base);
}

static void on_drain_check(evutil_socket_t fd, short what, void *argument)
{
    struct service *service = argument;
    bool busy = mysql_front_client_count(service->gateway->mysql_front) > 0 ||
                (service->http_front != NULL && http_front_is_busy(service->http_front));

    (void)fd;
    (void)what;
    if (!busy || clock_steady() >= service->drain_deadline)
        event_base_loopbreak(service->gateway->loops[0]->base);
}

static void begin_draining(struct service *service)
{
    struct gateway *gateway = service->gateway;
    uint64_t timeout_ms = gateway->workers[0]->access->settings->drain_timeout_ms;
    struct timeval interval = clock_timeval(DRAIN_INTERVAL);

    log_info("draining: running queries get up to %llu ms", (unsigned long long)timeout_ms);
    service->drain_deadline = clock_steady() + (int64_t)timeout_ms * MILLISECOND;
    service->monitor.draining = true;
    for (size_t i = 0; i < gateway->count; i++)
        loop_post(gateway->loops[i], &service->shifts[i].drain);
    if (service->http_front != NULL)
        http_front_drain(service->http_front);
    if (event_add(&service->drain_check, &interval) != 0)
        event_base_loopbreak(gateway->loops[0]->base);
}

static void on_signal(evutil_socket_t fd, short what, void *argument)
{
    struct service *service = argument;
    struct signalfd_siginfo signal;

    (void)what;
    if (read(fd, &signal, sizeof signal) != sizeof signal)
        return;
    if (signal.ssi_signo == SIGHUP)
        keeper_reload(service->gateway->services.keeper);
    else if (service->drain_deadline == 0)
        begin_draining(service);
    else
        service->drain_deadline = clock_steady();
}

/* Before any thread starts, so that all of them inherit the mask. */
static int catch_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &limit);
}

static bool open_http_front(struct service *service, struct worker *worker, struct rg_error *error)
{
    service->mcp = http_transport_new(worker);
    if (service->mcp == NULL)
        return error_out_of_memory(error);

    const struct http_routes routes = {
        .pages = monitor_pages,
        .page_count = MONITOR_PAGE_COUNT,
        .page_context = &service->monitor,
        .serve_mcp = http_transport_serve,
        .mcp_context = service->mcp,
    };
    service->http_front = http_front_open(worker, &routes, error);
    return service->http_front != NULL;
}

static bool open_fronts(struct service *service, struct rg_error *error)
{
    struct gateway *gateway = service->gateway;
    struct worker *first = gateway->workers[0];

    if (first->access->settings->http != NULL && !open_http_front(service, first, error))
        return false;
    gateway->mysql_front = mysql_front_open(gateway->workers, gateway->count, error);
    service->monitor = (struct monitor){ .worker = first, .mysql_front = gateway->mysql_front };
    return gateway->mysql_front != NULL;
}

static void *run_shift(void *argument)
{
    const struct shift *shift = argument;

    event_base_dispatch(shift->worker->loop->base);
    return NULL;
}

static bool start_shifts(struct service *service, struct rg_error *error)
{
    struct gateway *gateway = service->gateway;

    for (size_t i = 0; i < gateway->count; i++) {
        struct shift *shift = &service->shifts[i];
        *shift = (struct shift){ .gateway = gateway,
                                 .worker = gateway->workers[i],
                                 .drain.run = on_drain,
                                 .stop.run = on_stop };
        shift->started = i > 0 && thread_start(&shift->thread, STACK_DEEP, run_shift, shift);
        if (i > 0 && !shift->started)
            return error_set(error, RG_OUT_OF_MEMORY, "out of memory or threads for a worker");
    }
    return true;
}

static void stop_shifts(struct service *service)
{
    for (size_t i = 0; i < service->gateway->count; i++) {
        struct shift *shift = &service->shifts[i];
        if (!shift->started)
            continue;
        loop_post(shift->worker->loop, &shift->stop);
        pthread_join(shift->thread, NULL);
    }
}

static bool run_service(struct service *service, int signal_fd, struct rg_error *error)
{
    struct gateway *gateway = service->gateway;
    struct event_base *base = gateway->loops[0]->base;

    event_assign(&service->signals, base, signal_fd, EV_READ | EV_PERSIST, on_signal, service);
    event_assign(&service->drain_check, base, -1, EV_PERSIST, on_drain_check, service);
    bool started = (event_add(&service->signals, NULL) == 0 || error_out_of_memory(error)) &&
                   open_fronts(service, error) && start_shifts(service, error);
    if (started) {
        log_info("readgate %s is ready", READGATE_VERSION);
        run_shift(&service->shifts[0]);
        log_info("stopping");
    }
    stop_shifts(service);
    event_del(&service->signals);
    event_del(&service->drain_check);
    http_front_close(service->http_front);
    http_transport_free(service->mcp);
    mysql_front_close(gateway->mysql_front);
    gateway->mysql_front = NULL;
    return started;
}

bool gateway_serve(struct settings *settings, struct rg_error *error)
{
    size_t count = settings->workers;
    struct service service = { .shifts = calloc(count, sizeof(struct shift)) };
    int signal_fd = catch_signals();
    bool served = false;

    raise_descriptor_limit();
    if (signal_fd < 0 || service.shifts == NULL) {
        error_set(error, RG_OUT_OF_MEMORY, "cannot start: %s", strerror(errno));
        settings_free(settings);
    } else {
        service.gateway = gateway_assemble(settings, count, true, error);
        served = service.gateway != NULL && run_service(&service, signal_fd, error);
    }
    gateway_close(service.gateway);
    if (signal_fd >= 0)
        close(signal_fd);
    free(service.shifts);
    return served;
}
