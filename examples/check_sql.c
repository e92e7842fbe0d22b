/*
 * Checks SQL with readgate's plugin, and no gateway or database.
 *
 *     cc -o check_sql check_sql.c
 *     ./check_sql /usr/lib/readgate/readgate_policy.so "SELECT * FROM orders"
 */
#include <dlfcn.h>
#include <readgate/plugin.h>
#include <stdio.h>
#include <string.h>

/* A real host reads this from information_schema. */
static const struct rg_column columns[] = {
    { .name = "id", .data_type = "int", .column_type = "int" },
    { .name = "total", .data_type = "int", .column_type = "int" },
    { .name = "owner", .data_type = "varchar", .column_type = "varchar(40)" },
};
static const struct rg_schema schema = { .name = "shop" };
static const struct rg_table table = {
    .schema = "shop", .name = "orders", .columns = columns, .column_count = 3
};
static const struct rg_catalog catalog = {
    .flavor = RG_MARIADB,
    .version = 101100,
    .schemas = &schema,
    .schema_count = 1,
    .tables = &table,
    .table_count = 1,
};

/* Each agent sees two columns of its own orders. */
static const struct rg_name visible[] = { { .name = "id" }, { .name = "total" } };
static const struct rg_table_rule rule = {
    .schema = "shop",
    .table = "orders",
    .columns = visible,
    .column_count = 2,
    .filter = "owner = :agent",
};
static const struct rg_role role = { .name = "support", .tables = &rule, .table_count = 1 };

static void print_finding(void *context, enum rg_finding kind, rg_origin origin,
                          const char *message)
{
    (void)context;
    (void)origin;
    if (kind != RG_FINDING_NOTE)
        fprintf(stderr, "%s\n", message);
}

static bool check(const struct rg_plugin *plugin, const struct rg_policy *policy,
                  struct rg_workspace *workspace, const char *sql)
{
    struct rg_identity identity = { .agent = "alice" };
    struct rg_request request = {
        .sql = { sql, strlen(sql) },
        .identity = &identity,
        .max_rows = 100,
        .select_limit = RG_NO_LIMIT,
    };
    struct rg_error error;
    const struct rg_statement *statement = plugin->check(policy, &request, workspace, &error);

    if (statement == NULL) {
        printf("error %u at character %zu: %s\n%s\n", error.number, error.position, error.message,
               error.hint);
        return false;
    }
    if (statement->kind != RG_KIND_QUERY) {
        puts("this host runs only queries");
        return false;
    }
    printf("%.*s\n", (int)statement->shown_sql.len, statement->shown_sql.data);
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s PLUGIN SQL\n", argv[0]);
        return 2;
    }

    void *library = dlopen(argv[1], RTLD_NOW);
    const struct rg_plugin *plugin = library != NULL ? dlsym(library, RG_PLUGIN_SYMBOL) : NULL;
    if (plugin == NULL || plugin->abi_version != RG_ABI_VERSION) {
        fprintf(stderr, "%s\n", plugin == NULL ? dlerror() : "the plugin has another ABI version");
        return 2;
    }

    struct rg_findings findings = { .report = print_finding };
    struct rg_policy *policy = plugin->policy_new(&role, &catalog, &findings);
    struct rg_workspace *workspace = plugin->workspace_new();
    bool approved =
        policy != NULL && workspace != NULL && check(plugin, policy, workspace, argv[2]);

    plugin->workspace_free(workspace);
    plugin->policy_free(policy);
    dlclose(library);
    return approved ? 0 : 1;
}
