/* settings.h: a configuration file, checked and with its defaults filled in. Immutable. */
#ifndef PROXY_SETTINGS_SETTINGS_H
#define PROXY_SETTINGS_SETTINGS_H

#include <readgate/error.h>
#include <readgate/role.h>

#include "common/arena.h"

/* "host:port", "[::1]:port", or the path of a Unix socket. */
struct address {
    const char *text; /* as written, for messages */
    const char *host; /* NULL for a Unix socket */
    const char *path;
    uint16_t port;
    bool local;   /* loopback or a Unix socket */
    bool numeric; /* `host` is an IP address */
};

struct listener_tls {
    const char *certificate; /* NULL if there is no TLS */
    const char *key;
    bool off; /* the operator allows plain text off loopback */
    rg_origin origin;
};

enum upstream_tls {
    UPSTREAM_TLS_DEFAULT, /* verified, except to a local address without `tls_ca` */
    UPSTREAM_TLS_VERIFY,
    UPSTREAM_TLS_OFF,
};

enum {
    DEFAULT_CONNECT_TIMEOUT_MS = 3000
};

struct datasource_settings {
    const char *id;
    const char *sqlite; /* the file; NULL for a server */
    const struct address *hosts;
    size_t host_count;
    const char *user;
    const char *password;
    enum upstream_tls tls;
    const char *tls_ca;
    uint64_t pool_size; /* per host, over all workers */
    uint64_t connect_timeout_ms;
    uint64_t max_lag_s;         /* 0: lag is not checked */
    uint64_t catalog_refresh_s; /* 0: only when a query finds the catalog out of date */

    /* Where the password comes from. At most one has a name. */
    struct rg_name password_env;
    struct rg_name password_file;
    struct rg_name url_env;
    rg_origin origin;
};

struct role_settings {
    struct rg_role role;
    const struct datasource_settings *datasource;
    struct rg_name mask_key_env;
};

struct limits {
    uint64_t max_rows;
    uint64_t max_cell_bytes;
    uint64_t max_result_bytes;
    uint64_t timeout_ms;
    uint64_t max_concurrent;
    bool truncate; /* on_overflow */
};

/* 0 is no limit. */
struct budget_settings {
    uint64_t calls;
    uint64_t rows;
    uint64_t bytes;
    uint64_t time_ms;
};

/* What the two login plugins need to check a secret. */
struct verifier {
    uint8_t sha1[20];   /* SHA1(SHA1(secret)) */
    uint8_t sha256[32]; /* SHA256(SHA256(secret)) */
};

enum {
    MAX_AGENT_SECRETS = 2 /* the old and the new one, during a rotation */
};

struct agent_settings {
    struct rg_identity identity;
    struct verifier verifiers[MAX_AGENT_SECRETS];
    size_t verifier_count;
    const struct role_settings *const *roles;
    size_t role_count;
    struct limits limits;
    struct budget_settings run_budget;
    struct budget_settings hourly_budget;
    const struct rg_name *password_envs;
    size_t password_env_count;
    rg_origin origin;
};

struct audit_settings {
    const char *path;
    bool results;
    uint64_t max_result_bytes; /* kept per record, with `results` */
    uint64_t max_age_days;     /* 0: no limit */
    uint64_t max_size_mb;      /* 0: no limit */
};

struct settings {
    const char *path; /* NULL if made from a URL */
    const struct address *listen;
    size_t listen_count;
    const struct address *http;       /* NULL if off */
    const struct address *http_hosts; /* further names that Host and Origin may hold */
    size_t http_host_count;
    struct listener_tls tls;
    uint64_t workers;
    uint64_t max_connections;
    uint64_t max_request_bytes; /* one command or HTTP body */
    uint64_t drain_timeout_ms;
    const char *plugin; /* NULL: the one that came with the program */
    struct audit_settings audit;
    struct rg_name mask_key_env; /* for the roles that name none */
    const struct datasource_settings *datasources;
    size_t datasource_count;
    const struct role_settings *roles;
    size_t role_count;
    const struct agent_settings *agents;
    size_t agent_count;

    /* Settings that were made from a database keep its catalog, so that it is read only once. */
    struct catalog *known_catalog;
    void (*release_catalog)(struct catalog *catalog);
};

/* NULL, with the file, line and cause in `error`, if the file is wrong. */
struct settings *settings_load(const char *path, struct rg_error *error);
/* The same, but keeps only one agent, with its roles and their datasources. No agent's secret, and
 * no other datasource's, need be in the environment. */
struct settings *settings_load_agent(const char *path, const char *agent, struct rg_error *error);
/* The same, but reads no environment variable: for commands that only use the audit store. */
struct settings *settings_load_without_secrets(const char *path, struct rg_error *error);
/* Like settings_load_agent, for a configuration that the program wrote itself. */
struct settings *settings_parse_agent(struct rg_text text, const char *agent,
                                      struct rg_error *error);
/* Accepts NULL. */
void settings_free(struct settings *settings);

/* Sets RG_BAD_CONFIGURATION, with the file and `line` (unless it is 0) first. Returns false. */
bool settings_error(const struct settings *settings, rg_origin line, struct rg_error *error,
                    const char *format, ...) PRINTF_LIKE(4, 5);
/* The first key that differs and that a running gateway cannot change, or NULL. */
const char *settings_restart_key(const struct settings *running, const struct settings *wanted);
/* False for the settings of one agent, which `query` and `mcp` use. */
bool settings_have_listeners(const struct settings *settings);

/* Makes `copy` independent of the settings. False if out of memory. */
MUST_CHECK bool datasource_copy(struct datasource_settings *copy,
                                const struct datasource_settings *original, struct arena *arena);
/* Whether a source that was opened with one serves the other. */
bool datasource_equal(const struct datasource_settings *a, const struct datasource_settings *b);
/* Whether both are the same database: one file, or with a host in common. */
bool datasources_overlap(const struct datasource_settings *a, const struct datasource_settings *b);

#endif
