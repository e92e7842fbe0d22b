#include "proxy/session/state.h"

#include <stdlib.h>

#include "proxy/session/sql_mode.h"

const char *server_variable(const struct grant *grant, const char *name)
{
    const struct rg_catalog *catalog = grant_catalog(grant);

    for (size_t i = 0; i < catalog->variable_count; i++) {
        const struct rg_variable *variable = &catalog->variables[i];

        if (variable->name[0] == name[0] && strcmp(variable->name, name) == 0)
            return variable->value;
    }
    return NULL;
}

bool state_set_string(const char **field, struct rg_text text)
{
    char *copy = NULL;

    if (text.data != NULL) {
        copy = strndup(text.data, text.len);
        if (copy == NULL)
            return false;
    }
    free((char *)*field);
    *field = copy;
    return true;
}

bool state_set_quoted(struct session *session, enum server_setting setting, struct rg_text word)
{
    struct buffer literal = { 0 };

    buffer_append_quoted(&literal, word, '\'');
    bool done = !literal.failed &&
                state_set_string(&session->server_settings.values[setting], buffer_text(&literal));
    buffer_free(&literal);
    return done;
}

struct rg_text state_setting(const struct session *session, enum server_setting setting)
{
    struct rg_text literal = text_of(session->server_settings.values[setting]);

    if (literal.len >= 2 && literal.data[0] == '\'')
        return (struct rg_text){ literal.data + 1, literal.len - 2 };
    return literal;
}

static const unsigned charset_modes[] = {
    [CHARSET_UTF8MB3] = RG_MODE_FROM_UTF8MB3,
    [CHARSET_LATIN1] = RG_MODE_FROM_LATIN1,
    [CHARSET_ASCII] = RG_MODE_FROM_ASCII,
    [CHARSET_BINARY] = 0,
};

bool state_set_sql_mode(struct session *session, uint64_t mode)
{
    struct buffer names = { 0 };

    sql_mode_append(&names, sql_mode_for_server(mode));
    bool done = !names.failed && state_set_quoted(session, SETTING_SQL_MODE, buffer_text(&names));
    buffer_free(&names);
    if (!done)
        return false;

    session->sql_mode = mode;
    session->modes = (unsigned)(mode & SQL_MODE_LEXICAL);
    session->modes |= charset_modes[session->client_charset];
    if (mode & RG_MODE_NO_BACKSLASH_ESCAPES) {
        session->status |= SERVER_STATUS_NO_BACKSLASH_ESCAPES;
    } else {
        session->status &= (uint16_t)~SERVER_STATUS_NO_BACKSLASH_ESCAPES;
        session->modes |= session->origin.modes & RG_MODE_MYSQL_STRINGS;
    }
    return true;
}

bool state_set_default_sql_mode(struct session *session, const struct grant *grant)
{
    struct rg_text names = text_of(server_variable(grant, "sql_mode"));
    struct rg_text refused;
    uint64_t mode = sql_mode_parse(names, grant_flavor(grant), &refused);

    return state_set_sql_mode(session, mode) && state_set_string(&session->refused_mode, refused);
}

void state_end_transaction(struct session *session)
{
    session->status &= (uint16_t)~SERVER_STATUS_IN_TRANS;
    buffer_free(&session->savepoints);
}
