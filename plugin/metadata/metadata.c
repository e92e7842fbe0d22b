#include "plugin/metadata/metadata.h"

#include "plugin/core/policy.h"
#include "plugin/metadata/statements.h"
#include "plugin/metadata/translation.h"
#include "plugin/print/printer.h"

bool reads_only_metadata(struct check *check)
{
    for (const struct source *source = check->tables; source != NULL; source = source->next_table) {
        if (strcmp(source->table->table->schema, INFORMATION_SCHEMA) != 0) {
            check_fail(check, source->start, RG_NOT_SUPPORTED,
                       "one query cannot read both information_schema and the database's tables");
            error_set_hint(check->error, "ask in two queries");
            return false;
        }
    }
    return true;
}

bool metadata_print_query(struct check *check, struct query *query)
{
    struct translation translation = { check, { .arena = check->arena } };

    if (!allows_metadata(check) || !reads_only_metadata(check))
        return false;
    translate_query(&translation, query);
    check->statement->kind = RG_KIND_METADATA;
    check->statement->server_may_cut = false;
    return !check->failed && print_statement(check, query, RG_SQLITE, "", RG_NO_LIMIT);
}

static bool names_metadata_table(struct parser *parser)
{
    bool is_current = information_schema_is_named(text_of(parser->check->request->schema));

    for (const struct token *token = parser->token; token < parser->last; token++) {
        if (token->type < TOKEN_QUOTED_NAME || (token[1].type != TOKEN_DOT && !is_current))
            continue;

        struct rg_text name = token_value(parser, token);
        if (token[1].type == TOKEN_DOT ? information_schema_is_named(name)
                                       : information_find_table(name) != NULL)
            return true;
    }
    return false;
}

bool metadata_choose_dialect(struct parser *parser)
{
    struct check *check = parser->check;

    if (check->dialect != RG_SQLITE)
        return true;

    bool holds_query = parser_at_words(parser, "SET STATEMENT") ||
                       !(parser_at_words(parser, "SET") || parser_at_words(parser, "SHOW"));
    if (holds_query && !names_metadata_table(parser))
        return true;

    struct rg_request *request = CHECK_NEW(check, struct rg_request);
    if (request == NULL)
        return false;
    /* `||` keeps the meaning that it has in the agent's other queries. So do backslashes and double
     * quotes, where no MySQL driver writes the text. */
    *request = *check->request;
    request->modes |= RG_MODE_PIPES_AS_CONCAT;
    if (!(request->modes & RG_MODE_MYSQL_STRINGS))
        request->modes |= RG_MODE_NO_BACKSLASH_ESCAPES | (holds_query ? RG_MODE_ANSI_QUOTES : 0);
    check->request = request;
    check->dialect = RG_MYSQL;
    /* What was read in this dialect must never reach the database. */
    check->reads_metadata = holds_query;
    return parser_start(parser, check);
}

/* MySQL's own default is a setting, and since 9.x the tree, which names columns. */
static const char plain_explain[] = "EXPLAIN FORMAT=TRADITIONAL ";

/* What is written before the query. */
static const char *parse_explain_options(struct parser *parser)
{
    static const char *const formats[][2] = {
        { "TRADITIONAL", plain_explain },
        { "JSON", "EXPLAIN FORMAT=JSON " },
        { "TREE", "EXPLAIN FORMAT=TREE " },
    };

    if (parser->check->dialect == RG_SQLITE) {
        parser_accept_words(parser, "QUERY PLAN");
        return "EXPLAIN QUERY PLAN ";
    }
    if (!parser_accept_words(parser, "FORMAT") || !parser_expect(parser, TOKEN_EQUAL))
        return plain_explain;

    struct rg_text name = parse_name_or_string(parser);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_equal_ignoring_case(name, text_of(formats[i][0])))
            return formats[i][1];
    }
    parser_fail(parser, RG_NOT_SUPPORTED, "FORMAT takes TRADITIONAL, JSON or TREE");
    return NULL;
}

/* A plan names indexes and what a view reads. A detailed one names columns too. */
static void refuse_telling_plan(struct check *check, bool is_detailed)
{
    for (const struct source *source = check->tables; source != NULL; source = source->next_table) {
        const struct directory_table *entry = source->table;

        if (entry->guard != NULL || entry->hides_indexes || (is_detailed && entry->hides_columns))
            check_fail(check, source->start, RG_REFUSED,
                       "EXPLAIN is not allowed on '%s', which is a view or has hidden data",
                       entry->table->name);
    }
}

static void parse_explain(struct parser *parser, query_checker *check_query)
{
    struct check *check = parser->check;

    if (!check->policy->role->explain) {
        check_fail(check, NO_OFFSET, RG_REFUSED,
                   "only SELECT statements allowed: EXPLAIN needs explain = true on the role");
        return;
    }
    const char *prefix = parse_explain_options(parser);
    if (!parser_at_query(parser)) {
        parser_fail(parser, RG_REFUSED, "only SELECT statements allowed, after EXPLAIN too");
        return;
    }
    struct query *query = parse_query(parser);
    if (parser_finish(parser) && check_query(check, query, prefix))
        refuse_telling_plan(check, prefix != plain_explain && check->dialect != RG_SQLITE);
}

static bool at_table_name(const struct parser *parser)
{
    const struct token *second = parser_peek(parser, 1);

    if (!token_is_name(parser->token) || parser_at_query(parser) ||
        parser_at_words(parser, "QUERY PLAN"))
        return false;
    return second->type == TOKEN_END || second->type == TOKEN_DOT ||
           parser_peek(parser, 2)->type == TOKEN_END;
}

bool metadata_parse(struct parser *parser, query_checker *check_query)
{
    bool shows = parser_accept_words(parser, "SHOW");

    if (!shows && !parser_accept_words(parser, "DESCRIBE") &&
        !parser_accept_words(parser, "DESC") && !parser_accept_words(parser, "EXPLAIN"))
        return false;
    if (!shows && !at_table_name(parser))
        parse_explain(parser, check_query);
    else if (allows_metadata(parser->check))
        (shows ? parse_show : parse_describe)(parser);
    return true;
}
