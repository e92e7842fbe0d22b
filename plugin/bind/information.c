#include "plugin/bind/information.h"

#include "common/information_schema.h"
#include "plugin/core/policy.h"

bool allows_metadata(struct check *check)
{
    return check->policy->role->profile != RG_PROFILE_STRICT ||
           check_fail(check, NO_OFFSET, RG_REFUSED,
                      "only SELECT statements allowed: the strict profile has no SHOW, DESCRIBE or "
                      "information_schema");
}

const struct directory_table *enter_table(struct check *check, const struct rg_table *table)
{
    struct rg_schema *schema = CHECK_NEW(check, struct rg_schema);
    struct rg_catalog catalog = check->directory->catalog;
    struct directory directory;

    if (schema == NULL)
        return NULL;
    schema->name = table->schema;
    catalog.schemas = schema;
    catalog.schema_count = 1;
    catalog.tables = table;
    catalog.table_count = 1;
    if (table == NULL || !directory_init(&directory, &catalog, check->arena)) {
        check_out_of_memory(check);
        return NULL;
    }
    return directory.tables;
}

const struct directory_table *find_information_table(struct check *check, struct rg_text name)
{
    const struct information_table *table = information_find_table(name);

    if (!allows_metadata(check) || table == NULL)
        return NULL;

    const struct rg_table *described =
        information_describe(table, &check->directory->catalog, check->arena);
    if (described == NULL) {
        check_out_of_memory(check);
        return NULL;
    }
    check->reads_metadata = true;
    return enter_table(check, described);
}
