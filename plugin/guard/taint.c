#include "plugin/guard/taint.h"

#include "common/mask_names.h"
#include "plugin/bind/bind.h"
#include "plugin/core/directory.h"
#include "plugin/guard/keys.h"
#include "plugin/guard/mask.h"
#include "plugin/guard/row_keys.h"

/* How much of the real value's behaviour a value has lost. */
enum taint {
    TAINT_NONE,
    TAINT_HASHED,  /* equal where the real values are */
    TAINT_MASKED,  /* NULL where the real value is */
    TAINT_DERIVED, /* nothing holds */
};

struct trace {
    enum taint taint;
    const struct rg_column *mask;
    uint32_t start;
};

static const struct trace clean = { TAINT_NONE, NULL, NO_OFFSET };

static void trace_query(struct check *check, struct query *query);
static struct trace trace_expr(struct check *check, const struct expr *expr);

/* Refuses a value that has lost more than `most`. `use` follows "cannot be used". */
static void allow(struct check *check, struct trace trace, enum taint most, const char *use)
{
    if (trace.taint <= most || check->failed)
        return;
    check_fail(check, trace.start, RG_MASKED_COLUMN,
               "column '%s' has the %s mask, so %s cannot be used %s: the answer would be about "
               "the mask and not the real values",
               trace.mask->name, mask_names[trace.mask->mask],
               trace.taint == TAINT_DERIVED && trace.mask->mask != RG_MASK_NULL
                   ? "a value computed from it"
                   : "it",
               use);
    if (trace.mask->mask == RG_MASK_HASH)
        error_set_hint(check->error, "As it is, it can be selected, counted, grouped, tested with "
                                     "IS NULL, and compared with = or IN to another hashed column "
                                     "or to a hash from an earlier result, written as a literal.");
    else if (trace.mask->mask == RG_MASK_NULL)
        error_set_hint(check->error, "It always reads NULL. Use another column.");
    else
        error_set_hint(check->error, "It can be selected, tested with IS [NOT] NULL, and counted "
                                     "with COUNT(column). Find rows by another column.");
}

static void allow_each(struct check *check, const struct expr *list, enum taint most,
                       const char *use)
{
    for (; list != NULL; list = list->next)
        allow(check, trace_expr(check, list), most, use);
}

static struct trace derive(struct trace sum, struct trace operand)
{
    if (sum.taint != TAINT_NONE || operand.taint == TAINT_NONE)
        return sum;
    operand.taint = TAINT_DERIVED;
    return operand;
}

static struct trace derive_from_each(struct check *check, const struct expr *list)
{
    struct trace trace = clean;

    for (; list != NULL; list = list->next)
        trace = derive(trace, trace_expr(check, list));
    return trace;
}

static struct trace read_item(struct check *check, struct item *item, uint32_t start)
{
    struct item_notes *notes = item != NULL ? notes_of(check, item) : NULL;

    if (notes == NULL)
        return clean;
    notes->taint_was_read = true;
    return (struct trace){ notes->taint, notes->mask, start };
}

static void write_item(struct check *check, struct item *item, struct trace trace)
{
    struct item_notes *notes = notes_of(check, item);

    if (notes == NULL || notes->taint == trace.taint)
        return;
    if (notes->taint_was_read && trace.taint != TAINT_NONE)
        allow(check, trace, TAINT_NONE, "for a column that an earlier part of the query reads");
    notes->taint = (uint8_t)trace.taint;
    notes->mask = trace.mask;
    item->masked = trace.taint != TAINT_NONE;
}

static struct trace peek_item(const struct item *item)
{
    if (item->notes == NULL)
        return clean;
    return (struct trace){ item->notes->taint, item->notes->mask, item->start };
}

static struct trace trace_column(struct check *check, const struct expr *expr)
{
    if (expr->column.source->kind != SOURCE_TABLE)
        return read_item(check, expr->column.item, expr->start);

    const struct rg_column *column = expr->column.declared;
    switch (column->mask) {
    case RG_MASK_NONE:
        return clean;
    case RG_MASK_HASH:
        return (struct trace){ TAINT_HASHED, column, expr->start };
    case RG_MASK_NULL:
        return (struct trace){ TAINT_DERIVED, column, expr->start };
    default:
        return (struct trace){ TAINT_MASKED, column, expr->start };
    }
}

static struct trace trace_subquery(struct check *check, const struct expr *expr)
{
    struct trace trace = clean;

    trace_query(check, expr->query);
    if (expr->query->items->next == NULL)
        return read_item(check, expr->query->items, expr->start);
    for (struct item *item = expr->query->items; item != NULL; item = item->next)
        trace = derive(trace, read_item(check, item, expr->start));
    return trace;
}

static bool is_hash_literal(const struct expr *expr)
{
    if (expr->kind != EXPR_STRING || expr->text.len != MASK_HASH_DIGITS)
        return expr->kind == EXPR_NULL;
    for (size_t i = 0; i < expr->text.len; i++) {
        char digit = expr->text.data[i];
        if ((digit < '0' || digit > '9') && (digit < 'a' || digit > 'f'))
            return false;
    }
    return true;
}

/* Computed apart, a table's hashes get an index. Merged, each pair of rows would be hashed anew. */
static void index_hashes(const struct expr *expr)
{
    if (expr->kind == EXPR_COLUMN && expr->column.source->kind == SOURCE_TABLE) {
        struct source_plan *plan = expr->column.source->guard_plan;
        plan->fenced = true;
    }
}

static void trace_equality(struct check *check, const struct expr *expr)
{
    struct trace hashed = clean;
    size_t hashed_count = 0;
    bool only_hashes = true;

    for (const struct expr *operand = expr->args; operand != NULL; operand = operand->next) {
        struct trace trace = trace_expr(check, operand);
        allow(check, trace, TAINT_HASHED, "in a comparison");
        if (trace.taint == TAINT_HASHED) {
            hashed = trace;
            hashed_count++;
        } else {
            only_hashes &= is_hash_literal(operand);
        }
    }
    if (!only_hashes)
        allow(check, hashed, TAINT_NONE, "in a comparison with anything but a hash");
    for (const struct expr *operand = expr->args; operand != NULL; operand = operand->next) {
        if (hashed_count > 1 && !check->failed)
            index_hashes(operand);
    }
}

static struct trace trace_operator(struct check *check, const struct expr *expr)
{
    switch (expr->op) {
    case OP_IS_NULL:
        allow_each(check, expr->args, TAINT_MASKED, "in a condition");
        return clean;
    case OP_EQUAL:
    case OP_NULL_SAFE_EQUAL:
    case OP_NOT_EQUAL:
    case OP_IN:
    case OP_IN_QUERY:
        /* SQLite writes IS NULL this way too. */
        if (expr->op == OP_NULL_SAFE_EQUAL && expr->args->next->kind == EXPR_NULL)
            allow(check, trace_expr(check, expr->args), TAINT_MASKED, "in a condition");
        else
            trace_equality(check, expr);
        return clean;
    case OP_EXISTS:
        trace_expr(check, expr->args);
        return clean;
    case OP_MATCH:
    case OP_FILTER:
        allow_each(check, expr->args, TAINT_NONE, "in a condition");
        return clean;
    default:
        if (expr->op > OP_EXISTS)
            return derive_from_each(check, expr->args);
        allow_each(check, expr->args, TAINT_NONE, "in a condition");
        return clean;
    }
}

static struct trace trace_call(struct check *check, const struct expr *expr)
{
    struct rg_text name = expr->call.name;

    if (text_equal(name, TEXT("COUNT"))) {
        bool is_distinct = (expr->flags & EXPR_DISTINCT) != 0;
        allow_each(check, expr->args, is_distinct ? TAINT_HASHED : TAINT_MASKED,
                   is_distinct ? "with DISTINCT" : "in an aggregate");
        return clean;
    }
    if (call_is_aggregate(expr)) {
        allow_each(check, expr->args, TAINT_NONE, "in an aggregate");
        return clean;
    }
    if (text_equal(name, TEXT("ISNULL"))) {
        allow_each(check, expr->args, TAINT_MASKED, "in a condition");
        return clean;
    }
    if (expr->args != NULL && (text_equal(name, TEXT("IF")) || text_equal(name, TEXT("IIF")))) {
        allow(check, trace_expr(check, expr->args), TAINT_NONE, "in a condition");
        return derive_from_each(check, expr->args->next);
    }
    return derive_from_each(check, expr->args);
}

static struct trace trace_case(struct check *check, const struct expr *expr)
{
    struct trace trace = clean;
    bool is_result = false;

    for (const struct expr *part = expr->args; part != NULL; part = part->next) {
        if (part->kind == EXPR_WORDS)
            is_result = !text_equal(part->text, TEXT("WHEN"));
        else if (is_result)
            trace = derive(trace, trace_expr(check, part));
        else
            allow(check, trace_expr(check, part), TAINT_NONE, "in a condition");
    }
    return trace;
}

static void trace_window(struct check *check, const struct expr *window)
{
    bool is_partition = false;

    for (const struct expr *part = window->args; part != NULL; part = part->next) {
        if (part->kind == EXPR_WORDS)
            is_partition = text_equal(part->text, TEXT("PARTITION BY"));
        else if (is_partition)
            allow(check, trace_expr(check, part), TAINT_HASHED, "in PARTITION BY");
        else
            allow(check, trace_expr(check, part), TAINT_NONE, "in ORDER BY");
    }
}

static struct trace trace_expr(struct check *check, const struct expr *expr)
{
    switch (expr->kind) {
    case EXPR_COLUMN:
        return trace_column(check, expr);
    case EXPR_ITEM:
        return read_item(check, expr->item, expr->start);
    case EXPR_SUBQUERY:
        return trace_subquery(check, expr);
    case EXPR_OPERATOR:
        return trace_operator(check, expr);
    case EXPR_CALL:
        return trace_call(check, expr);
    case EXPR_CASE:
        return trace_case(check, expr);
    case EXPR_WINDOW:
        trace_window(check, expr);
        return clean;
    default:
        return derive_from_each(check, expr->args);
    }
}

/* Once, however often it is named, and before it is defined if it is named there. */
static void trace_cte(struct check *check, const struct cte *cte)
{
    struct item_notes *first = notes_of(check, cte->query->items);

    if (first != NULL && !first->traced) {
        first->traced = true;
        trace_query(check, cte->query);
    }
}

static void trace_source(struct check *check, struct source *source)
{
    if (source->kind == SOURCE_JOIN) {
        /* On the servers, LATERAL reads across a RIGHT JOIN from the left to the right. */
        bool right_first = source->join == JOIN_RIGHT && check->dialect != RG_SQLITE;
        trace_source(check, right_first ? source->right : source->left);
        trace_source(check, right_first ? source->left : source->right);
        allow_each(check, source->on, TAINT_NONE, "in a condition");
    } else if (source->kind == SOURCE_FUNCTION) {
        allow_each(check, source->call, TAINT_NONE, "in a table function");
    } else if (source->kind == SOURCE_CTE) {
        trace_cte(check, source->cte);
    } else if (source->kind == SOURCE_DERIVED) {
        trace_query(check, source->query);
    }
}

static void allow_items(struct check *check, const struct item *items, const char *use)
{
    for (; items != NULL; items = items->next)
        allow(check, peek_item(items), TAINT_HASHED, use);
}

static const struct expr *value_of(const struct expr *key)
{
    return key->kind == EXPR_ITEM ? key->item->expr : key;
}

static void trace_group_keys(struct check *check, const struct query *query)
{
    struct row_keys keys = { .check = check, .query = query };

    for (const struct expr *key = query->group_by; key != NULL && !query->rollup; key = key->next)
        row_keys_add(&keys, value_of(key));
    for (const struct expr *key = query->group_by; key != NULL; key = key->next) {
        struct trace trace = trace_expr(check, key);
        if (trace.taint > TAINT_HASHED && !row_keys_settle(&keys, value_of(key)))
            allow(check, trace, TAINT_HASHED, "in GROUP BY");
    }
}

static void trace_distinct(struct check *check, const struct query *query)
{
    struct row_keys keys = { .check = check, .query = query };

    for (const struct item *item = query->items; item != NULL; item = item->next)
        row_keys_add(&keys, item->expr);
    for (const struct item *item = query->items; item != NULL; item = item->next) {
        struct trace trace = peek_item(item);
        if (trace.taint > TAINT_HASHED && !row_keys_settle(&keys, item->expr))
            allow(check, trace, TAINT_HASHED, "with DISTINCT");
    }
}

static void trace_select(struct check *check, struct query *query)
{
    if (query->from != NULL)
        trace_source(check, query->from);
    for (struct item *item = query->items; item != NULL; item = item->next)
        write_item(check, item, trace_expr(check, item->expr));
    if (query->distinct)
        trace_distinct(check, query);
    allow_each(check, query->where, TAINT_NONE, "in a condition");
    trace_group_keys(check, query);
    allow_each(check, query->having, TAINT_NONE, "in a condition");
    for (const struct expr *window = query->windows; window != NULL; window = window->next)
        trace_window(check, window);
}

static bool adds_no_plain_value(const struct query *query, const struct item *item)
{
    return query->kind == QUERY_SELECT && is_hash_literal(item->expr);
}

/* A hash among plain values is equal to none of them. */
static void merge_arm(struct check *check, struct query *set, const struct query *arm)
{
    const struct item *from = arm->items;

    for (struct item *to = set->items; to != NULL && from != NULL; to = to->next) {
        struct trace old = peek_item(to);
        struct trace added = peek_item(from);
        struct trace merged = added.taint > old.taint ? added : old;
        bool mixed =
            added.taint == TAINT_NONE ? !adds_no_plain_value(arm, from) : old.taint == TAINT_NONE;
        if (merged.taint == TAINT_HASHED && mixed)
            merged.taint = TAINT_MASKED;
        write_item(check, to, merged);
        from = from->next;
    }
}

static void trace_set(struct check *check, struct query *query)
{
    trace_query(check, query->arms);
    /* The set shares these with its first arm, whose own clauses saw only that arm's values. */
    for (struct item *item = query->items; item != NULL && item->notes != NULL; item = item->next)
        item->notes->taint_was_read = false;
    for (struct query *arm = query->arms->next; arm != NULL; arm = arm->next) {
        trace_query(check, arm);
        merge_arm(check, query, arm);
        if (arm->set_op != SET_UNION_ALL)
            allow_items(check, query->items, "in a set operation other than UNION ALL");
    }
}

static void trace_query(struct check *check, struct query *query)
{
    for (struct cte *cte = query->ctes; cte != NULL; cte = cte->next)
        trace_cte(check, cte);
    if (query->kind == QUERY_SELECT)
        trace_select(check, query);
    else if (query->kind == QUERY_SET)
        trace_set(check, query);
    else
        allow_each(check, query->rows, TAINT_NONE, "in VALUES");
    allow_each(check, query->order_by, TAINT_NONE, "in ORDER BY");
    allow_each(check, query->limit, TAINT_NONE, "in LIMIT");
    allow_each(check, query->offset, TAINT_NONE, "in LIMIT");
}

bool trace_masks(struct check *check, struct query *query)
{
    trace_query(check, query);
    note_masked_outputs(check, query);
    return !check->failed;
}
