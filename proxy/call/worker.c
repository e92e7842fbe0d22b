#include "proxy/call/worker.h"

#include <stdlib.h>

#include "common/error.h"
#include "proxy/call/prepared.h"
#include "proxy/call/run.h"

enum {
    MAX_SPARE_CALLS = 512
};

struct worker *worker_new(struct loop *loop, const struct services *services)
{
    struct worker *worker = calloc(1, sizeof *worker);

    if (worker == NULL)
        return NULL;
    worker->loop = loop;
    worker->services = services;
    worker->access = keeper_current(services->keeper);
    buffer_printf(&worker->run_infix, "-%08x%04x-", arc4random(), arc4random_uniform(1 << 16));
    if (!worker->run_infix.failed)
        return worker;
    worker_free(worker);
    return NULL;
}

static void free_call(struct call *call)
{
    call->worker->access->plugin->workspace_free(call->workspace);
    caps_free(&call->caps);
    arena_free(&call->arena);
    free(call);
}

void worker_free(struct worker *worker)
{
    if (worker == NULL)
        return;

    struct call *next;
    for (struct call *call = LIST_FIRST(&worker->spare_calls); call != NULL; call = next) {
        next = LIST_NEXT(call, link);
        free_call(call);
    }
    access_unref(worker->access);
    buffer_free(&worker->run_infix);
    buffer_free(&worker->scratch);
    free(worker);
}

void worker_update_access(struct worker *worker)
{
    const struct access *older = worker->access;

    worker->access = keeper_current(worker->services->keeper);
    access_unref(older);
}

static struct call *find_call_of_run(const struct worker *worker, struct rg_text run_id)
{
    struct call *call;

    LIST_FOREACH(call, &worker->active_calls, link) {
        if (call->caller != NULL && call->turn.recording &&
            text_equal(call->turn.record.run_id, run_id))
            break;
    }
    return call;
}

void worker_cancel_run(struct worker *worker, const char *run_id)
{
    struct rg_error error;
    struct call *call;

    error_set(&error, RG_CANCELLED, "the operator has cancelled this run");
    /* An answer may start or end other calls, so the search starts afresh each time. */
    while ((call = find_call_of_run(worker, text_of(run_id))) != NULL) {
        call_enter(call);
        call_answer(call, &error);
        call_leave(call);
    }
}

bool worker_has_calls(const struct worker *worker)
{
    return !LIST_EMPTY(&worker->active_calls);
}

void worker_give_up_calls(struct worker *worker)
{
    struct call *call;

    LIST_FOREACH(call, &worker->active_calls, link)
        run_stop(call);
}

static struct call *new_call(struct worker *worker)
{
    struct call *call = calloc(1, sizeof *call);

    if (call == NULL)
        return NULL;
    call->worker = worker;
    call->workspace = worker->access->plugin->workspace_new();
    if (call->workspace == NULL) {
        free(call);
        return NULL;
    }
    run_init(call);
    return call;
}

struct call *call_acquire(struct worker *worker)
{
    struct call *call = LIST_FIRST(&worker->spare_calls);

    if (call != NULL) {
        LIST_REMOVE(call, link);
        worker->spare_call_count--;
    } else {
        call = new_call(worker);
    }
    if (call != NULL)
        LIST_INSERT_HEAD(&worker->active_calls, call, link);
    return call;
}

size_t call_size(const struct call *call)
{
    return sizeof *call + arena_size(&call->arena) +
           call->worker->access->plugin->workspace_size(call->workspace);
}

void turn_clear(struct turn *turn)
{
    if (turn->grant.access != NULL)
        access_unref(turn->grant.access);
    session_free(turn->overrides);
    session_free(turn->before);
    *turn = (struct turn){ 0 };
}

void call_release(struct call *call)
{
    enum {
        LARGEST_KEPT_CALL = 256 * 1024
    };
    struct worker *worker = call->worker;
    /* The workspace of a large statement is large until it is used again. */
    bool usual = call_size(call) <= LARGEST_KEPT_CALL;

    turn_clear(&call->turn);
    prepared_free(call->request.prepared);
    LIST_REMOVE(call, link);
    if (!usual || worker->spare_call_count == MAX_SPARE_CALLS) {
        free_call(call);
        return;
    }
    arena_reset(&call->arena);
    caps_recycle(&call->caps);
    LIST_INSERT_HEAD(&worker->spare_calls, call, link);
    worker->spare_call_count++;
}
