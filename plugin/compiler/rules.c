/* rules.c: what is wrong with a role whatever the catalog holds. */
#include "plugin/compiler/steps.h"
#include "plugin/core/names.h"

static bool is_system_table(enum rg_flavor flavor, const char *schema, const char *table)
{
    static const char *const system_schemas[] = { "information_schema", "mysql",
                                                  "performance_schema", "sys" };
    const struct rg_text prefix = TEXT("sqlite_");

    if (flavor == RG_SQLITE && strlen(table) >= prefix.len &&
        text_equal_ignoring_case((struct rg_text){ table, prefix.len }, prefix))
        return true;
    for (size_t i = 0; i < COUNT_OF(system_schemas); i++) {
        if (text_equal_ignoring_case(text_of(schema), text_of(system_schemas[i])))
            return true;
    }
    return false;
}

/* `taken` holds the names of the rules so far. */
static void check_name(struct compiler *compiler, struct map *taken, const char *schema,
                       const char *table, rg_origin origin)
{
    const struct rg_catalog *catalog = &compiler->whole.catalog;
    char *key = arena_printf(&compiler->scratch, "%zu %s%s", strlen(schema), schema, table);

    if (is_system_table(catalog->flavor, schema, table))
        report(compiler, RG_FINDING_ERROR, origin,
               "%s.%s belongs to the database itself and cannot be granted", schema, table);
    if (key == NULL)
        return;

    struct rg_text folded = name_fold(name_case_of_tables(catalog), text_of(key), key);
    if (map_get(taken, folded) != NULL || !map_put(taken, folded, key))
        report(compiler, RG_FINDING_ERROR, origin, "%s.%s appears twice in role '%s'", schema,
               table, compiler->policy->role->name);
}

static void check_mask(struct compiler *compiler, const struct rg_table_rule *rule, size_t index)
{
    const struct rg_mask_rule *mask = &rule->masks[index];
    const char *key = compiler->policy->role->mask_key;
    enum name_case name_case = name_case_of_columns(&compiler->whole.catalog);
    bool listed = false;

    for (size_t i = 0; i < rule->column_count && !listed; i++)
        listed = name_equal(name_case, text_of(rule->columns[i].name), text_of(mask->column));
    if (!listed)
        report(compiler, RG_FINDING_ERROR, mask->origin,
               "the mask names '%s', which is not among the columns of %s.%s", mask->column,
               rule->schema, rule->table);
    for (size_t i = 0; i < index; i++) {
        if (name_equal(name_case, text_of(rule->masks[i].column), text_of(mask->column)))
            report(compiler, RG_FINDING_ERROR, mask->origin, "column '%s' of %s.%s has two masks",
                   mask->column, rule->schema, rule->table);
    }
    if (mask->kind == RG_MASK_HASH && (key == NULL || key[0] == '\0'))
        report(compiler, RG_FINDING_ERROR, mask->origin,
               "the hash mask on '%s' needs a key: set mask_key_env", mask->column);
}

void check_rules(struct compiler *compiler)
{
    const struct rg_role *role = compiler->policy->role;
    struct map taken = { .arena = &compiler->scratch };

    for (size_t i = 0; i < role->table_count; i++) {
        const struct rg_table_rule *rule = &role->tables[i];
        check_name(compiler, &taken, rule->schema, rule->table, rule->origin);
        if (rule->column_count == 0)
            report(compiler, RG_FINDING_ERROR, rule->origin, "%s.%s lists no columns", rule->schema,
                   rule->table);
        for (size_t mask = 0; mask < rule->mask_count; mask++)
            check_mask(compiler, rule, mask);
    }
    for (size_t i = 0; i < role->view_count; i++) {
        const struct rg_view_rule *rule = &role->views[i];
        check_name(compiler, &taken, rule->schema, rule->view, rule->origin);
    }
}
