#include "proxy/session/transaction.h"

#include "proxy/session/state.h"

enum {
    MAX_SAVEPOINT_BYTES = 64 * 1024, /* of all their names */
};

/* Where its name starts in session->savepoints, or NULL. */
static char *find_savepoint(const struct session *session, struct rg_text name)
{
    const struct buffer *savepoints = &session->savepoints;

    for (size_t at = 0; at < savepoints->len; at += strlen(savepoints->data + at) + 1) {
        if (text_equal_ignoring_case(text_of(savepoints->data + at), name))
            return savepoints->data + at;
    }
    return NULL;
}

static bool add_savepoint(struct session *session, struct rg_text name, struct rg_error *error)
{
    struct buffer *savepoints = &session->savepoints;

    /* Outside a transaction it is gone with its statement. */
    if ((session->status & SERVER_STATUS_AUTOCOMMIT) && !(session->status & SERVER_STATUS_IN_TRANS))
        return true;

    char *old = find_savepoint(session, name);
    if (old != NULL) {
        savepoints->len -= name.len + 1;
        memmove(old, old + name.len + 1, savepoints->len - (size_t)(old - savepoints->data));
    }
    if (savepoints->len + name.len >= MAX_SAVEPOINT_BYTES)
        return error_set(error, RG_TOO_COMPLEX, "the transaction has too many savepoints");
    if (buffer_reserve(savepoints, name.len + 1) == NULL)
        return error_out_of_memory(error);
    buffer_append_text(savepoints, name);
    buffer_append_byte(savepoints, '\0');
    return true;
}

/* Forgets the savepoints after this one, and this one too unless it is kept. */
static bool return_to_savepoint(struct session *session, struct rg_text name, bool keep,
                                struct rg_error *error)
{
    const char *found = find_savepoint(session, name);

    if (found == NULL) {
        error_set(error, RG_INVALID_QUERY, "SAVEPOINT %.*s does not exist", TEXT_ARGS(name));
        error_set_number(error, 1305, "42000");
        return false;
    }
    session->savepoints.len = (size_t)(found - session->savepoints.data);
    session->savepoints.len += keep ? name.len + 1 : 0;
    return true;
}

bool transaction_step(struct session *session, const struct rg_session_action *action,
                      struct rg_error *error)
{
    if (action->step == RG_SAVEPOINT)
        return add_savepoint(session, action->name, error);
    if (action->step == RG_ROLLBACK_TO_SAVEPOINT || action->step == RG_RELEASE_SAVEPOINT)
        return return_to_savepoint(session, action->name, action->step != RG_RELEASE_SAVEPOINT,
                                   error);

    state_end_transaction(session);
    if (action->step == RG_BEGIN || action->chain)
        session->status |= SERVER_STATUS_IN_TRANS;
    return true;
}
