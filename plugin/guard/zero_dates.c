#include "plugin/guard/zero_dates.h"

#include "plugin/core/directory.h"
#include "plugin/guard/keys.h"

/* Only MariaDB looks through views and derived tables. */
static bool is_not_null_date(const struct check *check, const struct expr *expr)
{
    bool looks_through = check->dialect == RG_MARIADB;

    if (expr->kind != EXPR_COLUMN)
        return false;
    if (expr->column.source->kind != SOURCE_TABLE)
        return looks_through && selected_item(expr) != NULL &&
               is_not_null_date(check, selected_item(expr)->expr);
    return (looks_through || !expr->column.source->table->table->is_view) &&
           !expr->column.declared->nullable &&
           string_starts_with(expr->column.declared->data_type, "date");
}

static bool tests_for_null(const struct expr *expr)
{
    if (expr->kind == EXPR_CALL)
        return expr->args != NULL && text_equal(expr->call.name, TEXT("ISNULL"));
    return expr->kind == EXPR_OPERATOR && (expr->op == OP_IS_NULL || expr->op == OP_IS_UNKNOWN);
}

/* `d IS NULL OR d = 0`, or `d IS NOT NULL AND d <> 0`. */
static void add_zero_test(struct check *check, struct expr *test, bool is_negated)
{
    struct parts {
        struct expr test, comparison, column, zero;
    } *parts = CHECK_NEW(check, struct parts);

    if (parts == NULL)
        return;
    parts->zero = (struct expr){ .kind = EXPR_NUMBER, .text = TEXT("0") };
    parts->column = *test->args;
    parts->column.next = &parts->zero;
    parts->comparison = (struct expr){ .kind = EXPR_OPERATOR,
                                       .op = is_negated ? OP_NOT_EQUAL : OP_EQUAL,
                                       .args = &parts->column };
    parts->test = *test;
    parts->test.next = &parts->comparison;
    *test = (struct expr){ .kind = EXPR_OPERATOR,
                           .op = is_negated ? OP_AND : OP_OR,
                           .args = &parts->test,
                           .next = test->next };
}

/* The servers push NOT inwards first. Then MySQL looks under AND, and MariaDB under OR too. */
static void spell_out(struct check *check, struct expr *condition, bool is_negated)
{
    if (condition == NULL)
        return;
    if (tests_for_null(condition)) {
        if (((condition->flags & EXPR_NEGATED) != 0) == is_negated &&
            is_not_null_date(check, condition->args))
            add_zero_test(check, condition, is_negated);
        return;
    }

    enum expr_op op = condition->kind == EXPR_OPERATOR ? condition->op : OP_NONE;
    bool is_followed = op == OP_NOT || op == (is_negated ? OP_OR : OP_AND) ||
                       (check->dialect == RG_MARIADB && (op == OP_AND || op == OP_OR));
    for (struct expr *part = condition->args; part != NULL && is_followed; part = part->next)
        spell_out(check, part, is_negated != (op == OP_NOT));
}

static bool spell_out_in_query(void *context, struct query *query)
{
    struct check *check = context;

    spell_out(check, query->where, false);
    if (check->dialect == RG_MARIADB)
        spell_out(check, query->having, false);
    return true;
}

static bool spell_out_in_join(void *context, struct source *source)
{
    const struct check *check = context;

    if (check->dialect == RG_MARIADB && source->kind == SOURCE_JOIN && source->join < JOIN_LEFT)
        spell_out(context, source->on, false);
    return true;
}

void spell_out_zero_dates(struct check *check, struct query *root)
{
    struct visitor visitor = { .context = check,
                               .source = spell_out_in_join,
                               .query = spell_out_in_query };

    visit_query(root, &visitor);
}
