#include "proxy/call/run.h"

#include <sys/param.h>

#include "common/error.h"
#include "proxy/base/clock.h"
#include "proxy/call/parameters.h"
#include "proxy/call/record.h"
#include "proxy/call/result.h"
#include "proxy/call/server_messages.h"

static struct call *call_of(struct job *job)
{
    return CONTAINER_OF(job, struct call, job);
}

static const struct session *effective_session(const struct call *call)
{
    return call->turn.overrides != NULL ? call->turn.overrides : call->session;
}

static int64_t timeout_of(const struct call *call)
{
    uint64_t limit = call->turn.grant.agent->settings->limits.timeout_ms;
    uint64_t asked = effective_session(call)->timeout_ms;

    return (int64_t)(asked > 0 && asked < limit ? asked : limit) * MILLISECOND;
}

static void set_timeout_error(const struct call *call, struct rg_error *error)
{
    long long timeout_ms = (call->turn.deadline - call->turn.started) / MILLISECOND;

    error_set(error, RG_TIMEOUT, "the query took longer than %lld ms (timeout_ms)", timeout_ms);
    if (call->wait == WAITS_FOR_ADMISSION)
        error_set_hint(error, "it waited behind this agent's other queries (max_concurrent)");
    else if (call->wait == WAITS_FOR_CATALOG)
        error_set_hint(error, "the datasource has not been reached yet");
    else
        error_set_hint(error, "filter on an indexed column, or join fewer rows");
}

/* Wakes the call at its deadline, or sooner if its time budget must be drawn on again. */
static bool set_timer(struct call *call, int64_t now, struct rg_error *error)
{
    struct turn *turn = &call->turn;
    int64_t due = turn->deadline;

    if (turn->recording && turn->ticket.counts_time) {
        while (turn->paid_until <= now) {
            int64_t slice = budget_take_time(&turn->ticket, error);
            if (slice == 0)
                return false;
            turn->paid_until += slice;
        }
        due = turn->paid_until < due ? turn->paid_until : due;
    }
    struct timeval delay = clock_timeval(due - now);
    return evtimer_add(&call->timer, &delay) == 0 || error_out_of_memory(error);
}

static bool start_timer(struct call *call, struct rg_error *error)
{
    struct turn *turn = &call->turn;

    turn->deadline = turn->started + timeout_of(call);
    turn->paid_until = turn->started;
    return set_timer(call, call->catalog_awaited ? clock_steady() : turn->started, error);
}

static void on_timer(evutil_socket_t fd, short what, void *argument)
{
    struct call *call = argument;
    int64_t now = clock_steady();
    struct rg_error error;

    (void)fd;
    (void)what;
    if (now >= call->turn.deadline)
        set_timeout_error(call, &error);
    else if (set_timer(call, now, &error))
        return;
    call_enter(call);
    call_answer(call, &error);
    call_leave(call);
}

static void on_columns(struct job *job, const struct column *columns, size_t count)
{
    struct call *call = call_of(job);
    struct rg_error error;

    if (result_begin(call, columns, count, &error))
        return;
    call_enter(call);
    call_answer(call, &error);
    call_leave(call);
}

/* False if memory has run out. */
static bool pass_on_warnings(struct call *call, const struct job_outcome *outcome)
{
    enum charset charset = call->caps.allowance.charset;
    size_t count = call->turn.statement->guarded ? 0 : outcome->warning_count;
    struct warning *warnings = count > 0 ? ARENA_ARRAY(&call->arena, struct warning, count) : NULL;

    for (size_t i = 0; i < count && warnings != NULL; i++) {
        warnings[i] = outcome->warnings[i];
        struct rg_text message =
            charset_decode(&call->worker->scratch, charset, warnings[i].message);
        warnings[i].message = arena_text(&call->arena, message);
        call->arena.failed |= charset == CHARSET_LATIN1 && call->worker->scratch.failed;
    }
    session_set_warnings(call->session, warnings, call->arena.failed ? 0 : count);
    return !call->arena.failed;
}

static void conclude(struct call *call, const struct job_outcome *outcome)
{
    const struct turn *turn = &call->turn;
    struct rg_error error;

    /* The server's own time limit can end a function with a wrong value and no error. */
    if (clock_steady() >= turn->deadline) {
        set_timeout_error(call, &error);
        call_answer(call, &error);
    } else if (outcome->error != NULL) {
        enum charset charset =
            call->source->converts_charset ? call->caps.allowance.charset : CHARSET_UTF8MB4;
        if (shows_schema_change(outcome->error))
            keeper_refresh(call->worker->services->keeper, call->session->datasource, NULL, NULL);
        word_server_error(&error, outcome->error, turn->statement->guarded, charset);
        call_answer(call, &error);
    } else {
        if (server_cut_result(outcome, turn->statement, &error))
            caps_overflow(&call->caps, &error);
        bool whole = call->job.kind != JOB_RUN || pass_on_warnings(call, outcome) ||
                     error_out_of_memory(&error);
        call_answer(call, whole ? NULL : &error);
    }
}

/* A result that is already full may still need its end: for the audit store, to learn whether its
 * values are whole, or because the next statement needs the call. LIMIT keeps the rest short. */
static bool needs_end(const struct call *call)
{
    if (caps_keeps_rows(&call->caps))
        return true;
    return caps_error(&call->caps) == NULL &&
           (call->turn.statement->server_may_cut || call->turn.rest.len > 0);
}

static void on_row(struct job *job, const struct row *row)
{
    struct call *call = call_of(job);

    caps_row(&call->caps, call->caller, row);
    if (!call->caps.full || needs_end(call))
        return;
    call_enter(call);
    conclude(call, &(struct job_outcome){ 0 });
    call_leave(call);
}

static void on_rows(struct job *job, const struct row_run *run)
{
    struct call *call = call_of(job);
    struct reader packets = reader_of(run->packets);

    if (caps_pass_run(&call->caps, call->caller, run))
        return;
    while (packets.left > 0 && !call->turn.answered)
        on_row(job, &(struct row){ .payload = reader_packet(&packets) });
}

static bool on_idle(struct job *job)
{
    struct caller *caller = call_of(job)->caller;

    return caller->ops->idle == NULL || caller->ops->idle(caller);
}

static void on_end(struct job *job, const struct job_outcome *outcome)
{
    struct call *call = call_of(job);

    call_enter(call);
    call->wait = WAITS_FOR_NOTHING;
    admission_leave(call->worker->services->admission, &call->applicant);
    if (!call->turn.answered)
        conclude(call, outcome);
    call_leave(call);
}

static bool start_job(struct call *call, struct rg_error *error)
{
    call->wait = WAITS_FOR_SOURCE;
    if (call->source->ops->start(call->source, &call->job, error))
        return true;
    call->wait = WAITS_FOR_NOTHING;
    admission_leave(call->worker->services->admission, &call->applicant);
    return false;
}

static void on_admitted(struct loop_task *task)
{
    struct call *call = CONTAINER_OF(task, struct call, applicant.admitted);
    struct rg_error error;

    call_enter(call);
    if (call->turn.answered) {
        call->wait = WAITS_FOR_NOTHING;
        admission_leave(call->worker->services->admission, &call->applicant);
    } else if (!start_job(call, &error)) {
        call_answer(call, &error);
    }
    call_leave(call);
}

static bool admit(struct call *call, struct rg_error *error)
{
    const struct access_agent *agent = call->turn.grant.agent;

    call->applicant.slot = agent->slot;
    call->applicant.max_concurrent = agent->settings->limits.max_concurrent;
    call->applicant.bytes = call_size(call);
    switch (admission_enter(call->worker->services->admission, &call->applicant)) {
    case ADMITTED:
        return start_job(call, error);
    case ADMISSION_QUEUED:
        call->wait = WAITS_FOR_ADMISSION;
        return true;
    case ADMISSION_QUEUE_FULL:
        error_set(error, RG_TOO_COMPLEX, "this agent's waiting queries hold more than %d MB",
                  MAX_WAITING_MB);
        error_set_hint(error, "wait for their answers (max_concurrent), then try again");
        return false;
    default:
        return error_out_of_memory(error);
    }
}

/* A view of the server's may have changed since its SQL was read, so it may be cut too. */
static bool reads_view(const struct rg_statement *statement)
{
    for (size_t i = 0; i < statement->read_count; i++) {
        if (statement->reads[i].table->is_view)
            return true;
    }
    return false;
}

static void describe_job(struct call *call, enum job_kind kind)
{
    const struct turn *turn = &call->turn;
    const struct allowance *allowance = &call->caps.allowance;
    struct job *job = &call->job;
    /* A character may shrink to one byte on its way to the client. */
    uint64_t shrinkage = allowance->converts ? 4 : 1;

    job->kind = kind;
    job->sql = turn->statement->sql;
    job->format = call->request.format;
    job->settings = &effective_session(call)->server_settings;
    /* The estimate that it is compared with counts hidden rows. */
    if (turn->statement->guarded && job->settings->values[SETTING_MAX_JOIN_SIZE] != NULL) {
        call->server_settings = *job->settings;
        call->server_settings.values[SETTING_MAX_JOIN_SIZE] = NULL;
        job->settings = &call->server_settings;
    }
    job->agent_slot = turn->grant.agent->slot;
    job->has_rivals = turn->grant.access->agent_count > 1;
    job->timeout = timeout_of(call);
    job->wants_warnings =
        !turn->statement->guarded || turn->statement->server_may_cut || reads_view(turn->statement);
    job->enough_rows = allowance->max_rows;
    job->enough_bytes = MAX(allowance->max_bytes * shrinkage, allowance->max_source_bytes);
    job->enough_cell_bytes =
        MAX((allowance->max_cell_bytes + 1) * shrinkage, allowance->max_source_bytes);
}

static bool bind_parameters(struct call *call, enum job_kind kind, struct rg_error *error)
{
    const struct turn *turn = &call->turn;
    struct job *job = &call->job;
    uint64_t max_rows = caps_max_rows(&turn->grant.agent->settings->limits, call->request.max_rows);

    job->parameters = NULL;
    job->parameter_count = kind == JOB_RUN ? turn->statement->parameter_count : 0;
    if (job->parameter_count == 0)
        return true;
    job->parameters = parameters_bind(
        &call->arena, turn->statement, call->request.parameters,
        call->source->converts_charset ? call->session->modes : 0,
        turn->statement->kind == RG_KIND_METADATA ? RG_NO_LIMIT : max_rows + 1, error);
    return job->parameters != NULL;
}

bool run_job(struct call *call, enum job_kind kind, struct rg_error *error)
{
    const struct access_role *role = call->turn.grant.role;

    call->source =
        call->turn.statement->kind == RG_KIND_METADATA ? role->metadata : role->datasource->source;
    if (!bind_parameters(call, kind, error))
        return false;
    if (kind == JOB_RUN && !record_begin(call, error))
        return false;
    /* Nothing reaches a server while its failure could not be recorded. */
    if (kind != JOB_RUN && !audit_is_available(call->worker->services->audit))
        return error_set(error, RG_AUDIT_UNAVAILABLE, "the audit store cannot take records");
    result_allow(call, call->source->converts_charset);
    describe_job(call, kind);
    return start_timer(call, error) && admit(call, error);
}

static void on_catalog_read(struct loop_task *task)
{
    struct call *call = CONTAINER_OF(task, struct call, catalog_read);

    call_enter(call);
    call->wait = WAITS_FOR_NOTHING;
    call_leave(call);
}

bool run_wait_for_catalog(struct call *call, struct rg_error *error)
{
    if (!start_timer(call, error))
        return false;
    call->wait = WAITS_FOR_CATALOG;
    call->catalog_awaited = true;
    keeper_refresh(call->worker->services->keeper, call->session->datasource, call->worker->loop,
                   &call->catalog_read);
    return true;
}

void run_stop(struct call *call)
{
    evtimer_del(&call->timer);
    if (call->wait == WAITS_FOR_SOURCE)
        call->source->ops->stop(call->source, &call->job);
    else if (call->wait == WAITS_FOR_ADMISSION &&
             admission_withdraw(call->worker->services->admission, &call->applicant))
        call->wait = WAITS_FOR_NOTHING;
}

void run_init(struct call *call)
{
    static const struct job_sink sink = { on_columns, on_row, on_rows, on_idle, on_end };
    struct loop *loop = call->worker->loop;

    call->job.loop = loop;
    call->job.sink = &sink;
    call->applicant.loop = loop;
    call->applicant.admitted.run = on_admitted;
    call->catalog_read.run = on_catalog_read;
    evtimer_assign(&call->timer, loop->base, on_timer, call);
}

void call_resume(struct caller *caller)
{
    struct call *call = caller->call;

    if (call != NULL && call->wait == WAITS_FOR_SOURCE)
        call->source->ops->resume(call->source, &call->job);
}
