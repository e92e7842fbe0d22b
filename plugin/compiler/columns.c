/* columns.c: the columns of a granted table, as the agent sees them. */
#include "common/information_schema.h"
#include "plugin/compiler/steps.h"
#include "plugin/core/names.h"
#include "plugin/guard/mask.h"
#include "plugin/guard/table_guard.h"

struct column_grant *grant_of_column(const struct compiler *compiler, const struct grant *grant,
                                     const char *name)
{
    const struct rg_column *column =
        name != NULL ? directory_find_column(&compiler->whole, grant->stored, text_of(name)) : NULL;

    return column != NULL ? &grant->columns[column - grant->stored->table->columns] : NULL;
}

static bool report_missing_column(struct compiler *compiler, const struct grant *grant,
                                  const struct rg_name *name)
{
    const struct rg_table *table = grant->stored->table;
    struct nearest nearest = { .wanted = text_of(name->name) };

    for (size_t i = 0; i < table->column_count; i++)
        nearest_offer(&nearest, text_of(table->columns[i].name));
    if (nearest.best.data == NULL)
        return report(compiler, RG_FINDING_MISSING, name->origin, "%s.%s has no column '%s'",
                      table->schema, table->name, name->name);
    return report(compiler, RG_FINDING_MISSING, name->origin,
                  "%s.%s has no column '%s'; did you mean '%.*s'?", table->schema, table->name,
                  name->name, TEXT_ARGS(nearest.best));
}

static bool apply_rule(struct compiler *compiler, struct grant *grant)
{
    const struct rg_table_rule *rule = grant->rule;
    bool complete = true;

    for (size_t i = 0; i < rule->column_count; i++) {
        struct column_grant *column = grant_of_column(compiler, grant, rule->columns[i].name);
        if (column != NULL)
            column->listed = true;
        else
            complete = report_missing_column(compiler, grant, &rule->columns[i]);
    }
    for (size_t i = 0; i < rule->mask_count && complete; i++) {
        struct column_grant *column = grant_of_column(compiler, grant, rule->masks[i].column);
        if (column == NULL)
            return false;
        column->mask = rule->masks[i].kind;
    }
    return complete;
}

static bool is_word_byte(char byte)
{
    char lower = ascii_lower(byte);

    return (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') || byte == '_';
}

bool mentions(const char *expression, const char *column)
{
    struct rg_text text = text_of(expression);
    struct rg_text name = text_of(column);

    if (expression == NULL || strpbrk(column, "`\"'\\") != NULL)
        return true;
    for (size_t at = 0; at + name.len <= text.len; at++) {
        if ((at == 0 || !is_word_byte(expression[at - 1])) &&
            !is_word_byte(expression[at + name.len]) &&
            name_equal(NAME_FOLDED, (struct rg_text){ expression + at, name.len }, name))
            return true;
    }
    return false;
}

static bool is_masked(const struct column_grant *column)
{
    return column->mask != RG_MASK_NONE;
}

/* The first column other than `own` that `expression` mentions and `wanted` accepts, or NULL. */
static const char *mentioned_column(const struct grant *grant, size_t own, const char *expression,
                                    bool (*wanted)(const struct column_grant *))
{
    const struct rg_table *table = grant->stored->table;

    for (size_t i = 0; i < table->column_count; i++) {
        if (i != own && wanted(&grant->columns[i]) && mentions(expression, table->columns[i].name))
            return table->columns[i].name;
    }
    return NULL;
}

/* A column computed from a masked one would undo the mask. Returns whether it masked any. */
static bool mask_generated_columns(struct compiler *compiler, struct grant *grant)
{
    const struct rg_table *table = grant->stored->table;
    bool changed = false;

    for (size_t i = 0; i < table->column_count; i++) {
        const struct rg_column *column = &table->columns[i];
        if (!column->generated || is_masked(&grant->columns[i]))
            continue;

        const char *source = mentioned_column(grant, i, column->generation_expression, is_masked);
        if (source == NULL)
            continue;
        grant->columns[i].mask = RG_MASK_REDACT;
        changed = true;
        if (grant->columns[i].listed)
            report(compiler, RG_FINDING_NOTE, grant->rule->origin,
                   "generated column '%s' of %s.%s is redacted, as it may be computed from masked "
                   "column '%s'; to show it, give it a mask of its own or use a curated view",
                   column->name, table->schema, table->name, source);
    }
    return changed;
}

static bool default_is_concealed(const struct grant *grant, size_t index)
{
    const char *value = grant->stored->table->columns[index].default_value;

    /* Only an expression can name anything, and the servers quote the names in one. */
    if (value == NULL || strpbrk(value, "`\"") == NULL)
        return false;
    return mentions(value, "nextval") || mentions(value, "lastval") ||
           mentioned_column(grant, index, value, column_is_concealed) != NULL;
}

static struct rg_column masked_column(struct compiler *compiler, const struct rg_column *stored,
                                      enum rg_mask mask)
{
    static const int64_t lengths[] = {
        [RG_MASK_REDACT] = sizeof MASK_STARS - 1,
        [RG_MASK_NULL] = 0,
        [RG_MASK_LAST4] = sizeof MASK_STARS "1234" - 1,
        [RG_MASK_EMAIL] = sizeof "a" MASK_STARS "@" - 1 + MASK_LONGEST_DOMAIN,
        [RG_MASK_HASH] = MASK_HASH_DIGITS,
    };
    struct rg_column column = plain_column("text");

    column.name = stored->name;
    column.comment = stored->comment;
    column.nullable = stored->nullable || mask == RG_MASK_NULL;
    column.invisible = stored->invisible;
    column.mask = mask;
    if (compiler->whole.catalog.flavor != RG_SQLITE) {
        column.data_type = "varchar";
        column.column_type =
            arena_printf(&compiler->policy->arena, "varchar(%d)", (int)lengths[mask]);
        column.charset = stored->charset != NULL ? stored->charset : "utf8mb4";
        column.collation = stored->collation != NULL ? stored->collation : "utf8mb4_general_ci";
        column.character_length = lengths[mask];
        column.octet_length = 4 * lengths[mask];
    }
    return column;
}

static struct rg_column visible_column(struct compiler *compiler, struct grant *grant, size_t index)
{
    const struct rg_table *table = grant->stored->table;
    struct rg_column column = table->columns[index];
    const char *source = NULL;

    if (column.generated)
        source = mentioned_column(grant, index, column.generation_expression, column_is_concealed);
    grant->guard->computes_hidden |= source != NULL || is_masked(&grant->columns[index]);
    if (is_masked(&grant->columns[index]))
        return masked_column(compiler, &column, grant->columns[index].mask);
    if (source != NULL) {
        column.generation_expression = NULL;
        column.extra = column.invisible ? "INVISIBLE" : "";
        report(compiler, RG_FINDING_NOTE, grant->rule->origin,
               "generated column '%s' of %s.%s is visible, and may be computed from hidden column "
               "'%s'",
               column.name, table->schema, table->name, source);
    }
    if (default_is_concealed(grant, index))
        column.default_value = NULL;
    return column;
}

bool grant_columns(struct compiler *compiler, struct grant *grant)
{
    const struct rg_table *table = grant->stored->table;
    struct arena *arena = &compiler->policy->arena;
    struct rg_column *visible = ARENA_ARRAY(arena, struct rg_column, grant->rule->column_count);
    const struct rg_column **stored =
        ARENA_ARRAY(arena, const struct rg_column *, grant->rule->column_count);
    size_t count = 0;

    grant->columns = ARENA_ARRAY(&compiler->scratch, struct column_grant, table->column_count);
    if (visible == NULL || stored == NULL || grant->columns == NULL || !apply_rule(compiler, grant))
        return false;
    while (mask_generated_columns(compiler, grant))
        continue;
    for (size_t i = 0; i < table->column_count; i++) {
        grant->hides_values |= column_is_concealed(&grant->columns[i]);
        if (grant->columns[i].listed) {
            stored[count] = &table->columns[i];
            visible[count++] = visible_column(compiler, grant, i);
        }
    }
    grant->visible->columns = visible;
    grant->visible->column_count = count;
    grant->guard->stored_columns = stored;
    return true;
}
