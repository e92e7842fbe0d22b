#include "plugin/compiler/server_view.h"

#include "plugin/bind/bind.h"
#include "plugin/compiler/telling_indexes.h"
#include "plugin/guard/keys.h"
#include "plugin/guard/server_faults.h"
#include "plugin/guard/settings.h"

enum {
    MOST_READ_DEFINITIONS = 64 /* for one rule */
};

struct reading {
    struct compiler *compiler;
    struct guard *guard;       /* gets what is found */
    const struct grant *grant; /* of the outermost view, if that is granted as a table */
    size_t count;
    const struct rg_index *telling;   /* one that would give away an order */
    const struct rg_table *unknown;   /* a view whose SQL we cannot follow */
    const struct rg_table *withheld;  /* one whose SQL the server does not show */
    const struct rg_table *gathering; /* one with an aggregate that the server may cut */
};

/* The bound tree, which lasts as long as the compiler; or NULL. */
static struct query *bind_definition(struct trusted_sql *sql, const struct rg_table *view)
{
    trusted_prepare(sql, view->definition, view->schema);
    sql->check.arena = &sql->compiler->scratch;
    if (!parser_start(&sql->parser, &sql->check))
        return NULL;
    /* SQLite keeps the whole CREATE VIEW. */
    while (sql->check.dialect == RG_SQLITE && !parser_at(&sql->parser, TOKEN_END) &&
           !parser_accept_words(&sql->parser, "AS"))
        parser_take(&sql->parser);

    struct query *query = parse_query(&sql->parser);
    bool is_bound = parser_finish(&sql->parser) && bind_query(&sql->check, query);
    return is_bound && query->item_count == view->column_count ? query : NULL;
}

/* By its words, as its tables may be closed to the gateway's account. */
static bool gathers_rows(const char *definition)
{
    return mentions(definition, "group_concat") || mentions(definition, "json_arrayagg") ||
           mentions(definition, "json_objectagg");
}

static void assume_the_worst(struct reading *reading, const struct rg_table *view)
{
    bool is_sqlite = reading->compiler->whole.catalog.flavor == RG_SQLITE;

    reading->unknown = view;
    reading->guard->drops_rows = true;
    reading->guard->hazards |= HAZARD_FAILS;
    reading->guard->settings |= is_sqlite ? 0 : every_setting;
    reading->guard->may_cut |= !is_sqlite;
    reading->guard->may_outgrow |= !is_sqlite;
}

static bool keeps_all_rows(void *context, struct query *query)
{
    (void)context;
    return query->where == NULL && query->having == NULL && query->limit == NULL;
}

static bool keeps_joined_rows(void *context, struct source *source)
{
    (void)context;
    return source->kind != SOURCE_JOIN || source->on == NULL || equates_key(source->on);
}

/* Returns its tree, or NULL. */
static const struct query *read_view(struct reading *reading, const struct rg_table *view)
{
    const struct grant *grant = reading->count == 0 ? reading->grant : NULL;
    bool is_shown = grant != NULL && !grant->hides_values;
    struct visitor conditions = { .query = keeps_all_rows, .source = keeps_joined_rows };
    struct trusted_sql sql = { .compiler = reading->compiler };
    bool is_withheld = text_of(view->definition).len == 0;
    struct query *query = is_withheld || ++reading->count > MOST_READ_DEFINITIONS
                              ? NULL
                              : bind_definition(&sql, view);

    if (is_withheld)
        reading->withheld = view;
    else if (gathers_rows(view->definition))
        reading->gathering = view;
    if (query == NULL) {
        assume_the_worst(reading, view);
        return NULL;
    }
    trusted_survey(&sql, query, reading->guard, is_shown);
    reading->guard->drops_rows |= !visit_query(query, &conditions);
    /* We cannot mend its SQL, but behind a fence it means what it does when it is read alone. */
    if (pad_sole_tables(&sql.check, query))
        reading->guard->hazards |= HAZARD_FAILS;
    if (reading->telling == NULL)
        reading->telling = find_telling_index(&sql, query, grant);
    for (struct source *source = sql.check.tables; source != NULL; source = source->next_table) {
        if (source->table->table->is_view)
            read_view(reading, source->table->table);
    }
    return query;
}

/* The server merges a view, so a condition on one of its columns runs that column's expression. */
static void describe_columns(struct compiler *compiler, struct grant *grant,
                             const struct query *query)
{
    struct shape *shapes =
        ARENA_ARRAY(&compiler->policy->arena, struct shape, grant->visible->column_count);
    bool *is_stored = ARENA_ARRAY(&compiler->policy->arena, bool, grant->visible->column_count);
    const struct item *item = query->items;

    for (size_t i = 0; !compiler->policy->arena.failed && i < grant->visible->column_count; i++) {
        while (item->index < grant->guard->stored_columns[i] - grant->stored->table->columns)
            item = item->next;
        shapes[i] = shape_of_column(compiler->whole.catalog.flavor, &grant->visible->columns[i]);
        shapes[i].hazards = item->notes != NULL ? item->notes->shape.hazards : HAZARD_FAILS;
        is_stored[i] = query->kind == QUERY_SELECT && is_stored_column(item->expr) &&
                       !item->expr->column.source->table->table->is_view;
    }
    grant->guard->view_column_is_stored = is_stored;
    grant->guard->view_columns = shapes;
}

/* Unless `query`, which may be NULL, gives them an order of its own. */
static bool must_be_sorted(const struct reading *reading, const struct query *query)
{
    return (reading->telling != NULL || reading->unknown != NULL) &&
           (query == NULL || query->order_by == NULL);
}

void guard_server_view(struct compiler *compiler, struct grant *grant)
{
    const struct rg_table *view = grant->stored->table;
    struct reading reading = { .compiler = compiler, .guard = grant->guard, .grant = grant };
    const struct query *query = read_view(&reading, view);

    grant->guard->hides_order = must_be_sorted(&reading, query);
    if (query != NULL)
        describe_columns(compiler, grant, query);
    if (grant->guard->hides_order && reading.unknown == NULL)
        report(compiler, RG_FINDING_NOTE, grant->rule->origin,
               "rows of %s.%s are sorted, as index '%s' would give away the order of a column that "
               "is not shown; allow_indexes permits it",
               view->schema, view->name, reading.telling->name);
    if (reading.unknown != NULL)
        report(compiler, RG_FINDING_NOTE, grant->rule->origin,
               "each query on %s.%s computes all of its rows first, and needs the default "
               "settings, as the SQL of view %s.%s %s",
               view->schema, view->name, reading.unknown->schema, reading.unknown->name,
               reading.withheld == reading.unknown
                   ? "is not shown to the gateway's account; grant it SHOW VIEW"
                   : "uses a table or a function that the gateway does not know");
}

struct inheritance {
    struct trusted_sql *sql;
    const struct query *query;
    struct guard *guard;
};

static bool is_never_cut(void *context, struct expr *expr, enum clause clause)
{
    (void)context;
    return clause != CLAUSE_SELECT || expr->kind != EXPR_CALL || !call_is_aggregate(expr) ||
           (expr->call.function->traits & FUNCTION_MAY_BE_CUT) == 0;
}

static bool refuse_cut(struct trusted_sql *sql, const char *what)
{
    return report(sql->compiler, RG_FINDING_MISSING, sql->origin,
                  "%s drops rows of %s after GROUP_CONCAT or a JSON aggregate, so a value that the "
                  "server cuts in a hidden row would fail the agent's queries; write a curated "
                  "view that aggregates last, after its WHERE or in a subquery of its select list",
                  sql->subject, what);
}

static bool inherit_from_source(void *context, struct source *source)
{
    const struct inheritance *inheritance = context;
    struct trusted_sql *sql = inheritance->sql;
    struct reading reading = { .compiler = sql->compiler, .guard = inheritance->guard };
    struct visitor cuts = { .expr = is_never_cut };

    if (source->kind == SOURCE_JOIN || source->kind == SOURCE_FUNCTION)
        return true;
    if (source->kind == SOURCE_TABLE && source->table->table->is_view)
        read_view(&reading, source->table->table);
    /* The view under a filter was judged with its rule. */
    if (inheritance->guard->stored == NULL || source != inheritance->query->from)
        inheritance->guard->hides_order |= must_be_sorted(&reading, inheritance->query);
    if (sql->check.dialect == RG_SQLITE ||
        (source->owner->where == NULL && source->owner->from == source))
        return true;
    if (source->kind != SOURCE_TABLE && !visit_query(source->query, &cuts))
        return refuse_cut(sql, "a derived table or a CTE");
    if (reading.gathering != NULL)
        return refuse_cut(sql, reading.gathering->name);
    if (reading.withheld != NULL)
        return report(sql->compiler, RG_FINDING_MISSING, sql->origin,
                      "%s drops rows of view %s.%s, whose SQL must be checked for that; grant the "
                      "gateway's account SHOW VIEW on it",
                      sql->subject, reading.withheld->schema, reading.withheld->name);
    return true;
}

bool inherit_from_views(struct trusted_sql *sql, struct query *query, struct guard *guard)
{
    struct inheritance inheritance = { sql, query, guard };
    struct visitor visitor = { .context = &inheritance, .source = inherit_from_source };

    return visit_query(query, &visitor);
}
