/* from.c: tables, derived tables, index hints and joins. */
#include "plugin/core/directory.h"
#include "plugin/syntax/grammar.h"

enum {
    MARIADB_DERIVED_COLUMN_LISTS = 110700,
};

static struct source *read_factor(struct parser *parser, bool may_lack_alias);
static struct source *read_table_list(struct parser *parser, struct source *first);
static struct source *read_joins(struct parser *parser, struct source *left);

static struct source *new_source(struct parser *parser, enum source_kind kind, uint32_t start)
{
    struct source *source = NEW_NODE(parser, source);

    source->kind = kind;
    source->start = start;
    return source;
}

static void count_table(struct parser *parser)
{
    if (++parser->joined > MAX_JOINED_TABLES)
        parser_fail(parser, RG_TOO_COMPLEX, "one FROM joins more than %d tables",
                    MAX_JOINED_TABLES);
}

static struct item *read_index_names(struct parser *parser, bool may_be_empty)
{
    struct item *indexes = NULL;
    struct item **tail = &indexes;

    parser_expect(parser, TOKEN_OPEN);
    if (may_be_empty && parser_accept(parser, TOKEN_CLOSE))
        return NULL;
    do {
        struct item *index = NEW_NODE(parser, item);

        index->start = parser->token->start;
        index->label =
            parser_accept_words(parser, "PRIMARY") ? TEXT("PRIMARY") : parse_name(parser);
        *tail = index;
        tail = &index->next;
    } while (parser_accept(parser, TOKEN_COMMA));
    parser_expect(parser, TOKEN_CLOSE);
    return indexes;
}

static const char *read_hint_purpose(struct parser *parser)
{
    static const char *const purposes[] = { " FOR JOIN", " FOR ORDER BY", " FOR GROUP BY" };

    for (size_t i = 0; i < COUNT_OF(purposes); i++) {
        if (parser_accept_words(parser, purposes[i] + 1))
            return purposes[i];
    }
    return "";
}

static struct index_hint *read_index_hints(struct parser *parser)
{
    struct index_hint *hints = NULL;
    struct index_hint **tail = &hints;

    while (parser_at(parser, KEYWORD_USE) || parser_at(parser, KEYWORD_FORCE) ||
           parser_at(parser, KEYWORD_IGNORE)) {
        uint8_t action = parser_take(parser)->type;
        struct index_hint *hint = NEW_NODE(parser, index_hint);

        hint->action = action == KEYWORD_USE ? "USE" : action == KEYWORD_FORCE ? "FORCE" : "IGNORE";
        if (accept_listed(parser, "INDEX KEY").data == NULL)
            parser_unexpected(parser, "INDEX");
        hint->purpose = read_hint_purpose(parser);
        hint->indexes = read_index_names(parser, action == KEYWORD_USE);
        *tail = hint;
        tail = &hint->next;
    }
    return hints;
}

static NEVER_INLINE struct index_hint *read_sqlite_index_hint(struct parser *parser)
{
    bool named = parser_accept_words(parser, "INDEXED BY");

    if (!named && !parser_accept_words(parser, "NOT INDEXED"))
        return NULL;

    struct index_hint *hint = NEW_NODE(parser, index_hint);
    hint->action = named ? "INDEXED BY" : "NOT INDEXED";
    hint->purpose = "";
    if (named) {
        hint->indexes = NEW_NODE(parser, item);
        hint->indexes->start = parser->token->start;
        hint->indexes->label = parse_name(parser);
    }
    return hint;
}

static void read_table_alias(struct parser *parser, struct source *source)
{
    /* The servers would take FULL for an alias, and give the rows of an inner join. */
    if (parser_at(parser, KEYWORD_FULL) && parser_in(parser, IN_SERVERS) &&
        (parser_at_words(parser, "FULL JOIN") || parser_at_words(parser, "FULL OUTER")))
        parser_unexpected(parser, "a join");
    if (parser_in(parser, IN_MARIADB) && parser_accept(parser, TOKEN_EQUAL))
        source->alias = parse_name(parser);
    else
        source->alias = read_alias(parser, parser_in(parser, IN_SQLITE));
}

struct source *read_table(struct parser *parser)
{
    struct source *source = new_source(parser, SOURCE_TABLE, parser->token->start);

    if (parser->token->type >= TOKEN_QUOTED_NAME && next_is(parser, TOKEN_OPEN)) {
        read_table_function(parser, source);
        return source;
    }
    if (parser_in(parser, IN_MARIADB))
        parser_accept(parser, TOKEN_DOT);
    if (!token_is_name(parser->token) &&
        !(parser_at(parser, TOKEN_STRING) && parser_in(parser, IN_SQLITE)))
        parser_unexpected(parser, "a table");
    source->name = parse_name(parser);
    if (parser_accept(parser, TOKEN_DOT)) {
        source->schema = source->name;
        source->name = parse_name(parser);
    }
    return source;
}

static void require_alias(struct parser *parser, const struct source *source)
{
    if (source->alias.data == NULL && parser_in(parser, IN_SERVERS) && !parser->check->failed) {
        parser_refuse(parser, parser->token->start, RG_SYNTAX_ERROR,
                      "add one after the closing parenthesis, as in (SELECT ...) AS d",
                      "Every derived table must have its own alias");
    }
}

static struct source *read_named_table(struct parser *parser)
{
    struct source *source = read_table(parser);

    if (parser_at(parser, KEYWORD_PARTITION) && source->kind == SOURCE_TABLE &&
        parser_in(parser, IN_SERVERS)) {
        parser_take(parser);
        source->partitions = read_names_in_parentheses(parser);
    }
    read_table_alias(parser, source);
    if (source->kind == SOURCE_FUNCTION)
        require_alias(parser, source);
    else if (parser_in(parser, IN_SQLITE))
        source->hints = read_sqlite_index_hint(parser);
    else
        source->hints = read_index_hints(parser);
    return source;
}

static bool is_bare_derived_table(const struct source *source)
{
    return source->kind == SOURCE_DERIVED && source->alias.data == NULL;
}

static bool has_column_lists(const struct parser *parser)
{
    return parser_in(parser, IN_MYSQL) ||
           (parser_in(parser, IN_MARIADB) &&
            parser->check->directory->catalog.version >= MARIADB_DERIVED_COLUMN_LISTS);
}

/* After `(`. Only what follows an inner query in parentheses tells a table from part of a query. */
static struct source *read_inside_parentheses(struct parser *parser, uint32_t start)
{
    if (at_bare_query(parser)) {
        struct source *derived = new_source(parser, SOURCE_DERIVED, start);

        count_table(parser);
        derived->query = read_query(parser);
        return derived;
    }

    struct source *first = read_factor(parser, true);
    if (is_bare_derived_table(first)) {
        if (at_query_tail(parser))
            first->query = read_query_tail(parser, first->query);
        if (parser_at(parser, TOKEN_CLOSE))
            return first;
        require_alias(parser, first);
    }
    return read_table_list(parser, first);
}

static NEVER_INLINE struct source *read_parenthesized_factor(struct parser *parser,
                                                             bool may_lack_alias)
{
    struct source *source = read_inside_parentheses(parser, parser_take(parser)->start);

    parser_expect(parser, TOKEN_CLOSE);
    if (source->kind == SOURCE_JOIN) {
        source->parenthesized = true;
    } else if (is_bare_derived_table(source)) {
        read_table_alias(parser, source);
        if (!may_lack_alias)
            require_alias(parser, source);
        if (source->alias.data != NULL && parser_at(parser, TOKEN_OPEN) && has_column_lists(parser))
            source->names = read_names_in_parentheses(parser);
    } else if (parser_in(parser, IN_SQLITE)) {
        struct rg_text alias = read_alias(parser, true);
        if (alias.data != NULL)
            source->alias = alias;
    }
    return source;
}

/* ODBC's {oj a LEFT JOIN b ON ...} */
static NEVER_INLINE struct source *read_braced_join(struct parser *parser)
{
    parser_take(parser);
    parser_expect_words(parser, "OJ");

    struct source *source = read_joins(parser, read_factor(parser, false));
    parser_expect(parser, TOKEN_CLOSE_BRACE);
    if (source->kind == SOURCE_JOIN)
        source->parenthesized = true;
    return source;
}

static NEVER_INLINE struct source *read_lateral(struct parser *parser)
{
    uint32_t start = parser_take(parser)->start;

    if (!parser_in(parser, IN_MYSQL))
        parser_refuse(parser, start, RG_SYNTAX_ERROR,
                      "use a correlated subquery, or rank the rows with ROW_NUMBER() OVER "
                      "(PARTITION BY ...) and join on that",
                      "syntax error: this server has no LATERAL");

    struct source *source = read_parenthesized_factor(parser, false);
    if (source->kind == SOURCE_DERIVED)
        source->lateral = true;
    else
        parser_refuse(parser, start, RG_SYNTAX_ERROR, NULL, "syntax error: LATERAL takes a query");
    return source;
}

static struct source *read_factor(struct parser *parser, bool may_lack_alias)
{
    struct source *source;

    enter_nesting(parser);
    if (parser_at(parser, TOKEN_OPEN)) {
        source = read_parenthesized_factor(parser, may_lack_alias);
    } else if (parser_at(parser, KEYWORD_LATERAL) && next_is(parser, TOKEN_OPEN)) {
        source = read_lateral(parser);
    } else if (parser_at(parser, TOKEN_OPEN_BRACE) && parser_in(parser, IN_SERVERS)) {
        source = read_braced_join(parser);
    } else {
        count_table(parser);
        source = read_named_table(parser);
    }
    leave_nesting(parser);
    return source;
}

static enum join_kind read_join_side(struct parser *parser)
{
    enum join_kind kind;

    if (parser_accept(parser, KEYWORD_LEFT))
        kind = JOIN_LEFT;
    else if (parser_accept(parser, KEYWORD_RIGHT))
        kind = JOIN_RIGHT;
    else if (parser_in(parser, IN_SQLITE) && parser_accept(parser, KEYWORD_FULL))
        kind = JOIN_FULL;
    else if (parser_accept(parser, KEYWORD_CROSS))
        return JOIN_CROSS;
    else
        kind = JOIN_INNER;
    parser_accept(parser, kind == JOIN_INNER ? KEYWORD_INNER : KEYWORD_OUTER);
    return kind;
}

static bool at_join(const struct parser *parser)
{
    switch (parser->token->type) {
    case KEYWORD_JOIN:
    case KEYWORD_INNER:
    case KEYWORD_LEFT:
    case KEYWORD_RIGHT:
    case KEYWORD_CROSS:
    case KEYWORD_NATURAL:
        return true;
    case KEYWORD_STRAIGHT_JOIN:
        return parser_in(parser, IN_SERVERS);
    case KEYWORD_FULL:
    case TOKEN_COMMA:
        return parser_in(parser, IN_SQLITE);
    default:
        return false;
    }
}

static struct source *read_join_words(struct parser *parser)
{
    struct source *join = new_source(parser, SOURCE_JOIN, parser->token->start);

    if (parser_accept(parser, TOKEN_COMMA))
        return join;
    join->natural = parser_accept(parser, KEYWORD_NATURAL);
    if (parser_in(parser, join->natural ? IN_MARIADB : IN_SERVERS) &&
        parser_accept(parser, KEYWORD_STRAIGHT_JOIN)) {
        join->join = JOIN_STRAIGHT;
    } else {
        join->join = read_join_side(parser);
        parser_expect(parser, KEYWORD_JOIN);
    }
    return join;
}

/* False if there is none. */
static bool read_join_condition(struct parser *parser, struct source *join)
{
    if (parser_accept(parser, KEYWORD_ON))
        join->on = read_expr(parser);
    else if (parser_accept(parser, KEYWORD_USING))
        join->using = read_names_in_parentheses(parser);
    else
        return false;
    if (join->join == JOIN_COMMA)
        join->join = JOIN_INNER;
    return true;
}

/* a JOIN b JOIN c ON x is (a JOIN b) JOIN c ON x, though b and c were read as one side. */
static struct source *join_leftmost(struct source *join)
{
    struct source *root = join->right;
    struct source **leftmost = &root;

    while ((*leftmost)->kind == SOURCE_JOIN && !(*leftmost)->parenthesized)
        leftmost = &(*leftmost)->left;
    join->right = *leftmost;
    *leftmost = join;
    return root;
}

/* On the servers the right side of a join is itself any joins, up to the ON that belongs to it. */
static struct source *read_joins(struct parser *parser, struct source *left)
{
    while (at_join(parser)) {
        struct source *join = read_join_words(parser);
        bool nests = !join->natural && parser_in(parser, IN_SERVERS);

        join->left = left;
        join->right = read_factor(parser, false);
        if (nests)
            join->right = read_joins(parser, join->right);
        left = join;
        if (join->natural || read_join_condition(parser, join) || !nests)
            continue;
        if (join->join == JOIN_LEFT || join->join == JOIN_RIGHT)
            parser_unexpected(parser, "ON or USING");
        if (!parser->check->failed)
            left = join_leftmost(join);
    }
    return left;
}

/* On the servers a comma binds more loosely than JOIN. SQLite's is a join like any other. */
static struct source *read_table_list(struct parser *parser, struct source *first)
{
    struct source *list = read_joins(parser, first);

    while (parser_at(parser, TOKEN_COMMA)) {
        struct source *join = read_join_words(parser);

        join->left = list;
        join->right = read_joins(parser, read_factor(parser, false));
        list = join;
    }
    return list;
}

/* MySQL's drivers select from DUAL, whatever is behind the gateway. */
static bool at_dual(const struct parser *parser)
{
    return parser_at(parser, KEYWORD_DUAL) && !next_is(parser, TOKEN_DOT) &&
           (parser_in(parser, IN_SERVERS) ||
            directory_find_bare_table(parser->check->directory, TEXT("dual")) == NULL);
}

struct source *read_from(struct parser *parser)
{
    uint32_t tallest_outside = parser->tallest;
    uint32_t joined_outside = parser->joined;

    if (at_dual(parser)) {
        parser_take(parser);
        return NULL;
    }
    parser->tallest = parser->joined = 0;

    struct source *from = read_table_list(parser, read_factor(parser, false));
    uint32_t height = parser->tallest + parser->joined;
    parser->tallest = tallest_outside;
    parser->joined = joined_outside;
    if (height > parser->tallest)
        note_height(parser, height);
    return from;
}
