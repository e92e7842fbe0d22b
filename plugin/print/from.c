/* from.c: tables and joins. */
#include "plugin/core/directory.h"
#include "plugin/print/parts.h"

static const char *const join_words[] = {
    [JOIN_COMMA] = ", ",           [JOIN_INNER] = " JOIN ",
    [JOIN_CROSS] = " CROSS JOIN ", [JOIN_STRAIGHT] = " STRAIGHT_JOIN ",
    [JOIN_LEFT] = " LEFT JOIN ",   [JOIN_RIGHT] = " RIGHT JOIN ",
    [JOIN_FULL] = " FULL JOIN ",
};

void print_index_hints(struct printer *printer, const struct index_hint *hints)
{
    bool is_sqlite = printer->flavor == RG_SQLITE;

    for (const struct index_hint *hint = hints; hint != NULL; hint = hint->next) {
        print_sql(printer, " ");
        print_sql(printer, hint->action);
        if (!is_sqlite) {
            print_sql(printer, " INDEX");
            print_sql(printer, hint->purpose);
        }
        print_sql(printer, !is_sqlite ? " (" : hint->indexes != NULL ? " " : "");
        for (const struct item *index = hint->indexes; index != NULL; index = index->next) {
            print_name(printer, index->label);
            print_sql(printer, index->next != NULL ? ", " : "");
        }
        print_sql(printer, is_sqlite ? "" : ")");
    }
}

static void print_alias(struct printer *printer, const struct source *source)
{
    print_sql(printer, " AS ");
    print_source_alias(printer, source);
}

static void print_table(struct printer *printer, const struct source *source)
{
    const struct directory_table *table = source->table;

    if (table->guard != NULL) {
        print_guarded(printer, source);
        return;
    }
    buffer_append_text(printer->out, table->schema.quoted);
    print_sql(printer, ".");
    buffer_append_text(printer->out, table->name.quoted);
    for (const struct item *name = source->partitions; name != NULL; name = name->next) {
        print_sql(printer, name == source->partitions ? " PARTITION (" : ", ");
        print_name(printer, name->label);
        print_sql(printer, name->next == NULL ? ")" : "");
    }
    if (source->name_id != 0 || !text_equal(source->alias, table->name.text))
        print_alias(printer, source);
    if (source->hints != NULL)
        print_index_hints(printer, source->hints);
}

static bool is_comma(const struct source *source)
{
    return source->kind == SOURCE_JOIN && source->join == JOIN_COMMA && source->on == NULL;
}

static void print_side(struct printer *printer, const struct source *side, bool in_parentheses)
{
    if (in_parentheses)
        print_sql(printer, "(");
    print_source(printer, side);
    if (in_parentheses)
        print_sql(printer, ")");
}

/* To the servers a comma binds less tightly than JOIN; SQLite reads both from the left. */
static void print_join(struct printer *printer, const struct source *join)
{
    bool has_precedence = printer->flavor != RG_SQLITE;
    bool right_binds_first = has_precedence && is_comma(join) && !is_comma(join->right);
    bool is_outer = join->join == JOIN_LEFT || join->join == JOIN_RIGHT || join->join == JOIN_FULL;

    print_side(printer, join->left, has_precedence && is_comma(join->left) && !is_comma(join));
    print_sql(printer,
              join_words[join->join == JOIN_COMMA && !is_comma(join) ? JOIN_INNER : join->join]);
    print_side(printer, join->right, join->right->kind == SOURCE_JOIN && !right_binds_first);
    if (join->on != NULL) {
        print_sql(printer, " ON ");
        print_expr(printer, join->on);
    } else if (is_outer || (has_precedence && !is_comma(join))) {
        /* Without a condition of its own, a join may take the next one's. */
        print_sql(printer, " ON 1");
    }
}

void print_source(struct printer *printer, const struct source *source)
{
    switch (source->kind) {
    case SOURCE_TABLE:
        print_table(printer, source);
        return;
    case SOURCE_JOIN:
        print_join(printer, source);
        return;
    case SOURCE_CTE:
        print_cte_name(printer, source->cte);
        break;
    case SOURCE_DERIVED:
        print_sql(printer, source->lateral ? "LATERAL (" : "(");
        if (source->query->is_veiled)
            print_veil_start(printer);
        print_query(printer, source->query);
        if (source->query->is_veiled)
            print_veil_end(printer);
        print_sql(printer, ")");
        break;
    case SOURCE_FUNCTION:
        print_expr(printer, source->call);
        break;
    }
    print_alias(printer, source);
}
