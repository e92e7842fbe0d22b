/* audit.c: `readgate audit list`, `show`, `export` and `report`. */
#include "proxy/cli/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/error.h"
#include "proxy/audit/audit.h"
#include "proxy/audit/moment.h"
#include "proxy/audit/operator.h"
#include "proxy/base/clock.h"
#include "proxy/report/report.h"
#include "proxy/settings/same_file.h"

enum {
    LISTED_BY_DEFAULT = 50
};

struct request {
    const char *config;
    const char *since;
    const char *until;
    const char *output;
    bool json;
    struct search_filter filter;
};

enum option_name {
    OPTION_JSON,
    OPTION_AGENT,
    OPTION_RUN,
    OPTION_STATE,
    OPTION_TABLE,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_LIMIT,
    OPTION_OUTPUT,
    OPTION_COUNT,
};

/* It takes --config, and the options from `first_option` to `last_option`. */
struct action {
    const char *name;
    const char *summary;
    struct cli_syntax syntax;
    enum option_name first_option;
    enum option_name last_option;
    uint64_t default_limit;
    int (*run)(struct search *search, const struct request *request);
};

static int run_list(struct search *search, const struct request *request)
{
    return (request->json ? print_record_json : print_record_table)(search, &request->filter);
}

static int run_show(struct search *search, const struct request *request)
{
    return (request->json ? print_record_json : print_record_details)(search, &request->filter);
}

static int run_export(struct search *search, const struct request *request)
{
    return print_record_json(search, &request->filter);
}

/* A new file is as private as the store. */
static bool redirect_output(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    if (fd >= 0 && dup2(fd, STDOUT_FILENO) >= 0 && close(fd) == 0)
        return true;
    cli_note("cannot write %s: %s", path, strerror(errno));
    return false;
}

static int run_report(struct search *search, const struct request *request)
{
    struct buffer page = { 0 };

    report_write(&page, search, &request->filter);
    search_pause(search);
    if (!search_has_failed(search))
        return cli_print(&page);
    buffer_free(&page);
    return EXIT_FAILED;
}

#define TIME_HELP                                                                  \
    "\nA TIME is an age (30m, 1h, 7d), or a date with an optional time and zone\n" \
    "(2027-01-31, 2027-01-31T09:30, 2027-01-31T09:30:00+01:00); UTC by default."

static const struct action actions[] = {
    { .name = "list",
      .summary = "show the newest calls in a table",
      .syntax = { "audit list", "[-c FILE] [OPTIONS]",
                  "Shows the newest 50 calls that match, the oldest of them first." TIME_HELP },
      .first_option = OPTION_JSON,
      .last_option = OPTION_LIMIT,
      .default_limit = LISTED_BY_DEFAULT,
      .run = run_list },
    { .name = "show",
      .summary = "show all that is recorded of one call",
      .syntax = { "audit show", "[-c FILE] [--json] INVOCATION_ID",
                  "Shows all that is recorded of one call.", .min_operands = 1, .max_operands = 1 },
      .first_option = OPTION_JSON,
      .last_option = OPTION_JSON,
      .run = run_show },
    { .name = "export",
      .summary = "print one JSON object for each call",
      .syntax = { "audit export", "[-c FILE] [OPTIONS]",
                  "Prints a line of JSON for each call that matches, the oldest first." TIME_HELP },
      .first_option = OPTION_AGENT,
      .last_option = OPTION_OUTPUT,
      .run = run_export },
    { .name = "report",
      .summary = "write an HTML page about the calls",
      .syntax = { "audit report", "[-c FILE] [-o FILE] [OPTIONS]",
                  "Writes one self-contained HTML page about the calls that match." TIME_HELP },
      .first_option = OPTION_AGENT,
      .last_option = OPTION_OUTPUT,
      .run = run_report },
};

static size_t choose_options(const struct action *action, struct request *request,
                             struct cli_option chosen[OPTION_COUNT + 1])
{
    struct search_filter *filter = &request->filter;
    const struct cli_option options[OPTION_COUNT] = {
        { "json", 0, NULL, "print JSON, as 'audit export' does", .flag = &request->json },
        { "agent", 'a', "NAME", "only this agent's calls", .text = &filter->agent },
        { "run", 0, "RUN", "only the calls of this run", .text = &filter->run_id },
        { "state", 0, "STATE", "only calls in this state, such as rejected",
          .text = &filter->state },
        { "table", 0, "TABLE", "only calls that read TABLE or SCHEMA.TABLE",
          .text = &filter->table },
        { "since", 0, "TIME", "only calls from this time on", .text = &request->since },
        { "until", 0, "TIME", "only calls before this time", .text = &request->until },
        { "limit", 'n', "N", "only the newest N calls; 0 for all", .number = &filter->limit },
        { "output", 'o', "FILE", "write to this file", .text = &request->output },
    };
    size_t count = 0;

    chosen[count++] = (struct cli_option)CONFIG_OPTION(&request->config, false);
    for (enum option_name name = action->first_option; name <= action->last_option; name++)
        chosen[count++] = options[name];
    return count;
}

static int complete_filter(const struct cli_syntax *syntax, struct request *request)
{
    struct search_filter *filter = &request->filter;
    const char *times[] = { request->since, request->until };
    int64_t *moments[] = { &filter->since, &filter->until };

    if (filter->state != NULL && call_state_of(text_of(filter->state)) == CALL_STATE_COUNT)
        return cli_usage_error(syntax,
                               "'%s' is none of the states rejected, running, succeeded, failed, "
                               "timed_out, cancelled and interrupted",
                               filter->state);
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (times[i] != NULL && !moment_parse(times[i], clock_wall(), moments[i]))
            return cli_usage_error(syntax, "'%s' is not a time such as 1h or 2027-01-31T09:30",
                                   times[i]);
    }
    if (filter->until != 0 && filter->since > filter->until)
        return cli_usage_error(syntax, "--since is later than --until");
    return EXIT_OK;
}

struct search *cli_open_store(const char *config, struct rg_error *error)
{
    struct settings *settings = NULL;
    struct search *search = NULL;
    struct buffer path = { 0 };

    if (config != NULL) {
        settings = settings_load_without_secrets(config, error);
        search = settings != NULL ? search_open(settings->audit.path, error) : NULL;
    } else if (cli_state_audit_path(&path, error)) {
        search = search_open(path.data, error);
        if (search == NULL)
            error_set_hint(error, "name the gateway's configuration with -c FILE");
    }
    settings_free(settings);
    buffer_free(&path);
    return search;
}

static int run_request(const struct action *action, const struct request *request)
{
    struct rg_error error;
    struct search *search = cli_open_store(request->config, &error);
    int exit_code = EXIT_FAILED;

    if (search == NULL)
        return cli_fail(&error);
    if (!operator_catch_up(search_path(search), &error))
        cli_note("the latest calls may be missing: %s", error.message);
    if (request->output != NULL && is_same_file(search_path(search), request->output))
        cli_note("%s is the audit store itself", request->output);
    else if (request->output == NULL || redirect_output(request->output))
        exit_code = action->run(search, request);
    return search_close(search, &error) ? exit_code : cli_fail(&error);
}

static int run_action(const struct action *action, int argc, char **argv)
{
    struct request request = { .filter.limit = action->default_limit };
    struct cli_option options[OPTION_COUNT + 1];
    struct cli_syntax syntax = action->syntax;
    int exit_code;

    syntax.options = options;
    syntax.option_count = choose_options(action, &request, options);
    syntax.operands = &request.filter.invocation_id;
    if (!cli_parse(argc, argv, &syntax, &exit_code))
        return exit_code;
    exit_code = complete_filter(&syntax, &request);
    return exit_code == EXIT_OK ? run_request(action, &request) : exit_code;
}

static int print_help(void)
{
    struct buffer out = { 0 };

    buffer_append_string(&out, "Usage: readgate audit COMMAND [-c FILE] [OPTIONS]\n\n"
                               "Reads the audit store. Without -c, it is the store that 'query' "
                               "and 'mcp' use\nwithout -c.\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        buffer_printf(&out, "  %-9s %s\n", actions[i].name, actions[i].summary);
    buffer_append_string(&out, "\n'readgate audit COMMAND --help' tells more.\n");
    return cli_print(&out);
}

int command_audit(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";

    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0)
        return print_help();
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (strcmp(name, actions[i].name) == 0)
            return run_action(&actions[i], argc - 1, argv + 1);
    }
    return cli_usage_error(&(struct cli_syntax){ .command = "audit" },
                           "'audit' must be followed by list, show, export or report");
}
