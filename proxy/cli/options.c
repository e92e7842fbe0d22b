/* options.c: reading a command line, and --help. */
#include <ctype.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/arena.h"
#include "proxy/cli/cli.h"

enum {
    OPERAND = 1,           /* what getopt_long returns for one */
    FIRST_LONG_ONLY = 256, /* and for an option without a letter, plus its index */
    HELP_COLUMN = 26,
    MAX_COMPLAINT_BYTES = 512,
};

int cli_usage_error(const struct cli_syntax *syntax, const char *format, ...)
{
    char complaint[MAX_COMPLAINT_BYTES];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(complaint, sizeof complaint, format, arguments);
    va_end(arguments);
    cli_note("%s; see 'readgate %s --help'", complaint, syntax->command);
    return EXIT_USAGE;
}

static void describe_option(struct buffer *out, const struct cli_option *option)
{
    size_t start = out->len;

    if (option->letter != 0)
        buffer_printf(out, "  -%c, --%s", option->letter, option->name);
    else
        buffer_printf(out, "      --%s", option->name);
    if (option->argument != NULL)
        buffer_printf(out, " %s", option->argument);

    size_t width = out->len - start;
    buffer_printf(out, "%*s  %s\n", width < HELP_COLUMN ? (int)(HELP_COLUMN - width) : 0, "",
                  option->help);
}

static int print_help(const struct cli_syntax *syntax)
{
    static const struct cli_option help = { .name = "help", .letter = 'h', .help = "show this" };
    struct buffer out = { 0 };

    buffer_printf(&out, "Usage: readgate %s%s%s\n\n%s\n\nOptions:\n", syntax->command,
                  syntax->synopsis[0] != '\0' ? " " : "", syntax->synopsis, syntax->description);
    for (size_t i = 0; i < syntax->option_count; i++)
        describe_option(&out, &syntax->options[i]);
    describe_option(&out, &help);
    return cli_print(&out);
}

static int code_of(const struct cli_syntax *syntax, size_t index)
{
    char letter = syntax->options[index].letter;

    return letter != 0 ? letter : FIRST_LONG_ONLY + (int)index;
}

struct parser {
    const struct cli_syntax *syntax;
    struct option *long_options;
    char *letters;
    size_t operand_count;
};

static bool parser_init(struct parser *parser, struct arena *arena)
{
    const struct cli_syntax *syntax = parser->syntax;

    parser->long_options = ARENA_ARRAY(arena, struct option, syntax->option_count + 2);
    parser->letters = arena_alloc(arena, sizeof "-:h" + 2 * syntax->option_count);
    if (arena->failed)
        return false;

    char *letter = stpcpy(parser->letters, "-:h");
    for (size_t i = 0; i < syntax->option_count; i++) {
        const struct cli_option *option = &syntax->options[i];
        int takes = option->argument != NULL ? required_argument : no_argument;
        parser->long_options[i] = (struct option){ option->name, takes, NULL, code_of(syntax, i) };
        if (option->letter != 0)
            *letter++ = option->letter;
        if (option->letter != 0 && option->argument != NULL)
            *letter++ = ':';
    }
    parser->long_options[syntax->option_count] = (struct option){ "help", no_argument, NULL, 'h' };
    return true;
}

static int take_operand(struct parser *parser, const char *operand)
{
    const struct cli_syntax *syntax = parser->syntax;

    if (parser->operand_count == syntax->max_operands)
        return cli_usage_error(syntax, "unexpected argument '%s'%s", operand,
                               syntax->max_operands > 0 ? " (are quotes missing?)" : "");
    syntax->operands[parser->operand_count++] = operand;
    return EXIT_OK;
}

static int take_option(const struct cli_syntax *syntax, const struct cli_option *option)
{
    if (option->flag != NULL)
        *option->flag = true;
    else if (option->text != NULL)
        *option->text = optarg;
    else if (!text_to_uint(text_of(optarg), option->number))
        return cli_usage_error(syntax, "--%s takes a whole number, not '%s'", option->name, optarg);
    return EXIT_OK;
}

static int take(struct parser *parser, int code, const char *argument)
{
    const struct cli_syntax *syntax = parser->syntax;

    if (code == OPERAND)
        return take_operand(parser, optarg);
    if (code == ':')
        return cli_usage_error(syntax, "%s needs a value", argument);
    for (size_t i = 0; i < syntax->option_count; i++) {
        if (code == code_of(syntax, i))
            return take_option(syntax, &syntax->options[i]);
    }
    return cli_usage_error(syntax, "unknown option '%s'", argument);
}

static int check_complete(const struct parser *parser)
{
    const struct cli_syntax *syntax = parser->syntax;

    for (size_t i = 0; i < syntax->option_count; i++) {
        const struct cli_option *option = &syntax->options[i];
        if (option->required && *option->text == NULL)
            return cli_usage_error(syntax, "--%s %s is needed", option->name, option->argument);
    }
    if (parser->operand_count < syntax->min_operands)
        return cli_usage_error(syntax, "an argument is missing");
    return EXIT_OK;
}

/* SQL may start with a comment, which would pass for an option. */
static bool is_sql_comment(const char *argument)
{
    return strncmp(argument, "--", 2) == 0 && isspace((unsigned char)argument[2]);
}

static bool parse(struct parser *parser, int argc, char **argv, int *exit_code)
{
    char *no_arguments[] = { argv[0], NULL };

    /* This is how getopt_long is reset, and how it learns to keep the arguments in order. */
    optind = 0;
    (void)getopt_long(1, no_arguments, parser->letters, parser->long_options, NULL);

    *exit_code = EXIT_OK;
    while (*exit_code == EXIT_OK && optind < argc) {
        const char *argument = argv[optind];
        if (is_sql_comment(argument)) {
            *exit_code = take_operand(parser, argv[optind++]);
            continue;
        }

        int code = getopt_long(argc, argv, parser->letters, parser->long_options, NULL);
        if (code == -1)
            break;
        if (code == 'h') {
            *exit_code = print_help(parser->syntax);
            return false;
        }
        *exit_code = take(parser, code, argument);
    }
    while (*exit_code == EXIT_OK && optind < argc)
        *exit_code = take_operand(parser, argv[optind++]);
    if (*exit_code == EXIT_OK)
        *exit_code = check_complete(parser);
    return *exit_code == EXIT_OK;
}

bool cli_parse(int argc, char **argv, const struct cli_syntax *syntax, int *exit_code)
{
    struct arena arena = { 0 };
    struct parser parser = { .syntax = syntax };
    bool proceed = false;

    if (parser_init(&parser, &arena)) {
        proceed = parse(&parser, argc, argv, exit_code);
    } else {
        cli_note("out of memory");
        *exit_code = EXIT_FAILED;
    }
    arena_free(&arena);
    return proceed;
}
