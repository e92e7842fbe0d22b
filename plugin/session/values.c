/* values.c: the session's values, inside queries and as a result of their own. */
#include "plugin/session/session.h"
#include "plugin/session/statements.h"

struct rg_text lower_case(struct check *check, struct rg_text text)
{
    char *lower = check_alloc(check, text.len + 1);

    if (lower == NULL)
        return TEXT("");
    for (size_t i = 0; i < text.len; i++)
        lower[i] = ascii_lower(text.data[i]);
    return (struct rg_text){ lower, text.len };
}

static bool read_variable(struct check *check, const struct expr *expr, struct rg_text name,
                          bool global, struct rg_value *value)
{
    const struct rg_session *session = check->request->session;

    if (session->variable(session->context, lower_case(check, name), global, value))
        return true;
    if (!check->failed) {
        check_fail(check, expr->start, RG_BAD_SETTING, "Unknown system variable '%.*s'",
                   TEXT_ARGS(name));
        error_set_number(check->error, 1193, "HY000");
        error_set_hint(check->error, "SHOW VARIABLES lists those that the gateway has");
    }
    return false;
}

static bool read_scoped_variable(struct check *check, const struct expr *expr,
                                 struct rg_value *value)
{
    bool global = text_equal_ignoring_case(expr->prefix, TEXT("global"));

    if (!global && expr->prefix.len > 0 &&
        !text_equal_ignoring_case(expr->prefix, TEXT("session")) &&
        !text_equal_ignoring_case(expr->prefix, TEXT("local")))
        return check_fail(check, expr->start, RG_BAD_SETTING, "'%.*s' is not a scope of variables",
                          TEXT_ARGS(expr->prefix));
    return read_variable(check, expr, expr->text, global, value);
}

static bool read_function(struct check *check, const struct expr *expr, struct rg_value *value)
{
    const struct rg_request *request = check->request;
    struct rg_text name = expr->call.name;
    const char *text = request->session->user;

    if (expr->args != NULL)
        return check_fail(check, expr->start, RG_SYNTAX_ERROR, "%.*s() takes no argument",
                          TEXT_ARGS(name));
    if (text_equal(name, TEXT("VERSION")))
        return read_variable(check, expr, name, true, value);
    if (text_equal(name, TEXT("CONNECTION_ID"))) {
        text = arena_printf(check->arena, "%u", (unsigned)request->session->connection_id);
        *value = (struct rg_value){ RG_VALUE_INTEGER, text_of(text) };
        return text != NULL || check_out_of_memory(check);
    }
    if (text_equal(name, TEXT("DATABASE")) || text_equal(name, TEXT("SCHEMA")))
        text = request->schema;
    else if (text_equal(name, TEXT("CURRENT_ROLE")))
        text = check->dialect == RG_MYSQL ? "NONE" : NULL;
    *value = (struct rg_value){ text != NULL ? RG_VALUE_TEXT : RG_VALUE_NULL, text_of(text) };
    return true;
}

static bool read_borrowed(struct check *check, const struct expr *expr, struct rg_value *value)
{
    const struct rg_session *session = check->request->session;

    if (expr->kind == EXPR_VARIABLE)
        return read_scoped_variable(check, expr, value);
    if (expr->kind == EXPR_CALL)
        return read_function(check, expr, value);
    return session->user_variable(session->context, lower_case(check, expr->text), value) ||
           check_fail(check, expr->start, RG_NOT_SUPPORTED,
                      "the user variable @%.*s is not supported", TEXT_ARGS(expr->text));
}

bool read_session(struct check *check, const struct expr *expr, struct rg_value *value)
{
    *value = (struct rg_value){ .type = RG_VALUE_NULL };
    if (check->request->session == NULL)
        return check_fail(check, expr->start, RG_REFUSED, "there is no session to read here");
    if (!read_borrowed(check, expr, value))
        return false;
    check->statement->reads_session = true;
    if (value->type == RG_VALUE_NULL)
        return true;
    value->text.data = arena_string(check->arena, value->text);
    return value->text.data != NULL || check_out_of_memory(check);
}

bool read_literal(const struct expr *expr, struct rg_value *value)
{
    *value = (struct rg_value){ RG_VALUE_TEXT, expr->text };
    switch (expr->kind) {
    case EXPR_NULL:
        *value = (struct rg_value){ .type = RG_VALUE_NULL };
        return true;
    case EXPR_BOOLEAN:
        value->type = RG_VALUE_INTEGER;
        value->text = text_equal(expr->text, TEXT("TRUE")) ? TEXT("1") : TEXT("0");
        return true;
    case EXPR_NUMBER:
        value->type = RG_VALUE_INTEGER;
        for (size_t i = 0; i < expr->text.len; i++) {
            if (expr->text.data[i] == '.' || ascii_lower(expr->text.data[i]) == 'e')
                value->type = RG_VALUE_DECIMAL;
        }
        return true;
    default:
        return expr->kind == EXPR_STRING;
    }
}

bool session_resolve(struct check *check, struct expr *expr)
{
    struct rg_value value;

    if (!read_session(check, expr, &value))
        return false;
    expr_set_value(expr, value);
    expr->flags |= EXPR_FROM_SESSION;
    return true;
}

static bool read_count(const struct expr *expr, uint64_t *count)
{
    return expr == NULL || (expr->kind == EXPR_NUMBER && text_to_uint(expr->text, count));
}

bool session_answer(struct check *check, const struct query *query)
{
    uint64_t limit = check->request->select_limit;
    uint64_t offset = 0;

    if (!query_is_bare_select(query) || !read_count(query->limit, &limit) ||
        !read_count(query->offset, &offset))
        return false;

    struct rg_value *values = check_alloc(check, query->item_count * sizeof *values);
    size_t count = 0;
    for (const struct item *item = query->items; item != NULL; item = item->next) {
        if (values == NULL || !(item->expr->flags & EXPR_FROM_SESSION) ||
            !read_literal(item->expr, &values[count++]))
            return false;
    }
    check->statement->kind = RG_KIND_VALUES;
    check->statement->session.values = limit > 0 && offset == 0 ? values : NULL;
    return true;
}
