#include "plugin/compiler/trusted.h"

#include "plugin/compiler/server_view.h"
#include "plugin/guard/keys.h"
#include "plugin/guard/server_faults.h"
#include "plugin/guard/settings.h"
#include "plugin/guard/survey.h"

/* No agent's statement makes up so many names, so none of its CTEs can stand in for one of ours. */
#define FIRST_TRUSTED_NAME UINT32_C(1000000000)

static bool report_failure(struct trusted_sql *sql)
{
    const struct rg_error *error = &sql->error;
    bool is_missing = error->code == RG_NO_SUCH_TABLE || error->code == RG_NO_SUCH_COLUMN ||
                      error->code == RG_NO_SUCH_SCHEMA;
    const char *place = error->position > 0 ? arena_printf(&sql->compiler->scratch,
                                                           ", at character %zu", error->position)
                                            : NULL;

    return report(sql->compiler, is_missing ? RG_FINDING_MISSING : RG_FINDING_ERROR, sql->origin,
                  "%s%s: %s%s%s", sql->subject, place != NULL ? place : "", error->message,
                  error->hint[0] != '\0' ? ". " : "", error->hint);
}

void trusted_prepare(struct trusted_sql *sql, const char *text, const char *schema)
{
    struct compiler *compiler = sql->compiler;

    sql->request = (struct rg_request){
        .sql = text_of(text), .schema = schema, .max_rows = RG_NO_LIMIT, .select_limit = RG_NO_LIMIT
    };
    sql->check = (struct check){
        .policy = compiler->policy,
        .request = &sql->request,
        .directory = &compiler->whole,
        .workspace = compiler->workspace,
        .arena = &compiler->policy->arena,
        .error = &sql->error,
        .statement = &sql->statement,
        .dialect = compiler->whole.catalog.flavor,
        .trusted = true,
        .generated_names = FIRST_TRUSTED_NAME,
    };
}

bool trusted_start(struct trusted_sql *sql, const char *text, const char *schema)
{
    if (sql->subject == NULL)
        return false;
    trusted_prepare(sql, text, schema);
    return parser_start(&sql->parser, &sql->check) || report_failure(sql);
}

static bool add_attribute(struct trusted_sql *sql, struct rg_text name, enum attribute_use use,
                          const struct rg_column *compared)
{
    struct rg_policy *policy = sql->compiler->policy;
    struct policy_attribute *attributes = arena_extend(&policy->arena, policy->attributes,
                                                       policy->attribute_count, sizeof *attributes);

    if (attributes == NULL)
        return false;
    attributes[policy->attribute_count++] =
        (struct policy_attribute){ name, use, compared, sql->origin };
    policy->attributes = attributes;
    return true;
}

static bool note_leaf(void *context, struct expr *expr, enum clause clause)
{
    (void)clause;
    /* SQLite would read a misspelt "name" as a string, and `"name" <> 'x'` would hide nothing. */
    expr->flags &= (uint16_t)~EXPR_DOUBLE_QUOTED;
    if (expr->kind == EXPR_STRING && expr->text.len > 1 && expr->text.data[0] == ':')
        return add_attribute(context, (struct rg_text){ expr->text.data + 1, expr->text.len - 1 },
                             ATTRIBUTE_QUOTED, NULL);
    return expr->kind != EXPR_ATTRIBUTE || add_attribute(context, expr->text, ATTRIBUTE_READ, NULL);
}

bool trusted_parsed(struct trusted_sql *sql, struct query *query)
{
    struct visitor visitor = { .context = sql, .expr = note_leaf };

    if (!parser_finish(&sql->parser))
        return report_failure(sql);
    return visit_query(query, &visitor);
}

bool is_stored_column(const struct expr *expr)
{
    return expr != NULL && expr->kind == EXPR_COLUMN && expr->column.source->kind == SOURCE_TABLE;
}

/* The servers compare the two as numbers: 7 equals '7b', and each other text warns. */
static bool mixes_text_and_number(const struct check *check, const struct rg_column *column,
                                  const struct expr *value)
{
    bool has_numbered_values =
        strcmp(column->data_type, "enum") == 0 || strcmp(column->data_type, "set") == 0;

    return check->dialect != RG_SQLITE && value->kind == EXPR_NUMBER && !has_numbered_values &&
           shape_of_column(check->dialect, column).type == TYPE_TEXT;
}

static bool note_comparison(void *context, struct expr *expr, enum clause clause)
{
    struct trusted_sql *sql = context;

    (void)clause;
    if (!is_comparison(expr))
        return true;

    const struct expr *column = is_stored_column(expr->args) ? expr->args : expr->args->next;
    if (!is_stored_column(column))
        return true;

    const struct rg_column *declared = column->column.declared;
    for (const struct expr *operand = expr->args; operand != NULL; operand = operand->next) {
        if (mixes_text_and_number(&sql->check, declared, operand))
            return report(sql->compiler, RG_FINDING_MISSING, sql->origin,
                          "%s compares text column '%s' with the number %.*s, which would match "
                          "other values too; put it in quotes",
                          sql->subject, declared->name, TEXT_ARGS(operand->text));
        if (operand->kind == EXPR_ATTRIBUTE &&
            !add_attribute(sql, operand->text, ATTRIBUTE_COMPARED, declared))
            return false;
    }
    return true;
}

/* The directory of the whole catalog is freed with the compiler. */
static bool keep_tables(struct check *check)
{
    for (struct source *source = check->tables; source != NULL; source = source->next_table) {
        struct directory_table *kept = CHECK_NEW(check, struct directory_table);
        if (kept == NULL || !directory_name_table(kept, source->table->table, check->arena))
            return false;
        source->table = kept;
    }
    return true;
}

size_t trusted_survey(struct trusted_sql *sql, struct query *query, struct guard *guard,
                      bool is_shown)
{
    struct survey survey = { .check = &sql->check };

    survey_query(&survey, query);

    unsigned hazards =
        survey.early | survey.sorting | (is_shown ? 0 : survey.output | survey.grouped);
    /* The agent cannot choose what the operator's subqueries cost. */
    guard->hazards |= hazards & ~(unsigned)HAZARD_STALLS;
    guard->is_ordered |= survey.order_matters || query->order_by != NULL || query->limit != NULL;
    guard->settings |=
        isolate_from_settings(&sql->check, query, is_shown && survey.query_count == 1);
    guard->may_cut |= sql->statement.server_may_cut;
    guard->may_outgrow |= survey.may_outgrow;
    return survey.query_count;
}

bool trusted_bound(struct trusted_sql *sql, struct query *query, struct guard *guard)
{
    struct visitor visitor = { .context = sql, .expr = note_comparison };

    if (query == NULL)
        return report_failure(sql);

    size_t query_count = trusted_survey(sql, query, guard, true);
    guard->is_plain = guard->stored != NULL && query_count == 1 && !guard->stored->is_view;
    if (!inherit_from_views(sql, query, guard))
        return false;
    if ((guard->hazards & HAZARD_ERRORS) != 0)
        report(sql->compiler, RG_FINDING_NOTE, sql->origin,
               "%s may fail on some values, so each query computes all of its rows first; plain "
               "comparisons are faster",
               sql->subject);
    if ((guard->hazards & HAZARD_OFTEN_WARNS) != 0)
        report(sql->compiler, RG_FINDING_NOTE, sql->origin,
               "%s may warn on some values, such as a zero, so queries on it cannot use "
               "GROUP_CONCAT or other values that the server may cut; plain comparisons never warn",
               sql->subject);
    pad_sole_tables(&sql->check, query);
    return !sql->check.failed && visit_query(query, &visitor) && keep_tables(&sql->check);
}
