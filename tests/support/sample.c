#include "tests/support/sample.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static void *allocated(void *memory)
{
    if (memory == NULL)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

static size_t count_of(const char *text, char separator)
{
    size_t count = 1;

    for (; *text != '\0'; text++)
        count += *text == separator;
    return count;
}

static struct rg_column column_of(const char *name, const char *type)
{
    bool is_text = strstr(type, "char") != NULL || strstr(type, "text") != NULL;

    return (struct rg_column){
        .name = name,
        .data_type = type,
        .column_type = type,
        .charset = is_text ? "utf8mb4" : NULL,
        .collation = is_text ? "utf8mb4_general_ci" : NULL,
        .extra = "",
        .comment = "",
        .character_length = is_text ? 100 : -1,
        .octet_length = is_text ? 400 : -1,
        .numeric_precision = is_text ? -1 : 10,
        .numeric_scale = is_text ? -1 : 0,
        .datetime_precision = -1,
        .nullable = true,
    };
}

static void add_primary_key(struct arena *arena, struct rg_table *table)
{
    struct rg_index *key = allocated(ARENA_NEW(arena, struct rg_index));
    struct rg_index_part *part = allocated(ARENA_NEW(arena, struct rg_index_part));

    part->column = table->columns[0].name;
    *key = (struct rg_index){ .name = "PRIMARY",
                              .type = "BTREE",
                              .parts = part,
                              .part_count = 1,
                              .unique = true,
                              .primary = true };
    table->indexes = key;
    table->index_count = 1;
}

static void read_table(struct arena *arena, char *line, struct rg_table *table,
                       struct rg_table_rule *rule)
{
    size_t most = count_of(line, ' ');
    struct rg_column *columns = allocated(ARENA_ARRAY(arena, struct rg_column, most));
    struct rg_name *names = allocated(ARENA_ARRAY(arena, struct rg_name, most));
    struct rg_mask_rule *masks = allocated(ARENA_ARRAY(arena, struct rg_mask_rule, most));

    *table = (struct rg_table){ .engine = "InnoDB", .comment = "", .columns = columns };
    *rule = (struct rg_table_rule){ .columns = names, .masks = masks };
    table->schema = rule->schema = strsep(&line, " ");
    table->name = rule->table = strsep(&line, " ");
    for (char *word; (word = strsep(&line, " ")) != NULL && strcmp(word, "WHERE") != 0;) {
        const char *name = strsep(&word, ":");

        names[rule->column_count++].name = name;
        columns[table->column_count++] = column_of(name, strsep(&word, ":"));
        if (word != NULL)
            masks[rule->mask_count++] = (struct rg_mask_rule){
                .column = name, .kind = strcmp(word, "hash") == 0 ? RG_MASK_HASH : RG_MASK_EMAIL
            };
    }
    rule->filter = line;
    add_primary_key(arena, table);
}

static void keep_finding(void *context, enum rg_finding kind, rg_origin origin, const char *message)
{
    struct sample *sample = context;

    (void)origin;
    if (kind != RG_FINDING_NOTE)
        snprintf(sample->finding, sizeof sample->finding, "%s", message);
}

static bool read_variable(void *context, struct rg_text name, bool global, struct rg_value *value)
{
    (void)context;
    (void)global;
    *value = (struct rg_value){ RG_VALUE_TEXT, TEXT("a 'value'") };
    return name.len > 1;
}

static bool read_user_variable(void *context, struct rg_text name, struct rg_value *value)
{
    return read_variable(context, name, false, value);
}

bool sample_open(struct sample *sample, const char *tables)
{
    static const struct rg_identity identity = { .agent = "agent" };
    static const struct rg_session session = { .variable = read_variable,
                                               .user_variable = read_user_variable,
                                               .user = "agent@localhost" };
    struct rg_findings findings = { sample, keep_finding };
    struct arena *arena = &sample->arena;
    size_t most = count_of(tables, '\n');
    struct rg_table *stored = allocated(ARENA_ARRAY(arena, struct rg_table, most));
    struct rg_table_rule *rules = allocated(ARENA_ARRAY(arena, struct rg_table_rule, most));
    struct rg_schema *schemas = allocated(ARENA_ARRAY(arena, struct rg_schema, most));
    char *lines = allocated(arena_string(arena, text_of(tables)));
    size_t count = 0;

    for (char *line; (line = strsep(&lines, "\n")) != NULL && *line != '\0'; count++)
        read_table(arena, line, &stored[count], &rules[count]);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(stored[i].schema, stored[i - 1].schema) != 0)
            schemas[sample->catalog.schema_count++].name = stored[i].schema;
    }
    sample->catalog.schemas = schemas;
    sample->catalog.version_text = "1.0.0";
    sample->catalog.tables = stored;
    sample->catalog.table_count = sample->role.table_count = count;
    sample->role.tables = rules;
    sample->role.name = "reader";
    sample->role.mask_key = "a key that is only for the tests";
    sample->request = (struct rg_request){ .identity = &identity,
                                           .schema = stored->schema,
                                           .session = &session,
                                           .max_rows = 100,
                                           .select_limit = RG_NO_LIMIT,
                                           .allow_parameters = true };
    sample->workspace = allocated(readgate_plugin.workspace_new());
    sample->policy = readgate_plugin.policy_new(&sample->role, &sample->catalog, &findings);
    return sample->policy != NULL;
}

void sample_close(struct sample *sample)
{
    readgate_plugin.workspace_free(sample->workspace);
    readgate_plugin.policy_free(sample->policy);
    arena_free(&sample->arena);
}

const struct rg_statement *sample_check(struct sample *sample, struct rg_text sql)
{
    sample->request.sql = sql;
    return readgate_plugin.check(sample->policy, &sample->request, sample->workspace,
                                 &sample->error);
}
