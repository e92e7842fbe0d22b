#include "plugin/strict.h"

#include "plugin/core/policy.h"
#include "plugin/vocabulary/allowlist.h"

static bool refuse(struct check *check, uint32_t offset, const char *construct, const char *hint)
{
    check_fail(check, offset, RG_REFUSED, "%s is not allowed in the strict profile", construct);
    if (hint != NULL)
        error_set_hint(check->error, "%s", hint);
    return false;
}

static bool check_query_shape(struct check *check, const struct query *query)
{
    if (query->ctes != NULL)
        return refuse(check, query->start, "WITH", "write one SELECT, with joins");
    if (query->kind == QUERY_SET && query->arms->next != NULL)
        return refuse(check, query->arms->next->start, "UNION, INTERSECT or EXCEPT",
                      "run each SELECT by itself");
    if (query->kind != QUERY_SELECT)
        return refuse(check, query->start, "anything but one SELECT", NULL);
    if (query->rollup)
        return refuse(check, query->group_by->start, "ROLLUP", "ask for the totals separately");
    if (query->straight_join || query->with_ties)
        return refuse(check, query->start, query->with_ties ? "WITH TIES" : "STRAIGHT_JOIN", NULL);
    for (const struct item *item = query->items; item != NULL; item = item->next) {
        if (item->expr->kind == EXPR_STAR)
            return refuse(check, item->start, "*", "name each column that you need");
    }
    return true;
}

static bool check_source(void *context, struct source *source)
{
    static const char join_hint[] = "write INNER JOIN or LEFT JOIN, with ON";
    struct check *check = context;

    if (source->kind == SOURCE_TABLE)
        return source->hints == NULL || refuse(check, source->start, "an index hint", NULL);
    if (source->kind == SOURCE_FUNCTION)
        return refuse(check, source->start, "a table function", NULL);
    if (source->kind != SOURCE_JOIN)
        return refuse(check, source->start, "a subquery", "write one SELECT, with joins");
    if (source->join == JOIN_COMMA)
        return refuse(check, source->start, "a comma join", join_hint);
    if (source->join == JOIN_CROSS)
        return refuse(check, source->start, "CROSS JOIN", join_hint);
    if (source->join != JOIN_INNER && source->join != JOIN_LEFT)
        return refuse(check, source->start, "this kind of join", join_hint);
    if (source->on == NULL && source->using == NULL)
        return refuse(check, source->start, "a join without a condition", join_hint);
    return true;
}

static bool check_call(struct check *check, const struct expr *call)
{
    if ((call->call.function->traits & FUNCTION_STRICT) != 0 ||
        role_adds_function(check->policy->role, call->call.name))
        return true;
    return check_fail(check, call->start, RG_REFUSED,
                      "function %.*s is not allowed in the strict profile",
                      TEXT_ARGS(call->call.name));
}

/* These operators are functions that are off the short list. */
static bool check_operator(struct check *check, const struct expr *expr)
{
    static const char *const names[OP_COUNT] = {
        [OP_REGEXP] = "REGEXP",
        [OP_MATCH] = "MATCH",
        [OP_JSON_EXTRACT] = "JSON_EXTRACT",
        [OP_JSON_UNQUOTE] = "JSON_EXTRACT",
        [OP_MEMBER_OF] = "JSON_CONTAINS",
        [OP_SOUNDS_LIKE] = "SOUNDEX",
    };
    const char *name = names[expr->op];

    return name == NULL || role_adds_function(check->policy->role, text_of(name)) ||
           refuse(check, expr->start, name, NULL);
}

static bool check_expr(void *context, struct expr *expr, enum clause clause)
{
    (void)clause;
    switch (expr->kind) {
    case EXPR_SUBQUERY:
        return refuse(context, expr->start, "a subquery", "use a join, or run it by itself first");
    case EXPR_OVER:
    case EXPR_WINDOW:
        return refuse(context, expr->start, "a window", NULL);
    case EXPR_CALL:
        return check_call(context, expr);
    case EXPR_OPERATOR:
        return check_operator(context, expr);
    default:
        return true;
    }
}

bool check_strict(struct check *check, struct query *query)
{
    struct visitor sources = { .context = check, .source = check_source };
    struct visitor expressions = { .context = check, .expr = check_expr };

    return check_query_shape(check, query) && visit_children(query, &sources) &&
           visit_query(query, &expressions);
}
