/* statements.h: the statements that are prepared on one upstream connection. */
#ifndef PROXY_SOURCE_MYSQL_STATEMENTS_H
#define PROXY_SOURCE_MYSQL_STATEMENTS_H

#include "proxy/source/source.h"

struct statement {
    TAILQ_ENTRY(statement) link;
    uint32_t id;
    uint64_t hash;
    struct buffer key;
    /* MariaDB sends a statement's column definitions only when they have changed. */
    struct buffer definitions;
};

struct statements {
    TAILQ_HEAD(statement_list, statement) by_recent_use;
    size_t count;
    size_t bytes;
};

void statements_init(struct statements *statements);
/* NULL if the job's statement is not prepared. */
struct statement *statements_find(struct statements *statements, const struct job *job);
/* NULL if out of memory. */
struct statement *statements_add(struct statements *statements, const struct job *job, uint32_t id);

/* These append the commands that close statements, which have no reply, to `output`. */
void statements_trim(struct statements *statements, struct buffer *output);
void statements_clear(struct statements *statements, struct buffer *output);
void write_statement_close(struct buffer *output, uint32_t id);

#endif
