/* from.c: finds what each name in FROM stands for, and what it is printed as. */
#include "common/information_schema.h"
#include "common/utf8.h"
#include "plugin/bind/binder.h"
#include "plugin/bind/information.h"
#include "plugin/syntax/limits.h"

struct source *first_leaf(struct source *tree)
{
    while (tree->kind == SOURCE_JOIN)
        tree = tree->left;
    return tree;
}

struct source *leaf_after(struct source *tree)
{
    while (tree->kind == SOURCE_JOIN)
        tree = tree->right;
    return tree->next;
}

static bool keep_alias(struct binder *binder, struct rg_text alias)
{
    if (binder->alias_count == MOST_KEPT_ALIASES || !is_plain_name(alias))
        return false;
    for (size_t i = 0; i < binder->alias_count; i++) {
        if (name_equal(NAME_ASCII_FOLDED, binder->aliases[i], alias))
            return false;
    }
    binder->aliases[binder->alias_count++] = alias;
    return true;
}

/* Chains the leaves at `end`, and returns the new end. */
static struct source **list_leaves(struct binder *binder, struct query *query, struct source *tree,
                                   bool nullable, struct source **end)
{
    if (tree->kind == SOURCE_JOIN) {
        bool is_full = tree->join == JOIN_FULL;
        end = list_leaves(binder, query, tree->left,
                          nullable || is_full || tree->join == JOIN_RIGHT, end);
        return list_leaves(binder, query, tree->right,
                           nullable || is_full || tree->join == JOIN_LEFT, end);
    }
    if (tree->alias.data == NULL)
        tree->alias = tree->name;
    tree->has_plain_alias = keep_alias(binder, tree->alias);
    if (!tree->has_plain_alias)
        tree->name_id = ++binder->check->generated_names;
    tree->owner = query;
    tree->nullable = nullable;
    *end = tree;
    return &tree->next;
}

bool adopt_table(struct binder *binder, struct source *source, const struct directory_table *table)
{
    source->table = table;
    source->used = check_alloc(binder->check, table->table->column_count + 1);
    binder->check->reads_guarded |= table->guard != NULL;
    *binder->last_table = source;
    binder->last_table = &source->next_table;
    return source->used != NULL;
}

/* The servers also take the start of a name, if only one index has it. */
static NEVER_INLINE const char *find_index(struct binder *binder, const struct rg_table *table,
                                           struct rg_text wanted)
{
    const char *started = NULL;
    size_t started_count = 0;

    for (size_t i = 0; i < table->index_count; i++) {
        const struct rg_index *index = &table->indexes[i];
        bool is_sqlite_key = binder->dialect == RG_SQLITE && index->primary;
        struct rg_text name = text_of(is_sqlite_key ? index->sqlite_name : index->name);
        if (name.data == NULL || index->ignored || name.len < wanted.len ||
            !same_column_name(binder, (struct rg_text){ name.data, wanted.len }, wanted))
            continue;
        const char *stored_name = index->stored_name != NULL ? index->stored_name : name.data;
        if (name.len == wanted.len)
            return stored_name;
        started = stored_name;
        started_count++;
    }
    return started_count == 1 && binder->dialect != RG_SQLITE ? started : NULL;
}

static bool bind_hints(struct binder *binder, const struct source *source)
{
    const struct rg_table *table = source->table->table;

    for (const struct index_hint *hint = source->hints; hint != NULL; hint = hint->next) {
        for (struct item *index = hint->indexes; index != NULL; index = index->next) {
            const char *name = find_index(binder, table, index->label);
            if (name == NULL)
                return fail_invalid(binder, source->start, 1176, "table %s has no index '%.*s'",
                                    table->name, TEXT_ARGS(index->label));
            index->label = text_of(name);
        }
    }
    return true;
}

static const struct directory_table *find_table(struct binder *binder, const struct source *source)
{
    struct check *check = binder->check;
    struct rg_text schema = source->schema.data != NULL ? source->schema : binder->schema;

    if (information_schema_is_named(schema) && !check->trusted)
        return find_information_table(check, source->name);
    if (schema.data != NULL)
        return directory_find_table(check->directory, schema, source->name);

    const struct directory_table *table = directory_find_bare_table(check->directory, source->name);
    if (table != NULL && table->namesake != NULL) {
        check_fail(check, source->start, RG_AMBIGUOUS_NAME,
                   "table %s is in more than one schema, and none is selected", table->table->name);
        error_set_hint(check->error, "Write %s.%s or %s.%s.", table->namesake->table->schema,
                       table->table->name, table->table->schema, table->table->name);
        return NULL;
    }
    return table;
}

/* The partition that a row is in tells of the columns that define it. */
static bool is_wholly_visible(const struct binder *binder, const struct directory_table *table)
{
    return table->guard == NULL && !table->hides_columns && !binder->check->reads_metadata;
}

static bool bind_table(struct binder *binder, struct source *source)
{
    bool has_partitions = source->partitions != NULL;

    if (source->schema.data == NULL && !bind_cte_reference(binder, source))
        return false;
    if (source->kind == SOURCE_CTE)
        return !has_partitions ||
               fail_invalid(binder, source->start, 1747, "a CTE has no partitions");

    const struct directory_table *table = find_table(binder, source);
    if (table == NULL)
        return fail_no_table(binder, source);
    if (has_partitions && !is_wholly_visible(binder, table)) {
        check_fail(binder->check, source->start, RG_NOT_SUPPORTED,
                   "PARTITION is not supported on table %s", table->table->name);
        error_set_hint(binder->check->error, "Select the rows with WHERE.");
        return false;
    }
    return adopt_table(binder, source, table) && bind_hints(binder, source);
}

static NEVER_INLINE bool bind_derived(struct binder *binder, struct scope *scope,
                                      struct source *source)
{
    struct scope *outer = binder->dialect == RG_MARIADB ? NULL : scope->outer;

    if (!bind_inner_query(binder, source->lateral ? scope : outer, source->query) ||
        !expose_items(binder, source->query, source->names, source->start))
        return false;
    source->columns = source->query->items;
    return true;
}

static NEVER_INLINE bool bind_function(struct binder *binder, struct scope *scope,
                                       struct source *source)
{
    uint32_t count = 0;

    for (struct item *column = source->columns; column != NULL; column = column->next) {
        if (utf8_count(column->label) > LONGEST_COLUMN_NAME)
            return fail_invalid(binder, source->start, 1059,
                                "a column's name may have at most %d characters",
                                LONGEST_COLUMN_NAME);
        column->index = count++;
        column->name = column->label;
    }

    struct query columns = { .items = source->columns, .item_count = count };
    return binder->dialect == RG_SQLITE || (expose_items(binder, &columns, NULL, source->start) &&
                                            bind_expr(binder, scope, source->call));
}

static const char *schema_of(const struct source *source)
{
    return source->kind == SOURCE_TABLE && source->table != NULL ? source->table->table->schema
                                                                 : "";
}

/* Only an alias that was not kept can be a second one. */
static bool check_alias_is_new(struct binder *binder, const struct source *source)
{
    if (source->name_id == 0 || binder->dialect == RG_SQLITE)
        return true;
    for (const struct source *other = source->owner->sources; other != source;
         other = other->next) {
        if (name_equal(binder->table_case, other->alias, source->alias) &&
            strcmp(schema_of(other), schema_of(source)) == 0) {
            fail_invalid(binder, source->start, 1066, "two tables in FROM are both named '%.*s'",
                         TEXT_ARGS(source->alias));
            error_set_hint(binder->check->error, "Give each an alias of its own.");
            return false;
        }
    }
    return true;
}

/* Some leaves, chained to each other for a while in place of their neighbours. */
struct sight {
    size_t count;
    struct source *leaves[MAX_JOINED_TABLES];
    struct source *neighbours[MAX_JOINED_TABLES];
};

/* Lists the leaves that come before `viewer`, and returns whether it got there. The servers read a
 * RIGHT JOIN from its right side. */
static bool list_sight(struct sight *sight, struct source *tree, const struct source *viewer)
{
    if (tree->kind == SOURCE_JOIN) {
        bool is_right = tree->join == JOIN_RIGHT;
        return list_sight(sight, is_right ? tree->right : tree->left, viewer) ||
               list_sight(sight, is_right ? tree->left : tree->right, viewer);
    }
    if (tree != viewer)
        sight->leaves[sight->count++] = tree;
    return tree == viewer;
}

static bool looks_sideways(const struct source *tree)
{
    if (tree->kind == SOURCE_JOIN)
        return looks_sideways(tree->left) || looks_sideways(tree->right);
    return tree->lateral || tree->kind == SOURCE_FUNCTION;
}

/* LATERAL and table functions see the leaves that come before them. */
static bool bind_sideways(struct binder *binder, struct scope *scope, struct source *source)
{
    struct sight *sight = CHECK_NEW(binder->check, struct sight);

    if (sight == NULL)
        return false;
    list_sight(sight, scope->query->from, source);
    scope->clause = CLAUSE_FROM;
    scope->first = scope->end = NULL;
    for (size_t i = sight->count; i-- > 0;) {
        sight->neighbours[i] = sight->leaves[i]->next;
        sight->leaves[i]->next = scope->first;
        scope->first = sight->leaves[i];
    }

    bool bound = source->kind == SOURCE_DERIVED ? bind_derived(binder, scope, source)
                                                : bind_function(binder, scope, source);
    for (size_t i = 0; i < sight->count; i++)
        sight->leaves[i]->next = sight->neighbours[i];
    return bound;
}

static bool bind_leaf(struct binder *binder, struct scope *scope, struct source *source)
{
    bool bound = source->kind == SOURCE_TABLE ? bind_table(binder, source)
                 : looks_sideways(source)     ? bind_sideways(binder, scope, source)
                                              : bind_derived(binder, scope, source);

    return bound && count_references(binder, 1, source->start) &&
           check_alias_is_new(binder, source);
}

/* To SQLite a join in parentheses, after the first table, is a subquery. It sees no alias, and no
 * column that a later join merges. */
static bool bind_nested_conditions(struct binder *binder, const struct scope *scope,
                                   struct source *tree)
{
    struct scope nested = *scope;

    binder->has_nests = true;
    nested.first = first_leaf(tree);
    nested.end = leaf_after(tree);
    return bind_late_conditions(binder, &nested, tree);
}

static bool bind_tree(struct binder *binder, struct scope *scope, struct source *tree)
{
    if (tree->kind != SOURCE_JOIN)
        return bind_leaf(binder, scope, tree);

    bool is_sqlite = binder->dialect == RG_SQLITE;
    bool right_first = tree->join == JOIN_RIGHT && !is_sqlite && looks_sideways(tree->left);
    if (!bind_tree(binder, scope, right_first ? tree->right : tree->left) ||
        !bind_tree(binder, scope, right_first ? tree->left : tree->right))
        return false;
    if (is_sqlite && tree->right->kind == SOURCE_JOIN &&
        !bind_nested_conditions(binder, scope, tree->right))
        return false;
    if (merges_columns(tree))
        return merge_columns(binder, tree);
    if (tree->on == NULL || is_sqlite)
        return true;
    scope->clause = CLAUSE_ON;
    scope->first = first_leaf(tree);
    scope->end = leaf_after(tree);
    return bind_expr(binder, scope, tree->on);
}

bool bind_from(struct binder *binder, struct scope *scope)
{
    struct query *query = scope->query;

    list_leaves(binder, query, query->from, false, &query->sources);

    bool bound = bind_tree(binder, scope, query->from);
    scope->first = query->sources;
    scope->end = NULL;
    return bound;
}

bool bind_late_conditions(struct binder *binder, struct scope *scope, struct source *tree)
{
    scope->clause = CLAUSE_FROM;
    if (tree->kind != SOURCE_JOIN)
        return tree->kind != SOURCE_FUNCTION || bind_expr(binder, scope, tree->call);
    if (!bind_late_conditions(binder, scope, tree->left) ||
        (tree->right->kind != SOURCE_JOIN && !bind_late_conditions(binder, scope, tree->right)))
        return false;
    scope->clause = scope->first == scope->query->sources ? CLAUSE_ON : CLAUSE_FROM;
    return tree->on == NULL || merges_columns(tree) || bind_expr(binder, scope, tree->on);
}
