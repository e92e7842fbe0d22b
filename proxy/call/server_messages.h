/* server_messages.h: what an agent is told of a server's errors and warnings. */
#ifndef PROXY_CALL_SERVER_MESSAGES_H
#define PROXY_CALL_SERVER_MESSAGES_H

#include <readgate/statement.h>

#include "proxy/source/source.h"
#include "proxy/wire/charset.h"

/* Words a source's error for the agent. Of a guarded statement's, only the number is kept. */
void word_server_error(struct rg_error *worded, const struct rg_error *error, bool guarded,
                       enum charset charset);

/* Whether the error shows that the catalog is out of date. */
bool shows_schema_change(const struct rg_error *error);

/* Whether the warnings show that the server cut something, or could be hiding it. Says what. */
bool server_cut_result(const struct job_outcome *outcome, const struct rg_statement *statement,
                       struct rg_error *overflow);

#endif
