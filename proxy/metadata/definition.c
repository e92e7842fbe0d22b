/* definition.c: the text of SHOW CREATE, in each server's layout, since ORMs parse it. */
#include "proxy/metadata/arguments.h"
#include "proxy/metadata/functions.h"
#include "proxy/metadata/shown.h"

struct definition {
    const struct rg_catalog *catalog;
    char quote; /* of names */
    struct buffer text;
};

static void add(struct definition *definition, const char *text)
{
    buffer_append_string(&definition->text, text);
}

static void add_name(struct definition *definition, const char *name)
{
    buffer_append_quoted(&definition->text, text_of(name), definition->quote);
}

static void add_names(struct definition *definition, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        add(definition, i == 0 ? " (" : ", ");
        add_name(definition, names[i]);
    }
    add(definition, ")");
}

static void add_string(struct definition *definition, const char *value)
{
    add(definition, "'");
    for (; *value != '\0'; value++) {
        if (*value == '\n' || *value == '\r')
            add(definition, *value == '\n' ? "\\n" : "\\r");
        else if (*value == '\'' || *value == '\\')
            add(definition, *value == '\'' ? "''" : "\\\\");
        else
            buffer_append_byte(&definition->text, *value);
    }
    add(definition, "'");
}

/* MySQL's information_schema escapes the quotes of an expression, and SHOW CREATE does not. */
static void add_expression(struct definition *definition, const char *expression)
{
    add(definition, "(");
    for (; *expression != '\0'; expression++) {
        if (definition->catalog->flavor == RG_MYSQL && *expression == '\\' && expression[1] != '\0')
            expression++;
        buffer_append_byte(&definition->text, *expression);
    }
    add(definition, ")");
}

static bool is_mysql(const struct definition *definition)
{
    return definition->catalog->flavor == RG_MYSQL;
}

/* MySQL leaves out a character set's default collation, except the one that older versions lack. */
static bool names_collation(const struct definition *definition, const char *name)
{
    const struct rg_collation *collation = catalog_collation(definition->catalog, name);

    return !is_mysql(definition) || collation == NULL || !collation->is_default ||
           strcmp(name, "utf8mb4_0900_ai_ci") == 0;
}

static void add_column_collation(struct definition *definition, const struct rg_table *table,
                                 const struct rg_column *column)
{
    const char *inherited = shown_table_collation(definition->catalog, table);

    if (column->charset == NULL || column->collation == NULL)
        return;
    if (inherited == NULL || strcmp(column->collation, inherited) != 0) {
        buffer_printf(&definition->text, " CHARACTER SET %s COLLATE %s", column->charset,
                      column->collation);
    } else if (is_mysql(definition)) {
        const struct rg_collation *collation = catalog_collation(definition->catalog, inherited);

        if (collation != NULL && !collation->is_default)
            buffer_printf(&definition->text, " COLLATE %s", inherited);
    }
}

static void add_mysql_default(struct definition *definition, const struct rg_column *column)
{
    const char *value = column->default_value;
    bool computed = strstr(column->extra, "DEFAULT_GENERATED") != NULL;
    bool is_long = strstr(column->data_type, "text") || strstr(column->data_type, "blob");

    if (value == NULL) {
        if (column->nullable && !is_long && !computed)
            add(definition, " DEFAULT NULL");
        return;
    }
    add(definition, " DEFAULT ");
    if (computed ? string_starts_with(value, "CURRENT_TIMESTAMP")
                 : strcmp(column->data_type, "bit") == 0 ||
                       (strstr(column->data_type, "binary") && string_starts_with(value, "0x")))
        add(definition, value);
    else if (computed)
        add_expression(definition, value);
    else
        add_string(definition, value);
}

static void add_stored_attributes(struct definition *definition, const struct rg_column *column)
{
    const char *on_update = strstr(column->extra, "on update ");

    if (!column->nullable)
        add(definition, " NOT NULL");
    else if (strcmp(column->data_type, "timestamp") == 0)
        add(definition, " NULL");
    if (column->invisible && !is_mysql(definition))
        add(definition, " INVISIBLE");
    if (is_mysql(definition))
        add_mysql_default(definition, column);
    else if (column->default_value != NULL)
        buffer_printf(&definition->text, " DEFAULT %s", column->default_value);
    if (on_update != NULL) {
        on_update += strlen("on update ");
        buffer_printf(&definition->text, " ON UPDATE %.*s", (int)strcspn(on_update, " ,"),
                      on_update);
    }
    if (strstr(column->extra, "auto_increment") != NULL)
        add(definition, " AUTO_INCREMENT");
}

static void add_generated_attributes(struct definition *definition, const struct rg_column *column)
{
    add(definition, " GENERATED ALWAYS AS ");
    add_expression(definition, column->generation_expression);
    add(definition, strstr(column->extra, "STORED") != NULL ? " STORED" : " VIRTUAL");
    if (!column->nullable)
        add(definition, " NOT NULL");
    if (column->invisible && !is_mysql(definition))
        add(definition, " INVISIBLE");
}

static void add_column(struct definition *definition, const struct rg_table *table,
                       const struct rg_column *column)
{
    add_name(definition, column->name);
    buffer_printf(&definition->text, " %s", column->column_type);
    add_column_collation(definition, table, column);
    if (column->generated && column->generation_expression != NULL)
        add_generated_attributes(definition, column);
    else
        add_stored_attributes(definition, column);
    if (column->invisible && is_mysql(definition))
        add(definition, " /*!80023 INVISIBLE */");
    if (column->comment[0] != '\0') {
        add(definition, " COMMENT ");
        add_string(definition, column->comment);
    }
}

static void add_index(struct definition *definition, const struct rg_index *index)
{
    bool spatial = strcmp(index->type, "SPATIAL") == 0;

    if (index->primary) {
        add(definition, ",\n  PRIMARY KEY");
    } else {
        add(definition, ",\n  ");
        if (spatial || strcmp(index->type, "FULLTEXT") == 0)
            buffer_printf(&definition->text, "%s ", index->type);
        add(definition, index_is_unique(index) ? "UNIQUE KEY " : "KEY ");
        add_name(definition, index->name);
    }
    for (size_t i = 0; i < index->part_count; i++) {
        add(definition, i == 0 ? " (" : ",");
        add_name(definition, index->parts[i].column);
        if (index->parts[i].prefix_length > 0 && !spatial)
            buffer_printf(&definition->text, "(%u)", index->parts[i].prefix_length);
        if (index->parts[i].descending)
            add(definition, " DESC");
    }
    add(definition, ")");
    if (index->ignored)
        add(definition, is_mysql(definition) ? " /*!80000 INVISIBLE */" : " IGNORED");
}

static void add_rule(struct definition *definition, const char *event, const char *rule)
{
    const char *implied = definition->catalog->flavor == RG_MARIADB ? "RESTRICT" : "NO ACTION";

    if (rule != NULL && strcmp(rule, implied) != 0)
        buffer_printf(&definition->text, " ON %s %s", event, rule);
}

static void add_foreign_key(struct definition *definition, const struct rg_table *table,
                            const struct rg_foreign_key *key)
{
    add(definition, ",\n  CONSTRAINT ");
    add_name(definition, key->name);
    add(definition, " FOREIGN KEY");
    add_names(definition, key->columns, key->column_count);
    add(definition, " REFERENCES ");
    if (strcmp(key->referenced_schema, table->schema) != 0) {
        add_name(definition, key->referenced_schema);
        add(definition, ".");
    }
    add_name(definition, key->referenced_table);
    add_names(definition, key->referenced_columns, key->column_count);
    add_rule(definition, "DELETE", key->on_delete);
    add_rule(definition, "UPDATE", key->on_update);
}

static void add_table_options(struct definition *definition, const struct rg_table *table)
{
    const char *collation = shown_table_collation(definition->catalog, table);

    if (table->engine != NULL)
        buffer_printf(&definition->text, " ENGINE=%s", table->engine);
    if (collation != NULL) {
        buffer_printf(&definition->text, " DEFAULT CHARSET=%.*s", (int)strcspn(collation, "_"),
                      collation);
        if (names_collation(definition, collation))
            buffer_printf(&definition->text, " COLLATE=%s", collation);
    }
    if (table->comment[0] != '\0') {
        add(definition, " COMMENT=");
        add_string(definition, table->comment);
    }
}

/* The real query may name hidden tables and columns. */
static void define_view(struct definition *definition, const struct rg_table *view)
{
    add(definition, "CREATE ALGORITHM=UNDEFINED DEFINER=");
    add_name(definition, SHOWN_DEFINER);
    add(definition, "@");
    add_name(definition, "%");
    add(definition, " SQL SECURITY DEFINER VIEW ");
    add_name(definition, view->name);
    for (size_t i = 0; i < view->column_count; i++) {
        add(definition, i == 0 ? " AS select " : ",");
        add_name(definition, view->columns[i].name);
    }
    add(definition, " /* the definition is not shown */");
}

static void define_table(struct definition *definition, const struct rg_table *table)
{
    struct arena arena = { 0 };

    if (table->is_view) {
        define_view(definition, table);
        return;
    }
    add(definition, "CREATE TABLE ");
    add_name(definition, table->name);
    for (size_t i = 0; i < table->column_count; i++) {
        struct rg_column column = shown_column(definition->catalog, &table->columns[i], &arena);

        add(definition, i == 0 ? " (\n  " : ",\n  ");
        if (!arena.failed)
            add_column(definition, table, &column);
    }
    for (size_t i = 0; i < table->index_count; i++) {
        if (index_is_shown(&table->indexes[i]))
            add_index(definition, &table->indexes[i]);
    }
    for (size_t i = 0; i < table->foreign_key_count; i++)
        add_foreign_key(definition, table, &table->foreign_keys[i]);
    add(definition, "\n)");
    add_table_options(definition, table);
    definition->text.failed |= arena.failed;
    arena_free(&arena);
}

static void define_schema(struct definition *definition, const struct rg_schema *schema)
{
    add(definition, "CREATE DATABASE ");
    add_name(definition, schema->name);
    buffer_printf(&definition->text, " /*!40100 DEFAULT CHARACTER SET %s", schema->charset);
    if (names_collation(definition, schema->collation))
        buffer_printf(&definition->text, " COLLATE %s", schema->collation);
    add(definition, is_mysql(definition) ? " */ /*!80016 DEFAULT ENCRYPTION='N' */" : " */");
}

static struct definition start_definition(sqlite3_context *context, sqlite3_value *ansi_quotes)
{
    return (struct definition){ .catalog = sqlite3_user_data(context),
                                .quote = sqlite3_value_int(ansi_quotes) ? '"' : '`' };
}

/* These two take a rowid, and whether the session has ANSI_QUOTES. */
static void table_definition(sqlite3_context *context, int count, sqlite3_value **args)
{
    struct definition definition = start_definition(context, args[1]);
    size_t index = (size_t)sqlite3_value_int64(args[0]) - 1;

    (void)count;
    if (index < definition.catalog->table_count)
        define_table(&definition, &definition.catalog->tables[index]);
    give_buffer(context, &definition.text);
}

static void schema_definition(sqlite3_context *context, int count, sqlite3_value **args)
{
    struct definition definition = start_definition(context, args[1]);
    size_t index = (size_t)sqlite3_value_int64(args[0]) - 1;

    (void)count;
    if (index < definition.catalog->schema_count)
        define_schema(&definition, &definition.catalog->schemas[index]);
    give_buffer(context, &definition.text);
}

int definitions_register(sqlite3 *db, const struct rg_catalog *listing)
{
    int status = sqlite3_create_function(db, "table_definition", 2, SQLITE_UTF8, (void *)listing,
                                         table_definition, NULL, NULL);

    return status != SQLITE_OK
               ? status
               : sqlite3_create_function(db, "schema_definition", 2, SQLITE_UTF8, (void *)listing,
                                         schema_definition, NULL, NULL);
}
