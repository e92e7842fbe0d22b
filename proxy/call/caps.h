/* caps.h: passes a result's rows to the front for as long as they fit the caps and budgets. */
#ifndef PROXY_CALL_CAPS_H
#define PROXY_CALL_CAPS_H

#include "proxy/budget/budget.h"
#include "proxy/call/call.h"

/* What a result may be. Set it before the first row. */
struct allowance {
    uint64_t max_rows;
    uint64_t max_cell_bytes;
    uint64_t max_bytes;
    bool truncate;
    enum charset charset;      /* of the client */
    bool converts;             /* rows come in UTF-8, and the client wants something else */
    struct ticket *ticket;     /* NULL if no budget counts rows */
    uint64_t max_source_bytes; /* of rows kept for the audit store; 0 to keep none */
};

struct caps {
    struct allowance allowance;
    const struct row_layout *layout;
    const struct column *narrower; /* the source's columns, if its rows must be widened to that */
    uint64_t rows;
    uint64_t bytes;
    bool cut;  /* `overflow` says why the result is not whole */
    bool full; /* no further row is taken */
    struct rg_error overflow;

    struct buffer source_rows;
    bool source_rows_cut;

    struct buffer cells; /* of struct rg_text */
    struct buffer widened;
    struct buffer converted;
    struct buffer rewritten;
};

static inline uint64_t caps_max_rows(const struct limits *limits, uint64_t asked)
{
    return asked > 0 && asked < limits->max_rows ? asked : limits->max_rows;
}

/* Forgets the last result, and keeps modest buffers. */
void caps_recycle(struct caps *caps);
void caps_free(struct caps *caps);

/* Borrows `layout`. */
void caps_columns(struct caps *caps, struct caller *caller, const struct row_layout *layout);
void caps_row(struct caps *caps, struct caller *caller, const struct row *row);
/* Passes on all of the rows if no cap touches any. If not, none: give each to caps_row. */
MUST_CHECK bool caps_pass_run(struct caps *caps, struct caller *caller, const struct row_run *run);
/* The result is not whole for a reason from outside. `error` has a hint. */
void caps_overflow(struct caps *caps, const struct rg_error *error);

/* The error that the result must end in, or NULL. */
const struct rg_error *caps_error(const struct caps *caps);
/* Whether the audit store wants rows that the client will not get. */
static inline bool caps_keeps_rows(const struct caps *caps)
{
    return caps->allowance.max_source_bytes > 0 && !caps->source_rows_cut;
}

#endif
