/* items.c: finds select items by name, in constant time however long the list is. */
#include "plugin/bind/binder.h"

enum {
    LONGEST_UNINDEXED_LIST = 24,
    LONGEST_KEY = 256, /* names that differ only after this share a key */
};

struct listed_item {
    struct item *item;
    struct listed_item *next;
    struct listed_item *last; /* in the first of a list */
};

struct item_index {
    struct map by_name; /* of struct listed_item */
    struct item **by_position;
};

struct rg_text expr_column_name(const struct expr *expr)
{
    if (expr->kind == EXPR_NAME)
        return expr->name.column;
    if (expr->kind != EXPR_COLUMN)
        return (struct rg_text){ 0 };
    return expr->column.source->kind == SOURCE_TABLE
               ? expr->column.source->table->column_names[expr->column.index].text
               : expr->column.item->name;
}

static struct rg_text key_of(const struct binder *binder, struct rg_text name,
                             char folded[LONGEST_KEY])
{
    if (name.len > LONGEST_KEY)
        name.len = LONGEST_KEY;
    return name_fold(binder->column_case, name, folded);
}

static void list_item(struct binder *binder, struct map *index, struct rg_text name,
                      struct item *item)
{
    char folded[LONGEST_KEY];
    struct rg_text key = key_of(binder, name, folded);
    struct listed_item *first = map_get(index, key);

    if (name.data == NULL || (first != NULL && first->last->item == item))
        return;

    struct listed_item *listed = CHECK_NEW(binder->check, struct listed_item);
    if (listed == NULL)
        return;
    *listed = (struct listed_item){ .item = item, .last = listed };
    if (first != NULL) {
        first->last->next = listed;
        first->last = listed;
        return;
    }
    key = arena_text(index->arena, key);
    if (key.data == NULL || !map_put(index, key, listed))
        check_out_of_memory(binder->check);
}

static struct item_index *index_items(struct binder *binder, const struct query *query)
{
    struct item_index *index = CHECK_NEW(binder->check, struct item_index);
    struct item **by_position = check_alloc(binder->check, query->item_count * sizeof *by_position);

    if (index == NULL || by_position == NULL)
        return NULL;
    *index = (struct item_index){ { .arena = binder->check->arena }, by_position };
    for (struct item *item = query->items; item != NULL; item = item->next) {
        *by_position++ = item;
        list_item(binder, &index->by_name, item->label, item);
        list_item(binder, &index->by_name, item->name, item);
        list_item(binder, &index->by_name, item_column_name(item), item);
    }
    return index;
}

/* NULL for a short list. */
static const struct item_index *index_of(struct binder *binder, struct query *query)
{
    if (query->item_count > LONGEST_UNINDEXED_LIST && query->item_index == NULL)
        query->item_index = index_items(binder, query);
    return query->item_index;
}

struct item *item_at(struct binder *binder, struct query *query, size_t position)
{
    const struct item_index *index = index_of(binder, query);
    struct item *item = query->items;

    if (index != NULL)
        return index->by_position[position];
    for (; position > 0; position--)
        item = item->next;
    return item;
}

struct item_search search_items(struct binder *binder, struct query *query, struct rg_text name)
{
    const struct item_index *index = index_of(binder, query);
    char folded[LONGEST_KEY];

    if (index == NULL)
        return (struct item_search){ .unlisted = query->items };
    return (struct item_search){ .listed = map_get(&index->by_name, key_of(binder, name, folded)) };
}

struct item *next_item(struct binder *binder, struct item_search *search)
{
    struct item *item = search->unlisted;

    if (item != NULL) {
        search->unlisted = item->next;
    } else if (search->listed != NULL) {
        item = search->listed->item;
        search->listed = search->listed->next;
    }
    return count_step(binder) ? item : NULL;
}
