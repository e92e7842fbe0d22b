#include "proxy/audit/moment.h"
#include "proxy/base/clock.h"
#include "tests/support/unit.h"

#define NOON (INT64_C(1709208000) * SECOND) /* of 29 February 2024, UTC */
#define HOUR (3600 * SECOND)

static void ages_and_dates_are_read(void **state)
{
    static const struct {
        const char *text;
        int64_t moment;
    } cases[] = {
        { "90s", NOON - 90 * SECOND },
        { "30m", NOON - HOUR / 2 },
        { "2d", NOON - 48 * HOUR },
        { "1w", NOON - 168 * HOUR },
        { "18446744073709551615w", 1 },
        { "1969-01-01", 1 },
        { "2024-02-29", NOON - 12 * HOUR },
        { "2024-02-29 12:00", NOON },
        { "2024-02-29T12:00:07Z", NOON + 7 * SECOND },
        { "2024-02-29T12:00:00.25", NOON + SECOND / 4 },
        { "2024-02-29T12:00:00.123456789Z", NOON + 123456 },
        { "2024-02-29T13:30:00+01:30", NOON },
        { "2024-02-29 07:00 -0500", NOON },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t moment = 0;
        if (!moment_parse(cases[i].text, NOON, &moment) || moment != cases[i].moment)
            fail_msg("%s gave %lld", cases[i].text, (long long)moment);
    }
}

static void anything_else_is_refused(void **state)
{
    static const char *const texts[] = {
        "",
        "h",
        "1",
        "-1h",
        "1.5h",
        "24-02-29",
        "2023-02-29",
        "2024-02-29T",
        "2024-02-29T12",
        "2024-02-29T25:00",
        "29/02/2024",
        "yesterday",
        "2024-02-29x",
        "2024-02-29T12:00 CET",
    };
    int64_t moment;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (moment_parse(texts[i], NOON, &moment))
            fail_msg("\"%s\" was taken", texts[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ages_and_dates_are_read),
        cmocka_unit_test(anything_else_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
