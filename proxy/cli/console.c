/* console.c: the commands' standard input, output and error. */
#include <errno.h>
#include <readgate/plugin.h>
#include <unistd.h>

#include "common/error.h"
#include "common/utf8.h"
#include "proxy/base/log.h"
#include "proxy/cli/cli.h"
#include "proxy/settings/text_file.h"

enum {
    MAX_NOTE_BYTES = 2048
};

void cli_note(const char *format, ...)
{
    char note[MAX_NOTE_BYTES];
    char room[4 * MAX_NOTE_BYTES + 1]; /* for every byte escaped, so that it never grows */
    struct buffer line = { .data = room, .capacity = sizeof room };
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    append_printable(&line, text_of(note));
    (void)fprintf(stderr, "readgate: %.*s\n", TEXT_ARGS(buffer_text(&line)));
}

enum exit_code cli_exit_code(const struct rg_error *error)
{
    switch (error->code) {
    case RG_OK:
        return EXIT_OK;
    case RG_BAD_CONFIGURATION:
        return EXIT_USAGE;
    case RG_UNAVAILABLE:
        return EXIT_UNAVAILABLE;
    case RG_SERVER_ERROR:
    case RG_TIMEOUT:
    case RG_CANCELLED:
    case RG_AUDIT_UNAVAILABLE:
    case RG_OUT_OF_MEMORY:
        return EXIT_FAILED;
    default:
        return EXIT_REFUSED;
    }
}

int cli_fail(const struct rg_error *error)
{
    if (error->position > 0)
        cli_note("%s (at character %zu)", error->message, error->position);
    else
        cli_note("%s", error->message);
    if (error->hint[0] != '\0')
        cli_note("hint: %s", error->hint);
    return (int)cli_exit_code(error);
}

int cli_print(struct buffer *out)
{
    struct rg_text text = buffer_text(out);
    int problem = out->failed ? ENOMEM : 0;

    if (problem == 0 && (fwrite(text.data, 1, text.len, stdout) != text.len || fflush(stdout) != 0))
        problem = errno;
    buffer_free(out);
    /* A reader that has seen enough, such as `head`, is nothing to complain about. */
    if (problem != 0 && problem != EPIPE)
        cli_note("cannot write the output: %s", strerrordesc_np(problem));
    return problem == 0 ? EXIT_OK : EXIT_FAILED;
}

/* The stock client drops the CR of CRLF too, also inside a string. And SQL ends a comment only at a
 * line feed, so one would swallow the rest of a file that has none. */
static void mend_line_ends(struct buffer *text)
{
    bool has_line_feed = text->len > 0 && memchr(text->data, '\n', text->len) != NULL;
    size_t kept = 0;

    for (size_t i = 0; i < text->len; i++) {
        if (text->data[i] == '\r' && !has_line_feed)
            text->data[kept++] = '\n';
        else if (text->data[i] != '\r' || i + 1 == text->len || text->data[i + 1] != '\n')
            text->data[kept++] = text->data[i];
    }
    text->len = kept;
}

void cli_name_line(struct rg_error *error, struct rg_text sql)
{
    size_t line = 1;
    size_t line_start = 0;
    size_t characters = 0;

    for (size_t i = 0; i < sql.len && characters + 1 < error->position; i++) {
        characters += ((unsigned char)sql.data[i] & 0xc0) != 0x80;
        if (sql.data[i] == '\n') {
            line++;
            line_start = characters;
        }
    }
    if (line == 1)
        return;

    size_t len = strlen(error->message);
    (void)snprintf(error->message + len, sizeof error->message - len,
                   " (at line %zu, character %zu)", line, error->position - line_start);
    error->position = 0;
}

/* The plugin would take such bytes in a string for a binary value, which matches no text. */
static bool check_encoding(struct rg_text sql, struct rg_error *error)
{
    struct rg_text valid = { sql.data, utf8_valid_prefix(sql) };

    if (valid.len == sql.len)
        return true;
    error_set(error, RG_BAD_CONFIGURATION, "the SQL is not UTF-8");
    error_set_hint(error, "save it as UTF-8, and write bytes as x'ff'");
    error->position = utf8_count(valid) + 1;
    cli_name_line(error, sql);
    return false;
}

bool cli_read_sql(const char *argument, struct buffer *sql, struct rg_error *error)
{
    const char *problem = NULL;

    if (argument != NULL && strcmp(argument, "-") != 0) {
        buffer_append_text(sql, without_byte_order_mark(text_of(argument)));
    } else {
        if (isatty(STDIN_FILENO))
            cli_note("type the SQL, then Ctrl-D");
        problem = text_file_read(stdin, RG_MAX_SQL_BYTES, sql);
        mend_line_ends(sql);
    }
    if (sql->failed)
        return error_out_of_memory(error);
    if (problem != NULL)
        return error_set(error, RG_BAD_CONFIGURATION, "cannot read the SQL: %s", problem);
    return check_encoding(buffer_text(sql), error);
}
