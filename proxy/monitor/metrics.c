#include "proxy/monitor/metrics.h"

#include <inttypes.h>
#include <stdlib.h>

#include "proxy/base/clock.h"
#include "proxy/call/admission.h"
#include "proxy/source/mysql/mysql_source.h"

/* Writes the samples of one family after another. A sample is begun, labelled, and then ended. */
struct page {
    struct buffer *out;
    const char *family;
    bool labelled;
};

static void begin_family(struct page *page, const char *name, const char *type, const char *help)
{
    page->family = name;
    buffer_printf(page->out, "# HELP readgate_%s %s\n# TYPE readgate_%s %s\n", name, help, name,
                  type);
}

static void begin_sample(struct page *page, const char *suffix)
{
    buffer_append_string(page->out, "readgate_");
    buffer_append_string(page->out, page->family);
    buffer_append_string(page->out, suffix);
    page->labelled = false;
}

static void label(struct page *page, const char *name, const char *value)
{
    buffer_append_byte(page->out, page->labelled ? ',' : '{');
    buffer_append_string(page->out, name);
    buffer_append_string(page->out, "=\"");
    while (*value != '\0') {
        size_t plain = strcspn(value, "\\\"\n");
        buffer_append(page->out, value, plain);
        value += plain;
        if (*value != '\0') {
            buffer_printf(page->out, "\\%c", *value == '\n' ? 'n' : *value);
            value++;
        }
    }
    buffer_append_byte(page->out, '"');
    page->labelled = true;
}

static void end_sample(struct page *page, uint64_t value)
{
    buffer_append_string(page->out, page->labelled ? "} " : " ");
    buffer_append_uint(page->out, value);
    buffer_append_byte(page->out, '\n');
}

static void write_gauge(struct page *page, const char *name, const char *help, uint64_t value)
{
    begin_family(page, name, "gauge", help);
    begin_sample(page, "");
    end_sample(page, value);
}

static void write_labelled(struct page *page, const char *name, const char *text, uint64_t value)
{
    begin_sample(page, "");
    label(page, name, text);
    end_sample(page, value);
}

static void write_process(struct page *page, const struct monitor *monitor)
{
    const struct services *services = monitor->worker->services;
    struct reload_counts reloads = keeper_reload_counts(services->keeper);

    begin_family(page, "build_info", "gauge", "The version of the program.");
    write_labelled(page, "version", READGATE_VERSION, 1);
    write_gauge(page, "client_connections", "Open connections of MySQL clients.",
                mysql_front_client_count(monitor->mysql_front));
    write_gauge(page, "audit_up", "Whether the audit store takes records.",
                audit_is_available(services->audit));
    write_gauge(page, "audit_backlog", "Calls that wait for the audit store's writer.",
                audit_backlog(services->audit));
    begin_family(page, "reloads_total", "counter", "Reloads of the configuration.");
    write_labelled(page, "outcome", "succeeded", reloads.succeeded);
    write_labelled(page, "outcome", "failed", reloads.failed);
    write_gauge(page, "last_reload_failed", "Whether the latest reload was refused.",
                reloads.last_failed);
}

struct agent_tally {
    const char *name;
    struct tally tally;
};

static void write_calls(struct page *page, const struct agent_tally *agents, size_t count)
{
    begin_family(page, "calls_total", "counter", "Calls that have ended.");
    for (size_t i = 0; i < count; i++) {
        for (enum call_state state = 0; state < CALL_STATE_COUNT; state++) {
            /* The one is no end, and the other is only ever found after a crash. */
            if (state == CALL_RUNNING || state == CALL_INTERRUPTED)
                continue;
            begin_sample(page, "");
            label(page, "agent", agents[i].name);
            label(page, "outcome", call_state_name(state));
            end_sample(page, agents[i].tally.calls[state]);
        }
    }
}

static void write_amounts(struct page *page, const struct agent_tally *agents, size_t count)
{
    begin_family(page, "rows_total", "counter", "Rows given to agents.");
    for (size_t i = 0; i < count; i++)
        write_labelled(page, "agent", agents[i].name, agents[i].tally.rows);
    begin_family(page, "result_bytes_total", "counter", "Bytes of results given to agents.");
    for (size_t i = 0; i < count; i++)
        write_labelled(page, "agent", agents[i].name, agents[i].tally.bytes);
    begin_family(page, "calls_running", "gauge", "Calls that count against max_concurrent.");
    for (size_t i = 0; i < count; i++)
        write_labelled(page, "agent", agents[i].name, agents[i].tally.running);
    begin_family(page, "calls_waiting", "gauge", "Calls that wait because of max_concurrent.");
    for (size_t i = 0; i < count; i++)
        write_labelled(page, "agent", agents[i].name, agents[i].tally.waiting);
}

static void write_durations(struct page *page, const struct agent_tally *agents, size_t count)
{
    char limits[LATENCY_BUCKETS][sizeof "1.00000e+100"] = { [LATENCY_BUCKETS - 1] = "+Inf" };

    for (size_t bucket = 0; bucket + 1 < LATENCY_BUCKETS; bucket++)
        (void)strfromd(limits[bucket], sizeof limits[bucket], "%g",
                       (double)latency_bucket_limit(bucket) / SECOND);
    begin_family(page, "call_duration_seconds", "histogram", "From a call's arrival to its end.");
    for (size_t i = 0; i < count; i++) {
        const struct tally *tally = &agents[i].tally;
        uint64_t calls = 0;

        for (size_t bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
            calls += tally->latencies[bucket];
            begin_sample(page, "_bucket");
            label(page, "agent", agents[i].name);
            label(page, "le", limits[bucket]);
            end_sample(page, calls);
        }
        begin_sample(page, "_sum");
        label(page, "agent", agents[i].name);
        buffer_printf(page->out, "} %" PRId64 ".%06" PRId64 "\n", tally->total_duration / SECOND,
                      tally->total_duration % SECOND);
        begin_sample(page, "_count");
        label(page, "agent", agents[i].name);
        end_sample(page, calls);
    }
}

static void write_agents(struct page *page, const struct worker *worker)
{
    const struct access *access = worker->access;
    struct agent_tally *agents = calloc(access->agent_count + 1, sizeof *agents);

    if (agents == NULL) {
        page->out->failed = true;
        return;
    }
    for (size_t i = 0; i < access->agent_count; i++) {
        agents[i].name = access->agents[i].settings->identity.agent;
        agents[i].tally = admission_tally(worker->services->admission, access->agents[i].slot);
    }
    write_calls(page, agents, access->agent_count);
    write_amounts(page, agents, access->agent_count);
    write_durations(page, agents, access->agent_count);
    free(agents);
}

enum host_figure {
    HOST_UP,
    HOST_LAG,
    HOST_OPEN,
    HOST_BUSY,
    HOST_POOL_SIZE,
    HOST_FIGURE_COUNT,
};

static void write_host_figure(struct page *page, const struct access_datasource *datasource,
                              enum host_figure figure)
{
    for (size_t i = 0; i < datasource->settings->host_count; i++) {
        struct host_status host = mysql_source_status(datasource->source, i);
        const int64_t figures[HOST_FIGURE_COUNT] = {
            [HOST_UP] = host.healthy,
            [HOST_LAG] = host.lag_s,
            [HOST_OPEN] = (int64_t)host.open_connections,
            [HOST_BUSY] = (int64_t)host.busy_connections,
            [HOST_POOL_SIZE] = (int64_t)datasource->settings->pool_size,
        };

        if (figures[figure] < 0)
            continue;
        begin_sample(page, "");
        label(page, "datasource", datasource->settings->id);
        label(page, "host", host.address);
        end_sample(page, (uint64_t)figures[figure]);
    }
}

static void write_datasources(struct page *page, const struct access *access)
{
    static const struct {
        const char *name;
        const char *help;
    } families[HOST_FIGURE_COUNT] = {
        [HOST_UP] = { "host_up", "Whether the host gets calls." },
        [HOST_LAG] = { "host_lag_seconds", "How far the replica is behind, where that is known." },
        [HOST_OPEN] = { "pool_connections", "Open connections to the host." },
        [HOST_BUSY] = { "pool_busy_connections", "Connections that are running a statement." },
        [HOST_POOL_SIZE] = { "pool_size", "The most connections to the host." },
    };

    begin_family(page, "datasource_up", "gauge", "Whether the datasource can take calls.");
    for (size_t i = 0; i < access->datasource_count; i++)
        write_labelled(page, "datasource", access->datasources[i].settings->id,
                       datasource_is_usable(&access->datasources[i]));
    begin_family(page, "disabled_rules", "gauge", "Rules that name what the database has lost.");
    for (size_t i = 0; i < access->datasource_count; i++)
        write_labelled(page, "datasource", access->datasources[i].settings->id,
                       access->datasources[i].disabled_rules);
    for (enum host_figure figure = 0; figure < HOST_FIGURE_COUNT; figure++) {
        begin_family(page, families[figure].name, "gauge", families[figure].help);
        for (size_t i = 0; i < access->datasource_count; i++)
            write_host_figure(page, &access->datasources[i], figure);
    }
}

void metrics_write(const struct monitor *monitor, struct buffer *out)
{
    struct page page = { .out = out };

    write_process(&page, monitor);
    write_datasources(&page, monitor->worker->access);
    write_agents(&page, monitor->worker);
}

bool datasource_is_usable(const struct access_datasource *datasource)
{
    bool reachable = datasource->settings->sqlite != NULL;

    for (size_t i = 0; i < datasource->settings->host_count; i++)
        reachable |= mysql_source_status(datasource->source, i).healthy;
    return datasource->ready && reachable;
}
