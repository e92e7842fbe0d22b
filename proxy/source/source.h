/* source.h: something that runs approved SQL. It holds no policy rule and no limit of its own. */
#ifndef PROXY_SOURCE_SOURCE_H
#define PROXY_SOURCE_SOURCE_H

#include <readgate/error.h>

#include "proxy/base/loop.h"
#include "proxy/source/server_settings.h"
#include "proxy/wire/row.h"

enum job_kind {
    JOB_RUN,
    JOB_DESCRIBE,  /* only the columns, of a statement that is being prepared */
    JOB_CONFIGURE, /* only try `settings` */
};

struct warning {
    struct rg_text level;
    struct rg_text message;
    uint16_t number;
};

struct job_outcome {
    const struct rg_error
        *error; /* NULL on success; RG_SERVER_ERROR holds the server's own words */
    const struct warning *warnings;
    size_t warning_count;
    size_t unlisted_warning_count;
};

struct job;

/* Called on the job's loop, and never from inside a function of `struct source_ops`. What they are
 * given is valid only during the call. They may call `stop`. */
struct job_sink {
    /* Once, before any row. The source gives labels, and no other names. */
    void (*columns)(struct job *job, const struct column *columns, size_t count);
    void (*row)(struct job *job, const struct row *row);
    void (*rows)(struct job *job, const struct row_run *run);
    /* No more rows are at hand, but more may come. False pauses the source until `resume`. */
    bool (*idle)(struct job *job);
    /* Exactly once and last, when the database has really finished, even after `stop`. */
    void (*end)(struct job *job, const struct job_outcome *outcome);
};

/* The caller keeps the job, and all that it points to, alive until `end`. */
struct job {
    enum job_kind kind;
    struct loop *loop;
    const struct job_sink *sink;
    struct rg_text sql;
    const struct parameter *parameters;
    size_t parameter_count;
    enum row_format format;                 /* ROW_BINARY if there are parameters */
    const struct server_settings *settings; /* read only on the loop, and not after `stop` */
    size_t agent_slot;                      /* who waits, for a fair queue */
    bool has_rivals;                        /* other agents may want a connection too */
    int64_t timeout; /* the most that the caller will wait, in microseconds */
    bool wants_warnings;
    /* A source that gathers rows before it hands them over may end the result early, with success,
     * once it holds more than `enough_rows` or `enough_bytes`, and may shorten a cell to
     * `enough_cell_bytes` + 1. */
    uint64_t enough_rows;
    uint64_t enough_bytes;
    uint64_t enough_cell_bytes;

    /* The source's own. */
    void *state;
    unsigned attempts;
    TAILQ_ENTRY(job) link;
    struct loop_task task;
};

struct source {
    const struct source_ops *ops;
    /* Rows come in the session's character set. If not, in UTF-8. */
    bool converts_charset;
};

struct source_ops {
    /* These three run on the job's loop. `start` returns false, and never calls the sink, if it
     * fails at once. After `stop`, only `end` is called. If that takes long, a second `stop` says
     * not to wait for the database any more. */
    bool (*start)(struct source *source, struct job *job, struct rg_error *error);
    void (*resume)(struct source *source, struct job *job);
    void (*stop)(struct source *source, struct job *job);
    /* From any thread, with no job left. The loops must still run their posted tasks afterwards. */
    void (*close)(struct source *source);
};

#endif
