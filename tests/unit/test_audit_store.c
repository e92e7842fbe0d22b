/* The store as a file: its format, migration, damage and retention. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proxy/audit/search.h"
#include "proxy/audit/upkeep.h"
#include "proxy/base/clock.h"
#include "tests/support/scratch_store.h"
#include "tests/support/unit.h"
#include "tests/support/whole_file.h"

#define DAY (SECOND * 24 * 3600)

static struct stat status_of(const char *path)
{
    struct stat status;

    assert_int_equal(stat(path, &status), 0);
    return status;
}

static void fill(struct scratch_store *scratch, int count)
{
    char sql[100];

    scratch_open(scratch);
    for (int i = 0; i < count; i++) {
        (void)snprintf(sql, sizeof sql, "SELECT %d", i);
        scratch_add(scratch, scratch_record("run", sql));
    }
    scratch_close(scratch);
}

static void assert_refused_and_untouched(const struct scratch_store *scratch, const char *cause)
{
    struct audit_host host = { .worker_count = 1, .verify_store = true };
    struct rg_error error;
    size_t len_before;
    size_t len_after;
    char *before = whole_file(scratch->path, &len_before);

    assert_null(audit_open(&scratch->settings, &host, &error));
    if (strstr(error.message, cause) == NULL || strstr(error.message, "audit.db") == NULL)
        fail_msg("\"%s\" does not name the file and say \"%s\"", error.message, cause);

    char *after = whole_file(scratch->path, &len_after);
    assert_int_equal(len_before, len_after);
    assert_memory_equal(before, after, len_before);
    free(before);
    free(after);
}

static void overwrite(const char *path, off_t offset, const char *bytes)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0644);

    assert_int_equal(pwrite(fd, bytes, strlen(bytes), offset), strlen(bytes));
    close(fd);
}

static void new_store_is_private_and_in_wal_mode(void **state)
{
    struct scratch_store *scratch = *state;

    overwrite(scratch->path, 0, "");
    scratch_open(scratch);
    assert_int_equal(status_of(scratch->path).st_mode & 0777, 0600);
    assert_int_equal(status_of(scratch->journals).st_mode & 0777, 0700);
    assert_string_equal(scratch_query(scratch, "PRAGMA journal_mode; PRAGMA user_version"),
                        "wal 1");
}

static void restored_backup_returns_to_wal_mode(void **state)
{
    struct scratch_store *scratch = *state;

    fill(scratch, 3);
    assert_string_equal(scratch_query(scratch, "PRAGMA journal_mode = DELETE"), "delete");
    fill(scratch, 2);
    assert_string_equal(scratch_query(scratch, "PRAGMA journal_mode; SELECT count(*) FROM calls"),
                        "wal 5");
}

static bool migrate_with(const struct scratch_store *scratch, const char *tables)
{
    const struct schema_step steps[] = { audit_schema.steps[0], { tables, "" } };
    const struct schema next = { steps, COUNT_OF(steps) };
    struct rg_error error;
    struct store store;

    if (!store_open(&store, scratch->path, &next, 0, &error))
        return false;
    store_close(&store);
    return true;
}

static void migration_keeps_records_and_is_all_or_nothing(void **state)
{
    static const char probe[] =
        "PRAGMA user_version; SELECT count(*), max(sql) FROM calls;"
        "SELECT count(*) FROM pragma_table_info('origins') WHERE name = 'team'";
    struct scratch_store *scratch = *state;

    fill(scratch, 5);
    assert_false(migrate_with(scratch, "ALTER TABLE origins ADD team; DROP TABLE missing"));
    assert_string_equal(scratch_query(scratch, probe), "1 5|SELECT 4 0");
    for (int i = 0; i < 2; i++) {
        assert_true(migrate_with(scratch, "ALTER TABLE origins ADD team"));
        assert_string_equal(scratch_query(scratch, probe), "2 5|SELECT 4 1");
    }
}

static void newer_store_is_refused(void **state)
{
    struct scratch_store *scratch = *state;
    struct rg_error error;

    fill(scratch, 1);
    scratch_query(scratch, "PRAGMA user_version = 2");
    assert_refused_and_untouched(scratch, "newer readgate");
    assert_null(search_open(scratch->path, &error));
    assert_non_null(strstr(error.message, "newer readgate"));
}

static void other_database_is_refused(void **state)
{
    struct scratch_store *scratch = *state;

    scratch_query(scratch, "CREATE TABLE orders (id)");
    assert_refused_and_untouched(scratch, "some other database");
}

static void other_file_is_refused(void **state)
{
    struct scratch_store *scratch = *state;

    overwrite(scratch->path, 0, "These are somebody's notes, and no database at all.\n");
    assert_refused_and_untouched(scratch, "damaged");
}

static void truncated_store_is_refused(void **state)
{
    struct scratch_store *scratch = *state;

    fill(scratch, 5000);
    assert_int_equal(truncate(scratch->path, status_of(scratch->path).st_size / 2), 0);
    assert_refused_and_untouched(scratch, "damaged");
}

static void store_with_a_bad_page_is_refused(void **state)
{
    struct scratch_store *scratch = *state;

    fill(scratch, 5000);
    overwrite(scratch->path, status_of(scratch->path).st_size - 2 * 8192, "not a page header");
    assert_refused_and_untouched(scratch, "damaged");
}

static void trim(const struct scratch_store *scratch, struct audit_settings limits)
{
    struct rg_error error;
    struct store store;

    assert_true(store_open(&store, scratch->path, &audit_schema, 0, &error));
    assert_false(upkeep_trim(&store, &limits, INT64_MAX));
    assert_true(store_check(&store, &error));
    store_close(&store);
}

static void add_aged(struct scratch_store *scratch, const char *run_id, int count, int64_t age)
{
    struct audit_record record = scratch_record(run_id, "SELECT 1");

    record.started_at -= age;
    for (int i = 0; i < count; i++)
        scratch_add(scratch, record);
    scratch_flush(scratch);
}

static void retention_by_age_deletes_only_the_old(void **state)
{
    static const char runs[] = "SELECT run_id, sql, count(*) FROM calls GROUP BY 1, 2";
    struct scratch_store *scratch = *state;

    scratch_open(scratch);
    add_aged(scratch, "gone", 9000, 9 * DAY);
    add_aged(scratch, "both", 5, 8 * DAY);
    add_aged(scratch, "both", 3, 6 * DAY);
    trim(scratch, (struct audit_settings){ 0 });
    assert_string_equal(scratch_query(scratch, runs), "both|SELECT 1|8 gone|SELECT 1|9000");

    trim(scratch, (struct audit_settings){ .max_age_days = 7 });
    assert_string_equal(scratch_query(scratch, runs), "both|SELECT 1|3");
    assert_string_equal(scratch_query(scratch, "SELECT run_id FROM origins"), "both");
}

static void writer_goes_on_in_a_store_that_retention_has_emptied(void **state)
{
    struct scratch_store *scratch = *state;

    scratch_open(scratch);
    add_aged(scratch, "run", 5, 3 * DAY);
    trim(scratch, (struct audit_settings){ .max_age_days = 1 });
    assert_string_equal(scratch_query(scratch, "SELECT count(*) FROM calls"), "0");
    add_aged(scratch, "run", 1, 0);
    assert_string_equal(
        scratch_query(scratch, "SELECT id, substr(invocation_id, 17), run_id, sql FROM calls"),
        "6|-6|run|SELECT 1");
}

static void retention_by_size_keeps_the_newest_and_shrinks_the_file(void **state)
{
    struct scratch_store *scratch = *state;
    struct buffer sql = { 0 };

    scratch_open(scratch);
    for (int i = 0; i < 1000; i++) {
        buffer_clear(&sql);
        buffer_printf(&sql, "SELECT %d%*s%d", i, i < 100 ? 40000 : 1500, "", i);
        scratch_add(scratch, scratch_record("run", buffer_string(&sql)));
    }
    buffer_free(&sql);
    scratch_close(scratch);
    assert_true(status_of(scratch->path).st_size > 5000000);

    trim(scratch, (struct audit_settings){ .max_size_mb = 1 });
    assert_in_range(status_of(scratch->path).st_size, 900000, 1070000);
    assert_string_equal(
        scratch_query(scratch, "SELECT max(id), count(*) = max(id) - min(id) + 1 FROM calls"),
        "1000|1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(new_store_is_private_and_in_wal_mode),
        SCRATCH_TEST(restored_backup_returns_to_wal_mode),
        SCRATCH_TEST(migration_keeps_records_and_is_all_or_nothing),
        SCRATCH_TEST(newer_store_is_refused),
        SCRATCH_TEST(other_database_is_refused),
        SCRATCH_TEST(other_file_is_refused),
        SCRATCH_TEST(truncated_store_is_refused),
        SCRATCH_TEST(store_with_a_bad_page_is_refused),
        SCRATCH_TEST(retention_by_age_deletes_only_the_old),
        SCRATCH_TEST(writer_goes_on_in_a_store_that_retention_has_emptied),
        SCRATCH_TEST(retention_by_size_keeps_the_newest_and_shrinks_the_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
