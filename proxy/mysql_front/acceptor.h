/* acceptor.h: listens on the first worker, and deals new clients to the least busy one. */
#ifndef PROXY_MYSQL_FRONT_ACCEPTOR_H
#define PROXY_MYSQL_FRONT_ACCEPTOR_H

#include "proxy/mysql_front/shard.h"

struct acceptor;

/* Borrows `shards`. Use it only on the first one's thread. */
struct acceptor *acceptor_open(struct shard *shards, size_t shard_count, struct rg_error *error);
/* Accepts NULL. */
void acceptor_close(struct acceptor *acceptor);

#endif
