/* keys.c: which indexes and foreign keys the agent sees, and which indexes must not be read. */
#include "plugin/compiler/steps.h"
#include "plugin/core/names.h"
#include "plugin/guard/table_guard.h"

static bool is_plain(const struct column_grant *column)
{
    return column != NULL && !column_is_concealed(column);
}

/* The catalog does not say what an expression or a partial index's condition reads. */
static bool is_visible(const struct compiler *compiler, const struct grant *grant,
                       const struct rg_index *index)
{
    if (!grant->hides_values)
        return true;
    for (size_t i = 0; i < index->part_count; i++) {
        if (!is_plain(grant_of_column(compiler, grant, index->parts[i].column)))
            return false;
    }
    return !index->partial;
}

/* The part by which the index sorts visible rows on something concealed, or NULL. */
static const struct rg_index_part *telling_part(const struct compiler *compiler,
                                                const struct grant *grant,
                                                const struct rg_index *index)
{
    if (!grant->hides_values || !index_orders_rows(index))
        return NULL;
    for (size_t i = 0; i < index->part_count; i++) {
        const struct column_grant *column =
            grant_of_column(compiler, grant, index->parts[i].column);
        if (!is_plain(column) && (column == NULL || !column->pinned))
            return &index->parts[i];
    }
    return NULL;
}

static bool is_named(const struct compiler *compiler, const struct rg_index *index,
                     const char *name)
{
    return name_equal(name_case_of_columns(&compiler->whole.catalog), text_of(index->name),
                      text_of(name));
}

static bool has_index(const struct compiler *compiler, const struct rg_table *table,
                      const char *name)
{
    for (size_t i = 0; i < table->index_count; i++) {
        if (is_named(compiler, &table->indexes[i], name))
            return true;
    }
    return false;
}

bool index_is_allowed(const struct compiler *compiler, const struct rg_table_rule *rule,
                      const struct rg_index *index)
{
    for (size_t i = 0; i < rule->allowed_index_count; i++) {
        if (is_named(compiler, index, rule->allowed_indexes[i].name))
            return true;
    }
    return false;
}

static void ignore_if_telling(struct compiler *compiler, struct grant *grant,
                              const struct rg_index *index)
{
    const struct rg_table *table = grant->stored->table;
    const struct rg_index_part *part = telling_part(compiler, grant, index);

    if (part == NULL || index_is_allowed(compiler, grant->rule, index))
        return;

    const char *column = part->column != NULL ? part->column : "an expression";
    if (index->primary) {
        report(compiler, RG_FINDING_NOTE, grant->rule->origin,
               "rows of %s.%s arrive in the order of its primary key, which holds %s",
               table->schema, table->name, column);
        return;
    }
    grant->guard->ignored.indexes[grant->guard->ignored.count++] = index;
    report(compiler, RG_FINDING_NOTE, grant->rule->origin,
           "index '%s' of %s.%s is ignored, as it would give away the order of %s; allow_indexes "
           "permits it",
           index->name, table->schema, table->name, column);
}

bool grant_indexes(struct compiler *compiler, struct grant *grant)
{
    const struct rg_table *table = grant->stored->table;
    struct arena *arena = &compiler->policy->arena;
    struct rg_index *visible = ARENA_ARRAY(arena, struct rg_index, table->index_count);

    grant->guard->ignored.indexes = ARENA_ARRAY(arena, const struct rg_index *, table->index_count);
    if (arena->failed)
        return false;
    for (size_t i = 0; i < grant->rule->allowed_index_count; i++) {
        const struct rg_name *allowed = &grant->rule->allowed_indexes[i];
        if (!table->is_view && !has_index(compiler, table, allowed->name))
            return report(compiler, RG_FINDING_MISSING, allowed->origin, "%s.%s has no index '%s'",
                          table->schema, table->name, allowed->name);
    }
    grant->visible->indexes = visible;
    for (size_t i = 0; i < table->index_count; i++) {
        if (is_visible(compiler, grant, &table->indexes[i]))
            visible[grant->visible->index_count++] = table->indexes[i];
        else
            ignore_if_telling(compiler, grant, &table->indexes[i]);
    }
    if (grant->visible->index_count < table->index_count)
        renumber_indexes(compiler, grant->visible);
    return true;
}

/* A join on the key must give the right rows, so its two sides are both plain or both hashed. */
static bool can_be_joined(const struct rg_column *left, const struct rg_column *right)
{
    return left != NULL && right != NULL && left->mask == right->mask &&
           (left->mask == RG_MASK_NONE || left->mask == RG_MASK_HASH);
}

/* The visible table that `key` refers to, or NULL if the key names anything hidden. */
static const struct rg_table *visible_target(const struct directory *directory,
                                             const struct directory_table *table,
                                             const struct rg_foreign_key *key)
{
    const struct directory_table *target = directory_find_table(
        directory, text_of(key->referenced_schema), text_of(key->referenced_table));

    if (target == NULL || target->table->is_view)
        return NULL;
    for (size_t i = 0; i < key->column_count; i++) {
        if (!can_be_joined(
                directory_find_column(directory, table, text_of(key->columns[i])),
                directory_find_column(directory, target, text_of(key->referenced_columns[i]))))
            return NULL;
    }
    return target->table;
}

static bool serves_key(const struct rg_index *index, const struct rg_foreign_key *key)
{
    for (size_t i = 0; i < key->column_count; i++) {
        if (i == index->part_count || !name_equal(NAME_FOLDED, text_of(index->parts[i].column),
                                                  text_of(key->referenced_columns[i])))
            return false;
    }
    return true;
}

/* The index that the key refers to, or a visible one that would do in place of a hidden one. */
static const char *shown_index_name(const struct rg_table *target, const struct rg_foreign_key *key)
{
    const char *name = NULL;

    for (size_t i = 0; i < target->index_count && key->referenced_index != NULL; i++) {
        const struct rg_index *index = &target->indexes[i];
        const char *stored = index->stored_name != NULL ? index->stored_name : index->name;
        if (strcmp(stored, key->referenced_index) == 0 || (name == NULL && serves_key(index, key)))
            name = index->name;
    }
    return name;
}

void grant_foreign_keys(struct compiler *compiler, const struct grant *grant)
{
    const struct directory *directory = &compiler->policy->directory;
    const struct rg_table *stored = grant->stored->table;
    struct directory_table *table = &directory->tables[grant->visible - directory->catalog.tables];
    struct rg_foreign_key *visible =
        ARENA_ARRAY(&compiler->policy->arena, struct rg_foreign_key, stored->foreign_key_count);

    grant->visible->foreign_keys = visible;
    for (size_t i = 0; i < stored->foreign_key_count && visible != NULL; i++) {
        struct rg_foreign_key key = stored->foreign_keys[i];
        const struct rg_table *target = visible_target(directory, table, &key);
        if (target == NULL) {
            table->hides_indexes |= rename_index_of_key(compiler, grant->visible, &key);
            continue;
        }
        key.referenced_index = shown_index_name(target, &key);
        visible[grant->visible->foreign_key_count++] = key;
    }
    if (grant->visible->foreign_key_count < stored->foreign_key_count)
        renumber_foreign_keys(compiler, grant->visible);
}
