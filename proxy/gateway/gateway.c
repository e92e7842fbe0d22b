#include "proxy/gateway/gateway.h"

#include <stdlib.h>

#include "common/error.h"
#include "proxy/base/clock.h"
#include "proxy/base/log.h"
#include "proxy/call/admission.h"
#include "proxy/gateway/parts.h"
#include "proxy/mysql_front/mysql_front.h"
#include "proxy/net/throttle.h"

/* Long enough for a KILL to reach a server that answers. */
#define LAST_CALLS_PATIENCE (2 * SECOND)
#define LAST_CALLS_INTERVAL (2 * MILLISECOND)

struct cancellation {
    struct loop_task task;
    struct station *station;
    char run_id[];
};

static void on_access_changed(struct loop_task *task)
{
    struct station *station = CONTAINER_OF(task, struct station, access_changed);
    struct gateway *gateway = station->gateway;
    struct worker *worker = gateway->workers[station->index];

    station->change_posted = false;
    if (worker == NULL)
        return;
    worker_update_access(worker);
    if (gateway->mysql_front != NULL)
        mysql_front_access_changed(gateway->mysql_front, worker);
}

static void announce_access(void *context)
{
    struct gateway *gateway = context;

    for (size_t i = 0; i < gateway->count; i++) {
        if (!atomic_exchange(&gateway->stations[i].change_posted, true))
            loop_post(gateway->loops[i], &gateway->stations[i].access_changed);
    }
}

static void on_run_cancelled(struct loop_task *task)
{
    struct cancellation *cancellation = CONTAINER_OF(task, struct cancellation, task);
    const struct station *station = cancellation->station;
    struct worker *worker = station->gateway->workers[station->index];

    if (worker != NULL)
        worker_cancel_run(worker, cancellation->run_id);
    free(cancellation);
}

static void announce_cancelled_run(void *context, const char *run_id)
{
    struct gateway *gateway = context;
    size_t size = strlen(run_id) + 1;

    for (size_t i = 0; i < gateway->count; i++) {
        struct cancellation *cancellation = malloc(sizeof *cancellation + size);
        if (cancellation == NULL) {
            log_error("out of memory: a cancelled run's queries go on until their deadline");
            return;
        }
        cancellation->task.run = on_run_cancelled;
        cancellation->station = &gateway->stations[i];
        memcpy(cancellation->run_id, run_id, size);
        loop_post(gateway->loops[i], &cancellation->task);
    }
}

static bool add_loops(struct gateway *gateway, size_t count, struct rg_error *error)
{
    gateway->loops = calloc(count, sizeof(struct loop *));
    gateway->workers = calloc(count, sizeof(struct worker *));
    gateway->stations = calloc(count, sizeof(struct station));
    if (gateway->loops == NULL || gateway->workers == NULL || gateway->stations == NULL)
        return error_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        gateway->loops[i] = loop_new(i);
        if (gateway->loops[i] == NULL)
            return error_set(error, RG_OUT_OF_MEMORY,
                             "out of memory or descriptors for an event loop");
        gateway->stations[i].gateway = gateway;
        gateway->stations[i].index = i;
        gateway->stations[i].access_changed.run = on_access_changed;
        gateway->count++;
    }
    return true;
}

static bool add_services(struct gateway *gateway, struct settings *settings, bool serves,
                         struct rg_error *error)
{
    struct services *services = &gateway->services;
    struct keeper_host keeper_host = { gateway->loops, gateway->count, gateway, announce_access };
    struct audit_host audit_host = { .worker_count = gateway->count,
                                     .context = gateway,
                                     .run_cancelled = announce_cancelled_run,
                                     .verify_store = serves };

    services->keeper = keeper_new(settings, &keeper_host, error);
    if (services->keeper == NULL)
        return false;

    const struct access *access = keeper_current(services->keeper);
    services->audit = audit_open(&access->settings->audit, &audit_host, error);
    access_unref(access);
    if (services->audit == NULL)
        return false;
    services->ledger = ledger_new(services->audit);
    services->admission = admission_new();
    services->throttle = throttle_new();
    return (services->ledger != NULL && services->admission != NULL &&
            services->throttle != NULL) ||
           error_out_of_memory(error);
}

static bool add_workers(struct gateway *gateway, struct rg_error *error)
{
    for (size_t i = 0; i < gateway->count; i++) {
        gateway->workers[i] = worker_new(gateway->loops[i], &gateway->services);
        if (gateway->workers[i] == NULL)
            return error_out_of_memory(error);
    }
    return true;
}

struct gateway *gateway_assemble(struct settings *settings, size_t worker_count, bool serves,
                                 struct rg_error *error)
{
    struct gateway *gateway = calloc(1, sizeof *gateway);

    if (gateway == NULL)
        error_out_of_memory(error);
    if (gateway == NULL || !add_loops(gateway, worker_count, error))
        settings_free(settings);
    else if (add_services(gateway, settings, serves, error) && add_workers(gateway, error))
        return gateway;
    gateway_close(gateway);
    return NULL;
}

struct gateway *gateway_open(struct settings *settings, size_t worker_count, struct rg_error *error)
{
    return gateway_assemble(settings, worker_count, false, error);
}

struct worker *gateway_worker(struct gateway *gateway, size_t index)
{
    return gateway->workers[index];
}

static bool run_last_calls(struct gateway *gateway, bool give_up)
{
    bool some_left = false;

    for (size_t i = 0; i < gateway->count; i++) {
        struct worker *worker = gateway->workers[i];
        if (worker == NULL || !worker_has_calls(worker))
            continue;
        if (give_up)
            worker_give_up_calls(worker);
        event_base_loop(worker->loop->base, EVLOOP_NONBLOCK);
        some_left |= worker_has_calls(worker);
    }
    return some_left;
}

static void wait_for_last_calls(struct gateway *gateway)
{
    int64_t deadline = clock_steady() + LAST_CALLS_PATIENCE;
    struct timespec interval = clock_timespec(LAST_CALLS_INTERVAL);

    while (run_last_calls(gateway, clock_steady() > deadline))
        nanosleep(&interval, NULL);
}

void gateway_close(struct gateway *gateway)
{
    if (gateway == NULL)
        return;

    struct services *services = &gateway->services;
    if (services->keeper != NULL)
        keeper_stop(services->keeper);
    wait_for_last_calls(gateway);
    for (size_t i = 0; i < gateway->count; i++) {
        worker_free(gateway->workers[i]);
        gateway->workers[i] = NULL;
    }
    throttle_free(services->throttle);
    admission_free(services->admission);
    ledger_free(services->ledger);
    audit_close(services->audit);
    keeper_free(services->keeper);
    for (size_t i = 0; i < gateway->count; i++) {
        loop_run_posted(gateway->loops[i]);
        loop_free(gateway->loops[i]);
    }
    free(gateway->loops);
    free(gateway->workers);
    free(gateway->stations);
    free(gateway);
}
