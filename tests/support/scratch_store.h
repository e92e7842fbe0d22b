/* scratch_store.h: an audit store in a temporary folder. Any failure here aborts. */
#ifndef TESTS_SUPPORT_SCRATCH_STORE_H
#define TESTS_SUPPORT_SCRATCH_STORE_H

#include <limits.h>

#include "proxy/audit/audit.h"

enum {
    SCRATCH_WORKERS = 4
};

struct scratch_store {
    char folder[PATH_MAX / 2];
    char path[PATH_MAX];
    char journals[PATH_MAX];
    struct audit_settings settings;
    struct audit *audit; /* NULL while it is closed */
    _Atomic int cancellations;
    struct buffer answer;
};

/* A cmocka fixture whose state is a struct scratch_store. The file does not exist at first. */
int scratch_set_up(void **state);
int scratch_tear_down(void **state);
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_set_up, scratch_tear_down)

/* Closes it first if it is open. */
void scratch_open(struct scratch_store *scratch);
void scratch_close(struct scratch_store *scratch);
/* Waits for the writer. */
void scratch_flush(struct scratch_store *scratch);

/* A call that succeeds now. */
struct audit_record scratch_record(const char *run_id, const char *sql);
void scratch_begin(struct scratch_store *scratch, struct audit_record *record);
void scratch_end(struct scratch_store *scratch, const struct audit_record *record);
void scratch_add(struct scratch_store *scratch, struct audit_record record);

/* Runs SQL on a connection of its own. The answer has "|" between values and a space between rows,
 * and lasts until the next call. */
const char *scratch_query(struct scratch_store *scratch, const char *sql);

#endif
