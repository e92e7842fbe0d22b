#include "plugin/session/session.h"

#include "plugin/session/statements.h"

enum {
    MAX_SAVEPOINT_BYTES = 256,
};

static void set_step(struct parser *parser, enum rg_transaction_step step)
{
    parser->check->statement->kind = RG_KIND_TRANSACTION;
    parser->check->statement->session.step = step;
}

static void parse_begin(struct parser *parser)
{
    set_step(parser, RG_BEGIN);
    parser_accept_words(parser, "WORK");
}

static void parse_start(struct parser *parser)
{
    set_step(parser, RG_BEGIN);
    if (parser_at(parser, TOKEN_END))
        return;
    do {
        if (parser_at_words(parser, "WITH CONSISTENT SNAPSHOT"))
            parser_fail(parser, RG_NOT_SUPPORTED,
                        "WITH CONSISTENT SNAPSHOT is not supported: each statement reads its own "
                        "snapshot");
        else if (!parser_accept_words(parser, "READ WRITE"))
            parser_expect_words(parser, "READ ONLY");
    } while (parser_accept(parser, TOKEN_COMMA));
}

static void parse_savepoint_name(struct parser *parser, enum rg_transaction_step step)
{
    struct rg_text name = parse_name(parser);

    set_step(parser, step);
    parser->check->statement->session.name = name;
    if (name.len > MAX_SAVEPOINT_BYTES || (name.len > 0 && memchr(name.data, '\0', name.len)))
        parser_fail(parser, RG_TOO_COMPLEX, "a savepoint's name has at most %d bytes, and no NUL",
                    MAX_SAVEPOINT_BYTES);
}

static void parse_completion(struct parser *parser, enum rg_transaction_step step)
{
    set_step(parser, step);
    if (!parser_accept_words(parser, "AND NO CHAIN"))
        parser->check->statement->session.chain = parser_accept_words(parser, "AND CHAIN");
    if (!parser_accept_words(parser, "NO RELEASE") && parser_at_words(parser, "RELEASE"))
        parser_fail(parser, RG_NOT_SUPPORTED, "RELEASE is not supported: close the connection");
}

static void parse_commit(struct parser *parser)
{
    parser_accept_words(parser, "WORK");
    parse_completion(parser, RG_COMMIT);
}

static void parse_rollback(struct parser *parser)
{
    parser_accept_words(parser, "WORK");
    if (parser_accept_words(parser, "TO SAVEPOINT") || parser_accept_words(parser, "TO"))
        parse_savepoint_name(parser, RG_ROLLBACK_TO_SAVEPOINT);
    else
        parse_completion(parser, RG_ROLLBACK);
}

static void parse_savepoint(struct parser *parser)
{
    parse_savepoint_name(parser, RG_SAVEPOINT);
}

static void parse_release(struct parser *parser)
{
    parse_savepoint_name(parser, RG_RELEASE_SAVEPOINT);
}

static void parse_use(struct parser *parser)
{
    parser->check->statement->kind = RG_KIND_USE;
    parser->check->statement->session.name = parse_name(parser);
}

static void parse_kill(struct parser *parser)
{
    struct rg_session_action *action = &parser->check->statement->session;
    struct rg_value id;

    parser->check->statement->kind = RG_KIND_KILL;
    if (!parser_accept_words(parser, "HARD"))
        parser_accept_words(parser, "SOFT");
    if (!parser_accept_words(parser, "CONNECTION"))
        action->query_only = parser_accept_words(parser, "QUERY");
    if (parser_at_words(parser, "USER") || parser_at_words(parser, "ID")) {
        parser_fail(parser, RG_REFUSED, "KILL takes only the id of one of your own connections");
        return;
    }
    const struct expr *expr = parse_expr(parser);
    if (expr != NULL && evaluate(parser->check, expr, &id) &&
        !text_to_uint(id.text, &action->connection_id))
        check_fail(parser->check, expr->start, RG_INVALID_QUERY, "KILL takes a connection id");
}

bool session_parse(struct parser *parser, statement_checker *check_statement)
{
    static const struct {
        const char *words;
        void (*parse)(struct parser *parser);
    } statements[] = {

        { "COMMIT", parse_commit },
        { "ROLLBACK", parse_rollback },
        { "BEGIN", parse_begin },
        { "START TRANSACTION", parse_start },
        { "SAVEPOINT", parse_savepoint },
        { "RELEASE SAVEPOINT", parse_release },
        { "USE", parse_use },
        { "KILL", parse_kill },
    };

    if (parser_accept_words(parser, "SET")) {
        parse_set(parser, check_statement);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        if (parser_accept_words(parser, statements[i].words)) {
            statements[i].parse(parser);
            return true;
        }
    }
    return parser_at_words(parser, "SHOW") && parse_session_show(parser);
}
