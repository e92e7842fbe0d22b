/* cancel.c: `readgate cancel`. */
#include "proxy/audit/operator.h"
#include "proxy/base/log.h"
#include "proxy/cli/audit.h"

static int print_outcome(const char *path, const char *run_id, const struct cancel_outcome *outcome)
{
    struct buffer out = { 0 };

    buffer_append_string(&out, "cancelled run ");
    append_printable(&out, text_of(run_id));
    buffer_append_byte(&out, '\n');

    int exit_code = cli_print(&out);
    if (!outcome->confirmed) {
        cli_note("a running readgate has not confirmed it, so its queries may still be running");
        return EXIT_FAILED;
    }
    if (!outcome->run_is_known)
        cli_note("%s has no call of this run; check its id with 'readgate audit list'", path);
    return exit_code;
}

static int cancel(const char *config, const char *run_id)
{
    struct cancel_outcome outcome;
    struct rg_error error;
    struct search *search = cli_open_store(config, &error);

    if (search == NULL)
        return cli_fail(&error);

    const char *path = search_path(search);
    int exit_code = operator_cancel(path, text_of(run_id), &outcome, &error)
                        ? print_outcome(path, run_id, &outcome)
                        : cli_fail(&error);
    return search_close(search, &error) ? exit_code : cli_fail(&error);
}

int command_cancel(int argc, char **argv)
{
    const char *config = NULL;
    const char *run_id = NULL;
    const struct cli_option options[] = { CONFIG_OPTION(&config, false) };
    const struct cli_syntax syntax = {
        .command = "cancel",
        .synopsis = "[-c FILE] RUN",
        .description = "Stops the run's running queries, and refuses its later ones for good, in\n"
                       "every readgate that shares the audit store.",
        .options = options,
        .option_count = COUNT_OF(options),
        .operands = &run_id,
        .min_operands = 1,
        .max_operands = 1,
    };
    int exit_code;

    if (!cli_parse(argc, argv, &syntax, &exit_code))
        return exit_code;
    if (run_id[0] == '\0')
        return cli_usage_error(&syntax, "the run id is empty");
    return cancel(config, run_id);
}
