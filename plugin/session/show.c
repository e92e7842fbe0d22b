/* show.c: SHOW WARNINGS, ERRORS, VARIABLES and STATUS. */
#include "plugin/session/statements.h"

enum {
    MAX_PATTERNS = 256,
};

static uint64_t parse_count(struct parser *parser)
{
    uint64_t count = 0;

    if (parser_at(parser, TOKEN_INTEGER) && text_to_uint(token_text(parser, parser->token), &count))
        parser_take(parser);
    else
        parser_unexpected(parser, "a whole number");
    return count;
}

static void parse_warnings(struct parser *parser, bool errors_only)
{
    struct rg_session_action *action = &parser->check->statement->session;

    parser->check->statement->kind = RG_KIND_SHOW_WARNINGS;
    action->errors_only = errors_only;
    action->limit = RG_NO_LIMIT;
    if (!parser_accept(parser, KEYWORD_LIMIT))
        return;
    action->limit = parse_count(parser);
    if (parser_accept(parser, TOKEN_COMMA)) {
        action->offset = action->limit;
        action->limit = parse_count(parser);
    } else if (parser_accept(parser, KEYWORD_OFFSET)) {
        action->offset = parse_count(parser);
    }
}

/* (*) WARNINGS or (*) ERRORS */
static void parse_warning_count(struct parser *parser)
{
    struct check *check = parser->check;
    struct expr variable = { .kind = EXPR_VARIABLE, .start = parser->token->start };
    struct rg_output *output = CHECK_NEW(check, struct rg_output);
    struct rg_value *value = CHECK_NEW(check, struct rg_value);

    if (check->failed || !parser_expect(parser, TOKEN_OPEN) || !parser_expect(parser, TOKEN_STAR) ||
        !parser_expect(parser, TOKEN_CLOSE))
        return;

    bool errors = parser_accept_words(parser, "ERRORS");
    variable.text = errors ? TEXT("error_count") : TEXT("warning_count");
    output->label = errors ? TEXT("@@session.error_count") : TEXT("@@session.warning_count");
    if ((!errors && !parser_expect_words(parser, "WARNINGS")) ||
        !read_session(check, &variable, value))
        return;
    check->statement->kind = RG_KIND_VALUES;
    check->statement->outputs = output;
    check->statement->output_count = 1;
    check->statement->session.values = value;
}

static bool add_pattern(struct check *check, struct rg_text pattern)
{
    struct rg_session_action *action = &check->statement->session;

    if (action->pattern_count == MAX_PATTERNS)
        return check_fail(check, NO_OFFSET, RG_TOO_COMPLEX, "at most %d names may be asked for",
                          MAX_PATTERNS);

    struct rg_text *patterns =
        arena_extend(check->arena, (void *)action->patterns, action->pattern_count, sizeof pattern);
    if (patterns == NULL)
        return check_out_of_memory(check);
    patterns[action->pattern_count++] = pattern;
    action->patterns = patterns;
    return true;
}

static bool add_name(struct check *check, struct rg_text name)
{
    char *pattern = check_alloc(check, 2 * name.len + 1);
    size_t len = 0;

    if (pattern == NULL)
        return false;
    for (size_t i = 0; i < name.len; i++) {
        if (name.data[i] == '%' || name.data[i] == '_' || name.data[i] == '\\')
            pattern[len++] = '\\';
        pattern[len++] = name.data[i];
    }
    return add_pattern(check, (struct rg_text){ pattern, len });
}

static bool is_test_of_name(const struct expr *expr)
{
    return expr->kind == EXPR_OPERATOR && !(expr->flags & EXPR_NEGATED) &&
           (expr->op == OP_EQUAL || expr->op == OP_IN ||
            (expr->op == OP_LIKE && expr->args->next->next == NULL)) &&
           expr->args->kind == EXPR_NAME &&
           text_equal_ignoring_case(expr->args->name.column, TEXT("Variable_name"));
}

static bool add_condition(struct check *check, const struct expr *condition)
{
    if (condition->kind == EXPR_OPERATOR && condition->op == OP_OR) {
        for (const struct expr *term = condition->args; term != NULL; term = term->next) {
            if (!add_condition(check, term))
                return false;
        }
        return true;
    }
    if (!is_test_of_name(condition))
        return check_fail(check, condition->start, RG_NOT_SUPPORTED,
                          "this WHERE takes only =, IN and LIKE on Variable_name, joined by OR");
    for (const struct expr *arg = condition->args->next; arg != NULL; arg = arg->next) {
        struct rg_value value;

        if (!evaluate(check, arg, &value) ||
            !(condition->op == OP_LIKE ? add_pattern : add_name)(check, value.text))
            return false;
    }
    return true;
}

static void parse_listing(struct parser *parser, enum rg_kind kind, bool global)
{
    parser->check->statement->kind = kind;
    parser->check->statement->session.global = global;
    if (parser_accept(parser, KEYWORD_LIKE)) {
        add_pattern(parser->check, parse_string(parser));
    } else if (parser_accept(parser, KEYWORD_WHERE)) {
        const struct expr *condition = parse_expr(parser);
        if (condition != NULL)
            add_condition(parser->check, condition);
    }
}

bool parse_session_show(struct parser *parser)
{
    const struct token *start = parser_take(parser);
    bool global = parser_accept_words(parser, "GLOBAL");
    bool scoped =
        global || parser_accept_words(parser, "SESSION") || parser_accept_words(parser, "LOCAL");

    if (parser_accept_words(parser, "VARIABLES"))
        parse_listing(parser, RG_KIND_SHOW_VARIABLES, global);
    else if (parser_accept_words(parser, "STATUS"))
        parse_listing(parser, RG_KIND_SHOW_STATUS, global);
    else if (scoped)
        parser_unexpected(parser, "VARIABLES or STATUS");
    else if (parser_accept_words(parser, "WARNINGS"))
        parse_warnings(parser, false);
    else if (parser_accept_words(parser, "ERRORS"))
        parse_warnings(parser, true);
    else if (parser_accept_words(parser, "COUNT"))
        parse_warning_count(parser);
    else
        parser->token = start;
    return parser->token != start;
}
