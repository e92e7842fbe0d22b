#include "plugin/vocabulary/refused.h"

#include "plugin/vocabulary/vocabulary.h"

static const struct {
    const char *names;
    const char *reason;
} refused[] = {
    { "BENCHMARK MASTER_GTID_WAIT MASTER_POS_WAIT SLEEP SOURCE_POS_WAIT WAIT_FOR_EXECUTED_GTID_SET "
      "WAIT_UNTIL_SQL_THREAD_AFTER_GTIDS WSREP_SYNC_WAIT_UPTO_GTID",
      "it only spends time" },
    { "GET_LOCK IS_FREE_LOCK IS_USED_LOCK RELEASE_ALL_LOCKS RELEASE_LOCK",
      "it takes or reads locks" },
    { "BINLOG_GTID_POS DES_DECRYPT DES_ENCRYPT LOAD_EXTENSION LOAD_FILE",
      "it reads the server's files" },
    { "NEXTVAL SETVAL SQLITE_LOG UUID_SHORT FTS3_TOKENIZER OPTIMIZE", "it changes the server" },
    { "CHANGES FOUND_ROWS LASTVAL LAST_INSERT_ID LAST_INSERT_ROWID PS_CURRENT_THREAD_ID "
      "PS_THREAD_ID ROW_COUNT TOTAL_CHANGES WSREP_LAST_SEEN_GTID WSREP_LAST_WRITTEN_GTID",
      "it reads the state of a connection that others share" },
    { "ROLES_GRAPHML SQLITE_COMPILEOPTION_GET SQLITE_COMPILEOPTION_USED SQLITE_SOURCE_ID "
      "VALIDATE_PASSWORD_STRENGTH",
      "it reads how the server is set up" },
    { "BM25 DEFAULT HIGHLIGHT JSON_STORAGE_FREE MATCHINFO OFFSETS ROWNUM RTREECHECK SNIPPET "
      "SQLITE_OFFSET VALUE VALUES",
      "it reads more of a table than its arguments" },
    { "EXTRACTVALUE UPDATEXML", "malformed XML can crash MySQL" },
    { "STATEMENT_DIGEST STATEMENT_DIGEST_TEXT", "it hands the server SQL that is not checked" },
};

static const struct {
    const char *names;
    unsigned dialects;
    const char *hint;
} other_words[] = {
    { "STRFTIME TO_CHAR FORMAT_DATE", IN_SERVERS, "write DATE_FORMAT(d, '%Y-%m-%d')" },
    { "DATE_TRUNC DATETRUNC", IN_SERVERS,
      "write DATE(d) for the day, or DATE_FORMAT(d, '%Y-%m-01') for the month" },
    { "DATE_PART DATEPART", IN_SERVERS, "write EXTRACT(YEAR FROM d), or YEAR(d)" },
    { "DATEADD", IN_SERVERS, "write DATE_ADD(d, INTERVAL 1 DAY)" },
    { "AGE DATE_DIFF JULIANDAY MONTHS_BETWEEN", IN_SERVERS,
      "write DATEDIFF(later, earlier) for days, or TIMESTAMPDIFF(MONTH, earlier, later)" },
    { "DATETIME", IN_SERVERS, "write NOW(), NOW() - INTERVAL 3 DAY or CAST(x AS DATETIME)" },
    { "GETDATE SYSDATETIME", IN_SERVERS, "write NOW()" },
    { "TO_DATE TO_TIMESTAMP PARSE_DATE", IN_SERVERS,
      "write STR_TO_DATE(s, '%Y-%m-%d'), or FROM_UNIXTIME(n)" },
    { "UNIXEPOCH", IN_SERVERS, "write UNIX_TIMESTAMP(d)" },
    { "STRING_AGG LISTAGG", IN_SERVERS, "write GROUP_CONCAT(x ORDER BY y SEPARATOR ', ')" },
    { "ARRAY_AGG JSON_AGG JSONB_AGG JSON_GROUP_ARRAY", IN_SERVERS, "write JSON_ARRAYAGG(x)" },
    { "JSON_BUILD_OBJECT JSONB_BUILD_OBJECT", IN_ALL, "write JSON_OBJECT('key', value)" },
    { "UNNEST JSON_EACH JSON_ARRAY_ELEMENTS", IN_SERVERS,
      "write FROM JSON_TABLE(j, '$[*]' COLUMNS (v TEXT PATH '$')) AS e" },
    { "GENERATE_SERIES", IN_ALL,
      "write WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 10)" },
    { "IIF", IN_SERVERS, "write IF(condition, a, b)" },
    { "NVL", IN_ALL, "write COALESCE(a, b)" },
    { "LEN", IN_SERVERS, "write CHAR_LENGTH(s)" },
    { "STRPOS CHARINDEX", IN_ALL, "write INSTR(s, part)" },
    { "SPLIT_PART", IN_SERVERS, "write SUBSTRING_INDEX(SUBSTRING_INDEX(s, ',', n), ',', -1)" },
    { "RANDOM", IN_SERVERS, "write RAND()" },
    { "TRUNC", IN_SERVERS, "write TRUNCATE(x, 0)" },
    { "BOOL_OR BOOL_AND", IN_ALL, "write MAX(condition) for any, or MIN(condition) for all" },
    { "COUNT_IF COUNTIF", IN_ALL, "write COUNT(CASE WHEN condition THEN 1 END)" },
    { "TRY_CAST SAFE_CAST TO_NUMBER", IN_ALL, "write CAST(x AS DECIMAL(10, 2)), or another type" },
    { "REGEXP_LIKE", IN_MARIADB, "write s REGEXP 'pattern'" },
    { "ANY_VALUE", IN_MARIADB | IN_SQLITE, "write MIN(x)" },
    { "GROUPING", IN_MARIADB, "the rows that WITH ROLLUP adds have NULL in the grouped column" },
    { "MEDIAN PERCENTILE_CONT PERCENTILE_DISC", IN_MYSQL | IN_SQLITE,
      "number the rows with ROW_NUMBER() OVER (ORDER BY x), and pick by COUNT(*) OVER ()" },
    { "ROLLUP CUBE", IN_SERVERS, "write GROUP BY a, b WITH ROLLUP, or a UNION ALL of groupings" },
    { "TOP", IN_ALL, "instead of TOP, end the query with LIMIT 10" },
    { "FOUND_ROWS", IN_SERVERS, "run SELECT COUNT(*) with the same conditions" },
    { "ROWNUM", IN_ALL, "write ROW_NUMBER() OVER (ORDER BY x), or LIMIT" },

    { "NOW GETDATE SYSDATE CURDATE", IN_SQLITE, "write datetime('now'), or date('now')" },
    { "DATE_FORMAT TO_CHAR YEAR MONTH DAY HOUR EXTRACT DATE_PART", IN_SQLITE,
      "write strftime('%Y-%m-%d', d), with the parts that you need" },
    { "DATE_TRUNC", IN_SQLITE, "write date(d), or date(d, 'start of month')" },
    { "DATE_ADD DATE_SUB DATEADD ADDDATE SUBDATE", IN_SQLITE, "write datetime(d, '-3 days')" },
    { "DATEDIFF TIMESTAMPDIFF DATE_DIFF AGE", IN_SQLITE,
      "write julianday(later) - julianday(earlier)" },
    { "UNIX_TIMESTAMP FROM_UNIXTIME", IN_SQLITE,
      "write unixepoch(d), or datetime(n, 'unixepoch')" },
    { "CONCAT CONCAT_WS", IN_SQLITE, "write a || b" },
    { "IF", IN_SQLITE, "write iif(condition, a, b)" },
    { "LEFT RIGHT MID", IN_SQLITE, "write substr(s, 1, n), or substr(s, -n)" },
    { "CHAR_LENGTH LEN", IN_SQLITE, "write length(s)" },
    { "LOCATE POSITION", IN_SQLITE, "write instr(s, part)" },
    { "GREATEST LEAST", IN_SQLITE, "write max(a, b), or min(a, b)" },
    { "STRING_AGG LISTAGG", IN_SQLITE, "write group_concat(x, ', ')" },
    { "JSON_ARRAYAGG ARRAY_AGG JSON_AGG", IN_SQLITE, "write json_group_array(x)" },
    { "JSON_TABLE UNNEST", IN_SQLITE, "write FROM json_each(j)" },
    { "RAND", IN_SQLITE, "write random()" },
};

const char *why_function_is_refused(struct rg_text name)
{
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        if (word_in_list(name, refused[i].names).data != NULL)
            return refused[i].reason;
    }
    return NULL;
}

const char *function_in_other_words(struct rg_text name, enum rg_flavor dialect)
{
    for (size_t i = 0; i < COUNT_OF(other_words); i++) {
        if ((other_words[i].dialects & 1U << dialect) != 0 &&
            word_in_list(name, other_words[i].names).data != NULL)
            return other_words[i].hint;
    }
    return NULL;
}
