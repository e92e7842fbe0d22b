#include "proxy/session/assign.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/utf8.h"
#include "proxy/session/collation.h"
#include "proxy/session/sql_mode.h"
#include "proxy/session/state.h"
#include "proxy/session/variables.h"
#include "proxy/session/warnings.h"

enum {
    MAX_WORD_BYTES = 64,
    MAX_QUOTED_BYTES = 100, /* of a value in a message */
    MIN_GROUP_CONCAT_BYTES = 1024,
    MAX_GROUP_CONCAT_BYTES = 16 * 1024 * 1024,
};

/* One assignment to a system variable. */
struct change {
    struct session *session;
    const struct grant *grant;
    const struct variable *variable;
    struct rg_value value; /* for DEFAULT, its text is the global value */
    struct session_view view;
    struct session_reply *reply;
    struct rg_error *error;
};

static bool is_default(const struct change *change)
{
    return change->value.type == RG_VALUE_DEFAULT;
}

static bool is_word(const struct change *change, const char *word)
{
    return change->value.type != RG_VALUE_NULL &&
           text_equal_ignoring_case(change->value.text, text_of(word));
}

static bool refuse(const struct change *change, const char *hint)
{
    struct rg_text value = change->value.type == RG_VALUE_NULL ? TEXT("NULL") : change->value.text;

    error_set(change->error, RG_BAD_SETTING, "Variable '%s' can't be set to the value of '%.*s'",
              change->variable->name, TEXT_ARGS(utf8_cut(value, MAX_QUOTED_BYTES)));
    error_set_hint(change->error, "%s", hint);
    return false;
}

static bool refuse_as(const struct change *change, uint16_t number, const char *sqlstate,
                      const char *hint)
{
    refuse(change, hint);
    error_set_number(change->error, number, sqlstate);
    return false;
}

static bool allocated(const struct change *change, bool done)
{
    return done || error_out_of_memory(change->error);
}

/* The servers too take a value that is out of range as the nearest one, with this warning. */
static void warn_of_limit(const struct change *change, uint64_t limit)
{
    char message[MAX_SETTING_BYTES];

    (void)snprintf(message, sizeof message, "%s was held to its limit of %" PRIu64 "%s",
                   change->variable->name, limit,
                   change->variable->home == HOME_TIMEOUT ? " ms" : "");
    warnings_add(change->session, &(struct warning){ TEXT("Warning"), text_of(message), 1292 });
}

static bool get_boolean(const struct change *change, bool *on)
{
    *on = is_word(change, "1") || is_word(change, "ON") || is_word(change, "TRUE");
    return *on || is_word(change, "0") || is_word(change, "OFF") || is_word(change, "FALSE") ||
           refuse(change, "it takes ON or OFF");
}

static bool get_integer(const struct change *change, uint64_t *number)
{
    char hint[MAX_SETTING_BYTES];

    if (text_to_uint(change->value.text, number) && *number <= change->variable->max)
        return true;
    (void)snprintf(hint, sizeof hint, "it takes a whole number from 0 to %" PRIu64,
                   change->variable->max);
    return refuse(change, hint);
}

static bool get_charset(const struct change *change, enum charset *charset)
{
    return charset_by_name(change->value.text, charset) ||
           refuse_as(change, 1115, "42000", "use utf8mb4, utf8mb3, latin1, ascii or binary");
}

static bool set_fixed(struct change *change)
{
    struct rg_text current = variable_read(&change->view, change->variable, false);
    struct rg_text asked = change->value.text;
    bool on;

    if (change->variable->type == VARIABLE_BOOLEAN) {
        if (!get_boolean(change, &on))
            return false;
        asked = on ? TEXT("ON") : TEXT("OFF");
    }
    if (asked.data != NULL && text_equal_ignoring_case(asked, current))
        return true;
    return refuse(change, "it cannot be changed through the gateway");
}

static bool set_kept(struct change *change)
{
    uint64_t number = 0;
    bool on = false;

    if (change->variable->type == VARIABLE_BOOLEAN ? !get_boolean(change, &on)
                                                   : !get_integer(change, &number))
        return false;
    change->session->kept[change->variable->kept] = on ? 1 : (int32_t)number;
    return true;
}

/* The most that a client gets of a setting that is a limit. */
static uint64_t setting_ceiling(struct change *change)
{
    uint64_t global;

    if (!text_to_uint(variable_read(&change->view, change->variable, true), &global))
        return UINT64_MAX;
    if (change->variable->setting == SETTING_GROUP_CONCAT_MAX_LEN)
        return global > MAX_GROUP_CONCAT_BYTES ? global : MAX_GROUP_CONCAT_BYTES;
    return change->variable->setting == SETTING_MAX_JOIN_SIZE ? global : UINT64_MAX;
}

static bool set_integer_setting(struct change *change)
{
    const char **setting = &change->session->server_settings.values[change->variable->setting];
    uint64_t ceiling = setting_ceiling(change);
    char digits[MAX_WORD_BYTES];
    uint64_t number;

    if (!get_integer(change, &number))
        return false;
    if (change->variable->setting == SETTING_GROUP_CONCAT_MAX_LEN &&
        number < MIN_GROUP_CONCAT_BYTES)
        return refuse(change, "a value that GROUP_CONCAT cuts is an error here; use LEFT()");
    if (number > ceiling) {
        warn_of_limit(change, ceiling);
        number = ceiling;
    }
    (void)snprintf(digits, sizeof digits, "%" PRIu64, number);
    return allocated(change, state_set_string(setting, text_of(digits)));
}

/* Writes an offset such as +5:30 as the servers show it, if all of them take it. */
static bool normalize_offset(struct rg_text zone, char offset[MAX_WORD_BYTES])
{
    const char *colon = memchr(zone.data, ':', zone.len);
    uint64_t hours;
    uint64_t minutes;

    if (colon == NULL || (zone.data[0] != '+' && zone.data[0] != '-'))
        return false;

    size_t split = (size_t)(colon - zone.data);
    if (!text_to_uint((struct rg_text){ zone.data + 1, split - 1 }, &hours) || hours > 12 ||
        !text_to_uint((struct rg_text){ colon + 1, zone.len - split - 1 }, &minutes) ||
        minutes > 59)
        return false;
    return snprintf(offset, MAX_WORD_BYTES, "%c%02u:%02u", hours + minutes > 0 ? zone.data[0] : '+',
                    (unsigned)hours, (unsigned)minutes) > 0;
}

static bool could_name_zone_or_locale(struct rg_text word)
{
    for (size_t i = 0; i < word.len; i++) {
        char c = ascii_lower(word.data[i]);

        if ((c < 'a' || c > 'z') && (c < '0' || c > '9') && (c == '\0' || !strchr("_/+-:", c)))
            return false;
    }
    return word.len > 0 && word.len < MAX_WORD_BYTES;
}

/* A time zone or a locale. Only the server knows which names it has. */
static bool set_word_setting(struct change *change)
{
    struct rg_text word = change->value.text;
    char offset[MAX_WORD_BYTES];

    if (change->value.type != RG_VALUE_TEXT || !could_name_zone_or_locale(word))
        return refuse(change, "it takes a name");
    if (change->variable->setting == SETTING_TIME_ZONE && normalize_offset(word, offset))
        word = text_of(offset);
    else if (grant_flavor(change->grant) != RG_SQLITE)
        change->reply->needs_server_check = true;
    return allocated(change, state_set_quoted(change->session, change->variable->setting, word));
}

/* SQLite has none of these settings. It works in UTC, and stops neither a join nor a long value. */
static bool sqlite_honours(const struct change *change)
{
    if (change->variable->setting == SETTING_TIME_ZONE &&
        (is_word(change, "UTC") || is_word(change, "+00:00") || is_word(change, "+0:00")))
        return true;
    return change->variable->setting == SETTING_MAX_JOIN_SIZE ||
           change->variable->setting == SETTING_GROUP_CONCAT_MAX_LEN ||
           is_word(change, change->variable->fallback);
}

static bool set_setting(struct change *change)
{
    const char **setting = &change->session->server_settings.values[change->variable->setting];

    if (is_default(change))
        return allocated(change, state_set_string(setting, text_of(NULL)));
    if (grant_flavor(change->grant) == RG_SQLITE && !sqlite_honours(change))
        return refuse(change, "SQLite has no such setting");
    if (change->variable->type == VARIABLE_INTEGER)
        return set_integer_setting(change);
    return set_word_setting(change);
}

/* Tools ask for READ WRITE to undo their own READ ONLY, and fail if that is refused. */
static bool set_access_mode(struct change *change)
{
    bool read_only;

    return get_boolean(change, &read_only);
}

static bool set_autocommit(struct change *change)
{
    struct session *session = change->session;
    bool on;

    if (!get_boolean(change, &on))
        return false;
    if (on && !(session->status & SERVER_STATUS_AUTOCOMMIT))
        state_end_transaction(session);
    session->status &= (uint16_t)~SERVER_STATUS_AUTOCOMMIT;
    session->status |= on ? SERVER_STATUS_AUTOCOMMIT : 0;
    return true;
}

static bool set_client_charset(struct change *change)
{
    struct session *session = change->session;

    change->reply->sets_charset = true;
    return get_charset(change, &session->client_charset) &&
           allocated(change, state_set_sql_mode(session, session->sql_mode));
}

static bool choose_collation(struct change *change, const char *name)
{
    change->session->chose_collation = true;
    return allocated(
        change, state_set_quoted(change->session, SETTING_COLLATION_CONNECTION, text_of(name)));
}

/* Drivers name a collation as they set their character set, and fail if that is refused. */
static bool keep_sqlite_collation(struct change *change, struct rg_text asked)
{
    static const char reason[] = "SQLite compares text exactly; write COLLATE NOCASE in the query";
    enum charset charset;

    if (!charset_by_name(collation_charset_name(asked), &charset) ||
        !(is_default(change) || (change->reply->sets_charset && collation_is_usual(asked))))
        return refuse(change, reason);
    if (!is_default(change))
        warnings_add(change->session, &(struct warning){ TEXT("Warning"), text_of(reason), 1235 });
    return choose_collation(change, collation_default(change->grant, charset).name);
}

static bool set_collation(struct change *change)
{
    char name[MAX_COLLATION_NAME];
    unsigned id;

    if (!collation_find(change->grant, change->value.text, name, &id))
        return refuse_as(change, 1273, "HY000",
                         "use one of the server's for utf8mb4, utf8mb3, latin1, ascii or binary");
    if (grant_flavor(change->grant) == RG_SQLITE && !collation_is_exact(text_of(name)))
        return keep_sqlite_collation(change, text_of(name));
    return choose_collation(change, name);
}

static bool set_connection_charset(struct change *change)
{
    enum charset charset;

    return get_charset(change, &charset) &&
           choose_collation(change, collation_default(change->grant, charset).name);
}

static bool set_results_charset(struct change *change)
{
    struct session *session = change->session;
    const char **setting = &session->server_settings.values[SETTING_CHARACTER_SET_RESULTS];
    char collation[MAX_COLLATION_NAME];
    unsigned id = 0;

    session->results_unconverted = change->value.type == RG_VALUE_NULL;
    if (session->results_unconverted) {
        session->results_charset = CHARSET_BINARY;
        session->results_collation = 0;
        return allocated(change, state_set_string(setting, TEXT("NULL")));
    }
    /* SET NAMES ... COLLATE gives a collation, which then marks the columns of results. */
    bool collated = collation_find(change->grant, change->value.text, collation, &id);
    if (collated)
        change->value.text = collation_charset_name(change->value.text);
    if (!get_charset(change, &session->results_charset))
        return false;
    if (!collated)
        id = collation_default(change->grant, session->results_charset).id;
    session->results_collation = collation_mark(id);
    return allocated(change, state_set_quoted(session, SETTING_CHARACTER_SET_RESULTS,
                                              text_of(charset_name(session->results_charset))));
}

static bool set_idle_timeout(struct change *change)
{
    uint64_t seconds;

    if (!get_integer(change, &seconds))
        return false;
    change->session->idle_timeout_s = seconds > 0 ? seconds : 1;
    return true;
}

static bool set_isolation(struct change *change)
{
    if (is_word(change, "READ-COMMITTED") || is_word(change, "READ-UNCOMMITTED"))
        return true;
    return refuse(change, "each statement reads its own snapshot, which is READ-COMMITTED");
}

static bool set_select_limit(struct change *change)
{
    return get_integer(change, &change->session->select_limit);
}

static bool set_sql_mode(struct change *change)
{
    struct session *session = change->session;
    struct rg_text refused;

    if (change->value.type == RG_VALUE_NULL)
        return refuse(change, "it takes a list of modes");

    struct rg_text names = is_word(change, "0") ? TEXT("") : change->value.text;
    uint64_t mode = sql_mode_parse(names, grant_flavor(change->grant), &refused);
    if (refused.data != NULL) {
        change->value.text = refused;
        return refuse(change, "this mode is unknown, or the gateway cannot follow it");
    }
    session->chose_sql_mode = true;
    return allocated(change, state_set_sql_mode(session, mode) &&
                                 state_set_string(&session->refused_mode, text_of(NULL)));
}

/* Seconds with a fraction, rounded up to milliseconds. */
static bool seconds_to_ms(struct rg_text text, uint64_t *ms)
{
    const char *point = text.len > 0 ? memchr(text.data, '.', text.len) : NULL;
    size_t whole_len = point != NULL ? (size_t)(point - text.data) : text.len;
    uint64_t seconds = 0;
    uint64_t step = 100;
    bool finer = false;

    if ((whole_len > 0 || point == NULL) &&
        (!text_to_uint((struct rg_text){ text.data, whole_len }, &seconds) || seconds > UINT32_MAX))
        return false;
    *ms = seconds * 1000;
    for (size_t i = whole_len + 1; i < text.len; i++, step /= 10) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        *ms += step * (uint64_t)(text.data[i] - '0');
        finer |= step == 0 && text.data[i] != '0';
    }
    *ms += finer;
    return true;
}

static bool set_timeout(struct change *change)
{
    uint64_t ms;

    if (change->variable->type == VARIABLE_SECONDS ? !seconds_to_ms(change->value.text, &ms)
                                                   : !text_to_uint(change->value.text, &ms))
        return refuse(change, "it takes a number that is not negative");

    uint64_t limit = change->grant->agent->settings->limits.timeout_ms;
    if (ms > limit)
        warn_of_limit(change, limit);
    change->session->timeout_ms = is_default(change) ? 0 : ms;
    return true;
}

static bool (*const setters[])(struct change *change) = {
    [HOME_CONSTANT] = set_fixed,
    [HOME_SERVER] = set_fixed,
    [HOME_DERIVED] = set_fixed,
    [HOME_KEPT] = set_kept,
    [HOME_SETTING] = set_setting,
    [HOME_ACCESS_MODE] = set_access_mode,
    [HOME_AUTOCOMMIT] = set_autocommit,
    [HOME_CLIENT_CHARSET] = set_client_charset,
    [HOME_COLLATION] = set_collation,
    [HOME_CONNECTION_CHARSET] = set_connection_charset,
    [HOME_IDLE_TIMEOUT] = set_idle_timeout,
    [HOME_ISOLATION] = set_isolation,
    [HOME_RESULTS_CHARSET] = set_results_charset,
    [HOME_SELECT_LIMIT] = set_select_limit,
    [HOME_SQL_MODE] = set_sql_mode,
    [HOME_TIMEOUT] = set_timeout,
};

static bool assign_user_variable(struct session *session, const struct rg_assignment *assignment,
                                 struct rg_error *error)
{
    struct rg_text name = assignment->name;
    struct rg_text id = assignment->value.text;
    const char **field;

    if (text_equal(name, TEXT(RUN_ID_VARIABLE))) {
        field = &session->run_id;
    } else if (text_equal(name, TEXT(TOOL_CALL_ID_VARIABLE))) {
        field = &session->tool_call_id;
    } else {
        error_set(error, RG_NOT_SUPPORTED, "the user variable @%.*s is not supported",
                  TEXT_ARGS(name));
        error_set_hint(error, "write the value into the query, or pass it as a parameter");
        return false;
    }
    if (id.len == 0)
        id.data = NULL;
    else if (id.len > MAX_RUN_ID_BYTES || memchr(id.data, '\0', id.len) || !utf8_is_valid(id))
        return error_set(error, RG_BAD_SETTING, "@%.*s takes text of at most %d bytes, without NUL",
                         TEXT_ARGS(name), MAX_RUN_ID_BYTES);
    return state_set_string(field, id) || error_out_of_memory(error);
}

bool session_assign(struct session *session, const struct grant *grant,
                    const struct rg_assignment *assignment, struct session_reply *reply,
                    struct rg_error *error)
{
    if (assignment->scope == RG_SCOPE_USER)
        return assign_user_variable(session, assignment, error);

    struct change change = {
        .session = session,
        .grant = grant,
        .variable = variable_find(assignment->name),
        .value = assignment->value,
        .reply = reply,
        .error = error,
    };
    if (change.variable == NULL) {
        error_set(error, RG_BAD_SETTING, "Unknown system variable '%.*s'",
                  TEXT_ARGS(assignment->name));
        error_set_number(error, 1193, "HY000");
        error_set_hint(error, "SHOW VARIABLES lists those that the gateway has");
        return false;
    }
    struct session_view defaults;
    session_view_init(&defaults, session, grant);
    session_view_init(&change.view, session, grant);
    if (is_default(&change))
        change.value.text = variable_read(&defaults, change.variable, true);
    return setters[change.variable->home](&change);
}
