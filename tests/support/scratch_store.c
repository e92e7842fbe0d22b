#include "tests/support/scratch_store.h"

#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "proxy/audit/operator.h"
#include "proxy/base/clock.h"

static void require(bool condition, const char *message)
{
    if (!condition) {
        (void)fprintf(stderr, "%s\n", message);
        abort();
    }
}

int scratch_set_up(void **state)
{
    struct scratch_store *scratch = calloc(1, sizeof *scratch);

    require(scratch != NULL, "out of memory");
    (void)snprintf(scratch->folder, sizeof scratch->folder, "%s/readgate-XXXXXX",
                   getenv("TMPDIR") != NULL ? getenv("TMPDIR") : "/tmp");
    require(mkdtemp(scratch->folder) != NULL, "cannot make a temporary folder");
    (void)snprintf(scratch->path, sizeof scratch->path, "%s/audit.db", scratch->folder);
    (void)snprintf(scratch->journals, sizeof scratch->journals, "%s/audit.db.d", scratch->folder);
    scratch->settings.path = scratch->path;
    *state = scratch;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

int scratch_tear_down(void **state)
{
    struct scratch_store *scratch = *state;

    scratch_close(scratch);
    int status = nftw(scratch->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    buffer_free(&scratch->answer);
    free(scratch);
    return status;
}

static void count_cancellation(void *context, const char *run_id)
{
    struct scratch_store *scratch = context;

    (void)run_id;
    scratch->cancellations++;
}

void scratch_open(struct scratch_store *scratch)
{
    struct audit_host host = { SCRATCH_WORKERS, true, scratch, count_cancellation };
    struct rg_error error;

    scratch_close(scratch);
    scratch->audit = audit_open(&scratch->settings, &host, &error);
    require(scratch->audit != NULL, error.message);
}

void scratch_close(struct scratch_store *scratch)
{
    audit_close(scratch->audit);
    scratch->audit = NULL;
}

void scratch_flush(struct scratch_store *scratch)
{
    struct rg_error error;

    require(operator_catch_up(scratch->path, &error), error.message);
}

struct audit_record scratch_record(const char *run_id, const char *sql)
{
    return (struct audit_record){
        .run_id = text_of(run_id),
        .agent = TEXT("agent"),
        .datasource = TEXT("db"),
        .front = TEXT("mysql"),
        .client = TEXT("127.0.0.1:50000"),
        .sql = text_of(sql),
        .started_at = clock_wall(),
        .state = CALL_SUCCEEDED,
    };
}

void scratch_begin(struct scratch_store *scratch, struct audit_record *record)
{
    struct rg_error error;

    require(audit_begin(scratch->audit, 0, record, &error), error.message);
}

void scratch_end(struct scratch_store *scratch, const struct audit_record *record)
{
    struct rg_error error;

    require(audit_end(scratch->audit, 0, record, &error), error.message);
}

void scratch_add(struct scratch_store *scratch, struct audit_record record)
{
    scratch_begin(scratch, &record);
    scratch_end(scratch, &record);
}

static int gather_row(void *context, int count, char **values, char **names)
{
    struct buffer *answer = context;

    (void)names;
    for (int i = 0; i < count; i++) {
        if (answer->len > 0)
            buffer_append_byte(answer, i > 0 ? '|' : ' ');
        buffer_append_string(answer, values[i] != NULL ? values[i] : "NULL");
    }
    return 0;
}

const char *scratch_query(struct scratch_store *scratch, const char *sql)
{
    sqlite3 *db;

    buffer_clear(&scratch->answer);
    require(sqlite3_open(scratch->path, &db) == SQLITE_OK, "cannot open the store");
    sqlite3_busy_timeout(db, 30000);
    int status = sqlite3_exec(db, sql, gather_row, &scratch->answer, NULL);
    require(status == SQLITE_OK, sqlite3_errmsg(db));
    sqlite3_close(db);
    return buffer_string(&scratch->answer);
}
