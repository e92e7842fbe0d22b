/* What a client sends once it has logged in. The first byte is the size of each write, and the
 * second picks the character set. */
#include <stdlib.h>

#include "tests/support/front_rig.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint8_t collations[] = { COLLATION_UTF8MB4, 8, 11, 33, COLLATION_BINARY };
    struct reader input = { (const char *)data, size, false };
    size_t step = reader_uint(&input, 1) + 1;
    struct visit visit;

    visit_begin(&visit, false);
    visit_log_in(&visit, collations[reader_uint(&input, 1) % COUNT_OF(collations)]);
    if (visit_client(&visit) == NULL || visit_client(&visit)->session == NULL)
        abort();
    visit_send(&visit, reader_rest(&input), step);
    visit_end(&visit);
    return 0;
}
