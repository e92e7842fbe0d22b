/* server_view.h: what a view of the server's may do on rows that it, or a rule, leaves out. */
#ifndef PLUGIN_COMPILER_SERVER_VIEW_H
#define PLUGIN_COMPILER_SERVER_VIEW_H

#include "plugin/compiler/trusted.h"

/* Completes the guard of a view that is granted as a table, once its columns are known. */
void guard_server_view(struct compiler *compiler, struct grant *grant);

/* Adds to the guard of a bound filter or curated view what the views that it reads may do. Refuses
 * it if a value could be cut in a row that it then drops. */
MUST_CHECK bool inherit_from_views(struct trusted_sql *sql, struct query *query,
                                   struct guard *guard);

#endif
