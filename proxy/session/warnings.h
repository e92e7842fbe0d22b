/* warnings.h: what SHOW WARNINGS lists. */
#ifndef PROXY_SESSION_WARNINGS_H
#define PROXY_SESSION_WARNINGS_H

#include "proxy/session/session.h"

enum {
    MAX_LISTED_WARNINGS = 64,
};

void warnings_add(struct session *session, const struct warning *warning);
/* Start `reader` on the text of session->warnings. False at the end. */
bool warnings_next(struct reader *reader, struct warning *warning);
bool warning_is_error(const struct warning *warning);

#endif
