/* show.c: reads the SHOW statements that describe the schema, and DESCRIBE. */
#include "plugin/bind/bind.h"
#include "plugin/metadata/statements.h"

enum subject {
    OF_SERVER,
    OF_SCHEMA,
    OF_TABLE,
};

struct table_name {
    struct rg_text schema;
    struct rg_text table;
    uint32_t start;
};

static bool accept_from(struct parser *parser)
{
    return parser_accept(parser, KEYWORD_FROM) || parser_accept(parser, KEYWORD_IN);
}

/* As the catalog spells it. NULL after an error. */
static const char *find_schema(struct check *check, struct rg_text name, uint32_t start)
{
    const struct rg_catalog *catalog = &check->directory->catalog;

    if (name.data == NULL)
        name = text_of(check->request->schema);
    if (name.data == NULL && catalog->schema_count == 1)
        return catalog->schemas[0].name;
    if (information_schema_is_named(name))
        return INFORMATION_SCHEMA;

    const struct rg_schema *schema =
        name.data != NULL ? directory_find_schema(check->directory, name) : NULL;
    if (schema != NULL || check->failed)
        return schema != NULL ? schema->name : NULL;
    if (name.data != NULL) {
        check_fail(check, start, RG_NO_SUCH_SCHEMA, "Unknown database '%.*s'", TEXT_ARGS(name));
    } else {
        check_fail(check, start, RG_NO_SUCH_SCHEMA, "No database selected");
        error_set_number(check->error, 1046, "3D000");
    }
    error_set_hint(check->error, "SHOW DATABASES lists those that FROM may name");
    return NULL;
}

static struct table_name parse_table_name(struct parser *parser)
{
    struct table_name name = { .start = parser->token->start };

    name.table = parse_name(parser);
    if (parser_accept(parser, TOKEN_DOT)) {
        name.schema = name.table;
        name.table = parse_name_or_string(parser);
    }
    return name;
}

/* The binder finds it, so that the rules and errors are those of a query. NULL after an error. */
static const struct rg_table *find_table(struct check *check, struct show *show,
                                         struct table_name name)
{
    struct expr null = { .kind = EXPR_NULL };
    struct item item = { .expr = &null, .label = TEXT("x"), .aliased = true };
    struct source source = {
        .kind = SOURCE_TABLE, .start = name.start, .schema = name.schema, .name = name.table
    };
    struct query query = { .kind = QUERY_SELECT, .items = &item, .from = &source };
    bool found = !check->failed && bind_query(check, &query);

    check->tables = NULL;
    check->statement->read_count = 0;
    if (!found)
        return NULL;
    show->schema = source.table->table->schema;
    show->table = source.table->table->name;
    return source.table->table;
}

static void parse_subject(struct parser *parser, struct show *show, enum subject subject)
{
    uint32_t start = parser->token->start;

    if (subject == OF_SCHEMA) {
        struct rg_text schema = accept_from(parser) ? parse_name(parser) : (struct rg_text){ 0 };

        show->schema = find_schema(parser->check, schema, start);
    } else if (subject == OF_TABLE && (accept_from(parser) || parser_unexpected(parser, "FROM"))) {
        struct table_name name = parse_table_name(parser);

        if (accept_from(parser))
            name.schema = parse_name(parser);
        find_table(parser->check, show, name);
    }
}

static void parse_create_table(struct parser *parser, struct show *show, bool must_be_view)
{
    struct check *check = parser->check;
    struct table_name name = parse_table_name(parser);
    const struct rg_table *table = find_table(check, show, name);

    if (table == NULL)
        return;
    show->layout = find_layout(table->is_view ? SHOW_CREATE_VIEW : SHOW_CREATE_TABLE);
    if (must_be_view && !table->is_view) {
        check_fail(check, name.start, RG_INVALID_QUERY, "'%s.%s' is not of type 'VIEW'",
                   table->schema, table->name);
        error_set_number(check->error, 1347, "HY000");
    }
}

static bool parse_create(struct parser *parser, struct show *show)
{
    uint32_t start = parser->token->start;

    if (parser_accept_words(parser, "CREATE TABLE")) {
        parse_create_table(parser, show, false);
    } else if (parser_accept_words(parser, "CREATE VIEW")) {
        parse_create_table(parser, show, true);
    } else if (parser_accept_words(parser, "CREATE DATABASE") ||
               parser_accept_words(parser, "CREATE SCHEMA")) {
        show->layout = find_layout(SHOW_CREATE_DATABASE);
        show->schema = find_schema(parser->check, parse_name(parser), start);
    } else {
        return false;
    }
    return true;
}

static bool parse_listing(struct parser *parser, struct show *show)
{
    static const struct {
        const char *words;
        enum layout_name layout;
        enum subject subject;
    } listings[] = {
        { "TABLES", SHOW_TABLES, OF_SCHEMA },
        { "COLUMNS", SHOW_COLUMNS, OF_TABLE },
        { "FIELDS", SHOW_COLUMNS, OF_TABLE },
        { "INDEX", SHOW_INDEX, OF_TABLE },
        { "INDEXES", SHOW_INDEX, OF_TABLE },
        { "KEYS", SHOW_INDEX, OF_TABLE },
        { "DATABASES", SHOW_DATABASES, OF_SERVER },
        { "SCHEMAS", SHOW_DATABASES, OF_SERVER },
        { "TABLE STATUS", SHOW_TABLE_STATUS, OF_SCHEMA },
        { "TRIGGERS", SHOW_TRIGGERS, OF_SCHEMA },
        { "EVENTS", SHOW_EVENTS, OF_SCHEMA },
        { "PROCEDURE STATUS", SHOW_ROUTINE_STATUS, OF_SERVER },
        { "FUNCTION STATUS", SHOW_ROUTINE_STATUS, OF_SERVER },
        { "COLLATION", SHOW_COLLATION, OF_SERVER },
        { "CHARACTER SET", SHOW_CHARACTER_SET, OF_SERVER },
        { "CHARSET", SHOW_CHARACTER_SET, OF_SERVER },
    };

    show->full = parser_accept_words(parser, "FULL");
    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        if (!parser_accept_words(parser, listings[i].words))
            continue;
        show->layout = find_layout(listings[i].layout);
        parse_subject(parser, show, listings[i].subject);
        if (listings[i].layout != SHOW_INDEX && parser_accept(parser, KEYWORD_LIKE))
            show->pattern = parse_string(parser);
        else if (parser_accept(parser, KEYWORD_WHERE))
            show->where = parse_expr(parser);
        return true;
    }
    return false;
}

void parse_show(struct parser *parser)
{
    struct check *check = parser->check;
    struct show show = { 0 };

    show.is_definition = parse_create(parser, &show);
    if (!show.is_definition && !parse_listing(parser, &show)) {
        parser_fail(parser, RG_REFUSED, "only SELECT statements allowed, and SHOW of the schema");
        error_set_hint(check->error, "SHOW takes DATABASES, TABLES, COLUMNS, INDEX, TABLE STATUS, "
                                     "CREATE TABLE, VARIABLES and WARNINGS");
    }
    if (parser_finish(parser))
        print_show(check, &show);
}

void parse_describe(struct parser *parser)
{
    struct show show = { .layout = find_layout(SHOW_COLUMNS) };
    struct table_name name = parse_table_name(parser);

    if (!parser_at(parser, TOKEN_END))
        show.pattern = parse_name_or_string(parser);
    if (parser_finish(parser) && find_table(parser->check, &show, name) != NULL)
        print_show(parser->check, &show);
}
