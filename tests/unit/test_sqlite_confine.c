/* The policy refuses all of this first, so no integration test can reach the backstop. */
#include "proxy/source/sqlite/confine.h"
#include "proxy/source/sqlite/statement.h"
#include "tests/support/unit.h"

static int open_reader(void **state)
{
    static struct sqlite_reader reader;

    *state = &reader;
    return sqlite3_open(":memory:", &reader.db) ||
           sqlite3_exec(reader.db, "CREATE TABLE t (n); INSERT INTO t VALUES (1); ANALYZE", NULL,
                        NULL, NULL) ||
           confine_connection(reader.db) || statement_cache_open(&reader);
}

static int close_reader(void **state)
{
    struct sqlite_reader *reader = *state;

    statement_cache_close(reader);
    return sqlite3_close(reader->db);
}

static bool gives_a_value(struct sqlite_reader *reader, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    bool gives = statement_take(reader, text_of(sql), &statement) == SQLITE_OK &&
                 sqlite3_step(statement) == SQLITE_ROW &&
                 sqlite3_column_type(statement, 0) != SQLITE_NULL;

    statement_give_back(reader, statement);
    return gives;
}

static void only_queries_on_the_files_own_tables_run(void **state)
{
    static const char *const refused[] = {
        "SELECT sql FROM sqlite_master",
        "SELECT stat FROM sqlite_stat1",
        "SELECT name FROM dbstat",
        "SELECT sql FROM sqlite_stmt",
        "SELECT name FROM pragma_table_info('t')",
        "SELECT load_extension('nothing')",
        "SELECT fts3_tokenizer('simple')",
        "PRAGMA table_info(t)",
        "ATTACH ':memory:' AS other",
        "DELETE FROM t RETURNING n",
        "UPDATE t SET n = 2 RETURNING n",
        "SELECT 1; DELETE FROM t",
        "SELECT zeroblob(100000000)",
    };

    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        if (gives_a_value(*state, refused[i]))
            fail_msg("%s ran", refused[i]);
    }
    assert_true(gives_a_value(*state, "SELECT n FROM t, json_each('[1]') WHERE n = value"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_queries_on_the_files_own_tables_run),
    };

    return cmocka_run_group_tests(tests, open_reader, close_reader);
}
