/* pack.h: one row of the table `records`. SQLite spends more on a row than the gateway can spend on
 * a call, so the records that follow the first in the same state share its row, as JSON. */
#ifndef PROXY_AUDIT_PACK_H
#define PROXY_AUDIT_PACK_H

#include "proxy/audit/entry.h"
#include "proxy/audit/store.h"

/* In the order of a follower's array, which ends after the last field that differs from the row. */
enum record_field {
    FIELD_STARTED_AT,
    FIELD_DURATION,
    FIELD_SQL,
    FIELD_SQL_RUN,
    FIELD_ORIGIN,
    FIELD_PREVIOUS,
    FIELD_PARAMETERS,
    FIELD_ROW_COUNT,
    FIELD_BYTE_COUNT,
    FIELD_SHAPE,
    FIELD_TOOL_CALL_ID,
    FIELD_FLAGS,
    FIELD_ERROR_CODE,
    FIELD_ERROR_MESSAGE,
    FIELD_COUNT,
};

union field_value {
    int64_t number;
    struct rg_text text;
};

/* Borrows its text. Parameters and results are as an entry has them. */
struct packed_record {
    int64_t id;
    enum call_state state;
    union field_value fields[FIELD_COUNT];
    struct rg_text results;
};

/* Zero it. */
struct pack {
    struct packed_record first; /* its id is 0 while the pack is empty */
    struct buffer followers;
    struct buffer parameters;
    struct buffer results;
    struct buffer scratch;
};

/* Records come in the order of their ids, without gaps. Their text must last until pack_store. */
void pack_add(struct pack *pack, struct store *store, const struct packed_record *record);
/* Inserts the row, and leaves the pack empty. */
void pack_store(struct pack *pack, struct store *store);
/* Completes a record that was stored while it ran. Uses only what an end entry supplies. */
void pack_store_end(struct pack *pack, struct store *store, const struct packed_record *record);
void pack_free(struct pack *pack);

#endif
