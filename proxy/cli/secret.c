/* secret.c: `readgate secret`. */
#include "proxy/settings/secret.h"

#include "proxy/cli/cli.h"

int command_secret(int argc, char **argv)
{
    const struct cli_syntax syntax = {
        .command = "secret",
        .synopsis = "",
        .description =
            "Prints a new random secret for an agent, and below it the password_hash line\n"
            "for the configuration. The secret is not kept, and cannot be found again.",
    };
    struct buffer out = { 0 };
    int exit_code = EXIT_OK;

    if (!cli_parse(argc, argv, &syntax, &exit_code))
        return exit_code;
    if (!secret_generate(&out)) {
        buffer_free(&out);
        cli_note("cannot make a random secret");
        return EXIT_FAILED;
    }

    struct verifier verifier = verifier_of_secret(buffer_text(&out));
    buffer_append_string(&out, "\npassword_hash = \"");
    verifier_format(&verifier, &out);
    buffer_append_string(&out, "\";\n");
    return cli_print(&out);
}
