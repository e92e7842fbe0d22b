/* sample_fixture.h: a sample on MySQL as the state of a cmocka test. */
#ifndef TESTS_SUPPORT_SAMPLE_FIXTURE_H
#define TESTS_SUPPORT_SAMPLE_FIXTURE_H

#include "tests/support/sample.h"
#include "tests/support/unit.h"

/* The state is the text of the tables at first. */
static inline int open_sample(void **state)
{
    const char *tables = *state;
    struct sample *sample = test_calloc(1, sizeof *sample);

    sample->catalog = (struct rg_catalog){ .flavor = RG_MYSQL, .version = 80400 };
    *state = sample;
    return !sample_open(sample, tables);
}

static inline int close_sample(void **state)
{
    sample_close(*state);
    test_free(*state);
    return 0;
}

#define WITH_SAMPLE(test, tables) \
    cmocka_unit_test_prestate_setup_teardown(test, open_sample, close_sample, (void *)(tables))

#endif
