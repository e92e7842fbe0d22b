/* patterns.c: LIKE, and the regular expressions that a few LIKE patterns can stand for. A real
 * engine could not be stopped at the deadline. */
#include "plugin/metadata/translation.h"

/* `value` becomes an argument, so its list ends there. */
static void become_like(struct translation *translation, struct expr *expr,
                        enum information_collation collation, struct expr *escape,
                        struct expr *patterns)
{
    struct check *check = translation->check;
    bool negated = expr->flags & EXPR_NEGATED;
    struct expr *value = expr->args;

    become_call(expr, "mysql_like",
                chain(new_integer(check, (int)collation), chain(value, chain(escape, patterns))));
    if (negated)
        wrap_in_operator(check, expr, OP_NOT);
}

void translate_like(struct translation *translation, struct expr *expr)
{
    struct check *check = translation->check;
    struct value_type type = translate_texts(translation, expr);
    struct expr *pattern = expr->args->next;
    struct expr *escape = pattern->next;

    if (escape == NULL)
        escape = new_string(check, TEXT("\\"));
    else if (escape->kind != EXPR_STRING || escape->text.len != 1)
        refuse(translation, escape, TEXT("an ESCAPE that is not one ASCII character"));
    become_like(translation, expr, collation_of(translation, type), escape, chain(pattern, NULL));
}

static bool take_start(struct rg_text *text, struct rg_text start)
{
    if (text->len < start.len || memcmp(text->data, start.data, start.len) != 0)
        return false;
    *text = (struct rg_text){ text->data + start.len, text->len - start.len };
    return true;
}

static bool is_one_of(char byte, const char *set)
{
    return byte != '\0' && strchr(set, byte) != NULL;
}

/* Takes one alternative from `regexp`, up to a `|`. False for what LIKE cannot say. */
static bool append_as_like(struct buffer *like, struct rg_text *regexp)
{
    static const char special[] = "\\^$.|?*+()[]{}";

    if (!take_start(regexp, TEXT("^")))
        buffer_append_byte(like, '%');
    while (regexp->len > 0 && regexp->data[0] != '|') {
        if (take_start(regexp, TEXT("$")))
            return regexp->len == 0 || regexp->data[0] == '|';
        if (take_start(regexp, TEXT(".*"))) {
            buffer_append_byte(like, '%');
        } else if (take_start(regexp, TEXT(".+"))) {
            buffer_append_string(like, "_%");
        } else if (take_start(regexp, TEXT("."))) {
            buffer_append_byte(like, '_');
        } else {
            bool escaped = take_start(regexp, TEXT("\\"));

            if (regexp->len == 0 || is_one_of(regexp->data[0], special) != escaped)
                return false;
            if (is_one_of(regexp->data[0], "%_\\"))
                buffer_append_byte(like, '\\');
            buffer_append_byte(like, regexp->data[0]);
            *regexp = (struct rg_text){ regexp->data + 1, regexp->len - 1 };
        }
    }
    buffer_append_byte(like, '%');
    return true;
}

/* NULL if there are none. */
static struct expr *like_patterns(struct check *check, struct rg_text regexp)
{
    struct expr *patterns = NULL;
    struct buffer like = { 0 };

    if (regexp.len > 2 && regexp.data[0] == '(' && regexp.data[regexp.len - 1] == ')')
        regexp = (struct rg_text){ regexp.data + 1, regexp.len - 2 };
    do {
        buffer_clear(&like);
        bool simple = append_as_like(&like, &regexp);
        struct rg_text pattern = arena_text(check->arena, buffer_text(&like));

        if (like.failed || pattern.data == NULL)
            check_out_of_memory(check);
        patterns = simple ? chain(new_string(check, pattern), patterns) : NULL;
    } while (patterns != NULL && take_start(&regexp, TEXT("|")));
    buffer_free(&like);
    return patterns;
}

void translate_regexp(struct translation *translation, struct expr *expr)
{
    struct check *check = translation->check;
    enum information_collation collation =
        collation_of(translation, translate_texts(translation, expr));
    const struct expr *regexp = expr->args->next;
    struct expr *patterns = regexp->kind == EXPR_STRING ? like_patterns(check, regexp->text) : NULL;

    if (patterns == NULL)
        refuse(translation, regexp, TEXT("a REGEXP with more than text, . .* .+ ^ $ and |"));
    else
        become_like(translation, expr,
                    collation == INFO_COLLATE_GENERAL ? INFO_COLLATE_LOWERED : collation,
                    new_string(check, TEXT("\\")), patterns);
}
