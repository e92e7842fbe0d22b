/* cli.h: the commands, and what they share: options, exit codes, input and output. */
#ifndef PROXY_CLI_CLI_H
#define PROXY_CLI_CLI_H

#include "common/buffer.h"
#include "proxy/settings/settings.h"

enum exit_code {
    EXIT_OK = 0,
    EXIT_FAILED = 1,      /* the statement ran and failed, or something else went wrong */
    EXIT_USAGE = 2,       /* the command line or the configuration is wrong */
    EXIT_REFUSED = 3,     /* the statement was not allowed to run */
    EXIT_UNAVAILABLE = 4, /* the database could not be reached */
};

/* The rows of the table in main.c. `argv[0]` is the command's name; each returns an exit code. */
int command_serve(int argc, char **argv);
int command_init(int argc, char **argv);
int command_check(int argc, char **argv);
int command_query(int argc, char **argv);
int command_mcp(int argc, char **argv);
int command_secret(int argc, char **argv);
int command_audit(int argc, char **argv);
int command_cancel(int argc, char **argv);

/* Set one of `text`, `number` and `flag`. What it points to is left alone if the option is not
 * given. */
struct cli_option {
    const char *name;     /* without the dashes */
    char letter;          /* or 0 */
    const char *argument; /* "FILE"; NULL for a flag */
    const char *help;
    const char **text;
    uint64_t *number;
    bool *flag;
    bool required; /* only with `text` */
};

#define CONFIG_OPTION(target, is_required)                                                     \
    {                                                                                          \
        .name = "config", .letter = 'c', .argument = "FILE", .help = "the configuration file", \
        .text = (target), .required = (is_required)                                            \
    }
#define AGENT_OPTION(target)                                                               \
    {                                                                                      \
        .name = "agent", .letter = 'a', .argument = "NAME", .help = "the agent to act as", \
        .text = (target)                                                                   \
    }

struct cli_syntax {
    const char *command;     /* "audit show" */
    const char *synopsis;    /* what follows the command: "[-c FILE --agent NAME] [SQL]" */
    const char *description; /* lines of at most 80 columns, without a final newline */
    const struct cli_option *options;
    size_t option_count;
    const char **operands; /* receives the arguments that are not options */
    size_t min_operands;
    size_t max_operands;
};

/* Reads `argv[1]` onwards; options and operands may mix. False if the command is over, with
 * `exit_code` set: after `--help`, or after a complaint about the command line. */
MUST_CHECK bool cli_parse(int argc, char **argv, const struct cli_syntax *syntax, int *exit_code);
/* Complains about the command line, points to `--help`, and returns EXIT_USAGE. */
int cli_usage_error(const struct cli_syntax *syntax, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes "readgate: " and one printable line to standard error. */
void cli_note(const char *format, ...) PRINTF_LIKE(1, 2);
enum exit_code cli_exit_code(const struct rg_error *error);
/* Writes the message, position and hint to standard error, and returns cli_exit_code. */
int cli_fail(const struct rg_error *error);
/* Moves a position past the first line of `sql` into the message, as a line and a character. */
void cli_name_line(struct rg_error *error, struct rg_text sql);
/* Writes `out` to standard output, flushes, and frees it. EXIT_OK, or EXIT_FAILED after a note. */
int cli_print(struct buffer *out);

/* Appends `argument`, or standard input if that is NULL or "-", without any byte order mark. */
MUST_CHECK bool cli_read_sql(const char *argument, struct buffer *sql, struct rg_error *error);

/* Settings that hold exactly one agent, `agents[0]`. With `path`, it is the one that `agent` names.
 * If both are NULL, it has the policy that `init` would print for READGATE_URL, and the audit store
 * is the one of cli_state_audit_path. */
struct settings *cli_agent_settings(const char *path, const char *agent, struct rg_error *error);
/* Appends the path of the audit store in the user's state folder, which it creates. */
MUST_CHECK bool cli_state_audit_path(struct buffer *path, struct rg_error *error);

#endif
