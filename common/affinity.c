#include "common/affinity.h"

const char *const affinity_names[] = {
    [AFFINITY_INTEGER] = "integer", [AFFINITY_TEXT] = "text",       [AFFINITY_BLOB] = "blob",
    [AFFINITY_REAL] = "real",       [AFFINITY_NUMERIC] = "numeric",
};

enum affinity affinity_of(struct rg_text type)
{
    static const struct {
        const char *part;
        enum affinity affinity;
    } hints[] = {
        { "INT", AFFINITY_INTEGER }, { "CHAR", AFFINITY_TEXT }, { "CLOB", AFFINITY_TEXT },
        { "TEXT", AFFINITY_TEXT },   { "BLOB", AFFINITY_BLOB }, { "REAL", AFFINITY_REAL },
        { "FLOA", AFFINITY_REAL },   { "DOUB", AFFINITY_REAL },
    };

    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        if (text_mentions(type, text_of(hints[i].part)))
            return hints[i].affinity;
    }
    return AFFINITY_NUMERIC;
}
