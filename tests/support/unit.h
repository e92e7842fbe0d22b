/* unit.h: cmocka, with the headers that it needs first, and assertions on borrowed text. */
#ifndef TESTS_SUPPORT_UNIT_H
#define TESTS_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/text.h"

static inline void assert_text_equal(struct rg_text actual, const char *expected)
{
    if (!text_equal(actual, text_of(expected)))
        fail_msg("\"%.*s\" is not \"%s\"", TEXT_ARGS(actual), expected);
}

#endif
