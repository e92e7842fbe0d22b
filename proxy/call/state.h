/* state.h: a call as the files of this folder see it. A call carries one request, which may hold
 * several statements; each is checked, run, capped and recorded in turn. */
#ifndef PROXY_CALL_STATE_H
#define PROXY_CALL_STATE_H

#include "proxy/call/admission.h"
#include "proxy/call/call.h"
#include "proxy/call/caps.h"

/* Who still has to call back. A call that has been answered lives on until nobody does. */
enum call_wait {
    WAITS_FOR_NOTHING,
    WAITS_FOR_CATALOG,
    WAITS_FOR_ADMISSION,
    WAITS_FOR_SOURCE,
};

/* What is new for each statement. */
struct turn {
    struct grant grant; /* holds a reference to its access */
    const struct rg_statement *statement;
    struct rg_text rest;
    struct session *overrides; /* of SET STATEMENT: a copy of the session, or NULL */
    struct session *before;    /* the session before a SET that the server may yet refuse */
    struct row_layout layout;
    int64_t started; /* clock_steady */
    int64_t deadline;
    int64_t paid_until; /* how far the time budget reaches */
    struct audit_record record;
    struct ticket ticket;
    bool recording; /* the record has been begun, and the ticket is open */
    bool answered;
};

struct call {
    LIST_ENTRY(call) link;
    struct worker *worker;
    struct caller *caller;   /* NULL once the request is answered or abandoned */
    struct session *session; /* likewise */
    struct call_request request;
    struct rg_text unread; /* the statements that have not had their turn */
    bool prepares;
    bool all_checked;
    bool catalog_awaited;
    enum call_wait wait;
    unsigned depth; /* of entries into the call path that are on the stack */

    struct turn turn;
    struct caps caps;
    struct source *source;
    struct job job;
    struct server_settings server_settings;
    struct applicant applicant;
    struct loop_task catalog_read;
    struct event timer;

    /* These keep their memory from call to call. */
    struct arena arena;
    struct rg_workspace *workspace;
};

/* Takes a call from the worker, or makes one. NULL if out of memory. */
struct call *call_acquire(struct worker *worker);
/* Gives it back, once it is answered and waits for nothing. */
void call_release(struct call *call);
/* The bytes that it holds for its request. */
size_t call_size(const struct call *call);
void turn_clear(struct turn *turn);

/* Brackets every entry into the call path. Leaving goes on to the next statement, or releases the
 * call, when that is due. */
static inline void call_enter(struct call *call)
{
    call->depth++;
}

void call_leave(struct call *call);

/* Ends the current statement, once: stops its work, records it and tells the front. `error` is NULL
 * on success. */
void call_answer(struct call *call, const struct rg_error *error);

#endif
