/* The times that --since and --until take. */
#include <stdlib.h>

#include "proxy/audit/moment.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    int64_t moment;

    if (text != NULL && moment_parse(text, INT64_C(1) << 51, &moment) && moment < 1)
        abort();
    free(text);
    return 0;
}
