/* Runs a fuzz target once on each file that is named, in builds without libFuzzer. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/fuzz.h"
#include "tests/support/whole_file.h"

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(EXIT_FAILURE, "no inputs: put some in tests/fuzz/inputs/");

    for (int i = 1; i < argc; i++) {
        size_t len;
        char *input = whole_file(argv[i], &len);

        fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)input, len);
        free(input);
    }
    return EXIT_SUCCESS;
}
