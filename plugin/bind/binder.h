/*
 * binder.h: what the files of this folder share.
 *
 * The server sees columns that the directory lacks, so a name that is clear to us might reach one
 * of them there. Two rules prevent that. No two sources of a statement are printed under the same
 * name, so a qualified column has one table to come from. And a select item is printed as its
 * position, or under a name that is too long for any column.
 */
#ifndef PLUGIN_BIND_BINDER_H
#define PLUGIN_BIND_BINDER_H

#include "plugin/bind/bind.h"
#include "plugin/core/directory.h"
#include "plugin/core/names.h"

enum {
    MOST_KEPT_ALIASES = 32,
    BYTES_PER_STEP = 16,
    MYSQL_SWAPS_RIGHT_JOINS = 80022, /* as it parses them, and so before it looks up a name */
    MYSQL_BINDS_KEYS_FIRST = 90200,  /* all but aggregates, and then compares them with the items */
};

struct binder {
    struct check *check;
    enum rg_flavor dialect;
    enum name_case column_case;
    enum name_case table_case;
    struct rg_text schema;      /* the selected one; may be absent */
    const struct with *with;    /* the innermost */
    struct source **last_table; /* the end of `check->tables` */
    size_t depth;               /* of the binder's own recursion, roughly in calls */

    /* What the server will have to expand, so far. */
    size_t references;
    size_t nodes;
    size_t expansion;
    /* Comparisons of names that are left. Only a statement made to be slow uses them up. */
    int64_t steps;

    bool has_merges; /* some join so far has USING or NATURAL */
    bool has_nests;  /* on SQLite, some join so far is in parentheses */

    size_t alias_count;
    struct rg_text *aliases; /* those that are printed as they were typed */
};

/* Where an expression stands. */
struct scope {
    struct scope *outer;
    struct query *query;
    /* The sources in sight: `first` and those after it, up to but without `end`. */
    struct source *first;
    struct source *end;
    enum clause clause;
    uint32_t level;       /* 0 for the outermost */
    uint32_t bound_items; /* of the select list, so far */
    bool has_subquery;    /* the select item that is being bound */
    bool reads_column;    /* likewise */
    struct aggregate *aggregate;
    struct query *group_keys;         /* as items; made when HAVING needs them */
    struct late_window *late_windows; /* the last of them, in a ring */
};

/* The call whose arguments are being bound. */
struct aggregate {
    struct scope *innermost; /* of the scopes that they read from, up to the call's own */
};

/* A column of a source. `declared` is set for a table, and `item` for the other kinds. */
struct column {
    struct source *source;
    size_t index;
    const struct rg_column *declared;
    struct item *item;
};

/* What USING or NATURAL made of a column. */
struct merge {
    const struct source *first_join; /* the innermost that merged it; or NULL */
    const struct source *join;       /* the outermost that merged it; or NULL */
    const struct expr *value;        /* what its bare name means instead (SQLite); or NULL */
    /* If set, its bare name means the column on the other side. */
    const struct merged_column *dropped_in;
};

enum lookup_result {
    NOT_FOUND,
    FOUND,
    AMBIGUOUS,
};

static inline bool is_failed(const struct binder *binder)
{
    return binder->check->failed;
}

static inline bool is_mysql_since(const struct binder *binder, unsigned version)
{
    return binder->dialect == RG_MYSQL && binder->check->directory->catalog.version >= version;
}

/* Long names use up steps, which the next count_step notices. */
static inline bool same_name(struct binder *binder, enum name_case rule, struct rg_text a,
                             struct rg_text b)
{
    if (a.len != b.len)
        return false;
    binder->steps -= (int64_t)(a.len / BYTES_PER_STEP);
    return name_equal(rule, a, b);
}

static inline bool same_column_name(struct binder *binder, struct rg_text a, struct rg_text b)
{
    return same_name(binder, binder->column_case, a, b);
}

static inline bool is_column(const struct expr *expr, const struct column *column)
{
    return expr->kind == EXPR_COLUMN && expr->column.source == column->source &&
           expr->column.index == column->index;
}

static inline bool is_bare_name(const struct expr *expr)
{
    return expr->kind == EXPR_NAME && expr->name.qualifier == NULL;
}

static inline bool merges_columns(const struct source *join)
{
    return join->natural || join->using != NULL;
}

/* query.c */
bool bind_inner_query(struct binder *binder, struct scope *outer, struct query *query);
/* Numbers and labels a select list that has no star. May be called again. */
bool prepare_items(struct binder *binder, struct query *query);

/* cte.c */
struct with {
    const struct with *outer;
    struct query *query;
    struct scope *scope;        /* around the query */
    const struct cte *end;      /* the first of its CTEs that is out of sight */
    const struct cte *defining; /* the one whose body is being bound, or NULL */
};
NEVER_INLINE bool bind_ctes(struct binder *binder, struct with *with);
/* MariaDB sorts a set that is a CTE by the names in its list, if it has one. */
void label_as_cte(const struct binder *binder, struct query *set);
/* Makes `source` a SOURCE_CTE if it names one. False after an error. */
bool bind_cte_reference(struct binder *binder, struct source *source);
/* After the query: drops the CTEs that were not bound, and counts the others that it did not read.
 */
NEVER_INLINE bool settle_unread_ctes(struct binder *binder, struct query *query);

/* from.c */
bool bind_from(struct binder *binder, struct scope *scope);
/* SQLite reads ON as part of WHERE, so there it is bound after the select list. */
NEVER_INLINE bool bind_late_conditions(struct binder *binder, struct scope *scope,
                                       struct source *tree);
bool adopt_table(struct binder *binder, struct source *source, const struct directory_table *table);
struct source *first_leaf(struct source *tree);
/* The leaf after the last one of `tree`. */
struct source *leaf_after(struct source *tree);

/* columns.c */
struct column first_column(struct source *source);
void next_column(struct column *column);
bool column_exists(const struct column *column);
size_t column_count(const struct source *source);
struct rg_text column_name(const struct column *column);
bool source_has_name(struct binder *binder, const struct source *source,
                     const struct qualifier *qualifier);
/* Among the sources from `first` up to `end`. If AMBIGUOUS, `found` is the first. */
enum lookup_result find_column(struct binder *binder, struct source *first,
                               const struct source *end, const struct qualifier *qualifier,
                               struct rg_text name, struct column *found);
/* Makes the node read the column. */
void set_column(struct expr *expr, const struct column *column);
/* The same for a name without a qualifier, which may mean both sides of a join. */
void set_bare_column(struct expr *expr, const struct column *column);
/* Makes the node a copy of a column or a call, in its own place. They share their children. */
void replace_expr(struct expr *expr, const struct expr *value);

/* join.c */
NEVER_INLINE bool merge_columns(struct binder *binder, struct source *join);
bool expand_stars(struct binder *binder, struct query *query);

/* items.c */
struct item_search {
    struct item *unlisted;
    const struct listed_item *listed;
};
/* Goes through at least those items whose label, name or column has this name, in order. */
struct item_search search_items(struct binder *binder, struct query *query, struct rg_text name);
struct item *next_item(struct binder *binder, struct item_search *search);
/* From 0. */
struct item *item_at(struct binder *binder, struct query *query, size_t position);
/* The name of the column that it is; absent if it is something else. */
struct rg_text expr_column_name(const struct expr *expr);

static inline struct rg_text item_column_name(const struct item *item)
{
    return item->expr != NULL ? expr_column_name(item->expr) : (struct rg_text){ 0 };
}

/* labels.c */
/* Before the item is bound, while it has the name as typed. */
void label_item(struct binder *binder, struct item *item);
/* After: some columns are labelled as they were declared. */
void relabel_item(struct binder *binder, struct item *item);
/* Of an EXPR_COLUMN that has this name in its source. */
NEVER_INLINE struct rg_text sqlite_label(struct binder *binder, const struct expr *column,
                                         struct rg_text name);
void label_value(struct binder *binder, struct item *item);
/* As MariaDB does in a CTE, where a label is no valid name for a column. */
void relabel_invalid_names(struct binder *binder, struct query *query);
/* Whether MariaDB or MySQL merges the source into the query that reads it. */
bool is_merged(const struct binder *binder, const struct source *source);
/* Gives the items the names that they have as columns of a table: `names`, if there are any. */
NEVER_INLINE bool expose_items(struct binder *binder, struct query *query, const struct item *names,
                               uint32_t start);

/* expr.c */
bool bind_expr(struct binder *binder, struct scope *scope, struct expr *expr);
bool bind_list(struct binder *binder, struct scope *scope, struct expr *list);
bool bind_call(struct binder *binder, struct scope *scope, struct expr *call, bool over_window);
/* A value of the session that is a sort key would be taken for a position, once it is a number. */
void keep_from_being_positions(struct expr *phrase);

/* windows.c */
NEVER_INLINE bool bind_over(struct binder *binder, struct scope *scope, struct expr *over);
NEVER_INLINE bool bind_window(struct binder *binder, struct scope *scope, struct expr *window);
/* After the select list: the windows that stand in it. */
NEVER_INLINE bool bind_late_windows(struct binder *binder, struct scope *scope);

/* resolve.c */
bool resolve_name(struct binder *binder, struct scope *scope, struct expr *expr);
/* On SQLite, TRUE and FALSE are names if anything has them. Takes a literal, or IS TRUE or FALSE.
 */
NEVER_INLINE bool resolve_truth(struct binder *binder, struct scope *scope, struct expr *expr);
/* MySQL sees through a merged table, whose column may turn out to be an expression. */
bool is_plain_column(const struct binder *binder, const struct expr *expr);
/* A bare name among the select items, by their labels. Sets `found` if FOUND. */
enum lookup_result find_item(struct binder *binder, struct query *query, struct rg_text name,
                             struct item **found);
/* An item that is the named column, under whatever label. */
enum lookup_result find_selected_column(struct binder *binder, struct query *query,
                                        const struct expr *name, struct item **found);
/* Makes the node read the item by name, from anywhere in an expression. */
bool refer_to_item(struct binder *binder, struct scope *scope, struct expr *expr,
                   struct item *item);

/* keys.c: the keys of GROUP BY and ORDER BY. */
bool bind_keys(struct binder *binder, struct scope *scope, enum clause clause, struct expr *keys);
/* The item that a key of `clause` names. Leaves `found` NULL if it is to be bound as an expression.
 */
bool find_key_item(struct binder *binder, struct scope *scope, enum clause clause,
                   const struct expr *key, struct item **found);
/* Whether a key that is not bound could come out as the bound `expr`. */
bool is_written_as(struct binder *binder, const struct expr *key, const struct expr *expr);
/* Binds the names of such a key to the columns of `expr`. */
void take_columns(struct expr *key, const struct expr *expr);
/* Whether a bare name in it is one that several tables may have. */
bool has_doubtful_name(struct binder *binder, const struct scope *scope, const struct expr *key);
/* To the servers, an expression that is written as an item is that item, whatever its bare names
 * would mean alone. If there is one, the key takes its columns. */
bool match_with_item(struct binder *binder, const struct scope *scope, struct expr *key);

/* describe.c */
bool describe_statement(struct check *check, const struct query *query);

/* errors.c: each returns false. A hint draws only on what is visible. */
COLD bool fail_no_table(struct binder *binder, const struct source *source);
COLD bool fail_no_column(struct binder *binder, const struct scope *scope, const struct expr *expr);
COLD bool fail_ambiguous(struct binder *binder, const struct scope *scope, const struct expr *expr);
/* An error that the server would give too, under its number there. */
COLD bool fail_invalid(struct binder *binder, uint32_t offset, uint16_t number, const char *format,
                       ...) PRINTF_LIKE(4, 5);

/* limits.c: each is false, with an error, past its limit. */
bool count_references(struct binder *binder, size_t count, uint32_t offset);
bool count_expansion(struct binder *binder, size_t nodes, uint32_t offset);
/* For an expression that has been bound: what the server writes out in its place, if anything. */
bool count_copy(struct binder *binder, const struct expr *expr);
COLD bool fail_too_many_steps(struct binder *binder);

static inline bool count_step(struct binder *binder)
{
    return --binder->steps >= 0 || fail_too_many_steps(binder);
}

#endif
