/* front_rig.h: the MySQL front of a real gateway on a small SQLite file, with one client at a time
 * on a socket pair. Everything runs on the calling thread. Aborts on any failure. */
#ifndef TESTS_SUPPORT_FRONT_RIG_H
#define TESTS_SUPPORT_FRONT_RIG_H

#include "proxy/mysql_front/client.h"

struct visit {
    int fd;
    struct shard *shard;
    struct buffer received; /* all that the front has sent */
};

/* The first call opens the gateway, which lasts until the process ends. */
void visit_begin(struct visit *visit, bool requires_tls);
/* Sends `bytes` in pieces of `step`, and lets the front deal with each. */
void visit_send(struct visit *visit, struct rg_text bytes, size_t step);
/* Answers the greeting with the right secret. */
void visit_log_in(struct visit *visit, uint8_t collation);
/* NULL once the front has closed the connection. */
const struct client *visit_client(const struct visit *visit);
/* Hangs up. Aborts if the front has sent a broken packet, or still holds anything of the client. */
void visit_end(struct visit *visit);

#endif
