#include "plugin/statement.h"

#include "plugin/bind/bind.h"
#include "plugin/core/policy.h"
#include "plugin/guard/guard.h"
#include "plugin/metadata/metadata.h"
#include "plugin/print/printer.h"
#include "plugin/session/session.h"
#include "plugin/strict.h"

/* Takes a parsed query through bind, strict, guard and print. With an `explain` prefix, such as
 * "EXPLAIN ", the kind is RG_KIND_EXPLAIN; with NULL it is QUERY, METADATA or VALUES. */
static bool check_query(struct check *check, struct query *query, const char *explain)
{
    if (check->policy->role->profile == RG_PROFILE_STRICT && !check_strict(check, query))
        return false;
    if (!bind_query(check, query))
        return false;
    if (check->reads_metadata && explain != NULL)
        return check_fail(check, NO_OFFSET, RG_NOT_SUPPORTED,
                          "EXPLAIN is not supported on information_schema");
    if (check->reads_metadata)
        return metadata_print_query(check, query);
    if (explain == NULL && session_answer(check, query))
        return true;
    if (check->reads_guarded && !guard_query(check, query))
        return false;
    check->statement->kind = explain != NULL ? RG_KIND_EXPLAIN : RG_KIND_QUERY;
    return print_statement(check, query, check->dialect, explain != NULL ? explain : "",
                           check->request->max_rows);
}

bool check_statement(struct parser *parser)
{
    if (parser_at_query(parser)) {
        struct query *query = parse_query(parser);
        return parser_finish(parser) && check_query(parser->check, query, NULL);
    }
    if (session_parse(parser, check_statement) || metadata_parse(parser, check_query))
        return parser_finish(parser);
    return refuse_statement(parser);
}
