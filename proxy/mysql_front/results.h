/* results.h: starts a client's calls, and turns what they yield into the answer to its command. */
#ifndef PROXY_MYSQL_FRONT_RESULTS_H
#define PROXY_MYSQL_FRONT_RESULTS_H

#include "proxy/call/call.h"

struct client;

/* The state of the answer under way. */
struct result {
    const struct row_layout *layout; /* NULL until the statement has columns */
    struct statement *cursor;        /* that gathers the rows */
    size_t last_row_at;
    uint8_t last_row_sequence;
    bool paused;
};

/* Streams OK packets and result sets. */
void results_run(struct client *client, const struct call_request *request);
/* Gathers the rows in the statement's cursor, and answers with the columns. */
void results_open_cursor(struct client *client, struct statement *statement,
                         const struct call_request *request);
void results_prepare(struct client *client, struct rg_text sql);
/* Answers COM_FIELD_LIST with the columns of `sql`. */
void results_list_fields(struct client *client, struct rg_text sql);
/* Ends a login with the outcome of `sql`. */
void results_finish_login(struct client *client, struct rg_text sql);

/* The client has read all that was sent. */
void results_resume(struct client *client);

#endif
