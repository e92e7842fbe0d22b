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
    int64_t octets = strcmp(type, "longtext") == 0 ? UINT32_MAX : 400;

    return (struct rg_column){
        .name = name,
        .data_type = strcmp(type, "unsigned") == 0 ? "int" : type,
        .column_type = type,
        .charset = is_text ? "utf8mb4" : NULL,
        .collation = is_text ? "utf8mb4_general_ci" : NULL,
        .extra = "",
        .comment = "",
        .character_length = is_text ? 100 : -1,
        .octet_length = is_text ? octets : -1,
        .numeric_precision = is_text ? -1 : 10,
        .numeric_scale = is_text ? -1 : 0,
        .datetime_precision = -1,
        .nullable = true,
    };
}

/* On the column that was read last. */
static void add_key(struct arena *arena, struct rg_table *table, const char *kind)
{
    struct rg_index_part *part = allocated(ARENA_NEW(arena, struct rg_index_part));
    struct rg_index *keys = (struct rg_index *)table->indexes;
    struct rg_column *column = (struct rg_column *)&table->columns[table->column_count - 1];
    bool is_primary = strcmp(kind, "PRIMARY") == 0;

    column->nullable = !is_primary;
    part->column = column->name;
    keys[table->index_count++] = (struct rg_index){ .name = kind,
                                                    .type = "BTREE",
                                                    .parts = part,
                                                    .part_count = 1,
                                                    .unique = true,
                                                    .partial = strcmp(kind, "PARTIAL") == 0,
                                                    .primary = is_primary };
}

static void read_column(char *word, struct rg_table *table, struct rg_table_rule *rule)
{
    struct rg_column *columns = (struct rg_column *)table->columns;
    struct rg_name *names = (struct rg_name *)rule->columns;
    struct rg_mask_rule *masks = (struct rg_mask_rule *)rule->masks;
    const char *name = strsep(&word, ":");

    names[rule->column_count++].name = name;
    columns[table->column_count++] = column_of(name, strsep(&word, ":"));
    if (word != NULL)
        masks[rule->mask_count++] = (struct rg_mask_rule){
            .column = name, .kind = strcmp(word, "hash") == 0 ? RG_MASK_HASH : RG_MASK_EMAIL
        };
}

static void read_table(struct arena *arena, char *line, struct rg_table *table,
                       struct rg_table_rule *rule)
{
    size_t most = count_of(line, ' ');
    bool is_keyed = strstr(line, " KEYLESS") == NULL && strstr(line, " IS SELECT") == NULL;

    *table = (struct rg_table){ .engine = "InnoDB",
                                .comment = "",
                                .columns = allocated(ARENA_ARRAY(arena, struct rg_column, most)),
                                .indexes = allocated(ARENA_ARRAY(arena, struct rg_index, most)) };
    *rule =
        (struct rg_table_rule){ .columns = allocated(ARENA_ARRAY(arena, struct rg_name, most)),
                                .masks = allocated(ARENA_ARRAY(arena, struct rg_mask_rule, most)) };
    table->schema = rule->schema = strsep(&line, " ");
    table->name = rule->table = strsep(&line, " ");
    for (char *word;
         rule->filter == NULL && !table->is_view && (word = strsep(&line, " ")) != NULL;) {
        if (strchr(word, ':') != NULL)
            read_column(word, table, rule);
        else if (strcmp(word, "UNIQUE") == 0 || strcmp(word, "PARTIAL") == 0)
            add_key(arena, table, word);
        else if (strcmp(word, "MyISAM") == 0)
            table->engine = word;
        else if (strcmp(word, "WHERE") == 0)
            rule->filter = line;
        else if (strcmp(word, "IS") == 0)
            table->definition = line;
        table->is_view = table->definition != NULL;
        if (is_keyed && table->index_count == 0)
            add_key(arena, table, "PRIMARY");
    }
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
