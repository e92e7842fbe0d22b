/* exchange.h: the commands that a job takes on one connection, and the server's replies to them.
 * It does no I/O: bytes come in through exchange_feed and go out through `output`. */
#ifndef PROXY_SOURCE_MYSQL_EXCHANGE_H
#define PROXY_SOURCE_MYSQL_EXCHANGE_H

#include "common/arena.h"
#include "proxy/source/mysql/applied.h"
#include "proxy/source/mysql/handles.h"
#include "proxy/source/mysql/shortener.h"

/* exchange_feed never leaves more than this for the next call. */
enum {
    EXCHANGE_MAX_UNREAD = 64 * 1024
};

enum progress {
    PROGRESS_WAITING,
    PROGRESS_FINISHED, /* take the report */
    PROGRESS_BROKEN,   /* the connection is of no further use */
};

enum awaited {
    AWAIT_NOTHING,
    AWAIT_SET_REPLY,
    AWAIT_PREPARE_REPLY,
    AWAIT_PARAMETER_DEFINITIONS,
    AWAIT_COLUMN_COUNT,
    AWAIT_COLUMN_DEFINITIONS,
    AWAIT_ROWS,
    AWAIT_REST_OF_LONG_ROW,
};

enum purpose {
    FOR_PREPARE,
    FOR_RESULT,
    FOR_WARNINGS,
};

struct exchange {
    struct buffer output;
    struct job *job; /* NULL between jobs */
    bool stopped;    /* the job wants nothing more */
    bool delivered;  /* the job has been given columns, so it cannot start again elsewhere */

    bool mariadb;
    uint64_t max_packet;
    struct applied applied;
    struct handles handles;

    enum awaited awaited;
    enum purpose purpose;
    struct handle *handle; /* that is being prepared or run, if it is to be kept */
    size_t column_count;
    struct buffer definitions; /* unless `handle` has them */
    struct buffer columns;     /* of struct column */
    struct shortener shortener;

    bool failed;
    struct rg_error error;
    struct arena arena; /* for the warnings */
    struct warning *warnings;
    size_t warning_count;
    size_t reported_warning_count;
};

/* How a job went. It stays valid while the exchange goes on to the next job. */
struct report {
    struct job_outcome outcome;
    struct rg_error error;
    struct arena arena; /* free it afterwards */
};

void exchange_init(struct exchange *exchange, bool mariadb, uint64_t max_packet);
void exchange_clear(struct exchange *exchange);

/* After PROGRESS_BROKEN: whether the cause is our own lack of memory, and not the server. */
bool exchange_is_starved(const struct exchange *exchange);

enum progress exchange_begin(struct exchange *exchange, struct job *job);
/* Takes whole packets from `input` and calls the job's `columns` and `row`. */
enum progress exchange_feed(struct exchange *exchange, struct reader *input);
/* After PROGRESS_FINISHED. */
void exchange_end(struct exchange *exchange, struct report *report);

#endif
