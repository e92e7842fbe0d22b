/* plugin.c: the one symbol that the library exports. */
#include <readgate/plugin.h>

#include "plugin/compiler/compiler.h"
#include "plugin/metadata/metadata.h"
#include "plugin/statement.h"

/* What a workspace keeps of each buffer after a larger statement. */
enum {
    KEPT_BUFFER_BYTES = 64 * 1024
};

static size_t workspace_size(const struct rg_workspace *workspace)
{
    return sizeof *workspace + arena_size(&workspace->arena) + workspace->tokens.capacity +
           workspace->sql.capacity + workspace->shown_sql.capacity;
}

static bool check_text(struct check *check)
{
    struct parser parser;

    if (!parser_start(&parser, check) || !metadata_choose_dialect(&parser))
        return false;
    if (!check_statement(&parser))
        advise_on_look_alikes(&parser);
    return !check->failed;
}

static const struct rg_statement *check_request(const struct rg_policy *policy,
                                                const struct rg_request *request,
                                                struct rg_workspace *workspace,
                                                struct rg_error *error)
{
    arena_reset(&workspace->arena);
    buffer_recycle(&workspace->sql, KEPT_BUFFER_BYTES);
    buffer_recycle(&workspace->shown_sql, KEPT_BUFFER_BYTES);

    struct check check = {
        .policy = policy,
        .request = request,
        .directory = &policy->directory,
        .workspace = workspace,
        .arena = &workspace->arena,
        .error = error,
        .statement = ARENA_NEW(&workspace->arena, struct rg_statement),
        .dialect = policy->directory.catalog.flavor,
    };
    bool approved = check.statement != NULL && check_text(&check);

    if (workspace->arena.failed)
        approved = error_out_of_memory(error);
    buffer_recycle(&workspace->tokens, KEPT_BUFFER_BYTES);
    return approved && !check.failed ? check.statement : NULL;
}

__attribute__((visibility("default"))) const struct rg_plugin readgate_plugin = {
    .abi_version = RG_ABI_VERSION,
    .policy_new = policy_new,
    .policy_free = policy_free,
    .policy_catalog = policy_catalog,
    .policy_admits = policy_admits,
    .workspace_new = workspace_new,
    .workspace_free = workspace_free,
    .workspace_size = workspace_size,
    .check = check_request,
};
