#include "proxy/call/server_messages.h"

#include <mysqld_error.h>

#include "common/error.h"

/* MySQL's own numbers, which MariaDB's header lacks or uses for something else. */
enum {
    MYSQL_QUERY_TIMEOUT = 3024,
    MYSQL_AGGREGATE_ORDER_NOT_IN_SELECT = 3065,
    MYSQL_INVALID_JSON_TEXT = 3141,
    MYSQL_INVALID_JSON_PATH = 3143,
    MYSQL_INVALID_JSON_TYPE = 3146,
    MYSQL_RECURSION_LIMIT = 3636,
    MYSQL_REGEXP_FIRST = 3684,
    MYSQL_REGEXP_LAST = 3700,
};

static const struct wording {
    uint16_t number;
    const char *message;
} guarded_wordings[] = {
    { ER_WRONG_FIELD_WITH_GROUP, "a selected or ordered column is neither grouped nor aggregated" },
    { ER_MIX_OF_GROUP_FUNC_AND_FIELDS, "aggregates and plain columns are mixed without GROUP BY" },
    { ER_WRONG_GROUP_FIELD, "GROUP BY names an aggregate" },
    { ER_INVALID_GROUP_FUNC_USE, "an aggregate is used where it is not allowed" },
    { ER_SUBQUERY_NO_1_ROW, "a subquery that must give one row gave more" },
    { ER_OPERAND_COLUMNS, "an operand has the wrong number of columns" },
    { ER_DATA_OUT_OF_RANGE, "a value is out of the range of its type" },
    { ER_CANT_AGGREGATE_2COLLATIONS, "strings of incompatible collations are mixed" },
    { ER_CANT_AGGREGATE_3COLLATIONS, "strings of incompatible collations are mixed" },
    { ER_CANT_AGGREGATE_NCOLLATIONS, "strings of incompatible collations are mixed" },
    { ER_COLLATION_CHARSET_MISMATCH, "a collation does not belong to the character set" },
    { ER_WRONG_ARGUMENTS, "a function or operator has a wrong argument" },
    { ER_WRONG_PARAMCOUNT_TO_NATIVE_FCT, "a function has the wrong number of arguments" },
    { ER_WRONG_VALUE, "a value is not valid for its type" },
    { ER_REGEXP_ERROR, "a regular expression is not valid" },
    { ER_FT_MATCHING_KEY_NOT_FOUND, "no FULLTEXT index has the columns of MATCH" },
    { ER_NOT_SUPPORTED_YET, "the server does not support this construct" },
    { ER_PARSE_ERROR, "the server does not accept this syntax" },
    { ER_LOCK_WAIT_TIMEOUT, "a table is locked; try again" },
    { MYSQL_AGGREGATE_ORDER_NOT_IN_SELECT,
      "with DISTINCT, ORDER BY may use only selected columns" },
    { MYSQL_INVALID_JSON_TEXT, "a JSON function was given text that is not JSON" },
    { MYSQL_INVALID_JSON_PATH, "a JSON path is not valid" },
    { MYSQL_INVALID_JSON_TYPE, "a JSON function was given a value of the wrong type" },
    { MYSQL_RECURSION_LIMIT, "a recursive CTE does not end" },
};

static const struct cut {
    uint16_t number;
    const char *message;
    const char *hint;
} cuts[] = {
    { ER_CUT_VALUE_GROUP_CONCAT, "the server cut an aggregate's value at its group_concat_max_len",
      "aggregate fewer or shorter values" },
    { ER_WARN_ALLOWED_PACKET_OVERFLOWED,
      "the server dropped a value that was over its max_allowed_packet", "build shorter strings" },
    { ER_QUERY_RESULT_INCOMPLETE, "the server ended a recursion or a scan at its limit",
      "make the recursion end sooner" },
    { ER_REGEXP_ERROR, "the server gave up on a regular expression", "simplify the pattern" },
};

static const char *guarded_wording(uint16_t number)
{
    if (number >= MYSQL_REGEXP_FIRST && number <= MYSQL_REGEXP_LAST)
        number = ER_REGEXP_ERROR;
    for (size_t i = 0; i < COUNT_OF(guarded_wordings); i++) {
        if (guarded_wordings[i].number == number)
            return guarded_wordings[i].message;
    }
    return "the database could not run the query";
}

bool shows_schema_change(const struct rg_error *error)
{
    uint16_t number = error->number;

    return error->code == RG_SERVER_ERROR &&
           (number == ER_NO_SUCH_TABLE || number == ER_BAD_FIELD_ERROR ||
            number == ER_BAD_DB_ERROR || number == ER_KEY_DOES_NOT_EXISTS);
}

/* These name the gateway's own account, or make drivers drop the connection. */
static bool concerns_upstream_account(uint16_t number)
{
    return number == ER_DBACCESS_DENIED_ERROR || number == ER_ACCESS_DENIED_ERROR ||
           number == ER_TABLEACCESS_DENIED_ERROR || number == ER_COLUMNACCESS_DENIED_ERROR ||
           number == ER_PROCACCESS_DENIED_ERROR || number == ER_USER_LIMIT_REACHED ||
           number == ER_OPTION_PREVENTS_STATEMENT ||
           number == ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION || number == ER_READ_ONLY_MODE;
}

static void word_statement_error(struct rg_error *worded, const struct rg_error *error,
                                 bool guarded, enum charset charset)
{
    struct buffer scratch = { 0 };

    if (guarded) {
        error_set(worded, error->code, "%s", guarded_wording(error->number));
        error_set_hint(
            worded, "the database's own message is withheld, since the query reads protected data");
    } else {
        struct rg_text message = charset_decode(&scratch, charset, text_of(error->message));
        error_set(worded, error->code, "%.*s", TEXT_ARGS(message));
        error_set_hint(worded, "%s", error->hint);
    }
    /* Drivers take these classes for a lost connection. */
    bool fatal = strncmp(error->sqlstate, "08", 2) == 0 || strncmp(error->sqlstate, "70", 2) == 0;
    error_set_number(worded, error->number, fatal ? "HY000" : error->sqlstate);
    buffer_free(&scratch);
}

void word_server_error(struct rg_error *worded, const struct rg_error *error, bool guarded,
                       enum charset charset)
{
    if (error->code != RG_SERVER_ERROR)
        *worded = *error;
    else if (error->number == ER_STATEMENT_TIMEOUT || error->number == MYSQL_QUERY_TIMEOUT)
        error_set(worded, RG_TIMEOUT, "the server's time limit stopped the query");
    else if (error->number == ER_QUERY_INTERRUPTED)
        error_set(worded, RG_CANCELLED, "the query was stopped on the server");
    else if (concerns_upstream_account(error->number))
        error_set(worded, RG_SERVER_ERROR,
                  "the server does not let the gateway run this query (error %u)", error->number);
    else
        word_statement_error(worded, error, guarded, charset);
}

static bool names_cut(const struct job_outcome *outcome, struct rg_error *overflow)
{
    for (size_t i = 0; i < outcome->warning_count; i++) {
        for (size_t j = 0; j < COUNT_OF(cuts); j++) {
            if (outcome->warnings[i].number != cuts[j].number)
                continue;
            error_set(overflow, RG_OVER_CAP, "%s", cuts[j].message);
            error_set_hint(overflow, "%s", cuts[j].hint);
            return true;
        }
    }
    return false;
}

bool server_cut_result(const struct job_outcome *outcome, const struct rg_statement *statement,
                       struct rg_error *overflow)
{
    enum rg_suspicion suspicion =
        statement->server_may_cut ? statement->suspicion : RG_SUSPECT_NEVER;

    /* Whether a cut is among those listed would depend on how many came before it. */
    if (suspicion == RG_SUSPECT_ANY_WARNING &&
        outcome->warning_count + outcome->unlisted_warning_count > 0) {
        error_set(
            overflow, RG_OVER_CAP,
            "the server raised a warning, which on this protected table may mean a cut value");
        error_set_hint(overflow, "avoid what it warns about, such as comparing text with numbers, "
                                 "dividing by zero or building very long strings");
        return true;
    }
    if (names_cut(outcome, overflow))
        return true;
    if (suspicion == RG_SUSPECT_NEVER || outcome->unlisted_warning_count == 0)
        return false;
    error_set(overflow, RG_OVER_CAP,
              "the server raised too many warnings to tell whether it cut a value");
    error_set_hint(overflow, "avoid what it warns about, such as comparing text with numbers");
    return true;
}
