#include "plugin/guard/settings.h"

#include "common/utf8.h"
#include "plugin/guard/keys.h"
#include "plugin/policy/directory.h"

enum setting {
    TIME_ZONE,
    TIME_NAMES,
    WEEK_FORMAT,
    DIVISION_PRECISION,
    AGGREGATE_LENGTH,
};

static const char *const setting_names[] = {
    [TIME_ZONE] = "time_zone",
    [TIME_NAMES] = "lc_time_names",
    [WEEK_FORMAT] = "default_week_format",
    [DIVISION_PRECISION] = "div_precision_increment",
    [AGGREGATE_LENGTH] = "group_concat_max_len",
};

static const struct dependent_function {
    const char *name;
    enum setting setting;
} dependent_functions[] = {
    { "NOW", TIME_ZONE },
    { "SYSDATE", TIME_ZONE },
    { "CURDATE", TIME_ZONE },
    { "CURTIME", TIME_ZONE },
    { "CURRENT_DATE", TIME_ZONE },
    { "CURRENT_TIME", TIME_ZONE },
    { "CURRENT_TIMESTAMP", TIME_ZONE },
    { "LOCALTIME", TIME_ZONE },
    { "LOCALTIMESTAMP", TIME_ZONE },
    { "UNIX_TIMESTAMP", TIME_ZONE },
    { "FROM_UNIXTIME", TIME_ZONE },
    { "FROM_UNIXTIME", TIME_NAMES },
    { "DATE_FORMAT", TIME_NAMES },
    { "DAYNAME", TIME_NAMES },
    { "MONTHNAME", TIME_NAMES },
    { "WEEK", WEEK_FORMAT },
    { "EXTRACT", WEEK_FORMAT },
    { "AVG", DIVISION_PRECISION },
    { "GROUP_CONCAT", AGGREGATE_LENGTH },
    { "JSON_ARRAYAGG", AGGREGATE_LENGTH },
    { "JSON_OBJECTAGG", AGGREGATE_LENGTH },
};

struct isolation {
    bool is_one_select; /* so its select list picks no rows */
    unsigned settings;
};

/* Of a set operation's column we know only whether it is a date. */
static bool may_be_timestamp(const struct expr *expr)
{
    if (expr->kind == EXPR_SUBQUERY)
        return may_be_timestamp(expr->query->items->expr);
    if (expr->kind != EXPR_COLUMN || expr->column.source->kind == SOURCE_FUNCTION)
        return false;
    if (expr->column.source->kind == SOURCE_TABLE)
        return strcmp(expr->column.declared->data_type, "timestamp") == 0;

    const struct item *item = selected_item(expr);
    if (item != NULL)
        return may_be_timestamp(item->expr);
    return expr->column.item->notes == NULL || expr->column.item->notes->shape.type == TYPE_DATE;
}

static unsigned settings_of(const struct expr *expr)
{
    bool is_operator = expr->kind == EXPR_OPERATOR;
    unsigned settings = is_operator && expr->op == OP_DIVIDE ? 1U << DIVISION_PRECISION : 0;

    if (is_operator && expr->op == OP_IS_NULL)
        return 0;
    for (const struct expr *operand = expr->args; operand != NULL; operand = operand->next)
        settings |= may_be_timestamp(operand) ? 1U << TIME_ZONE : 0;
    for (size_t i = 0; expr->kind == EXPR_CALL && i < COUNT_OF(dependent_functions); i++) {
        if (text_equal(expr->call.name, text_of(dependent_functions[i].name)))
            settings |= 1U << dependent_functions[i].setting;
    }
    return settings;
}

static bool is_given_text(const struct expr *expr)
{
    return expr->kind == EXPR_ATTRIBUTE || (expr->kind == EXPR_STRING && expr->prefix.len == 0);
}

/* Without an introducer, a string is converted to the connection's character set, where a letter
 * may become `?`; and two strings are compared by the connection's collation. */
static void introduce_strings(struct expr *expr)
{
    bool all_given = expr->kind == EXPR_OPERATOR && expr->op >= OP_EQUAL && expr->op <= OP_REGEXP;

    for (const struct expr *operand = expr->args; operand != NULL; operand = operand->next)
        all_given &= is_given_text(operand);
    for (struct expr *operand = expr->args; operand != NULL && all_given; operand = operand->next)
        operand->prefix = TEXT("_utf8mb4");
    if (is_given_text(expr) &&
        (expr->kind == EXPR_ATTRIBUTE || utf8_count(expr->text) < expr->text.len))
        expr->prefix = TEXT("_utf8mb4");
}

static bool isolate_expr(void *context, struct expr *expr, enum clause clause)
{
    struct isolation *isolation = context;

    introduce_strings(expr);
    if (clause != CLAUSE_SELECT || !isolation->is_one_select)
        isolation->settings |= settings_of(expr);
    return true;
}

unsigned isolate_from_settings(const struct check *check, struct query *query, bool is_one_select)
{
    struct isolation isolation = { .is_one_select = is_one_select && query->having == NULL };
    struct visitor visitor = { .context = &isolation, .expr = isolate_expr };

    if (check->dialect != RG_SQLITE)
        visit_query(query, &visitor);
    return isolation.settings;
}

/* A copy, as the session's answer lasts only until its next. NULL if there is none. */
static const char *read_variable(struct check *check, const char *name, bool global)
{
    const struct rg_session *session = check->request->session;
    struct rg_value value;

    if (!session->variable(session->context, text_of(name), global, &value))
        return NULL;
    return arena_string(check->arena, value.text);
}

/* Drivers set UTC in their own spelling. */
static const char *read_setting(struct check *check, enum setting setting, bool global)
{
    const char *value = read_variable(check, setting_names[setting], global);

    if (setting == TIME_ZONE && text_equal_ignoring_case(text_of(value), TEXT("SYSTEM")) &&
        text_equal(text_of(read_variable(check, "system_time_zone", true)), TEXT("UTC")))
        return "UTC";
    return text_equal(text_of(value), TEXT("+00:00")) ? "UTC" : value;
}

static bool is_changed(struct check *check, enum setting setting)
{
    const struct rg_session_action *action = &check->statement->session;

    for (size_t i = 0; i < action->assignment_count; i++) {
        if (text_equal(action->assignments[i].name, text_of(setting_names[setting])))
            return true;
    }
    return check->request->session != NULL &&
           !text_equal_ignoring_case(text_of(read_setting(check, setting, false)),
                                     text_of(read_setting(check, setting, true)));
}

bool require_default_settings(struct check *check, const struct source *source, unsigned settings)
{
    for (enum setting setting = 0; settings >> setting != 0; setting++) {
        check->statement->reads_session = true;
        if ((settings & (1U << setting)) != 0 && is_changed(check, setting)) {
            check_fail(check, source->start, RG_REFUSED,
                       "table '%s' can be read only with the server's own %s",
                       source->table->table->name, setting_names[setting]);
            error_set_hint(check->error, "Run SET %s = DEFAULT first.", setting_names[setting]);
            return false;
        }
    }
    return !check->arena->failed || check_out_of_memory(check);
}
