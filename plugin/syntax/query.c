/* query.c: SELECT, VALUES, set operations, WITH, ORDER BY and LIMIT. */
#include "common/utf8.h"
#include "plugin/syntax/grammar.h"

static struct query *new_query(struct parser *parser, enum query_kind kind, uint32_t start)
{
    struct query *query = NEW_NODE(parser, query);

    query->kind = (uint8_t)kind;
    query->start = start;
    return query;
}

static struct expr *read_sort_key(struct parser *parser)
{
    struct expr *key = read_expr(parser);

    if (parser_accept(parser, KEYWORD_DESC))
        key->flags |= EXPR_DESCENDING;
    else
        parser_accept(parser, KEYWORD_ASC);
    if (parser_in(parser, IN_SQLITE)) {
        if (parser_accept_words(parser, "NULLS FIRST"))
            key->flags |= EXPR_NULLS_FIRST;
        else if (parser_accept_words(parser, "NULLS LAST"))
            key->flags |= EXPR_NULLS_LAST;
    }
    return key;
}

static struct expr *read_list(struct parser *parser, struct expr *(*read_one)(struct parser *))
{
    struct expr *first = read_one(parser);

    for (struct expr *last = first; parser_accept(parser, TOKEN_COMMA); last = last->next)
        last->next = read_one(parser);
    return first;
}

void draft_add_sort_keys(struct draft *draft)
{
    do
        draft_add(draft, read_sort_key(draft->parser));
    while (parser_accept(draft->parser, TOKEN_COMMA));
}

bool draft_add_order(struct draft *draft)
{
    if (!draft_accept_words(draft, "ORDER BY"))
        return false;
    draft_add_sort_keys(draft);
    return true;
}

static struct item *read_name_list(struct parser *parser)
{
    struct item *names = NULL;
    struct item **tail = &names;

    do {
        struct item *name = NEW_NODE(parser, item);

        name->start = parser->token->start;
        name->end = parser->token->end;
        name->label = parse_name(parser);
        *tail = name;
        tail = &name->next;
    } while (parser_accept(parser, TOKEN_COMMA));
    return names;
}

struct item *read_names_in_parentheses(struct parser *parser)
{
    parser_expect(parser, TOKEN_OPEN);

    struct item *names = read_name_list(parser);
    parser_expect(parser, TOKEN_CLOSE);
    return names;
}

struct rg_text read_alias(struct parser *parser, bool may_be_string)
{
    bool announced = parser_accept(parser, KEYWORD_AS);
    const struct token *token = parser->token;

    if (may_be_string && token->type == TOKEN_STRING)
        return parse_name_or_string(parser);
    if (announced ||
        (token_is_name(token) && (token->flags & TOKEN_NO_ALIAS) == 0 && !at_window_clause(parser)))
        return parse_name(parser);
    return (struct rg_text){ NULL, 0 };
}

static bool at_table_star(const struct parser *parser)
{
    if (!next_is(parser, TOKEN_DOT))
        return false;
    return parser_peek(parser, 2)->type == TOKEN_STAR ||
           (parser_peek(parser, 3)->type == TOKEN_DOT &&
            parser_peek(parser, 4)->type == TOKEN_STAR);
}

/* The few labels that depend on what the tree no longer shows. */
static void preset_label(struct parser *parser, struct item *item, const struct token *first)
{
    const struct expr *expr = item->expr;
    struct rg_text typed = { parser->check->text.data + item->start, item->end - item->start };

    if (parser->check->failed)
        return;
    if ((parser->has_bytes && !utf8_is_valid(typed)) ||
        (expr->kind == EXPR_BYTES && parser->token[-1].type == TOKEN_STRING &&
         parser_in(parser, IN_SERVERS))) {
        parser_refuse(parser, item->start, RG_NOT_SUPPORTED, "give it an alias with AS",
                      "an item with bytes that are not UTF-8 cannot be a column's label");
    } else if (expr->kind == EXPR_STRING && parser_in(parser, IN_MYSQL)) {
        while (first->type != TOKEN_STRING && first->type != TOKEN_NATIONAL_STRING)
            first++;
        if (first[1].type == TOKEN_STRING)
            item->label = unquote(parser, first);
    }
}

/* SQLite's label runs up to the next token. */
static uint32_t end_with_comments(const struct parser *parser)
{
    uint32_t end = parser->token->start;

    while (end > end_of_taken(parser) && strchr(" \t\n\v\f\r", parser->check->text.data[end - 1]))
        end--;
    return end;
}

static struct item *read_item(struct parser *parser, bool may_be_star)
{
    const struct token *first = parser->token;
    struct item *item = NEW_NODE(parser, item);

    item->start = first->start;
    if (may_be_star && parser_accept(parser, TOKEN_STAR))
        item->expr = new_leaf(parser, EXPR_STAR, first->start);
    else
        item->expr = at_table_star(parser) ? read_name_or_star(parser) : read_expr(parser);
    item->end = parser_in(parser, IN_SQLITE) ? end_with_comments(parser) : end_of_taken(parser);
    if (parser->check->failed || item->expr->kind == EXPR_STAR)
        return item;
    item->label = read_alias(parser, true);
    item->aliased = item->label.data != NULL;
    if (!item->aliased && item->expr->kind != EXPR_NAME)
        preset_label(parser, item, first);
    return item;
}

static struct item *read_items(struct parser *parser)
{
    struct item *first = read_item(parser, true);

    for (struct item *last = first; parser_accept(parser, TOKEN_COMMA); last = last->next)
        last->next = read_item(parser, parser_in(parser, IN_SQLITE));
    return first;
}

/* The other options change nothing in the result. */
static void read_plan_word(struct parser *parser, struct query *query)
{
    const struct token *option = parser_take(parser);

    for (unsigned word = 0; word < PLAN_WORD_COUNT; word++) {
        if (token_is_word(parser, option, plan_words[word]))
            query->plan_words |= (uint8_t)(1U << word);
    }
}

/* Hints are dropped, so one that would change the result is refused. */
static NEVER_INLINE void check_hints(struct parser *parser)
{
    static const char *const variables[] = {
        "div_precision_increment",
        "max_sort_length",
        "sql_auto_is_null",
        "sql_mode",
        "sql_select_limit",
        "time_zone",
        "timestamp",
        "windowing_use_high_precision",
    };
    uint32_t start = end_of_taken(parser);
    struct rg_text gap = { parser->check->text.data + start, parser->token->start - start };

    if (!text_mentions(gap, TEXT("/*+")) || !text_mentions(gap, TEXT("SET_VAR")))
        return;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (text_mentions(gap, text_of(variables[i])))
            parser_refuse(parser, start, RG_NOT_SUPPORTED, "send SET before the query instead",
                          "a SET_VAR hint for %s is not supported", variables[i]);
    }
}

static void read_select_options(struct parser *parser, struct query *query)
{
    bool on_server = parser_in(parser, IN_SERVERS);
    bool all = false;

    while (parser->token->type >= TOKEN_WORD) {
        if (!all && (parser_accept(parser, KEYWORD_DISTINCT) ||
                     ((parser->token->flags & TOKEN_RESERVED) != 0 &&
                      parser_in(parser, IN_MARIADB) && parser_accept_words(parser, "UNIQUE"))))
            query->distinct = true;
        else if (!query->distinct && parser_accept(parser, KEYWORD_ALL))
            all = true;
        else if (on_server && parser_accept(parser, KEYWORD_STRAIGHT_JOIN))
            query->straight_join = true;
        else if (on_server && parser_at(parser, TOKEN_SELECT_OPTION))
            read_plan_word(parser, query);
        else
            return;
    }
}

static void read_group_by(struct parser *parser, struct query *query)
{
    parser_expect(parser, KEYWORD_BY);
    if (parser_in(parser, IN_MYSQL) && next_is(parser, TOKEN_OPEN) &&
        parser_accept_words(parser, "ROLLUP")) {
        parser_take(parser);
        query->group_by = read_list(parser, read_expr);
        query->rollup = parser_expect(parser, TOKEN_CLOSE);
        return;
    }
    query->group_by = read_list(parser, parser_in(parser, IN_MARIADB) ? read_sort_key : read_expr);
    query->rollup = parser_in(parser, IN_SERVERS) && parser_accept_words(parser, "WITH ROLLUP");
}

static struct query *read_select(struct parser *parser)
{
    struct query *query = new_query(parser, QUERY_SELECT, parser_take(parser)->start);

    if (parser_in(parser, IN_MYSQL) &&
        parser->token->start > end_of_taken(parser) + strlen("/*+SET_VAR"))
        check_hints(parser);
    read_select_options(parser, query);
    query->items = read_items(parser);
    if (parser_accept(parser, KEYWORD_FROM))
        query->from = read_from(parser);
    if (parser_accept(parser, KEYWORD_WHERE))
        query->where = read_expr(parser);
    if (parser_accept(parser, KEYWORD_GROUP))
        read_group_by(parser, query);
    if (parser_accept(parser, KEYWORD_HAVING))
        query->having = read_expr(parser);
    if (at_window_clause(parser))
        query->windows = read_window_clause(parser);
    return query;
}

static struct expr *read_values_row(struct parser *parser)
{
    struct draft row = draft_begin(parser, EXPR_ROW, parser->token->start);

    if (parser_in(parser, IN_MYSQL) != parser_accept(parser, KEYWORD_ROW))
        parser_refuse(parser, row.expr->start, RG_SYNTAX_ERROR,
                      parser_in(parser, IN_MYSQL) ? "write VALUES ROW(1, 2), ROW(3, 4)"
                                                  : "write VALUES (1, 2), (3, 4)",
                      "syntax error: this server writes the rows of VALUES otherwise");
    parser_expect(parser, TOKEN_OPEN);
    draft_add_list(&row);
    parser_expect(parser, TOKEN_CLOSE);
    return draft_end(&row);
}

static NEVER_INLINE struct query *read_values(struct parser *parser)
{
    struct query *query = new_query(parser, QUERY_VALUES, parser_take(parser)->start);

    query->rows = read_list(parser, read_values_row);
    return query;
}

struct query *read_whole_table(struct parser *parser)
{
    struct query *query = new_query(parser, QUERY_SELECT, parser->token->start);
    struct item *star = NEW_NODE(parser, item);

    star->start = star->end = parser->token->start;
    star->expr = new_leaf(parser, EXPR_STAR, star->start);
    star->expr->end = star->end;
    query->items = star;
    query->from = read_table(parser);
    return query;
}

static struct query *read_arm(struct parser *parser)
{
    if (parser_at(parser, KEYWORD_SELECT))
        return read_select(parser);
    if (parser_at(parser, KEYWORD_VALUES))
        return read_values(parser);
    if (parser_in(parser, IN_MYSQL) && parser_accept(parser, KEYWORD_TABLE))
        return read_whole_table(parser);
    if (parser_in(parser, IN_SERVERS) && parser_accept(parser, TOKEN_OPEN)) {
        struct query *query = read_query(parser);

        query->parenthesized = true;
        parser_expect(parser, TOKEN_CLOSE);
        return query;
    }
    if (parser_at(parser, TOKEN_OPEN))
        parser_refuse(parser, parser->token->start, RG_SYNTAX_ERROR,
                      "leave them out, or write SELECT * FROM (SELECT ...)",
                      "syntax error: SQLite takes no parentheses around a query here");
    refuse_statement(parser);
    return new_query(parser, QUERY_SELECT, parser->token->start);
}

/* SET_FIRST if the cursor is at none. */
static enum set_op accept_set_op(struct parser *parser)
{
    enum set_op op;

    if (parser_accept(parser, KEYWORD_UNION))
        op = SET_UNION;
    else if (parser_accept(parser, KEYWORD_INTERSECT))
        op = SET_INTERSECT;
    else if (parser_accept(parser, KEYWORD_EXCEPT))
        op = SET_EXCEPT;
    else
        return SET_FIRST;
    if (parser_in(parser, IN_SERVERS) && parser_accept(parser, KEYWORD_DISTINCT))
        return op;
    if ((op == SET_UNION || parser_in(parser, IN_SERVERS)) && parser_accept(parser, KEYWORD_ALL))
        return op == SET_UNION       ? SET_UNION_ALL
               : op == SET_INTERSECT ? SET_INTERSECT_ALL
                                     : SET_EXCEPT_ALL;
    return op;
}

static struct query *wrap_in_set(struct parser *parser, struct query *arm)
{
    struct query *set = new_query(parser, QUERY_SET, arm->start);

    set->arms = arm;
    return set;
}

static struct query *read_further_arms(struct parser *parser, struct query *first)
{
    enum set_op op = accept_set_op(parser);

    if (op == SET_FIRST)
        return first;
    for (struct query *last = first; op != SET_FIRST; op = accept_set_op(parser)) {
        last->next = read_arm(parser);
        last = last->next;
        last->set_op = (uint8_t)op;
    }
    return wrap_in_set(parser, first);
}

static void expect_rows(struct parser *parser)
{
    if (accept_listed(parser, "ROW ROWS").data == NULL)
        parser_unexpected(parser, "ROWS");
}

/* MariaDB's OFFSET 1 ROWS FETCH FIRST 2 ROWS ONLY */
static NEVER_INLINE void read_standard_limit(struct parser *parser, struct query *query)
{
    if (parser_accept(parser, KEYWORD_OFFSET)) {
        query->offset = read_row_count(parser);
        expect_rows(parser);
    }
    if (!parser_accept(parser, KEYWORD_FETCH))
        return;
    if (accept_listed(parser, "FIRST NEXT").data == NULL)
        parser_unexpected(parser, "FIRST");
    if (parser->token->type < TOKEN_WORD) {
        query->limit = read_row_count(parser);
    } else {
        query->limit = new_leaf(parser, EXPR_NUMBER, end_of_taken(parser));
        query->limit->text = TEXT("1");
    }
    expect_rows(parser);
    query->with_ties = parser_accept_words(parser, "WITH TIES");
    if (!query->with_ties)
        parser_expect_words(parser, "ONLY");
}

static void read_limit(struct parser *parser, struct query *query)
{
    if (!parser_accept(parser, KEYWORD_LIMIT)) {
        read_standard_limit(parser, query);
        return;
    }
    query->limit = read_row_count(parser);
    if (parser_accept(parser, TOKEN_COMMA)) {
        query->offset = query->limit;
        query->limit = read_row_count(parser);
    } else if (parser_accept(parser, KEYWORD_OFFSET)) {
        query->offset = read_row_count(parser);
    }
}

static bool at_limit(const struct parser *parser)
{
    return parser_at(parser, KEYWORD_LIMIT) ||
           ((parser_at(parser, KEYWORD_OFFSET) || parser_at(parser, KEYWORD_FETCH)) &&
            parser_in(parser, IN_MARIADB));
}

/* A query in parentheses takes the clauses after them, unless it has its own. */
static struct query *read_order_and_limit(struct parser *parser, struct query *query)
{
    bool ordered = parser_at(parser, KEYWORD_ORDER);

    if (!ordered && !at_limit(parser))
        return query;
    if (query->limit != NULL || query->offset != NULL || (ordered && query->order_by != NULL))
        query = wrap_in_set(parser, query);
    query->sorted_outside |= ordered && query->parenthesized && parser_in(parser, IN_MYSQL);
    query->parenthesized = false;
    if (parser_accept(parser, KEYWORD_ORDER) && parser_expect(parser, KEYWORD_BY))
        query->order_by = read_list(parser, read_sort_key);
    if (at_limit(parser))
        read_limit(parser, query);
    return query;
}

bool at_query_tail(const struct parser *parser)
{
    return parser_in(parser, IN_SERVERS) &&
           (parser_at(parser, KEYWORD_UNION) || parser_at(parser, KEYWORD_INTERSECT) ||
            parser_at(parser, KEYWORD_EXCEPT) || parser_at(parser, KEYWORD_ORDER) ||
            at_limit(parser));
}

struct query *read_query_tail(struct parser *parser, struct query *first)
{
    first->parenthesized = true;
    return read_order_and_limit(parser, read_further_arms(parser, first));
}

static struct cte *read_cte(struct parser *parser)
{
    struct cte *cte = NEW_NODE(parser, cte);

    cte->start = parser->token->start;
    cte->name = parse_name(parser);
    if (parser_at(parser, TOKEN_OPEN))
        cte->names = read_names_in_parentheses(parser);
    parser_expect(parser, KEYWORD_AS);
    if (parser_in(parser, IN_SQLITE) && parser_accept_words(parser, "MATERIALIZED"))
        cte->materialization = "MATERIALIZED ";
    else if (parser_in(parser, IN_SQLITE) && parser_accept_words(parser, "NOT MATERIALIZED"))
        cte->materialization = "NOT MATERIALIZED ";
    parser_expect(parser, TOKEN_OPEN);
    cte->query = read_query(parser);
    parser_expect(parser, TOKEN_CLOSE);
    if (parser_in(parser, IN_MARIADB) && parser_accept_words(parser, "CYCLE")) {
        cte->cycle = read_name_list(parser);
        parser_expect_words(parser, "RESTRICT");
    }
    return cte;
}

static struct query *read_query_body(struct parser *parser)
{
    return read_order_and_limit(parser, read_further_arms(parser, read_arm(parser)));
}

static NEVER_INLINE struct query *read_with(struct parser *parser)
{
    uint32_t start = parser_take(parser)->start;
    bool recursive = parser_accept_words(parser, "RECURSIVE");
    struct cte *ctes = read_cte(parser);

    for (struct cte *last = ctes; parser_accept(parser, TOKEN_COMMA); last = last->next)
        last->next = read_cte(parser);

    struct query *query = read_query_body(parser);
    if (query->ctes != NULL) {
        query->parenthesized = true;
        query = wrap_in_set(parser, query);
    }
    query->ctes = ctes;
    query->recursive = recursive;
    query->parenthesized = false;
    query->start = start;
    return query;
}

struct query *read_query(struct parser *parser)
{
    enter_nesting(parser);

    struct query *query =
        parser_at(parser, KEYWORD_WITH) ? read_with(parser) : read_query_body(parser);
    leave_nesting(parser);
    return query;
}

bool at_bare_query(const struct parser *parser)
{
    uint8_t type = parser->token->type;

    return type == KEYWORD_SELECT || type == KEYWORD_WITH || type == KEYWORD_VALUES ||
           type == KEYWORD_TABLE;
}

bool parser_at_query(const struct parser *parser)
{
    return at_bare_query(parser) || parser_at(parser, TOKEN_OPEN);
}
