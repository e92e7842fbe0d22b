/* arguments.c: the ways in which functions take their arguments. */
#include "plugin/core/directory.h"
#include "plugin/syntax/grammar.h"

enum {
    SQLITE_ORDERED_AGGREGATES = 34400,
};

static void add_one(struct draft *call)
{
    draft_add(call, read_expr(call->parser));
}

static void add_two(struct draft *call)
{
    add_one(call);
    parser_expect(call->parser, TOKEN_COMMA);
    add_one(call);
}

static void add_plain(struct draft *call)
{
    if (!parser_at(call->parser, TOKEN_CLOSE))
        draft_add_list(call);
}

/* Our words, and then words that the parser has vouched for. */
static void add_joined_words(struct draft *call, struct rg_text first, const char *between,
                             struct rg_text second)
{
    draft_add_words(call, join_texts(call->parser, first, between, second));
}

static void add_aggregated(struct draft *call)
{
    struct parser *parser = call->parser;
    bool is_count = text_equal(call->expr->call.name, TEXT("COUNT"));

    if (parser_accept(parser, KEYWORD_DISTINCT)) {
        call->expr->flags |= EXPR_DISTINCT;
        draft_add_words(call, TEXT("DISTINCT"));
    } else {
        parser_accept(parser, KEYWORD_ALL);
        /* SQLite has count() as well. */
        if (is_count && (parser_accept(parser, TOKEN_STAR) ||
                         (parser_at(parser, TOKEN_CLOSE) && parser_in(parser, IN_SQLITE)))) {
            draft_add(call, new_leaf(parser, EXPR_STAR, parser->token[-1].start));
            return;
        }
    }
    draft_add_list(call);
    if (parser_in(parser, IN_SQLITE) &&
        parser->check->directory->catalog.version >= SQLITE_ORDERED_AGGREGATES)
        draft_add_order(call);
}

static void add_extreme(struct draft *call)
{
    static const struct function scalars[] = {
        { .name = "MIN", .traits = IN_SQLITE | FUNCTION_STRICT },
        { .name = "MAX", .traits = IN_SQLITE | FUNCTION_STRICT },
    };
    struct expr *expr = call->expr;

    add_aggregated(call);
    if (call->parser->check->failed || !parser_in(call->parser, IN_SQLITE))
        return;

    const struct expr *first = expr->flags & EXPR_DISTINCT ? expr->args->next : expr->args;
    if (first->next != NULL && first->next->kind != EXPR_WORDS)
        expr->call.function = &scalars[text_equal(expr->call.name, TEXT("MAX"))];
}

static void add_joined_rows(struct draft *call)
{
    struct parser *parser = call->parser;

    add_aggregated(call);
    draft_add_order(call);
    if (draft_accept_words(call, "SEPARATOR"))
        draft_add(call, parser_at(parser, TOKEN_HEX) || parser_at(parser, TOKEN_BITS)
                            ? read_operand(parser)
                            : read_plain_string(parser));
    if (!parser_in(parser, IN_MARIADB) || !draft_accept_words(call, "LIMIT"))
        return;
    draft_add(call, read_row_count(parser));
    if (parser_accept(parser, TOKEN_COMMA) || draft_accept_words(call, "OFFSET"))
        draft_add(call, read_row_count(parser));
}

static void add_json_rows(struct draft *call)
{
    add_aggregated(call);
    if (!draft_accept_words(call, "NULL ON NULL"))
        draft_accept_words(call, "ABSENT ON NULL");
}

static void become_cast(struct draft *call)
{
    struct rg_text type = read_cast_type(call->parser);

    call->expr->kind = EXPR_CAST;
    call->expr->text = type;
    call->expr->prefix = (struct rg_text){ NULL, 0 };
}

static void add_cast(struct draft *call)
{
    struct parser *parser = call->parser;

    add_one(call);
    if (parser_in(parser, IN_MYSQL) && draft_accept_words(call, "AT TIME ZONE")) {
        draft_accept_words(call, "INTERVAL");
        draft_add(call, read_plain_string(parser));
        parser_expect_words(parser, "AS DATETIME");
        draft_add_words(call, read_size(parser, TEXT("AS DATETIME")));
    } else if (parser_expect(parser, KEYWORD_AS)) {
        become_cast(call);
    }
}

static bool add_charset(struct draft *call)
{
    if (!parser_accept(call->parser, KEYWORD_USING))
        return false;
    add_joined_words(call, TEXT("USING"), " ", read_charset(call->parser));
    return true;
}

static void add_convert(struct draft *call)
{
    add_one(call);
    if (!add_charset(call) && parser_expect(call->parser, TOKEN_COMMA))
        become_cast(call);
}

static void add_char(struct draft *call)
{
    draft_add_list(call);
    add_charset(call);
}

static void add_trim(struct draft *call)
{
    struct parser *parser = call->parser;
    struct rg_text side = accept_listed(parser, "BOTH LEADING TRAILING");

    if (side.data != NULL)
        draft_add_words(call, side);
    if (side.data == NULL || !parser_at(parser, KEYWORD_FROM))
        add_one(call);
    if (draft_accept_words(call, "FROM"))
        add_one(call);
    else if (side.data != NULL)
        parser_unexpected(parser, "FROM");
    else if (parser_at(parser, TOKEN_COMMA))
        parser_refuse(parser, parser->token->start, RG_SYNTAX_ERROR, "write TRIM(BOTH 'x' FROM s)",
                      "syntax error: TRIM takes no list of arguments");
}

static void add_substring(struct draft *call)
{
    struct parser *parser = call->parser;

    add_one(call);
    if (parser_accept(parser, KEYWORD_FROM)) {
        add_one(call);
        if (parser_accept(parser, KEYWORD_FOR))
            add_one(call);
    } else if (parser_expect(parser, TOKEN_COMMA)) {
        draft_add_list(call);
    }
}

static void add_position(struct draft *call)
{
    draft_add(call, read_level(call->parser, LEVEL_BIT_OR));
    parser_expect(call->parser, KEYWORD_IN);
    draft_add_words(call, TEXT("IN"));
    add_one(call);
}

static void add_extract(struct draft *call)
{
    add_joined_words(call, read_time_unit(call->parser), " ", TEXT("FROM"));
    parser_expect(call->parser, KEYWORD_FROM);
    add_one(call);
}

static void add_after_word(struct draft *call, struct rg_text word)
{
    add_joined_words(call, word, ",", TEXT(""));
    parser_expect(call->parser, TOKEN_COMMA);
    draft_add_list(call);
}

static void add_unit_first(struct draft *call)
{
    add_after_word(call, read_time_unit(call->parser));
}

static void add_get_format(struct draft *call)
{
    struct rg_text type = accept_listed(call->parser, "DATE TIME DATETIME TIMESTAMP");

    if (type.data == NULL)
        parser_unexpected(call->parser, "DATE, TIME or DATETIME");
    add_after_word(call, type);
}

static void add_date_and_interval(struct draft *call)
{
    struct parser *parser = call->parser;
    bool takes_days = call->expr->call.function->form == FORM_ADDDATE;

    add_one(call);
    parser_expect(parser, TOKEN_COMMA);
    if (parser_at(parser, KEYWORD_INTERVAL))
        draft_add(call, read_interval(parser, takes_days));
    else if (takes_days)
        add_one(call);
    else
        parser_unexpected(parser, "an interval, such as INTERVAL 1 DAY");
}

static void add_json_default(struct draft *call)
{
    struct parser *parser = call->parser;

    if (parser_at(parser, TOKEN_MINUS) || parser_at(parser, TOKEN_PLUS)) {
        if (parser_take(parser)->type == TOKEN_MINUS)
            draft_add_words(call, TEXT("-"));
    }

    struct expr *value = read_operand(parser);
    if (value->kind > EXPR_BYTES)
        parser_refuse(parser, value->start, RG_SYNTAX_ERROR, NULL,
                      "syntax error: DEFAULT takes a literal here");
    draft_add(call, value);
}

void add_json_fallbacks(struct draft *call)
{
    for (int count = 0; count < 2; count++) {
        if (draft_accept_words(call, "DEFAULT"))
            add_json_default(call);
        else if (!draft_accept_words(call, "NULL") && !draft_accept_words(call, "ERROR"))
            return;
        if (!draft_accept_words(call, "ON EMPTY") && !draft_accept_words(call, "ON ERROR"))
            parser_unexpected(call->parser, "ON EMPTY or ON ERROR");
    }
}

static void add_json_value(struct draft *call)
{
    draft_add_list(call);
    if (parser_accept_words(call->parser, "RETURNING"))
        add_joined_words(call, TEXT("RETURNING"), " ", read_cast_type(call->parser));
    add_json_fallbacks(call);
}

/* The call's closing parenthesis is that of WITHIN GROUP. */
static void add_percentile(struct draft *call)
{
    struct parser *parser = call->parser;

    add_one(call);
    parser_expect(parser, TOKEN_CLOSE);
    parser_expect_words(parser, "WITHIN GROUP");
    parser_expect(parser, TOKEN_OPEN);
    draft_add_words(call, TEXT(") WITHIN GROUP ("));
    if (!draft_add_order(call))
        parser_unexpected(parser, "ORDER BY");
}

/* MariaDB's dynamic columns: COLUMN_GET(blob, 'name' AS CHAR). */
static void add_typed_values(struct draft *call)
{
    struct parser *parser = call->parser;

    add_one(call);
    while (parser_accept(parser, TOKEN_COMMA)) {
        add_one(call);
        if (!parser_accept(parser, KEYWORD_AS))
            continue;
        add_joined_words(call, TEXT("AS"), " ", read_column_type(parser));
        if (parser_at(parser, TOKEN_COMMA))
            draft_add_words(call, TEXT(","));
    }
}

/* MariaDB's LEVEL 1 DESC, 2 REVERSE or LEVEL 1-3. */
static void add_weight_levels(struct draft *call)
{
    struct parser *parser = call->parser;

    for (;;) {
        draft_add_words(call, token_text(parser, parser->token));
        parser_expect(parser, TOKEN_INTEGER);
        if (!draft_accept_words(call, "ASC"))
            draft_accept_words(call, "DESC");
        draft_accept_words(call, "REVERSE");
        if (!parser_at(parser, TOKEN_COMMA) && !parser_at(parser, TOKEN_MINUS))
            return;
        draft_add_words(call, token_text(parser, parser_take(parser)));
    }
}

static void add_weight_string(struct draft *call)
{
    struct parser *parser = call->parser;

    draft_add_list(call);
    if (parser_accept(parser, KEYWORD_AS))
        add_joined_words(call, TEXT("AS"), " ", read_cast_type(parser));
    if (parser_in(parser, IN_MARIADB) && draft_accept_words(call, "LEVEL"))
        add_weight_levels(call);
}

void add_arguments(struct draft *call)
{
    static void (*const forms[])(struct draft *) = {
        [FORM_PLAIN] = add_plain,
        [FORM_ONE_OR_MORE] = draft_add_list,
        [FORM_TWO] = add_two,
        [FORM_ADDDATE] = add_date_and_interval,
        [FORM_CAST] = add_cast,
        [FORM_CHAR] = add_char,
        [FORM_CONVERT] = add_convert,
        [FORM_DATE_ADD] = add_date_and_interval,
        [FORM_EXTRACT] = add_extract,
        [FORM_EXTREME] = add_extreme,
        [FORM_GET_FORMAT] = add_get_format,
        [FORM_JOINED_ROWS] = add_joined_rows,
        [FORM_JSON_ROWS] = add_json_rows,
        [FORM_JSON_VALUE] = add_json_value,
        [FORM_PERCENTILE] = add_percentile,
        [FORM_POSITION] = add_position,
        [FORM_SUBSTRING] = add_substring,
        [FORM_TRIM] = add_trim,
        [FORM_TYPED_VALUES] = add_typed_values,
        [FORM_UNIT_FIRST] = add_unit_first,
        [FORM_WEIGHT_STRING] = add_weight_string,
    };
    const struct function *function = call->expr->call.function;

    if (function->form == FORM_PLAIN && (function->traits & FUNCTION_AGGREGATE) != 0)
        add_aggregated(call);
    else
        forms[function->form](call);
}
