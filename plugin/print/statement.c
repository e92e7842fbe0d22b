/* statement.c: the whole text that the server gets, with the LIMIT that we control. */
#include "plugin/print/parts.h"

/* SQLite's LIMIT may be any expression. A negative one is none; others are left to the host, which
 * counts the rows in any case. */
static struct row_limit controlled_limit(const struct check *check, const struct query *query,
                                         uint64_t max_rows)
{
    uint64_t most = max_rows == RG_NO_LIMIT ? RG_NO_LIMIT : max_rows + 1;
    const struct expr *typed = query->limit;
    uint64_t asked = check->request->select_limit;
    uint64_t magnitude;

    if (typed != NULL && typed->kind == EXPR_OPERATOR && typed->op == OP_NEGATE &&
        typed->args->kind == EXPR_NUMBER && text_to_uint(typed->args->text, &magnitude))
        asked = magnitude > 0 ? RG_NO_LIMIT : 0;
    else if (typed != NULL && (typed->kind != EXPR_NUMBER || !text_to_uint(typed->text, &asked)))
        return (struct row_limit){ typed, 0, RG_PARAMETER_ROW_LIMIT, query->with_ties };
    return (struct row_limit){ .count = asked < most ? asked : most,
                               .with_ties = query->with_ties && asked < most };
}

/* What could end the comment, or look like a placeholder to a proxy on the way. */
static lanes unsafe_in_comment(lanes bytes)
{
    return ~(plain_lanes(bytes) | (bytes == '-') | (bytes == '.') | (bytes == '@'));
}

static void print_comment(struct printer *printer)
{
    const struct rg_identity *identity = printer->check->request->identity;
    struct rg_text agent = text_of(identity != NULL ? identity->agent : NULL);

    print_sql(printer, "/* readgate agent=");

    if (!any_byte(agent, unsafe_in_comment)) {
        buffer_append_text(printer->out, agent);
    } else {
        for (size_t i = 0; i < agent.len; i++) {
            struct rg_text byte = { agent.data + i, 1 };
            buffer_append_text(printer->out, any_byte(byte, unsafe_in_comment) ? TEXT("_") : byte);
        }
    }
    print_sql(printer, " */ ");
}

static bool print_copy(struct printer *printer, const struct query *query, const char *prefix,
                       uint64_t max_rows, struct rg_text *sql)
{
    buffer_clear(printer->out);
    print_comment(printer);
    if (*prefix != '\0')
        print_sql(printer, prefix);
    print_root(printer, query, controlled_limit(printer->check, query, max_rows));
    if (buffer_string(printer->out) == NULL)
        return check_out_of_memory(printer->check);
    *sql = buffer_text(printer->out);
    return !printer->check->failed;
}

bool print_statement(struct check *check, const struct query *query, enum rg_flavor flavor,
                     const char *prefix, uint64_t max_rows)
{
    struct rg_statement *statement = check->statement;
    struct printer printer = { .check = check, .out = &check->workspace->sql, .flavor = flavor };

    if (!print_copy(&printer, query, prefix, max_rows, &statement->sql))
        return false;
    statement->parameters = printer.parameters;
    statement->parameter_count = printer.parameter_count;
    statement->shown_sql = statement->sql;
    if (!printer.wrote_secret)
        return true;
    printer = (struct printer){
        .check = check, .out = &check->workspace->shown_sql, .flavor = flavor, .hide_secrets = true
    };
    return print_copy(&printer, query, prefix, max_rows, &statement->shown_sql);
}
