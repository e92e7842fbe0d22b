#include "proxy/session/variables.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/information_schema.h"
#include "proxy/session/collation.h"
#include "proxy/session/sql_mode.h"
#include "proxy/session/state.h"
#include "proxy/session/warnings.h"

#define YEAR_IN_SECONDS 31536000

static struct rg_text number(struct session_view *view, uint64_t value)
{
    (void)snprintf(view->scratch, sizeof view->scratch, "%" PRIu64, value);
    return text_of(view->scratch);
}

static struct rg_text on_or_off(bool on)
{
    return on ? TEXT("ON") : TEXT("OFF");
}

/* The current schema, or else what the server would give a new one. */
static struct rg_schema current_schema(const struct session_view *view)
{
    const struct rg_catalog *visible = view->grant->role->visible;
    struct rg_schema schema = { NULL, server_variable(view->grant, "character_set_server"),
                                server_variable(view->grant, "collation_server") };

    for (size_t i = 0; view->session->schema != NULL && i < visible->schema_count; i++) {
        if (strcmp(visible->schemas[i].name, view->session->schema) == 0)
            schema = visible->schemas[i];
    }
    if (schema.charset == NULL || schema.collation == NULL)
        return (struct rg_schema){ NULL, DEFAULT_CHARSET, DEFAULT_COLLATION };
    return schema;
}

static struct rg_text read_schema_charset(struct session_view *view)
{
    return text_of(current_schema(view).charset);
}

static struct rg_text read_schema_collation(struct session_view *view)
{
    return text_of(current_schema(view).collation);
}

static struct rg_text read_error_count(struct session_view *view)
{
    struct reader reader = reader_of(buffer_text(&view->session->warnings));
    struct warning warning;
    uint64_t count = 0;

    while (warnings_next(&reader, &warning))
        count += warning_is_error(&warning);
    return number(view, count);
}

static struct rg_text read_warning_count(struct session_view *view)
{
    return number(view, view->session->warning_count);
}

static struct rg_text read_in_transaction(struct session_view *view)
{
    return number(view, (view->session->status & SERVER_STATUS_IN_TRANS) != 0);
}

static struct rg_text read_max_packet(struct session_view *view)
{
    return number(view, view->grant->access->settings->max_request_bytes);
}

static struct rg_text read_max_connections(struct session_view *view)
{
    return number(view, view->grant->access->settings->max_connections);
}

/* The gateway's own, never the server's. */
static struct rg_text read_port(struct session_view *view)
{
    const struct settings *settings = view->grant->access->settings;

    for (size_t i = 0; i < settings->listen_count; i++) {
        if (settings->listen[i].host != NULL)
            return number(view, settings->listen[i].port);
    }
    return TEXT("0");
}

static struct rg_text read_version(struct session_view *view)
{
    if (grant_knows_server(view->grant))
        return text_of(grant_catalog(view->grant)->version_text);
    return text_of(session_greeting_version(view->grant->access));
}

#define VARIABLE(name_, type_, home_, fallback_) \
    .name = (name_), .type = VARIABLE_##type_, .home = HOME_##home_, .fallback = (fallback_)
#define DERIVED(name, type, reader) VARIABLE(name, type, DERIVED, NULL), .read = (reader)

/* Nothing here may name the server's host, files or accounts, or count its activity. */
static const struct variable variables[] = {
    { VARIABLE("auto_increment_increment", INTEGER, SERVER, "1") },
    { VARIABLE("auto_increment_offset", INTEGER, SERVER, "1") },
    { VARIABLE("autocommit", BOOLEAN, AUTOCOMMIT, "ON") },
    { VARIABLE("character_set_client", TEXT, CLIENT_CHARSET, DEFAULT_CHARSET) },
    { VARIABLE("character_set_connection", TEXT, CONNECTION_CHARSET, DEFAULT_CHARSET) },
    { DERIVED("character_set_database", TEXT, read_schema_charset) },
    { VARIABLE("character_set_filesystem", TEXT, CONSTANT, "binary") },
    { VARIABLE("character_set_results", TEXT, RESULTS_CHARSET, DEFAULT_CHARSET) },
    { VARIABLE("character_set_server", TEXT, SERVER, DEFAULT_CHARSET) },
    { VARIABLE("character_set_system", TEXT, SERVER, "utf8mb3") },
    { VARIABLE("collation_connection", TEXT, COLLATION, DEFAULT_COLLATION) },
    { DERIVED("collation_database", TEXT, read_schema_collation) },
    { VARIABLE("collation_server", TEXT, SERVER, DEFAULT_COLLATION) },
    { VARIABLE("default_storage_engine", TEXT, SERVER, "InnoDB") },
    { VARIABLE("default_week_format", INTEGER, SETTING, "0"),
      .setting = SETTING_DEFAULT_WEEK_FORMAT, .max = 7 },
    { VARIABLE("div_precision_increment", INTEGER, SETTING, "4"),
      .setting = SETTING_DIV_PRECISION_INCREMENT, .max = 30 },
    { DERIVED("error_count", INTEGER, read_error_count) },
    { VARIABLE("explicit_defaults_for_timestamp", BOOLEAN, SERVER, "ON") },
    { VARIABLE("foreign_key_checks", BOOLEAN, KEPT, "ON"), .kept = KEPT_FOREIGN_KEY_CHECKS },
    { VARIABLE("group_concat_max_len", INTEGER, SETTING, "16777216"),
      .setting = SETTING_GROUP_CONCAT_MAX_LEN, .max = UINT64_MAX },
    { VARIABLE("identity", INTEGER, CONSTANT, "0") },
    { DERIVED("in_transaction", INTEGER, read_in_transaction) },
    { VARIABLE("init_connect", TEXT, CONSTANT, "") },
    { VARIABLE("innodb_read_only", BOOLEAN, SERVER, "OFF") },
    { VARIABLE("interactive_timeout", INTEGER, KEPT, "28800"), .kept = KEPT_INTERACTIVE_TIMEOUT,
      .max = YEAR_IN_SECONDS },
    { VARIABLE("last_insert_id", INTEGER, CONSTANT, "0") },
    { VARIABLE("lc_messages", TEXT, SERVER, "en_US") },
    { VARIABLE("lc_time_names", TEXT, SETTING, "en_US"), .setting = SETTING_LC_TIME_NAMES },
    { VARIABLE("license", TEXT, SERVER, "") },
    { VARIABLE("lower_case_file_system", BOOLEAN, SERVER, "OFF") },
    { VARIABLE("lower_case_table_names", INTEGER, SERVER, "0") },
    { DERIVED("max_allowed_packet", INTEGER, read_max_packet) },
    { DERIVED("max_connections", INTEGER, read_max_connections) },
    { VARIABLE("max_error_count", INTEGER, CONSTANT, "64") },
    { VARIABLE("max_execution_time", INTEGER, TIMEOUT, NULL) },
    { VARIABLE("max_join_size", INTEGER, SETTING, "18446744073709551615"),
      .setting = SETTING_MAX_JOIN_SIZE, .max = UINT64_MAX },
    { VARIABLE("max_statement_time", SECONDS, TIMEOUT, NULL) },
    { VARIABLE("max_user_connections", INTEGER, CONSTANT, "0") },
    { VARIABLE("net_buffer_length", INTEGER, CONSTANT, "16384") },
    { VARIABLE("net_read_timeout", INTEGER, KEPT, "30"), .kept = KEPT_NET_READ_TIMEOUT,
      .max = YEAR_IN_SECONDS },
    { VARIABLE("net_write_timeout", INTEGER, KEPT, "60"), .kept = KEPT_NET_WRITE_TIMEOUT,
      .max = YEAR_IN_SECONDS },
    { VARIABLE("performance_schema", BOOLEAN, CONSTANT, "OFF") },
    { DERIVED("port", INTEGER, read_port) },
    { VARIABLE("protocol_version", INTEGER, CONSTANT, "10") },
    { VARIABLE("query_cache_size", INTEGER, CONSTANT, "0") },
    { VARIABLE("query_cache_type", TEXT, CONSTANT, "OFF") },
    { VARIABLE("read_only", BOOLEAN, CONSTANT, "ON") },
    { VARIABLE("session_track_schema", BOOLEAN, CONSTANT, "OFF") },
    { VARIABLE("session_track_system_variables", TEXT, CONSTANT, "") },
    { VARIABLE("socket", TEXT, CONSTANT, "") },
    { VARIABLE("sql_auto_is_null", BOOLEAN, SERVER, "OFF") },
    { VARIABLE("sql_big_selects", BOOLEAN, SERVER, "ON") },
    { VARIABLE("sql_mode", TEXT, SQL_MODE, "") },
    { VARIABLE("sql_notes", BOOLEAN, SERVER, "ON") },
    { VARIABLE("sql_quote_show_create", BOOLEAN, CONSTANT, "ON") },
    { VARIABLE("sql_safe_updates", BOOLEAN, KEPT, "OFF"), .kept = KEPT_SQL_SAFE_UPDATES },
    { VARIABLE("sql_select_limit", INTEGER, SELECT_LIMIT, "18446744073709551615"),
      .max = UINT64_MAX },
    { VARIABLE("system_time_zone", TEXT, SERVER, "UTC") },
    { VARIABLE("time_zone", TEXT, SETTING, "SYSTEM"), .setting = SETTING_TIME_ZONE },
    { VARIABLE("transaction_isolation", TEXT, ISOLATION, "READ-COMMITTED") },
    { VARIABLE("transaction_read_only", BOOLEAN, ACCESS_MODE, "ON") },
    { VARIABLE("tx_isolation", TEXT, ISOLATION, "READ-COMMITTED") },
    { VARIABLE("tx_read_only", BOOLEAN, ACCESS_MODE, "ON") },
    { VARIABLE("unique_checks", BOOLEAN, KEPT, "ON"), .kept = KEPT_UNIQUE_CHECKS },
    { DERIVED("version", TEXT, read_version) },
    { VARIABLE("version_comment", TEXT, SERVER, "readgate") },
    { VARIABLE("version_compile_machine", TEXT, CONSTANT, "") },
    { VARIABLE("version_compile_os", TEXT, CONSTANT, "") },
    { VARIABLE("wait_timeout", INTEGER, IDLE_TIMEOUT, "31536000"), .max = YEAR_IN_SECONDS },
    { DERIVED("warning_count", INTEGER, read_warning_count) },
};

const struct variable *variables_all(size_t *count)
{
    *count = COUNT_OF(variables);
    return variables;
}

const struct variable *variable_find(struct rg_text name)
{
    for (size_t i = 0; name.len > 0 && i < COUNT_OF(variables); i++) {
        if (variables[i].name[0] == name.data[0] && text_equal(text_of(variables[i].name), name))
            return &variables[i];
    }
    return NULL;
}

static struct rg_text read_timeout(struct session_view *view, const struct variable *variable,
                                   uint64_t asked_ms)
{
    uint64_t ms = view->grant->agent->settings->limits.timeout_ms;

    if (asked_ms != 0 && asked_ms < ms)
        ms = asked_ms;
    if (variable->type == VARIABLE_INTEGER)
        return number(view, ms);
    (void)snprintf(view->scratch, sizeof view->scratch, "%" PRIu64 ".%03u000", ms / 1000,
                   (unsigned)(ms % 1000));
    return text_of(view->scratch);
}

static struct rg_text read_sql_mode(struct session_view *view)
{
    struct buffer names = { 0 };

    sql_mode_append(&names, view->session->sql_mode);
    (void)snprintf(view->scratch, sizeof view->scratch, "%.*s", TEXT_ARGS(buffer_text(&names)));
    buffer_free(&names);
    return text_of(view->scratch);
}

static struct rg_text read_global(struct session_view *view, const struct variable *variable)
{
    const char *on_server = NULL;

    switch (variable->home) {
    case HOME_DERIVED:
        return variable->read(view);
    case HOME_TIMEOUT:
        return read_timeout(view, variable, 0);
    case HOME_SERVER:
    case HOME_SETTING:
    case HOME_CLIENT_CHARSET:
    case HOME_COLLATION:
    case HOME_CONNECTION_CHARSET:
    case HOME_RESULTS_CHARSET:
    case HOME_SQL_MODE:
        on_server = server_variable(view->grant, variable->name);
        break;
    default:
        break;
    }
    return text_of(on_server != NULL ? on_server : variable->fallback);
}

struct rg_text variable_read(struct session_view *view, const struct variable *variable,
                             bool global)
{
    const struct session *session = view->session;
    int32_t kept = session->kept[variable->kept];

    switch (global ? HOME_CONSTANT : variable->home) {
    case HOME_KEPT:
        if (kept < 0)
            break;
        return variable->type == VARIABLE_BOOLEAN ? on_or_off(kept) : number(view, (uint64_t)kept);
    case HOME_SETTING:
        if (session->server_settings.values[variable->setting] == NULL)
            break;
        return state_setting(session, variable->setting);
    case HOME_AUTOCOMMIT:
        return on_or_off(session->status & SERVER_STATUS_AUTOCOMMIT);
    case HOME_CLIENT_CHARSET:
        return text_of(charset_name(session->client_charset));
    case HOME_COLLATION:
        return state_setting(session, SETTING_COLLATION_CONNECTION);
    case HOME_CONNECTION_CHARSET:
        return collation_charset_name(state_setting(session, SETTING_COLLATION_CONNECTION));
    case HOME_IDLE_TIMEOUT:
        if (session->idle_timeout_s == 0)
            break;
        return number(view, session->idle_timeout_s);
    case HOME_RESULTS_CHARSET:
        return text_of(session->results_unconverted ? NULL
                                                    : charset_name(session->results_charset));
    case HOME_SELECT_LIMIT:
        return number(view, session->select_limit);
    case HOME_SQL_MODE:
        return read_sql_mode(view);
    case HOME_TIMEOUT:
        return read_timeout(view, variable, session->timeout_ms);
    default:
        break;
    }
    return read_global(view, variable);
}

static bool give_variable(void *context, struct rg_text name, bool global, struct rg_value *value)
{
    static const enum rg_value_type types[] = {
        [VARIABLE_TEXT] = RG_VALUE_TEXT,
        [VARIABLE_INTEGER] = RG_VALUE_INTEGER,
        [VARIABLE_SECONDS] = RG_VALUE_DECIMAL,
        [VARIABLE_BOOLEAN] = RG_VALUE_INTEGER,
    };
    const struct variable *variable = variable_find(name);

    if (variable == NULL)
        return false;
    value->text = variable_read(context, variable, global);
    value->type = value->text.data != NULL ? types[variable->type] : RG_VALUE_NULL;
    if (variable->type == VARIABLE_BOOLEAN && value->text.data != NULL)
        value->text = text_equal(value->text, TEXT("ON")) ? TEXT("1") : TEXT("0");
    return true;
}

static bool give_user_variable(void *context, struct rg_text name, struct rg_value *value)
{
    const struct session *session = ((const struct session_view *)context)->session;

    if (text_equal(name, TEXT(RUN_ID_VARIABLE)))
        value->text = text_of(session->run_id);
    else if (text_equal(name, TEXT(TOOL_CALL_ID_VARIABLE)))
        value->text = text_of(session->tool_call_id);
    else
        return false;
    value->type = value->text.data != NULL ? RG_VALUE_TEXT : RG_VALUE_NULL;
    return true;
}

void session_view_init(struct session_view *view, const struct session *session,
                       const struct grant *grant)
{
    view->plugin = (struct rg_session){
        .context = view,
        .variable = give_variable,
        .user_variable = give_user_variable,
        .user = session->user,
        .connection_id = session->connection_id,
    };
    view->session = session;
    view->grant = grant;
}
