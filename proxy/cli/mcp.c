/* `readgate mcp`: one agent's MCP server, on standard input and output. */
#include <unistd.h>

#include "proxy/cli/cli.h"
#include "proxy/gateway/gateway.h"
#include "proxy/mcp/stdio_transport.h"

int command_mcp(int argc, char **argv)
{
    const char *path = NULL;
    const char *agent = NULL;
    const struct cli_option options[] = { CONFIG_OPTION(&path, false), AGENT_OPTION(&agent) };
    const struct cli_syntax syntax = {
        .command = "mcp",
        .synopsis = "[-c FILE --agent NAME]",
        .description =
            "Serves MCP on standard input and output, as one agent. Without -c, it uses\n"
            "the policy that `readgate init` would print for READGATE_URL.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct rg_error error;
    int exit_code;

    if (!cli_parse(argc, argv, &syntax, &exit_code))
        return exit_code;

    struct settings *settings = cli_agent_settings(path, agent, &error);
    struct gateway *gateway = settings != NULL ? gateway_open(settings, 1, &error) : NULL;
    bool served = gateway != NULL &&
                  stdio_serve(gateway_worker(gateway, 0), STDIN_FILENO, STDOUT_FILENO, &error);
    gateway_close(gateway);
    return served ? EXIT_OK : cli_fail(&error);
}
