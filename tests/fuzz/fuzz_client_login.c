/* What a client sends after the greeting. The first byte is the size of each write. */
#include <stdlib.h>

#include "tests/support/front_rig.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reader input = { (const char *)data, size, false };
    size_t step = reader_uint(&input, 1) + 1;
    struct visit visit;

    visit_begin(&visit, false);
    visit_send(&visit, reader_rest(&input), step);
    /* The input cannot know the scramble. */
    if (visit_client(&visit) != NULL && visit_client(&visit)->session != NULL)
        abort();
    visit_end(&visit);
    return 0;
}
