/* batch.h: turns a journal's frames into rows of the store, in one transaction. Storing the same
 * frames again changes nothing. */
#ifndef PROXY_AUDIT_BATCH_H
#define PROXY_AUDIT_BATCH_H

#include "proxy/audit/shared_rows.h"

/* In the first `len` bytes of the next frames, the ends of calls from `first_number` on are stored.
 */
struct foresight {
    size_t len;
    int64_t first_number;
};

/* What one batch leaves for the next. Zero it. */
struct batcher {
    struct shared_rows shared;
    struct foresight foresight;
    struct buffer calls;
    struct pack pack;
};

/* `process` is the journal's token. `sequel` is empty, or the start of the next batch's frames,
 * where calls that are still running may find their ends. On false the failure is in `store`, and
 * nothing was stored. */
MUST_CHECK bool batch_write(struct batcher *batcher, struct store *store, int64_t process,
                            struct rg_text frames, struct rg_text sequel);
void batcher_free(struct batcher *batcher);

/* The id that the next record will get. */
int64_t next_record(struct store *store);
/* The id of the record of a process's call; 0 if there is none. */
int64_t find_record(struct store *store, int64_t process, int64_t number);

#endif
