/* pool.h: one loop's connections to a source's hosts, lent for one statement at a time. */
#ifndef PROXY_SOURCE_MYSQL_POOL_H
#define PROXY_SOURCE_MYSQL_POOL_H

#include "proxy/source/mysql/servers.h"

struct pool;

/* `size` connections to each host at most. NULL if out of memory. */
struct pool *pool_new(struct servers *servers, struct loop *loop, size_t size);
/* From any thread, once `servers` is marked closed. The pool frees itself on its loop. */
void pool_close(struct pool *pool);
/* From any thread: the hosts' health has changed. */
void pool_review(struct servers *servers, size_t pool_index);

MUST_CHECK bool pool_start(struct pool *pool, struct job *job, struct rg_error *error);
void pool_stop(struct pool *pool, struct job *job);

#endif
