/* Records point selects as a gateway would, and prints what that costs as JSON.
 * Usage: bench_records STORE RECORDS CLIENTS RECORDS_PER_SECOND DAYS
 * A rate of 0 is as fast as possible. With DAYS above 0 the records are spread over that many past
 * days, in runs of 100 calls named run-0, run-1 and so on. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "proxy/audit/audit.h"
#include "proxy/base/clock.h"

enum {
    CALLS_PER_RUN = 100,
    BURSTS_PER_SECOND = 500,
    TABLE_ROWS = 100000,
};

struct client {
    struct audit_record record;
    struct rg_statement statement;
    struct buffer run_id;
    struct buffer address;
    struct buffer sql;
    struct buffer sql_run;
    uint64_t calls;
};

struct load {
    struct audit *audit; /* NULL to learn what the rest of this program costs */
    uint64_t records;
    uint64_t client_count;
    uint64_t rate;
    uint64_t days;
    uint64_t runs;
};

struct cost {
    int64_t worker;
    int64_t process;
    long faults;
    long switches;
};

static void fail(const struct rg_error *error)
{
    (void)fprintf(stderr, "%s\n", error->message);
    exit(1);
}

static void start_run(struct load *load, struct client *client)
{
    buffer_clear(&client->run_id);
    buffer_clear(&client->address);
    buffer_printf(&client->run_id, "run-%" PRIu64, load->runs++);
    buffer_printf(&client->address, "127.0.0.1:%" PRIu64, 40000 + load->runs % 20000);
    client->record = (struct audit_record){
        .run_id = buffer_text(&client->run_id),
        .agent = TEXT("agent"),
        .datasource = TEXT("db"),
        .front = TEXT("mysql"),
        .client = buffer_text(&client->address),
        .statement = &client->statement,
        .state = CALL_SUCCEEDED,
        .rows = 1,
        .bytes = 180,
    };
}

static void begin_call(struct load *load, struct client *client, uint64_t number, int64_t time)
{
    static const char *const columns[] = { "id", "c" };
    static const struct rg_table table = { .schema = "sbtest", .name = "sbtest1" };
    static const struct rg_read read = { &table, columns, COUNT_OF(columns) };
    uint64_t id = number * 7919 % TABLE_ROWS;
    struct rg_error error;

    if (client->calls == 0 || (load->days > 0 && client->calls % CALLS_PER_RUN == 0))
        start_run(load, client);
    client->calls++;
    buffer_clear(&client->sql);
    buffer_append_string(&client->sql, "SELECT c FROM sbtest1 WHERE id=");
    buffer_append_uint(&client->sql, id);
    buffer_clear(&client->sql_run);
    buffer_append_string(&client->sql_run, "/* readgate agent */ SELECT `sbtest1`.`c` FROM "
                                           "`sbtest`.`sbtest1` WHERE (`sbtest1`.`id` = ");
    buffer_append_uint(&client->sql_run, id);
    buffer_append_string(&client->sql_run, ") LIMIT 10001");

    client->statement.shown_sql = buffer_text(&client->sql_run);
    client->statement.reads = &read;
    client->statement.read_count = 1;
    client->record.sql = buffer_text(&client->sql);
    client->record.started_at = time;
    client->record.duration = 50 + (int64_t)(id % 200);
    if (load->audit != NULL && !audit_begin(load->audit, 0, &client->record, &error))
        fail(&error);
}

static void end_call(const struct load *load, const struct client *client)
{
    struct rg_error error;

    if (load->audit != NULL && client->calls > 0 &&
        !audit_end(load->audit, 0, &client->record, &error))
        fail(&error);
}

static void pace(const struct load *load, int64_t start, uint64_t done)
{
    if (load->rate > 0 && done % (load->rate / BURSTS_PER_SECOND + 1) == 0) {
        struct timespec due = clock_timespec(start + (int64_t)(done * SECOND / load->rate));
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
}

/* Every client always has one call in flight. */
static void make_calls(struct load *load)
{
    struct client *clients = calloc(load->client_count, sizeof *clients);
    int64_t span = (int64_t)load->days * 24 * 3600 * SECOND;
    int64_t first_time = clock_wall() - span;
    int64_t start = clock_steady();

    if (clients == NULL)
        abort();
    for (uint64_t i = 0; i < load->records; i++) {
        struct client *client = &clients[i % load->client_count];
        pace(load, start, i);
        end_call(load, client);
        begin_call(load, client, i,
                   span > 0 ? first_time + span / (int64_t)load->records * (int64_t)i
                            : clock_wall());
    }
    for (struct client *client = clients; client < clients + load->client_count; client++) {
        end_call(load, client);
        buffer_free(&client->run_id);
        buffer_free(&client->address);
        buffer_free(&client->sql);
        buffer_free(&client->sql_run);
    }
    free(clients);
}

static struct cost cost_so_far(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return (struct cost){ clock_read(CLOCK_THREAD_CPUTIME_ID), clock_read(CLOCK_PROCESS_CPUTIME_ID),
                          usage.ru_minflt + usage.ru_majflt, usage.ru_nvcsw };
}

/* Closing counts: it writes what is queued. */
static struct cost measure(struct load *load)
{
    struct cost before = cost_so_far();

    make_calls(load);
    int64_t worker = clock_read(CLOCK_THREAD_CPUTIME_ID) - before.worker;
    audit_close(load->audit);

    struct cost after = cost_so_far();
    return (struct cost){ worker, after.process - before.process, after.faults - before.faults,
                          after.switches - before.switches };
}

int main(int argc, char **argv)
{
    struct load load = { 0 };
    struct rg_error error;

    if (argc != 6 || !text_to_uint(text_of(argv[2]), &load.records) ||
        !text_to_uint(text_of(argv[3]), &load.client_count) || load.client_count == 0 ||
        !text_to_uint(text_of(argv[4]), &load.rate) || !text_to_uint(text_of(argv[5]), &load.days))
        return 2;
    struct cost idle = measure(&load);

    load.runs = 0;
    load.audit = audit_open(&(struct audit_settings){ .path = argv[1] },
                            &(struct audit_host){ .worker_count = 1 }, &error);
    if (load.audit == NULL)
        fail(&error);
    struct cost cost = measure(&load);

    double thousands = (double)load.records / 1000;
    printf("{\"worker_ns\": %.0f, \"total_ns\": %.0f, \"faults_per_1000\": %.2f, "
           "\"sleeps_per_1000\": %.2f}\n",
           (double)(cost.worker - idle.worker) / thousands,
           (double)(cost.process - idle.process) / thousands,
           (double)(cost.faults - idle.faults) / thousands,
           (double)(cost.switches - idle.switches) / thousands);
    return 0;
}
