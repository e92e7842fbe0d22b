#include "plugin/guard/settings.h"

#include "common/collation.h"
#include "common/utf8.h"
#include "plugin/bind/bind.h"
#include "plugin/core/directory.h"
#include "plugin/guard/keys.h"
#include "plugin/guard/survey.h"
#include "plugin/vocabulary/vocabulary.h"

enum setting {
    TIME_ZONE,
    TIME_NAMES,
    WEEK_FORMAT,
    DIVISION_PRECISION,
    AGGREGATE_LENGTH,
    COLLATION,
    SQL_MODE,
    SETTING_COUNT
};

enum {
    /* These change how a value is spelt, but not how much it tells. */
    HARMLESS_IN_OUTPUT = 1U << TIME_NAMES | 1U << AGGREGATE_LENGTH,
};

const unsigned every_setting = (1U << SETTING_COUNT) - 1;

static const char *const setting_names[] = {
    [TIME_ZONE] = "time_zone",
    [TIME_NAMES] = "lc_time_names",
    [WEEK_FORMAT] = "default_week_format",
    [DIVISION_PRECISION] = "div_precision_increment",
    [AGGREGATE_LENGTH] = "group_concat_max_len",
    [COLLATION] = "collation_connection",
    [SQL_MODE] = "sql_mode",
};

/* The modes that change what an expression yields. */
static const char *const telling_modes[] = {
    "ALLOW_INVALID_DATES",     "NO_ZERO_DATE",          "NO_ZERO_IN_DATE",
    "NO_UNSIGNED_SUBTRACTION", "TIME_ROUND_FRACTIONAL", "TIME_TRUNCATE_FRACTIONAL",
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
    struct check *check;
    const struct query *query;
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

/* Text that is made, and not stored, has the connection's collation. What cannot warn or fail is
 * the same under any sql_mode. */
static unsigned settings_of_result(const struct isolation *isolation, const struct expr *expr)
{
    const struct query *query = isolation->query;
    struct survey survey = { .check = isolation->check, .root = query, .current = query };
    bool is_sum = expr->kind == EXPR_OPERATOR && (expr->op == OP_ADD || expr->op == OP_SUBTRACT);
    bool is_call = expr->kind == EXPR_CALL && !call_is_aggregate(expr);

    if (!is_sum && !is_call && !is_comparison(expr) && expr->kind != EXPR_CAST &&
        expr->kind != EXPR_CASE)
        return 0;

    struct shape shape = survey_expr(&survey, expr);
    /* Such as that of a date with stored text, which may not be a valid date. */
    if (is_comparison(expr))
        return (shape.hazards & HAZARD_FAILS) != 0 ? 1U << SQL_MODE : 0;

    bool may_warn = (shape.hazards | survey.early | survey.grouped) != 0;
    bool is_stored_text = shape.type == TYPE_TEXT && shape.varies && !shape.forged && !may_warn;
    bool may_be_text = !is_sum && (shape.type == TYPE_TEXT || shape.type == TYPE_UNKNOWN);
    return (may_be_text && !is_stored_text ? 1U << COLLATION : 0) |
           (may_warn && shape.varies ? 1U << SQL_MODE : 0);
}

static unsigned settings_of(const struct isolation *isolation, const struct expr *expr)
{
    bool is_operator = expr->kind == EXPR_OPERATOR;
    unsigned settings = is_operator && expr->op == OP_DIVIDE ? 1U << DIVISION_PRECISION : 0;

    if (is_operator && expr->op == OP_IS_NULL)
        return 0;
    settings |= settings_of_result(isolation, expr);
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

/* The same holds for a cast to text that names no character set. */
static void introduce_cast(struct check *check, struct expr *cast)
{
    struct rg_text type = cast->text;
    const char *size = memchr(type.data, '(', type.len);
    struct rg_text name = { type.data, size != NULL ? (size_t)(size - type.data) : type.len };

    if (memchr(type.data, ' ', type.len) != NULL ||
        word_in_list(name, "CHAR CHARACTER VARCHAR").data == NULL)
        return;
    cast->text = text_of(arena_printf(check->arena, "%.*s CHARACTER SET utf8mb4", TEXT_ARGS(type)));
}

static bool isolate_expr(void *context, struct expr *expr, enum clause clause)
{
    struct isolation *isolation = context;

    introduce_strings(expr);
    if (expr->kind == EXPR_CAST)
        introduce_cast(isolation->check, expr);
    if (clause != CLAUSE_SELECT || !isolation->is_one_select)
        isolation->settings |= settings_of(isolation, expr);
    return true;
}

/* A string that an inner query selects may be compared by the connection's collation. */
static bool note_selected_strings(void *context, struct query *query)
{
    struct isolation *isolation = context;

    for (const struct item *item = query->items; item != NULL; item = item->next) {
        if (!isolation->is_one_select && item->expr != NULL &&
            (item->expr->kind == EXPR_STRING || item->expr->kind == EXPR_ATTRIBUTE))
            isolation->settings |= 1U << COLLATION;
    }
    return true;
}

static bool is_shown(void *context, struct expr *expr, enum clause clause)
{
    const struct isolation *isolation = context;
    const struct item *item = isolation->query->items;

    (void)clause;
    while (expr->kind == EXPR_COLUMN && item != NULL && !is_same_column(item->expr, expr))
        item = item->next;
    return item != NULL;
}

static bool note_output(void *context, struct expr *expr, enum clause clause)
{
    struct isolation *isolation = context;

    (void)clause;
    isolation->settings |= settings_of(isolation, expr) & ~(unsigned)HARMLESS_IN_OUTPUT;
    return true;
}

unsigned isolate_from_settings(struct check *check, struct query *query, bool is_one_select)
{
    struct isolation isolation = { check, query, is_one_select && query->having == NULL, 0 };
    struct visitor isolator = { .context = &isolation,
                                .expr = isolate_expr,
                                .query = note_selected_strings };
    struct visitor shown = { .context = &isolation, .expr = is_shown };
    struct visitor output = { .context = &isolation, .expr = note_output };

    if (check->dialect == RG_SQLITE)
        return 0;
    visit_query(query, &isolator);
    /* DATE(made) would give away the time of day, one time zone after another. */
    for (struct item *item = query->items; item != NULL; item = item->next) {
        if (isolation.is_one_select && !visit_expr(item->expr, CLAUSE_SELECT, &shown))
            visit_expr(item->expr, CLAUSE_SELECT, &output);
    }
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

static bool has_mode(const char *modes, const char *mode)
{
    return modes != NULL && strstr(modes, mode) != NULL;
}

static bool means_the_same(enum setting setting, const char *value, const char *global)
{
    if (setting == COLLATION)
        return collation_is_usual(text_of(value));
    if (setting != SQL_MODE)
        return text_equal_ignoring_case(text_of(value), text_of(global));
    for (size_t i = 0; i < COUNT_OF(telling_modes); i++) {
        if (has_mode(value, telling_modes[i]) != has_mode(global, telling_modes[i]))
            return false;
    }
    return true;
}

static bool is_changed(struct check *check, enum setting setting)
{
    const struct rg_session_action *action = &check->statement->session;

    /* The values of SET STATEMENT are as typed, and a mode has many spellings. */
    for (size_t i = 0; i < action->assignment_count; i++) {
        if (text_equal(action->assignments[i].name, text_of(setting_names[setting])))
            return true;
    }
    return check->request->session != NULL &&
           !means_the_same(setting, read_setting(check, setting, false),
                           read_setting(check, setting, true));
}

static bool refuse_setting(struct check *check, const struct source *source, enum setting setting)
{
    const char *name = setting_names[setting];

    check_fail(check, source->start, RG_REFUSED, "table '%s' can be read only with the default %s",
               source->table->table->name, name);
    if (setting == COLLATION)
        error_set_hint(check->error, "Run SET NAMES utf8mb4 first.");
    else
        error_set_hint(check->error, "Run SET %s = DEFAULT first.", name);
    return false;
}

bool is_sent_as_bytes(struct check *check, const struct expr *literal)
{
    if (literal->kind != EXPR_STRING || check->request->session == NULL ||
        utf8_count(literal->text) == literal->text.len)
        return false;
    check->statement->reads_session = true;
    return text_equal(text_of(read_setting(check, COLLATION, false)), TEXT("binary"));
}

bool require_default_settings(struct check *check, const struct source *source, unsigned settings)
{
    for (enum setting setting = 0; settings >> setting != 0; setting++) {
        check->statement->reads_session = true;
        if ((settings & (1U << setting)) != 0 && is_changed(check, setting))
            return refuse_setting(check, source, setting);
    }
    return !check->arena->failed || check_out_of_memory(check);
}
