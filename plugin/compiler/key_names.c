/*
 * key_names.c: the names that a database makes up for keys, as they would be without the hidden
 * ones. A lone orders_ibfk_2 would tell that there is an orders_ibfk_1.
 */
#include "plugin/compiler/steps.h"

#define SQLITE_INDEX_PREFIX "sqlite_autoindex_"

/* A series is its stem and a number. The first of an index's series is the bare column. */
struct series {
    const char *stem;
    const char *first; /* or NULL */
};

/* 0 if the name is not of the series. */
static uint64_t number_in(struct series series, const char *name)
{
    uint64_t number;

    if (series.stem == NULL || name == NULL)
        return 0;
    if (series.first != NULL && strcmp(name, series.first) == 0)
        return 1;

    size_t len = strlen(series.stem);
    bool is_numbered = strncmp(name, series.stem, len) == 0 && name[len] != '0' &&
                       text_to_uint(text_of(name + len), &number);
    return is_numbered ? number : 0;
}

/* The name of `names[own]` if the series had only those of `names`. */
static const char *renumbered(struct compiler *compiler, struct series series,
                              const char *const *names, size_t count, size_t own)
{
    uint64_t number = number_in(series, names[own]);
    size_t rank = 1;

    for (size_t i = 0; i < count && number > 0; i++) {
        uint64_t other = number_in(series, names[i]);
        rank += other > 0 && other < number;
    }
    if (number <= rank)
        return names[own];
    if (rank == 1 && series.first != NULL)
        return series.first;

    const char *name = arena_printf(&compiler->policy->arena, "%s%zu", series.stem, rank);
    return name != NULL ? name : names[own];
}

/* The name that a hint takes. */
static const char **name_of(struct rg_index *index)
{
    return index->sqlite_name != NULL ? &index->sqlite_name : &index->name;
}

static void rename_index(struct rg_index *index, const char *name)
{
    if (name == *name_of(index))
        return;
    if (index->stored_name == NULL)
        index->stored_name = *name_of(index);
    *name_of(index) = name;
}

static struct series series_of(struct compiler *compiler, const struct rg_table *table,
                               const struct rg_index *index)
{
    struct arena *scratch = &compiler->scratch;
    const char *column = index->part_count > 0 ? index->parts[0].column : NULL;

    if (compiler->whole.catalog.flavor == RG_SQLITE)
        return (struct series){ arena_printf(scratch, SQLITE_INDEX_PREFIX "%s_", table->name),
                                NULL };
    return (struct series){ column != NULL ? arena_printf(scratch, "%s_", column) : NULL, column };
}

void renumber_indexes(struct compiler *compiler, struct rg_table *visible)
{
    struct rg_index *indexes = (struct rg_index *)visible->indexes;
    size_t count = visible->index_count;
    const char **names = ARENA_ARRAY(&compiler->scratch, const char *, count);

    for (size_t i = 0; i < count && names != NULL; i++)
        names[i] = *name_of(&indexes[i]);
    for (size_t i = 0; i < count && names != NULL; i++) {
        struct series series = series_of(compiler, visible, &indexes[i]);
        rename_index(&indexes[i], renumbered(compiler, series, names, count, i));
    }
}

void renumber_foreign_keys(struct compiler *compiler, struct rg_table *visible)
{
    struct rg_foreign_key *keys = (struct rg_foreign_key *)visible->foreign_keys;
    size_t count = visible->foreign_key_count;
    const char **names = ARENA_ARRAY(&compiler->scratch, const char *, count);
    const char *stem = arena_printf(&compiler->scratch, "%s_ibfk_", visible->name);

    for (size_t i = 0; i < count && names != NULL; i++)
        names[i] = keys[i].name;
    for (size_t i = 0; i < count && names != NULL; i++) {
        /* Newer MariaDB uses the number alone. */
        struct series series = { names[i][0] >= '1' && names[i][0] <= '9' ? "" : stem, NULL };
        keys[i].name = renumbered(compiler, series, names, count, i);
    }
}

static struct rg_index *index_named(const struct rg_table *table, const char *name)
{
    for (size_t i = 0; i < table->index_count; i++) {
        if (text_equal_ignoring_case(text_of(table->indexes[i].name), text_of(name)))
            return (struct rg_index *)&table->indexes[i];
    }
    return NULL;
}

bool rename_index_of_key(struct compiler *compiler, struct rg_table *visible,
                         const struct rg_foreign_key *key)
{
    struct rg_index *index = index_named(visible, key->name);
    const char *column = index != NULL && !index->primary ? index->parts[0].column : NULL;
    const char *name = column;

    for (size_t number = 2; name != NULL && index_named(visible, name) != NULL; number++)
        name = arena_printf(&compiler->policy->arena, "%s_%zu", column, number);
    if (name != NULL)
        rename_index(index, name);
    return name != NULL;
}
