/*
 * group_concat.c: GROUP_CONCAT with DISTINCT, ORDER BY and SEPARATOR, which SQLite cannot combine.
 *
 * The arguments are the separator, then pairs of an order and a value. An order is a collation,
 * negated and less one for DESC. The first pair is the value to join; its order is NULL unless
 * duplicates are to be dropped. The other pairs are the sort keys.
 */
#include <stdlib.h>

#include "proxy/metadata/arguments.h"
#include "proxy/metadata/functions.h"

struct key {
    struct rg_text text; /* absent for NULL, and empty for a number */
    double number;
    int order;
};

/* One allocation, with the keys' texts at its end. All memory is SQLite's, so its limit applies. */
struct member {
    struct member *previous;
    size_t arrival;
    struct key keys[]; /* the value, then its sort keys */
};

struct group {
    struct member *last;
    size_t count;
    size_t bytes;
    locale_t letters;
    struct rg_text separator;
    size_t key_count;
    bool distinct;
};

static struct rg_text copy_text(char **room, struct rg_text text)
{
    if (text.data == NULL)
        return text;
    text.data = memcpy(*room, text.data, text.len);
    *room += text.len;
    return text;
}

static void fill_member(struct group *group, struct member *member, sqlite3_value **args)
{
    char *room = (char *)&member->keys[group->key_count];

    if (group->count == 0)
        group->separator = copy_text(&room, text_argument(args[0]));
    for (size_t i = 0; i < group->key_count; i++) {
        sqlite3_value *value = args[2 + 2 * i];
        int type = sqlite3_value_type(value);
        struct key *key = &member->keys[i];

        *key = (struct key){ .text = TEXT(""), .order = sqlite3_value_int(args[1 + 2 * i]) };
        if (i > 0 && (type == SQLITE_INTEGER || type == SQLITE_FLOAT))
            key->number = sqlite3_value_double(value);
        else
            key->text = copy_text(&room, text_argument(value));
    }
    member->previous = group->last;
    member->arrival = group->count++;
    group->last = member;
}

static void add_member(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (count < 3 || count % 2 == 0 || sqlite3_value_type(args[2]) == SQLITE_NULL)
        return;

    struct group *group = sqlite3_aggregate_context(context, sizeof *group);
    if (group == NULL)
        return;
    group->letters = sqlite3_user_data(context);
    group->distinct = sqlite3_value_type(args[1]) != SQLITE_NULL;
    group->key_count = (size_t)count / 2;

    size_t size = sizeof(struct member) + group->key_count * sizeof(struct key);
    for (int i = 0; i < count; i += 2)
        size += text_argument(args[i]).len;
    group->bytes += size;

    struct member *member = group->bytes <= MAX_VALUE_BYTES ? sqlite3_malloc64(size) : NULL;
    if (member != NULL)
        fill_member(group, member, args);
    else if (group->bytes <= MAX_VALUE_BYTES)
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_error(context, "GROUP_CONCAT has too many values here", -1);
}

static int compare_key(const struct group *group, size_t index, const struct member *a,
                       const struct member *b)
{
    const struct key *left = &a->keys[index];
    const struct key *right = &b->keys[index];
    int order = left->order;
    struct collation collation = { order < 0 ? -order - 1 : order, group->letters };
    int result = (left->number > right->number) - (left->number < right->number);

    if (left->text.data == NULL || right->text.data == NULL)
        result = (left->text.data != NULL) - (right->text.data != NULL);
    else if (result == 0)
        result = collation_compare(collation, left->text, right->text);
    return order < 0 ? -result : result;
}

static int compare_by_value(const void *a, const void *b, void *group)
{
    const struct member *left = *(const struct member *const *)a;
    const struct member *right = *(const struct member *const *)b;
    int result = compare_key(group, 0, left, right);

    return result != 0 ? result : left->arrival < right->arrival ? -1 : 1;
}

static int compare_by_keys(const void *a, const void *b, void *context)
{
    const struct member *left = *(const struct member *const *)a;
    const struct member *right = *(const struct member *const *)b;
    const struct group *group = context;

    for (size_t i = 1; i < group->key_count; i++) {
        int result = compare_key(group, i, left, right);
        if (result != 0)
            return result;
    }
    return left->arrival < right->arrival ? -1 : 1;
}

/* Returns how many are left. */
static size_t drop_duplicates(struct group *group, const struct member **members)
{
    size_t kept = 1;

    qsort_r(members, group->count, sizeof(struct member *), compare_by_value, group);
    for (size_t i = 1; i < group->count; i++) {
        if (compare_key(group, 0, members[kept - 1], members[i]) != 0)
            members[kept++] = members[i];
    }
    return kept;
}

static void join_members(sqlite3_context *context, struct group *group)
{
    const struct member **members = sqlite3_malloc64(group->count * sizeof(struct member *));
    struct buffer joined = { 0 };

    if (members == NULL) {
        sqlite3_result_error_nomem(context);
        return;
    }
    for (const struct member *member = group->last; member != NULL; member = member->previous)
        members[member->arrival] = member;

    size_t count = group->distinct ? drop_duplicates(group, members) : group->count;
    if (group->key_count > 1)
        qsort_r(members, count, sizeof(struct member *), compare_by_keys, group);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_append_text(&joined, group->separator);
        buffer_append_text(&joined, members[i]->keys[0].text);
    }
    give_buffer(context, &joined);
    sqlite3_free(members);
}

static void finish_group(sqlite3_context *context)
{
    struct group *group = sqlite3_aggregate_context(context, 0);

    if (group == NULL || group->count == 0)
        return;
    join_members(context, group);
    while (group->last != NULL) {
        struct member *previous = group->last->previous;

        sqlite3_free(group->last);
        group->last = previous;
    }
}

int group_concat_register(sqlite3 *db, locale_t letters)
{
    return sqlite3_create_function(db, "mysql_group_concat", -1, SQLITE_UTF8, letters, NULL,
                                   add_member, finish_group);
}
