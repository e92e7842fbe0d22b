/*
 * plugin.h: the interface of readgate_policy.so.
 *
 * A host loads the library with dlopen, looks up RG_PLUGIN_SYMBOL and compares `abi_version`. It
 * compiles each role against a catalog once, then checks SQL against the resulting policy. The
 * plugin does no I/O and has no global state. A policy is immutable and may be shared by threads; a
 * workspace belongs to one thread at a time.
 */
#ifndef READGATE_PLUGIN_H
#define READGATE_PLUGIN_H

#include <readgate/catalog.h>
#include <readgate/error.h>
#include <readgate/role.h>
#include <readgate/statement.h>
#include <readgate/text.h>

#define RG_PLUGIN_SYMBOL "readgate_plugin"
#define RG_ABI_VERSION 1

/* The longest SQL text that `check` takes, in bytes. */
#define RG_MAX_SQL_BYTES ((size_t)32 * 1024 * 1024)

#define RG_NO_LIMIT UINT64_MAX

/* The flags of sql_mode that change how text is read. They are cleared on the server. */
enum rg_mode {
    RG_MODE_ANSI_QUOTES = 1 << 0,
    RG_MODE_PIPES_AS_CONCAT = 1 << 1,
    RG_MODE_NO_BACKSLASH_ESCAPES = 1 << 2,
    RG_MODE_IGNORE_SPACE = 1 << 3,
    RG_MODE_HIGH_NOT_PRECEDENCE = 1 << 4,
    RG_MODE_REAL_AS_FLOAT = 1 << 5,
    /* For a SQLite source behind a MySQL driver, which escapes strings with backslashes. */
    RG_MODE_MYSQL_STRINGS = 1 << 6,
    /* The host has converted the text from latin1, also strings such as _binary'...'. */
    RG_MODE_FROM_LATIN1 = 1 << 7,
    /* The client's character set is narrower than the text may be. */
    RG_MODE_FROM_UTF8MB3 = 1 << 8,
    RG_MODE_FROM_ASCII = 1 << 9,
};

/* What a statement may read of its session. Values are copied before the next call. */
struct rg_session {
    void *context;
    /* `@@name`, in lower case. False if the variable is unknown or not to be shown. */
    bool (*variable)(void *context, struct rg_text name, bool global, struct rg_value *value);
    /* `@name`, in lower case. False if the host does not keep it. */
    bool (*user_variable)(void *context, struct rg_text name, struct rg_value *value);
    const char *user; /* USER() */
    uint32_t connection_id;
};

struct rg_request {
    struct rg_text sql; /* UTF-8; must outlive the statement */
    const struct rg_identity *identity;
    /* The current schema. If NULL, a bare table name means the one visible table of that name. */
    const char *schema;
    const struct rg_session *session; /* if NULL, reading the session is refused */
    unsigned modes;                   /* of enum rg_mode */
    uint64_t max_rows;      /* a query's outermost LIMIT is at most one more; or RG_NO_LIMIT */
    uint64_t select_limit;  /* the LIMIT of a query that has none; or RG_NO_LIMIT */
    bool allow_multiple;    /* further statements may follow the first, after `;` */
    bool allow_parameters;  /* `?` may appear */
    bool binary_parameters; /* some parameter will be bound to bytes that are not text */
};

struct rg_policy;
struct rg_workspace;

struct rg_plugin {
    uint32_t abi_version;

    /* Borrows `role` and `catalog`, which must outlive the policy. Tells `findings` of all that it
     * finds. NULL after an RG_FINDING_ERROR. */
    struct rg_policy *(*policy_new)(const struct rg_role *role, const struct rg_catalog *catalog,
                                    const struct rg_findings *findings);
    /* Accepts NULL. */
    void (*policy_free)(struct rg_policy *policy);
    /* What the role may see: curated views as views, masked columns with their mask's type, and no
     * key, index or default that names anything hidden. Lives as long as the policy. */
    const struct rg_catalog *(*policy_catalog)(const struct rg_policy *policy);
    /* False, after an RG_FINDING_ERROR, if `identity` lacks an attribute that the policy uses. */
    bool (*policy_admits)(const struct rg_policy *policy, const struct rg_identity *identity,
                          const struct rg_findings *findings);

    /* NULL if out of memory. */
    struct rg_workspace *(*workspace_new)(void);
    /* Accepts NULL. */
    void (*workspace_free)(struct rg_workspace *workspace);
    /* The bytes that it holds, for a host that keeps many. */
    size_t (*workspace_size)(const struct rg_workspace *workspace);

    /* Checks the first statement of the request. Returns it, or NULL with `error` filled in. The
     * statement lives until the workspace is used again or freed, and no longer than the policy. */
    const struct rg_statement *(*check)(const struct rg_policy *policy,
                                        const struct rg_request *request,
                                        struct rg_workspace *workspace, struct rg_error *error);
};

#endif
