/* serve.c: `readgate serve`. */
#include "proxy/cli/cli.h"
#include "proxy/gateway/gateway.h"

int command_serve(int argc, char **argv)
{
    const char *path = NULL;
    const struct cli_option options[] = { CONFIG_OPTION(&path, true) };
    const struct cli_syntax syntax = {
        .command = "serve",
        .synopsis = "-c FILE",
        .description = "Runs the gateway in the foreground, and logs to standard error.\n"
                       "SIGHUP reloads the file. SIGTERM lets running queries end, then stops.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct rg_error error;
    int exit_code = EXIT_OK;

    if (!cli_parse(argc, argv, &syntax, &exit_code))
        return exit_code;

    struct settings *settings = settings_load(path, &error);
    return settings != NULL && gateway_serve(settings, &error) ? EXIT_OK : cli_fail(&error);
}
