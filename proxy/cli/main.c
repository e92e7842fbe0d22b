/* main.c: chooses the command. */
#include <malloc.h>
#include <openssl/crypto.h>
#include <signal.h>

#include "proxy/cli/cli.h"
#include "proxy/source/sqlite/heap.h"

enum {
    LARGEST_HEAP_BLOCK = 4 << 20,
    KEPT_FREE_HEAP = 16 << 20,
};

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    { "serve", command_serve, "run the gateway" },
    { "init", command_init, "print a configuration for the database at READGATE_URL" },
    { "check", command_check, "try a configuration, or a statement against it" },
    { "query", command_query, "run one query, and print a table, JSON or CSV" },
    { "mcp", command_mcp, "serve MCP on standard input and output" },
    { "secret", command_secret, "make an agent's secret and its password_hash line" },
    { "audit", command_audit, "list, show, export or report on the recorded calls" },
    { "cancel", command_cancel, "stop a run, and refuse its later calls" },
};

static int print_help(void)
{
    struct buffer out = { 0 };

    buffer_append_string(&out,
                         "Usage: readgate COMMAND [OPTIONS]\n\n"
                         "Gives AI agents safe, read-only SQL on MySQL, MariaDB and SQLite.\n\n"
                         "Commands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        buffer_printf(&out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    buffer_append_string(&out, "\n'readgate COMMAND --help' tells more, and 'readgate --version' "
                               "gives the version.\n");
    return cli_print(&out);
}

static int print_version(void)
{
    struct buffer out = { 0 };

    buffer_append_string(&out, "readgate " READGATE_VERSION "\n");
    return cli_print(&out);
}

static int run_command(int argc, char **argv)
{
    struct nearest nearest = { .wanted = text_of(argv[0]) };

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0)
            return commands[i].run(argc, argv);
        nearest_offer(&nearest, text_of(commands[i].name));
    }
    if (argv[0][0] == '-')
        cli_note("the command comes before '%s'; see 'readgate --help'", argv[0]);
    else if (nearest.best.data != NULL)
        cli_note("unknown command '%s'; did you mean '%s'?", argv[0], nearest.best.data);
    else
        cli_note("unknown command '%s'; see 'readgate --help'", argv[0]);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    static char help_option[] = "--help";

    /* A closed pipe and a full file are errors of the write that meets them. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    /* Otherwise each large statement or cell would fault its pages in anew. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_HEAP);
    /* With a heap for each thread, each would keep that much, and under a cap on memory one thread
     * would starve while another's heap lay empty. */
    mallopt(M_ARENA_MAX, 1);
    /* A thread that waits for a silent server may still be inside OpenSSL at exit. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    if (heap_install() != 0) {
        cli_note("cannot set up SQLite");
        return EXIT_FAILED;
    }
    if (argc < 2) {
        cli_note("a command is needed; see 'readgate --help'");
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "help") == 0 && argc > 2)
        return run_command(2, (char *[]){ argv[2], help_option, NULL });
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0)
        return print_help();
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
        return print_version();
    return run_command(argc - 1, argv + 1);
}
