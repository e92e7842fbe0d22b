/* session.h: what one client has set, on any front. Small, since idle clients hold one each. */
#ifndef PROXY_SESSION_SESSION_H
#define PROXY_SESSION_SESSION_H

#include <readgate/plugin.h>

#include "common/arena.h"
#include "proxy/access/access.h"
#include "proxy/source/source.h"
#include "proxy/wire/charset.h"

enum {
    MAX_RUN_ID_BYTES = 200, /* tool call ids too */
};

/* The agent and role that a session's names stand for in one access. */
struct grant {
    const struct access *access;
    const struct access_agent *agent;
    const struct access_role *role;
};

/* Borrowed strings are copied. */
struct session_origin {
    const char *front;  /* "mysql", "mcp-stdio", "mcp-http" or "cli"; static */
    const char *client; /* its address, or empty */
    uint32_t connection_id;
    unsigned collation_id;   /* from the handshake; 0 for the server's default of utf8mb4 */
    unsigned modes;          /* of enum rg_mode, that the front asks for */
    const char *tls_version; /* static; NULL in plain text */
    const char *tls_cipher;  /* static */
};

/* Variables that no query reads, so they are only kept to be read back. */
enum kept_variable {
    KEPT_NONE,
    KEPT_FOREIGN_KEY_CHECKS,
    KEPT_UNIQUE_CHECKS,
    KEPT_SQL_SAFE_UPDATES,
    KEPT_NET_READ_TIMEOUT,
    KEPT_NET_WRITE_TIMEOUT,
    KEPT_INTERACTIVE_TIMEOUT,
    KEPT_COUNT,
};

/* Others only read these fields. */
struct session {
    const char *front;
    const char *client;
    const char *agent;
    const char *datasource;
    uint32_t connection_id;
    const char *schema;       /* or NULL */
    const char *run_id;       /* as the client named it, or NULL */
    const char *tool_call_id; /* or NULL */

    unsigned modes; /* of enum rg_mode */
    enum charset client_charset;
    enum charset results_charset;
    uint16_t results_collation; /* the id that marks text columns; 0 leaves the source's */
    struct server_settings server_settings;
    uint64_t select_limit; /* or RG_NO_LIMIT */
    uint64_t timeout_ms;   /* 0 if the client has set none */
    uint16_t status;       /* SERVER_STATUS_ bits: autocommit, in a transaction, escapes */
    uint16_t warning_count;
    uint64_t idle_timeout_s; /* wait_timeout; 0 if the client has set none */

    /* The rest is for this folder. */
    const char *user; /* USER() */
    struct session_origin origin;
    struct grant grant;
    uint64_t generation; /* of the access that `grant` points into */
    uint64_t sql_mode;
    const char *refused_mode; /* a mode of the server's default that no query may run under */
    bool has_server_defaults;
    bool chose_sql_mode;
    bool chose_collation;
    bool results_unconverted; /* character_set_results is NULL */
    int32_t kept[KEPT_COUNT]; /* -1 for the default */
    struct buffer savepoints; /* each ends in NUL */
    struct buffer warnings;   /* as warnings.c packs them */
};

/* NULL, with `error`, for a character set that is not supported. The datasource may not be ready.
 */
struct session *session_new(const struct grant *grant, const struct session_origin *origin,
                            struct rg_error *error);
/* Accepts NULL. */
void session_free(struct session *session);
/* NULL if out of memory. */
struct session *session_copy(const struct session *session);
/* Exchanges their contents, to undo or to commit what was tried on a copy. */
void session_swap(struct session *a, struct session *b);
/* As after a new login, but in the same schema. */
MUST_CHECK bool session_reset(struct session *session, const struct grant *grant,
                              struct rg_error *error);

/* Finds the session's agent and role in `access`, and catches up with the server's defaults if they
 * are new. Quick while `access` is the one of the last call. False if the grant has been revoked.
 */
MUST_CHECK bool session_grant(struct session *session, const struct access *access,
                              struct grant *grant, struct rg_error *error);

/* Takes a visible schema. */
MUST_CHECK bool session_use(struct session *session, const struct grant *grant,
                            struct rg_text schema, struct rg_error *error);

/* What the plugin may read of the session. `view` borrows both and must not move. */
struct session_view {
    struct rg_session plugin;
    const struct session *session;
    const struct grant *grant;
    char scratch[MAX_SETTING_BYTES];
};

void session_view_init(struct session_view *view, const struct session *session,
                       const struct grant *grant);

/* The answer to a session statement. */
struct session_reply {
    const struct column *columns; /* types as row_join_text takes them; none for a plain OK */
    size_t column_count;
    const struct rg_text *cells; /* row by row, as UTF-8 text */
    size_t row_count;
    bool sets_charset;       /* an assignment so far was to the client's character set */
    bool needs_server_check; /* only the server can tell whether it takes a new setting */
};

/* Carries out a statement's assignments (SET, SET STATEMENT), all or none, and then the statement
 * itself unless it carries SQL or is a KILL. The reply lives in `arena`. On success, the
 * session's warnings are those of this statement. */
MUST_CHECK bool session_apply(struct session *session, const struct grant *grant,
                              const struct rg_statement *statement, struct arena *arena,
                              struct session_reply *reply, struct rg_error *error);

/* Call before the database runs a statement. It may start a transaction. */
MUST_CHECK bool session_begin_query(struct session *session, const struct rg_statement *statement,
                                    struct rg_error *error);

/* The version to greet clients with: that of the first server. Lives as long as `access`. */
const char *session_greeting_version(const struct access *access);

/* What SHOW WARNINGS lists next. Copies a bounded number of them; with none, it is quick. */
void session_set_warnings(struct session *session, const struct warning *warnings, size_t count);

#endif
