/* summary.h: the figures of a report, gathered in one pass and in bounded memory. */
#ifndef PROXY_REPORT_SUMMARY_H
#define PROXY_REPORT_SUMMARY_H

#include "proxy/audit/audit.h"
#include "proxy/audit/search.h"

enum {
    MAX_BUCKETS = 72,
    TOP_COUNT = 10,
};

struct totals {
    uint64_t calls;
    uint64_t by_state[CALL_STATE_COUNT];
    uint64_t rows;
    uint64_t bytes;
};

struct call_mark {
    int64_t id;
    int64_t started_at;
    int64_t duration;
    enum call_state state;
};

struct table_use {
    struct rg_text agent;
    struct rg_text table;
    struct totals totals;
    const char **columns;
    size_t column_count;
};

/* Calls that ended in the same error. */
struct error_group {
    struct rg_text code;
    struct rg_text message; /* absent in the group of all further messages with this code */
    struct rg_text agent;   /* of the newest */
    bool has_other_agents;
    uint64_t calls;
    int64_t newest_id;
};

struct run {
    struct rg_text agent;
    struct rg_text run_id;
    struct totals totals;
    int64_t first_time;
    int64_t last_time;
    struct call_mark *marks; /* of its newest calls, the newest first */
    size_t mark_count;
};

struct groups {
    struct map by_key;
    void **items;
    size_t count;
};

struct summary {
    struct arena memory; /* `failed` says that the summary is incomplete */
    struct search_result found;
    struct totals totals;

    int64_t first_bucket_time;
    int64_t bucket_length;
    size_t bucket_count;
    struct totals buckets[MAX_BUCKETS];

    struct groups tables;   /* of struct table_use: by agent, then the most used first */
    struct groups refusals; /* of struct error_group: the largest first */
    struct groups failures; /* likewise */
    struct groups runs;     /* of struct run: only the newest, and those first */
    uint64_t calls_of_other_runs;
    struct call_mark slowest[TOP_COUNT];
    size_t slowest_count;
};

/* `summary` starts zeroed and must not move. Free its memory afterwards. */
void summary_gather(struct summary *summary, struct search *search,
                    const struct search_filter *filter);

/* The shortest round length of time, a multiple of `unit`, that fits in `span` less than `count`
 * times. */
int64_t round_time_step(int64_t span, int64_t count, int64_t unit);

#endif
