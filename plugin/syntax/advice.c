/* advice.c: says what a token that fits nowhere was meant to be. Runs only on an error. */
#include "common/utf8.h"
#include "plugin/syntax/grammar.h"
#include "plugin/vocabulary/vocabulary.h"

#define OTHER_STATEMENTS                                                                         \
    "ALTER ANALYZE ATTACH BACKUP BINLOG CACHE CALL CHANGE CHECK CHECKSUM CLONE COPY CREATE "     \
    "DEALLOCATE DECLARE DELETE DETACH DO DROP EXEC EXECUTE FLUSH GET GRANT HANDLER HELP IMPORT " \
    "INSERT INSTALL LOAD LOCK MERGE OPTIMIZE PRAGMA PREPARE PURGE REINDEX RENAME REPAIR "        \
    "REPLACE RESET RESIGNAL RESTART REVOKE SHUTDOWN SIGNAL START STOP TRUNCATE UNINSTALL "       \
    "UNLOCK UPDATE UPSERT VACUUM XA IF CASE LOOP WHILE REPEAT FOR"

/*
 * `tokens` are matched in any case, with `_` for any one token. The one after `>` is the token that
 * did not fit; those before it may have been taken for names.
 */
static const struct advice {
    const char *tokens;
    unsigned dialects;
    enum rg_code code;
    const char *construct;
    const char *hint;
} advice[] = {
    { ">INTO", IN_ALL, RG_REFUSED, "INTO", "leave it out, and read the rows of the result" },
    { ">FOR UPDATE", IN_ALL, RG_REFUSED, "FOR UPDATE", "leave it out: reads take no locks" },
    { "FOR >UPDATE", IN_ALL, RG_REFUSED, "FOR UPDATE", "leave it out: reads take no locks" },
    { ">FOR SHARE", IN_ALL, RG_REFUSED, "FOR SHARE", "leave it out: reads take no locks" },
    { ">LOCK IN", IN_ALL, RG_REFUSED, "LOCK IN SHARE MODE", "leave it out: reads take no locks" },
    { ">PROCEDURE", IN_SERVERS, RG_REFUSED, "PROCEDURE", NULL },
    { ">:=", IN_ALL, RG_REFUSED, "an assignment",
      "for running numbers and totals write ROW_NUMBER() OVER (...) or SUM(x) OVER (...)" },
    { "VALUE >FOR", IN_MARIADB, RG_REFUSED, "the value of a sequence", NULL },
    { ">FOR SYSTEM_TIME", IN_SERVERS, RG_NOT_SUPPORTED, "FOR SYSTEM_TIME", NULL },
    { ">ROWS EXAMINED", IN_SERVERS, RG_NOT_SUPPORTED, "ROWS EXAMINED",
      "leave it out: it would cut the result without a sign" },
    { ">MATCH", IN_SQLITE, RG_NOT_SUPPORTED, "MATCH", "write x LIKE '%word%'" },
    { "MATCH >_", IN_SQLITE, RG_NOT_SUPPORTED, "MATCH", "write x LIKE '%word%'" },

#define HABIT(tokens, dialects, construct, hint)           \
    {                                                      \
        tokens, dialects, RG_SYNTAX_ERROR, construct, hint \
    }
/* For a word that may or may not have been taken for an alias. */
#define WORD_HABIT(word, dialects, hint) \
    HABIT(">" word, dialects, word, hint), HABIT(word " >_", dialects, word, hint)

    WORD_HABIT("ILIKE", IN_ALL,
               "write LIKE, which ignores case in the usual collations, or "
               "LOWER(a) LIKE LOWER(b)"),
    HABIT(">: :", IN_ALL, "::", "write CAST(x AS type)"),
    HABIT("TOP >_", IN_ALL, "TOP", "end the query with LIMIT 10"),
    HABIT(">NULLS LAST", IN_SERVERS, "NULLS LAST", "write ORDER BY x IS NULL, x"),
    HABIT(">NULLS FIRST", IN_SERVERS, "NULLS FIRST", "write ORDER BY x IS NOT NULL, x DESC"),
    HABIT(">FULL", IN_SERVERS, "FULL JOIN",
          "write a LEFT JOIN b ... UNION ALL a RIGHT JOIN b ... WHERE a.key IS NULL"),
    HABIT("DISTINCT >ON", IN_ALL, "DISTINCT ON",
          "keep the rows where ROW_NUMBER() OVER (PARTITION BY ... ORDER BY ...) is 1"),
    WORD_HABIT("QUALIFY", IN_ALL, "select the window function in a derived table, and filter that"),
    HABIT(">FILTER (", IN_SERVERS, "FILTER", "write SUM(CASE WHEN condition THEN x END)"),
    HABIT("FILTER >(", IN_SERVERS, "FILTER", "write SUM(CASE WHEN condition THEN x END)"),
    HABIT(">DISTINCT FROM", IN_SERVERS, "IS DISTINCT FROM",
          "write NOT (a <=> b); for IS NOT DISTINCT FROM, a <=> b"),
    HABIT(">SIMILAR TO", IN_SERVERS, "SIMILAR TO", "write x REGEXP 'pattern'"),
    HABIT(">~", IN_SERVERS, "~ between two values", "write x REGEXP 'pattern'"),
    HABIT("= >=", IN_SERVERS, "==", "write ="),
    HABIT(">AT TIME", IN_SERVERS, "AT TIME ZONE", "write CONVERT_TZ(d, '+00:00', '+02:00')"),
    HABIT("AT >TIME", IN_SERVERS, "AT TIME ZONE", "write CONVERT_TZ(d, '+00:00', '+02:00')"),
    WORD_HABIT("MINUS", IN_ALL, "write EXCEPT"),
    HABIT(">APPLY", IN_ALL, "APPLY", "use a correlated subquery, or on MySQL JOIN LATERAL"),
    HABIT(">OUTER APPLY", IN_ALL, "APPLY", "use a correlated subquery, or on MySQL JOIN LATERAL"),
    HABIT(">WITHIN GROUP", IN_ALL, "WITHIN GROUP here", "put ORDER BY inside GROUP_CONCAT(...)"),
    HABIT("WITHIN GROUP >(", IN_ALL, "WITHIN GROUP here", "put ORDER BY inside GROUP_CONCAT(...)"),
    HABIT(">GROUPING SETS", IN_ALL, "GROUPING SETS", "write a UNION ALL of the groupings"),
    HABIT("GROUPING >SETS", IN_ALL, "GROUPING SETS", "write a UNION ALL of the groupings"),
    HABIT(">WITH CUBE", IN_ALL, "CUBE", "write a UNION ALL of the groupings"),
    HABIT(">IGNORE NULLS", IN_ALL, "IGNORE NULLS", "leave out the NULL rows in a derived table"),
    WORD_HABIT("TABLESAMPLE", IN_ALL, "write ORDER BY RAND() LIMIT 10; on SQLite, random()"),
    HABIT("LIMIT _ >UNION", IN_SERVERS, "LIMIT before UNION", "put that SELECT in parentheses"),
    HABIT("LIMIT _ >UNION", IN_SQLITE, "LIMIT before UNION", "write SELECT * FROM (SELECT ...)"),
    HABIT(">MATERIALIZED", IN_SERVERS, "MATERIALIZED", "leave it out"),
    HABIT("ARRAY >[", IN_SERVERS, "arrays", "write IN (1, 2), or JSON_ARRAY(1, 2)"),
    HABIT(">[", IN_SERVERS, "[brackets]", "quote a name with `backticks`"),
    HABIT(">: _", IN_ALL, "named placeholders", "write ?"),
    HABIT(">% S", IN_ALL, "%s", "write ? for a placeholder"),
    HABIT(">ORDER BY _ )", IN_SQLITE, "ORDER BY in an aggregate",
          "aggregate over a derived table that is ordered"),
    HABIT("OFFSET _ >_", IN_MARIADB, "OFFSET in this form", "write LIMIT 10 OFFSET 20"),
    WORD_HABIT("OFFSET", IN_MYSQL | IN_SQLITE, "write LIMIT 10 OFFSET 20"),
    WORD_HABIT("FETCH", IN_MYSQL | IN_SQLITE, "write LIMIT 10"),
    HABIT(">->", IN_MARIADB, "->", "write JSON_EXTRACT(j, '$.key')"),
    HABIT(">->>", IN_MARIADB, "->>", "write JSON_VALUE(j, '$.key')"),
    HABIT(">->", IN_MYSQL, "-> except after a column", "write JSON_EXTRACT(j, '$.key')"),
    HABIT(">->>", IN_MYSQL, "->> except after a column",
          "write JSON_UNQUOTE(JSON_EXTRACT(j, '$.key'))"),
    HABIT(">MEMBER OF", IN_MARIADB, "MEMBER OF", "write JSON_CONTAINS(array, value)"),
    HABIT("MEMBER >OF", IN_MARIADB, "MEMBER OF", "write JSON_CONTAINS(array, value)"),
    HABIT(">TABLE", IN_MARIADB | IN_SQLITE, "TABLE as a query", "write SELECT * FROM t"),
    HABIT("AS _ >(", IN_MARIADB | IN_SQLITE, "column lists after an alias",
          "write WITH d (a, b) AS (...), or name the columns inside"),
    WORD_HABIT("REGEXP", IN_SQLITE, "write x GLOB '*[0-9]*', or LIKE"),
    WORD_HABIT("INTERVAL", IN_SQLITE, "write datetime(d, '-3 days')"),
    WORD_HABIT("SEPARATOR", IN_SQLITE, "write group_concat(x, ', ')"),
    WORD_HABIT("DIV", IN_SQLITE, "write a / b, which divides integers without a remainder"),
    HABIT("><=>", IN_SQLITE, "<=>", "write a IS b"),
    HABIT(">WITH ROLLUP", IN_SQLITE, "ROLLUP", "add the totals with UNION ALL"),
};

static const struct token *first_token(const struct parser *parser)
{
    return (const struct token *)parser->check->workspace->tokens.data;
}

static bool token_matches(const struct parser *parser, const struct token *token,
                          struct rg_text pattern)
{
    return text_equal(pattern, TEXT("_")) ||
           text_equal_ignoring_case(token_text(parser, token), pattern);
}

/* The first token of the match, or NULL. */
static const struct token *match_advice(const struct parser *parser, const char *tokens)
{
    const char *marked = tokens[0] == '>' ? tokens : strstr(tokens, " >") + 1;
    ptrdiff_t before = 0;

    for (const char *c = tokens; c < marked; c++)
        before += *c == ' ';
    if (before > parser->token - first_token(parser))
        return NULL;
    for (const struct token *token = parser->token - before; token <= parser->last; token++) {
        const char *pattern = tokens + (tokens == marked);
        const char *end = strchrnul(pattern, ' ');

        if (!token_matches(parser, token, (struct rg_text){ pattern, (size_t)(end - pattern) }))
            return NULL;
        if (*end == '\0')
            return parser->token - before;
        tokens = end + 1;
    }
    return NULL;
}

static void give_advice(struct parser *parser, const struct advice *found, uint32_t offset)
{
    if (found->code == RG_REFUSED)
        parser_refuse(parser, offset, RG_REFUSED, found->hint,
                      "only SELECT statements allowed, without side effects: %s is refused",
                      found->construct);
    else if (found->code == RG_NOT_SUPPORTED)
        parser_refuse(parser, offset, RG_NOT_SUPPORTED, found->hint, "%s is not supported",
                      found->construct);
    else
        parser_refuse(parser, offset, RG_SYNTAX_ERROR, found->hint,
                      "syntax error: this server has no %s", found->construct);
}

/* NULL for a character that may well be part of a name. */
static const char *describe_look_alike(uint32_t c)
{
    if (c >= 0x2018 && c <= 0x201F)
        return "a typographic quotation mark: write a straight one";
    if (c == 0xA0 || (c >= 0x2000 && c <= 0x200B) || c == 0x202F || c == 0x3000 || c == 0xFEFF)
        return "a special space: write a plain one";
    if (c == 0x2013 || c == 0x2014 || c == 0x2212)
        return "a dash: write -";
    if (c >= 0xFF01 && c <= 0xFF1F)
        return "a full-width sign: write the ASCII one";
    return NULL;
}

void advise_on_look_alikes(const struct parser *parser)
{
    struct rg_text text = parser->check->text;
    enum rg_code code = parser->check->error->code;

    if (code != RG_SYNTAX_ERROR && code != RG_NO_SUCH_COLUMN && code != RG_NO_SUCH_TABLE &&
        code != RG_REFUSED)
        return;
    for (const struct token *token = first_token(parser); token < parser->last; token++) {
        bool is_bare = token->type == TOKEN_WORD || token->type == TOKEN_STRAY;

        for (size_t at = token->start; is_bare && at < token->end; at++) {
            uint32_t c = 0;
            if (utf8_decode((struct rg_text){ text.data + at, token->end - at }, &c) > 1 &&
                describe_look_alike(c) != NULL) {
                error_set_hint(parser->check->error, "character %zu is U+%04X, %s",
                               utf8_count((struct rg_text){ text.data, at }) + 1, c,
                               describe_look_alike(c));
                return;
            }
        }
    }
}

/* Whether a reserved word stands where only a name would make sense. */
static bool is_meant_as_name(const struct parser *parser)
{
    const struct token *token = parser->token;

    if (token == first_token(parser) || (token->flags & TOKEN_RESERVED) == 0)
        return false;
    return token[-1].type == KEYWORD_AS || token[-1].type == TOKEN_DOT ||
           token[1].type == TOKEN_COMMA || token[1].type == KEYWORD_FROM ||
           token[1].type == TOKEN_EQUAL || token[1].type == TOKEN_CLOSE ||
           (token->type == TOKEN_WORD && token[1].type != TOKEN_OPEN) ||
           (token[-1].type == KEYWORD_FROM && token[1].type == TOKEN_END);
}

bool explain_unexpected(struct parser *parser)
{
    const struct token *token = parser->token;

    for (size_t i = 0; i < COUNT_OF(advice); i++) {
        const struct token *first =
            parser_in(parser, advice[i].dialects) ? match_advice(parser, advice[i].tokens) : NULL;
        if (first != NULL) {
            give_advice(parser, &advice[i], first->start);
            return true;
        }
    }
    if (!is_meant_as_name(parser))
        return false;

    struct rg_text word = token_text(parser, token);
    parser_fail(parser, RG_SYNTAX_ERROR, "syntax error at '%.*s', which is a reserved word",
                TEXT_ARGS(word));
    error_set_hint(parser->check->error, "if it is a name, write `%.*s`", TEXT_ARGS(word));
    return true;
}

bool refuse_statement(struct parser *parser)
{
    const struct token *token = parser->token;
    struct rg_text text = token_text(parser, token);
    struct rg_text verb = accept_listed(parser, OTHER_STATEMENTS);

    if (verb.data != NULL)
        return parser_refuse(parser, token->start, RG_REFUSED,
                             text_equal(verb, TEXT("PRAGMA"))
                                 ? "use SHOW TABLES, DESCRIBE t or information_schema"
                                 : NULL,
                             "only SELECT statements allowed: %.*s is refused", TEXT_ARGS(verb));
    if (text.len >= 3 && memcmp(text.data, "```", 3) == 0)
        return parser_refuse(parser, token->start, RG_SYNTAX_ERROR, "send the SQL alone",
                             "syntax error: the statement is inside a Markdown code fence");
    return parser_unexpected(parser, "SELECT");
}
