/* Those that compare text take an enum information_collation first. */
#include "proxy/metadata/functions.h"

#include <math.h>
#include <wctype.h>

#include "common/utf8.h"
#include "proxy/metadata/arguments.h"

typedef void sql_function(sqlite3_context *context, int count, sqlite3_value **args);

static bool any_null(int count, sqlite3_value **args)
{
    for (int i = 0; i < count; i++) {
        if (sqlite3_value_type(args[i]) == SQLITE_NULL)
            return true;
    }
    return false;
}

static bool can_search(sqlite3_context *context, struct rg_text text, struct rg_text wanted)
{
    if ((uint64_t)text.len * wanted.len <= MAX_SEARCH_STEPS)
        return true;
    sqlite3_result_error(context, "the strings are too long to search", -1);
    return false;
}

static void join(sqlite3_context *context, struct rg_text separator, int count,
                 sqlite3_value **args)
{
    struct buffer joined = { 0 };
    bool first = true;

    for (int i = 0; i < count && joined.len <= MAX_VALUE_BYTES; i++) {
        if (sqlite3_value_type(args[i]) == SQLITE_NULL)
            continue;
        if (!first)
            buffer_append_text(&joined, separator);
        buffer_append_text(&joined, text_argument(args[i]));
        first = false;
    }
    give_buffer(context, &joined);
}

static void concat(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (!any_null(count, args))
        join(context, TEXT(""), count, args);
}

static void concat_ws(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (count > 0 && !any_null(1, args))
        join(context, text_argument(args[0]), count - 1, args + 1);
}

static void change_case(sqlite3_context *context, sqlite3_value *value,
                        wint_t (*change)(wint_t, locale_t))
{
    struct rg_text text = text_argument(value);
    struct buffer changed = { 0 };

    if (text.data == NULL)
        return;
    while (text.len > 0) {
        char bytes[UTF8_MAX_BYTES];
        uint32_t character = change(take_character(&text), sqlite3_user_data(context));

        buffer_append(&changed, bytes, utf8_encode(character, bytes));
    }
    give_buffer(context, &changed);
}

static void lower(sqlite3_context *context, int count, sqlite3_value **args)
{
    (void)count;
    change_case(context, args[0], towlower_l);
}

static void upper(sqlite3_context *context, int count, sqlite3_value **args)
{
    (void)count;
    change_case(context, args[0], towupper_l);
}

static void octet_length(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (!any_null(count, args))
        sqlite3_result_int64(context, (int64_t)text_argument(args[0]).len);
}

static struct rg_text after_characters(struct rg_text text, int64_t count)
{
    for (; count > 0 && text.len > 0; count--)
        take_character(&text);
    return text;
}

static struct rg_text first_characters(struct rg_text text, int64_t count)
{
    return (struct rg_text){ text.data, text.len - after_characters(text, count).len };
}

/* text, position, length */
static void substring(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (any_null(count, args))
        return;

    struct rg_text text = text_argument(args[0]);
    int64_t position = sqlite3_value_int64(args[1]);
    int64_t skipped = position > 0 ? position - 1 : (int64_t)utf8_count(text) + position;
    text = skipped >= 0 ? after_characters(text, skipped) : TEXT("");
    give_text(context, count > 2 ? first_characters(text, sqlite3_value_int64(args[2])) : text);
}

static void left(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (!any_null(count, args))
        give_text(context, first_characters(text_argument(args[0]), sqlite3_value_int64(args[1])));
}

static void right(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (any_null(count, args))
        return;

    struct rg_text text = text_argument(args[0]);
    int64_t kept = sqlite3_value_int64(args[1]);
    give_text(context, after_characters(text, (int64_t)utf8_count(text) - (kept > 0 ? kept : 0)));
}

static struct rg_text before_delimiter(struct rg_text text, struct rg_text delimiter, int64_t count)
{
    for (size_t at = 0; at + delimiter.len <= text.len;) {
        if (memcmp(text.data + at, delimiter.data, delimiter.len) != 0)
            at++;
        else if (--count == 0)
            return (struct rg_text){ text.data, at };
        else
            at += delimiter.len;
    }
    return text;
}

/* `count` is negative, and counts from the end. */
static struct rg_text after_delimiter(struct rg_text text, struct rg_text delimiter, int64_t count)
{
    for (size_t end = text.len; end >= delimiter.len;) {
        if (memcmp(text.data + end - delimiter.len, delimiter.data, delimiter.len) != 0)
            end--;
        else if (++count == 0)
            return (struct rg_text){ text.data + end, text.len - end };
        else
            end -= delimiter.len;
    }
    return text;
}

static void substring_index(sqlite3_context *context, int count, sqlite3_value **args)
{
    struct rg_text text = text_argument(args[0]);
    struct rg_text delimiter = text_argument(args[1]);
    int64_t wanted = sqlite3_value_int64(args[2]);

    if (any_null(count, args) || !can_search(context, text, delimiter))
        return;
    if (wanted == 0 || delimiter.len == 0)
        give_text(context, TEXT(""));
    else
        give_text(context,
                  (wanted > 0 ? before_delimiter : after_delimiter)(text, delimiter, wanted));
}

/* text, what to remove, and whether at its start and at its end */
static void trim(sqlite3_context *context, int count, sqlite3_value **args)
{
    struct rg_text text = text_argument(args[0]);
    struct rg_text start = sqlite3_value_int(args[2]) ? text_argument(args[1]) : TEXT("");
    struct rg_text end = sqlite3_value_int(args[3]) ? text_argument(args[1]) : TEXT("");

    if (any_null(count, args))
        return;
    while (start.len > 0 && text.len >= start.len && memcmp(text.data, start.data, start.len) == 0)
        text = (struct rg_text){ text.data + start.len, text.len - start.len };
    while (end.len > 0 && text.len >= end.len &&
           memcmp(text.data + text.len - end.len, end.data, end.len) == 0)
        text.len -= end.len;
    give_text(context, text);
}

/* collation, wanted, text, position to start at */
static void locate(sqlite3_context *context, int count, sqlite3_value **args)
{
    struct collation collation = collation_argument(context, args[0]);
    struct rg_text wanted = text_argument(args[1]);
    struct rg_text text = text_argument(args[2]);
    int64_t start = count > 3 ? sqlite3_value_int64(args[3]) : 1;

    if (any_null(count, args) || !can_search(context, text, wanted))
        return;
    for (int64_t position = 1; start > 0; position++) {
        /* The servers try only runs of as many bytes as the wanted text has. */
        if (position >= start && text.len >= wanted.len &&
            collation_equal(collation, (struct rg_text){ text.data, wanted.len }, wanted)) {
            sqlite3_result_int64(context, position);
            return;
        }
        if (text.len == 0)
            break;
        take_character(&text);
    }
    sqlite3_result_int(context, 0);
}

/* collation, wanted, list */
static void find_in_set(sqlite3_context *context, int count, sqlite3_value **args)
{
    struct collation collation = collation_argument(context, args[0]);
    struct rg_text wanted = text_argument(args[1]);
    struct rg_text list = text_argument(args[2]);

    if (any_null(count, args))
        return;
    for (size_t at = 0, place = 1; list.len > 0 && at <= list.len; place++) {
        struct rg_text member =
            before_delimiter((struct rg_text){ list.data + at, list.len - at }, TEXT(","), 1);

        at += member.len + 1;
        if (collation_equal(collation, member, wanted)) {
            sqlite3_result_int64(context, (int64_t)place);
            return;
        }
    }
    sqlite3_result_int(context, 0);
}

/* collation, text, escape, and patterns of which any may match */
static void like(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (count < 4 || any_null(count, args))
        return;

    struct collation collation = collation_argument(context, args[0]);
    struct rg_text text = text_argument(args[1]);
    struct rg_text escape_text = text_argument(args[2]);
    uint32_t escape = escape_text.len > 0 ? take_character(&escape_text) : UINT32_MAX;
    bool matches = false;
    for (int i = 3; i < count && !matches; i++) {
        struct rg_text pattern = text_argument(args[i]);

        if (!can_search(context, text, pattern))
            return;
        matches = collation_like(collation, text, pattern, escape);
    }
    sqlite3_result_int(context, matches);
}

/* number, digits after the point */
static void decimal_text(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (any_null(count, args))
        return;

    char *text = sqlite3_mprintf("%.*f", sqlite3_value_int(args[1]), sqlite3_value_double(args[0]));
    if (text == NULL)
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_text(context, text, -1, sqlite3_free);
}

static void to_unsigned(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (!any_null(count, args) && sqlite3_value_int64(args[0]) < 0)
        sqlite3_result_error(context, "a negative number cannot be cast to UNSIGNED here", -1);
    else
        sqlite3_result_value(context, args[0]);
}

static void round_down(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (!any_null(count, args))
        sqlite3_result_double(context, floor(sqlite3_value_double(args[0])));
}

/* number, digits after the point. The servers round a double's half to the even side. */
static void round_double(sqlite3_context *context, int count, sqlite3_value **args)
{
    double unit = pow(10, sqlite3_value_double(args[1]));

    if (!any_null(count, args))
        sqlite3_result_double(context, rint(sqlite3_value_double(args[0]) * unit) / unit);
}

static void round_up(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (!any_null(count, args))
        sqlite3_result_double(context, ceil(sqlite3_value_double(args[0])));
}

/* An aggregate for a subquery that stands for one value. */
static void take_single_row(sqlite3_context *context, int count, sqlite3_value **args)
{
    sqlite3_value **kept = sqlite3_aggregate_context(context, sizeof(sqlite3_value *));

    (void)count;
    if (kept != NULL && *kept != NULL)
        sqlite3_result_error(context, "Subquery returns more than 1 row", -1);
    else if (kept == NULL || (*kept = sqlite3_value_dup(args[0])) == NULL)
        sqlite3_result_error_nomem(context);
}

static void give_single_row(sqlite3_context *context)
{
    sqlite3_value **kept = sqlite3_aggregate_context(context, 0);

    if (kept != NULL && *kept != NULL) {
        sqlite3_result_value(context, *kept);
        sqlite3_value_free(*kept);
    }
}

static int register_own(sqlite3 *db, locale_t letters)
{
    static const struct {
        const char *name;
        int argument_count; /* -1 for any */
        sql_function *run;
    } functions[] = {
        { "mysql_ceiling", 1, round_up },
        { "mysql_concat", -1, concat },
        { "mysql_concat_ws", -1, concat_ws },
        { "mysql_decimal_text", 2, decimal_text },
        { "mysql_find_in_set", 3, find_in_set },
        { "mysql_floor", 1, round_down },
        { "mysql_left", 2, left },
        { "mysql_length", 1, octet_length },
        { "mysql_like", -1, like },
        { "mysql_locate", 3, locate },
        { "mysql_locate", 4, locate },
        { "mysql_lower", 1, lower },
        { "mysql_right", 2, right },
        { "mysql_round_double", 2, round_double },
        { "mysql_substring", 2, substring },
        { "mysql_substring", 3, substring },
        { "mysql_substring_index", 3, substring_index },
        { "mysql_trim", 4, trim },
        { "mysql_unsigned", 1, to_unsigned },
        { "mysql_upper", 1, upper },
    };
    int status = sqlite3_create_function(db, "mysql_single_row", 1, SQLITE_UTF8, NULL, NULL,
                                         take_single_row, give_single_row);

    for (size_t i = 0; i < COUNT_OF(functions) && status == SQLITE_OK; i++)
        status = sqlite3_create_function(db, functions[i].name, functions[i].argument_count,
                                         SQLITE_UTF8 | SQLITE_DETERMINISTIC, letters,
                                         functions[i].run, NULL, NULL);
    return status;
}

int functions_register(sqlite3 *db, const struct rg_catalog *listing, locale_t letters)
{
    int status = collations_register(db, letters);

    if (status == SQLITE_OK)
        status = register_own(db, letters);
    if (status == SQLITE_OK)
        status = group_concat_register(db, letters);
    return status == SQLITE_OK ? definitions_register(db, listing) : status;
}
