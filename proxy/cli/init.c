/* init.c: `readgate init`. */
#include "proxy/cli/cli.h"
#include "proxy/starter/starter.h"

static void print_notes(struct starter *starter)
{
    struct rg_text notes = buffer_text(&starter->notes);

    while (notes.len > 0) {
        struct rg_text line = { notes.data, strcspn(notes.data, "\n") };
        cli_note("%.*s", TEXT_ARGS(line));
        notes = (struct rg_text){ line.data + line.len + 1, notes.len - line.len - 1 };
    }
    if (starter->table_count == 0)
        cli_note("warning: there is no table to read, so the role grants nothing");
    cli_note("the agent logs in as '" STARTER_AGENT "' with this secret, which is not kept: %.*s",
             TEXT_ARGS(buffer_text(&starter->secret)));
}

int command_init(int argc, char **argv)
{
    const struct cli_syntax syntax = {
        .command = "init",
        .synopsis = "> FILE",
        .description =
            "Reads the database at READGATE_URL, and prints a configuration with one agent\n"
            "who may read it. Columns that look secret are left out, and those that look\n"
            "personal are masked. Standard error names them, and gives the agent's secret.\n\n"
            "  READGATE_URL=mysql://USER:PASSWORD@HOST:PORT/SCHEMA\n"
            "  READGATE_URL=sqlite:FILE",
    };
    struct starter starter = { 0 };
    struct rg_error error;
    int exit_code = EXIT_OK;

    if (!cli_parse(argc, argv, &syntax, &exit_code))
        return exit_code;
    if (!starter_write(&starter, NULL, &error))
        exit_code = cli_fail(&error);
    else if ((exit_code = cli_print(&starter.configuration)) == EXIT_OK)
        print_notes(&starter);
    starter_free(&starter);
    return exit_code;
}
