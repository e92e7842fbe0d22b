/* `readgate query`: one call, printed as a table, JSON or CSV. */
#include <signal.h>
#include <stdlib.h>

#include "common/error.h"
#include "proxy/base/log.h"
#include "proxy/call/document.h"
#include "proxy/cli/cli.h"
#include "proxy/gateway/gateway.h"
#include "proxy/result/csv.h"
#include "proxy/result/table.h"
#include "proxy/session/visit.h"

struct query {
    const char *datasource;
    uint64_t limit;
    const char *run_id;
    bool json;
    bool csv;

    struct rg_text sql;
    struct caller caller;
    struct worker *worker;
    struct document document; /* with --json */
    struct buffer lines;      /* otherwise */
    size_t last_line_start;
    const struct row_layout *layout;
    struct row_decoder decoder;
    bool answered;
    int exit_code;
};

static struct query *query_of(struct caller *caller)
{
    return CONTAINER_OF(caller, struct query, caller);
}

static size_t add_line(struct query *query, const struct cell *cells)
{
    query->last_line_start = query->lines.len;
    if (cells == NULL)
        query->lines.failed = true;
    else if (query->csv)
        csv_append_row(&query->lines, cells, query->layout->column_count);
    else
        table_append_row(&query->lines, cells, query->layout->column_count);
    return query->lines.len - query->last_line_start;
}

static size_t take_columns(struct caller *caller, const struct row_layout *layout)
{
    struct query *query = query_of(caller);

    if (query->json)
        return document_begin(&query->document, layout) + strlen("\n");

    struct cell *labels = calloc(layout->column_count, sizeof *labels);
    for (size_t i = 0; labels != NULL && i < layout->column_count; i++)
        labels[i] = (struct cell){ CELL_TEXT, layout->columns[i].names.label };
    query->layout = layout;
    size_t size = add_line(query, labels);
    free(labels);
    return size;
}

static void undo_row(struct caller *caller)
{
    struct query *query = query_of(caller);

    if (query->json)
        document_undo_row(&query->document);
    else
        query->lines.len = query->last_line_start;
}

static size_t take_row(struct caller *caller, const struct row *row, size_t room)
{
    struct query *query = query_of(caller);

    if (query->json)
        return document_add_row(&query->document, row, room);

    size_t size = add_line(query, row_decode(&query->decoder, query->layout, row));
    if (size > room)
        undo_row(caller);
    return size;
}

static int print_error(const struct query *query, struct rg_error error)
{
    cli_name_line(&error, query->sql);
    return cli_fail(&error);
}

static int print_json(struct query *query, const struct call_outcome *outcome)
{
    const struct audit *audit = query->worker != NULL ? query->worker->services->audit : NULL;

    document_end(&query->document, audit, outcome);
    buffer_append_byte(&query->document.json, '\n');

    int exit_code = cli_print(&query->document.json);
    return outcome->error != NULL ? print_error(query, *outcome->error) : exit_code;
}

static int print_table(const struct query *query, const struct call_outcome *outcome)
{
    struct buffer out = { .failed = query->lines.failed };

    if (!out.failed)
        table_format(&out, buffer_text(&query->lines));
    buffer_printf(&out, "(%llu row%s", (unsigned long long)outcome->rows,
                  outcome->rows == 1 ? "" : "s");
    if (outcome->truncation != NULL) {
        buffer_append_string(&out, "; truncated: ");
        append_printable(&out, text_of(outcome->truncation));
    }
    buffer_append_string(&out, ")\n");
    return cli_print(&out);
}

/* A line about the cut would be read as data, so it goes to standard error. */
static int print_csv(struct query *query, const struct call_outcome *outcome)
{
    int exit_code = cli_print(&query->lines);

    if (outcome->truncation != NULL)
        cli_note("truncated: %s", outcome->truncation);
    return exit_code;
}

static int print_outcome(struct query *query, const struct call_outcome *outcome)
{
    if (query->json)
        return print_json(query, outcome);
    if (outcome->error != NULL)
        return print_error(query, *outcome->error);
    return query->csv ? print_csv(query, outcome) : print_table(query, outcome);
}

static void end_call(struct caller *caller, const struct call_outcome *outcome)
{
    struct query *query = query_of(caller);

    query->exit_code = print_outcome(query, outcome);
    query->answered = true;
}

static void on_signal(evutil_socket_t signal, short what, void *caller)
{
    (void)signal;
    (void)what;
    call_cancel(caller);
}

/* Ctrl-C stops the query on the server too. */
static void await_answer(struct query *query)
{
    struct event_base *base = query->worker->loop->base;
    struct event interrupt;
    struct event terminate;

    evsignal_assign(&interrupt, base, SIGINT, on_signal, &query->caller);
    evsignal_assign(&terminate, base, SIGTERM, on_signal, &query->caller);
    event_add(&interrupt, NULL);
    event_add(&terminate, NULL);
    while (!query->answered) {
        if (event_base_loop(base, EVLOOP_ONCE) != 0)
            call_cancel(&query->caller);
    }
    event_del(&interrupt);
    event_del(&terminate);
}

static bool ask(struct query *query, struct gateway *gateway, struct rg_error *error)
{
    static const struct caller_ops ops = {
        .columns = take_columns,
        .row = take_row,
        .row_undo = undo_row,
        .end = end_call,
    };
    const struct session_origin origin = { .front = "cli", .client = "", .connection_id = 1 };
    const struct call_request request = {
        .sql = query->sql,
        .max_rows = query->limit,
        .run_id = text_of(query->run_id),
        .queries_only = true,
        .truncate = true,
    };
    struct worker *worker = gateway_worker(gateway, 0);
    struct grant grant = { .access = worker->access, .agent = &worker->access->agents[0] };

    if (!visit_choose_role(&grant, text_of(query->datasource), error))
        return false;

    struct session *session = visit_open(&grant, &origin, error);
    if (session == NULL)
        return false;
    query->worker = worker;
    query->caller.ops = &ops;
    call_start(worker, &query->caller, session, &request);
    await_answer(query);
    session_free(session);
    return true;
}

static int run(struct query *query, const char *path, const char *agent, const char *operand)
{
    struct buffer sql = { 0 };
    struct rg_error error;
    bool has_sql = cli_read_sql(operand, &sql, &error);
    struct settings *settings = has_sql ? cli_agent_settings(path, agent, &error) : NULL;
    struct gateway *gateway = settings != NULL ? gateway_open(settings, 1, &error) : NULL;

    query->sql = buffer_text(&sql);
    if (gateway == NULL || !ask(query, gateway, &error))
        query->exit_code = print_outcome(query, &(struct call_outcome){ .error = &error });
    gateway_close(gateway);
    document_free(&query->document);
    row_decoder_free(&query->decoder);
    buffer_free(&query->lines);
    buffer_free(&sql);
    return query->exit_code;
}

int command_query(int argc, char **argv)
{
    struct query query = { 0 };
    const char *path = NULL;
    const char *agent = NULL;
    const char *sql = NULL;
    const struct cli_option options[] = {
        CONFIG_OPTION(&path, false),
        AGENT_OPTION(&agent),
        { "datasource", 'd', "ID", "another than the agent's first", .text = &query.datasource },
        { "limit", 0, "N", "lower the row cap", .number = &query.limit },
        { "run-id", 0, "ID", "the run that the call belongs to", .text = &query.run_id },
        { "json", 0, NULL, "print the result as JSON", .flag = &query.json },
        { "csv", 0, NULL, "print the result as CSV", .flag = &query.csv },
    };
    const struct cli_syntax syntax = {
        .command = "query",
        .synopsis = "[-c FILE --agent NAME] [--json | --csv] [SQL]",
        .description = "Runs one SELECT, SHOW or DESCRIBE, from the argument or standard input.\n"
                       "Without -c, it uses the policy that `readgate init` would print for\n"
                       "READGATE_URL. Exits with 3 if the statement is refused, and with 4 if the\n"
                       "database cannot be reached.",
        .options = options,
        .option_count = COUNT_OF(options),
        .operands = &sql,
        .max_operands = 1,
    };
    int exit_code;

    if (!cli_parse(argc, argv, &syntax, &exit_code))
        return exit_code;
    if (query.json && query.csv)
        return cli_usage_error(&syntax, "give --json or --csv, not both");
    return run(&query, path, agent, sql);
}
