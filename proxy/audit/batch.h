/* batch.h: turns a journal's frames into rows of the store, in one transaction. A call that ends in
 * the batch where it began costs one insert. Storing the same frames again changes nothing. */
#ifndef PROXY_AUDIT_BATCH_H
#define PROXY_AUDIT_BATCH_H

#include "common/buffer.h"
#include "proxy/audit/store.h"

enum {
    ROWS_PER_INSERT = 16
};

/* The origins, or the sets of reads, that recent records have used. */
struct shared_rows {
    struct map by_content;
    struct shared_row *changed; /* a list of those whose last record is not in the store yet */
};

/* What one batch leaves for the next. Zero it, and do not move it. */
struct batcher {
    struct arena memory; /* of the shared rows */
    size_t memory_used;
    struct shared_rows origins;
    struct shared_rows reads;
    struct buffer calls;
    struct buffer json;
    struct buffer parameters[ROWS_PER_INSERT];
};

/* `process` is the journal's token. On false the failure is in `store`, and nothing was stored. */
MUST_CHECK bool batch_write(struct batcher *batcher, struct store *store, int64_t process,
                            struct rg_text frames);
void batcher_free(struct batcher *batcher);

/* The id of the record of a process's call; 0 if there is none. */
int64_t find_record(struct store *store, int64_t process, int64_t number);

#endif
