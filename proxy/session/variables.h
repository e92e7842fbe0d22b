/* variables.h: the system variables that a client may read. All others are unknown. */
#ifndef PROXY_SESSION_VARIABLES_H
#define PROXY_SESSION_VARIABLES_H

#include "proxy/session/session.h"

#define RUN_ID_VARIABLE "readgate_run_id"
#define TOOL_CALL_ID_VARIABLE "readgate_tool_call_id"

enum variable_type {
    VARIABLE_TEXT,
    VARIABLE_INTEGER,
    VARIABLE_SECONDS, /* with a fraction */
    VARIABLE_BOOLEAN,
};

/* Where a value lives, which decides how it is read and how it is set. */
enum variable_home {
    /* These three can be set only to the value that they have. */
    HOME_CONSTANT,
    HOME_SERVER,  /* the server's global value */
    HOME_DERIVED, /* `read` works it out */

    HOME_KEPT,
    HOME_SETTING, /* a server setting that needs no rule of its own */
    HOME_ACCESS_MODE,
    HOME_AUTOCOMMIT,
    HOME_CLIENT_CHARSET,
    HOME_COLLATION,
    HOME_CONNECTION_CHARSET,
    HOME_IDLE_TIMEOUT,
    HOME_ISOLATION,
    HOME_RESULTS_CHARSET,
    HOME_SELECT_LIMIT,
    HOME_SQL_MODE,
    HOME_TIMEOUT,
};

struct variable {
    const char *name;
    const char *fallback; /* the value of a constant, or the default if the server gives none */
    enum variable_type type;
    enum variable_home home;
    enum kept_variable kept;     /* HOME_KEPT */
    enum server_setting setting; /* HOME_SETTING */
    uint64_t max;                /* of an integer that can be set */
    struct rg_text (*read)(struct session_view *view);
};

/* Sorted by name. */
const struct variable *variables_all(size_t *count);
/* `name` is in lower case. NULL if there is none. */
const struct variable *variable_find(struct rg_text name);

/* As SHOW VARIABLES has it, but absent for NULL. Valid until the view is used again. */
struct rg_text variable_read(struct session_view *view, const struct variable *variable,
                             bool global);

#endif
