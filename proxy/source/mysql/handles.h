/* handles.h: the statements that are prepared on one upstream connection. */
#ifndef PROXY_SOURCE_MYSQL_HANDLES_H
#define PROXY_SOURCE_MYSQL_HANDLES_H

#include "proxy/source/source.h"

struct handle {
    TAILQ_ENTRY(handle) link;
    uint32_t id;
    uint64_t hash;
    struct buffer key; /* the SQL; then a byte for the type of each parameter, once it has run */
    size_t parameter_count;
    bool has_run;
    /* MariaDB sends a statement's column definitions only when they have changed. */
    struct buffer definitions;
};

struct handles {
    TAILQ_HEAD(handle_list, handle) by_recent_use;
    size_t count;
    size_t bytes;
};

void handles_init(struct handles *handles);
/* NULL if the job's statement is not prepared. */
struct handle *handles_find(struct handles *handles, const struct job *job);
/* NULL if out of memory. */
struct handle *handles_add(struct handles *handles, struct rg_text sql, uint32_t id,
                           size_t parameter_count);
/* Before each execution. */
void handle_note_run(struct handle *handle, const struct job *job);

/* These append the commands that close statements, which have no reply, to `output`. */
void handles_trim(struct handles *handles, struct buffer *output);
void handles_clear(struct handles *handles, struct buffer *output);
void write_statement_close(struct buffer *output, uint32_t id);

#endif
