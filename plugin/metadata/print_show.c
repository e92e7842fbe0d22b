/* print_show.c: a SHOW statement as a query on information_schema. */
#include "plugin/bind/bind.h"
#include "plugin/metadata/statements.h"
#include "plugin/metadata/translation.h"
#include "plugin/print/printer.h"

/* The result of a SHOW, as a table that its WHERE can be bound against. */
struct result {
    struct rg_table table;
    const struct field **fields; /* one for each column */
};

static const struct information_column *column_of(const struct layout *layout,
                                                  const struct field *field)
{
    static const struct information_column computed = { "", INFO_TEXT };
    const struct information_table *table = information_find_table(text_of(layout->table));

    for (size_t i = 0; i < table->column_count; i++) {
        if (strcmp(table->columns[i].name, field->column) == 0)
            return &table->columns[i];
    }
    return &computed;
}

static const char *label_of(struct check *check, const struct show *show, const struct field *field)
{
    const char *schema = show->schema != NULL ? show->schema : "";

    if (field->form != FIELD_TITLED)
        return field->label;
    if (show->pattern.data == NULL)
        return arena_printf(check->arena, "%s%s", field->label, schema);
    return arena_printf(check->arena, "%s%s (%.*s)", field->label, schema,
                        TEXT_ARGS(show->pattern));
}

static bool describe_result(struct check *check, const struct show *show, struct result *result)
{
    const struct rg_catalog *catalog = &check->directory->catalog;
    size_t most = 0;

    while (show->layout->fields[most].label != NULL)
        most++;

    struct rg_column *columns = ARENA_ARRAY(check->arena, struct rg_column, most);
    struct rg_output *outputs = ARENA_ARRAY(check->arena, struct rg_output, most);
    size_t count = 0;
    result->fields = ARENA_ARRAY(check->arena, const struct field *, most);
    for (size_t i = 0; i < most && !check->arena->failed; i++) {
        const struct field *field = &show->layout->fields[i];
        const struct information_column *column = column_of(show->layout, field);

        if ((field->form == FIELD_IF_FULL && !show->full) ||
            !information_flavor_has(catalog->flavor, column->traits))
            continue;
        result->fields[count] = field;
        columns[count] = information_describe_column(column, catalog);
        columns[count].name = label_of(check, show, field);
        outputs[count].label = text_of(columns[count].name);
        count++;
    }
    result->table = (struct rg_table){
        .schema = INFORMATION_SCHEMA, .name = "SHOW", .columns = columns, .column_count = count
    };
    check->statement->outputs = outputs;
    check->statement->output_count = count;
    return !check->arena->failed || check_out_of_memory(check);
}

static void print_field(struct printer *printer, const struct field *field)
{
    if (field->form == FIELD_CONSTANT)
        print_string(printer, text_of(field->column));
    else if (field->form == FIELD_DEFINITION)
        buffer_printf(printer->out, "%s(rowid, %d)", field->column,
                      (printer->check->request->modes & RG_MODE_ANSI_QUOTES) != 0);
    else
        print_name(printer, text_of(field->column));
}

static void print_equality(struct printer *printer, const char *column, const char *value)
{
    if (value == NULL)
        return;
    buffer_printf(printer->out, " AND %s = ", column);
    print_string(printer, text_of(value));
}

static void print_match(struct printer *printer, const struct show *show, const struct field *field)
{
    const struct rg_catalog *catalog = &printer->check->directory->catalog;
    enum information_collation collation =
        information_is_looked_up(catalog, field->column)
            ? INFO_COLLATE_EXACT
            : information_collation_of(catalog, column_of(show->layout, field)->traits);

    buffer_printf(printer->out, " AND mysql_like(%d, %s, '\\', ", collation, field->column);
    print_string(printer, show->pattern);
    print_sql(printer, ")");
}

static void print_rows(struct printer *printer, const struct show *show,
                       const struct result *result)
{
    for (size_t i = 0; i < result->table.column_count; i++) {
        print_sql(printer, i == 0 ? "SELECT " : ", ");
        print_field(printer, result->fields[i]);
        if (show->where != NULL) {
            print_sql(printer, " AS ");
            print_name(printer, text_of(result->table.columns[i].name));
        }
    }
    buffer_printf(printer->out, " FROM %s WHERE 1", show->layout->table);
    print_equality(printer, show->layout->schema_column, show->schema);
    print_equality(printer, "TABLE_NAME", show->table);
    for (size_t i = 0; i < result->table.column_count && show->pattern.data != NULL; i++) {
        if (result->fields[i]->form == FIELD_MATCHED || result->fields[i]->form == FIELD_TITLED)
            print_match(printer, show, result->fields[i]);
    }
    print_sql(printer, " ORDER BY rowid");
}

static void print_filtered_rows(struct printer *printer, const struct show *show,
                                const struct result *result)
{
    struct check *check = printer->check;
    struct translation translation = { check, { .arena = check->arena } };
    const struct directory_table *table = enter_table(check, &result->table);
    struct query *query = table != NULL ? bind_condition(check, table, show->where) : NULL;

    if (query == NULL || !reads_only_metadata(check))
        return;
    translate_expr(&translation, query->where);
    if (check->failed)
        return;
    print_sql(printer, "SELECT * FROM (");
    print_rows(printer, show, result);
    print_sql(printer, ") AS ");
    print_source_alias(printer, query->from);
    print_sql(printer, " WHERE ");
    print_expr(printer, query->where);
}

void print_show(struct check *check, const struct show *show)
{
    struct rg_statement *statement = check->statement;
    struct printer printer = { .check = check, .out = &check->workspace->sql, .flavor = RG_SQLITE };
    struct result result;

    buffer_clear(printer.out);
    if (!describe_result(check, show, &result))
        return;
    if (show->where != NULL)
        print_filtered_rows(&printer, show, &result);
    else
        print_rows(&printer, show, &result);
    if (check->request->select_limit <= INT64_MAX && !show->is_definition) {
        print_sql(&printer, " LIMIT ");
        buffer_append_uint(printer.out, check->request->select_limit);
    }
    if (printer.out->failed)
        check_out_of_memory(check);
    statement->kind = RG_KIND_METADATA;
    statement->sql = statement->shown_sql = buffer_text(printer.out);
    statement->parameters = printer.parameters;
    statement->parameter_count = printer.parameter_count;
}
