/* statement.h: an approved statement, as the plugin describes it to its host. */
#ifndef READGATE_STATEMENT_H
#define READGATE_STATEMENT_H

#include <readgate/catalog.h>
#include <readgate/text.h>

enum rg_kind {
    /* These carry `sql`. */
    RG_KIND_QUERY,    /* for the database */
    RG_KIND_EXPLAIN,  /* for the database, which chooses the result's columns */
    RG_KIND_METADATA, /* in SQLite's dialect, for the host's copy of the visible catalog */
    /* The host answers these by itself, from `session`. */
    RG_KIND_VALUES, /* a SELECT of nothing but session values */
    RG_KIND_SET,
    RG_KIND_USE,
    RG_KIND_TRANSACTION,
    RG_KIND_KILL,
    RG_KIND_SHOW_WARNINGS,
    RG_KIND_SHOW_VARIABLES,
    RG_KIND_SHOW_STATUS,
};

enum rg_value_type {
    RG_VALUE_NULL,
    RG_VALUE_DEFAULT, /* the keyword, in an assignment */
    RG_VALUE_INTEGER,
    RG_VALUE_DECIMAL,
    RG_VALUE_TEXT,
};

struct rg_value {
    enum rg_value_type type;
    struct rg_text text; /* numbers in decimal */
};

/* One column of the result. The last four texts are empty for an expression. */
struct rg_output {
    struct rg_text label;
    struct rg_text schema;
    struct rg_text table_alias;
    struct rg_text table;
    struct rg_text column;
    bool masked;
    bool unkeyed;  /* only hidden keys can hold it, so the server's key flags must not be shown */
    bool computed; /* set only with `columns_show_plan`: it is no stored column */
};

enum rg_parameter_use {
    RG_PARAMETER_VALUE,
    RG_PARAMETER_COUNT,     /* an OFFSET or an inner LIMIT: a whole number */
    RG_PARAMETER_ROW_LIMIT, /* the outermost LIMIT: a whole number, which the host must clamp */
};

/* One `?` of the SQL to run. */
struct rg_parameter {
    size_t source; /* which `?` of the request supplies it, from 0 */
    enum rg_parameter_use use;
};

/* A visible table or view that the statement reads, and which of its columns. */
struct rg_read {
    const struct rg_table *table;
    const char *const *columns;
    size_t column_count;
};

enum rg_scope {
    RG_SCOPE_SESSION,
    RG_SCOPE_NEXT_TRANSACTION,
    RG_SCOPE_USER, /* `@name` */
};

/* SET NAMES, SET CHARACTER SET and SET TRANSACTION arrive as the variables that they stand for. */
struct rg_assignment {
    enum rg_scope scope;
    struct rg_text name; /* in lower case */
    struct rg_value value;
};

enum rg_transaction_step {
    RG_BEGIN,
    RG_COMMIT,
    RG_ROLLBACK,
    RG_SAVEPOINT,
    RG_ROLLBACK_TO_SAVEPOINT,
    RG_RELEASE_SAVEPOINT,
};

/* What a session statement asks for. Each field names the kinds that use it. */
struct rg_session_action {
    const struct rg_assignment *assignments; /* SET; SET STATEMENT ... FOR, before any kind */
    size_t assignment_count;
    const struct rg_value *values;  /* VALUES: one row, a value per output; NULL for no row */
    struct rg_text name;            /* USE: the schema, unchecked; TRANSACTION: the savepoint */
    enum rg_transaction_step step;  /* TRANSACTION */
    bool chain;                     /* TRANSACTION: AND CHAIN */
    uint64_t connection_id;         /* KILL */
    bool query_only;                /* KILL QUERY */
    const struct rg_text *patterns; /* SHOW_VARIABLES, SHOW_STATUS: names LIKE any; none for all */
    size_t pattern_count;
    bool global;      /* SHOW_VARIABLES */
    bool errors_only; /* SHOW_WARNINGS */
    uint64_t offset;  /* SHOW_WARNINGS */
    uint64_t limit;   /* SHOW_WARNINGS; or RG_NO_LIMIT */
};

/* A server lists only its first warnings. When must the host assume that it left out a cut? */
enum rg_suspicion {
    RG_SUSPECT_FLOOD, /* if some are not listed */
    RG_SUSPECT_NEVER,
    RG_SUSPECT_ANY_WARNING, /* hidden rows may warn, and a threshold would let them be counted */
};

struct rg_statement {
    enum rg_kind kind;
    struct rg_text source; /* this statement's part of the request */
    struct rg_text rest;   /* the statements after it; empty if there is none */

    struct rg_text sql;       /* to run; it may hold a mask's key */
    struct rg_text shown_sql; /* the same without any key, for the operator */
    const struct rg_output *outputs;
    size_t output_count;
    size_t placeholder_count; /* how many values the agent must supply */
    const struct rg_parameter *parameters;
    size_t parameter_count;
    const struct rg_read *reads;
    size_t read_count;

    /* The server's error text, warnings and warning count may hold hidden data: pass on none. */
    bool guarded;
    /* Details of the server's column definitions follow its plan, which may depend on hidden rows.
     */
    bool columns_show_plan;
    /* The server may cut a value or the result and only warn (GROUP_CONCAT, recursion, long
     * strings), so the host must read the warnings. */
    bool server_may_cut;
    enum rg_suspicion suspicion; /* if `server_may_cut` */
    /* Values of the session are written into the statement: check it again before each run. */
    bool reads_session;

    struct rg_session_action session;
};

#endif
