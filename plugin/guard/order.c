#include "plugin/guard/order.h"

#include "plugin/core/directory.h"
#include "plugin/guard/hints.h"
#include "plugin/guard/keys.h"

enum {
    SORTABLE_BITS = 16,
    MOST_SORTED_OUTPUTS = 100,
};

struct sort_keys {
    struct check *check;
    const struct query *query;
    struct expr **end;
    uint16_t direction; /* that of the last key, so that an index can serve them all */
};

/* The visible, unmasked column of that name, or NULL. */
static const struct rg_column *unmasked_column(const struct check *check,
                                               const struct source *source, const char *name)
{
    const struct rg_column *column =
        name != NULL ? directory_find_column(check->directory, source->table, text_of(name)) : NULL;

    return column != NULL && column->mask == RG_MASK_NONE ? column : NULL;
}

/* NULL unless the agent could sort by it. */
static const struct rg_index *primary_key(const struct check *check, const struct source *source)
{
    const struct rg_index *key =
        source->kind == SOURCE_TABLE ? primary_index(indexed_table(source)) : NULL;

    for (size_t i = 0; key != NULL && i < key->part_count; i++) {
        const char *name = key->parts[i].column;
        if (unmasked_column(check, source, name) == NULL && !is_pinned(source, name))
            return NULL;
    }
    return key;
}

/* Whether the rows of other sources settle which row of `leaf` goes with them. */
static bool is_determined(const struct source *tree, const struct source *leaf)
{
    for (; tree->kind == SOURCE_JOIN; tree = tree->left) {
        struct key_join join = find_key_join(tree);
        if ((join.keyed == leaf && !join.referring->nullable) || is_determined(tree->right, leaf))
            return true;
    }
    return false;
}

static bool has_primary_keys(const struct check *check, const struct query *query)
{
    for (const struct source *source = query->sources; source != NULL; source = source->next) {
        if (primary_key(check, source) == NULL && !is_determined(query->from, source))
            return false;
    }
    return true;
}

static bool can_be_repeated(const struct expr *key)
{
    return key->kind == EXPR_COLUMN || key->kind == EXPR_ITEM;
}

static bool has_repeatable_group_keys(const struct query *query)
{
    for (const struct expr *key = query->group_by; key != NULL; key = key->next) {
        if (!can_be_repeated(key))
            return false;
    }
    return query->group_by != NULL && !query->distinct;
}

/* MySQL fails if a few keys fill its sort buffer. */
static bool is_too_long_to_sort(struct shape shape)
{
    return shape.type == TYPE_UNKNOWN ||
           ((shape.type == TYPE_TEXT || shape.type == TYPE_BYTES) && shape.bits > SORTABLE_BITS);
}

static bool has_arms_of_one_row(const struct query *set)
{
    for (const struct query *arm = set->arms; arm != NULL; arm = arm->next) {
        if (arm->kind != QUERY_SELECT || arm->group_by != NULL ||
            (!arm->aggregated && arm->from != NULL))
            return false;
    }
    return true;
}

enum tie_break choose_tie_break(const struct check *check, const struct query *query)
{
    bool is_grouped = query->aggregated || query->group_by != NULL;

    /* ROLLUP yields its groups in order. */
    if (query->rollup || (query->aggregated && query->group_by == NULL))
        return TIES_IMPOSSIBLE;
    /* Users count on the arms of a set to come in turn, and tell their rows apart by that. */
    if (query->kind == QUERY_SET && query->order_by == NULL)
        return has_arms_of_one_row(query) ? TIES_IMPOSSIBLE : TIES_UNBREAKABLE;
    if (has_repeatable_group_keys(query))
        return TIES_BY_GROUP_KEYS;
    if (query->kind == QUERY_SELECT && !is_grouped && !query->distinct &&
        has_primary_keys(check, query))
        return TIES_BY_PRIMARY_KEYS;
    for (const struct item *item = query->items; item != NULL; item = item->next) {
        if (item->index == MOST_SORTED_OUTPUTS || item->notes == NULL ||
            item->notes->shape.forged ||
            (check->dialect == RG_MYSQL && is_too_long_to_sort(item->notes->shape)))
            return TIES_UNBREAKABLE;
    }
    return TIES_BY_OUTPUTS;
}

static const struct expr *sorted_value(const struct expr *key)
{
    return key->kind == EXPR_ITEM && key->item->expr != NULL ? key->item->expr : key;
}

static void append_key(struct sort_keys *keys, struct expr key)
{
    const struct expr *value = sorted_value(&key);
    /* The arms of a set have other values than its first arm's items show. */
    bool is_select = keys->query->kind == QUERY_SELECT;

    for (const struct expr *old = keys->query->order_by; old != NULL; old = old->next) {
        if (sorted_value(old) == value || (is_select && is_same_column(sorted_value(old), value)))
            return;
    }

    struct expr *node = CHECK_NEW(keys->check, struct expr);
    if (node == NULL)
        return;
    *node = key;
    node->next = NULL;
    node->flags = keys->direction | (key.flags & EXPR_DESCENDING);
    *keys->end = node;
    keys->end = &node->next;
}

/* Appends the columns of `index`, which may be NULL, that the agent could sort by. */
static void append_index(struct sort_keys *keys, struct source *source,
                         const struct rg_index *index)
{
    for (size_t i = 0; index != NULL && i < index->part_count; i++) {
        const char *name = index->parts[i].column;
        const struct rg_column *column = unmasked_column(keys->check, source, name);
        if (column == NULL || is_pinned(source, name))
            continue;

        size_t place = (size_t)(column - source->table->table->columns);
        source->used[place] = true;
        append_key(keys,
                   (struct expr){ .kind = EXPR_COLUMN, .column = { source, place, column, NULL } });
    }
}

static size_t parts_after(const struct rg_index *index, const struct expr *column)
{
    for (size_t i = 0; i < index->part_count; i++) {
        if (is_column_named(column, column->column.source, index->parts[i].column))
            return index->part_count - i - 1;
    }
    return SIZE_MAX;
}

/* Goes on in the order of an index, so that the server can still stop at the LIMIT. */
static void follow_index(struct sort_keys *keys, const struct expr *last_key)
{
    struct source *source = keys->query->from;

    if (last_key == NULL) {
        append_index(keys, source, range_index(source, source->table->guard->ignored));
        return;
    }

    const struct rg_table *table = indexed_table(source);
    const struct expr *column = sorted_value(last_key);
    struct rg_index rest = { .part_count = SIZE_MAX };
    for (size_t i = 0; i < table->index_count && column->kind == EXPR_COLUMN; i++) {
        const struct rg_index *index = &table->indexes[i];
        size_t count = parts_after(index, column);
        if (count < rest.part_count && !index_is_listed(source->table->guard->ignored, index))
            rest = (struct rg_index){ .parts = index->parts + index->part_count - count,
                                      .part_count = count };
    }
    append_index(keys, source, rest.parts != NULL ? &rest : NULL);
}

void break_ties(struct check *check, struct query *query, enum tie_break how)
{
    struct sort_keys keys = { .check = check, .query = query, .end = &query->order_by };
    const struct expr *last_key = NULL;

    if (how == TIES_IMPOSSIBLE)
        return;
    for (; *keys.end != NULL; keys.end = &(*keys.end)->next)
        last_key = *keys.end;
    keys.direction = last_key != NULL ? last_key->flags & EXPR_DESCENDING : 0;
    if (how == TIES_BY_PRIMARY_KEYS) {
        if (is_single_table(query))
            follow_index(&keys, last_key);
        for (struct source *source = query->sources; source != NULL; source = source->next) {
            if (!is_determined(query->from, source))
                append_index(&keys, source, primary_key(check, source));
        }
        return;
    }
    /* Group keys go first: MariaDB and SQLite sort by them unasked, and their users expect it. */
    for (const struct expr *key = query->group_by; key != NULL && !query->distinct;
         key = key->next) {
        if (can_be_repeated(key))
            append_key(&keys, *key);
    }
    for (struct item *item = query->items; item != NULL && how == TIES_BY_OUTPUTS;
         item = item->next)
        append_key(&keys, (struct expr){ .kind = EXPR_ITEM, .item = item });
}
