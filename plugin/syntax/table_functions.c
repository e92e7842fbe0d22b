/* table_functions.c: JSON_TABLE, and SQLite's json_each and json_tree. */
#include "plugin/syntax/grammar.h"

/* Returns where the next column goes. */
static struct item **add_column(struct parser *parser, struct item **tail, struct rg_text name,
                                uint32_t start)
{
    struct item *column = NEW_NODE(parser, item);

    column->label = name;
    column->start = column->end = start;
    *tail = column;
    return &column->next;
}

/* Any form of string. SHOW CREATE VIEW writes an introducer before it. */
static struct expr *read_path(struct parser *parser)
{
    bool is_string = parser_at(parser, TOKEN_STRING) || parser_at(parser, TOKEN_NATIONAL_STRING) ||
                     (parser_at(parser, TOKEN_WORD) && next_is(parser, TOKEN_STRING));
    struct expr *path = is_string ? read_operand(parser) : read_plain_string(parser);

    if (path->kind != EXPR_STRING)
        parser_refuse(parser, path->start, RG_SYNTAX_ERROR, NULL,
                      "syntax error: a JSON path must be a string");
    return path;
}

static void add_column_type(struct draft *call, struct rg_text name)
{
    struct parser *parser = call->parser;
    struct rg_text choice = accept_listed(parser, "ENUM SET");

    if (choice.data == NULL) {
        draft_add_words(call, read_column_type(parser))->prefix = name;
        return;
    }
    parser_expect(parser, TOKEN_OPEN);
    draft_add_words(call, join_texts(parser, choice, "(", TEXT("")))->prefix = name;
    do
        draft_add(call, read_plain_string(parser));
    while (parser_accept(parser, TOKEN_COMMA));
    parser_expect(parser, TOKEN_CLOSE);
    draft_add_words(call, read_type_attributes(parser, TEXT(")")));
}

static struct item **add_json_column(struct draft *call, struct item **tail)
{
    struct parser *parser = call->parser;
    uint32_t start = parser->token->start;
    struct rg_text name = parse_name(parser);

    if (parser_accept_words(parser, "FOR ORDINALITY")) {
        draft_add_words(call, TEXT("FOR ORDINALITY"))->prefix = name;
    } else {
        add_column_type(call, name);
        draft_accept_words(call, "EXISTS");
        if (!draft_accept_words(call, "PATH"))
            parser_unexpected(parser, "PATH");
        draft_add(call, read_path(parser));
        add_json_fallbacks(call);
    }
    return add_column(parser, tail, name, start);
}

/* A path, and COLUMNS (...). */
static struct item **add_json_columns(struct draft *call, struct item **tail)
{
    struct parser *parser = call->parser;

    enter_nesting(parser);
    draft_add(call, read_path(parser));
    parser_expect_words(parser, "COLUMNS");
    parser_expect(parser, TOKEN_OPEN);
    draft_add_words(call, TEXT("COLUMNS ("));
    for (;;) {
        if (draft_accept_words(call, "NESTED PATH"))
            tail = add_json_columns(call, tail);
        else
            tail = add_json_column(call, tail);
        if (!parser_accept(parser, TOKEN_COMMA))
            break;
        draft_add_words(call, TEXT(","));
    }
    parser_expect(parser, TOKEN_CLOSE);
    draft_add_words(call, TEXT(")"));
    leave_nesting(parser);
    return tail;
}

static void add_sqlite_columns(struct parser *parser, struct source *source)
{
    static const char *const names[] = { "key", "value",  "type",    "atom",
                                         "id",  "parent", "fullkey", "path" };
    struct item **tail = &source->columns;

    for (size_t i = 0; i < COUNT_OF(names); i++)
        tail = add_column(parser, tail, text_of(names[i]), source->start);
}

void read_table_function(struct parser *parser, struct source *source)
{
    struct draft call = begin_call(parser);
    const struct function *function = call.expr->call.function;

    source->kind = SOURCE_FUNCTION;
    source->name = text_of(function->name);
    if ((function->traits & FUNCTION_TABLE) == 0)
        parser_refuse(parser, source->start, RG_REFUSED, NULL, "function %s gives no table",
                      function->name);
    parser_expect(parser, TOKEN_OPEN);
    if (parser_in(parser, IN_SQLITE)) {
        draft_add_list(&call);
        add_sqlite_columns(parser, source);
    } else {
        draft_add(&call, read_expr(parser));
        parser_expect(parser, TOKEN_COMMA);
        add_json_columns(&call, &source->columns);
    }
    parser_expect(parser, TOKEN_CLOSE);
    source->call = draft_end(&call);
}
