/* query.c: SELECT, VALUES, set operations and WITH. */
#include "plugin/core/names.h"
#include "plugin/guard/server_faults.h"
#include "plugin/print/parts.h"

static const char *const set_words[] = {
    [SET_FIRST] = "",
    [SET_UNION] = " UNION ",
    [SET_UNION_ALL] = " UNION ALL ",
    [SET_INTERSECT] = " INTERSECT ",
    [SET_INTERSECT_ALL] = " INTERSECT ALL ",
    [SET_EXCEPT] = " EXCEPT ",
    [SET_EXCEPT_ALL] = " EXCEPT ALL ",
};

struct style {
    enum naming naming;
    struct row_limit limit;
    bool is_root;
    bool is_followed; /* by the ORDER BY or LIMIT of its set */
};

static void print_styled(struct printer *printer, const struct query *query,
                         const struct style *style);

static struct style inner_style(const struct query *query, enum naming naming)
{
    return (struct style){ .naming = naming,
                           .limit = { .expr = query->limit,
                                      .count = RG_NO_LIMIT,
                                      .use = RG_PARAMETER_COUNT,
                                      .with_ties = query->with_ties } };
}

static void print_inner(struct printer *printer, const struct query *query, enum naming naming)
{
    struct style style = inner_style(query, naming);

    print_styled(printer, query, &style);
}

static bool has_limit(const struct query *query, struct row_limit limit)
{
    return limit.expr != NULL || limit.count != RG_NO_LIMIT || query->offset != NULL;
}

static ALWAYS_INLINE void print_clause(struct printer *printer, const char *words,
                                       const struct expr *expr)
{
    if (expr != NULL) {
        print_sql(printer, words);
        print_expr(printer, expr);
    }
}

static bool names_itself(const struct printer *printer, const struct item *item)
{
    const struct expr *expr = item->expr;

    return printer->flavor != RG_SQLITE && expr->kind == EXPR_COLUMN &&
           expr->column.source->kind == SOURCE_TABLE && !item->referenced &&
           text_equal(item->name, text_of(expr->column.declared->name)) &&
           is_plain_name(item->name);
}

/* The servers do not find an outer alias that is a whole item under another name. */
static void print_for_renaming(struct printer *printer, const struct expr *expr)
{
    bool is_enclosed = expr->kind == EXPR_ITEM && printer->flavor == RG_MYSQL;

    if (is_enclosed)
        print_sql(printer, "(SELECT ");
    print_expr(printer, expr);
    if (is_enclosed)
        print_sql(printer, ")");
}

static void print_items(struct printer *printer, const struct query *query, enum naming naming)
{
    for (const struct item *item = query->items; item != NULL; item = item->next) {
        bool is_named =
            item->referenced || (naming == NAMING_COLUMNS && !names_itself(printer, item));

        if (!is_named && (naming != NAMING_UNIQUE || item->expr->kind == EXPR_ITEM)) {
            print_expr(printer, item->expr);
        } else {
            print_for_renaming(printer, item->expr);
            print_sql(printer, " AS ");
            (is_named ? print_item_name : print_unique_name)(printer, item);
        }
        if (item->next != NULL)
            print_sql(printer, ", ");
    }
}

/* A constant that the server would take for a position, as the typed one was none. */
static bool looks_like_position(const struct printer *printer, const struct expr *key)
{
    while (key->kind == EXPR_OPERATOR && (key->op == OP_NEGATE || key->op == OP_PLUS ||
                                          (key->op == OP_COLLATE && printer->flavor == RG_SQLITE)))
        key = key->args;
    return key->kind == EXPR_NUMBER || key->kind == EXPR_ATTRIBUTE ||
           (key->kind == EXPR_BOOLEAN && printer->flavor == RG_SQLITE);
}

static bool is_position(const struct printer *printer, const struct expr *key)
{
    while (printer->flavor == RG_SQLITE && key->kind == EXPR_OPERATOR && key->op == OP_COLLATE)
        key = key->args;
    return key->kind == EXPR_ITEM && (key->flags & EXPR_BY_NAME) == 0;
}

static void print_position(struct printer *printer, const struct expr *key)
{
    if (key->kind == EXPR_ITEM) {
        buffer_append_uint(printer->out, key->item->index + 1);
        return;
    }
    print_position(printer, key->args);
    print_sql(printer, " COLLATE ");
    print_name(printer, key->text);
}

static void print_key_list(struct printer *printer, const struct expr *keys)
{
    for (const struct expr *key = keys; key != NULL; key = key->next) {
        if (key != keys)
            print_sql(printer, ", ");
        if (is_position(printer, key))
            print_position(printer, key);
        else if (looks_like_position(printer, key))
            print_sql(printer, "''");
        else
            print_expr(printer, key);
        print_direction(printer, key);
    }
}

static ALWAYS_INLINE void print_keys(struct printer *printer, const char *words,
                                     const struct expr *keys)
{
    if (keys != NULL) {
        print_sql(printer, words);
        print_key_list(printer, keys);
    }
}

/* The plan of a guarded statement is not the agent's to choose. */
static NEVER_INLINE void print_plan_words(struct printer *printer, const struct query *query)
{
    if (printer->flavor == RG_SQLITE || printer->check->reads_guarded)
        return;
    for (unsigned word = 0; word < PLAN_WORD_COUNT; word++) {
        if ((query->plan_words >> word & 1) != 0) {
            print_sql(printer, plan_words[word]);
            print_sql(printer, " ");
        }
    }
}

static bool needs_order_kept(const struct printer *printer, const struct query *query,
                             const struct style *style)
{
    return query->distinct && query->order_by != NULL && style->is_root &&
           printer->flavor == RG_MYSQL && may_lose_order(query);
}

static void print_select(struct printer *printer, const struct query *query,
                         const struct style *style)
{
    bool has_one_source = style->is_root && query->from != NULL && query->from->kind != SOURCE_JOIN;
    const struct source *sole_source = has_one_source ? query->from : NULL;

    print_sql(printer, "SELECT ");
    if (query->distinct)
        print_sql(printer, "DISTINCT ");
    if (query->straight_join)
        print_sql(printer, "STRAIGHT_JOIN ");
    if (query->plan_words != 0)
        print_plan_words(printer, query);
    /* It keeps the temporary table in memory. A forced sort would change the types of columns. */
    else if (needs_order_kept(printer, query, style) && !printer->check->reads_guarded)
        print_sql(printer, "SQL_SMALL_RESULT ");
    /* A bare sort key of a window or of GROUP_CONCAT could be taken for an item or an argument. */
    printer->sole_source = query->windowed || query->aggregated ? NULL : sole_source;
    print_items(printer, query, style->naming);
    if (query->is_veiled)
        print_veil_item(printer);
    printer->sole_source = NULL;
    if (query->from != NULL) {
        print_sql(printer, " FROM ");
        print_source(printer, query->from);
    } else if (printer->flavor != RG_SQLITE && (query->where != NULL || query->group_by != NULL ||
                                                query->having != NULL || query->windows != NULL)) {
        print_sql(printer, " FROM DUAL");
    }
    printer->sole_source = sole_source;
    print_clause(printer, " WHERE ", query->where);
    printer->sole_source = NULL;
    print_keys(printer, " GROUP BY ", query->group_by);
    if (query->rollup)
        print_sql(printer, " WITH ROLLUP");
    print_clause(printer, " HAVING ", query->having);
    for (const struct expr *window = query->windows; window != NULL; window = window->next) {
        print_sql(printer, window == query->windows ? " WINDOW " : ", ");
        print_name(printer, window->prefix);
        print_sql(printer, " AS ");
        print_window(printer, window);
    }
}

/* SQLite takes no ORDER BY or LIMIT after VALUES. */
static NEVER_INLINE void print_values(struct printer *printer, const struct query *query,
                                      bool is_followed)
{
    bool is_wrapped = is_followed && printer->flavor == RG_SQLITE;

    print_sql(printer, is_wrapped ? "SELECT * FROM (VALUES " : "VALUES ");
    for (const struct expr *row = query->rows; row != NULL; row = row->next) {
        print_sql(printer, printer->flavor == RG_MYSQL ? "ROW(" : "(");
        print_list(printer, row->args);
        print_sql(printer, row->next != NULL ? "), " : ")");
    }
    if (is_wrapped)
        print_sql(printer, ")");
}

static void print_arms(struct printer *printer, const struct query *set, enum naming naming,
                       bool is_followed)
{
    bool is_sqlite = printer->flavor == RG_SQLITE;
    enum naming others = printer->flavor == RG_MARIADB ? NAMING_UNIQUE : NAMING_NONE;

    for (const struct query *arm = set->arms; arm != NULL; arm = arm->next) {
        bool leads = arm == set->arms && naming != NAMING_NONE;
        struct style style = inner_style(arm, leads ? naming : others);
        bool is_enclosed = arm->kind == QUERY_SET || arm->ctes != NULL || arm->order_by != NULL ||
                           has_limit(arm, style.limit) || (arm->parenthesized && !is_sqlite);

        style.is_followed = is_followed && arm->next == NULL;
        print_sql(printer, set_words[arm->set_op]);
        if (is_enclosed)
            print_sql(printer, is_sqlite ? "SELECT * FROM (" : "(");
        print_styled(printer, arm, &style);
        if (is_enclosed)
            print_sql(printer, ")");
    }
}

static void print_count(struct printer *printer, const struct expr *expr, enum rg_parameter_use use)
{
    if (expr->kind == EXPR_PARAMETER)
        print_parameter(printer, expr, use);
    else
        print_expr(printer, expr);
}

static void print_row_count(struct printer *printer, struct row_limit limit)
{
    if (limit.expr != NULL)
        print_count(printer, limit.expr, limit.use);
    else if (printer->flavor == RG_SQLITE && limit.count > INT64_MAX)
        print_sql(printer, "-1");
    else
        buffer_append_uint(printer->out, limit.count);
}

static void print_limit(struct printer *printer, const struct query *query, struct row_limit limit)
{
    if (!limit.with_ties) {
        print_sql(printer, " LIMIT ");
        print_row_count(printer, limit);
    }
    if (query->offset != NULL) {
        print_sql(printer, " OFFSET ");
        print_count(printer, query->offset, RG_PARAMETER_COUNT);
    }
    if (limit.with_ties) {
        print_sql(printer, query->offset != NULL ? " ROWS FETCH FIRST " : " FETCH FIRST ");
        print_row_count(printer, limit);
        print_sql(printer, " ROWS WITH TIES");
    }
}

/* VALUES cannot name its columns. */
static bool needs_name_list(const struct query *query)
{
    while (query->kind == QUERY_SET)
        query = query->arms;
    return query->kind == QUERY_VALUES;
}

static void print_names(struct printer *printer, const struct item *items)
{
    for (const struct item *item = items; item != NULL; item = item->next) {
        print_item_name(printer, item);
        if (item->next != NULL)
            print_sql(printer, ", ");
    }
}

/* Without a list, MariaDB may rename a column whose name is too long. */
static bool has_long_name(const struct printer *printer, const struct query *query)
{
    const struct item *item = printer->flavor == RG_MARIADB ? query->items : NULL;

    while (item != NULL && !item->referenced)
        item = item->next;
    return item != NULL;
}

static void print_definition(struct printer *printer, const struct cte *cte)
{
    if (cte->recursive || cte->cycle != NULL || needs_name_list(cte->query) ||
        has_long_name(printer, cte->query)) {
        print_sql(printer, " (");
        print_names(printer, cte->query->items);
        print_sql(printer, ")");
    }
    print_sql(printer, " AS ");
    if (cte->materialization != NULL)
        print_sql(printer, cte->materialization);
    print_sql(printer, "(");
    print_inner(printer, cte->query, NAMING_COLUMNS);
    print_sql(printer, ")");
    if (cte->cycle != NULL) {
        print_sql(printer, " CYCLE ");
        print_names(printer, cte->cycle);
        print_sql(printer, " RESTRICT");
    }
}

static NEVER_INLINE void print_ctes(struct printer *printer, const struct query *query)
{
    print_sql(printer, query->recursive ? "WITH RECURSIVE " : "WITH ");
    for (const struct cte *cte = query->ctes; cte != NULL; cte = cte->next) {
        print_cte_name(printer, cte);
        print_definition(printer, cte);
        print_sql(printer, cte->next != NULL ? ", " : " ");
    }
}

static void print_styled(struct printer *printer, const struct query *query,
                         const struct style *style)
{
    bool is_limited = has_limit(query, style->limit);
    bool is_followed = style->is_followed || is_limited || query->order_by != NULL;

    if (query->ctes != NULL)
        print_ctes(printer, query);
    if (query->kind == QUERY_SELECT)
        print_select(printer, query, style);
    else if (query->kind == QUERY_SET)
        print_arms(printer, query, style->naming, is_followed);
    else
        print_values(printer, query, is_followed);
    print_keys(printer, " ORDER BY ", query->order_by);
    /* This key is always false, but no index has it, so the server must sort. */
    if (needs_order_kept(printer, query, style) && printer->check->reads_guarded)
        print_sql(printer, ", RAND() < 0");
    if (is_limited)
        print_limit(printer, query, style->limit);
}

void print_subquery(struct printer *printer, const struct query *query)
{
    const struct source *sole_source = printer->sole_source;

    printer->sole_source = NULL;
    print_sql(printer, "(");
    print_inner(printer, query, NAMING_NONE);
    print_sql(printer, ")");
    printer->sole_source = sole_source;
}

void print_query(struct printer *printer, const struct query *query)
{
    if (!needs_name_list(query)) {
        print_inner(printer, query, NAMING_COLUMNS);
        return;
    }
    print_sql(printer, "WITH _v");
    print_definition(printer, &(struct cte){ .query = (struct query *)query });
    print_sql(printer, " SELECT * FROM _v");
}

void print_root(struct printer *printer, const struct query *query, struct row_limit limit)
{
    print_styled(printer, query, &(struct style){ .limit = limit, .is_root = true });
}
