/* entry.h: the beginning and the end of a call as the journal holds them. Workers only copy bytes;
 * making JSON of them is left to the writer. */
#ifndef PROXY_AUDIT_ENTRY_H
#define PROXY_AUDIT_ENTRY_H

#include "proxy/audit/audit.h"

enum {
    MAX_RECORDED_TEXT = 1 << 20, /* each of: SQL as sent, SQL as run, parameters, reads */
    MAX_RECORDED_NAME = 1 << 10,
    ORIGIN_FIELD_COUNT = 5,
};

/* The store holds these numbers. */
enum record_flag {
    FLAG_TRUNCATED = 1,
    FLAG_RECORD_CUT = 2,
    FLAG_RESULTS_CUT = 4,
};

struct begin_entry {
    int64_t started_at;
    unsigned flags;
    struct rg_text origin; /* for origin_split */
    struct rg_text tool_call_id;
    struct rg_text sql;
    struct rg_text sql_run;
    struct rg_text reads;      /* for reads_to_json */
    struct rg_text parameters; /* for parameters_to_json */
};

struct end_entry {
    enum call_state state;
    unsigned flags;
    uint64_t rows;
    uint64_t bytes;
    int64_t duration;
    struct rg_text error_code;
    struct rg_text error_message;
    struct rg_text results; /* for results_to_json */
};

void begin_entry_write(struct buffer *out, const struct audit_record *record);
/* Without results, it is at most JOURNAL_RESERVED_END bytes long. */
void end_entry_write(struct buffer *out, const struct audit_record *record, bool with_results);

bool entry_is_begin(struct rg_text entry);
/* Both take any bytes, and return false if those are not such an entry. */
MUST_CHECK bool begin_entry_read(struct rg_text entry, struct begin_entry *begin);
MUST_CHECK bool end_entry_read(struct rg_text entry, struct end_entry *end);

/* Run id, agent, datasource, front and client. */
void origin_split(struct rg_text origin, struct rg_text fields[ORIGIN_FIELD_COUNT]);
/* {"shop.orders":["id","total"]} */
void reads_to_json(struct buffer *out, struct rg_text reads);
/* [1,"text",null] */
void parameters_to_json(struct buffer *out, struct rg_text parameters, struct buffer *scratch);
/* {"columns":["id"],"rows":[[1]]} */
void results_to_json(struct buffer *out, struct rg_text results);

#endif
