/*
 * Checks any text in each dialect. What is approved must be approved again when it is read back,
 * and must then print the same. A first byte below 0x20 chooses the lexical modes.
 */
#include <stdio.h>
#include <stdlib.h>

#include "common/buffer.h"
#include "common/utf8.h"
#include "tests/support/fuzz.h"
#include "tests/support/sample.h"

#define TABLES                                                   \
    "s t a:int b:int c:varchar m:decimal\n"                      \
    "s u a:int d:int c:varchar\n"                                \
    "s v e:int a:bigint b:int day:date\n"                        \
    "s doc id:int j:json body:text\n"                            \
    "s k a:int b:int WHERE a IN (SELECT a FROM t WHERE 1 % b)\n" \
    "s g a:int c:varchar h:varchar:hash e:varchar:email WHERE c = :agent\n"

static void require(bool holds, const char *what, struct rg_text first, struct rg_text second)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n%.*s\n%.*s\n", what, TEXT_ARGS(first), TEXT_ARGS(second));
    abort();
}

static void check_refusal(const struct rg_error *error, struct rg_text sql)
{
    struct rg_text message = text_of(error->message);

    require(error->code != RG_OK && message.len > 0, "a refusal has no reason", sql, message);
    require(utf8_is_valid(message) && utf8_is_valid(text_of(error->hint)), "not UTF-8", sql,
            message);
    require(error->position <= sql.len + 1, "the position is past the end", sql, message);
}

/* A made-up alias such as `orders#2` comes back with another stem, so only its number is kept. */
static void copy_without_stems(struct buffer *out, struct rg_text sql)
{
    size_t opening = 0;

    for (size_t i = 0; i < sql.len; i++) {
        if (sql.data[i] == '#' && opening > 0)
            out->len = opening;
        buffer_append_byte(out, sql.data[i]);
        if (sql.data[i] == '`')
            opening = out->len;
    }
}

/* The printer spells these in other terms, which settle only when they have been read back. */
static bool has_rewritten_part(struct rg_text sql)
{
    static const char *const parts[] = { "VALUES", "JSON_EXTRACT(", "CONCAT(", "+CAST(", "#" };

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strstr(sql.data, parts[i]) != NULL)
            return true;
    }
    return false;
}

static void assert_same_but_for_stems(struct rg_text first, struct rg_text second)
{
    struct buffer once = { 0 };
    struct buffer twice = { 0 };

    copy_without_stems(&once, first);
    copy_without_stems(&twice, second);
    require(text_equal(buffer_text(&once), buffer_text(&twice)), "printed SQL prints otherwise",
            first, second);
    buffer_free(&once);
    buffer_free(&twice);
}

static void check_again(struct sample *sample, const struct rg_statement *first, int rounds)
{
    struct buffer copy = { 0 };
    size_t output_count = first->output_count;
    size_t parameter_count = first->parameter_count;
    bool grows = strstr(first->sql.data, "(NULL OR 1)") != NULL; /* by one more, for each ANY */

    buffer_append_text(&copy, first->sql);
    sample->request.modes = 0;

    struct rg_text sql = buffer_text(&copy);
    const struct rg_statement *second = sample_check(sample, sql);
    /* Our parentheses count as nesting too, and we drop the alias that some items need. */
    require(second != NULL || sample->error.code == RG_TOO_COMPLEX ||
                string_starts_with(sample->error.message, "the label that"),
            "printed SQL is refused", sql, text_of(sample->error.message));
    if (second != NULL) {
        require(second->output_count == output_count &&
                    second->placeholder_count == parameter_count,
                "printed SQL has other columns or parameters", sql, second->sql);
        if (rounds > 1)
            check_again(sample, second, rounds - 1);
        else if (!grows)
            assert_same_but_for_stems(sql, second->sql);
    }
    buffer_free(&copy);
}

static void check_in(struct sample *sample, unsigned modes, struct rg_text sql)
{
    sample->role.explain = true;
    if (sample->policy == NULL)
        require(sample_open(sample, TABLES), "no policy", text_of(sample->finding), sql);
    sample->request.modes = modes;
    sample->request.allow_multiple = true;

    const struct rg_statement *statement = sample_check(sample, sql);
    if (statement == NULL)
        check_refusal(&sample->error, sql);
    else if (statement->kind == RG_KIND_QUERY && !statement->guarded)
        check_again(sample, statement, has_rewritten_part(statement->sql) ? 3 : 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct sample mariadb = { .catalog = { .flavor = RG_MARIADB, .version = 101100 } };
    static struct sample mysql = { .catalog = { .flavor = RG_MYSQL, .version = 80400 } };
    static struct sample sqlite = { .catalog = { .flavor = RG_SQLITE, .version = 34000 } };
    bool has_modes = size > 0 && data[0] < 0x20;
    unsigned modes = has_modes ? data[0] : 0;
    struct rg_text sql = { (const char *)data + has_modes, size - has_modes };

    check_in(&mariadb, modes, sql);
    check_in(&mysql, modes, sql);
    check_in(&sqlite, has_modes ? RG_MODE_MYSQL_STRINGS : 0, sql);
    return 0;
}
