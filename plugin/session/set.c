/* set.c: every form of SET, as a list of assignments. */
#include "plugin/session/statements.h"

enum {
    MAX_ASSIGNMENTS = 256,
};

/* The session as a statement after SET STATEMENT ... FOR sees it. */
struct overlay {
    struct rg_request request;
    struct rg_session session;
    const struct rg_session *base;
    const struct rg_assignment *assignments;
    size_t assignment_count;
};

static void assign(struct parser *parser, enum rg_scope scope, struct rg_text name,
                   struct rg_value value)
{
    struct check *check = parser->check;
    struct rg_session_action *action = &check->statement->session;

    if (action->assignment_count == MAX_ASSIGNMENTS) {
        parser_fail(parser, RG_TOO_COMPLEX, "SET takes at most %d assignments", MAX_ASSIGNMENTS);
        return;
    }
    struct rg_assignment *list = arena_extend(check->arena, (void *)action->assignments,
                                              action->assignment_count, sizeof *list);
    if (list == NULL) {
        check_out_of_memory(check);
        return;
    }
    list[action->assignment_count++] = (struct rg_assignment){ scope, name, value };
    action->assignments = list;
}

static struct rg_value text_value(struct rg_text text)
{
    return (struct rg_value){ RG_VALUE_TEXT, text };
}

static struct rg_value parse_name_or_default(struct parser *parser)
{
    if (parser_accept_words(parser, "DEFAULT"))
        return (struct rg_value){ .type = RG_VALUE_DEFAULT };
    return text_value(parse_name_or_string(parser));
}

static struct rg_text charset_family(struct rg_text name)
{
    const char *end = name.len > 0 ? memchr(name.data, '_', name.len) : NULL;

    if (end != NULL)
        name.len = (size_t)(end - name.data);
    return text_equal_ignoring_case(name, TEXT("utf8")) ? TEXT("utf8mb3") : name;
}

static void parse_names(struct parser *parser)
{
    struct rg_value charset = parse_name_or_default(parser);

    assign(parser, RG_SCOPE_SESSION, TEXT("character_set_client"), charset);
    assign(parser, RG_SCOPE_SESSION, TEXT("character_set_results"), charset);
    assign(parser, RG_SCOPE_SESSION, TEXT("character_set_connection"), charset);
    if (charset.type == RG_VALUE_DEFAULT || !parser_accept(parser, KEYWORD_COLLATE))
        return;

    struct rg_value collation = parse_name_or_default(parser);
    if (parser->check->failed || collation.type == RG_VALUE_DEFAULT)
        return;
    if (!text_equal_ignoring_case(charset_family(charset.text), charset_family(collation.text))) {
        parser_fail(parser, RG_BAD_SETTING,
                    "COLLATION '%.*s' is not valid for CHARACTER SET '%.*s'",
                    TEXT_ARGS(collation.text), TEXT_ARGS(charset.text));
        error_set_number(parser->check->error, 1253, "42000");
    }
    assign(parser, RG_SCOPE_SESSION, TEXT("collation_connection"), collation);
    assign(parser, RG_SCOPE_SESSION, TEXT("character_set_results"), collation);
}

static void parse_character_set(struct parser *parser)
{
    struct expr variable = { .kind = EXPR_VARIABLE, .start = parser->token->start };
    struct rg_value charset = parse_name_or_default(parser);
    struct rg_value collation;

    variable.text = TEXT("collation_database");
    assign(parser, RG_SCOPE_SESSION, TEXT("character_set_client"), charset);
    assign(parser, RG_SCOPE_SESSION, TEXT("character_set_results"), charset);
    if (read_session(parser->check, &variable, &collation))
        assign(parser, RG_SCOPE_SESSION, TEXT("collation_connection"), collation);
}

static void parse_characteristic(struct parser *parser, enum rg_scope scope)
{
    static const struct {
        const char *words;
        const char *variable;
        const char *value;
    } characteristics[] = {
        { "READ ONLY", "transaction_read_only", "ON" },
        { "READ WRITE", "transaction_read_only", "OFF" },
        { "ISOLATION LEVEL READ UNCOMMITTED", "transaction_isolation", "READ-UNCOMMITTED" },
        { "ISOLATION LEVEL READ COMMITTED", "transaction_isolation", "READ-COMMITTED" },
        { "ISOLATION LEVEL REPEATABLE READ", "transaction_isolation", "REPEATABLE-READ" },
        { "ISOLATION LEVEL SERIALIZABLE", "transaction_isolation", "SERIALIZABLE" },
    };

    for (size_t i = 0; i < COUNT_OF(characteristics); i++) {
        if (parser_accept_words(parser, characteristics[i].words)) {
            assign(parser, scope, text_of(characteristics[i].variable),
                   text_value(text_of(characteristics[i].value)));
            return;
        }
    }
    parser_unexpected(parser, "ISOLATION LEVEL and a level, READ ONLY or READ WRITE");
}

/* Whether the value is one word, such as ON or utf8mb4, that stands for itself. */
static bool at_bare_word(const struct parser *parser)
{
    uint8_t next = parser_peek(parser, 1)->type;

    return parser->token->type >= TOKEN_QUOTED_NAME && !parser_at(parser, KEYWORD_NULL) &&
           !parser_at(parser, KEYWORD_TRUE) && !parser_at(parser, KEYWORD_FALSE) &&
           (next == TOKEN_END || next == TOKEN_COMMA || next == KEYWORD_FOR);
}

static void parse_assigned_value(struct parser *parser, enum rg_scope scope, struct rg_text name)
{
    struct rg_value value;

    if (!parser_accept(parser, TOKEN_ASSIGN) && !parser_expect(parser, TOKEN_EQUAL))
        return;
    if (scope != RG_SCOPE_USER && at_bare_word(parser)) {
        value = parse_name_or_default(parser);
    } else {
        const struct expr *expr = parse_expr(parser);
        if (expr == NULL || !evaluate(parser->check, expr, &value))
            return;
    }
    assign(parser, scope, lower_case(parser->check, name), value);
}

/* Whether the session's scope was named. Any other is refused. */
static bool parse_scope(struct parser *parser)
{
    static const char *const shared[] = { "GLOBAL", "PERSIST", "PERSIST_ONLY" };

    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        if (parser_at_words(parser, shared[i]))
            return parser_fail(parser, RG_REFUSED,
                               "only SELECT statements allowed: SET %s changes the server",
                               shared[i]);
    }
    return parser_accept_words(parser, "SESSION") || parser_accept_words(parser, "LOCAL");
}

static void parse_system_variable(struct parser *parser)
{
    if (!parser_accept(parser, TOKEN_AT_AT))
        parse_scope(parser);
    else if (parser_peek(parser, 1)->type == TOKEN_DOT && parse_scope(parser))
        parser_take(parser);
    if (parser->token->type < TOKEN_QUOTED_NAME)
        parser_unexpected(parser, "a variable");
    else
        parse_assigned_value(parser, RG_SCOPE_SESSION, parse_name_or_string(parser));
}

static void parse_option(struct parser *parser)
{
    if (parser_accept(parser, TOKEN_AT))
        parse_assigned_value(parser, RG_SCOPE_USER, parse_name_or_string(parser));
    else if (parser_accept_words(parser, "NAMES"))
        parse_names(parser);
    else if (parser_accept_words(parser, "CHARACTER SET") ||
             parser_accept_words(parser, "CHAR SET") || parser_accept_words(parser, "CHARSET"))
        parse_character_set(parser);
    else if (parser_at_words(parser, "PASSWORD") || parser_at_words(parser, "ROLE") ||
             parser_at_words(parser, "DEFAULT ROLE") || parser_at_words(parser, "RESOURCE GROUP"))
        parser_fail(parser, RG_REFUSED,
                    "only SELECT statements allowed: accounts and roles cannot be changed");
    else
        parse_system_variable(parser);
}

static bool overlay_variable(void *context, struct rg_text name, bool global,
                             struct rg_value *value)
{
    const struct overlay *overlay = context;

    for (size_t i = overlay->assignment_count; i > 0 && !global; i--) {
        const struct rg_assignment *assignment = &overlay->assignments[i - 1];

        if (!text_equal(assignment->name, name))
            continue;
        global = assignment->value.type == RG_VALUE_DEFAULT;
        *value = assignment->value;
        if (!global)
            return true;
    }
    return overlay->base->variable(overlay->base->context, name, global, value);
}

static bool overlay_user_variable(void *context, struct rg_text name, struct rg_value *value)
{
    const struct rg_session *base = ((const struct overlay *)context)->base;

    return base->user_variable(base->context, name, value);
}

/* Those of the other variables concern the text or the reply, which the statement is too late for.
 */
static bool holds_for_one_statement(struct rg_text name)
{
    static const char *const names[] = {
        "default_week_format",  "div_precision_increment",
        "group_concat_max_len", "lc_time_names",
        "max_execution_time",   "max_join_size",
        "max_statement_time",   "sql_mode",
        "sql_select_limit",     "time_zone",
    };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_equal(name, text_of(names[i])))
            return true;
    }
    return false;
}

static void lay_over_request(struct check *check)
{
    const struct rg_session_action *action = &check->statement->session;
    struct overlay *overlay = CHECK_NEW(check, struct overlay);

    if (overlay == NULL)
        return;
    *overlay = (struct overlay){
        .request = *check->request,
        .base = check->request->session,
        .assignments = action->assignments,
        .assignment_count = action->assignment_count,
    };
    if (overlay->base != NULL) {
        overlay->session = *overlay->base;
        overlay->session.context = overlay;
        overlay->session.variable = overlay_variable;
        overlay->session.user_variable = overlay_user_variable;
        overlay->request.session = &overlay->session;
    }
    for (size_t i = 0; i < action->assignment_count; i++) {
        const struct rg_assignment *assignment = &action->assignments[i];

        if (!holds_for_one_statement(assignment->name))
            check_fail(check, NO_OFFSET, RG_BAD_SETTING, "'%.*s' cannot be set in SET STATEMENT",
                       TEXT_ARGS(assignment->name));
        if (text_equal(assignment->name, TEXT("sql_select_limit")) &&
            !text_to_uint(assignment->value.text, &overlay->request.select_limit))
            overlay->request.select_limit = RG_NO_LIMIT;
    }
    check->request = &overlay->request;
}

static void parse_set_statement(struct parser *parser, statement_checker *check_statement)
{
    struct check *check = parser->check;

    do
        parse_assigned_value(parser, RG_SCOPE_SESSION, parse_name_or_string(parser));
    while (parser_accept(parser, TOKEN_COMMA));
    if (!parser_expect(parser, KEYWORD_FOR) || check->failed)
        return;
    lay_over_request(check);

    bool nested = parser_at_words(parser, "SET");
    if (check->failed || (!nested && !check_statement(parser)))
        return;

    enum rg_kind kind = check->statement->kind;
    if (nested || kind == RG_KIND_USE || kind == RG_KIND_TRANSACTION || kind == RG_KIND_KILL)
        check_fail(check, NO_OFFSET, RG_NOT_SUPPORTED,
                   "SET STATEMENT ... FOR takes only a statement that gives a result");
}

void parse_set(struct parser *parser, statement_checker *check_statement)
{
    if (parser_accept_words(parser, "STATEMENT")) {
        parse_set_statement(parser, check_statement);
        return;
    }
    parser->check->statement->kind = RG_KIND_SET;

    bool scoped = parser->token->type >= TOKEN_WORD &&
                  token_is_word(parser, parser_peek(parser, 1), "TRANSACTION") &&
                  parse_scope(parser);
    bool of_transaction = parser_accept_words(parser, "TRANSACTION");
    do {
        if (of_transaction)
            parse_characteristic(parser, scoped ? RG_SCOPE_SESSION : RG_SCOPE_NEXT_TRANSACTION);
        else
            parse_option(parser);
    } while (!parser->check->failed && parser_accept(parser, TOKEN_COMMA));
}
