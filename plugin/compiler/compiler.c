#include "plugin/compiler/compiler.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/utf8.h"
#include "plugin/compiler/server_view.h"
#include "plugin/guard/table_guard.h"
#include "plugin/vocabulary/vocabulary.h"

enum {
    LONGEST_FINDING = 1024
};

/* The visible catalog while it is gathered. */
struct draft {
    struct rg_table *tables;
    struct guard *guards; /* one for each table */
    size_t table_count;
    struct grant *grants;
    size_t grant_count;
};

bool report(struct compiler *compiler, enum rg_finding kind, rg_origin origin, const char *format,
            ...)
{
    char message[LONGEST_FINDING];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    message[utf8_valid_prefix(text_of(message))] = '\0';
    compiler->failed |= kind == RG_FINDING_ERROR;
    compiler->findings->report(compiler->findings->context, kind, origin, message);
    return false;
}

static bool find_table(struct compiler *compiler, struct grant *grant)
{
    const struct rg_table_rule *rule = grant->rule;

    grant->stored =
        directory_find_table(&compiler->whole, text_of(rule->schema), text_of(rule->table));
    if (grant->stored == NULL)
        return report(compiler, RG_FINDING_MISSING, rule->origin, "there is no table %s.%s",
                      rule->schema, rule->table);

    const struct rg_table *stored = grant->stored->table;
    *grant->visible = (struct rg_table){
        .schema = stored->schema,
        .name = stored->name,
        .engine = stored->engine,
        .collation = stored->collation,
        .comment = stored->comment,
        .is_view = stored->is_view,
    };
    *grant->guard = (struct guard){ .stored = stored };
    return true;
}

static bool grant_table(struct compiler *compiler, struct grant *grant)
{
    bool granted = find_table(compiler, grant) && grant_columns(compiler, grant);

    if (granted && grant->stored->table->is_view)
        guard_server_view(compiler, grant);
    if (grant->rule->filter != NULL)
        granted = grant_filter(compiler, grant, granted);
    return granted && grant_indexes(compiler, grant);
}

static void gather_tables(struct compiler *compiler, struct draft *draft)
{
    const struct rg_role *role = compiler->policy->role;

    for (size_t i = 0; i < role->table_count; i++) {
        struct grant *grant = &draft->grants[draft->grant_count];
        *grant = (struct grant){
            .rule = &role->tables[i],
            .visible = &draft->tables[draft->table_count],
            .guard = &draft->guards[draft->table_count],
        };
        if (grant_table(compiler, grant)) {
            draft->grant_count++;
            draft->table_count++;
        }
    }
    for (size_t i = 0; i < role->view_count; i++) {
        if (compile_view(compiler, &role->views[i], &draft->tables[draft->table_count],
                         &draft->guards[draft->table_count]))
            draft->table_count++;
    }
}

/* A schema is visible if it holds something visible. */
static bool gather_schemas(struct compiler *compiler, struct rg_catalog *catalog)
{
    struct map seen = { .arena = &compiler->scratch };
    struct rg_schema *schemas = NULL;

    for (size_t i = 0; i < catalog->table_count; i++) {
        const char *name = catalog->tables[i].schema;
        const struct rg_schema *stored = directory_find_schema(&compiler->whole, text_of(name));
        struct rg_schema schema = stored != NULL ? *stored : (struct rg_schema){ .name = name };
        if (map_get(&seen, text_of(schema.name)) != NULL)
            continue;
        schemas =
            arena_extend(&compiler->policy->arena, schemas, catalog->schema_count, sizeof *schemas);
        if (schemas == NULL || !map_put(&seen, text_of(schema.name), schemas))
            return false;
        schemas[catalog->schema_count++] = schema;
    }
    catalog->schemas = schemas;
    return true;
}

static bool publish(struct compiler *compiler, const struct draft *draft)
{
    struct rg_policy *policy = compiler->policy;
    const struct rg_catalog *whole = &compiler->whole.catalog;
    struct rg_catalog visible = {
        .flavor = whole->flavor,
        .version = whole->version,
        .version_text = whole->version_text,
        .lower_case_table_names = whole->lower_case_table_names,
        .tables = draft->tables,
        .table_count = draft->table_count,
        .collations = whole->collations,
        .collation_count = whole->collation_count,
    };

    if (!gather_schemas(compiler, &visible) ||
        !directory_init(&policy->directory, &visible, &policy->arena))
        return false;
    for (size_t i = 0; i < draft->table_count; i++) {
        struct directory_table *entry = &policy->directory.tables[i];
        const struct guard *guard = &draft->guards[i];
        if (guard_hides_rows(guard) || guard->computes_hidden || guard->ignored.count > 0)
            entry->guard = guard;
        if (guard->stored != NULL) {
            entry->hides_columns = entry->table->column_count < guard->stored->column_count;
            entry->hides_indexes = entry->table->index_count < guard->stored->index_count;
        }
    }
    for (size_t i = 0; i < draft->grant_count; i++)
        grant_foreign_keys(compiler, &draft->grants[i]);
    return true;
}

/* False if out of memory. */
static bool compile(struct compiler *compiler, const struct rg_catalog *catalog)
{
    struct arena *arena = &compiler->policy->arena;
    const struct rg_role *role = compiler->policy->role;
    struct vocabulary *vocabulary = ARENA_NEW(arena, struct vocabulary);
    struct draft draft = {
        .tables = ARENA_ARRAY(arena, struct rg_table, role->table_count + role->view_count),
        .guards = ARENA_ARRAY(arena, struct guard, role->table_count + role->view_count),
        .grants = ARENA_ARRAY(&compiler->scratch, struct grant, role->table_count),
    };

    if (arena->failed || compiler->workspace == NULL ||
        !directory_init(&compiler->whole, catalog, &compiler->scratch))
        return false;
    compiler->policy->vocabulary = vocabulary;
    compiler->failed = !vocabulary_init(vocabulary, role, compiler->findings);
    check_rules(compiler);
    gather_tables(compiler, &draft);
    return publish(compiler, &draft) && !arena->failed && !compiler->scratch.failed;
}

struct rg_policy *policy_new(const struct rg_role *role, const struct rg_catalog *catalog,
                             const struct rg_findings *findings)
{
    struct compiler compiler = { .policy = calloc(1, sizeof(struct rg_policy)),
                                 .findings = findings,
                                 .workspace = workspace_new() };

    if (compiler.policy != NULL)
        compiler.policy->role = role;
    if (compiler.policy == NULL || !compile(&compiler, catalog))
        report(&compiler, RG_FINDING_ERROR, role->origin, "out of memory");
    arena_free(&compiler.scratch);
    workspace_free(compiler.workspace);
    if (!compiler.failed)
        return compiler.policy;
    policy_free(compiler.policy);
    return NULL;
}

void policy_free(struct rg_policy *policy)
{
    if (policy != NULL)
        arena_free(&policy->arena);
    free(policy);
}

const struct rg_catalog *policy_catalog(const struct rg_policy *policy)
{
    return &policy->directory.catalog;
}
