#include "proxy/catalog/excerpt.h"

#include "common/buffer.h"
#include "proxy/catalog/catalog.h"

struct indexed_table {
    const struct rg_table *table;
    struct indexed_table *next;
};

bool table_index_init(struct table_index *index, const struct rg_catalog *catalog)
{
    *index = (struct table_index){ .catalog = catalog, .by_word.arena = &index->arena };

    struct indexed_table *entries =
        ARENA_ARRAY(&index->arena, struct indexed_table, catalog->table_count);
    for (size_t i = 0; !index->arena.failed && i < catalog->table_count; i++) {
        char folded[MAX_WORD_BYTES];
        struct rg_text word = scope_word(catalog->tables[i].name, folded);

        entries[i].table = &catalog->tables[i];
        if (word.data == NULL) {
            entries[i].next = index->unworded;
            index->unworded = &entries[i];
            continue;
        }
        entries[i].next = map_get(&index->by_word, word);
        word = arena_text(&index->arena, word);
        if (word.data == NULL || !map_put(&index->by_word, word, &entries[i]))
            return false;
    }
    return !index->arena.failed;
}

void table_index_free(struct table_index *index)
{
    arena_free(&index->arena);
}

static void gather(struct buffer *tables, const struct scope *scope,
                   const struct indexed_table *entry)
{
    for (; entry != NULL; entry = entry->next) {
        if (scope_has_schema(scope, entry->table->schema))
            buffer_append(tables, entry->table, sizeof *entry->table);
    }
}

/* The tables that the scope names, those that their views read, and so on. */
static bool gather_all(struct buffer *tables, struct scope *scope, const struct table_index *index)
{
    size_t known = 0;

    do {
        const char *word = NULL;
        size_t cursor = 0;

        known = scope->words.count;
        buffer_clear(tables);
        gather(tables, scope, index->unworded);
        while ((word = map_next(&scope->words, &cursor)) != NULL)
            gather(tables, scope, map_get(&index->by_word, text_of(word)));
        for (size_t at = 0; !tables->failed && at < tables->len; at += sizeof(struct rg_table)) {
            struct rg_table table;
            memcpy(&table, tables->data + at, sizeof table);
            if (!scope_add_words(scope, table.definition))
                return false;
        }
    } while (scope->words.count > known);
    return !tables->failed;
}

const struct rg_catalog *catalog_excerpt(const struct table_index *index,
                                         const struct rg_role *role, struct arena *arena)
{
    struct rg_catalog *excerpt = ARENA_NEW(arena, struct rg_catalog);
    struct scope scope = { 0 };
    struct buffer tables = { 0 };
    bool complete =
        excerpt != NULL && scope_add_role(&scope, role) && gather_all(&tables, &scope, index);

    struct rg_table *kept = arena_alloc(arena, tables.len);
    complete = complete && kept != NULL;
    if (complete) {
        *excerpt = *index->catalog;
        excerpt->tables = memcpy(kept, buffer_text(&tables).data, tables.len);
        excerpt->table_count = tables.len / sizeof *kept;
        sort_tables(kept, excerpt->table_count);
    }
    buffer_free(&tables);
    scope_free(&scope);
    return complete ? excerpt : NULL;
}
