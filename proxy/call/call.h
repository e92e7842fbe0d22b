/* call.h: the one path that every front's statements take: admit, check, run, cap, record.
 * Use it only on the worker's thread. */
#ifndef PROXY_CALL_CALL_H
#define PROXY_CALL_CALL_H

#include "proxy/audit/audit.h"
#include "proxy/call/worker.h"
#include "proxy/session/session.h"

struct call;
struct prepared;

enum {
    METADATA_MAX_BYTES = 16 * 1024 * 1024
};

/* All of it is copied. */
struct call_request {
    struct rg_text sql;        /* UTF-8 */
    struct prepared *prepared; /* in place of `sql` */
    const struct parameter *parameters;
    size_t parameter_count;
    enum row_format format; /* ROW_BINARY if there are parameters */
    uint64_t max_rows;      /* lowers the agent's cap; 0 leaves it */
    struct rg_text run_id;  /* if absent, the session's, or else its connection */
    struct rg_text tool_call_id;
    bool allow_multiple;
    bool queries_only; /* refuse SET, USE, KILL and transaction control */
    bool truncate;     /* whatever `on_overflow` says, since this front always tells of a cut */
    bool is_lookup;    /* the front answers it, in `look_up`; `sql` only describes it */
};

struct call_outcome {
    const struct rg_error *error; /* NULL on success; may follow columns and rows */
    const char *truncation;       /* NULL, or a sentence that says what cut the result */
    uint64_t rows;
    uint64_t audit_number;     /* for audit_invocation_id; 0 if it was no call */
    bool more;                 /* the request's next statement follows */
    struct prepared *prepared; /* from call_prepare; the front frees it */
};

/* What a front has answered from a role's visible catalog. */
struct lookup {
    uint64_t rows;
    uint64_t bytes;
    const char *truncation; /* NULL, or a sentence that says what is left out */
};

/* Embed one in whatever stands for the client or its request. */
struct caller {
    const struct caller_ops *ops;
    struct call *call; /* NULL unless a call is under way */
};

/* Any of these may be called before call_start returns. Only `idle` and the last `end` may call
 * back into the call path or free the caller. */
struct caller_ops {
    /* Starts a result; a statement without one goes straight to `end`. `layout` stays valid until
     * `end` returns. Returns how many bytes of the reply count against the cap beside the rows. */
    size_t (*columns)(struct caller *caller, const struct row_layout *layout);
    /* Returns the size of the row as it will be sent. If that is over `room`, or `row_undo`
     * follows, the row is not part of the result. */
    size_t (*row)(struct caller *caller, const struct row *row, size_t room);
    /* Sends rows that fit and need no change. NULL for a front that takes them only one by one. */
    void (*rows)(struct caller *caller, const struct row_run *run);
    /* Takes back the row that was just added. */
    void (*row_undo)(struct caller *caller);
    /* No more rows are at hand, so send what there is. False pauses the call until call_resume.
     * NULL for a front that gathers the whole result. */
    bool (*idle)(struct caller *caller);
    /* The statement is over and recorded. Unless `more` is set, `caller->call` is NULL by now. */
    void (*end)(struct caller *caller, const struct call_outcome *outcome);
    /* Carries out KILL, or returns false with `error`. NULL on a front without connections. */
    bool (*kill)(struct caller *caller, uint64_t connection_id, bool query_only,
                 struct rg_error *error);
    /* Answers a request that `is_lookup`, once the catalog is known, or returns false with `error`.
     */
    bool (*look_up)(struct caller *caller, const struct grant *grant, struct lookup *lookup,
                    struct rg_error *error);
};

/* `session` must live until the last `end` or call_abandon. Calls may share a session if all are
 * `queries_only`. */
void call_start(struct worker *worker, struct caller *caller, struct session *session,
                const struct call_request *request);
/* Checks one statement and gives its columns, if it has any, without running it. */
void call_prepare(struct worker *worker, struct caller *caller, struct session *session,
                  struct rg_text sql);
void call_record_failed_login(struct worker *worker, const char *front, const char *client,
                              struct rg_text agent, const struct rg_error *reason);

/* These three do nothing if no call is under way. */
void call_resume(struct caller *caller);
/* Stops the call; `end` gets RG_CANCELLED before this returns. */
void call_cancel(struct caller *caller);
/* Stops the call of a client that has gone. None of `ops` is called again. */
void call_abandon(struct caller *caller);

size_t prepared_placeholder_count(const struct prepared *prepared);
/* The bytes that it holds. */
size_t prepared_size(const struct prepared *prepared);
/* Equal under two accesses only if the statement may see the same under both. 0 if it is refused.
 */
uint64_t prepared_fingerprint(struct worker *worker, struct session *session,
                              struct prepared *prepared);
/* A call that is executing it keeps it alive. Accepts NULL. */
void prepared_free(struct prepared *prepared);

#endif
