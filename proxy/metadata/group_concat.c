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
};

struct member {
    size_t arrival;
    struct key keys[]; /* the value, then its sort keys */
};

struct group {
    struct arena arena;
    struct member **members;
    size_t count;
    size_t bytes;
    locale_t letters;
    struct rg_text separator;
    int *orders;
    size_t key_count;
    bool distinct;
};

static void start_group(sqlite3_context *context, struct group *group, int count,
                        sqlite3_value **args)
{
    group->letters = sqlite3_user_data(context);
    group->separator = arena_text(&group->arena, text_argument(args[0]));
    group->distinct = sqlite3_value_type(args[1]) != SQLITE_NULL;
    group->key_count = (size_t)count / 2;
    group->orders = ARENA_ARRAY(&group->arena, int, group->key_count);
    for (size_t i = 0; group->orders != NULL && i < group->key_count; i++)
        group->orders[i] = sqlite3_value_int(args[1 + 2 * i]);
}

static void add_member(sqlite3_context *context, int count, sqlite3_value **args)
{
    if (count < 3 || count % 2 == 0 || sqlite3_value_type(args[2]) == SQLITE_NULL)
        return;

    struct group *group = sqlite3_aggregate_context(context, sizeof *group);
    if (group == NULL)
        return;
    if (group->key_count == 0)
        start_group(context, group, count, args);

    size_t size = sizeof(struct member) + group->key_count * sizeof(struct key);
    struct member *member = arena_alloc(&group->arena, size);
    group->members =
        arena_extend(&group->arena, group->members, group->count, sizeof(struct member *));
    for (size_t i = 0; !group->arena.failed && i < group->key_count; i++) {
        sqlite3_value *value = args[2 + 2 * i];
        int type = sqlite3_value_type(value);

        if (i > 0 && (type == SQLITE_INTEGER || type == SQLITE_FLOAT))
            member->keys[i] = (struct key){ TEXT(""), sqlite3_value_double(value) };
        else
            member->keys[i].text = arena_text(&group->arena, text_argument(value));
        size += member->keys[i].text.len;
    }
    group->bytes += size + group->separator.len;
    if (group->arena.failed) {
        sqlite3_result_error_nomem(context);
    } else if (group->bytes > MAX_VALUE_BYTES) {
        sqlite3_result_error_toobig(context);
    } else {
        member->arrival = group->count;
        group->members[group->count++] = member;
    }
}

static int compare_key(const struct group *group, size_t index, const struct member *a,
                       const struct member *b)
{
    const struct key *left = &a->keys[index];
    const struct key *right = &b->keys[index];
    int order = group->orders[index];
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

static void drop_duplicates(struct group *group)
{
    size_t kept = 1;

    qsort_r(group->members, group->count, sizeof(struct member *), compare_by_value, group);
    for (size_t i = 1; i < group->count; i++) {
        if (compare_key(group, 0, group->members[kept - 1], group->members[i]) != 0)
            group->members[kept++] = group->members[i];
    }
    group->count = kept;
}

static void join_members(sqlite3_context *context, struct group *group)
{
    struct buffer joined = { 0 };

    if (group->distinct)
        drop_duplicates(group);
    if (group->key_count > 1)
        qsort_r(group->members, group->count, sizeof(struct member *), compare_by_keys, group);
    for (size_t i = 0; i < group->count; i++) {
        if (i > 0)
            buffer_append_text(&joined, group->separator);
        buffer_append_text(&joined, group->members[i]->keys[0].text);
    }
    give_buffer(context, &joined);
}

static void finish_group(sqlite3_context *context)
{
    struct group *group = sqlite3_aggregate_context(context, 0);

    if (group == NULL)
        return;
    if (group->count > 0 && !group->arena.failed)
        join_members(context, group);
    arena_free(&group->arena);
}

int group_concat_register(sqlite3 *db, locale_t letters)
{
    return sqlite3_create_function(db, "mysql_group_concat", -1, SQLITE_UTF8, letters, NULL,
                                   add_member, finish_group);
}
