/* sample_fixture.h: a sample as the state of a cmocka test. */
#ifndef TESTS_SUPPORT_SAMPLE_FIXTURE_H
#define TESTS_SUPPORT_SAMPLE_FIXTURE_H

#include "tests/support/sample.h"
#include "tests/support/unit.h"

/* The state is the text of the tables at first. */
static inline int open_sample_on(void **state, enum rg_flavor flavor, uint32_t version)
{
    const char *tables = *state;
    struct sample *sample = test_calloc(1, sizeof *sample);

    sample->catalog = (struct rg_catalog){ .flavor = flavor, .version = version };
    *state = sample;
    return !sample_open(sample, tables);
}

static inline int open_on_mysql(void **state)
{
    return open_sample_on(state, RG_MYSQL, 80400);
}

static inline int open_on_mariadb(void **state)
{
    return open_sample_on(state, RG_MARIADB, 101100);
}

static inline int open_on_sqlite(void **state)
{
    return open_sample_on(state, RG_SQLITE, 34000);
}

static inline int close_sample(void **state)
{
    sample_close(*state);
    test_free(*state);
    return 0;
}

#define FENCE " LIMIT 18446744073709551615"

static inline void expect_printed(struct sample *sample, const char *sql, const char *part,
                                  bool wanted)
{
    const struct rg_statement *statement = sample_check(sample, text_of(sql));

    if (statement == NULL)
        fail_msg("%s: %s", sql, sample->error.message);
    else if ((memmem(statement->sql.data, statement->sql.len, part, strlen(part)) != NULL) !=
             wanted)
        fail_msg("%s became %.*s", sql, TEXT_ARGS(statement->sql));
}

#define WITH_SAMPLE_ON(flavor, test, tables) \
    cmocka_unit_test_prestate_setup_teardown(test, open_on_##flavor, close_sample, (void *)(tables))
#define WITH_SAMPLE(test, tables) WITH_SAMPLE_ON(mysql, test, tables)

#endif
