/* fuzz.h: the function that each fuzz target defines. */
#ifndef TESTS_SUPPORT_FUZZ_H
#define TESTS_SUPPORT_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* Returns 0. A fault is reported by aborting. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
