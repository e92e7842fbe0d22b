/*
 * operator.c: operators, with parentheses wherever two servers, or two modes, might differ.
 *
 * They are left out only where all agree: arithmetic, in comparisons, in AND, OR or XOR; and along
 * a chain from the left, which would otherwise nest deeper than the servers' parsers go.
 */
#include "plugin/print/parts.h"

enum level {
    LEVEL_OTHER, /* always in parentheses, and so are its operands */
    LEVEL_LOGIC,
    LEVEL_PREDICATE,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
    LEVEL_ATOM,
};

static const struct form {
    struct rg_text sql;
    enum level level;
    struct rg_text negated;
} forms[OP_COUNT] = {
#define SQL(literal)                 \
    {                                \
        literal, sizeof(literal) - 1 \
    }
    [OP_OR] = { SQL(" OR "), LEVEL_LOGIC, { 0 } },
    [OP_AND] = { SQL(" AND "), LEVEL_LOGIC, { 0 } },
    [OP_XOR] = { SQL(" XOR "), LEVEL_LOGIC, { 0 } },
    [OP_NOT] = { SQL("NOT "), LEVEL_OTHER, { 0 } },
    [OP_EQUAL] = { SQL(" = "), LEVEL_PREDICATE, { 0 } },
    [OP_NULL_SAFE_EQUAL] = { SQL(" <=> "), LEVEL_PREDICATE, { 0 } },
    [OP_NOT_EQUAL] = { SQL(" <> "), LEVEL_PREDICATE, { 0 } },
    [OP_LESS] = { SQL(" < "), LEVEL_PREDICATE, { 0 } },
    [OP_LESS_EQUAL] = { SQL(" <= "), LEVEL_PREDICATE, { 0 } },
    [OP_GREATER] = { SQL(" > "), LEVEL_PREDICATE, { 0 } },
    [OP_GREATER_EQUAL] = { SQL(" >= "), LEVEL_PREDICATE, { 0 } },
    [OP_IS_NULL] = { SQL(" IS NULL"), LEVEL_PREDICATE, SQL(" IS NOT NULL") },
    [OP_IS_UNKNOWN] = { SQL(" IS NULL"), LEVEL_PREDICATE, SQL(" IS NOT NULL") },
    [OP_IS_TRUE] = { SQL(" IS TRUE"), LEVEL_PREDICATE, SQL(" IS NOT TRUE") },
    [OP_IS_FALSE] = { SQL(" IS FALSE"), LEVEL_PREDICATE, SQL(" IS NOT FALSE") },
    [OP_IN] = { SQL(" IN ("), LEVEL_PREDICATE, SQL(" NOT IN (") },
    [OP_IN_QUERY] = { SQL(" IN "), LEVEL_PREDICATE, SQL(" NOT IN ") },
    [OP_BETWEEN] = { SQL(" BETWEEN "), LEVEL_PREDICATE, SQL(" NOT BETWEEN ") },
    [OP_LIKE] = { SQL(" LIKE "), LEVEL_PREDICATE, SQL(" NOT LIKE ") },
    [OP_GLOB] = { SQL(" GLOB "), LEVEL_PREDICATE, SQL(" NOT GLOB ") },
    [OP_REGEXP] = { SQL(" REGEXP "), LEVEL_PREDICATE, SQL(" NOT REGEXP ") },
    [OP_SOUNDS_LIKE] = { SQL(" SOUNDS LIKE "), LEVEL_PREDICATE, { 0 } },
    [OP_MEMBER_OF] = { SQL(" MEMBER OF ("), LEVEL_PREDICATE, { 0 } },
    [OP_EXISTS] = { SQL("EXISTS "), LEVEL_ATOM, { 0 } },
    [OP_BIT_OR] = { SQL(" | "), LEVEL_OTHER, { 0 } },
    [OP_BIT_AND] = { SQL(" & "), LEVEL_OTHER, { 0 } },
    [OP_SHIFT_LEFT] = { SQL(" << "), LEVEL_OTHER, { 0 } },
    [OP_SHIFT_RIGHT] = { SQL(" >> "), LEVEL_OTHER, { 0 } },
    [OP_ADD] = { SQL(" + "), LEVEL_SUM, { 0 } },
    [OP_SUBTRACT] = { SQL(" - "), LEVEL_SUM, { 0 } },
    [OP_MULTIPLY] = { SQL(" * "), LEVEL_PRODUCT, { 0 } },
    [OP_DIVIDE] = { SQL(" / "), LEVEL_PRODUCT, { 0 } },
    [OP_INTEGER_DIVIDE] = { SQL(" DIV "), LEVEL_PRODUCT, { 0 } },
    [OP_MODULO] = { SQL(" % "), LEVEL_PRODUCT, { 0 } },
    [OP_BIT_XOR] = { SQL(" ^ "), LEVEL_OTHER, { 0 } },
    [OP_CONCAT] = { SQL(" || "), LEVEL_OTHER, { 0 } },
    [OP_JSON_EXTRACT] = { SQL(" -> "), LEVEL_OTHER, { 0 } },
    [OP_JSON_UNQUOTE] = { SQL(" ->> "), LEVEL_OTHER, { 0 } },
    [OP_NEGATE] = { SQL("-"), LEVEL_SIGN, { 0 } },
    [OP_PLUS] = { SQL("+"), LEVEL_SIGN, { 0 } },
    [OP_BIT_NOT] = { SQL("~"), LEVEL_OTHER, { 0 } },
    [OP_BINARY] = { SQL("BINARY "), LEVEL_OTHER, { 0 } },
    [OP_COLLATE] = { SQL(" COLLATE "), LEVEL_OTHER, { 0 } },
    [OP_MATCH] = { SQL("MATCH ("), LEVEL_ATOM, { 0 } },
    [OP_FILTER] = { SQL(" FILTER (WHERE "), LEVEL_ATOM, { 0 } },
#undef SQL
};

static void print_above(struct printer *printer, const struct expr *expr, enum level level)
{
    if (expr->kind != EXPR_OPERATOR || forms[expr->op].level > level) {
        print_expr(printer, expr);
        return;
    }
    print_sql(printer, "(");
    print_operator(printer, expr);
    print_sql(printer, ")");
}

void print_operand(struct printer *printer, const struct expr *expr)
{
    print_above(printer, expr, LEVEL_SIGN);
}

static void print_symbol(struct printer *printer, const struct expr *expr)
{
    const struct form *form = &forms[expr->op];

    buffer_append_text(printer->out, (expr->flags & EXPR_NEGATED) != 0 ? form->negated : form->sql);
}

static bool continues_chain(const struct expr *expr)
{
    const struct expr *left = expr->args;
    enum level level = forms[expr->op].level;

    if (left->kind != EXPR_OPERATOR || level == LEVEL_PREDICATE)
        return false;
    return left->op == expr->op ||
           ((level == LEVEL_SUM || level == LEVEL_PRODUCT) && forms[left->op].level == level);
}

static void print_infix(struct printer *printer, const struct expr *expr)
{
    enum level level = forms[expr->op].level != LEVEL_OTHER ? forms[expr->op].level : LEVEL_SIGN;

    if (continues_chain(expr))
        print_operator(printer, expr->args);
    else
        print_above(printer, expr->args, level);
    for (const struct expr *operand = expr->args->next; operand != NULL; operand = operand->next) {
        print_symbol(printer, expr);
        if ((expr->flags & (EXPR_ANY | EXPR_ALL)) != 0)
            print_sql(printer, (expr->flags & EXPR_ANY) != 0 ? "ANY " : "ALL ");
        print_above(printer, operand, level);
    }
}

/* SQLite makes a chain of AND or OR as deep as it is long, and refuses a depth of 1,000. */
static NEVER_INLINE void print_sqlite_chain(struct printer *printer, const struct expr *chain)
{
    enum {
        GROUP_SIZE = 128
    };
    size_t count = 0;

    for (const struct expr *term = chain->args; term != NULL; term = term->next, count++) {
        bool is_grouped = count >= GROUP_SIZE;

        if (count > 0)
            print_symbol(printer, chain);
        if (is_grouped && count % GROUP_SIZE == 0)
            print_sql(printer, "(");
        /* With a plain 0 for FALSE, SQLite would drop the other terms, and any aggregate in them.
         */
        if (term->kind == EXPR_BOOLEAN)
            print_sql(printer, "+");
        print_above(printer, term, LEVEL_LOGIC);
        if (is_grouped && ((count + 1) % GROUP_SIZE == 0 || term->next == NULL))
            print_sql(printer, ")");
    }
}

/* Those after the first operand are printed whole, or in parentheses. */
static void print_predicate(struct printer *printer, const struct expr *expr)
{
    const struct expr *second = expr->args->next;

    print_above(printer, expr->args, LEVEL_PREDICATE);
    print_symbol(printer, expr);
    if (expr->op == OP_IN)
        print_list(printer, second);
    else if (second != NULL)
        print_operand(printer, second);
    if (expr->op == OP_IN || expr->op == OP_MEMBER_OF) {
        print_sql(printer, ")");
    } else if (second != NULL && second->next != NULL) {
        print_sql(printer, expr->op == OP_BETWEEN ? " AND " : " ESCAPE ");
        print_operand(printer, second->next);
    }
}

static NEVER_INLINE void print_match(struct printer *printer, const struct expr *expr)
{
    const struct expr *operand = expr->args;

    print_symbol(printer, expr);
    for (; operand->next != NULL; operand = operand->next) {
        print_expr(printer, operand);
        print_sql(printer, operand->next->next != NULL ? ", " : ") AGAINST (");
    }
    print_operand(printer, operand);
    if (expr->text.len > 0)
        print_sql(printer, " ");
    buffer_append_text(printer->out, expr->text);
    print_sql(printer, ")");
}

/* A chain of || is one call, so that it does not nest. */
static void print_concatenated(struct printer *printer, const struct expr *expr)
{
    if (continues_chain(expr))
        print_concatenated(printer, expr->args);
    else
        print_expr(printer, expr->args);
    print_sql(printer, ", ");
    print_list(printer, expr->args->next);
}

/* MariaDB takes `x > ANY (...)`, which it also makes of NOT and ALL, never to be NULL. If it is, a
 * sort on it crashes the server, and a temporary table stores 0. */
static bool may_hide_null(const struct printer *printer, const struct expr *expr)
{
    return printer->flavor == RG_MARIADB && tests_membership(expr) && !is_lookup(expr);
}

/* The servers have || only in a mode that we clear, and -> only after a column. */
static bool print_as_call(struct printer *printer, const struct expr *expr)
{
    if (expr->op == OP_CONCAT) {
        print_sql(printer, "CONCAT(");
        print_concatenated(printer, expr);
        print_sql(printer, ")");
    } else if (expr->op == OP_JSON_EXTRACT || expr->op == OP_JSON_UNQUOTE) {
        bool unquotes = expr->op == OP_JSON_UNQUOTE;
        print_sql(printer, unquotes ? "JSON_UNQUOTE(JSON_EXTRACT(" : "JSON_EXTRACT(");
        print_list(printer, expr->args);
        print_sql(printer, unquotes ? "))" : ")");
    } else if (may_hide_null(printer, expr)) {
        print_sql(printer, "((");
        print_infix(printer, expr);
        print_sql(printer, ") AND (NULL OR 1))"); /* the same, but known to be nullable */
    } else {
        return false;
    }
    return true;
}

/* To SQLite, TRUE and FALSE are names that a hidden column might have. */
static NEVER_INLINE bool print_with_sqlite_is(struct printer *printer, const struct expr *expr)
{
    const char *is = (expr->flags & EXPR_NEGATED) != 0 ? " IS NOT " : " IS ";

    if (expr->op == OP_NULL_SAFE_EQUAL) {
        const struct expr *right = expr->args->next;
        /* SQLite would reduce `0 IS NOT NULL` to TRUE, and read IS TRUE. */
        bool needs_sign = right->kind == EXPR_OPERATOR && right->op == OP_IS_NULL &&
                          right->args->kind == EXPR_BOOLEAN;

        print_operand(printer, expr->args);
        print_sql(printer, is);
        print_sql(printer, needs_sign ? "(+" : "");
        print_operand(printer, right);
        print_sql(printer, needs_sign ? ")" : "");
    } else if (expr->op == OP_IS_TRUE || expr->op == OP_IS_FALSE) {
        print_sql(printer, "(NOT ");
        print_operand(printer, expr->args);
        print_sql(printer, ")");
        print_sql(printer, is);
        print_sql(printer, expr->op == OP_IS_TRUE ? "0" : "1");
    } else {
        return false;
    }
    return true;
}

void print_operator(struct printer *printer, const struct expr *expr)
{
    if (printer->flavor == RG_SQLITE ? print_with_sqlite_is(printer, expr)
                                     : print_as_call(printer, expr))
        return;
    switch (expr->op) {
    case OP_NOT:
    case OP_EXISTS:
    case OP_NEGATE:
    case OP_PLUS:
    case OP_BIT_NOT:
    case OP_BINARY:
        print_symbol(printer, expr);
        print_operand(printer, expr->args);
        break;
    case OP_COLLATE:
        print_operand(printer, expr->args);
        print_symbol(printer, expr);
        print_name(printer, expr->text);
        break;
    case OP_MATCH:
        print_match(printer, expr);
        break;
    case OP_FILTER:
        print_infix(printer, expr);
        print_sql(printer, ")");
        break;
    default:
        if (expr->op >= OP_IS_NULL && expr->op <= OP_MEMBER_OF)
            print_predicate(printer, expr);
        else if (printer->flavor == RG_SQLITE && (expr->op == OP_AND || expr->op == OP_OR))
            print_sqlite_chain(printer, expr);
        else
            print_infix(printer, expr);
        break;
    }
}
