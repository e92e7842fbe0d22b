/* search.h: finding and reading records, on a read-only connection. As with a store, the first
 * failure sticks; search_close reports it. */
#ifndef PROXY_AUDIT_SEARCH_H
#define PROXY_AUDIT_SEARCH_H

#include "proxy/audit/store.h"

/* What is NULL or 0 matches every record. */
struct search_filter {
    const char *invocation_id;
    const char *agent;
    const char *run_id;
    const char *table; /* with or without its schema */
    const char *state; /* a name that call_state_of knows */
    int64_t since;     /* clock_wall */
    int64_t until;     /* the first time that is left out */
    uint64_t limit;    /* only this many of the newest */
};

struct search_result {
    uint64_t count;
    int64_t first_time;
    int64_t last_time;
};

enum search_order {
    OLDEST_FIRST,
    NEWEST_FIRST,
};

struct search;

/* NULL if the file is missing, or is no store of this version. Never changes it. */
struct search *search_open(const char *path, struct rg_error *error);
/* False if anything has failed. */
MUST_CHECK bool search_close(struct search *search, struct rg_error *error);
bool search_has_failed(const struct search *search);
/* The store's absolute path. */
const char *search_path(const struct search *search);

/* Once for each search. `columns` are those of the view `calls` that search_next is to give, after
 * the record's id. */
struct search_result search_find(struct search *search, const struct search_filter *filter,
                                 const char *columns, enum search_order order);
/* The next record that was found, or NULL. Valid until the next call. */
sqlite3_stmt *search_next(struct search *search);
/* Call before waiting for anything: while a reader holds its snapshot, the store's log grows. */
void search_pause(struct search *search);

/* A statement for search_fetch, which gives these columns of the view `calls`. */
sqlite3_stmt *search_prepare_fetch(struct search *search, const char *columns);
/* Whether there is a record with this id. If so, `statement` stands at it. */
bool search_fetch(struct search *search, sqlite3_stmt *statement, int64_t id);

#endif
