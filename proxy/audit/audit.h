/* audit.h: recording calls. A record that these functions have accepted survives kill -9. */
#ifndef PROXY_AUDIT_AUDIT_H
#define PROXY_AUDIT_AUDIT_H

#include <readgate/error.h>

#include "proxy/settings/settings.h"
#include "proxy/wire/row.h"

enum {
    INVOCATION_ID_SIZE = 40
};

/* The store holds these numbers. */
enum call_state {
    CALL_REJECTED,
    CALL_RUNNING,
    CALL_SUCCEEDED,
    CALL_FAILED,
    CALL_TIMED_OUT,
    CALL_CANCELLED,
    CALL_INTERRUPTED,
    CALL_STATE_COUNT,
};

/* Borrows all that it points to. */
struct audit_record {
    /* Known at the beginning. */
    struct rg_text run_id;
    struct rg_text tool_call_id;
    struct rg_text agent;
    struct rg_text datasource;
    struct rg_text front;
    struct rg_text client;
    struct rg_text sql;                   /* as sent; empty for a failed login */
    const struct rg_statement *statement; /* NULL if it was refused */
    const struct parameter *parameters;   /* as sent */
    size_t parameter_count;
    int64_t started_at; /* clock_wall */

    /* Set by audit_begin. */
    uint64_t number;

    /* Known at the end. */
    enum call_state state;
    const struct rg_error *error; /* or NULL */
    uint64_t rows;
    uint64_t bytes;
    bool truncated;
    int64_t duration;
    /* With `audit.results`: packets (see packet_read), each a row as it came from the source. */
    const struct row_layout *result_layout; /* or NULL */
    struct rg_text result_rows;
    bool result_cut;
};

struct audit_host {
    size_t worker_count;
    bool verify_store; /* spend up to a second on looking for damage */
    void *context;
    /* On a thread of the store: `readgate cancel` has named this run. */
    void (*run_cancelled)(void *context, const char *run_id);
};

struct audit;

/* Copies `settings`. Replays what a killed process left, and starts the writer. */
struct audit *audit_open(const struct audit_settings *settings, const struct audit_host *host,
                         struct rg_error *error);
/* Writes what is queued. Accepts NULL. */
void audit_close(struct audit *audit);

/* `worker` says whose thread calls; both calls for a record come from one worker, and every
 * accepted beginning gets an end. False, with RG_AUDIT_UNAVAILABLE, if the record was not taken. */
MUST_CHECK bool audit_begin(struct audit *audit, size_t worker, struct audit_record *record,
                            struct rg_error *error);
MUST_CHECK bool audit_end(struct audit *audit, size_t worker, const struct audit_record *record,
                          struct rg_error *error);

void audit_invocation_id(const struct audit *audit, uint64_t number, char id[INVOCATION_ID_SIZE]);
const char *call_state_name(enum call_state state);
/* CALL_STATE_COUNT if no state has this name. */
enum call_state call_state_of(struct rg_text name);
/* "EVIDENCE", "PARTIAL_EVIDENCE", "NO_EVIDENCE" or "ERROR". */
const char *evidence_status(bool failed, bool truncated, uint64_t rows);

/* From any thread. */
bool audit_is_available(struct audit *audit);
/* How many calls wait for the writer. */
uint64_t audit_backlog(struct audit *audit);
/* False, with RG_CANCELLED, for a run that has been cancelled. Close to free for other runs. */
MUST_CHECK bool audit_check_run(struct audit *audit, struct rg_text run_id, struct rg_error *error);
/* The file in which the processes that share this store count budgets. */
const char *audit_ledger_path(const struct audit *audit);

#endif
