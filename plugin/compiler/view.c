/* view.c: a curated view, and its columns as the agent sees them. */
#include "common/information_schema.h"
#include "common/utf8.h"
#include "plugin/bind/bind.h"
#include "plugin/compiler/telling_indexes.h"
#include "plugin/core/names.h"
#include "plugin/guard/plan.h"

static struct rg_column computed_column(enum rg_flavor flavor, enum value_type type)
{
    static const struct {
        const char *server;
        const char *sqlite;
    } type_names[TYPE_ATTRIBUTE + 1] = {
        [TYPE_INTEGER] = { "bigint", "integer" }, [TYPE_DECIMAL] = { "decimal", "numeric" },
        [TYPE_FLOAT] = { "double", "real" },      [TYPE_BYTES] = { "varbinary", "blob" },
        [TYPE_DATE] = { "datetime", "text" },
    };
    const char *name = flavor == RG_SQLITE ? type_names[type].sqlite : type_names[type].server;

    return plain_column(name != NULL ? name : "text");
}

static struct rg_column view_column(struct trusted_sql *sql, const struct query *query,
                                    const struct item *item, struct shape shape)
{
    const struct expr *expr = item->expr;
    struct rg_column column = computed_column(sql->check.dialect, shape.type);

    if (query->kind == QUERY_SELECT && expr->kind == EXPR_COLUMN &&
        expr->column.source->kind == SOURCE_TABLE) {
        column = *expr->column.declared;
        column.nullable |= expr->column.source->nullable || query->aggregated || query->rollup;
        column.default_value = column.generation_expression = NULL;
        column.extra = "";
        column.invisible = column.generated = false;
    }
    column.name = arena_string(sql->check.arena, item->label);
    return column;
}

/* Without an alias, an expression is named by its text, which may name hidden things. */
static bool check_name(struct trusted_sql *sql, const struct query *query, const struct item *item)
{
    enum name_case name_case = name_case_of_columns(&sql->compiler->whole.catalog);

    if ((!item->aliased && (item->expr == NULL || item->expr->kind != EXPR_COLUMN)) ||
        item->label.len == 0 || utf8_count(item->label) > LONGEST_COLUMN_NAME)
        return report(sql->compiler, RG_FINDING_ERROR, sql->origin,
                      "%s: column %u needs a name of up to %d characters; add AS name",
                      sql->subject, item->index + 1, LONGEST_COLUMN_NAME);
    for (const struct item *earlier = query->items; earlier != item; earlier = earlier->next) {
        if (name_equal(name_case, earlier->label, item->label))
            return report(sql->compiler, RG_FINDING_ERROR, sql->origin,
                          "%s has two columns named '%.*s'; rename one with AS", sql->subject,
                          TEXT_ARGS(item->label));
    }
    return true;
}

static bool describe_columns(struct trusted_sql *sql, struct rg_table *visible, struct guard *guard)
{
    const struct query *query = guard->view;
    struct rg_column *columns = ARENA_ARRAY(sql->check.arena, struct rg_column, query->item_count);
    struct shape *shapes = ARENA_ARRAY(sql->check.arena, struct shape, query->item_count);
    size_t count = 0;

    for (const struct item *item = query->items; item != NULL; item = item->next, count++) {
        if (sql->check.arena->failed || !check_name(sql, query, item))
            return false;
        if (item->notes != NULL)
            shapes[count] = item->notes->shape;
        shapes[count].varies = true;
        shapes[count].aggregated = shapes[count].forged = false;
        columns[count] = view_column(sql, query, item, shapes[count]);
    }
    visible->columns = columns;
    visible->column_count = count;
    guard->view_columns = shapes;
    return !sql->check.arena->failed;
}

static bool selects_star(const struct query *query)
{
    for (const struct item *item = query->items; item != NULL; item = item->next) {
        if (item->expr != NULL && item->expr->kind == EXPR_STAR)
            return true;
    }
    return false;
}

bool compile_view(struct compiler *compiler, const struct rg_view_rule *rule,
                  struct rg_table *visible, struct guard *guard)
{
    const struct rg_schema *schema = directory_find_schema(&compiler->whole, text_of(rule->schema));
    struct trusted_sql sql = {
        .compiler = compiler,
        .subject = arena_printf(&compiler->scratch, "view %s.%s", rule->schema, rule->view),
        .origin = rule->origin,
    };

    *guard = (struct guard){ 0 };
    *visible = (struct rg_table){ .schema = schema != NULL ? schema->name : rule->schema,
                                  .name = rule->view,
                                  .comment = "",
                                  .is_view = true };
    if (!trusted_start(&sql, rule->sql, rule->schema))
        return false;

    struct query *query = parse_query(&sql.parser);
    if (!trusted_parsed(&sql, query))
        return false;
    if (selects_star(query))
        report(compiler, RG_FINDING_NOTE, rule->origin,
               "%s selects *, so it will show any column that is added later", sql.subject);
    if (!trusted_bound(&sql, bind_query(&sql.check, query) ? query : NULL, guard))
        return false;
    guard->view = query;
    ignore_telling_indexes(&sql, query, NULL, guard);
    return describe_columns(&sql, visible, guard);
}
